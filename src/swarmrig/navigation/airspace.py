"""The legal moves, defined once for the sim, the navigator and the planner.

Tables are flat bytes over the grid and its margin, row by row from the south-west, with a set of headings per cell.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.grid import DX, DY, HEADING_NUMBER, HEADINGS_IN, TURNS, Cell, Heading, Motion, Pose, Rules

Masks = NDArray[np.uint8]
_ONWARD = np.array([sum(1 << h for h in range(8) if mask & TURNS["fixed-wing"][h]) for mask in range(256)], np.uint8)


class MoveTable:
    """Which moves lead out of and into each cell, and which of them a fixed-wing can follow for ever."""

    def __init__(self, enterable: NDArray[np.bool_], cut_corners: bool) -> None:
        height, width = enterable.shape
        self.offsets = tuple(dx + dy * width for dx, dy in zip(DX, DY, strict=True))

        def shifted(table: Masks, dx: int, dy: int) -> Masks:
            return table[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

        free, exits, entries = (np.zeros((height + 2, width + 2), np.uint8) for _ in range(3))
        shifted(free, 0, 0)[:] = enterable
        for heading, (dx, dy) in enumerate(zip(DX, DY, strict=True)):
            allowed = shifted(free, dx, dy)
            if not cut_corners:
                allowed = allowed & shifted(free, dx, 0) & shifted(free, 0, dy)
            shifted(exits, 0, 0)[:] |= allowed << heading
            shifted(entries, dx, dy)[:] |= allowed << heading
        self.exits = shifted(exits, 0, 0).tobytes()
        self.entries: Masks = shifted(entries, 0, 0).copy()

    def safe_exits(self, motion: Motion) -> bytes:
        """The moves out of each cell after which flight can go on for ever."""
        return self.exits if motion == "rotor" else self._without_dead_ends

    def safe_headings(self, motion: Motion) -> Masks:
        """The headings on which each cell can be left by a safe move."""
        exits = np.frombuffer(self.safe_exits(motion), np.uint8)
        return np.where(exits, np.uint8(255), np.uint8(0)) if motion == "rotor" else _ONWARD[exits]

    @cached_property
    def _without_dead_ends(self) -> bytes:
        exits = np.frombuffer(self.exits, np.uint8).copy()
        entries = self.entries.ravel()
        changed = np.flatnonzero(_ONWARD[exits] != 255)
        while changed.size:
            dead_ends = entries[changed] & ~_ONWARD[exits[changed]]
            sources = []
            for heading, offset in enumerate(self.offsets):
                source = changed[dead_ends >> heading & 1 == 1] - offset
                source = source[exits[source] >> heading & 1 == 1]
                exits[source] ^= 1 << heading
                sources.append(source)
            changed = np.sort(np.concatenate(sources))
            changed = changed[np.diff(changed, prepend=-1) > 0]  # np.unique would load a megabyte of masked arrays
        return exits.tobytes()


@dataclass(frozen=True)
class Airspace:
    """The grid, its margin and its no-fly cells. Two airspaces with the same content are equal."""

    size: tuple[int, int]
    margin: int
    rules: Rules
    no_fly: frozenset[Cell]

    @cached_property
    def width(self) -> int:
        return self.size[0] + 2 * self.margin

    @cached_property
    def height(self) -> int:
        return self.size[1] + 2 * self.margin

    @cached_property
    def free(self) -> NDArray[np.bool_]:
        """Rows from the south, margin included: False at each no-fly cell."""
        free = np.ones((self.height, self.width), np.bool_)
        x, y = np.array(list(self.no_fly), np.intp).reshape(-1, 2).T + self.margin
        free[y, x] = False
        return free

    @cached_property
    def routes(self) -> MoveTable:
        """The moves that paths are made of. They keep out of no-fly cells under either rules."""
        return MoveTable(self.free, cut_corners=self.rules == "thesis")

    @cached_property
    def legal(self) -> MoveTable:
        """The moves that the sim allows."""
        return self.routes if self.rules == "strict" else MoveTable(np.ones_like(self.free), cut_corners=True)

    def __contains__(self, cell: Cell) -> bool:
        return 0 <= cell[0] + self.margin < self.width and 0 <= cell[1] + self.margin < self.height

    def index(self, cell: Cell) -> int:
        return (cell[1] + self.margin) * self.width + cell[0] + self.margin

    def cell(self, index: int) -> Cell:
        y, x = divmod(index, self.width)
        return x - self.margin, y - self.margin

    def legal_moves(self, pose: Pose, motion: Motion) -> tuple[Heading, ...]:
        return self._moves(self.legal.exits, pose, motion)

    def safe_moves(self, pose: Pose, motion: Motion) -> tuple[Heading, ...]:
        """The legal moves that lead into no dead end."""
        return self._moves(self.legal.safe_exits(motion), pose, motion)

    def route_moves(self, pose: Pose, motion: Motion) -> tuple[Heading, ...]:
        """The safe moves that also keep out of no-fly cells under the thesis's rules."""
        return self._moves(self.routes.safe_exits(motion), pose, motion)

    def avoiding(self, cells: Iterable[Cell]) -> "Airspace":
        """This airspace with more no-fly cells."""
        return replace(self, no_fly=self.no_fly.union(cell for cell in cells if cell in self))

    def _moves(self, exits: bytes, pose: Pose, motion: Motion) -> tuple[Heading, ...]:
        if pose.cell not in self:
            return ()
        return HEADINGS_IN[exits[self.index(pose.cell)] & TURNS[motion][HEADING_NUMBER[pose.heading]]]
