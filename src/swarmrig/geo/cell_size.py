"""Choosing the size of a site's cells, and the distance between a survey's areas."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.geo.gathering import Site
from swarmrig.geo.gridding import Gridded, extents, lay_grid
from swarmrig.navigation.earth import EarthGrid, Floats
from swarmrig.navigation.grid import Motion
from swarmrig.scenario import geometry as shapes

_ROUND_METRES = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_USUAL_CELL_M = 20
_USUAL_SIDE_CELLS, _FINEST_SIDE_CELLS = 300, 1000  # a study of the first is quick, and a run of the second bearable
_USUAL_SURVEY_AREAS = 300


def chosen_swaths_m(site: Site, wanted: float | None, least_m: float) -> list[float]:
    metres = EarthGrid(site.home)
    square_m = sum(shapes.in_cells(survey.geometry, metres).area for survey in site.surveys if not survey.swath_m)
    least = max(math.sqrt(square_m / _USUAL_SURVEY_AREAS), _USUAL_CELL_M, np.ptp(site.targets, axis=0).max() / 1000)
    usual = next((size for size in _ROUND_METRES if size >= least), _ROUND_METRES[-1])
    return [wanted or max(survey.swath_m or usual, least_m) for survey in site.surveys]


def best_grid(site: Site, cell_m: float | None, least_m: float, swaths_m: Sequence[float], motion: Motion) -> Gridded:
    """The coarsest grid that blocks no waypoint, nor home, which a finer or a wider one would leave free."""
    if cell_m and min(swaths_m, default=cell_m) < cell_m:
        raise BadInput(f"--swath-m {min(swaths_m):g} is less than a cell of {cell_m:g} m; give a smaller --cell-m")
    if min(swaths_m, default=least_m) < least_m:
        raise BadInput(f"--swath-m {min(swaths_m):g} is less than the {least_m:g} m cell that this airframe turns in")
    tried: list[Gridded] = []
    for bounds in extents(site):
        if tried and np.ptp(bounds, axis=0).max() > _FINEST_SIDE_CELLS * (cell_m or min(swaths_m, default=math.inf)):
            break
        for size_m in [cell_m] if cell_m else dict.fromkeys(_cell_sizes_m(site, bounds, swaths_m, least_m)):
            tried.append(laid := lay_grid(site, bounds, size_m, swaths_m, motion))
            places = [waypoint.place for waypoint, _ in laid.blocked] + [site.home] * bool(laid.home_trouble)
            if all(site.forbids(each) for each in places) and (laid.areas or not site.surveys):
                break
        if not laid.walled_in:
            break
    return min(tried, key=lambda laid: (bool(laid.home_trouble), not laid.areas, len(laid.blocked), laid.walled_in))


def _cell_sizes_m(site: Site, bounds: Floats, swaths_m: Sequence[float], least_m: float) -> Iterator[float]:
    """From coarse to fine. Each goes into the swath a whole number of times, so that a survey's rows are even."""
    side_m, spread_m = np.ptp(bounds, axis=0).max(), np.ptp(site.targets, axis=0).max()
    finest = max(side_m / _FINEST_SIDE_CELLS, least_m)
    usual = max(side_m / _USUAL_SIDE_CELLS, min(_USUAL_CELL_M, spread_m / 8), finest)
    coarsest = next(size for size in _ROUND_METRES if size >= usual)
    for size in reversed(_ROUND_METRES):
        if finest <= size <= coarsest:
            swath_m = min(swaths_m, default=size)
            yield math.floor(100 * swath_m / max(min(round(swath_m / size), swath_m // least_m), 1)) / 100
