"""The values of a key that a search for its limit may fly."""

import math
from dataclasses import dataclass
from typing import Any, Self

from swarmrig.errors import BadInput
from swarmrig.scenario.schema import Scenario
from swarmrig.study.trial import Trial

USUAL_SPANS: dict[str, tuple[float, float]] = {
    "radio.loss": (0, 1),
    "radio.range_m": (0, 1000),
    "radio.latency_ticks": (0, 32),
    "radio.jitter_ticks": (0, 32),
    "radio.mtu_bytes": (10, 250),
    "fleet.vehicles": (1, 20),
}


@dataclass(frozen=True)
class ValueGrid:
    """The values that may be flown, numbered from 0 to `last`."""

    low: float
    high: float
    step: float
    is_whole: bool

    @classmethod
    def of(cls, base: Scenario, key: str, low: float | None, high: float | None, step: float | None) -> Self:
        usual, given = USUAL_SPANS.get(key, (None, None)), [end for end in (low, high) if end is not None]
        low, high = usual[0] if low is None else low, usual[1] if high is None else high
        if low is None or high is None:
            if not key.startswith("params."):
                _refuse_unknown(base, key)
            raise BadInput(f"--key {key}: say which values to search, with --from and --to")
        if not -math.inf < low < high < math.inf or not 0 < (high - low if step is None else step) <= high - low:
            raise BadInput(
                "--from must be less than --to, both finite, and --step above 0 and at most their difference"
            )
        is_whole = float(low).is_integer() and float(high).is_integer() and _takes_whole(base, key, low, high, step)
        for end in given:
            Trial.of(base, {key: round(end) if is_whole else float(end)})
        fine = 10.0 ** math.floor(math.log10((high - low) / 100))
        return cls(low, high, step or (max(fine, 1) if is_whole else fine), is_whole)

    @property
    def last(self) -> int:
        return math.ceil(round((self.high - self.low) / self.step, 6))

    def value(self, place: int) -> float:
        value = min(float(f"{self.low + place * self.step:.12g}"), float(self.high))
        return round(value) if self.is_whole else value


def _refuse_unknown(base: Scenario, key: str) -> None:
    try:
        Trial.of(base, {key: 1})
    except BadInput as error:
        if "is not a key" in str(error):
            raise


def _takes_whole(base: Scenario, key: str, low: float, high: float, step: float | None) -> bool:
    """A strategy's parameter has no declared type: a whole `step` says so, or a whole value in a wide span."""
    if key.startswith("params."):
        current: Any = base.params
        for part in key.split(".")[1:]:
            current = current.get(part) if isinstance(current, dict) else None
        return float(step).is_integer() if step else type(current) is int and high - low > 1
    try:
        Trial.of(base, {key: low + 0.5})
    except BadInput:
        if step and not float(step).is_integer():
            raise BadInput(f"--step {step:g}: {key} takes whole numbers") from None
        return True
    return False
