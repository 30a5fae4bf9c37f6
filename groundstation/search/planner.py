"""The ground station's plan for a search: a beam search, then annealing, then a polish off the lattice."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.groundstation.search.annealing import SPARE_STEPS, annealed
from swarmrig.groundstation.search.polishing import polished
from swarmrig.navigation.airframe import power_w
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.prior import Place, Prior
from swarmrig.navigation.sweep_lattice import Lattice, lattice_of
from swarmrig.navigation.sweep_walks import DEPTH, best_walk

MOST_STEPS = 300
"""For one vehicle: about 40 minutes of a quadcopter with a camera at 80 m. It plans the rest itself."""

_MOVES_PER_STEP, _MOST_MOVES = 7500, 30_000_000
_POLISHING_ROUNDS = 25


def plan_sweeps(mission: Mission, names: Sequence[str], length_m: float) -> dict[str, list[Place]]:
    """Waypoints for each of these vehicles, for about so many metres. Equal input gives an equal plan."""
    lattice = lattice_of(mission)
    starts = tuple(lattice.entry(mission.task["starts_m"][mission.node_number[name]]) for name in names)
    # Where a second pass over the best ground would pay more, the vehicles go by what has really been swept.
    best = np.quantile(lattice.mass[lattice.mass > 0], 0.99)
    worthwhile = np.count_nonzero(lattice.mass > mission.task["miss"] * best / 2) / len(starts)
    steps = math.ceil(min(length_m / lattice.step_m, worthwhile, MOST_STEPS)) + 1
    routes = _planned(lattice, Prior.from_plain(mission.task["prior"]), starts, steps)
    return {name: list(route) for name, route in zip(names, routes, strict=True)}


def flight_m(mission: Mission, vehicle: Vehicle, tick_s: float) -> float:
    """How far a battery goes at cruise, with nothing kept back."""
    seconds = (vehicle.endurance_ticks or math.inf) * tick_s
    if not (frame := vehicle.airframe):
        return seconds / tick_s * mission.cell_m
    hours = (vehicle.battery_wh or math.inf) / power_w(frame, frame.speed_mps)
    return min(seconds, 3600 * hours) * frame.speed_mps


@cache
def warm_up() -> None:
    """Compile the annealing, or load it."""
    prior = Prior(np.full((2, 2), 0.25), 100.0, (0.0, 0.0))
    lattice = Lattice(prior, Airspace((10, 10), 0, "strict", frozenset()), 20.0, 30.0, (0.0, 0.0))
    _planned(lattice, prior, (lattice.entry((0, 0)),), 4)


@lru_cache(maxsize=8)  # a study plans the same search for every seed
def _planned(lattice: Lattice, prior: Prior, starts: tuple[int, ...], steps: int) -> list[list[Place]]:
    routes = _walked(lattice, starts, steps + steps // 15 + SPARE_STEPS)  # the annealing neglects the end
    routes = annealed(lattice, routes, min(_MOVES_PER_STEP * len(starts) * steps, _MOST_MOVES))
    places = polished(lattice, prior, routes[:, : steps + 3], _POLISHING_ROUNDS)
    return [[(east, north) for east, north in route[1 : steps + 1]] for route in places.tolist()]


def _walked(lattice: Lattice, starts: tuple[int, ...], steps: int) -> np.ndarray:
    """The vehicles take turns to add the first third of their best walk, and keep off the rest of each other's."""
    routes, ahead, values = [[start] for start in starts], [list[int]() for _ in starts], lattice.mass.copy()
    values[list(starts)] = 0
    while min(map(len, routes)) < steps:
        for number, route in enumerate(routes):
            ahead[number], open_values = [], values.copy()
            open_values[[cell for walk in ahead for cell in walk]] = 0
            heading = lattice.offsets.tolist().index(route[-1] - route[-2]) if route[1:] else number % 6
            walk = best_walk(lattice, open_values, route[-1], heading)
            route += walk[: DEPTH // 3]
            ahead[number], values[walk[: DEPTH // 3]] = walk[DEPTH // 3 :], 0
    return np.array([route[:steps] for route in routes])
