import math
from statistics import fmean

import pytest
from flying import ROOT, fly_logged

import swarmrig
from swarmrig import BadInput

ALONE = ["greedy", "feature-q", "team-q", "hybrid", "cbba"]
ALL = [*ALONE, "macs"]
PERFECT = {"radio.range_m": math.inf, "radio.loss": 0}
SMALL = {"world.size": [20, 20], "world.areas": 12, "world.no_fly": 20, "fleet.vehicles": 3}


def fly(strategy, overrides=None, faults=(), seed=1):
    summary = swarmrig.run("standard", {"strategy": strategy, "seed": seed, **(overrides or {})}, faults=faults)
    assert "error" not in summary, summary.error
    assert summary.refused_moves == 0
    return summary


def completed(strategy, overrides=None, faults=(), seed=1):
    summary = fly(strategy, {"max_ticks": 700, **(overrides or {})}, faults, seed)
    assert summary.outcome == "complete"
    return summary


def logged(strategy, overrides, faults=()):
    return fly_logged(swarmrig.load_scenario("standard", {"strategy": strategy, **overrides}, faults))


def test_the_strategies_rank_as_they_should_on_a_lossy_radio():
    names = ["hybrid", "cbba", f"{ROOT / 'examples' / 'auction.py'}:Auction", "greedy"]
    costs = [
        fmean(completed(name, {"objective": "distance"}, seed=seed).cost for seed in range(1, 6)) for name in names
    ]
    assert costs == sorted(costs)
    assert fmean(completed("team-q", {"objective": "distance"}, seed=seed).cost for seed in range(1, 6)) < costs[2]


@pytest.mark.parametrize("strategy", ALONE)
def test_vehicles_finish_with_no_radio_at_all(strategy):
    completed(strategy, {**SMALL, "radio.loss": 1})


def test_macs_goes_nowhere_without_a_route():
    summary = fly("macs", {"radio.loss": 1, "max_ticks": 300})
    assert (summary.distance, summary.areas_visited) == (0, 0)


@pytest.mark.parametrize("strategy", ALL)
def test_a_survivor_takes_over_from_the_dead(strategy):
    completed(strategy, {**SMALL, **PERFECT}, ["kill:uav1@6", "kill:uav3@9"])


@pytest.mark.parametrize("strategy", ALL)
def test_new_areas_and_no_fly_cells_reach_the_vehicles(strategy):
    wall = "+".join(f"10,{y}" for y in range(4, 16))
    summary = completed(strategy, {**SMALL, "world.no_fly": 0}, ["new_area@5", "new_area@90", f"new_no_fly:{wall}@3"])
    assert summary.areas_visited == 14


@pytest.mark.parametrize("strategy", ALL)
def test_every_survey_works_in_32_byte_frames(strategy):
    summary = completed(strategy, {**SMALL, "radio.mtu_bytes": 32, "radio.frames_per_tick": 1, "radio.range_m": 600})
    assert summary.frames_dropped.keys() <= {"loss", "range"}
    assert summary.areas_reported > 6


def test_a_route_of_150_stops_travels_in_pieces():
    overrides = {
        "world.areas": 150,
        "fleet.vehicles": 1,
        "radio.mtu_bytes": 40,
        "radio.range_m": 900,
        "radio.loss": 0.4,
    }
    assert "mtu" not in completed("macs", overrides).frames_dropped


def test_a_route_is_relayed_to_a_vehicle_that_the_ground_cannot_reach():
    scenario = {"world.areas": [[28, 2]], "ground.position": [0, 2], "fleet.vehicles": [[10, 2, "W"], [20, 2, "E"]]}
    assert completed("macs", scenario).distance == 8


def test_frames_stay_within_the_mtu_with_200_vehicles_and_1000_areas():
    overrides = {"world.size": [100, 100], "world.areas": 1000, "fleet.vehicles": 200, "max_ticks": 12}
    summary = fly("hybrid", overrides)
    assert not summary.frames_dropped.keys() & {"mtu", "frames_per_tick"}
    assert summary.frames_sent <= 1.5 * 201 * summary.ticks
    assert summary.areas_visited > 50


@pytest.mark.parametrize("radio", [{"radio.profile": "lora"}, {"radio.bit_rate_bps": 2400, "radio.range_m": 900}])
def test_chatter_keeps_to_the_airtime(radio):
    summary = completed("hybrid", {**radio, "objective": "distance"})
    assert "queue" not in summary.frames_dropped
    assert summary.frames_sent < 3 * summary.ticks
    assert summary.cost < 160


@pytest.mark.parametrize("fault", ["kill:ground@1", "kill:ground@8", "kill:ground@8-25", "deaf:uav2@1", "mute:uav2@1"])
def test_hybrid_survives_a_broken_link_to_the_ground(fault):
    assert completed("hybrid", faults=[fault]).cost < 230


def test_a_restarted_ground_station_leaves_good_routes_alone():
    assert completed("hybrid", PERFECT, ["restart:ground@15"]).cost <= completed("hybrid", PERFECT).cost + 3


def test_a_vehicle_that_comes_back_is_given_work():
    completed("macs", {**SMALL, **PERFECT}, ["kill:uav1@4-30", "kill:uav2@4", "kill:uav3@4"])


def test_planning_takes_the_ticks_that_it_is_said_to():
    prompt, slow = (completed("macs", {**PERFECT, "ground.plan_ticks": ticks}) for ticks in (0, 20))
    assert (slow.ticks, slow.cost) == (prompt.ticks + 20, prompt.cost)


@pytest.mark.parametrize("strategy", ALONE)
def test_findings_are_carried_back_to_a_ground_station_out_of_range(strategy):
    overrides = {**SMALL, "complete_when": "reported", "radio.range_m": 60, "ground.position": [0, 0]}
    assert completed(strategy, overrides, ["kill:uav2@15", "restart:ground@50"]).areas_reported == 12


def test_a_visit_that_died_with_its_vehicle_is_flown_again():
    scenario = {"world.areas": [[28, 28]], "ground.position": [0, 0], "fleet.vehicles": [[25, 25, "NE"], [0, 0, "NE"]]}
    summary = completed("hybrid", {**scenario, "complete_when": "reported", "radio.range_m": 60}, ["kill:uav1@16"])
    assert summary.duplicate_visits == 1


def test_idle_vehicles_go_and_ask_the_ground_for_new_areas():
    scenario = {"world.areas": [[28, 28]], "ground.position": [0, 0], "fleet.vehicles": [[25, 25, "NE"]]}
    assert completed("team-q", {**scenario, "radio.range_m": 60}, ["new_area:20,3@20"]).areas_visited == 2


@pytest.mark.parametrize("strategy", ALL)
def test_everyone_is_home_before_the_battery_is_flat(strategy):
    overrides = {**SMALL, **PERFECT, "fleet.return_home": True, "fleet.endurance_ticks": [30, 150, 150]}
    summary, log = logged(strategy, overrides)
    assert summary.outcome == "complete"
    seen = log.seen_by("uav1")
    last = log.records[max(seen)]
    assert tuple(memoryview(last.places).cast("i")[:2]) == seen[1].cell


@pytest.mark.parametrize("strategy", ["greedy", "hybrid", "team-q"])
@pytest.mark.parametrize("faults", [["drift:uav1@1"], ["drift:uav1@9-30"], ["drift:uav1@3", "restart:uav1@12"]])
def test_a_drifting_fix_neither_stops_a_vehicle_nor_marks_a_false_visit(strategy, faults):
    completed(strategy, {**SMALL, "fleet.vehicles": 1, "radio.range_m": 900}, faults)


def test_a_restarted_vehicle_whose_fix_puts_it_on_another_area_is_not_fooled():
    scenario = {
        "world.areas": [[10, 10], [12, 10], [20, 20]],
        "fleet.vehicles": [[10, 5, "N"]],
        "fleet.motion": "rotor",
    }
    completed("greedy", scenario, ["drift:uav1@2,offset=[2,0]", "restart:uav1@6"])


@pytest.mark.parametrize("strategy", ALL)
def test_a_mixed_fleet_that_starts_at_the_ground_station_finishes(strategy):
    completed(strategy, {**SMALL, "fleet.start": "ground", "fleet.motion": ["rotor", "fixed-wing", "rotor"]})


def test_a_bad_param_is_refused():
    with pytest.raises(BadInput, match=r"params\.bundle_size is 0; accepted"):
        fly("cbba", {"params.bundle_size": 0})


def test_six_rotors_survey_berlin(shared):
    world = {"world.map": str(shared / "data" / "maps" / "Berlin_1_256.map"), "world.areas": 40}
    completed(
        "hybrid", {**world, "fleet.vehicles": 6, "fleet.motion": "rotor", "radio.range_m": 2000, "max_ticks": 2000}
    )
