"""Zones as shapely geometry: in degrees with x the longitude, where they are cut to a site, and in a grid's cells."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid, Floats, LatLon

Geometry = Any
Bounds = tuple[float, float, float, float]
"""West, south, east, north."""

WGS84 = pyproj.Geod(ellps="WGS84")
_CIRCLE_ERROR_M = 0.05
_THIN = 0.01  # area over perimeter squared, as of a strip some 20 times as long as it is wide
_THIN_OVERLAPS = 250_000  # 500 strips that all cross, which take some seconds
_STRAIGHT_DEGREES = 0.002  # an edge this long bends by a millimetre when it is projected


def polygon(rings: Sequence[ArrayLike], *, inner: bool = False) -> Geometry:
    """An outline and its holes, each of [latitude, longitude], closed or not. Longitudes may come out past 180.

    Where an outline crosses itself, as a five-pointed star does, the middle is part of it unless `inner` is set.
    """
    outline, *holes = (_unwrapped(np.asarray(ring, float)[:, ::-1]) for ring in rings)
    middle = (outline[:, 0].min() + outline[:, 0].max()) / 2
    holes = [hole + np.array([360 * round((middle - hole[0, 0]) / 360), 0]) for hole in holes]
    whole = shapely.Polygon(outline, holes)
    if whole.is_valid:
        return whole
    _refuse_a_tangle([outline, *holes])
    return _enclosed(outline, inner) - merged([_enclosed(hole, not inner) for hole in holes])


def circle(center: LatLon, radius_m: float, *, inner: bool = False) -> Geometry:
    """A polygon that holds the whole circle or, if `inner`, lies wholly in it."""
    sides = min(max(32, math.ceil(math.pi * math.sqrt(radius_m / (2 * _CIRCLE_ERROR_M)))), 2048)
    reach = radius_m if inner else radius_m / math.cos(math.pi / sides)
    longitude, latitude, bearings, metres = np.broadcast_arrays(*center[::-1], np.arange(sides) * 360 / sides, reach)
    longitudes, latitudes, _ = WGS84.fwd(longitude, latitude, bearings, metres)
    return polygon([np.column_stack([latitudes, longitudes])])


def window(grid: EarthGrid, bounds: Bounds) -> Geometry:
    """A box in degrees round a box of cells."""
    edge = shapely.segmentize(shapely.box(*bounds), max(bounds[2] - bounds[0], bounds[3] - bounds[1]) / 64)
    return polygon([grid.to_degrees(shapely.get_coordinates(edge))]).envelope


def within(shape: Geometry, box: Geometry) -> Geometry:
    """The part of the shape in a box, on whichever side of the 180th meridian each was written."""
    if shape.is_empty:
        return shape
    (west, _, east, _), (box_west, _, box_east, _) = shape.bounds, box.bounds
    turns = range(math.ceil((box_west - east) / 360), math.floor((box_east - west) / 360) + 1)
    copies = [shapely.transform(shape, lambda points, turn=turn: points + np.array([360 * turn, 0])) for turn in turns]
    pieces = [copy if box.covers(copy) else copy.intersection(box) for copy in copies]
    return pieces[0] if len(pieces) == 1 and pieces[0].geom_type == "Polygon" else merged(pieces)


def holds(shape: Geometry, place: LatLon) -> bool:
    return bool(shapely.intersects_xy(shape, place[1] + np.array([-360, 0, 360]), place[0]).any())


def distances_m(start: LatLon, places: ArrayLike) -> Floats:
    latitudes, longitudes = np.asarray(places, float).reshape(-1, 2).T
    return np.array(WGS84.inv(*(each.tolist() for each in np.broadcast_arrays(*start[::-1], longitudes, latitudes)))[2])


def corners(shapes: Sequence[Geometry]) -> Floats:
    """Rows of [latitude, longitude]."""
    return shapely.get_coordinates(list(shapes))[:, ::-1]


def merged(shapes: Sequence[Geometry]) -> Geometry:
    """The union of whatever has an area."""
    pieces = [part for shape in shapes for part in parts(shape)]
    # The outline of compact shapes stays simple however they overlap. Thin ones leave a hole at each crossing.
    if len(pieces) ** 2 > _THIN_OVERLAPS:
        thin = np.array(pieces)[shapely.area(pieces) < _THIN * shapely.length(pieces) ** 2]
        if _overlap_more(thin, _THIN_OVERLAPS):
            raise BadInput("hundreds of thin zones lie across each other; merge them in a GIS, or leave some out")
    return shapely.union_all(pieces or [shapely.Polygon()])


def parts(shape: Geometry) -> list[Geometry]:
    return [part for part in shapely.get_parts(shapely.get_parts(shape)) if part.area > 0]


def in_cells(shape: Geometry, grid: EarthGrid) -> Geometry:
    """A shape near the grid, with its edges bent as the projection bends them."""
    flat = shapely.transform(shapely.segmentize(shape, _STRAIGHT_DEGREES), lambda xy: grid.to_cells(xy[:, ::-1]))
    return flat if flat.is_valid else merged([shapely.make_valid(flat)])


def rings_of(part: Geometry) -> list[tuple[LatLon, ...]]:
    """The outline and then the holes, unclosed, as [latitude, longitude] to a tenth of a millimetre."""
    return [tuple(rounded((y, x)) for x, y in ring.coords[:-1]) for ring in (part.exterior, *part.interiors)]


def rounded(place: Sequence[float] | Floats, digits: int = 9) -> LatLon:
    return round(float(place[0]), digits), round(math.remainder(place[1], 360), digits)


def _unwrapped(ring: Any) -> Any:
    """An edge takes the short way round the Earth, but for one from -180 to 180, which goes all the way."""
    steps = np.diff(ring[:, 0], prepend=ring[0, 0])
    crossings = np.where((abs(steps) > 180) & (abs(steps) < 360), -np.sign(steps), 0)
    return np.column_stack([ring[:, 0] + 360 * crossings.cumsum(), ring[:, 1]])


def _enclosed(ring: Any, inner: bool) -> Geometry:
    if inner:
        return merged([shapely.make_valid(shapely.Polygon(ring))])
    return merged([shapely.polygonize([shapely.union_all(shapely.LineString([*ring, ring[0]]))])])


def _refuse_a_tangle(rings: Sequence[Any]) -> None:
    """Mending takes time and memory for each pair of edges that may cross, and so up to the square of their number."""
    edges = shapely.linestrings(np.concatenate([np.stack([ring, np.roll(ring, 1, 0)], 1) for ring in rings]))
    if _overlap_more(edges, 10_000):
        raise BadInput("a polygon's edges cross each other all over; put its corners in order round the outline")


def _overlap_more(shapes: Any, most: int) -> bool:
    """Whether more than so many pairs of the shapes' boxes overlap, beyond the few neighbours that each may have."""
    tree, pairs = shapely.STRtree(shapes), 0
    for first in range(0, len(shapes), 16):
        pairs += tree.query(shapes[first : first + 16]).shape[1]
        if pairs > most + 8 * len(shapes):
            return True
    return False
