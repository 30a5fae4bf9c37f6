"""Finds a guarded call that never returns, and says where it is.

Twice a second an alarm looks at the stack. If the same call is still there after its guard's patience, it has hung.
That costs a call nothing, and time spent frozen by a fault is not held against it.
"""

import signal
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import NoReturn, Self

from swarmrig.api.guard import BUILT_IN_PATIENCE_S, Guard, Hung
from swarmrig.api.harness import Harness
from swarmrig.api.heartbeat import HEARTBEAT

_CHECK_S = 0.5
_GUARDED = Guard.call.__code__, Harness.step.__code__


def overdue(patience_s: float) -> str:
    return f"it did not return within {patience_s:g} s (step_timeout_s)"


def interrupt(problem: str) -> NoReturn:
    raise Hung(problem)


class Watchdog:
    """Watches guarded calls for the length of a `with` block. Python gives signals to the main thread alone."""

    def __init__(self, on_hang: Callable[[str], None] = interrupt) -> None:
        """`on_hang` is called inside the call that hangs."""
        self._on_hang, self._waited_s = on_hang, 0.0
        self._call: FrameType | None = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._handler = signal.signal(signal.SIGALRM, self._check)
            self._timer = signal.setitimer(signal.ITIMER_REAL, _CHECK_S, _CHECK_S)
        return self

    def __exit__(self, *_: object) -> None:
        self._call = None
        if threading.current_thread() is threading.main_thread():
            signal.setitimer(signal.ITIMER_REAL, *self._timer)
            signal.signal(signal.SIGALRM, self._handler)

    def _check(self, _signal: int, innermost: FrameType | None) -> None:
        call = innermost
        while call and call.f_code not in _GUARDED:
            call = call.f_back
        self._waited_s = self._waited_s + _CHECK_S if call is self._call else 0.0
        self._call = call
        guard: Guard | None = call.f_locals["self"] if call else None
        if HEARTBEAT.is_shared and not (guard and guard.beats):
            HEARTBEAT.beat(BUILT_IN_PATIENCE_S)
        if call and guard and self._waited_s >= guard.patience_s:
            inside = traceback.extract_stack(innermost)[len(traceback.extract_stack(call)) :]
            own = [frame for frame in inside if Path(frame.filename).parent != Path(__file__).parent]
            self._on_hang(f"{overdue(guard.patience_s)}, and was at\n" + "".join(traceback.format_list(own)).rstrip())
