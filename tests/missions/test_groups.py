import pytest
from flying import NEAREST, fly_logged

import swarmrig
from swarmrig import Agent, Decision, Packet

MIXED = [
    {"vehicles": 2, "strategy": "cbba", "params": {"bundle_size": 5}, "motion": "rotor", "endurance_ticks": 400},
    {"vehicles": 2, "start": "ground", "return_home": True, "radio": {"range_m": 400}},
    {"vehicles": 1, "strategy": NEAREST},
    {"vehicles": [[3, 3, "N"]], "stationary": True},
]


def fleet(*groups, **keys):
    return {"fleet": {"groups": list(groups)}, **keys}


def test_each_group_is_briefed_with_its_own_keys():
    setup = swarmrig.prepare(swarmrig.load_scenario(fleet(*MIXED, params={"cbba": {"settle_ticks": 1}})))
    agents = [setup.agent_reference(node).rpartition(":")[2] for node in setup.mission.nodes]
    assert agents[:-1] == ["Cbba", "Cbba", "Hybrid", "Hybrid", "Nearest", "Relay"]
    first, third = setup.briefing("uav1"), setup.briefing("uav3")
    assert (dict(first.params), first.motion, first.mission.return_home) == (
        {"settle_ticks": 1, "bundle_size": 5},
        "rotor",
        False,
    )
    assert (dict(third.params), third.motion, third.mission.return_home) == ({}, "fixed-wing", True)
    assert third.home == setup.mission.ground != first.home
    assert [vehicle.endurance_ticks for vehicle in setup.mission.fleet] == [400, 400, None, None, None, None]


def test_a_mixed_fleet_completes_with_one_digest_and_its_saved_scenario_repeats_it(tmp_path):
    summary = swarmrig.run(fleet(*MIXED), mode="lockstep", out=tmp_path)
    assert summary.outcome == "complete"
    assert summary.digest == swarmrig.run(fleet(*MIXED)).digest == swarmrig.run(tmp_path / "scenario.toml").digest


def test_the_ground_station_that_plans_serves_its_own_group():
    scenario = fleet({"vehicles": 1, "strategy": "greedy", "endurance_ticks": 5}, {"vehicles": 2, "strategy": "macs"})
    assert swarmrig.run(scenario, {"radio.range_m": 2000}).outcome == "complete"


def test_a_groups_range_holds_on_its_links_both_ways():
    class Talker(Agent):
        def step(self, observation, inbox):
            return Decision("N", [Packet(b"")])

    groups = {"vehicles": [[0, 0, "N"], [29, 0, "N"]]}, {"vehicles": [[15, 0, "N"]], "radio": {"range_m": 320}}
    keys = {"world.areas": [], "radio.loss": 0, "max_ticks": 2, "ground.position": [-99, 0]}
    _, log = fly_logged(fleet(*groups), Talker, overrides=keys)
    heard = [{frame.sender for frame in inbox} for inbox in log.records[2].arrivals.inboxes()]
    assert heard == [{"uav3"}, {"uav3"}, {"uav1", "uav2"}, set()]


def test_relays_on_the_ground_never_move_and_carry_news_to_the_station():
    flyer = {"vehicles": [[25, 2, "N"]], "strategy": "greedy", "motion": "rotor"}
    relays = {"vehicles": [[9, 2, "N"], [18, 2, "N"]], "stationary": True}
    keys = {"world.areas": [[26, 2]], "ground.position": [0, 2], "complete_when": "reported", "radio.loss": 0}
    (helped, log), alone = fly_logged(fleet(flyer, relays), overrides=keys), swarmrig.run(fleet(flyer), keys)
    assert helped.ticks < alone.ticks / 2 and log.records[-1].positions_m()[1].tolist() == [180, 40, 0]
    assert swarmrig.run(fleet(flyer, relays), keys, faults=["kill:uav1@1"]).outcome == "lost"


def test_a_hunt_shrinks_a_fleet_of_groups():
    result = swarmrig.hunt(fleet(*MIXED), require="ticks < 1", cases=1, shrink_seconds=500)
    assert result.scenario.fleet.count == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fleet.vehicles": 3}, "cannot go with"),
        ({"fleet.groups.1.motion": ["rotor"]}, "lists 1 values for 2 vehicles"),
        ({"fleet.groups.2.radio.mtu_bytes": 9}, "mtu_bytes is not a key"),
        ({"fleet.groups.1": {"strategy": "cbba"}}, "a group needs vehicles"),
    ],
)
def test_a_mistake_in_a_group_is_refused(keys, message):
    with pytest.raises(swarmrig.BadInput, match=message):
        swarmrig.run(fleet(*MIXED), keys)
