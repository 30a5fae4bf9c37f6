"""What an area adds to a path in open sky, with the best heading at every stop. For CBBA's bids."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Motion, Pose
from swarmrig.navigation.open_sky import open_sky_legs

Floats = NDArray[np.float64]

_WORTHLESS = 1e-300
_DECIMALS = 6  # so that the last bit of a logarithm, which differs between machines, decides nothing


class BundlePath:
    """For each stop and each heading there, the least flight up to it and the least flight after it."""

    def __init__(self, motion: Motion, start: Pose, stops: Sequence[Cell]) -> None:
        self._motion, self._cells = motion, np.array([start.cell, *stops])
        legs = open_sky_legs(motion, np.diff(self._cells, axis=0))
        self._before = np.full((len(self._cells), 8), np.inf)
        self._before[0, HEADING_NUMBER[start.heading]] = 0
        self.after: Floats = np.zeros_like(self._before)
        for place, leg in enumerate(legs):
            self._before[place + 1] = (self._before[place, :, None] + leg).min(axis=0)
        for place in reversed(range(len(legs))):
            self.after[place] = (legs[place] + self.after[place + 1]).min(axis=1)
        self.length = float(self._before[-1].min())

    def insertions(self, areas: Sequence[Cell], discount: float | None = None) -> list[tuple[float, float, int]]:
        """For each area at its best place: its price, the length that it adds, and that place among the stops.

        The price is that length. With a `discount`, each stop is worth that to the power of the flight up to it, and
        the price is the flight at which a stop alone would be worth what this one adds.
        """
        offsets = np.array(areas)[:, None] - self._cells
        totals = (self._before[:, :, None] + open_sky_legs(self._motion, offsets)).min(axis=2)
        arrivals = totals.min(axis=2)
        totals[:, :-1] += (open_sky_legs(self._motion, -offsets[:, 1:]) + self.after[1:, None]).min(axis=3)
        prices = added = totals.min(axis=2) - self.length
        if discount:
            worths = discount ** self._before[:0:-1].min(axis=1)
            delayed = np.append(worths.cumsum()[::-1], 0.0)
            gains = discount**arrivals - (1 - discount**added) * delayed
            prices = (np.log(np.maximum(gains, _WORTHLESS)) / math.log(discount)).round(_DECIMALS)
        best = np.arange(len(areas)), prices.argmin(axis=1)
        return list(zip(prices[best].tolist(), added[best].tolist(), best[1].tolist(), strict=True))
