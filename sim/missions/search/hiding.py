"""Where a search's targets and false alarms are, as the seed draws them."""

import math
from collections.abc import Mapping
from functools import lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.mission import Mission
from swarmrig.errors import BadInput
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.lines import cell_of, is_free
from swarmrig.navigation.prior import Prior
from swarmrig.navigation.reach import reached_from
from swarmrig.sim.missions.search.sensor import Hidden
from swarmrig.sim.missions.search.settings import SearchTable

MAX_FALSE_ALARMS = 50_000
_TRIES = 2000


def hide(
    settings: SearchTable, prior: Prior, mission: Mission, starts: Mapping[str, State], rng: Random
) -> list[Hidden]:
    """The targets first. Each is in a cell that the fleet can reach, and one more leaves the others in place."""
    cells = frozenset(starts[vehicle.name].cell for vehicle in mission.fleet if not vehicle.stationary)
    reachable, totals = _reachable(mission.airspace, cells), prior.chances.cumsum()
    alarms, taken = Random(rng.getrandbits(64)), set[tuple[int, int]]()

    def draw_target() -> Hidden:
        for _ in range(_TRIES):
            pixel = int(totals.searchsorted(rng.random() * totals[-1], "right"))
            north, east = (
                round(edge + (part + rng.random()) * prior.cell_m, 1)
                for edge, part in zip(prior.corner_m[::-1], divmod(pixel, prior.chances.shape[1]), strict=True)
            )
            cell, metre = (cell_of(east, mission.cell_m), cell_of(north, mission.cell_m)), (round(east), round(north))
            if is_free(reachable, mission.margin, *cell) and metre not in taken:  # a find is told to the metre
                taken.add(metre)
                return Hidden((east, north), True, rng.getrandbits(64))
        if taken:
            raise BadInput(
                f"search.prior has no room for {settings.targets} targets a metre apart; lower search.targets"
            )
        raise BadInput("search.prior: next to none of it lies where the fleet can fly; check its place and the zones")

    targets = [draw_target() for _ in range(max(settings.targets, 1))][: settings.targets]
    width_m, height_m = (side * mission.cell_m for side in mission.size)
    if (expected := settings.false_alarms_per_km2 * width_m * height_m / 1e6) > MAX_FALSE_ALARMS:
        raise BadInput(f"search.false_alarms_per_km2 gives {expected:,.0f} in all; accepted: {MAX_FALSE_ALARMS:,}")
    for _ in range(math.floor(expected + alarms.random())):
        east, north = (round(alarms.random() * side - mission.cell_m / 2, 1) for side in (width_m, height_m))
        targets.append(Hidden((east, north), False, alarms.getrandbits(64)))
    return targets


@lru_cache(maxsize=4)
def _reachable(airspace: Airspace, starts: frozenset[Cell]) -> NDArray[np.bool_]:
    if not airspace.no_fly:
        return airspace.free
    return reached_from(airspace, "rotor", [State(cell, "N") for cell in starts]).reshape(airspace.free.shape) > 0
