"""Measures legs on a map, many at a time. Places are cell indexes, and lengths are as `kernels.units` has them."""

import numpy as np
from numpy.typing import NDArray

from swarmrig.groundstation.planner.kernels.survey import with_turns, without_turns
from swarmrig.groundstation.planner.kernels.units import GUESS
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import HEADING_NUMBER, TURNS, Cell, Motion, State, octile

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_FLIPPED = np.array([(mask << 4 | mask >> 4) & 255 for mask in range(256)], np.uint8)
_DEPARTURES = _FLIPPED[list(TURNS["fixed-wing"])]


class LegMeasurer:
    """Measures the legs between places on one map."""

    def __init__(self, airspace: Airspace) -> None:
        routes = airspace.routes
        self.airspace, self._width = airspace, airspace.width
        self._exits = _FLIPPED[np.frombuffer(routes.exits, np.uint8)]
        self._entries = routes.entries.ravel()
        self.safe_headings = routes.safe_headings("fixed-wing")
        self._field = np.full(8 * self._entries.size, np.inf)
        self._queues = np.empty((2, self._field.size + 1), np.int32)

    def direct(self, sources: Ints, targets: Ints, wanted: int, *, inbound: bool = False) -> Ints:
        """A rotor's legs, [source, target]: measured for the `wanted` nearest targets at least, and else guessed."""
        out = np.empty((len(sources), len(targets)), np.int64)
        moves = self._entries if inbound else self._exits
        without_turns(moves, self._width, sources, targets, wanted, self._field, self._queues, out)
        return out

    def outbound(self, sources: Ints, headings: Ints | None, targets: Ints, limits: Floats, guesses: Floats) -> Ints:
        """A fixed-wing's legs to each source's own targets: [source, target, heading before, heading after].

        Sources leave on their one heading, or on each if `headings` is None. Legs longer than the limit are guessed.
        """
        if headings is None:
            seeds = _DEPARTURES * (self.safe_headings[sources, None] >> np.arange(8, dtype=np.uint8) & 1)
        else:
            seeds = (_DEPARTURES[headings] * (self.safe_headings[sources] >> headings & 1)).astype(np.uint8)[:, None]
        return self._search(self._exits, sources, seeds, limits, targets, self._entries & self.safe_headings, guesses)

    def inbound(self, goals: Ints, origins: Ints, limits: Floats, guesses: Floats) -> Ints:
        """A fixed-wing's legs to each goal, on any safe heading: [goal, origin, heading before, 1]."""
        seeds = self.safe_headings[goals, None]
        return self._search(self._entries, goals, seeds, limits, origins, self._entries[:0], guesses).swapaxes(2, 3)

    def way_home(self, state: State, motion: Motion, home: Cell | None) -> int:
        """One leg, measured however long it is. Having no home is being there."""
        if home is None or home == state.cell:
            return 0
        goal, origin = (np.array([self.airspace.index(cell)], np.int64) for cell in (home, state.cell))
        if motion == "rotor":
            return int(self.direct(goal, origin, 1, inbound=True)[0, 0])
        limits, length = np.array([octile(home, state.cell) + 4.0]), GUESS
        while length & GUESS:
            limits *= 1.5
            length = int(
                self.inbound(goal, origin[None], limits, np.zeros((1, 1)))[0, 0, HEADING_NUMBER[state.heading], 0]
            )
        return length

    def _search(
        self,
        moves: NDArray[np.uint8],
        sources: Ints,
        seeds: NDArray[np.uint8],
        limits: Floats,
        targets: Ints,
        arrivals: NDArray[np.uint8],
        guesses: Floats,
    ) -> Ints:
        out = np.empty((*targets.shape, seeds.shape[1], 8), np.int64)
        targets, guesses = np.ascontiguousarray(targets), np.ascontiguousarray(guesses)
        with_turns(
            moves, self._width, sources, seeds, limits, targets, arrivals, guesses, self._field, self._queues, out
        )
        return out
