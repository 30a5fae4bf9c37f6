"""How long to search."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from swarmrig.errors import BadInput

Progress = Callable[[float], None]
"""Is told now and then what share of the search is done."""

THOROUGH_ITERATIONS = 500
"""Enough for a plan made at a desk: a fraction of a second for 26 areas, and some seconds for 1,000."""

_SEARCH_SHARE = 0.98  # the rest of the time is for finishing an iteration and writing the plan down


@dataclass(frozen=True)
class Effort:
    """The search stops after `iterations` or `seconds`, whichever comes first. The clock starts when this is made."""

    seconds: float | None
    iterations: int | None
    progress: Progress | None = None
    began: float = field(default_factory=time.perf_counter)

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise BadInput(f"the time to plan is {self.seconds}; give a number of seconds, more than 0")
        if self.iterations is not None and not (self.iterations >= 1 and self.iterations % 1 == 0):
            raise BadInput(f"iterations is {self.iterations}; give a whole number, 1 or more")

    @property
    def is_open(self) -> bool:
        """Whether the caller left it to the planner."""
        return self.seconds is None and self.iterations is None

    @property
    def deadline(self) -> float:
        return self.began + _SEARCH_SHARE * (self.seconds or math.inf)

    def spent(self) -> float:
        return time.perf_counter() - self.began

    def report(self, share: float) -> None:
        if self.progress:
            self.progress(min(share, 1.0))
