"""How old the ground station's news of each vehicle would be, had every frame carried all that its sender knew.

Each node has a row with the tick of its latest news of each vehicle. A frame takes a copy of its sender's row as it is
offered, and each delivery merges that into the receiver's. It is a bound that no protocol can beat with these frames.
"""

from collections import deque

import numpy as np
from numba import njit

from swarmrig.broker.radio.traffic import Arrivals, Ints
from swarmrig.navigation.jit import BORROWING

MOST_FOLLOWED, SAMPLE = 64, 32
"""Of a fleet that is larger than the first, only the second many are followed, evenly spread over its names."""
_TICK_SUM, _COUNT = 0, 1


class InformationAge:
    """The mean age of the freshest news that could have reached the ground station from each live vehicle."""

    def __init__(self, node_count: int, longest_delay: int) -> None:
        vehicles = node_count - 1
        count = vehicles if vehicles <= MOST_FOLLOWED else SAMPLE
        self._all = self._followed = np.arange(count, dtype=np.int32) * vehicles // count
        self._known, self._carried = np.zeros((node_count, count), np.int32), np.zeros((1, count), np.int32)
        self._totals = np.zeros(2, np.int64)
        self._oldest = deque([0], maxlen=longest_delay + 1)

    def set_live(self, live: np.ndarray) -> None:
        """The dead forget, and are not followed."""
        self._known[~live], self._followed = 0, np.where(live[self._all], self._all, -1).astype(np.int32)

    def advance(self, tick: int, arrived: Arrivals, sent: Ints, frames: int, oldest: int, next_serial: int) -> None:
        """`sent` is as for `spread`. No frame older than `oldest` waits in a queue."""
        self._oldest.append(oldest)
        if (span := next_serial - self._oldest[0]) > len(self._carried):  # a ring, by serial number
            self._carried = np.tile(self._carried, (1 << (span // len(self._carried)).bit_length(), 1))
        _, origins, starts, picks, _, _ = arrived
        _advance(tick, origins, starts, picks, sent, frames, self._followed, self._known, self._carried, self._totals)

    def ticks(self) -> float | None:
        total, count = self._totals.tolist()
        return total / count if count else None


@njit(cache=True, **BORROWING)
def _advance(
    tick: int,
    origins: Ints,
    starts: Ints,
    picks: Ints,
    sent: Ints,
    frames: int,
    followed: Ints,
    known: Ints,
    carried: Ints,
    totals: Ints,
) -> None:
    mask, columns = len(carried) - 1, len(followed)
    for node in range(len(known)):
        for each in range(starts[node], starts[node + 1]):
            row = origins[picks[each], 0] & mask
            for column in range(columns):
                known[node, column] = max(known[node, column], carried[row, column])
    for column in range(columns * (tick > 0)):
        if followed[column] >= 0:
            known[followed[column], column] = tick
            totals[_TICK_SUM] += tick - known[len(known) - 1, column]
            totals[_COUNT] += 1
    for frame in range(frames):
        row, sender = sent[2 * frames + frame] & mask, sent[frame]
        for column in range(columns):
            carried[row, column] = known[sender, column]
