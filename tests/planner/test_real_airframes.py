"""Plans in seconds and watt-hours, beside plans that count moves as on the grid."""

import math
from dataclasses import replace
from itertools import pairwise

import pytest

import swarmrig
from swarmrig.groundstation.planner import plan
from swarmrig.groundstation.planner import task as reasons
from swarmrig.navigation.flight_cost import RESERVE_SHARE

QUADS = {"fleet.airframe": "quadcopter", "fleet.return_home": True}
PLANES = {"fleet.airframe": "aeroplane", "fleet.return_home": True, "world.cell_m": 250}
MIXED = {"fleet.groups": [{"vehicles": 2, "speed_mps": 3}, {"vehicles": 2, "speed_mps": 12}]}
WINDY = {"wind.speed_mps": 7, "wind.from_deg": 250}


def world(seed, keys):
    setup = swarmrig.prepare(swarmrig.load_scenario("standard", keys | {"seed": seed}))
    return setup.mission, setup.starts


def seconds(made):
    return max(flight.seconds for flight in made.flights.values())


def by_moves(mission, starts):
    """The routes that the grid's planner gives, on the real aircraft."""
    grid = replace(mission, fleet=tuple(vehicle._replace(airframe=None) for vehicle in mission.fleet))
    return replace(plan(mission, starts), routes=plan(grid, starts, iterations=30).routes)


@pytest.mark.parametrize(("keys", "share"), [(QUADS | MIXED, 0.75), (QUADS, 1.0), (PLANES | WINDY, 1.0)])
def test_it_ends_sooner_than_a_plan_that_counts_moves(keys, share):
    worlds = [world(seed, keys) for seed in range(1, 7)]
    ours = sum(seconds(plan(*each, iterations=30)) for each in worlds)
    assert ours < share * sum(seconds(by_moves(*each)) for each in worlds)


@pytest.mark.parametrize("objective", ["makespan", "distance"])
@pytest.mark.parametrize("keys", [QUADS | WINDY, PLANES | WINDY], ids=["quadcopter", "aeroplane"])
def test_a_battery_keeps_its_reserve(keys, objective):
    need_wh = max(flight.energy_wh for flight in plan(*world(1, keys)).flights.values())
    mission, starts = world(1, keys | {"fleet.battery_wh": 0.85 * need_wh, "objective": objective})
    made = plan(mission, starts, iterations=30)
    assert 0 < len(made.left) < 20
    assert set(made.left.values()) <= {reasons.NO_BATTERY_LEFT, reasons.OUT_OF_RANGE}
    most_wh = max(flight.energy_wh for flight in made.flights.values())
    assert most_wh == pytest.approx((1 - RESERVE_SHARE) * 0.85 * need_wh, rel=0.05)
    flown = sum(math.dist(a.cell, b.cell) for path in made.paths.values() for a, b in pairwise(path))
    assert made.distance == pytest.approx(flown)


def test_a_vehicle_in_flight_has_no_take_off_to_pay_and_only_what_is_left():
    mission, starts = world(1, QUADS | {"fleet.vehicles": 1, "fleet.battery_wh": 100})
    assert seconds(plan(mission, starts, aloft=["uav1"])) < seconds(plan(mission, starts)) - 15
    assert plan(mission, starts, aloft=["uav1"], energies_wh={"uav1": 16}).left


def test_the_planned_time_is_near_the_flown_one():
    keys = QUADS | WINDY | {"fleet.vehicles": 1, "radio.range_m": math.inf, "radio.loss": 0, "strategy": "macs"}
    assert swarmrig.run("standard", keys).seconds == pytest.approx(seconds(plan(*world(1, keys))), rel=0.1)
