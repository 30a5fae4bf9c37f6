"""What a leader tells its formation. It holds a timetable, so a vehicle that misses a few still keeps its slot."""

from typing import NamedTuple

from swarmrig.navigation.grid import Cell

ABSENT = 255


class Timetable(NamedTuple):
    """The centre waits on the track at `step` until `tick`, then goes on at the formation's speed as far as `limit`."""

    tick: int
    step: int
    limit: int

    def step_at(self, tick: int, speed: float) -> int:
        return min(self.step + int(max(tick - self.tick, 0) * speed), self.limit)


class Order(NamedTuple):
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
