"""Faults that undo or replace one another, and repeat visits."""

import pytest
from flying import fly_logged, scripted

import swarmrig
from swarmrig import BadInput
from swarmrig.api.faults import Fault
from swarmrig.recording.record import Status
from swarmrig.scenario.preparing import prepare
from swarmrig.sim.inproc import local_channel
from swarmrig.sim.simulation import Simulation

SCENARIO = {
    "max_ticks": 8,
    "world": {"areas": [[10, 11], [25, 25]], "no_fly": []},
    "fleet": {"vehicles": [[10, 10, "N"], [10, 14, "S"]], "motion": "rotor"},
}


@pytest.mark.parametrize(("order", "status"), [("kill restart", Status.AWAKE), ("restart kill", Status.DEAD)])
def test_a_kill_and_a_restart_in_one_tick_act_in_their_order(order, status):
    _, log = fly_logged(SCENARIO, scripted(), faults=[f"{kind}:uav1@3" for kind in order.split()])
    assert [record.statuses[0] for record in log.records[3:]] == [status] * 6


@pytest.mark.parametrize(
    ("faults", "ends"),
    [
        (["degrade@2,range_m=60", "degrade@2,range_m=240"], {0: 2}),
        (["degrade@2,range_m=60,loss=0.5", "degrade@3,range_m=240", "degrade@4,loss=0"], {0: 4}),
        (["degrade:uav1@2-6,loss=0.5", "degrade@3-7,loss=0"], {0: 3, 1: 7}),
        (["degrade@2,loss=0.5", "degrade@3-5,loss=0", "degrade:uav1@3,loss=1"], {1: 5}),
    ],
)
def test_a_radio_setting_is_over_once_it_can_never_count_again(faults, ends):
    _, log = fly_logged(SCENARIO, scripted(), faults=faults)
    assert {e.fault: record.tick for record in log.records for e in record.events if e.kind == "fault_over"} == ends


def test_a_kill_or_a_restart_that_would_change_nothing_is_refused():
    setup = prepare(swarmrig.load_scenario(SCENARIO, {"fleet.endurance_ticks": {"uav2": 2}}))
    run = Simulation(setup, local_channel(setup))
    run.add_faults([Fault("kill", 1, node="uav1")])
    with pytest.raises(BadInput, match="dead already"):
        run.add_faults([Fault("kill", 1, node="uav1")])
    run.add_faults([Fault("restart", 1, node="uav1"), Fault("kill", 1, node="uav1"), Fault("restart", 2, node="uav2")])
    with pytest.raises(BadInput, match="battery"):
        run.add_faults([Fault("restart", 3, node="uav2")])


def test_a_repeat_visit_says_who_had_been_there_and_when():
    summary, log = fly_logged(SCENARIO, scripted(uav1="N", uav2="S S S"))
    assert (summary.duplicate_visits, log.events("repeat_visit")) == (1, [(3, "uav2")])
    assert log.records[3].events[0].words == "uav2 repeated the visit to (10, 11) that uav1 made in tick 1"
    assert [(shape.name, shape.tone) for shape in log.records[3].drawn] == [("Visited again", "alert")]
