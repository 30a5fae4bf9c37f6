"""Searches flown whole, on worlds small enough to take a moment."""

import json
import math

import numpy as np
import pytest
from flying import swarmrig_cli

import swarmrig
from swarmrig.vehicle.search.lawnmower import Lawnmower

SMALL = {"mission": "search", "world.size": [36, 36], "fleet.vehicles": 3, "fleet.motion": "rotor", "search.miss": 0}
QUADCOPTERS = {"fleet.airframe": "quadcopter"}


def corner_prior(east, north):
    """All of it within 40 m of a place."""
    return {"search.prior": {"cell_m": 40, "corner_m": [east - 20, north - 20], "chances": [[1]]}}


def fly(keys, faults=(), **options):
    return swarmrig.run("standard", SMALL | keys, faults=faults, **options)


class Events(swarmrig.Watcher):
    def __init__(self):
        self.seen, self.shapes = [], {}

    def watch(self, record):
        self.seen += [(record.tick, event.kind, event.node) for event in record.events]
        self.shapes = {shape: None for shape in (*self.shapes, *record.drawn) if shape not in record.erased}

    def first(self, kind):
        return next((tick, node) for tick, each, node in self.seen if each == kind)


@pytest.mark.parametrize("strategy", ["search", "lawnmower"])
@pytest.mark.parametrize("fleet", [{"fleet.motion": "fixed-wing"}, QUADCOPTERS], ids=["grid", "quadcopter"])
def test_every_target_is_reported_past_misses_false_alarms_and_no_fly_cells(strategy, fleet):
    hard = {"search.targets": 3, "search.miss": 0.2, "search.false_alarms_per_km2": 20, "world.no_fly": 40}
    summary = fly({"strategy": strategy, "radio.range_m": 150, **hard, **fleet})
    assert (summary["outcome"], summary["targets_reported"], summary["false_reports"]) == ("complete", 3, 0)
    assert summary["false_alarms_cleared"] and summary["no_fly_entries"] == summary["refused_moves"] == 0
    assert summary["seconds_to_find"] < summary["seconds_to_report"]


@pytest.mark.parametrize("strategy", ["search", "lawnmower"])
def test_a_finder_out_of_range_flies_just_into_contact(strategy):
    far = {"ground.position": [0, 0], "fleet.vehicles": 1, "radio.range_m": 200, "radio.loss": 0}
    summary = fly({"strategy": strategy, **far, **corner_prior(680, 20)})
    assert summary["seconds_to_report"] - summary["seconds_to_find"] == pytest.approx((660 - 200) / 20, abs=4)


def test_a_teammate_that_heard_of_a_find_brings_it_home_when_the_finder_dies():
    keys = {"ground.position": [0, 0], "radio.range_m": 200, "radio.loss": 0, **corner_prior(680, 680)}
    fly(keys, watchers=[events := Events()])
    tick, finder = events.first("found")
    summary = fly(keys, [f"kill:{finder}@{tick + 2}"])
    assert summary["outcome"] == "complete" and summary["seconds_to_report"] <= events.first("reported")[0] + 10


def test_a_restarted_ground_station_is_told_again_of_what_it_forgot():
    keys = {"search.targets": 4, "radio.range_m": 120}
    fly(keys, watchers=[events := Events()])
    tick, _ = events.first("reported")
    summary = fly(keys, [f"kill:ground@{tick + 3}", f"restart:ground@{tick + 30}"], watchers=[events := Events()])
    assert summary["outcome"] == "complete" and sum(kind == "reported" for _, kind, _ in events.seen) > 4


class Hoarder(Lawnmower):
    def _choose_errand(self, observation):
        return None


FAR = {"ground.position": [0, 0], "fleet.vehicles": 1, "radio.range_m": 60, **corner_prior(400, 400)}


@pytest.mark.parametrize(
    ("keys", "flaw"), [({"fleet.endurance_ticks": 120}, "a find was lost"), ({"max_ticks": 700}, "kept a find")]
)
def test_a_find_that_could_have_been_brought_to_the_base_is_a_flaw(keys, flaw):
    assert flaw in fly(FAR | keys, agent=Hoarder)["flaw"]
    assert fly(FAR | keys)["outcome"] == "complete"


def test_a_find_that_is_lost_with_no_time_to_bring_it_in_is_no_flaw():
    summary = fly(FAR, ["kill:uav1@30"], agent=Hoarder)
    assert summary["targets_found"] == 1 and not summary.get("flaw")


@pytest.mark.parametrize("strategy", ["search", "lawnmower"])
@pytest.mark.parametrize("home", [{}, {"fleet.return_home": True, "fleet.start": "random"}], ids=["out", "home"])
def test_whatever_its_battery_a_finder_gets_word_back(strategy, home):
    keys = {"strategy": strategy, "search.targets": 6, "fleet.vehicles": 1, "radio.range_m": 60, **home}
    runs = [fly(keys | {"fleet.endurance_ticks": ticks, "seed": ticks}) for ticks in range(60, 160, 20)]
    assert all(run["targets_reported"] == run["targets_found"] for run in runs)
    assert sum(run["targets_found"] for run in runs) >= 3


def test_targets_that_lie_close_together_each_count_so_the_fleet_goes_home():
    keys = {"search.targets": 30, "fleet.return_home": True, "max_ticks": 200, **corner_prior(100, 100)}
    assert fly(keys)["outcome"] == "complete"


def test_teammates_out_of_range_are_called_home_when_the_search_is_over(monkeypatch):
    def ticks_after_the_report():
        runs = [fly({"fleet.return_home": True, "radio.range_m": 100, "seed": seed}) for seed in range(1, 7)]
        return sum(run["seconds"] - run["seconds_to_report"] for run in runs)

    called = ticks_after_the_report()
    monkeypatch.setattr("swarmrig.vehicle.search.sweeper.Sweeper.teammate_to_recall", lambda *_: None)
    assert called < 0.8 * ticks_after_the_report()


def test_a_lawnmower_whose_strip_is_out_of_range_learns_that_the_search_is_over():
    keys = {"strategy": "lawnmower", "ground.position": [0, 0], "radio.range_m": 100, "fleet.return_home": True}
    assert fly(keys | {"world.size": [20, 20], "max_ticks": 1500})["outcome"] == "complete"


NO_WAY_IN = {"fleet.motion": "fixed-wing", "ground.position": [2, 2], "world.no_fly": [[1, 2], [2, 3], [2, 4], [4, 3]]}


def test_a_fixed_wing_reports_from_beside_a_base_that_it_cannot_enter():
    keys = NO_WAY_IN | {"radio.range_m": 60, "fleet.vehicles": 1, **corner_prior(400, 400)}
    assert fly(keys | {"max_ticks": 200})["outcome"] == "complete"
    with pytest.raises(swarmrig.BadInput, match="cannot come home"):
        fly(keys | {"fleet.return_home": True})


AEROPLANES = {"fleet.airframe": "aeroplane", "fleet.motion": "fixed-wing", "world.cell_m": 100, "world.size": [7, 7]}


def test_aeroplanes_land_when_the_search_is_over_as_they_set_out():
    keys = {"fleet.vehicles": [[3, 3, "SW"], [3, 3, "N"]], "search.sensor_radius_m": 60, **corner_prior(300, 300)}
    assert fly(AEROPLANES | keys | {"fleet.return_home": True, "max_ticks": 100})["outcome"] == "complete"


def test_a_vehicle_that_flew_home_by_a_wrong_fix_gets_there_when_the_fix_is_right_again():
    keys = AEROPLANES | {"fleet.vehicles": 1, "fleet.return_home": True, "max_ticks": 400, **corner_prior(600, 600)}
    assert fly(keys, ["drift:uav1@30-150,offset=[-2,0]"])["outcome"] == "complete"


def test_keep_contact_sweeps_round_a_stationary_relay_for_as_long_as_it_is_heard():
    groups = [{"vehicles": 1}, {"vehicles": [[27, 18, "N"]], "stationary": True}]
    keys = {"mission": "search", "world.size": [36, 36], "fleet.motion": "rotor", "fleet.groups": groups}
    keys |= {"search.targets": 0, "search.keep_contact": True, "radio.range_m": 200, "max_ticks": 250}
    live, dead = (swarmrig.run("standard", keys, faults=faults) for faults in ([], ["kill:uav2@10"]))
    assert live["probability_swept"] > 1.15 * dead["probability_swept"]
    assert live["ground_contact"] == 1 and dead["ground_contact"] > 0.9  # it is cut off once


def test_the_survivors_sweep_a_lost_teammates_share():
    keys = {"search.targets": 0, "max_ticks": 520, "radio.range_m": math.inf, **QUADCOPTERS}
    assert fly(keys, ["kill:uav2@40"])["probability_swept"] > 0.85  # without its third it would be about 0.67


def test_vehicles_on_lora_share_the_ground_out_without_a_plan():
    keys = {"search.targets": 0, "max_ticks": 250, "radio.profile": "lora", **QUADCOPTERS}
    assert fly(keys)["probability_swept"] > 0.85 * fly(keys | {"radio.profile": "wifi"})["probability_swept"]


def test_vehicles_come_home_before_their_batteries_end():
    keys = {"search.targets": 0, "max_ticks": 400, "fleet.battery_wh": 10, "fleet.return_home": True, **QUADCOPTERS}
    summary = fly(keys)
    assert summary["vehicles_lost"] == 0 and summary["probability_swept"] > 0.1


def test_keep_contact_spends_vehicles_as_relays_to_reach_past_the_range():
    keys = {"search.targets": 0, "max_ticks": 600, "radio.range_m": 200, "fleet.vehicles": 4, **QUADCOPTERS}
    free, kept = fly(keys), fly(keys | {"search.keep_contact": True})
    assert free["ground_contact"] < 0.8 and kept["ground_contact"] > 0.97
    assert kept["probability_swept"] > 2 * math.pi * 200**2 / 720**2


def test_the_map_shows_the_prior_fading_and_who_knows_of_a_target():
    summary = fly({}, watchers=[events := Events()])
    shades = [np.frombuffer(b"".join(shape.levels), np.uint8) for shape in events.shapes if shape.kind == "raster"]
    assert np.concatenate(shades).sum() / 255 / 36**2 == pytest.approx(1 - summary["probability_swept"], abs=0.01)
    (target,) = (shape for shape in events.shapes if shape.kind != "raster")
    assert target.kind == "check" and "ground" in target.words and events.first("found")[1] in target.words


def test_both_modes_give_one_digest():
    keys = {"search.targets": 2, "search.miss": 0.2, "max_ticks": 90, "fleet.vehicles": 2, **QUADCOPTERS}
    assert fly(keys)["digest"] == fly(keys, mode="lockstep")["digest"]


def test_a_search_is_exported_as_round_trips_within_its_time(tmp_path):
    keys = SMALL | QUADCOPTERS | {"world.origin": [47.4, 8.5], "max_ticks": 300}
    (path := tmp_path / "search.toml").write_text(swarmrig.load_scenario("standard", keys).to_toml())
    ran = swarmrig_cli("plan", path, "--export", "qgc", "--out", tmp_path / "out", "--json")
    tracks = json.loads(ran.stdout)["tracks_m"]
    assert len(list((tmp_path / "out").glob("*.plan"))) == len(tracks) == 3
    assert all(t[0] == t[-1] and 1000 < sum(map(math.dist, t, t[1:])) < 2400 for t in tracks.values())
