"""A search's prior from a table, from a polygon with a last known point, or from nothing."""

import math

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.mission import Mission
from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.navigation.prior import Prior
from swarmrig.sim.missions.search.settings import SearchTable

DEFAULT_SPREAD_M = 1000.0
_FARTHEST_SPREADS = 5  # one person in 500 gets farther


def checked(chances: NDArray[np.float64], source: str) -> NDArray[np.float64]:
    """Numbers that sum to more than 1 are weights, and are scaled down to chances."""
    for wrong, what in ((~np.isfinite(chances), "is not a number"), (chances < 0, "is negative")):
        if wrong.any():
            row, column = np.argwhere(wrong[::-1])[0]
            raise BadInput(
                f"{source} has a value that {what}, {chances[::-1][row, column]:g}, in row {row + 1} from the north, "
                f"column {column + 1}; accepted: 0 or more, or the file's no-data value"
            )
    if not chances.any():
        raise BadInput(f"{source} is empty: no pixel has a chance above 0")
    if 1e-20 < chances.max() <= 1 and chances.sum() <= 1.001:
        return chances
    return (scaled := chances / chances.max()) / scaled.sum()


def even_prior(mission: Mission) -> Prior:
    """Equally likely wherever one may fly, the margin aside."""
    margin, (width, height) = mission.margin, mission.size
    free = mission.airspace.free[margin : margin + height, margin : margin + width]
    return Prior(free / max(free.sum(), 1), mission.cell_m, (-mission.cell_m / 2,) * 2)


def drawn_prior(settings: SearchTable, grid: EarthGrid, size: tuple[int, int]) -> Prior:
    """Even over the area, or falling away from the last known point: without an area, half is within `spread_m`."""
    ys, xs = np.mgrid[: size[1], : size[0]]
    chances = np.ones(xs.shape)
    if settings.area:
        import shapely  # it is slow to import

        from swarmrig.scenario import geometry

        inside = np.zeros(xs.shape, bool)
        for ring in settings.area:
            outline = geometry.in_cells(geometry.polygon([ring]), grid)
            west, south, east, north = outline.bounds
            if min(west, south) < -1 or east > size[0] or north > size[1]:
                raise BadInput(f"search.area reaches outside the world; {_remedy(ring[0], grid, size)}")
            inside ^= shapely.intersects_xy(outline, xs, ys)
        chances *= inside
    if settings.last_known:
        (x, y), spread_m = grid.to_cells(settings.last_known), settings.spread_m or DEFAULT_SPREAD_M
        if (outside_m := _outside_m(settings.last_known, grid, size)) > _FARTHEST_SPREADS * spread_m:
            raise BadInput(
                f"search.last_known lies {outside_m / 1000:,.1f} km or more outside the world, and search.spread_m is "
                f"{spread_m:g}; {_remedy(settings.last_known, grid, size)}"
            )
        scale = spread_m / grid.cell_m / 1.678  # the median of a gamma(2) distance
        chances *= np.exp(-np.hypot(xs - x, ys - y) / scale)
    chances = checked(chances, "the prior that search.area and search.last_known give")
    return Prior(chances / chances.sum(), grid.cell_m, (-grid.cell_m / 2,) * 2)


def _outside_m(place: LatLon, grid: EarthGrid, size: tuple[int, int]) -> float:
    cells = grid.to_cells(place)
    return math.dist(cells, np.clip(cells, -1, size)) * grid.cell_m


def _remedy(place: LatLon, grid: EarthGrid, size: tuple[int, int]) -> str:
    if _outside_m(place[::-1], grid, size) < _outside_m(place, grid, size) / 10:
        return "it or world.origin seems to have the longitude first, and both are [latitude, longitude]"
    return "move world.origin or raise world.size"


def cells_over(metres: float, cell_m: float) -> int:
    return max(math.ceil(round(metres / cell_m, 6)), 1)
