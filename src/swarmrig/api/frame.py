"""A frame as an agent gets it: a pair of sender and payload, which also knows how strong it was.

A tuple can have no further field that unpacking passes over, and an attribute on each would treble the cost of a
delivery. So the strength is the class's: each tenth of a dB that occurs has a subclass.
"""

from collections.abc import Sequence
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

LEVELS_PER_DB = 10
TOP_LEVEL = 6000
"""A level is a power as a whole number: 0 is -300 dBm, and this is 300 dBm."""


class _Pair(NamedTuple):
    sender: str
    payload: bytes


class Frame(_Pair):
    """What the radio delivered."""

    __slots__ = ()
    rssi_dbm: float | None = None
    """The power with which it arrived, to a tenth of a dB. None where the model has no power, and in the field."""

    def __new__(cls, sender: str, payload: bytes, rssi_dbm: float | None = None) -> Self:
        kind: Any = cls if rssi_dbm is None else _kind(round(rssi_dbm * LEVELS_PER_DB) + TOP_LEVEL // 2)
        return tuple.__new__(kind, (sender, payload))

    def to_plain(self) -> tuple[Any, ...]:
        """The constructor's arguments, for another process."""
        return self if self.rssi_dbm is None else (*self, self.rssi_dbm)

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (*self, self.rssi_dbm)

    def __repr__(self) -> str:
        plain = super().__repr__()
        return plain if self.rssi_dbm is None else f"{plain[:-1]}, rssi_dbm={self.rssi_dbm})"


@cache
def _kind(level: int) -> type[Frame]:
    return type("Frame", (Frame,), {"__slots__": (), "rssi_dbm": (level - TOP_LEVEL // 2) / LEVELS_PER_DB})


_KINDS = np.full(TOP_LEVEL + 1, None)


def prepare_levels(weakest_dbm: float, strongest_dbm: float) -> None:
    """Make the classes for these powers now, so that the first ticks need not."""
    first, last = (round(dbm * LEVELS_PER_DB) + TOP_LEVEL // 2 for dbm in (weakest_dbm, strongest_dbm))
    _prepare(max(first, 0), min(last, TOP_LEVEL))


def _prepare(first: int, last: int) -> None:
    _KINDS[first : last + 1] = list(map(_kind, range(first, last + 1)))


def heard_at(levels: NDArray[np.integer], pairs: Sequence[tuple[str, bytes]]) -> list[Frame]:
    """A frame of each pair, with its level as its `rssi_dbm`. It is quickest with plain tuples."""
    try:
        return list(starmap(tuple.__new__, zip(_KINDS.take(levels).tolist(), pairs, strict=True)))
    except TypeError:  # a level that has not occurred before
        _prepare(int(levels.min()), int(levels.max()))
        return list(starmap(tuple.__new__, zip(_KINDS.take(levels).tolist(), pairs, strict=True)))
