"""Finds an agent's call that never returns, and says where it is."""

import signal
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Self

from swarmrig.api import harness

_CHECK_S = 0.5


class Watchdog:
    """A context manager round each call. It counts its own alarms, so that time spent frozen is not held against it."""

    def __init__(self, patience_s: float, on_hang: Callable[[str], None]) -> None:
        self._patience_s, self._on_hang, self._waited_s = patience_s, on_hang, 0.0
        signal.signal(signal.SIGALRM, self._check)

    def __enter__(self) -> Self:
        self._waited_s = 0.0
        signal.setitimer(signal.ITIMER_REAL, _CHECK_S, _CHECK_S)
        return self

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _check(self, _signal: int, frame: FrameType | None) -> None:
        self._waited_s += _CHECK_S
        if self._waited_s < self._patience_s:
            return
        signal.setitimer(signal.ITIMER_REAL, 0)
        stack = traceback.extract_stack(frame)
        files = [Path(each.filename) for each in stack]
        edge = max((depth for depth, file in enumerate(files) if file == Path(harness.__file__)), default=0)
        where = "".join(traceback.format_list(stack[edge + 1 :])).rstrip()
        self._on_hang(f"{overdue(self._patience_s)}, and was at\n{where}")


def overdue(patience_s: float) -> str:
    return f"it did not return within {patience_s:g} s (step_timeout_s)"
