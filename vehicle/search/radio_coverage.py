"""Where a vehicle may fly and still be heard, by the ground station or by a relay at its post."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.briefing import Briefing
from swarmrig.navigation.sweep_lattice import Floats, Lattice, Mask

BASE = -1
"""The ground station, in place of a post's cell."""
_SPARE_RANGE = 0.96
_SPARE_HEIGHT = 0.85  # an aircraft lags behind rising ground, and the track between two cells is not checked


class Chain(NamedTuple):
    """The ground station's order for the relays."""

    posts: Sequence[tuple[int, int]] = ()
    """From the base outwards, each relay's number and its cell."""
    manned: int = 0
    """How many of the posts have their relay in place."""
    open: int = 0
    """Round how many of them vehicles may sweep. They are to leave the rest."""


class RadioCoverage:
    """Predicts the links from the briefing's radio and terrain."""

    def __init__(self, briefing: Briefing, lattice: Lattice) -> None:
        mission = briefing.mission
        self._lattice, self._links, self._terrain = lattice, briefing.links, mission.terrain
        self._base_m = mission.position_m(mission.ground)
        levels = (
            each.level_m if each.airframe else mission.altitude_m for each in mission.fleet if not each.stationary
        )
        self._height_m = _SPARE_HEIGHT * min(levels)
        self._cells: dict[int, NDArray[np.intp]] = {}

    def of(self, post: int) -> NDArray[np.intp]:
        """The cells that have a link to a post, and can be flown to from it without losing that link."""
        if post not in self._cells:
            lattice, with_ground = self._lattice, post == BASE
            there = np.array(self._base_m) if with_ground else self._aloft(np.array([post]))[0]
            reach_m = self._links.reach_m(self._height_m, 0 if with_ground else self._height_m, with_ground=with_ground)
            near = np.flatnonzero(lattice.inside & (lattice.metres_from(there.tolist()) <= _SPARE_RANGE * reach_m))
            linked = set(near[self._links.holds(self._aloft(near), there, with_ground=with_ground)].tolist())
            joined, offsets = [lattice.entry(there.tolist())], lattice.offsets.tolist()
            linked.discard(joined[0])
            for cell in joined:  # it grows on the way
                joined += (onward := [cell + offset for offset in offsets if cell + offset in linked])
                linked.difference_update(onward)
            self._cells[post] = np.array(sorted(joined))
        return self._cells[post]

    def round(self, posts: Sequence[int]) -> Mask:
        """The cells that the base and these posts cover together."""
        covered = np.zeros(len(self._lattice.mass), bool)
        for post in (BASE, *posts):
            covered[self.of(post)] = True
        return covered

    def _aloft(self, cells: NDArray[np.intp]) -> Floats:
        east, north = self._lattice.east_m[cells], self._lattice.north_m[cells]
        ground = self._terrain.height_at(east, north) if self._terrain else np.zeros(len(cells))
        return np.column_stack([east, north, ground + self._height_m])
