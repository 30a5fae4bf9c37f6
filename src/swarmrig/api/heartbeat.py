"""Which call a study's worker is in, and by when it should return, in memory that the study's process can read.

It backs up the watchdog, which cannot act while a call is stuck outside Python or after one has crashed the process.
"""

import math
import mmap
import time
from struct import Struct

_LAYOUT = Struct("dq80s")
HEARTBEAT_BYTES = _LAYOUT.size


class Heartbeat:
    """A deadline, a tick and the name of whoever is being called."""

    def __init__(self, descriptor: int | None = None) -> None:
        self.is_shared = False
        if descriptor is not None:
            self.share(descriptor)

    def share(self, descriptor: int) -> None:
        """Use this open file, of `HEARTBEAT_BYTES`, as the memory."""
        self._memory, self.is_shared = mmap.mmap(descriptor, HEARTBEAT_BYTES), True
        self.beat(math.inf)

    def beat(self, within_s: float, tick: int = 0, name: str = "the run") -> None:
        """Promise another beat within this time."""
        _LAYOUT.pack_into(self._memory, 0, time.monotonic() + within_s, tick, name.encode())

    def read(self) -> tuple[float, int, str]:
        deadline, tick, name = _LAYOUT.unpack_from(self._memory)
        return deadline, tick, name.rstrip(b"\0").decode(errors="replace")


HEARTBEAT = Heartbeat()
"""This process's own. Only a study's worker shares it."""
