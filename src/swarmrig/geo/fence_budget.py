"""Zones as an autopilot's fence holds them: without holes, and in few enough points.

No-fly zones only ever grow and fences only shrink. Corners go one at a time, first those that close the least sky, and
none goes if that would close the sky round a route.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.geometry.polygon import orient

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario import zone_cells
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.site import ZoneTable

_MOST_CORNERS = 255  # ArduPilot counts a polygon's corners in one byte
_CIRCLE_POINTS = 2  # it stores 8 bytes for a corner, and 13 for a circle
_NEIGHBOURS = 12
_SMOOTHING_M = 0.2
_LONGEST_SPIKE = 4  # times the edge that it replaces
_ROUND_THE_ROUTES_M = (200.0, 50.0, 5.0)

_Point = tuple[float, float]


def fitted(zones: Sequence[ZoneTable], metres: EarthGrid, kept_open: Geometry, budget: int) -> list[ZoneTable]:
    """`kept_open` is the sky round the routes, in the plane of `metres`."""
    solid = [piece for zone in zones for piece in without_holes(zone)]
    if _fits(solid, budget):
        return solid
    shapely.prepare(kept_open)
    # If the zones are too many, neighbours are joined, and then a fence round the routes makes those outside needless.
    for most_zones, room_m in ((len(solid), None), *((budget // 5, room_m) for room_m in (None, *_ROUND_THE_ROUTES_M))):
        extra = None if room_m is None else kept_open.convex_hull.buffer(room_m, join_style="mitre", mitre_limit=1.5)
        if _fits(result := _reduced(solid, extra, most_zones, metres, kept_open, budget), budget):
            return result
    raise BadInput(
        f"the fence and the zones need {points_in(result)} points to leave the routes open, and small autopilots hold "
        f"{budget}; if yours holds more, raise site.fence_points, or else merge some zones"
    )


def points_in(zones: Sequence[ZoneTable]) -> int:
    return sum(len(zone.polygon) if zone.polygon else _CIRCLE_POINTS for zone in zones)


def _fits(zones: Sequence[ZoneTable], budget: int) -> bool:
    return points_in(zones) <= budget and all(len(zone.polygon or ()) <= _MOST_CORNERS for zone in zones)


def _reduced(
    zones: Sequence[ZoneTable],
    extra: Geometry | None,
    most_zones: int,
    metres: EarthGrid,
    kept_open: Geometry,
    budget: int,
) -> list[ZoneTable]:
    flat = [(zone, shapes.in_cells(zone_cells.outline(zone), metres)) for zone in zones]
    fences = [shape for zone, shape in flat if zone.kind == "fence"] + [extra] * (extra is not None)
    inside = shapely.intersection_all(fences) if fences else None
    needed = [pair for pair in flat if pair[0].kind == "fence" or inside is None or pair[1].intersects(inside)]
    no_fly = [shape for zone, shape in needed if zone.kind == "no-fly"]
    hulls = _joined(no_fly, kept_open, most_zones)
    joined = shapely.buffer(shapes.merged(hulls), _SMOOTHING_M / 2)
    needed = [(zone, shape) for zone, shape in needed if zone.kind == "fence" or not joined.covers(shape)]
    circles = [zone for zone, _ in needed if not zone.polygon]
    drawn = {kind: [s for zone, s in needed if zone.polygon and zone.kind == kind] for kind in ("no-fly", "fence")}
    closed = shapes.merged(drawn["no-fly"] + hulls)
    rings = []
    if drawn["fence"] or extra is not None:
        fence = shapely.intersection_all(drawn["fence"] + [extra] * (extra is not None))
        around = [part for part in shapes.parts(_smoothed(fence, -1)) if part.intersects(kept_open)]
        rings += [_Ring(part, "fence") for part in around] if len(around) == 1 else [_Ring(f, "fence") for f in fences]
    for part in shapes.parts(_smoothed(closed, 1)):
        filled = shapely.Polygon(part.exterior, [h for h in part.interiors if kept_open.intersects(shapely.Polygon(h))])
        rings += [_Ring(piece, "no-fly") for piece in _cut_through_holes(filled)]
    _drop_corners(rings, kept_open, budget - points_in(circles))
    surplus = sum(map(len, rings)) + points_in(circles) - budget
    for ring in sorted(rings, key=len, reverse=True):
        if surplus > 0 and ring.kind == "no-fly" and (circle := _circle_round(ring.shape(), metres, kept_open)):
            surplus -= len(ring) - _CIRCLE_POINTS
            circles.append(circle)
            rings.remove(ring)
    corners = (tuple(map(shapes.rounded, metres.to_degrees(ring.corners()))) for ring in rings)
    return [*(ZoneTable(kind=ring.kind, polygon=own) for ring, own in zip(rings, corners, strict=True)), *circles]


def _joined(zones: Sequence[Geometry], kept_open: Geometry, most: int) -> list[Geometry]:
    """Convex hulls round groups of neighbours, the nearest first, until so many groups are left or no hull is clear."""
    if len(zones) <= most:
        return []
    group_of, hulls = np.arange(len(zones)), dict(enumerate(zones))
    middles = shapely.get_coordinates(shapely.centroid(zones))
    gaps, neighbours = KDTree(middles).query(middles, range(1, min(len(zones), _NEIGHBOURS) + 1))
    for zone, rank in zip(*np.unravel_index(np.argsort(gaps, axis=None), gaps.shape), strict=True):
        one, other = group_of[zone], group_of[neighbours[zone, rank]]
        if one != other and len(hulls) > most:
            hull = shapely.GeometryCollection([hulls[one], hulls[other]]).convex_hull
            if not kept_open.intersects(hull):
                hulls[one], group_of[group_of == other] = hull, one
                del hulls[other]
    return [hull for group, hull in hulls.items() if hull is not zones[group]]


def _smoothed(shape: Geometry, outwards: int) -> Geometry:
    """Without the corners that make no difference, of which a traced outline has thousands."""
    return shape.buffer(outwards * _SMOOTHING_M, join_style="mitre").simplify(_SMOOTHING_M / 2)


def _circle_round(shape: Geometry, metres: EarthGrid, kept_open: Geometry) -> ZoneTable | None:
    middle = shapely.minimum_bounding_circle(shape).centroid
    radius_m = math.ceil(shapely.distance(middle, shapely.points(shape.exterior.coords)).max() * 1.001)
    if kept_open.distance(middle) <= radius_m:
        return None
    return ZoneTable(kind="no-fly", center=shapes.rounded(metres.to_degrees(middle.coords[0])), radius_m=radius_m)


class _Ring:
    """An outline as a linked list, with the closed sky on its left."""

    def __init__(self, shape: Geometry, kind: Literal["no-fly", "fence"]) -> None:
        self.kind = kind
        self.at: dict[int, _Point] = dict(enumerate(orient(shape, 1 if kind == "no-fly" else -1).exterior.coords[:-1]))
        self.after = {key: (key + 1) % len(self.at) for key in self.at}
        self.before = {after: key for key, after in self.after.items()}

    def __len__(self) -> int:
        return len(self.at)

    def corners(self) -> list[_Point]:
        return list(self.at.values())

    def shape(self) -> Geometry:
        return shapely.Polygon(self.corners())

    def change_at(self, key: int) -> tuple[float, _Point, list[_Point]] | None:
        """A way to lose a corner: the area that it closes, where the next corner then lies, and what it closes."""
        following = self.after[key]
        a, b, c, d = (self.at[each] for each in (self.before[key], key, following, self.after[following]))
        if (turn := _cross(a, b, b, c)) <= 0:  # a dent is bridged
            return -turn / 2, c, [a, b, c]
        if (onward := _cross(b, c, c, d)) <= 0 or (meeting := _cross(a, b, c, d)) <= 1e-9:
            return None
        share = onward / meeting  # the edge from b to c gives way to its two neighbours, drawn on until they meet
        apex = (b[0] + share * (b[0] - a[0]), b[1] + share * (b[1] - a[1]))
        is_a_spike = math.dist(b, apex) + math.dist(apex, c) > _LONGEST_SPIKE * math.dist(b, c)
        return None if is_a_spike else (share * turn / 2, apex, [b, apex, c])

    def drop(self, key: int, next_corner: _Point) -> bool:
        """False, with nothing changed, if the outline would cross itself."""
        following = self.after[key]
        changed = {each: next_corner if each == following else at for each, at in self.at.items() if each != key}
        ring = shapely.linearrings(np.array(list(changed.values())))
        if not ring.is_simple or ring.is_ccw != (self.kind == "no-fly"):
            return False
        self.at, previous = changed, self.before[key]
        self.after[previous], self.before[following] = following, previous
        return True


def _cross(a: _Point, b: _Point, c: _Point, d: _Point) -> float:
    """Positive if the way from c to d points left of the way from a to b."""
    return (b[0] - a[0]) * (d[1] - c[1]) - (b[1] - a[1]) * (d[0] - c[0])


def _drop_corners(rings: Sequence[_Ring], kept_open: Geometry, budget: int) -> None:
    waiting: list[tuple[float, int, _Ring, int]] = []
    order, points = count(), sum(map(len, rings))

    def offer(ring: _Ring, key: int) -> None:
        if change := ring.change_at(key):
            heapq.heappush(waiting, (change[0], next(order), ring, key))

    for ring in rings:
        for key in ring.at:
            offer(ring, key)
    while waiting:
        area, _, ring, key = heapq.heappop(waiting)
        if len(ring) <= (3 if points > budget else _MOST_CORNERS) or key not in ring.at:
            continue
        if not (change := ring.change_at(key)) or change[0] != area:  # a neighbour has gone since
            continue
        previous, following = ring.before[key], ring.after[key]
        if not kept_open.intersects(shapely.multipoints(change[2]).convex_hull) and ring.drop(key, change[1]):
            points -= 1
            for near in {ring.before[previous], previous, following, ring.after[following]}:
                offer(ring, near)


def without_holes(zone: ZoneTable) -> Iterator[ZoneTable]:
    """MAVLink has no holes. One in a fence becomes a no-fly zone, and a no-fly zone is cut through each of its own."""
    if not zone.holes:
        yield zone
    elif zone.kind == "fence":
        yield ZoneTable(kind="fence", polygon=zone.polygon)
        yield from (ZoneTable(kind="no-fly", polygon=hole) for hole in zone.holes)
    else:
        for piece in _cut_through_holes(zone_cells.outline(zone)):
            yield ZoneTable(kind="no-fly", polygon=shapes.rings_of(piece)[0])


def _cut_through_holes(shape: Geometry) -> Iterator[Geometry]:
    waiting = shapes.parts(shape)
    while waiting:
        piece = waiting.pop()
        if not piece.interiors:
            yield piece
            continue
        west, south, east, north = piece.bounds
        cut = piece.interiors[0].envelope.centroid.x
        for half in (
            shapely.box(west - 1, south - 1, cut, north + 1),
            shapely.box(cut, south - 1, east + 1, north + 1),
        ):
            waiting += shapes.parts(piece & half)
