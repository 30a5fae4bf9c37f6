"""The largest stretch of sky that a rotor can fly all over."""

from functools import lru_cache

import numpy as np

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.distance_fields import search
from swarmrig.navigation.grid import Cell


@lru_cache(maxsize=8)
def open_cells(airspace: Airspace) -> bytes:
    """For each `Airspace.index`, whether the cell is in that stretch."""
    left = airspace.free.ravel().copy()
    if not airspace.no_fly:
        return left.tobytes()
    best = np.zeros_like(left)
    while len(cells := np.flatnonzero(left)) > np.count_nonzero(best):
        distances, _ = search(airspace.routes.entries, 1, [int(cells[len(cells) // 2])])
        region = np.isfinite(np.frombuffer(distances)) & left
        left &= ~region
        best = max(best, region, key=np.count_nonzero)
    return best.tobytes()


def is_open(airspace: Airspace, cell: Cell) -> bool:
    return cell in airspace and bool(open_cells(airspace)[airspace.index(cell)])
