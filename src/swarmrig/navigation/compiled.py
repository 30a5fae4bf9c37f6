"""The search compiled by Numba, for processes that can afford it. Nothing that flies imports this."""

from numba import njit

from swarmrig.navigation import search
from swarmrig.navigation.distance_fields import ENGINE

spread = njit(cache=True, nogil=True)(search.spread)


def accelerate() -> None:
    """Give every navigator in this process the compiled search and a larger cache. No result changes."""
    ENGINE.spread, ENGINE.cache_bytes = spread, 1 << 30
