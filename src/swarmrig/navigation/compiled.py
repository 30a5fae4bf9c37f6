"""The searches compiled by Numba, for processes that can afford it. Nothing that flies imports this."""

import sys
from contextlib import AbstractContextManager

from numba import njit
from numba.core import event
from numba.extending import register_jitable

from swarmrig.navigation import search, tour_search
from swarmrig.navigation.distance_fields import ENGINE
from swarmrig.navigation.tours import TOUR_ENGINE

spread = njit(cache=True, nogil=True)(search.spread)
for _helper in tour_search.HELPERS:
    register_jitable(_nrt=False, error_model="numpy")(_helper)
improve = njit(cache=True, _nrt=False, error_model="numpy")(tour_search.improve)


def accelerate() -> None:
    """Give every navigator in this process the compiled searches and a larger cache. No result changes."""
    ENGINE.spread, ENGINE.cache_bytes = spread, 1 << 30
    TOUR_ENGINE.improve = improve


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
