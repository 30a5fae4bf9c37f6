"""Aircraft keep apart. Each case is flown first by boards that cannot hear each other, to show that it is dangerous."""

import math
from random import Random

import pytest
from field_rig import Craft, Rig, begin

from swarmrig.vehicle.autopilot.commander import Phase
from swarmrig.vehicle.autopilot.traffic import Clearance, Traffic


@pytest.fixture(params=[False, True], ids=["blind", "watching"])
def watches(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(Traffic, "clear", lambda _, at, going, wanted, now: Clearance(complex(*wanted[:2])))
    return request.param


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return begin(tmp_path_factory.mktemp("flight"), [(2, 2)] * 3)


def test_nobody_flies_through_a_column_in_which_another_climbs(tmp_path, watches):
    flight = begin(tmp_path, [(2, 2), (3, 2)])
    rig = Rig(first := Craft(flight, 0, hand_over_m=18), second := Craft(flight, 1, hand_over_m=4))
    first.is_cleared = second.is_cleared = False
    rig.reach(Phase.HOLDING)
    first.goal, first.is_cleared, second.is_cleared = (5, 2), True, True
    assert rig.run(60, lambda: first.is_over((5, 2)) and second.position[2] > 24.5)
    assert (rig.least_m >= 4) == watches


def test_it_goes_round_one_that_its_pilot_keeps_hovering_in_the_way(tmp_path, watches):
    flight = begin(tmp_path, [(2, 2), (3, 2)])
    rig = Rig(first := Craft(flight, 0), second := Craft(flight, 1, hand_over_m=20))
    second.may_hand_over = False
    rig.run(15)
    first.goal = 5, 2
    assert rig.run(60, lambda: first.is_over((5, 2)))
    assert (rig.least_m >= 4) == watches


def test_one_that_is_handed_over_beneath_another_climbs_once_that_has_moved_aside(tmp_path, watches):
    flight = begin(tmp_path, [(2, 2), (3, 2)])
    home = flight.field_config("uav1").earth.middle_of((2, 2))
    first, second = Craft(flight, 0, hand_over_m=18), Craft(flight, 1, hand_over_m=4, home=home)
    second.pad, first.is_cleared, second.is_cleared = first.pad, False, False
    rig = Rig(first, second).reach(Phase.HOLDING)
    rig.least_m, first.is_cleared, second.is_cleared = math.inf, True, True
    rig.reach(Phase.FLYING)
    assert (rig.least_m >= 4) == watches


def test_a_failsafe_does_not_land_one_aircraft_through_another(tmp_path, watches):
    flight = begin(tmp_path, [(2, 2), (4, 2)])
    rig = Rig(low := Craft(flight, 0), high := Craft(flight, 1)).reach(Phase.FLYING)
    low.goal, high.goal = (4, 2), (4, 5)
    assert rig.run(40, lambda: low.is_over((4, 2)) and high.is_over((4, 5)))
    high.vehicle.run_low()
    assert rig.run(60, lambda: not high.vehicle.is_armed)
    assert (rig.least_m >= 4) == watches


def test_two_that_hold_in_one_cell_do_not_stay_above_each_other(tmp_path, watches):
    flight = begin(tmp_path, [(2, 2), (4, 2)])
    rig = Rig(low := Craft(flight, 0), high := Craft(flight, 1)).reach(Phase.FLYING)
    low.goal = high.goal = 3, 3
    rig.run(25)
    for _ in range(3):
        assert (math.dist(low.position[:2], high.position[:2]) >= 5) == watches and rig.run(3) is False


@pytest.mark.parametrize("seed", range(1))
def test_a_shared_home_is_left_and_regained_in_any_order_and_from_any_heights(shared_home, seed):
    rng = Random(seed)
    rig = Rig(*(Craft(shared_home, number, hand_over_m=rng.uniform(3, 35)) for number in range(3)))
    for craft in rig.fleet:
        craft.may_hand_over, craft.goal = False, (rng.choice([0, 4]), rng.randrange(5))
    rig.run(18)
    for craft in rng.sample(rig.fleet, 3):
        craft.may_hand_over = True
        rig.run(rng.uniform(0, 6))
    assert rig.run(
        60, lambda: all(craft.commander.state and craft.commander.state.cell == craft.goal for craft in rig.fleet)
    )
    for craft in rig.fleet:
        craft.goal = 2, 2
    assert rig.run(60, lambda: all(math.dist(craft.position[:2], craft.pad) < 1.5 for craft in rig.fleet))
    assert rig.least_m >= 4
