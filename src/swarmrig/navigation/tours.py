"""Tours for a few vehicles over a few dozen areas: light enough for a board, and rougher than the ground's planner."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation import tour_search
from swarmrig.navigation.grid import DIAGONAL, MEAN_MOVE, Cell
from swarmrig.navigation.navigator import Navigator
from swarmrig.navigation.open_sky import turn_table, turn_table_places
from swarmrig.navigation.tour_search import BEARINGS, END, LOOSE

_TURN_MOVES = 0.85  # for each cell that a turn adds
_LEG_EXTRA = 0.7  # for the obstacles and the awkward headings that open sky does not show
_PLANNED_TURN = 0.6  # of a turn's cost is left when the heading over the area before is chosen for it
_CLUTTERED = 0.15  # the share of no-fly cells from which legs are measured round them
_NO_WAY = 1e4


def _in_python(*arguments: Any) -> tuple[float, float]:
    plain: list[Any] = [each.data if isinstance(each, np.ndarray) else each for each in arguments]
    return tour_search.improve(*plain)


@dataclass
class TourEngine:
    """What searches for tours in this process. `compiled.accelerate` upgrades it."""

    improve: Callable[..., tuple[float, float]] = _in_python


TOUR_ENGINE = TourEngine()


class Tourer(NamedTuple):
    """A vehicle that is to be given a tour. Lengths are in the unit of the search."""

    cell: Cell
    heading: int | None
    """None if it turns on the spot."""
    stops: Sequence[Cell] = ()
    """Its tour so far."""
    extra: float = 0.0
    """What it must fly besides, before the tour or after it."""
    end: Cell | None = None
    end_radius: float = 0.0
    """How near to `end` is near enough."""
    limit: float = math.inf
    spread: float = 0.0
    """How far from `cell` it may really be, on any heading."""


class Tours(NamedTuple):
    """Each vehicle's areas in order."""

    stops: list[list[Cell]]
    lengths: list[float]
    gain: float
    """The share of the length that the search saved, after the new areas were put in."""


def plan_tours(
    navigator: Navigator,
    vehicles: Sequence[Tourer],
    new_areas: Sequence[Cell],
    *,
    soonest: bool,
    in_moves: bool,
    rounds: int,
    seed: int = 1,
) -> Tours:
    """Share out the vehicles' stops and the new areas, for the soonest end or else for the least total.

    Lengths are in cells, unless `in_moves`. There must be at least one area.
    """
    areas = [*new_areas, *(stop for vehicle in vehicles for stop in vehicle.stops)]
    count, cells = len(areas), [*areas, *(vehicle.cell for vehicle in vehicles)]
    places = np.array(cells)
    offsets = places - places[:, None]
    direct, in_table = _lengths(offsets, in_moves), turn_table_places(offsets)
    if _is_cluttered(navigator):
        direct[:, :count] = _round_obstacles(navigator, cells, areas, direct[:, :count], in_moves)
    turns, bearings = _turns(in_moves)
    legs, bearings = turns[in_table], bearings[in_table]
    legs[:count] *= _PLANNED_TURN
    legs += direct[..., None] + _LEG_EXTRA
    ends, chain = np.zeros((len(vehicles), len(cells))), [LOOSE] * len(cells)
    site = len(new_areas)
    for number, vehicle in enumerate(vehicles):
        last = count + number
        bearings[last, last] = 0 if vehicle.heading is None else 1 + vehicle.heading
        if vehicle.spread:
            legs[last] = np.sqrt(direct[last, :, None] ** 2 + vehicle.spread * vehicle.spread)
        for _ in vehicle.stops:
            chain[last], last, site = site, site, site + 1
        chain[last] = END
        if vehicle.end:
            ends[number] = np.maximum(_lengths(places - vehicle.end, in_moves) - vehicle.end_radius, 0)
        ends[number] += vehicle.extra
    best, lengths = np.array(chain), np.zeros(len(vehicles))
    nearest = direct[:count, :count].argsort(axis=1, kind="stable")
    limits = np.array([vehicle.limit for vehicle in vehicles], np.float64)
    before, after = TOUR_ENGINE.improve(
        *(legs.ravel(), bearings.ravel(), ends.ravel(), limits, nearest.ravel(), best, best.copy(), best.copy()),
        *(np.zeros(2 * count, np.int64), lengths, np.array([1 + seed % 2147483646]), soonest, rounds),
    )
    chain, share = best.tolist(), after / before if before else 1.0
    stops: list[list[Cell]] = [[] for _ in vehicles]
    for site, tour in enumerate(stops, count):
        while (site := chain[site]) != END:
            tour.append(areas[site])
    return Tours(stops, lengths.tolist(), 1 - (math.sqrt(math.sqrt(math.sqrt(share))) if soonest else share))


def _is_cluttered(navigator: Navigator) -> bool:
    airspace = navigator.airspace
    return len(airspace.no_fly) > _CLUTTERED * math.prod(airspace.size)


def _lengths(offsets: NDArray[np.int64], in_moves: bool) -> NDArray[np.float64]:
    across, along = np.abs(offsets[..., 0]), np.abs(offsets[..., 1])
    return np.maximum(across, along) + (0.0 if in_moves else DIAGONAL - 1) * np.minimum(across, along)


def _round_obstacles(
    navigator: Navigator, cells: Sequence[Cell], areas: Sequence[Cell], open_sky: NDArray[np.float64], in_moves: bool
) -> NDArray[np.float64]:
    rotor = navigator.for_motion("rotor")
    lengths = np.array([rotor.distances(cells, area) for area in areas]).T
    return np.clip(lengths / (MEAN_MOVE if in_moves else 1), open_sky, _NO_WAY)


@cache
def _turns(in_moves: bool) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """For each place in the turn table, what each bearing adds, and the bearing of that offset."""
    extras, headings = turn_table()
    turns = np.zeros((len(extras), BEARINGS))
    turns[:, 1:] = extras * (_TURN_MOVES if in_moves else 1)
    return turns, headings + 1
