"""Where a vehicle may fly and still be heard, by the ground station or by a relay at its post."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.briefing import Briefing
from swarmrig.navigation.prior import Place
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
    stationary: tuple[int, ...] = ()
    """The stationary relays that the ground station hears."""


class RadioCoverage:
    """Predicts the links from the briefing's radio and terrain."""

    def __init__(self, briefing: Briefing, lattice: Lattice) -> None:
        mission = briefing.mission
        self._lattice, self._links, self._terrain = lattice, briefing.links, mission.terrain
        self._base_m = mission.position_m(mission.ground)[:2]
        levels = (
            each.level_m if each.airframe else mission.altitude_m for each in mission.fleet if not each.stationary
        )
        self._height_m = _SPARE_HEIGHT * min(levels)
        self._starts_m = mission.task["starts_m"]
        self._cells: dict[tuple[int, ...], NDArray[np.intp]] = {}
        self.stationary: tuple[int, ...] = ()
        """The stationary relays whose coverage counts as the base's, if their link to it holds."""

    def of(self, post: int) -> NDArray[np.intp]:
        """The cells that have a link to a post, and can be flown to from it without losing that link."""
        if (key := (post, *self.stationary * (post == BASE))) not in self._cells:
            lattice, place = self._lattice, self.place(post)
            linked = self._linked(place, 0 if post == BASE else self._height_m, with_ground=post == BASE)
            for east, north in (self._starts_m[node] for node in key[1:]):
                if self._links.holds(self._above(east, north, 0), self._above(*place, 0), with_ground=True):
                    linked |= self._linked((east, north), 0, with_ground=False)
            joined, offsets = [lattice.entry(place)], lattice.offsets.tolist()
            linked.discard(joined[0])
            for cell in joined:  # it grows on the way
                joined += (onward := [cell + offset for offset in offsets if cell + offset in linked])
                linked.difference_update(onward)
            self._cells[key] = np.array(sorted(joined))
        return self._cells[key]

    def place(self, post: int) -> Place:
        return self._base_m if post == BASE else self._lattice.place(post)

    def round(self, posts: Sequence[int]) -> Mask:
        """The cells that the base and these posts cover together."""
        covered = np.zeros(len(self._lattice.mass), bool)
        for post in (BASE, *posts):
            covered[self.of(post)] = True
        return covered

    def _linked(self, place: Place, height_m: float, with_ground: bool) -> set[int]:
        lattice, reach_m = self._lattice, self._links.reach_m(self._height_m, height_m, with_ground=with_ground)
        near = np.flatnonzero(lattice.inside & (lattice.metres_from(place) <= _SPARE_RANGE * reach_m))
        aloft = self._above(lattice.east_m[near], lattice.north_m[near], self._height_m)
        return set(near[self._links.holds(aloft, self._above(*place, height_m), with_ground=with_ground)].tolist())

    def _above(self, east_m: Any, north_m: Any, height_m: float) -> Floats:
        ground_m = self._terrain.height_at(east_m, north_m) if self._terrain and not self._links.on_grid else 0.0
        return np.stack(np.broadcast_arrays(east_m, north_m, ground_m + height_m), -1)
