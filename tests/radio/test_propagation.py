"""Height, hills and buildings: in the channel, and in what a node predicts of it."""

import csv
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from airwaves import Bench

from swarmrig.api.faults import Fault
from swarmrig.api.links import LinkPredictor, chance, open_signal_dbm
from swarmrig.broker.radio.channel import Channel
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import EVERYONE, Offers
from swarmrig.navigation.propagation import bullington_db, horizons
from swarmrig.navigation.terrain import Terrain
from swarmrig.scenario.airframes import airframe_named

STEADY = {"profile": "lora", "fading": "none", "medium": "private", "duty_cycle": 1}
RIDGE = Terrain(np.array([[0.0] * 20 + [60] + [0] * 20] * 2), 20.0, (0.0, -10.0))  # at 400 m


def rssi_dbm(bench):
    bench.step(("uav1", b""))
    return next((frame.rssi_dbm for frame in bench.step()["ground"]), None)


def test_the_19_bullington_vectors_are_met(shared):
    cases = list(map(json.loads, (shared / "data/terrain/derived_bullington_vectors.jsonl").read_text().splitlines()))
    assert len(cases) == 19
    for case in cases:
        along_m, seen = 1000 * np.array(case["distance_km"]), (-math.inf,) * 3
        metres, line = along_m[-1], np.interp(along_m, along_m[[0, -1]], [case["tx_amsl_m"], case["rx_amsl_m"]])
        rises = case["height_m"] + along_m * (metres - along_m) / (2000 * case["earth_radius_km"]) - line
        for rise_m, from_a_m in zip(rises[1:-1], along_m[1:-1], strict=True):
            seen = horizons(seen, rise_m, from_a_m, metres - from_a_m)
        loss_db = bullington_db(seen, metres, 0.299792458 / case["frequency_ghz"])
        assert loss_db == pytest.approx(case["loss_db"], abs=0.01), case["case"]


def test_loras_exponent_is_the_ground_fits_on_the_ground_and_the_flying_wings_in_the_air():
    def exponent(up_m):
        near, far = (rssi_dbm(Bench([(cells, 0), (0, 0)], up_m=up_m, **STEADY)) for cells in (3, 30))
        return (near - far) / 10

    assert exponent(0) == pytest.approx(3, abs=0.02)
    assert exponent(0) > exponent(10) > exponent(30) == pytest.approx(2.22, abs=0.04)


def test_wifi_in_the_air_is_nearer_to_two_real_multicopters_than_its_ground_fit_is(shared):
    with (shared / "data/links/derived_ardusim_air_to_air.csv").open() as file:
        metres, measured = np.array(list(csv.reader(file))[1:], float).T
    budget = Radio(profile="wifi").resolved(Path()).budget()
    in_air, on_ground = (chance(budget, metres, open_signal_dbm(budget, metres, h, h, False), False) for h in (50, 0))
    assert np.abs(in_air - measured).mean() < 0.15 < 0.45 < np.abs(on_ground - measured).mean()


def test_a_ridge_costs_what_a_knife_edge_does_and_flat_terrain_costs_nothing():
    flat = replace(RIDGE, heights_m=np.zeros((2, 41)))
    bare, level, behind = (
        rssi_dbm(Bench([(40, 0), (0, 0)], up_m=50, terrain=t, **STEADY)) for t in (None, flat, RIDGE)
    )
    v = (60 - (50 + 1.5) / 2) * math.sqrt(2 / 0.3454 * (1 / 400 + 1 / 400))
    knife_db = 13 + 20 * math.log10(v)
    assert bare == level
    assert bare - behind == pytest.approx(knife_db + 10, abs=0.3)


def test_a_building_shades_low_vehicles_also_when_it_appears_in_flight():
    low, high = (Bench([(10, 0), (0, 0)], up_m=up_m, building_height_m=30, **STEADY) for up_m in (30, 120))
    before = rssi_dbm(low), rssi_dbm(high)
    for bench in (low, high):
        bench.channel.set_faults([Fault("new_no_fly", 3, cells=((5, 0),))])
    assert rssi_dbm(low) < before[0] - 20 and rssi_dbm(high) == before[1]


def test_terrain_blocks_the_range_radio_only_with_line_of_sight():
    def hearers(up_m, **keys):
        return Bench([(40, 0), (0, 0)], up_m=up_m, terrain=RIDGE, range_m=900, **keys).hearers("uav1")

    assert hearers(50) == hearers(130, line_of_sight=True) == {"ground"}
    assert hearers(50, line_of_sight=True) == set()


def flown(bench, places_m, airframe="quadcopter"):
    """The mission, and each node's inbox after the last vehicle's broadcast from these places."""
    fleet = tuple(vehicle._replace(airframe=airframe and airframe_named(airframe)) for vehicle in bench.mission.fleet)
    channel = Channel(bench.radio, mission := replace(bench.mission, fleet=fleet), 1, 1.0)
    channel.transmit(1, Offers([len(fleet) - 1], [EVERYONE], [b""]), np.array(places_m, float))
    return mission, channel.deliver(2).inboxes()


def test_height_adds_to_the_distance_off_the_grid_only():
    bench, places = Bench([(0, 0)] * 2, range_m=100), [(80, 0, 80), (0, 0, 0)]
    assert [len(flown(bench, places, airframe)[1][-1]) for airframe in (None, "quadcopter")] == [1, 0]


@pytest.mark.parametrize("airframe", [None, "quadcopter"])
@pytest.mark.parametrize("keys", [STEADY | {"building_height_m": 40}, {"model": "two-ray", "wall_loss_db": 2}])
def test_a_node_predicts_the_signal_that_the_channel_gives(airframe, keys):
    rng = np.random.default_rng(2)
    hills = Terrain(np.pad(rng.uniform(0, 40, (8, 8)), (1, 0)), 100.0, (0.0, 0.0))
    places = np.column_stack([20 * rng.integers(1, 40, (30, 2)), rng.integers(2, 80, 30)]).astype(float)
    places[:, 2] += hills.height_at(*places[:, :2].T) * bool(airframe)
    walls = [(x, y) for x in range(15, 20) for y in range(10, 30)]
    bench = Bench([(0, 0)] * 31, terrain=hills, no_fly=walls, up_m=80, sensitivity_dbm=-200, **keys)
    mission, inboxes = flown(bench, [*places, (0, 0, 0)], airframe)
    links = LinkPredictor(bench.radio.budget(), mission)
    predicted = [*links.signal_dbm(places[-1], places[:-1]), links.signal_dbm(places[-1], (0, 0, 0), with_ground=True)]
    assert [frame.rssi_dbm for inbox in inboxes for frame in inbox] == pytest.approx(predicted, abs=0.06)
    assert np.ptp(predicted) > 30
