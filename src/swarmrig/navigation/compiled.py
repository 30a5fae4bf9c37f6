"""The search compiled by Numba, for processes that can afford it. Nothing that flies imports this."""

import sys
from contextlib import AbstractContextManager

from numba import njit
from numba.core import event

from swarmrig.navigation import search
from swarmrig.navigation.distance_fields import ENGINE

spread = njit(cache=True, nogil=True)(search.spread)


def accelerate() -> None:
    """Give every navigator in this process the compiled search and a larger cache. No result changes."""
    ENGINE.spread, ENGINE.cache_bytes = spread, 1 << 30


class _Notice(event.Listener):  # type: ignore[misc]
    def __init__(self, part: str) -> None:
        self._unsaid = [f"Compiling {part} for this machine. That takes some seconds, and only the first time."]

    def on_start(self, _: event.Event) -> None:
        if self._unsaid:
            print(self._unsaid.pop(), file=sys.stderr, flush=True)

    def on_end(self, _: event.Event) -> None:
        pass


def announce_compiling(part: str) -> AbstractContextManager[None]:
    """Tells the user what the wait is for, if Numba finds a kernel missing from its cache meanwhile."""
    return event.install_listener("numba:compile", _Notice(part))
