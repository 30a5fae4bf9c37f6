"""What an area adds to a path in open sky, with the best heading at every stop. For CBBA's bids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Motion, Pose
from swarmrig.navigation.open_sky import open_sky_legs

Floats = NDArray[np.float64]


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

    def insertions(self, areas: Sequence[Cell]) -> list[tuple[float, int]]:
        """For each area, the least that it adds, and its place among the stops."""
        offsets = np.array(areas)[:, None] - self._cells
        totals = (self._before[:, :, None] + open_sky_legs(self._motion, offsets)).min(axis=2)
        totals[:, :-1] += (open_sky_legs(self._motion, -offsets[:, 1:]) + self.after[1:, None]).min(axis=3)
        by_place = totals.min(axis=2)
        return list(zip((by_place.min(axis=1) - self.length).tolist(), by_place.argmin(axis=1).tolist(), strict=True))
