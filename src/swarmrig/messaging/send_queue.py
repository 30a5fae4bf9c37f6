"""When a node may speak, and which of all that it knows goes into its next frame."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence

from swarmrig.api.briefing import Briefing
from swarmrig.api.mission import GROUND
from swarmrig.messaging.messages import Record, encode
from swarmrig.messaging.tag import TAG_BYTES

_LONGEST_REST = 64
_LARGEST_FRAME_BYTES = 512  # more would add work for every listener, and little news
_SCARCE_FRAME_BYTES = 56  # a sighting, a block of visits and a short route
_SCARCE_PERIOD_TICKS = 10
_MEDIUM_LOAD = 0.6  # the rest allows for senders that this node cannot hear
_SPARE_SHARE = 0.3
_FRAMES_HEARD = 12
"""In a crowd each node speaks less often, so that about this many frames a tick reach any one."""


class SendQueue:
    """Records that take turns. News goes first, and each repeat doubles the rest before the next."""

    def __init__(self, rest: Callable[[Record], float] | None = None) -> None:
        """With `rest`, each record has a steady rest of its own, and an update keeps its place."""
        self.records: dict[Hashable, Record] = {}
        self.unsent: set[Hashable] = set()
        self._due: dict[Hashable, float] = {}
        self._rests: dict[Hashable, int] = {}
        self._rest, self._frame = rest, 0

    def put(self, key: Hashable, record: Record) -> None:
        self.records[key] = record
        if self._rest is None:
            self._due[key], self._rests[key] = min(self._due.get(key, math.inf), self._frame), 1
            self.unsent.add(key)
        elif key not in self._due:
            self._due[key] = self._frame + self._rest(record) - 1

    def drop(self, key: Hashable) -> None:
        self.records.pop(key, None)
        self._due.pop(key, None)
        self._rests.pop(key, None)
        self.unsent.discard(key)

    def in_turn(self) -> list[Hashable]:
        """Begin a frame: the keys, the most overdue first."""
        self._frame += 1
        return sorted(self._due, key=self._due.__getitem__)

    def note_sent(self, keys: Sequence[Hashable]) -> None:
        due, frame, records, rests = self._due, self._frame, self.records, self._rests
        if rest := self._rest:
            for key in keys:
                due[key] = frame + rest(records[key])
            return
        for key in keys:
            due[key], rests[key] = frame + rests[key], min(2 * rests[key], _LONGEST_REST)
        self.unsent.difference_update(keys)


def fill(room: int, queues: Iterable[SendQueue]) -> bytes:
    """As many records as fit, one from each queue in turn. A queue's turns end at the first that does not."""
    body, rank, waiting = b"", 0, [(queue, queue.in_turn()) for queue in queues if queue.records]
    while waiting:
        for line in waiting:
            queue, keys = line
            if rank < len(keys) and len(longer := body + encode(queue.records[keys[rank]])) <= room:
                body = longer
            else:
                queue.note_sent(keys[:rank])
                waiting = [other for other in waiting if other is not line]
        rank += 1
    return body


class Pacer:
    """Keeps a node within the airtime that its radio allows, so that its frames never wait in a queue."""

    def __init__(self, briefing: Briefing, least_room: int, yields_in_a_crowd: bool) -> None:
        self._briefing, self._free_at = briefing, 0.0
        self._yields = yields_in_a_crowd and briefing.name != GROUND
        self._likely_neighbours = min(len(briefing.mission.fleet), _FRAMES_HEARD)
        frame_bytes, rate = min(briefing.mtu_bytes, _LARGEST_FRAME_BYTES), self._rate(self._likely_neighbours)
        if rate < math.inf:
            affordable = int(rate * _SCARCE_PERIOD_TICKS - briefing.frame_overhead_bytes)
            frame_bytes = min(frame_bytes, max(affordable, _SCARCE_FRAME_BYTES, least_room + TAG_BYTES))
        self.room = frame_bytes - TAG_BYTES
        """The bytes of records that a frame holds. It is the same at every node, so any record can be relayed."""
        self.period = max(1.0, (frame_bytes + briefing.frame_overhead_bytes) / rate)
        """The ticks between full frames."""
        if self.period > 1:
            self._free_at = 1 + briefing.rng.random() * self.period / 2

    def may_speak(self, tick: int) -> bool:
        return self._free_at < tick + 1

    def has_time_to_spare(self, tick: int) -> bool:
        """Whether most of this tick's airtime is left, so that a repeat delays nothing."""
        return self._free_at < tick + _SPARE_SHARE

    def spend(self, tick: int, payload_bytes: int, neighbours: int) -> None:
        briefing = self._briefing
        ticks = (payload_bytes + briefing.frame_overhead_bytes) / self._rate(neighbours or self._likely_neighbours)
        if neighbours > _FRAMES_HEARD and self._yields:
            ticks = max(ticks, neighbours / _FRAMES_HEARD)
        if ticks > 1:
            ticks *= 1 + briefing.rng.random() / 4  # out of step with the others, or their frames would collide
        self._free_at = max(self._free_at, tick) + ticks

    def _rate(self, neighbours: int) -> float:
        """In bytes a tick: the radio's own limit, or this node's part of a medium that it shares."""
        own, medium = self._briefing.bytes_per_tick, self._briefing.medium_bytes_per_tick
        return min(own or math.inf, _MEDIUM_LOAD * (medium or math.inf) / (neighbours + 1))
