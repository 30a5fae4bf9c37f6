"""From a sweep's waypoints to the points that an aircraft flies: with round corners, and round the no-fly cells."""

import math
from collections.abc import Sequence

import numpy as np

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.lines import ROOM_CELLS, cell_of, is_free, is_line_clear, straightened
from swarmrig.navigation.navigator import navigator_for
from swarmrig.navigation.prior import Place

_PIECE_M = 16.0  # a multirotor at 10 m/s turns by 15 degrees in this length without slowing
_MOST_PIECES = 4
_STRAIGHT = 0.05  # radians


def rounded(before: Place, corner: Place, after: Place, reach_m: float) -> list[Place]:
    """Points on the parabola that joins two legs, from their middles or from `reach_m` before and after the corner."""
    sides = [(end[0] - corner[0], end[1] - corner[1], math.dist(end, corner) or 1.0) for end in (before, after)]
    (back_x, back_y, back_m), (on_x, on_y, on_m) = sides
    if math.hypot(back_x / back_m + on_x / on_m, back_y / back_m + on_y / on_m) < _STRAIGHT:
        return [corner]
    back, on = min(0.5, reach_m / back_m), min(0.5, reach_m / on_m)
    if (pieces := min(int((back * back_m + on * on_m) / _PIECE_M), _MOST_PIECES)) < 2:
        return [corner]
    shares = [(piece + 0.5) / pieces for piece in range(pieces)]
    weights = [(back * (1 - share) * (1 - share), on * share * share) for share in shares]
    return [(corner[0] + a * back_x + b * on_x, corner[1] + a * back_y + b * on_y) for a, b in weights]


def open_cell(airspace: Airspace, cell_m: float, place: Sequence[float]) -> Cell:
    """The cell of a place, or the nearest that is open."""
    x, y = cell_of(place[0], cell_m), cell_of(place[1], cell_m)
    if is_free(airspace.free, airspace.margin, x, y):
        return x, y
    reach, column, row = 2, place[0] / cell_m + airspace.margin, place[1] / cell_m + airspace.margin
    while True:
        west, south = max(int(column) - reach, 0), max(int(row) - reach, 0)
        rows, columns = np.nonzero(airspace.free[south : max(int(row) + reach, 0), west : max(int(column) + reach, 0)])
        if len(rows):
            best = ((columns + west - column) ** 2 + (rows + south - row) ** 2).argmin()
            return int(columns[best]) + west - airspace.margin, int(rows[best]) + south - airspace.margin
        reach *= 2


def way_to(airspace: Airspace, cell_m: float, start: Place, end: Place) -> list[Place]:
    """The points after `start` of a clear way to `end`, or to the nearest open cell. Empty if it is walled off."""
    if is_line_clear(airspace.free, airspace.margin, cell_m, *start, *end, ROOM_CELLS * cell_m):
        return [end]
    first, last = open_cell(airspace, cell_m, start), open_cell(airspace, cell_m, end)
    cells = [first, *(state.cell for state in navigator_for(airspace, "rotor").path(State(first, "N"), last))]
    if cells[-1] != last:
        return []
    middles = [(x * cell_m, y * cell_m) for x, y in cells]
    return straightened(airspace.free, airspace.margin, cell_m, [start, *middles])[1:]
