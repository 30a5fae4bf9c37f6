"""Zones as cells, on the safe side: a cell is no-fly if it touches a no-fly zone or is not wholly inside each fence."""

from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.grid import Cell
from swarmrig.scenario import geometry
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.site import ZoneTable

_TOUCH_M = 0.02  # covers the rounding of stored degrees and the bend of an edge
_AROUND = np.array([(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)])


@lru_cache(maxsize=2)  # a study prepares the same site for every seed
def no_fly_cells(zones: tuple[ZoneTable, ...], grid: EarthGrid, size: tuple[int, int], margin: int) -> tuple[Cell, ...]:
    if not zones:
        return ()
    columns, rows = np.nonzero(touched(forbidden(zones, grid, size, margin), size, margin, _TOUCH_M / grid.cell_m).T)
    return tuple(zip((columns - margin).tolist(), (rows - margin).tolist(), strict=True))


def outline(zone: ZoneTable) -> Geometry:
    if zone.center and zone.radius_m:
        return geometry.circle(zone.center, zone.radius_m, inner=zone.kind == "fence")
    return geometry.polygon([zone.polygon or (), *zone.holes], inner=zone.kind == "fence")


def forbidden(zones: tuple[ZoneTable, ...], grid: EarthGrid, size: tuple[int, int], margin: int) -> Geometry:
    """Where no vehicle may be, in cells, over the grid and a little beyond."""
    rim = margin + 2
    box = geometry.window(grid, (-rim, -rim, size[0] + rim, size[1] + rim))
    pieces = [geometry.within(outline(zone), box) for zone in zones]
    closed = [box - piece if zone.kind == "fence" else piece for zone, piece in zip(zones, pieces, strict=True)]
    return geometry.in_cells(geometry.merged(closed), grid)


def touched(shape: Geometry, size: tuple[int, int], margin: int = 0, slack: float = 0) -> NDArray[np.bool_]:
    """Rows from the south, margin included: True at each cell that the shape touches."""
    width, height = size[0] + 2 * margin, size[1] + 2 * margin
    if shape.is_empty:
        return np.zeros((height, width), np.bool_)
    shapely.prepare(shape)
    mask = shapely.contains_xy(shape, np.arange(width) - margin, np.arange(height)[:, None] - margin)
    on_edge = np.rint(shapely.get_coordinates(shapely.segmentize(shape.boundary, 0.5))).astype(int) + margin
    near = np.zeros_like(mask)
    for step in _AROUND:
        near[np.clip(on_edge[:, 1] + step[1], 0, height - 1), np.clip(on_edge[:, 0] + step[0], 0, width - 1)] = True
    rows, columns = np.nonzero(near & ~mask)
    x, y, half = columns - margin, rows - margin, 0.5 + slack
    mask[rows, columns] = shapely.intersects(shape, shapely.box(x - half, y - half, x + half, y + half))
    return mask
