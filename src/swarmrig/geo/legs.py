"""A route as straight legs that keep their distance from the zones, and from where other vehicles climb and land.

Places are east and north in metres, on the world's plane.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from swarmrig.navigation.earth import Floats
from swarmrig.navigation.pads import PAD_STEP_M, Place
from swarmrig.navigation.terrain import Terrain
from swarmrig.scenario.geometry import Geometry

# What can be kept from the next pads in going straight out, out between two of them diagonally, and along a row.
_PAD_ROOMS_M = tuple(share * PAD_STEP_M for share in (0.98, 0.69, 0.49))
_COMPASS = np.array([(math.sin(step * math.pi / 8), math.cos(step * math.pi / 8)) for step in range(16)])
_HEIGHT_ERROR_M = 1.0


class Stop(NamedTuple):
    """A place on a route. One that is not needed is flown through only to get round a zone."""

    place: Place
    is_needed: bool


class Sky:
    """Where a leg may lie."""

    def __init__(self, too_near: Geometry) -> None:
        self._too_near = too_near
        shapely.prepare(too_near)

    def is_clear(self, shape: Geometry) -> bool:
        return not self._too_near.intersects(shape)

    def towards(self, start: Place, goal: Place) -> Place:
        """The goal, or the place nearest to it that a straight leg from the start may reach."""
        if self.is_clear(leg := shapely.linestrings([start, goal])):
            return goal
        reach_m = shapely.distance(shapely.Point(start), leg & self._too_near)
        return leg.interpolate(max(reach_m - 0.01, 0)).coords[0] if leg.length else start

    def straightened(self, stops: Sequence[Stop]) -> list[Place]:
        """The first stop and the last are needed."""
        places, kept = np.array([stop.place for stop in stops]), [0]
        for last in (at for at, stop in enumerate(stops) if stop.is_needed):
            while (first := kept[-1]) < last:
                legs = _legs(places[first], places[first + 1 : last + 1])
                kept.append(first + 1 + int(np.flatnonzero(~shapely.intersects(self._too_near, legs)).max(initial=0)))
        route = [stops[at].place for at in kept]
        return [route[0], *(place for before, place in pairwise(route) if place != before)]

    def round_pads(self, route: Sequence[Place], pads: Sequence[Place]) -> list[Place]:
        """With a detour in each leg that would cross the climb or the descent over one of these pads."""
        result, columns = [route[0]], shapely.points(np.reshape(pads, (-1, 2)))
        for start, end in pairwise(route):
            # A place to visit that lies over a pad cannot be helped.
            avoidable = columns[shapely.distance(columns, shapely.multipoints([start, end])) >= _PAD_ROOMS_M[0]]
            result += [*self._detour(start, end, avoidable, route[0]), end]
        return result

    def _detour(self, start: Place, end: Place, pads: Geometry, own: Place) -> list[Place]:
        gaps = shapely.distance(pads, shapely.linestrings([start, end]))
        if gaps.min(initial=math.inf) >= _PAD_ROOMS_M[0]:
            return []
        middle = np.array(own if own in (start, end) else pads[gaps.argmin()].coords[0])
        spread = shapely.distance(pads, shapely.Point(middle))
        reach_m = spread[spread < 20 * PAD_STEP_M].max(initial=0) + 1.5 * PAD_STEP_M
        nodes = np.array([start, end, *(middle + reach_m * _COMPASS), *(middle + 2 * reach_m * _COMPASS)])
        legs = _legs(nodes[:, None], nodes)
        room, is_open = shapely.distance(shapely.multipoints(pads), legs), ~shapely.intersects(self._too_near, legs)
        for room_m in (each for each in _PAD_ROOMS_M if each > gaps.min()):
            # A corner costs a multirotor about as much as 20 m of flight.
            lengths = np.where(is_open & (room >= room_m), shapely.length(legs) + 20, 0)
            _, before = shortest_path(lengths, indices=1, return_predecessors=True)
            if (at := before[0]) >= 0:
                corners = []
                while at != 1:
                    corners.append((float(nodes[at, 0]), float(nodes[at, 1])))
                    at = before[at]
                return corners
        return []


def _legs(starts: Floats, ends: Floats) -> Geometry:
    return shapely.linestrings(np.stack(np.broadcast_arrays(starts, ends), axis=-2))


def at_height(route: Sequence[Place], level_m: float, terrain: Terrain | None, steepest: float) -> Floats:
    """Rows of east, north and the height above the route's start, with the points that following the ground adds.

    Where the ground is steeper than `steepest`, the route climbs early and comes down late.
    """
    corners = np.array(route, float)
    if terrain is None or len(route) < 2:
        return np.column_stack([corners, np.full(len(route), level_m)])
    ends = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
    along = np.union1d(ends, np.arange(0, ends[-1], terrain.spacing_m / 4))
    east, north = (np.interp(along, ends, part) for part in corners.T)
    up = terrain.height_at(east, north) - terrain.height_at(east[:1], north[:1]) + level_m
    if math.isfinite(steepest):
        slope = steepest * along
        up = np.maximum(
            np.maximum.accumulate(up + slope) - slope, np.maximum.accumulate((up - slope)[::-1])[::-1] + slope
        )
    kept = [np.zeros(1)]
    for first, last in pairwise(np.searchsorted(along, ends)):
        # Stretched sideways, a distance from the line is a difference in height.
        profile = shapely.linestrings(1024 * along[first : last + 1], up[first : last + 1]) if last > first else None
        kept.append(shapely.get_coordinates(shapely.simplify(profile, _HEIGHT_ERROR_M))[1:, 0] / 1024)
    return np.column_stack([east, north, up])[np.searchsorted(along, np.concatenate(kept))]
