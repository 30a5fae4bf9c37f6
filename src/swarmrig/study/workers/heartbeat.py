"""A worker's word on what it is doing and by when it will be done, in memory that its keeper can read."""

import math
import mmap
import time
from dataclasses import dataclass


@dataclass
class WorkerLost(Exception):
    """A job's process died or had to be killed. `node` and `tick` are those of its last pulse."""

    problem: str
    node: int | None
    tick: int

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return WorkerLost, (self.problem, self.node, self.tick)

    def __str__(self) -> str:
        return self.problem


class Heartbeat:
    def __init__(self) -> None:
        self.share()

    def share(self) -> None:
        """Take fresh memory, which the next process to be forked will have in common with this one."""
        self.slots = memoryview(mmap.mmap(-1, 24)).cast("d")
        self.beat(math.inf)

    def beat(self, within_s: float, tick: int = 0, node: int = -1) -> None:
        """Promise another beat within this time."""
        slots = self.slots
        slots[0], slots[1], slots[2] = time.monotonic() + within_s, tick, node


HEARTBEAT = Heartbeat()
