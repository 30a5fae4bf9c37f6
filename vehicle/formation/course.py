"""Where a vehicle takes the slots to be, for any head count and any point of the journey.

The formation's centre follows the briefed track; a `step` is a place in it. A slot that is not open, or is taken
already, moves to the nearest cell that is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.open_cells import is_open

Cells = tuple[Cell, ...]
NO_SHIFT = (0, 0)


@dataclass(frozen=True)
class Course:
    """New no-fly cells in `airspace` move slots but not the track, whose steps must mean the same to everyone."""

    offsets: tuple[Cells, ...]
    """By head count."""
    track: Cells
    airspace: Airspace

    @property
    def fleet(self) -> int:
        return len(self.offsets) - 1

    @property
    def last_step(self) -> int:
        return len(self.track) - 1

    def extent(self, count: int) -> int:
        """How far the shape reaches from its centre, along either axis."""
        return max(max(abs(x), abs(y)) for x, y in self.offsets[count])

    def slots(self, count: int, step: int, shift: Cell = NO_SHIFT) -> Cells:
        x, y = self.track[step]
        return _placed(self.airspace, self.offsets[count], (x + shift[0], y + shift[1]))


@lru_cache(maxsize=2048)
def _placed(airspace: Airspace, offsets: Cells, centre: Cell) -> Cells:
    wanted = [(centre[0] + x, centre[1] + y) for x, y in offsets]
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
