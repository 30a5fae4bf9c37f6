"""The searches compiled by Numba, for processes that can afford it. Nothing that flies imports this."""

from numba import njit
from numba.extending import register_jitable

from swarmrig.navigation import search, tour_search
from swarmrig.navigation.distance_fields import ENGINE
from swarmrig.navigation.jit import BORROWING, HELPER
from swarmrig.navigation.tours import TOUR_ENGINE

spread = njit(cache=True, nogil=True, no_cfunc_wrapper=True)(search.spread)
for _helper in tour_search.HELPERS:
    register_jitable(**BORROWING | HELPER)(_helper)
improve = njit(cache=True, **BORROWING)(tour_search.improve)


def accelerate() -> None:
    """Give every navigator in this process the compiled searches and a larger cache. No result changes."""
    ENGINE.spread, ENGINE.cache_bytes, ENGINE.is_slow = spread, 1 << 30, False
    TOUR_ENGINE.improve = improve
