"""The airspace and the ground as plain arrays, in which form the guidance reads them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.airframe import Airframe, Wind, clamp, cruise_airspeed
from swarmrig.navigation.airspace import Airspace, Masks
from swarmrig.navigation.grid import DIAGONAL, Cell
from swarmrig.navigation.lines import Free, is_disc_clear, is_line_clear
from swarmrig.navigation.terrain import Terrain

Heights = NDArray[np.float64]
_CLIMB_SHARE = 0.8  # of an aeroplane's steepest climb; the rest is for catching up


class FlightMap(NamedTuple):
    """Where aircraft may fly, and how high the ground is. The first four have a row for each y, from `-margin`."""

    free: Free
    areas: Free
    exits: Masks
    safe_exits: Masks
    """A fixed-wing's."""
    ground: Heights
    """Empty where the site is flat."""
    wing_floor: Heights
    """The ground, with its valleys filled to slopes that the aeroplanes can climb."""
    margin: int
    cell_m: float
    spacing_m: float
    corner_east: float
    corner_north: float


def flight_map(
    airspace: Airspace, cell_m: float, areas: Iterable[Cell] = (), terrain: Terrain | None = None, slope: float = 0.0
) -> FlightMap:
    """`slope` is the least `wing_slope` of the aeroplanes, or 0 if there are none."""
    free, marked = airspace.free, np.zeros_like(airspace.free)
    marked.flat[[airspace.index(cell) for cell in areas]] = True
    tables = airspace.routes.exits, airspace.routes.safe_exits("fixed-wing")
    exits, safe = (np.frombuffer(table, np.uint8).reshape(free.shape).copy() for table in tables)
    ground = np.array(terrain.heights_m) if terrain else np.zeros((0, 0))
    floor = wing_floor(terrain, slope) if terrain and slope else ground
    spacing, east, north = map(float, (terrain.spacing_m, *terrain.corner_m) if terrain else (1, 0, 0))
    return FlightMap(free, marked, exits, safe, ground, floor, airspace.margin, float(cell_m), spacing, east, north)


def wing_slope(frame: Airframe, wind: Wind) -> float:
    """The slope that an aeroplane can be sure to climb, with the wind behind it."""
    return _CLIMB_SHARE * frame.climb_mps / (cruise_airspeed(frame, wind.strongest_mps) + wind.strongest_mps)


@lru_cache(maxsize=2)
def wing_floor(terrain: Terrain, slope: float) -> Heights:
    """The lowest surface over the ground that is nowhere steeper than `slope`."""
    floor, step = np.array(terrain.heights_m), slope * terrain.spacing_m
    for view in (floor, floor[::-1], floor.T, floor.T[::-1]):
        for before, row in pairwise(view):
            np.maximum(row, before - step, out=row)
            np.maximum(row[1:], before[:-1] - DIAGONAL * step, out=row[1:])
            np.maximum(row[:-1], before[1:] - DIAGONAL * step, out=row[:-1])
    return floor


def height_m(site: FlightMap, heights: Heights, east: float, north: float) -> float:
    """`Terrain.height_at` for `site.ground` or `site.wing_floor`, in a form that Numba can compile."""
    rows, columns = heights.shape
    if not rows:
        return 0.0
    x = clamp((east - site.corner_east) / site.spacing_m, 0.0, columns - 1.000001)
    y = clamp((north - site.corner_north) / site.spacing_m, 0.0, rows - 1.000001)
    column, row = int(x), int(y)
    south = heights[row, column] + (heights[row, column + 1] - heights[row, column]) * (x - column)
    beyond = heights[row + 1, column] + (heights[row + 1, column + 1] - heights[row + 1, column]) * (x - column)
    return float(south + (beyond - south) * (y - row))


def ground_m(site: FlightMap, east: float, north: float) -> float:
    return height_m(site, site.ground, east, north)


def has_line(site: FlightMap, east: float, north: float, to_east: float, to_north: float, room_m: float) -> bool:
    return is_line_clear(site.free, site.margin, site.cell_m, east, north, to_east, to_north, room_m)


def has_disc(site: FlightMap, east: float, north: float, radius_m: float) -> bool:
    return is_disc_clear(site.free, site.margin, site.cell_m, east, north, radius_m)
