import numpy as np
import pytest
from flying import ROOT
from tracks import Track

import swarmrig

WIND = {"speed_mps": 6, "from_deg": 300, "gust_mps": 3}


def survey(airframe, strategy, **fleet):
    cell_m = 100 if airframe == "aeroplane" else 20
    return {
        "strategy": strategy,
        "max_ticks": 900,
        "world": {"size": [12, 12], "areas": 8, "no_fly": 10, "cell_m": cell_m},
        "fleet": {"airframe": airframe, "vehicles": 3, "start": "ground", "return_home": True, **fleet},
        "radio": {"range_m": 12 * cell_m},
        "wind": WIND,
    }


@pytest.mark.parametrize("airframe", ["quadcopter", "aeroplane"])
def test_a_survey_passes_over_every_area_keeps_apart_and_lands_on_its_pads(airframe):
    summary = swarmrig.run(survey(airframe, "team-q") | {"tick_s": 0.5, "max_ticks": 1500}, watchers=[track := Track()])
    assert (summary.outcome, summary.no_fly_entries, summary.near_misses) == ("complete", 0, 0)
    assert summary.least_separation_m >= 4
    tracks = np.array([track.of(node) for node in range(3)])
    assert tracks[:, -1] == pytest.approx(tracks[:, 0], abs=0.5)
    for area in track.mission.areas:
        assert np.hypot(*(tracks[..., :2] - np.multiply(area, track.mission.cell_m)).T).min() < track.mission.cell_m / 4


@pytest.mark.parametrize(("airframe", "battery_wh"), [("quadcopter", 6), ("aeroplane", 3)])
def test_vehicles_whose_batteries_are_too_small_land_at_home_with_a_reserve(airframe, battery_wh):
    scenario = survey(airframe, "greedy", battery_wh=battery_wh) | {"max_ticks": 300}
    summary = swarmrig.run(scenario, watchers=[track := Track()])
    assert (summary.outcome, summary.vehicles_lost) == ("timeout", 0)
    assert summary.areas_visited
    assert 0.05 < track.seen()[-1].battery_wh / battery_wh < 0.5
    assert track.of()[-1] == pytest.approx(track.of()[0], abs=0.5)


@pytest.mark.parametrize("airframe", ["quadcopter", "aeroplane"])
def test_an_agent_that_was_written_for_the_grid_flies_unchanged(airframe):
    scenario = survey(airframe, f"{ROOT}/examples/nearest.py:Nearest", return_home=False)
    summary = swarmrig.run(scenario)
    assert (summary.outcome, summary.refused_moves, summary.no_fly_entries) == ("complete", 0, 0)


def test_a_fleet_whose_home_is_an_area_lands_there():
    scenario = survey("quadcopter", "greedy", vehicles=5) | {"tick_s": 2.0, "max_ticks": 150, "wind": {}}
    scenario["world"] |= {"areas": [[6, 6], [9, 1], [2, 10]], "no_fly": 0}
    assert swarmrig.run(scenario).outcome == "complete"


def test_a_survey_outlives_a_drifting_fix_and_a_restart():
    faults = ["drift:uav1@35,offset=[2,-1]", "restart:uav1@50"]
    assert swarmrig.run(survey("quadcopter", "greedy", vehicles=1), faults=faults).outcome == "complete"


@pytest.mark.parametrize(
    ("airframe", "cell_m", "vehicles"),
    [
        ("quadcopter", 20, [[8, 1, "SE"], [1, 13, "NW"], [10, 4, "NE"]]),
        ("aeroplane", 100, [[6, 4, "W"], [13, 13, "SW"]]),
    ],
)
def test_a_drift_may_end_just_as_a_vehicle_touches_down(airframe, cell_m, vehicles):
    world = {"size": [14, 14], "areas": [[4, 4]], "no_fly": [], "cell_m": cell_m}
    fleet = {"vehicles": vehicles, "airframe": airframe, "return_home": True}
    scenario = {"max_ticks": 200, "tick_s": 2.0, "world": world, "fleet": fleet}
    calm = swarmrig.run(scenario, watchers=[track := Track()])
    down = int(np.flatnonzero(track.of(0)[:, 2] > 0)[-1]) + 2
    assert down < calm.ticks
    assert swarmrig.run(scenario, faults=[f"drift:uav1@{down - 1}-{down},offset=[0,2]"]).ticks == calm.ticks


def test_an_aeroplane_between_two_in_a_landing_stack_keeps_its_distance_from_both():
    keys = {"fleet.airframe": "aeroplane", "fleet.start": "ground", "fleet.return_home": True, "world.cell_m": 100.0}
    keys |= {"wind.speed_mps": 6.0, "wind.gust_mps": 3.0, "wind.from_deg": 304, "radio.range_m": 1200.0}
    assert swarmrig.run("standard", keys | {"tick_s": 2.0, "seed": 152}).least_separation_m > 4.6


def test_a_hexagon_forms_on_quadcopters():
    summary = swarmrig.run("hexagon", {"fleet.airframe": "quadcopter", "wind": WIND})
    assert (summary.outcome, summary.collisions, summary.near_misses) == ("complete", 0, 0)


def test_a_flock_needs_its_radio():
    def alignment(loss):
        swarmrig.run(
            ROOT / "examples" / "flocking.toml", {"radio.loss": loss, "max_ticks": 150}, watchers=[track := Track()]
        )
        velocities = np.array([[seen.velocity_mps for seen in track.seen(node)[90:]] for node in range(12)])
        return np.linalg.norm(velocities.mean(axis=0), axis=1).mean() / 6

    assert alignment(0.2) > 0.75 > 0.5 > alignment(1)


def test_a_mixed_fleet_gives_one_digest_and_a_recording_of_what_was_seen(tmp_path):
    scenario = survey("quadcopter", "greedy", gps_noise_m=1) | {"max_ticks": 50}
    del scenario["fleet"]["vehicles"]
    scenario["fleet"]["groups"] = [{"vehicles": 1, "airframe": "grid"}, {"vehicles": 2, "battery_wh": 30}]
    here = swarmrig.run(scenario, watchers=[track := Track()], out=tmp_path / "run")
    assert here.digest == swarmrig.run(scenario, mode="lockstep", broker="embedded").digest
    stored = list(swarmrig.Recording(tmp_path / "run").ticks())
    for live, read in zip(track.records, stored, strict=True):
        assert list(live.observations) == list(read.observations)
        assert [each.path_m for each in live.extras.values()] == [each.path_m for each in read.extras.values()]
