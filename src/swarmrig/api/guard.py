"""The edge at which an agent, a mission's rules, a link model or a watcher is called."""

import math
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from swarmrig.api.heartbeat import HEARTBEAT
from swarmrig.api.user_code import is_built_in, load_class
from swarmrig.errors import AgentFailure, BadInput

Result = TypeVar("Result")
BUILT_IN_PATIENCE_S = 900.0  # a first call may compile the planner, and a large plan takes its time


class Malformed(Exception):
    """What the code returned is not what was asked for."""


class Hung(BaseException):
    """Raised inside a call that has taken too long. It is no `Exception`, so that the code does not swallow it."""


CAUGHT = Exception, SystemExit, Hung


def patience_for(reference: str, step_timeout_s: float) -> float:
    """How long one call into this class may take."""
    return max(step_timeout_s, BUILT_IN_PATIENCE_S * is_built_in(reference))


class Guard:
    """Calls one party's code. Whatever goes wrong there comes out as an `AgentFailure` with its name and the tick."""

    __slots__ = ("beats", "has_failed", "name", "patience_s")

    def __init__(self, name: str, patience_s: float = math.inf) -> None:
        self.name, self.patience_s, self.has_failed = name, patience_s, False
        self.beats = HEARTBEAT.is_shared and patience_s != BUILT_IN_PATIENCE_S

    def call(self, tick: int, function: Callable[..., Result], *arguments: Any, may_refuse: bool = False) -> Result:
        """With `may_refuse`, a `BadInput` is about the user's settings, and passes as it is."""
        if self.beats:
            HEARTBEAT.beat(self.patience_s, tick, self.name)
        try:
            return function(*arguments)
        except CAUGHT as error:
            if may_refuse and isinstance(error, BadInput):
                raise
            raise self.failure(tick, error) from error
        finally:
            if self.beats:
                HEARTBEAT.beat(BUILT_IN_PATIENCE_S, tick)

    def load(self, reference: str, base: type[Result]) -> type[Result]:
        return self.call(0, load_class, reference, base, may_refuse=True)

    def failure(self, tick: int, error: BaseException) -> AgentFailure:
        """With the code's own traceback, and none of the rig's frames above it."""
        self.has_failed = True
        if isinstance(error, Malformed | Hung):
            return AgentFailure(self.name, tick, str(error))
        trace = error.__traceback__
        while trace and Path(trace.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
            trace = trace.tb_next
        told = "".join(traceback.format_exception(type(error), error, trace)).rstrip()
        return AgentFailure(self.name, tick, f"its code raised\n{told}")


def checked_figures(figures: object, source: str) -> dict[str, float | None]:
    """Plain numbers by name. None stands for one that has no value, and so does NaN."""
    if not (type(figures) is dict or isinstance(figures, Mapping)):
        raise Malformed(f"{source} returned {figures!r:.60}, not a dict of numbers")
    checked: dict[str, Any] = dict(figures)
    for name, value in checked.items():
        if type(name) is str and (type(value) is int or (type(value) is float and value - value == 0)):
            continue  # the usual case, which comes up in every recorded tick
        value = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(name, str) or not (value is None or isinstance(value, int | float)):
            raise Malformed(f"{source} maps names to numbers, not {name!r:.60} to {value!r:.60}")
        checked[name] = value if value is not None and math.isfinite(value) else None
    return checked
