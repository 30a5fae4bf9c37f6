"""What the ant colony system is asked, with no map in it.

Sites are numbered: the areas, then the vehicles. As a row of the table a vehicle's site is its start, and as a column
it is where its route ends.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.groundstation.planner.kernels.survey import pick_nearest
from swarmrig.groundstation.planner.kernels.tours import BLOCK, PAIR
from swarmrig.groundstation.planner.kernels.units import TOO_LONG
from swarmrig.groundstation.planner.leg_lengths import Ints


class LegTable:
    """The legs between all sites, for each kind of vehicle."""

    def __init__(self, kinds: int, sites: int) -> None:
        self.pairs: NDArray[Any] = np.zeros((kinds, sites, sites), PAIR)
        self.blocks: NDArray[Any] = np.zeros(1, BLOCK)

    def sharpen(self, vehicle: int, origin: int, goal: int, guess: int) -> None:
        """Measure further for a leg that is only a guess. A plain table has none."""


@dataclass(frozen=True)
class Problem:
    """A routing problem: its sites, its vehicles and the table of legs between them."""

    table: LegTable
    kinds: Ints
    """Each vehicle's part of the table."""
    turns: NDArray[np.bool_]
    """Whether each vehicle's legs depend on its heading."""
    limits: Ints
    """The most that each vehicle's route may have in the bits of `limit_mask`."""
    limit_mask: int
    load_mask: int
    """The bits of a length that the makespan is about."""
    load_unit: float
    """The length of one unit of load."""
    guess_mask: int
    """The bit of a length that marks it as a guess."""
    makespan: bool

    @property
    def vehicles(self) -> int:
        return len(self.kinds)

    @property
    def is_limited(self) -> bool:
        return bool(self.limits.min() < (TOO_LONG - 1) & self.limit_mask)

    @property
    def areas(self) -> int:
        return self.table.pairs.shape[1] - self.vehicles


def nearest(lengths: Ints, count: int) -> Ints:
    """The columns of each row's `count` shortest lengths, shortest first, and among equals the lowest first."""
    out = np.empty((len(lengths), min(count, lengths.shape[1])), np.int64)
    pick_nearest(np.ascontiguousarray(lengths), out)
    return out
