import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import STEPS, moves_between
from swarmrig.sim.missions.formation.figures import Figure, offsets, radius_for
from swarmrig.sim.missions.formation.slots import slots_at, track_through
from swarmrig.vehicle.formation.assignment import cheapest
from swarmrig.vehicle.formation.avoidance import may_enter
from swarmrig.vehicle.formation.course import Course

AROUND = list(STEPS.values())


def course(no_fly, radius, waypoints=()):
    airspace = Airspace((21, 21), 0, "strict", frozenset(no_fly))
    by_count = tuple(offsets(Figure(4, radius), count) if count else () for count in range(5))
    return Course(by_count, track_through(airspace, ((10, 10), *waypoints)), airspace)


@given(st.sets(st.tuples(st.integers(4, 16), st.integers(4, 16)), max_size=120), st.integers(1, 12))
def test_the_judge_and_the_vehicles_place_the_slots_alike(no_fly, radius):
    own = course(no_fly, radius)
    assert slots_at(own.airspace, own.offsets[4], (10, 10)) == set(own.slots(4, 0))


@given(st.integers(1, 40), st.integers(1, 1000), st.integers(0, 2**32))
def test_the_assignment_is_as_cheap_as_scipys(size, spread, seed):
    costs = np.random.default_rng(seed).integers(spread, size=(size, size)).astype(float)
    columns = cheapest(costs)
    assert sorted(columns) == list(range(size))
    assert costs[range(size), columns].sum() == costs[linear_sum_assignment(costs)].sum()


@pytest.mark.parametrize("count", [3, 5, 6, 50, 99, 100])
def test_a_smaller_polygon_is_regular_and_keeps_its_sides(count):
    cells = offsets(Figure(100, radius_for(100, side=6)), count)
    assert len(cells) == count
    assert all(abs(math.hypot(*cell) - radius_for(count, side=6)) <= 0.71 for cell in cells)
    assert all(abs(math.dist(*side) - 6) <= 1.42 for side in pairwise([*cells, cells[0]]))


def test_an_outline_is_filled_at_its_corners_and_then_its_longest_sides():
    corners = ((0, 0), (8, 0), (8, 2), (0, 2))
    assert set(offsets(Figure(6, outline=corners), 6)) == {*corners, (4, 0), (4, 2)}


def test_a_slot_moves_out_of_a_no_fly_cell_and_out_of_a_courtyard():
    walls = {(15 + dx, 10 + dy) for dx, dy in AROUND}
    slots = course({(10, 15), *walls}, radius=5).slots(4, 0)
    assert slots[2:] == ((10, 5), (5, 10))
    assert moves_between(slots[0], (10, 15)) == 1
    assert moves_between(slots[1], (15, 10)) == 2


def test_the_track_goes_round_a_wall_one_cell_at_a_time():
    wall = {(14, y) for y in range(3, 21)}
    track = course(wall, radius=1, waypoints=((18, 10),)).track
    assert (track[0], track[-1]) == ((10, 10), (18, 10))
    assert not wall.intersection(track)
    assert all(moves_between(*pair) == 1 for pair in pairwise(track))


def test_of_any_vehicles_round_a_cell_just_one_may_enter_and_each_gets_a_turn():
    for mask in range(1, 256):
        cells = [cell for place, cell in enumerate(AROUND) if mask >> place & 1]
        turns = [
            [own for own in cells if may_enter((0, 0), own, [other for other in cells if other != own], tick)]
            for tick in range(7, 7 + len(cells))
        ]
        assert sorted(turns) == sorted([cell] for cell in cells)


def test_an_occupied_cell_is_never_entered():
    assert not any(may_enter((0, 0), own, [(0, 0)], tick) for own in AROUND for tick in range(8))
