"""What goes into a channel and what comes out, a whole tick at a time.

Nodes go by their number in `Mission.nodes`. Every frame offered in a run has a serial number, counted from 0 in the
order of tick, sender and the frame's place in its sender's list.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.faults import Fault
from swarmrig.api.frame import Frame, heard_at

Ints = NDArray[np.int32]
Positions = NDArray[np.float64]
"""A row for each node: east, north and up, in metres."""

EVERYONE = -1
"""As an addressee, a broadcast. As the receiver of a drop, a frame that never left its sender."""

_WORTH_AN_ARRAY = 100  # deliveries

DROP_REASONS = (
    "range",
    "loss",
    "mtu",
    "frames_per_tick",
    "dead",
    "frozen",
    "mute",
    "deaf",
    "partition",
    "blackout",
    "broker",
    "queue",
    "collision",
    "weak_signal",
    "blocked",
    "jammed",
)
"""Recordings store a reason's place in this list, so new ones go at the end."""
REASON = {name: place for place, name in enumerate(DROP_REASONS)}


class Offers(NamedTuple):
    """The frames that agents handed to their radios in one tick, in the order of their serial numbers."""

    senders: list[int]
    addressees: list[int]
    payloads: list[bytes]


class Arrivals(NamedTuple):
    """What reaches the nodes at the start of one tick."""

    frames: list[Frame]
    """Each frame once, however many hear it (it may be none). A corrupted copy has an entry of its own."""
    origins: Ints
    """A row for each of `frames`: serial number, sender, sending tick."""
    starts: Ints
    picks: Ints
    """Node n's inbox is the frames at `picks[starts[n]:starts[n + 1]]`."""
    drops: Ints
    """Rows of serial number, receiver and reason, for frames that were due and did not arrive."""
    levels: Ints | None = None
    """For each pick, the level of its signal, where the model has power."""

    def inboxes(self) -> list[list[Frame]]:
        frames: Iterable[Any] = self.frames if self.levels is None else map(tuple, self.frames)
        if self.levels is None and len(self.picks) < _WORTH_AN_ARRAY:
            heard = [self.frames[pick] for pick in self.picks.tolist()]
        else:
            heard = np.fromiter(frames, object, len(self.frames)).take(self.picks).tolist()
        if self.levels is not None:
            heard = heard_at(self.levels, heard)
        return [heard[start:end] for start, end in pairwise(self.starts.tolist())]


class ChannelInterface(Protocol):
    """A channel, here or in the radio's process. Each tick but tick 0 calls `deliver`, and then each `transmit`."""

    def set_faults(self, faults: Sequence[Fault]) -> None:
        """All faults in force from now on, oldest first. Called before `deliver`, and only when they change.

        Every dead node is listed as a kill, and every no-fly cell that has appeared as a new_no_fly.
        """

    def deliver(self, tick: int) -> Arrivals: ...

    def transmit(self, tick: int, offers: Offers, positions: Positions) -> Ints:
        """Send from these positions, and return the drops decided now.

        Those who were out of a broadcast's range are counted but not listed.
        """

    @property
    def in_contact(self) -> int:
        """How many live vehicles had a path to the ground station at the last `transmit`."""

    def figures(self) -> dict[str, Any]:
        """The radio's part of the summary so far: `frames_dropped` by reason, `ground_contact` and the like."""
