"""What a leader tells its formation. It holds a timetable, so a vehicle that misses a few still keeps its slot."""

from struct import Struct
from typing import NamedTuple

from swarmrig.caches import memo
from swarmrig.navigation.grid import Cell

ABSENT = 255
_HEAD = Struct("<BIIIIhh")
ORDER_HEAD_BYTES = _HEAD.size


class Timetable(NamedTuple):
    """The centre waits on the track at `step` until `tick`, then goes on at the formation's speed as far as `limit`."""

    tick: int
    step: int
    limit: int

    def step_at(self, tick: int, speed: float) -> int:
        return min(self.step + int(max(tick - self.tick, 0) * speed), self.limit)


class Order(NamedTuple):
    """Who takes which slot, and when the centre is where."""

    leader: int
    issued: int
    timetable: Timetable
    shift: Cell
    """From the track to the centre, while the formation looks for missing vehicles."""
    slots: bytes
    """For each vehicle of the fleet the number of its slot, or `ABSENT`."""

    @property
    def head_count(self) -> int:
        return len(self.slots) - self.slots.count(ABSENT)

    def to_bytes(self) -> bytes:
        return _HEAD.pack(self.leader, self.issued, *self.timetable, *self.shift) + self.slots


@memo(1024)  # in one process, all who hear a frame read the same bytes
def read_order(data: bytes, fleet: int, last_step: int) -> Order | None:
    """None for bytes that no vehicle of this mission would send."""
    if len(data) != _HEAD.size + fleet:
        return None
    leader, issued, start, step, limit, east, north = _HEAD.unpack_from(data)
    order = Order(leader, issued, Timetable(start, step, limit), (east, north), data[_HEAD.size :])
    taken = order.slots.replace(bytes([ABSENT]), b"")
    return order if leader < fleet and step <= limit <= last_step and max(taken, default=0) < len(taken) else None
