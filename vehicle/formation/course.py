"""Where the slots are, for any head count and any point of the journey. The vehicles and the referee both ask here.

The formation's centre follows a track of neighbouring cells from `centre` through the waypoints; a `step` is a place
in that list. A slot that is not open, or is taken already, moves to the nearest cell that is.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.distance_fields import search
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.navigator import navigator_for
from swarmrig.vehicle.formation.shapes import Cells, Figure, line, moves_between, offsets

NO_SHIFT = (0, 0)


@dataclass(frozen=True)
class Course:
    shape: Figure
    track: Cells
    airspace: Airspace

    @classmethod
    def of(cls, table: Mapping[str, Any], fleet: int, airspace: Airspace) -> "Course":
        """`table` is a resolved `[formation]` table."""
        keys = ("radius", "rotation_deg", "slots", "outline", "patterns")
        shape = Figure(fleet, **{key: table[key] for key in keys if key in table})
        return cls(shape, _track(airspace, (table["centre"], *table["waypoints"])), airspace)

    @property
    def last_step(self) -> int:
        return len(self.track) - 1

    def slots(self, count: int, step: int, shift: Cell = NO_SHIFT) -> Cells:
        x, y = self.track[step]
        return _placed(self.airspace, self.shape, count, (x + shift[0], y + shift[1]))

    def avoiding(self, cells: Iterable[Cell]) -> "Course":
        """New no-fly cells move slots but not the track, whose steps must mean the same to everyone."""
        return replace(self, airspace=self.airspace.avoiding(cells))


@lru_cache(maxsize=8)
def open_cells(airspace: Airspace) -> bytes:
    """For each `Airspace.index`, whether the cell is in the largest stretch of sky that a rotor can fly all over."""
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


@lru_cache(maxsize=2048)
def _placed(airspace: Airspace, shape: Figure, count: int, centre: Cell) -> Cells:
    wanted = [(centre[0] + x, centre[1] + y) for x, y in offsets(shape, count)]
    placed: dict[Cell, None] = {}
    kept = set(wanted)
    for cell in wanted:
        usable = cell not in placed and is_open(airspace, cell)
        placed[cell if usable else _nearest_open(airspace, cell, kept | placed.keys())] = None
    return (*placed, *wanted[len(placed) :])


def _nearest_open(airspace: Airspace, cell: Cell, taken: set[Cell]) -> Cell:
    """The cell itself if there is no room anywhere."""
    x, y = (max(-airspace.margin, min(cell[axis], airspace.size[axis] + airspace.margin - 1)) for axis in (0, 1))
    for near in _outwards((x, y), max(airspace.width, airspace.height)):
        if near not in taken and is_open(airspace, near):
            return near
    return cell


def _outwards(cell: Cell, furthest: int) -> Iterator[Cell]:
    for radius in range(furthest + 1):
        yield from ((cell[0] + x, cell[1] + y) for x, y in _square(radius))


@cache
def _square(radius: int) -> list[Cell]:
    span, ends = range(-radius, radius + 1), (-radius, radius)
    edge = {(a, b) for a in span for b in ends} | {(b, a) for a in span for b in ends}
    return sorted(edge, key=lambda offset: (offset[0] ** 2 + offset[1] ** 2, offset))


@lru_cache(maxsize=8)
def _track(airspace: Airspace, stops: Cells) -> Cells:
    """A stop may be a no-fly cell, as when a ring is to stand round a tower."""
    track: list[Cell] = []
    for start, end in pairwise(stops):
        leg = _straight(start, end)
        if not all(is_open(airspace, cell) for cell in leg):
            first, last = (_nearest_open(airspace, cell, set()) for cell in (start, end))
            path = navigator_for(airspace, "rotor").path(State(first, "N"), last)
            leg = [*_straight(start, first), *[first, *(state.cell for state in path)][:-1], *_straight(last, end)]
        track += leg
    return (*track, stops[-1])


def _straight(start: Cell, end: Cell) -> list[Cell]:
    return line(start, end, moves_between(start, end))
