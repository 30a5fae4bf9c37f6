"""The search's sensor, score and priors."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from rasterio import Affine

import swarmrig
from swarmrig import Agent, BadInput, Decision
from swarmrig.navigation.prior import Prior
from swarmrig.scenario.missions import MissionClass
from swarmrig.sim.missions.search.coverage import Coverage
from swarmrig.sim.missions.search.sensor import Hidden, Sensor

HEADER = "ncols 3\nnrows 2\nxllcorner 500\nyllcorner 70\ncellsize 100\nNODATA_value -1\n"


def setup_of(**keys):
    keys = {key.replace("__", "."): value for key, value in keys.items()}
    return swarmrig.prepare(swarmrig.load_scenario("standard", {"mission": "search", **keys}))


def prior_of(setup):
    return Prior.from_plain(setup.mission.task["prior"])


def grid_file(tmp_path, text):
    (path := tmp_path / "prior.asc").write_text(text)
    return str(path)


@pytest.mark.parametrize("step_m", [1, 10, 200])
def test_the_chance_of_a_miss_is_for_a_pass_however_many_ticks_it_takes(step_m):
    hidden = [Hidden((100.0, number % 50 - 25.0), True, number) for number in range(600)]
    sensor = Sensor(hidden, 30, 15, miss=0.3, can_err=False)
    seen = [each for east in range(0, 200, step_m) for each, _ in sensor.sweep("a", (east, 0), (east + step_m, 0))]
    assert len(seen) == len(set(seen)) == pytest.approx(420, abs=35)
    assert {each.passes for each in hidden} == {1}


def test_a_second_look_from_close_by_tells_a_target_from_a_false_alarm():
    sensor = Sensor([Hidden((0.0, 25.0), True, 1), Hidden((0.0, 26.0), False, 2)], 30, 15, miss=0, can_err=True)
    legs = [((-40, 0), (0, 0)), ((0, 0), (0, 5)), ((0, 5), (0, 20))]
    verdicts = [[verdict for _, verdict in sensor.sweep("a", *leg)] for leg in legs]
    assert verdicts == [["possible", "possible"], [], ["confirmed", "cleared"]]


def test_a_swath_is_worth_its_true_area_once():
    coverage = Coverage(Prior(np.full((40, 40), 1 / 1600), 30, (0, 0)), 33)
    for _ in range(2):
        coverage.add((200, 310), (1000, 910))
    assert coverage.swept == pytest.approx((66 * 1000 + math.pi * 33**2) / 1200**2, rel=0.01)


def test_a_prior_with_no_coordinate_system_sets_the_world_round_the_ground_station(tmp_path):
    setup = setup_of(search__prior=grid_file(tmp_path, HEADER + "0 0 0.5\n-1 0 0\n"), search__targets=20)
    mission, facts = setup.mission, setup.profile.facts
    east, north, _ = mission.position_m(mission.ground)
    assert mission.size == (10, 7) and list(facts["prior_corner_m"]) == [east - 150, north - 100]
    assert all(east + 50 <= x <= east + 150 and north <= y <= north + 100 for x, y in facts["targets_m"])
    assert {start.cell for start in setup.starts.values()} == {mission.ground}


def test_a_resolved_search_needs_no_file_and_resolves_to_itself(tmp_path):
    setup = setup_of(search__prior=grid_file(tmp_path, (HEADER + "1 2 3\n4 5 5\n").replace("\n", "\n  ")))
    (tmp_path / "prior.asc").unlink()
    (stored := tmp_path / "stored.toml").write_text(setup.scenario.to_toml())
    again = swarmrig.prepare(swarmrig.load_scenario(stored))
    assert again.profile == setup.profile and again.scenario.to_toml() == setup.scenario.to_toml()
    assert prior_of(again).chances[0] == pytest.approx([0.2, 0.25, 0.25])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "0 0 0\n-1 0 0\n", "is empty"),
        (HEADER + "0 0.1 0\n0 0 -0.2\n", "is negative, -0.2, in row 2 from the north, column 3"),
        (HEADER + "0.1 nan 0\n0 0 0\n", "not a number"),
        (HEADER + "0.1 lake 0\n0 0 0\n", "not a number"),
        (HEADER + "0.1 0 0\n0 0 0 0.3\n", "has 7 values"),
        (HEADER.replace("ncols 3", "ncols 3000") + "1 " * 6000, "up to 2,048 a side"),
        (HEADER + "0.1 inf 0\n0 0 0\n", "not a number"),
        ("\ufeff" + HEADER + "0.1 0 0\n0 0 0\n", "byte order mark"),
        ("", "cannot be read"),
    ],
    ids=lambda text: text[-12:],
)
def test_a_bad_prior_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        setup_of(search__prior=grid_file(tmp_path, text))


def test_a_prior_in_degrees_keeps_its_place_on_the_earth_and_its_sum(tmp_path):
    chances = np.zeros((20, 20), np.float32)
    chances[3, 15] = 0.4
    placing = {"crs": "EPSG:4326", "transform": Affine(0.001, 0, 10, 0, -0.001, 60.02), "dtype": "float32"}
    with rasterio.open(path := tmp_path / "prior.tif", "w", "GTiff", 20, 20, 1, **placing) as file:
        file.write(chances, 1)
    setup = setup_of(search__prior=str(path))
    place = setup.scenario.world.earth.to_degrees(np.divide(setup.profile.facts["targets_m"][0], setup.mission.cell_m))
    assert place == pytest.approx((60.0165, 10.0155), abs=0.002)
    assert prior_of(setup).chances.sum() == pytest.approx(0.4)


def test_a_polygon_with_a_last_known_point_makes_a_prior_that_falls_away_inside_it():
    def square(low, high):
        return [[low, low], [low, high], [high, high], [high, low]]

    area = {"search__area": [square(0.001, 0.005), square(0.003, 0.004)], "search__last_known": [0.002, 0.002]}
    chances = prior_of(setup_of(world__origin=[0.0, 0.0], **area)).chances
    assert np.unravel_index(chances.argmax(), chances.shape) == (11, 11) and chances.sum() == pytest.approx(1)
    assert chances[19, 19] == chances[2, 11] == 0 < chances[26, 26] < chances[14, 14]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"search__last_known": [8.505, 47.403]}, "last_known lies .* km .* longitude first"),
        ({"search__last_known": [47.5, 8.5]}, "last_known lies 10.* km .* move world.origin"),
        ({"search__area": [[[8.501, 47.401], [8.502, 47.401], [8.501, 47.402]]]}, "longitude first"),
    ],
)
def test_a_place_far_from_the_world_is_refused_with_its_likely_cause(keys, cause):
    with pytest.raises(BadInput, match=cause):
        setup_of(world__origin=[47.4, 8.5], **keys)


def test_with_real_sensors_a_target_is_wherever_the_fleet_reports_one():
    setup = setup_of(search__targets=2)
    rules = MissionClass(setup.scenario).build(setup.mission, setup.starts).rules
    rules.world, rules.has_real_sensors = SimpleNamespace(tick=7, live=(), note=lambda *_, **__: None), True
    rules.start()
    rules.hear("uav1", Decision(report=[(100, 100), (400, 90)]))
    rules.hear("ground", Decision(report=[(100, 100), (112, 104)]))
    assert rules.outcome() is None and rules.figures()["targets_found"] == 2
    rules.hear("ground", Decision(report=[(400, 90)]))
    assert rules.outcome() == "complete" and rules.figures()["seconds_to_report"] == 7 and not rules.flaw()


class Guesser(Agent):
    def step(self, observation, inbox):
        return Decision(report=[(east, north) for east in range(0, 100, 10) for north in range(0, 100, 10)])


def test_a_ground_station_gains_nothing_by_guessing():
    keys = {"mission": "search", "world.size": [5, 5], "search.miss": 1, "max_ticks": 3, "strategy": "lawnmower"}
    summary = swarmrig.run("standard", keys | {"ground.agent": f"{__file__}:Guesser"})
    assert (summary["outcome"], summary["targets_reported"]) == ("timeout", 0) and "no sensor" in summary["flaw"]
