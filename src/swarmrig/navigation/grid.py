"""Cells, headings and moves. x runs east and y north; a set of headings is a byte with one bit for each."""

import math
from typing import Literal, NamedTuple, Protocol, get_args

Cell = tuple[int, int]
Vector = tuple[float, float, float]
"""East, north and up."""
Heading = Literal["N", "NE", "E", "SE", "S", "SW", "W", "NW"]
Motion = Literal["fixed-wing", "rotor"]
Rules = Literal["strict", "thesis"]

HEADINGS: tuple[Heading, ...] = get_args(Heading)
HEADING_NUMBER: dict[Heading, int] = {heading: number for number, heading in enumerate(HEADINGS)}
DX = (0, 1, 1, 1, 0, -1, -1, -1)
DY = (1, 1, 0, -1, -1, -1, 0, 1)
STEPS: dict[Heading, Cell] = dict(zip(HEADINGS, zip(DX, DY, strict=True), strict=True))

# The root of 2 cut to 32 binary places. Path lengths then add up exactly in any order, so ties are ties everywhere.
DIAGONAL = round(math.sqrt(2) * 2**32) / 2**32
LENGTHS = (1.0, DIAGONAL) * 4
MEAN_MOVE = 1.15  # cells, over the straight and diagonal moves of a usual path

HEADINGS_IN: tuple[tuple[Heading, ...], ...] = tuple(
    tuple(heading for number, heading in enumerate(HEADINGS) if mask >> number & 1) for mask in range(256)
)
TURNS: dict[Motion, tuple[int, ...]] = {
    "fixed-wing": tuple(sum(1 << (number + turn) % 8 for turn in (-1, 0, 1)) for number in range(8)),
    "rotor": (255,) * 8,
}
"""For each motion and heading number, the headings that the next move may take."""


class Pose(Protocol):
    """Anything with a cell and a heading: a `State` or an observation."""

    @property
    def cell(self) -> Cell: ...
    @property
    def heading(self) -> Heading: ...


class State(NamedTuple):
    """A cell, and the heading on which a vehicle is in it."""

    cell: Cell
    heading: Heading


def after(cell: Cell, move: Heading) -> Cell:
    dx, dy = STEPS[move]
    return cell[0] + dx, cell[1] + dy


def moves_between(a: Cell, b: Cell) -> int:
    """The ticks that a rotor needs in open sky."""
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))


def octile(a: Cell, b: Cell) -> float:
    """A rotor's distance in open sky, and so a lower bound on any flight from `a` to `b`."""
    dx, dy = abs(a[0] - b[0]), abs(a[1] - b[1])
    return dx + (DIAGONAL - 1) * dy if dx > dy else dy + (DIAGONAL - 1) * dx
