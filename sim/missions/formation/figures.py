"""The right shape for each head count, as offsets from the formation's centre."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from swarmrig.navigation.grid import Cell

Cells = tuple[Cell, ...]


@dataclass(frozen=True)
class Figure:
    """The keys of `[formation]` that decide its shape."""

    fleet: int
    radius: float = 0.0
    """Of the whole fleet's regular polygon."""
    rotation_deg: float = 0.0
    slots: Cells = ()
    outline: Cells = ()
    patterns: tuple[Cells, ...] = ()


@lru_cache(maxsize=512)
def offsets(shape: Figure, count: int) -> Cells:
    """Rounding may put two of them on one cell, which `slots_at` parts."""
    for pattern in shape.patterns:
        if len(pattern) == count:
            return pattern
    if shape.slots:
        return shape.slots[:count]
    if shape.outline:
        return _along(shape.outline, count)
    if count == 1:
        return ((0, 0),)
    side = shape.radius / radius_for(shape.fleet, side=1)
    return _regular(count, radius_for(count, side), math.radians(shape.rotation_deg))


def radius_for(corners: int, side: float) -> float:
    return side / (2 * math.sin(math.pi / corners))


def line(start: Cell, end: Cell, parts: int) -> list[Cell]:
    """The cells that cut a straight line into equal parts, with its start and without its end."""
    (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
    return [(x + _rounded(dx * part / parts), y + _rounded(dy * part / parts)) for part in range(parts)]


def _regular(corners: int, radius: float, rotation: float) -> Cells:
    angles = (rotation + math.tau * corner / corners for corner in range(corners))
    return tuple((_rounded(radius * math.sin(angle)), _rounded(radius * math.cos(angle))) for angle in angles)


def _along(corners: Sequence[Cell], count: int) -> Cells:
    """The corners first. Each further vehicle joins the side with the widest gaps."""
    if count <= len(corners):
        return tuple(corners[place * len(corners) // count] for place in range(count))
    sides = list(zip(corners, [*corners[1:], corners[0]], strict=True))
    parts = [1] * len(sides)
    for _ in range(count - len(corners)):
        parts[max(range(len(sides)), key=lambda side: round(math.dist(*sides[side]) / parts[side], 6))] += 1
    return tuple(cell for side, share in zip(sides, parts, strict=True) for cell in line(*side, share))


def _rounded(value: float) -> int:
    """Halves go outwards, which keeps a shape symmetric. The nudge hides the last bit, where processors differ."""
    return int(value + math.copysign(0.5 + 1e-6, value))
