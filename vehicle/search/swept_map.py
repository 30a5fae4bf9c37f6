"""How often each cell of the lattice has been swept, as far as one node has heard."""

import math
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import Floats, Lattice, distance_to_leg, left_by_a_pass
from swarmrig.vehicle.search.messages import TRACK, as_steps

_RUN_CELLS, _POST_EVERY_CELLS = 24, 4
_SAME_PASS_CELLS = 3
_MOST_PASSES = 255


class SweptMap:
    """Each vehicle posts the cells that it crosses, in runs of one or two bytes a cell. A run only ever grows."""

    def __init__(self, lattice: Lattice, gossip: Gossip, miss: float) -> None:
        self._lattice, self._gossip = lattice, gossip
        self._left = np.cumprod([1.0, *[left_by_a_pass(miss)] * _MOST_PASSES])
        self.passes = np.zeros(len(lattice.mass), np.int32)
        self._counted: dict[tuple[int, int], int] = {}
        self._mentioned: set[tuple[int, int]] = set()
        self._run: list[int] = []
        self._recent: list[int] = []
        self._topic = self._posted = 0
        self._was: Place | None = None

    def hear(self, heard: Iterable[tuple[int, Message]]) -> None:
        self._mentioned.update([piece[:2] for _, message in heard for piece in message.pieces if piece[0] >= TRACK])

    def fly_to(self, here: Place) -> None:
        """Count the cells whose middles this vehicle has had in its footprint since the last call."""
        lattice, was, self._was = self._lattice, self._was or here, here
        if self._recent and math.dist(here, lattice.place(self._recent[0])) <= lattice.radius_m:
            return
        parts = int(math.dist(was, here) / lattice.radius_m) + 1
        for part in range(1, parts + 1):
            cell = lattice.nearest(*(float(a + (b - a) * part / parts) for a, b in zip(was, here, strict=True)))
            if distance_to_leg(lattice.place(cell), was, here) <= lattice.radius_m:
                self.cross(cell)

    def cross(self, cell: int) -> None:
        """This vehicle has swept a cell."""
        if cell not in self._recent:
            self._recent = [cell, *self._recent[: _SAME_PASS_CELLS - 1]]
            self._run.append(cell)
            self.passes[cell] += 1

    def post(self, tick: int) -> None:
        if len(self._run) >= self._posted + _POST_EVERY_CELLS:
            self._topic = self._topic if self._posted else TRACK + tick
            self._gossip.post(as_steps(self._run), self._topic)
            self._posted = self._counted[self._topic, self._gossip.peers.me] = len(self._run)
            if len(self._run) >= _RUN_CELLS:
                self._run, self._posted = [], 0

    def values(self) -> Floats:
        """The probability that is left in each cell."""
        for topic, node in self._mentioned:
            if run := self._gossip.bulletins(topic).get(node):
                for cell in list(accumulate(run.value))[self._counted.get((topic, node), 0) :]:
                    self.passes[cell] += 1
                self._counted[topic, node] = len(run.value)
        self._mentioned.clear()
        return self._lattice.mass * self._left[np.minimum(self.passes, _MOST_PASSES)]
