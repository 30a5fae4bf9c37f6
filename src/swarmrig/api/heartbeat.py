"""Which call a study's worker is in, and by when it should return, in memory that the study's process can read.

It backs up the watchdog, which cannot act while a call is stuck outside Python or after one has crashed the process.
"""

import math
import mmap
import time
from struct import Struct

_NAME = Struct("80s")
HEARTBEAT_BYTES = 16 + _NAME.size


class Heartbeat:
    """A deadline, a tick and the name of whoever is being called."""

    def __init__(self, descriptor: int | None = None) -> None:
        self.is_shared = False
        if descriptor is not None:
            self.share(descriptor)

    def share(self, descriptor: int) -> None:
        """Use this open file, of `HEARTBEAT_BYTES`, as the memory."""
        memory, self.is_shared = memoryview(mmap.mmap(descriptor, HEARTBEAT_BYTES)), True
        self._numbers, self._name = memory[:16].cast("d"), memory[16:]  # a number is stored whole, so never read torn
        self.beat(math.inf)

    def beat(self, within_s: float, tick: int = 0, name: str = "the run") -> None:
        """Promise another beat within this time."""
        self._numbers[0], self._numbers[1] = time.monotonic() + within_s, tick
        _NAME.pack_into(self._name, 0, name.encode())

    def read(self) -> tuple[float, int, str]:
        return self._numbers[0], int(self._numbers[1]), bytes(self._name).rstrip(b"\0").decode(errors="replace")


HEARTBEAT = Heartbeat()
"""This process's own. Only a study's worker shares it."""
