"""Frames that take time: a send queue for each node, a duty cycle, and a medium that neighbours have in common.

The frames wait here, and `medium` plays out their turns. Each leaves in the tick in which its last bit is sent.
"""

from collections import deque
from functools import cache
from typing import NamedTuple

import numpy as np

from swarmrig.broker.radio.batches import Numbers
from swarmrig.broker.radio.kernel import CLEAR
from swarmrig.broker.radio.links import Links
from swarmrig.broker.radio.medium import MODEM, take_turns
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import REASON, Positions


class Outgoing(NamedTuple):
    """A frame that waits for its turn on the air."""

    sender: int
    addressee: int
    serial: int
    payload: bytes


class Airtime:
    """Every node's send queue, and the medium that they share."""

    def __init__(self, radio: Radio, links: Links, tick_s: float) -> None:
        self._links, self._is_star, self._queue_frames = links, radio.topology == "star", radio.queue_frames or 1
        self._ticks_for = cache(lambda size: radio.airtime_s(size) / tick_s)
        self._queues: list[deque[Outgoing]] = [deque() for _ in range(len(links.nodes))]
        self._modems = np.zeros(len(self._queues), MODEM)
        self._lengths = np.zeros((len(self._queues), self._queue_frames))

    def run(
        self, tick: int, offered: list[Outgoing], positions: Positions
    ) -> tuple[list[Outgoing], Numbers, list[tuple[int, int]]]:
        """The frames that finish in this tick, by sender and serial number; their collisions, each as the frame's
        place in that list times the number of nodes, plus the receiver; and the serial numbers and reasons of drops.
        """
        links, drops = self._links, self._drop_the_dead()
        senders, lengths, hub = [], [], len(self._queues) - 1
        for frame in offered:
            sender, addressee, serial, payload = frame
            if len(queue := self._queues[sender]) < self._queue_frames:
                queue.append(frame)
                senders.append(sender)
                is_repeated = self._is_star and hub not in (sender, addressee)
                lengths.append(self._ticks_for(len(payload)) * (2 if is_repeated else 1))
            else:
                drops.append((serial, REASON["queue"]))
        rows = take_turns(
            *(tick, np.array(senders, np.int32), np.array(lengths, np.float64), self._modems, self._lengths),
            *(positions, links.settings, links.nodes, links.table, links.walls),
        )
        sender_of, frame_of, collided_at = rows.T
        collided = collided_at != CLEAR
        finishers = sender_of[~collided]
        order = finishers.argsort(kind="stable")
        collisions = order.argsort()[frame_of[collided]] * len(self._queues) + collided_at[collided]
        return [self._queues[sender].popleft() for sender in finishers[order].tolist()], collisions, drops

    def _drop_the_dead(self) -> list[tuple[int, int]]:
        if self._links.all_hear:
            return []
        drops = []
        for node in np.flatnonzero(self._modems["queued"] * ~self._links.nodes["live"]).tolist():
            drops += [(frame.serial, REASON["dead"]) for frame in self._queues[node]]
            self._queues[node].clear()
            self._modems["queued"][node] = 0
        return drops
