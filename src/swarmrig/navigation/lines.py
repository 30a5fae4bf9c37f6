"""Straight lines and circles among no-fly cells. `free` and `margin` are an airspace's, and places are in metres."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Free = NDArray[np.bool_]
ROOM_CELLS = 0.25
"""What a straightened path leaves beside a no-fly cell, for the corners that an aircraft cuts."""


def cell_of(metres: float, cell_m: float) -> int:
    return math.floor(metres / cell_m + 0.5)


def is_free(free: Free, margin: int, x: int, y: int) -> bool:
    row, column = y + margin, x + margin
    return 0 <= row < free.shape[0] and 0 <= column < free.shape[1] and bool(free[row, column])


def is_line_clear(
    free: Free, margin: int, cell_m: float, east: float, north: float, to_east: float, to_north: float, room_m: float
) -> bool:
    """Whether a line keeps `room_m` from every no-fly cell and from the world's edge, along both axes."""
    if to_east < east:
        east, north, to_east, to_north = to_east, to_north, east, north
    run, reach = to_east - east, cell_m / 2 + room_m
    for x in range(cell_of(east - room_m, cell_m), cell_of(to_east + room_m, cell_m) + 1):
        first, last = north, to_north
        if run > 1e-9:
            first = north + (to_north - north) * max((x * cell_m - reach - east) / run, 0.0)
            last = north + (to_north - north) * min((x * cell_m + reach - east) / run, 1.0)
        for y in range(cell_of(min(first, last) - room_m, cell_m), cell_of(max(first, last) + room_m, cell_m) + 1):
            if not is_free(free, margin, x, y):
                return False
    return True


def is_disc_clear(free: Free, margin: int, cell_m: float, east: float, north: float, radius_m: float) -> bool:
    for x in range(cell_of(east - radius_m, cell_m), cell_of(east + radius_m, cell_m) + 1):
        across = max(abs(x * cell_m - east) - cell_m / 2, 0.0)
        along = math.sqrt(max(radius_m * radius_m - across * across, 0.0))
        for y in range(cell_of(north - along, cell_m), cell_of(north + along, cell_m) + 1):
            if not is_free(free, margin, x, y):
                return False
    return True


def straightened(free: Free, margin: int, cell_m: float, points_m: Sequence[Any]) -> list[Any]:
    """The first point, the last, and those between them at which a clear line has to bend."""

    def sees(first: int, last: int) -> bool:
        (east, north), (to_east, to_north) = points_m[first][:2], points_m[last][:2]
        return is_line_clear(free, margin, cell_m, east, north, to_east, to_north, ROOM_CELLS * cell_m)

    kept, end = [0], len(points_m) - 1
    while (first := kept[-1]) < end:
        kept.append(next((last for last in range(end, first + 1, -1) if sees(first, last)), first + 1))
    return [points_m[place] for place in kept] if points_m else []
