"""Flight distances with no obstacle anywhere: the "restricted distance" of Bergwerff's thesis (Figure 3.2).

A fixed-wing flies the rotor's distance plus something for its turns. Far from the goal that extra no longer changes, so
one small table of it, found by the navigator's own search, serves for any distance.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.distance_fields import DistanceField
from swarmrig.navigation.grid import DIAGONAL, DX, DY, Cell, Motion

_SETTLED = 8
"""Past this many straight moves, or diagonal ones, more of them leave the extra as it is. A test holds it to that."""
_REACH = 2 * _SETTLED
_SIDE = 2 * _REACH + 1
_TURNING_ROOM = 4
_HEADING_OF = {step: number for number, step in enumerate(zip(DX, DY, strict=True))}


def open_sky(motion: Motion, cell: Cell, heading: int, goal: Cell, arrive: int | None = None) -> float:
    """The shortest flight from a cell and a heading number to the goal, reached on the heading number `arrive`."""
    dx, dy = goal[0] - cell[0], goal[1] - cell[1]
    across, along = abs(dx), abs(dy)
    diagonal, straight = (along, across - along) if across > along else (across, along - across)
    length = straight + DIAGONAL * diagonal
    if motion == "rotor":
        return length
    if diagonal > _SETTLED or straight > _SETTLED:
        short = min(diagonal, _SETTLED)
        long = short + min(straight, _SETTLED)
        across, along = (long, short) if across > along else (short, long)
        dx, dy = across if dx > 0 else -across, along if dy > 0 else -along
    return length + _extras(arrive)[((dy + _REACH) * _SIDE + dx + _REACH) * 8 + heading]


def open_sky_legs(motion: Motion, offsets: NDArray[np.int64]) -> NDArray[np.float64]:
    """The same for an array of (east, north) offsets, with two more axes: the heading at the start, and on arrival."""
    sizes = np.abs(offsets)
    diagonal, longer = sizes.min(axis=-1, keepdims=True), sizes.max(axis=-1, keepdims=True)
    lengths = (longer + (DIAGONAL - 1) * diagonal)[..., None]
    if motion == "rotor":
        return np.broadcast_to(lengths, (*offsets.shape[:-1], 8, 8))
    return lengths + np.moveaxis(_by_arrival(), 0, 2)[turn_table_places(offsets)]


def turn_table() -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """For each near offset, what a fixed-wing's turns add from each heading, and the offset's bearing."""
    span = range(-_REACH, _REACH + 1)
    return _by_arrival().min(axis=0), np.array([bearing((0, 0), (dx, dy)) for dy in span for dx in span])


def turn_table_places(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """The row of the turn table that serves for each (east, north) offset."""
    sizes = np.abs(offsets)
    diagonal = np.minimum(sizes[..., :1], sizes[..., 1:])
    near = np.sign(offsets) * (np.minimum(diagonal, _SETTLED) + np.minimum(sizes - diagonal, _SETTLED)) + _REACH
    return near[..., 1] * _SIDE + near[..., 0]


def bearing(cell: Cell, goal: Cell) -> int:
    """The heading number nearest to the straight line."""
    dx, dy = goal[0] - cell[0], goal[1] - cell[1]
    longer = max(abs(dx), abs(dy), 1)
    return _HEADING_OF.get((round(dx / longer), round(dy / longer)), 0)


@cache
def _extras(arrive: int | None) -> Sequence[float]:
    """A view, which indexes faster than an array and takes no memory of a board's."""
    table: Any = _by_arrival().min(axis=0) if arrive is None else _by_arrival()[arrive]
    return table.ravel().data


@cache
def _by_arrival() -> NDArray[np.float64]:
    """[heading on arrival, offset, heading at the start]. Two are searched for, and turned for the rest."""
    sky = Airspace((1, 1), _REACH + _TURNING_ROOM, "strict", frozenset())
    away, tables = np.abs(np.arange(-_REACH, _REACH + 1)), np.empty((8, _SIDE, _SIDE, 8))
    direct = np.maximum.outer(away, away) + (DIAGONAL - 1) * np.minimum.outer(away, away)
    for arrive in (0, 1):
        field = np.frombuffer(DistanceField(sky, "fixed-wing", (0, 0), [arrive], sky.width).distances)
        near = field.reshape(sky.height, sky.width, 8)[_TURNING_ROOM:-_TURNING_ROOM, _TURNING_ROOM:-_TURNING_ROOM]
        tables[arrive] = near[::-1, ::-1] - direct[..., None]
    for arrive in range(2, 8):
        tables[arrive] = np.roll(np.rot90(tables[arrive - 2]), 2, axis=2)
    return tables.reshape(8, -1, 8)
