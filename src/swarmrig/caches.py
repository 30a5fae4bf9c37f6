"""Caches that pay where many agents share a process, and that a node on its own can well let go of."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

YOUNG_OBJECTS = 20_000
"""For `gc.set_threshold` in our own processes. At Python's 700, a fifth of their start goes on looking for garbage."""

_RELEASE_EVERY_TICKS = 64
_releases: list[Callable[[], None]] = []


def memo(size: int) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        cached = lru_cache(maxsize=size, typed=True)(function)
        on_release(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def on_release(release: Callable[[], None]) -> Callable[[], None]:
    _releases.append(release)
    return release


def release_now_and_then(tick: int) -> None:
    """A node's driver calls this every tick, so that a board's memory stays flat. No result changes."""
    if tick % _RELEASE_EVERY_TICKS == 0:
        for release in _releases:
            release()
