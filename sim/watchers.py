"""A user's watcher behind a guard, so that its failure ends the run as an agent's does."""

from collections.abc import Callable
from typing import Any

from swarmrig.api.guard import Guard, checked_figures, patience_for
from swarmrig.api.user_code import class_name, reference_to
from swarmrig.recording.record import Summary, TickRecord, Watcher
from swarmrig.scenario.setup import Setup


class GuardedWatcher(Watcher):
    """A user's watcher behind a guard. Once it has failed, it is called no more."""

    def __init__(self, source: str | Watcher, step_timeout_s: float) -> None:
        """`source` is a watcher, or a reference to its class."""
        reference = source if isinstance(source, str) else reference_to(type(source))
        self._guard = guard = Guard(f"the watcher {class_name(reference)}", patience_for(reference, step_timeout_s))
        self._watcher = (
            guard.call(0, guard.load(source, Watcher), may_refuse=True) if isinstance(source, str) else source
        )
        self.wants_beliefs = self._watcher.wants_beliefs

    def start(self, setup: Setup) -> None:
        self._call(0, self._watcher.start, setup)

    def watch(self, record: TickRecord) -> None:
        self._call(record.tick, self._watcher.watch, record)

    def add_figures_to(self, summary: Summary) -> None:
        figures = self._call(summary.ticks, lambda: checked_figures(self._watcher.figures(), "figures()"))
        summary.add_figures(figures or {}, self._guard)

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        self._call(summary.ticks, self._watcher.finish, summary, unfinished)

    def _call(self, tick: int, function: Callable[..., Any], *arguments: Any) -> Any:
        return None if self._guard.has_failed else self._guard.call(tick, function, *arguments)
