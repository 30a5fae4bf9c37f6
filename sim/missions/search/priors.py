"""A search's prior from a table, from a polygon with a last known point, or from nothing."""

import math

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.mission import Mission
from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.prior import Prior
from swarmrig.sim.missions.search.settings import SearchTable

DEFAULT_SPREAD_M = 1000.0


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
                raise BadInput("search.area reaches outside the world; move world.origin or raise world.size")
            inside ^= shapely.intersects_xy(outline, xs, ys)
        chances *= inside
    if settings.last_known:
        x, y = grid.to_cells(settings.last_known)
        scale = (settings.spread_m or DEFAULT_SPREAD_M) / grid.cell_m / 1.678  # the median of a gamma(2) distance
        chances *= np.exp(-np.hypot(xs - x, ys - y) / scale)
    chances = checked(chances, "the prior that search.area and search.last_known give")
    return Prior(chances / chances.sum(), grid.cell_m, (-grid.cell_m / 2,) * 2)


def cells_over(metres: float, cell_m: float) -> int:
    return max(math.ceil(round(metres / cell_m, 6)), 1)
