import math

import pytest
from flying import NEAREST, fly_logged, scripted

import swarmrig
from swarmrig import Agent, BadInput, Decision, Notice, Packet
from swarmrig.api.faults import Fault
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions


def world(areas=(), no_fly=(), starts=((0, 0, "E"),), motion="rotor", ticks=8, rules="strict", **fleet):
    return {
        "max_ticks": ticks,
        "world": {"size": [12, 12], "areas": areas, "no_fly": no_fly, "rules": rules},
        "fleet": {"vehicles": starts, "motion": motion, **fleet},
        "radio": {"loss": 0},
    }


EAST = scripted(uav1="E " * 20, uav2="E " * 20)


def test_cost_is_distance_less_visits_and_the_run_ends_on_the_last_visit():
    summary = swarmrig.run(world([(1, 0), (2, 1)]), agent=scripted(uav1="E - NE E"))
    assert (summary.outcome, summary.ticks) == ("complete", 3)
    assert summary.cost == pytest.approx(1 + math.sqrt(2) - 2, abs=1e-6)


def test_a_start_on_the_only_area_is_complete_at_once():
    summary = swarmrig.run(world([(0, 0)]), agent=EAST)
    assert (summary.outcome, summary.ticks, summary.cost) == ("complete", 0, -1)


def test_a_fixed_wing_turns_45_degrees_at_most_and_an_illegal_move_is_a_hold():
    summary, log = fly_logged(world(motion="fixed-wing", ticks=3), scripted(uav1="N NE N"))
    assert log.seen_by("uav1")[2][1:4] == ((0, 0), "E", ("NE", "E", "SE"))
    assert (summary.refused_moves, log.records[-1].state(0)) == (1, ((1, 2), "N"))


def test_a_dead_end_is_legal_but_not_safe():
    _, log = fly_logged(world(starts=[(13, 5, "E")], motion="fixed-wing", ticks=1), EAST)
    assert log.seen_by("uav1")[1][3:5] == (("NE", "E", "SE"), ("NE", "SE"))


@pytest.mark.parametrize(("rules", "refused", "entries"), [("strict", 2, 0), ("thesis", 0, 1)])
def test_only_the_thesis_rules_let_a_vehicle_cut_a_corner_or_enter_a_no_fly_cell(rules, refused, entries):
    scenario = world(no_fly=[(1, 0)], starts=[(0, 0, "E")] * 2, rules=rules, ticks=1)
    summary = swarmrig.run(scenario, agent=scripted(uav1="NE", uav2="E"))
    assert (summary.refused_moves, summary.no_fly_entries) == (refused, entries)
    assert summary.cost == pytest.approx(summary.distance + 0.1 * entries)


@pytest.mark.parametrize(
    ("areas", "faults", "outcome", "ticks"),
    [
        ([], [], "complete", 8),
        ([(0, 5)], [], "timeout", 8),
        ([(5, 0)], ["kill:uav1@3"], "lost", 3),
        ([(5, 0)], ["kill:uav1@3-5"], "complete", 7),
        ([(5, 0)], ["kill:uav1@3-5", "kill:uav1@4"], "lost", 3),
        ([(5, 0)], ["kill:uav1@3", "restart:uav1@6"], "complete", 8),
        ([(5, 0)], ["freeze:uav1@3"], "timeout", 8),
        ([(1, 0)], ["new_area:6,0@4"], "complete", 6),
        ([(1, 0)], ["new_area:3,0@4"], "complete", 4),
    ],
)
def test_outcomes(areas, faults, outcome, ticks):
    summary = swarmrig.run(world(areas), agent=EAST, faults=faults)
    assert (summary.outcome, summary.ticks) == (outcome, ticks)


def test_a_flat_battery_is_for_good():
    summary, log = fly_logged(world([(5, 0)], endurance_ticks=3), EAST, faults=["restart:uav1@6"])
    assert [seen.battery_ticks for seen in log.seen_by("uav1").values()] == [3, 2, 1]
    assert (summary.outcome, summary.distance, log.events("battery_flat")) == ("lost", 3, [(4, "uav1")])


def test_return_home_waits_for_the_survivors_only():
    scenario = world([(1, 0)], starts=[(0, 0, "E"), (0, 5, "E")], return_home=True)
    summary = swarmrig.run(scenario, agent=scripted(uav1="E - W", uav2="E"), faults=["kill:uav2@5"])
    assert (summary.outcome, summary.ticks) == ("complete", 5)


def test_a_report_counts_only_after_the_visit_and_dies_with_the_ground_station(tmp_path):
    (tmp_path / "base.py").write_text(
        "from swarmrig import Agent, Decision\n"
        "class Credulous(Agent):\n"
        "    def step(self, observation, inbox):\n"
        "        return Decision(reported=self.briefing.mission.areas if observation.tick % 4 == 1 else ())\n"
    )
    scenario = world([(2, 0), (7, 0)], ticks=20) | {"complete_when": "reported"}
    scenario["ground"] = {"agent": f"{tmp_path / 'base.py'}:Credulous"}
    summary, log = fly_logged(scenario, EAST, faults=["kill:ground@6-7"])
    assert log.events("reported") == [(5, (2, 0)), (9, (2, 0)), (9, (7, 0))]
    assert (summary.outcome, summary.ticks, summary.report_delay) == ("complete", 9, 2.5)
    assert summary.report_delay_count == 2


def test_a_restart_loses_the_memory_and_a_freeze_keeps_it():
    class Counting(Agent):
        steps, combine_metrics = 0, dict.fromkeys(["uav1", "uav2", "uav3"], "latest")

        def step(self, observation, inbox):
            self.steps += 1
            return Decision("E", metrics={self.briefing.name: self.steps})

    scenario = world(starts=[(0, 0, "E")] * 3)
    summary = swarmrig.run(scenario, agent=Counting, faults=["kill:uav1@3-5", "freeze:uav2@3-5", "restart:uav3@8"])
    assert (summary.metrics, summary.distance) == ({"uav1": 4, "uav2": 6, "uav3": 1}, 6 + 6 + 8)


def test_drift_falsifies_the_cell_alone():
    summary, log = fly_logged(world([(2, 0), (6, 0)]), EAST, faults=["drift:uav1@2-4,offset=[0,3]"])
    seen = log.seen_by("uav1")
    assert [(seen[t].cell, seen[t].on_area) for t in (2, 3, 4)] == [((1, 3), False), ((2, 3), True), ((3, 0), False)]
    assert summary.outcome == "complete"


def test_a_new_area_is_told_to_the_ground_station_alone_and_again_after_its_restart():
    _, log = fly_logged(world(), EAST, faults=["new_area:5,5@2", "kill:ground@4-6"])
    told = {tick: seen.notices for tick, seen in log.seen_by("ground").items() if seen.notices}
    assert told == dict.fromkeys((2, 6), (Notice("new_area", (5, 5)),))
    assert not any(seen.notices for seen in log.seen_by("uav1").values())


def test_a_new_no_fly_cell_is_seen_from_four_cells_and_blocks_the_way():
    summary, log = fly_logged(world(), EAST, faults=["new_no_fly:7,0@1"])
    assert [(seen.cell, seen.notices) for seen in log.seen_by("uav1").values() if seen.notices] == [
        ((3, 0), (Notice("new_no_fly", (7, 0)),))
    ]
    assert (summary.distance, summary.refused_moves) == (6, 2)


def test_new_no_fly_cells_wait_while_they_would_trap_a_vehicle_or_wall_in_an_area():
    ring = "+".join(f"{x},{y}" for x in (2, 3, 4) for y in (-1, 0, 1) if (x, y) != (3, 0))
    _, log = fly_logged(world([(3, 0), (9, 9)]), EAST, faults=[f"new_no_fly:{ring}@1"])
    assert {tick for tick, _ in log.events("new_no_fly")} == {6}


def test_a_frame_arrives_after_its_latency_even_from_a_sender_that_has_died():
    class Once(Agent):
        def step(self, observation, inbox):
            first = observation.tick == 1 and self.briefing.name == "uav1"
            return Decision(send=[Packet(b"x")] * first, metrics={"heard_at": observation.tick} if inbox else None)

    scenario = world(starts=[(0, 0, "E")] * 2)
    summary = swarmrig.run(scenario, {"radio.latency_ticks": 2}, agent=Once, faults=["kill:uav1@2"])
    assert summary.metrics == {"heard_at": 4}


def test_the_digest_covers_positions_and_delivered_bytes():
    def digest(move, payload):
        class Same(Agent):
            def step(self, observation, inbox):
                return Decision(move, [Packet(payload)])

        return swarmrig.run(world(starts=[(0, 0, "E")] * 2), agent=Same).digest

    assert len({digest("E", b"a"), digest("E", b"a"), digest("E", b"b"), digest("N", b"a")}) == 3


def test_faults_added_in_flight_are_checked_and_saved(tmp_path):
    def meddle(flight):
        if flight.tick == 5:
            with pytest.raises(BadInput, match="has begun already"):
                flight.add_faults([Fault("kill", 5, node="uav1")])
            with pytest.raises(BadInput, match="is a no-fly cell"):
                flight.add_faults([Fault("new_area", 6, cell=min(setup.mission.no_fly))])
            flight.add_faults([Fault("kill", 6, node="uav1"), Fault("restart", 12, node="uav1")])

    setup = swarmrig.prepare(swarmrig.load_scenario({"strategy": NEAREST}))
    summary = launch(setup, RunOptions("inproc"), out=tmp_path, record=True, between_ticks=meddle)
    assert swarmrig.run(tmp_path / "scenario.toml").digest == summary.digest != swarmrig.run(setup.scenario).digest
