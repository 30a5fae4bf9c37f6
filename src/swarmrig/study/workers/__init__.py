"""Where a study's runs are flown: in processes on this machine, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any, Protocol, TypeVar

Tag = TypeVar("Tag")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Protocol):
    """Whatever flies a study's jobs."""

    @property
    def width(self) -> int:
        """How many jobs run at once."""

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "Future[Result]": ...


def as_finished(
    workers: Workers, function: Callable[[Item], Result], items: Iterable[tuple[Tag, Item]]
) -> Iterator[tuple[Tag, "Future[Result]"]]:
    """Each item's tag with its finished job. Few are handed out ahead, so memory does not grow with their number."""
    waiting, running = iter(items), dict[Future[Result], Tag]()
    while True:
        for tag, item in islice(waiting, max(4 * workers.width - len(running), 0)):
            running[workers.submit(function, item)] = tag
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future


def in_order(
    workers: Workers, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[tuple[Item, "Future[Result]"]]:
    """Each item with its job in the order given, so that a search finds the same first hit on any number of workers."""
    running: list[tuple[Item, Future[Result]]] = []
    for item in items:
        running.append((item, workers.submit(function, item)))
        if len(running) >= ahead:
            yield running.pop(0)
    yield from running
