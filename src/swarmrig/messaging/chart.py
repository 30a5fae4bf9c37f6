"""One node's picture of the site: which areas there are, which are ticked off, and where it may fly."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.agent import Notice
from swarmrig.api.briefing import Briefing
from swarmrig.caches import memo
from swarmrig.messaging.messages import BLOCK_BITS, NO_AREA, Message, NewArea, NoFly, Visited, numbers_in
from swarmrig.navigation.grid import Cell

_STRIP_CELLS = 32  # areas are numbered strip by strip, so that a block of them lies close together
_LEAST_SPACING = 4.0  # about the width of a fixed-wing's tightest circle
_FEW_AREAS, _NEAR_SPACINGS = 512, 7
_UNKNOWN: Cell = (1 << 20, 1 << 20)
"""Stands for a new area whose number has been passed by a later one's."""


@dataclass(frozen=True, eq=False)
class _AreaIndex:
    """The areas by number. What it says never changes, so nodes in one process can hold the same one."""

    cells: tuple[Cell, ...]
    numbers: dict[Cell, int]
    xs: NDArray[np.int64]
    ys: NDArray[np.int64]
    blocks: dict[tuple[int, int, int], NDArray[np.int64]]
    """The numbers of the areas in and round each square of the map, filled in as they are asked for."""

    def ranked(self, cell: Cell, numbers: NDArray[np.int64], least: int = 0, most: int = 0) -> Iterable[int]:
        """These areas by their distance from the cell, from the distance `least` on and short of any `most`."""
        dx, dy, count = self.xs[numbers] - cell[0], self.ys[numbers] - cell[1], len(self.cells)
        ranks = (dx * dx + dy * dy) * count + numbers
        ranks.sort()
        if least or most:
            ranks = ranks[ranks.searchsorted(least**2 * count) : ranks.searchsorted(most**2 * count) if most else None]
        return (ranks % count).data

    def ranked_lazily(self, cell: Cell, is_open: NDArray[np.bool_], side: int) -> Iterator[int]:
        """Most callers want only the first few, so areas further than `side` are not looked at until then."""
        x, y, _ = square = cell[0] // side, cell[1] // side, side
        if (near := self.blocks.get(square)) is None:
            is_near = (abs(self.xs // side - x) <= 1) & (abs(self.ys // side - y) <= 1)
            near = self.blocks[square] = is_near.nonzero()[0]
        yield from self.ranked(cell, near[is_open[near]], most=side)
        yield from self.ranked(cell, is_open.nonzero()[0], least=side)


@lru_cache(maxsize=8)
def _index(cells: tuple[Cell, ...]) -> _AreaIndex:
    xs, ys = np.array(cells, np.int64).reshape(-1, 2).T.copy()
    return _AreaIndex(cells, {cell: number for number, cell in enumerate(cells) if cell != _UNKNOWN}, xs, ys, {})


@lru_cache(maxsize=8)
def _briefed(areas: tuple[Cell, ...]) -> tuple[_AreaIndex, float]:
    index = _index(tuple(sorted(areas, key=lambda cell: (cell[0] // _STRIP_CELLS, cell[1], cell[0]))))
    extent = int(np.ptp(index.xs) + 1) * int(np.ptp(index.ys) + 1) if areas else 0
    return index, max(_LEAST_SPACING, math.sqrt(extent / max(1, len(areas))))


@memo(1024)
def _nearest_first(index: _AreaIndex, cell: Cell) -> Iterable[int]:
    return index.ranked(cell, np.arange(len(index.cells)))


class Chart:
    """What one node knows of the areas and no-fly cells. That only grows, so two charts merge in any order."""

    def __init__(self, briefing: Briefing) -> None:
        self._index, self.spacing = _briefed(briefing.mission.areas)
        """`spacing` is the usual distance between neighbouring areas: the scale of this mission, in cells or ticks."""
        self.navigator = briefing.navigator
        """It keeps out of every no-fly cell that is known."""
        self.visited: list[Cell] = []
        """In the order in which this node learnt of them."""
        self.unsaid: list[Visited | NoFly | NewArea] = []
        """What has changed, until the gossip takes it."""
        self._next_number = len(self._index.cells)
        self._open = bytearray([True]) * self._next_number
        self._visited_bits: dict[int, int] = {}
        self._no_fly_bits: dict[int, int] = {}
        self._strange_visits: set[Cell] = set()

    @property
    def area_count(self) -> int:
        return len(self._index.numbers)

    @property
    def open_count(self) -> int:
        return len(self._index.numbers) - len(self.visited)

    def open_areas(self) -> list[Cell]:
        return list(compress(self._index.cells, self._open))

    def is_open(self, cell: Cell | None) -> bool:
        return (number := self.number(cell)) != NO_AREA and self._open[number] == 1

    def number(self, cell: Cell | None) -> int:
        """The number by which every node knows the area at this cell, or NO_AREA."""
        return NO_AREA if cell is None else self._index.numbers.get(cell, NO_AREA)

    def cell(self, number: int) -> Cell | None:
        cells = self._index.cells
        return cells[number] if 0 <= number < len(cells) and cells[number] != _UNKNOWN else None

    def by_distance(self, cell: Cell) -> Iterator[Cell]:
        """The open areas, nearest first as the crow flies."""
        index, is_open = self._index, bytes(self._open)
        if len(is_open) <= _FEW_AREAS:
            numbers = _nearest_first(index, cell)
            return map(index.cells.__getitem__, filter(is_open.__getitem__, numbers))
        ranked = index.ranked_lazily(cell, np.frombuffer(is_open, np.bool_), int(_NEAR_SPACINGS * self.spacing))
        return map(index.cells.__getitem__, ranked)

    def visit(self, cell: Cell) -> None:
        """Note that a vehicle was on an area at this cell, even one that this node has yet to hear of."""
        if (number := self.number(cell)) == NO_AREA:
            self._strange_visits.add(cell)
        elif self._open[number]:
            self._add_visited(number // BLOCK_BITS, 1 << number % BLOCK_BITS)

    def notice(self, notices: Iterable[Notice]) -> None:
        """New areas are told to the ground station alone, and always in the same order, which numbers them."""
        airspace, closed = self.navigator.airspace, []
        for kind, cell in notices:
            if kind == "new_area":
                self._add_area(NewArea(self._next_number, *cell))
                self._next_number += 1
            else:
                block, bit = divmod(airspace.index(cell), BLOCK_BITS)
                closed.append(NoFly(block, 1 << bit))
        self._add_no_fly(closed)

    def merge(self, message: Message) -> None:
        for area in message.new_areas:
            self._add_area(area)
        for block, bits in message.visited:
            if bits & ~self._visited_bits.get(block, 0):
                self._add_visited(block, bits)
        if message.no_fly:
            self._add_no_fly(message.no_fly)

    def _add_visited(self, block: int, bits: int) -> None:
        known = self._visited_bits.get(block, 0)
        self._visited_bits[block] = known | bits
        self.unsaid.append(Visited(block, known | bits))
        for number in numbers_in(block, bits & ~known):
            if number < len(self._open) and self._open[number]:
                self._open[number] = False
                self.visited.append(self._index.cells[number])

    def _add_area(self, area: NewArea) -> None:
        number, cell, cells = area.number, (area.x, area.y), self._index.cells
        if self.cell(number) or cell in self._index.numbers or cell not in self.navigator.airspace:
            return
        cells += (_UNKNOWN,) * (number + 1 - len(cells))
        self._index = _index((*cells[:number], cell, *cells[number + 1 :]))
        self._open += bytes(len(cells) - len(self._open))
        self.unsaid.append(area)
        if self._visited_bits.get(number // BLOCK_BITS, 0) >> number % BLOCK_BITS & 1:
            self.visited.append(cell)
        else:
            self._open[number] = True
            if cell in self._strange_visits:
                self.visit(cell)

    def _add_no_fly(self, blocks: Iterable[NoFly]) -> None:
        fresh: list[int] = []
        for block, bits in blocks:
            if bits & ~(known := self._no_fly_bits.get(block, 0)):
                self._no_fly_bits[block] = known | bits
                self.unsaid.append(NoFly(block, known | bits))
                fresh += numbers_in(block, bits & ~known)
        if fresh:
            self.navigator = self.navigator.avoiding(map(self.navigator.airspace.cell, fresh))
