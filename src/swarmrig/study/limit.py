"""The value of one key at which a requirement stops holding.

A scan across the span shows whether there is one such value; bisection then closes in on it. Every value flies the
same seeds. The uncertainty comes from the bootstrap: the seeds are drawn again many times, and each draw puts the
limit somewhere among the values flown.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from swarmrig.core.agent import Agent
from swarmrig.core.errors import BadInput, RigFailure
from swarmrig.formats.loading import ScenarioSource, load_scenario
from swarmrig.formats.recording import claim_folder
from swarmrig.formats.scenario import Scenario
from swarmrig.study.design import Design, design, seed_range
from swarmrig.study.journal import Journal
from swarmrig.study.requirement import Requirement
from swarmrig.study.results import COMPLETION, Results
from swarmrig.study.statistics import CONFIDENCE
from swarmrig.study.sweep import Progress, fly_missing, hire, journal_in, publish
from swarmrig.study.workers import Workers

USUAL_SPANS: dict[str, tuple[float, float]] = {
    "radio.loss": (0, 1),
    "radio.range_m": (0, 1000),
    "radio.latency_ticks": (0, 32),
    "radio.jitter_ticks": (0, 32),
    "radio.mtu_bytes": (10, 250),
    "fleet.vehicles": (1, 20),
}

_SCANNED = 9
_MOST_ROUNDS = 24
_RESAMPLES = 400
_TAIL = (1 - CONFIDENCE) / 2

Finding = Literal["found", "always holds", "never holds", "not monotonic", "too noisy"]


@dataclass(frozen=True)
class Limit:
    key: str
    requirement: str
    finding: Finding
    points: list[dict[str, Any]]
    """Each value flown: what was measured there, whether that `holds`, and the `confidence` that it does."""
    holds_at: float | None = None
    fails_at: float | None = None
    """Neighbouring values, with the limit between them."""
    interval: tuple[float | None, float | None] | None = None
    """Where the limit lies with 95% confidence. None for an end that may lie outside the span."""

    @property
    def value(self) -> float | None:
        return (
            None if self.holds_at is None or self.fails_at is None else round((self.holds_at + self.fails_at) / 2, 12)
        )

    def __str__(self) -> str:
        key, (first, *_, last) = self.key, [point["value"] for point in self.points]
        if self.holds_at is None or self.fails_at is None or self.interval is None:
            unsure = [f"{point['value']:g}" for point in self.points if not _is_sure(point["confidence"])]
            doubt = f" The verdict at {', '.join(unsure)} is within the noise; more seeds would tell." * bool(unsure)
            return f"There is no single limit from {key} = {first:g} to {last:g}: {self._why_none()}.{doubt}"
        low, high = self.interval
        ends = f"below {first:g}" if low is None else f"{low:g}", f"beyond {last:g}" if high is None else f"{high:g}"
        return (
            f"{self.requirement} holds {'up' if self.holds_at < self.fails_at else 'down'} to {key} = "
            f"{self.holds_at:g} and fails at {self.fails_at:g} (95% interval of the limit: {ends[0]} to {ends[1]})."
        )

    def _why_none(self) -> str:
        if self.finding in ("always holds", "never holds"):
            return f"{self.requirement} {'holds' if self.finding == 'always holds' else 'fails'} at every value"
        holding, failing = (", ".join(f"{p['value']:g}" for p in self.points if p["holds"] == on) for on in (1, 0))
        return f"the response is {self.finding}. {self.requirement} holds at {holding} and fails at {failing}"


def limit(
    scenario: ScenarioSource = "standard",
    *,
    key: str,
    require: str | Iterable[str],
    low: float | None = None,
    high: float | None = None,
    step: float | None = None,
    seeds: int = 40,
    first_seed: int = 1,
    overrides: Mapping[str, Any] | None = None,
    faults: Iterable[str] = (),
    agent: type[Agent] | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Limit:
    """Search `key` from `low` to `high`, to within `step`. With `out`, the rows and a report are kept there."""
    base, requirement = load_scenario(scenario, overrides, faults), Requirement(require)
    if not requirement.clauses:
        raise BadInput('say what must hold, such as --require "completion >= 95%"')
    search = _Search(
        base, key, _Lattice.of(base, key, low, high, step), requirement, seed_range(seeds, first_seed), agent
    )
    plan = search.design()
    with journal_in(out and claim_folder(Path(out)), plan) as journal:
        with hire(journal, workers, cluster) as hired:
            answer = search.run(journal, hired, progress)
        if out:
            publish(journal, str(answer))
    return answer


@dataclass(frozen=True)
class _Lattice:
    """The values that may be flown, numbered from 0 to `last`."""

    low: float
    high: float
    step: float
    is_whole: bool

    @classmethod
    def of(cls, base: Scenario, key: str, low: float | None, high: float | None, step: float | None) -> "_Lattice":
        usual = USUAL_SPANS.get(key, (None, None))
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
        load_scenario(base, {key: 1})
    except BadInput as error:
        if "is not a key" in str(error):
            raise BadInput(str(error).replace("--set", "--key")) from None


def _takes_whole(base: Scenario, key: str, low: float, high: float, step: float | None) -> bool:
    """A strategy's parameter has no declared type: a whole `step` says so, or a whole value in a wide span."""
    if key.startswith("params."):
        current: Any = base.params
        for part in key.split(".")[1:]:
            current = current.get(part) if isinstance(current, dict) else None
        return float(step).is_integer() if step else type(current) is int and high - low > 1
    try:
        load_scenario(base, {key: low + 0.5})
    except BadInput:
        if step and not float(step).is_integer():
            raise BadInput(f"--step {step:g}: {key} takes whole numbers") from None
        return True
    return False


class _Search:
    def __init__(
        self, base: Scenario, key: str, lattice: _Lattice, requirement: Requirement, seeds: range, agent: type | None
    ) -> None:
        self._base, self._key, self._lattice, self._agent = base, key, lattice, agent
        self._requirement, self._seeds = requirement, seeds
        self._places = sorted({round(lattice.last * part / (_SCANNED - 1)) for part in range(_SCANNED)})
        self._as_flown = np.arange(len(seeds))[None]
        self._resampled = np.random.default_rng(0).integers(len(seeds), size=(_RESAMPLES, len(seeds)))

    def design(self) -> Design:
        try:
            plan = design(
                self._base, {self._key: map(self._lattice.value, self._places)}, self._seeds, None, self._agent
            )
        except BadInput as error:
            raise BadInput(str(error).replace("--vary", "--key")) from None
        return replace(plan, shown=self._requirement.figures)

    def run(self, journal: Journal, workers: Workers, progress: Progress | None) -> Limit:
        for _ in range(_MOST_ROUNDS):
            journal.take_up(self.design())
            fly_missing(journal, workers, progress)
            results = Results(journal.design, journal.runs())
            if results.count("error") == journal.design.runs:
                raise RigFailure(f"every run ended in an error: {next(iter(results.errors.values()))[2]}")
            self._requirement.check_names(results.figures)
            answer, wanted = self._judge(results)
            if not wanted:
                break
            self._places = sorted({*self._places, *wanted})
        return answer

    def _judge(self, results: Results) -> tuple[Limit, set[int]]:
        """The answer so far, and the places that would sharpen it."""
        holds = self._requirement.holds(results, self._as_flown)[:, 0]
        resampled = np.concatenate(
            [self._requirement.holds(results, part) for part in np.split(self._resampled, 20)], 1
        )
        confidence = resampled.mean(axis=1)
        answer = Limit(self._key, str(self._requirement), "found", self._points(results, holds, confidence))
        if holds.all() or not holds.any():
            return replace(answer, finding="always holds" if holds.all() else "never holds"), set()
        sure = [share > 0.5 for share in confidence if _is_sure(share)]
        holds_first = _misfits(holds[:, None]).min() <= _misfits(~holds[:, None]).min()
        cut = int(_cuts(holds[:, None] == holds_first)[0])
        if sum(a != b for a, b in pairwise(sure)) > 1:
            return replace(answer, finding="not monotonic"), set()
        if not 0 < cut < len(holds):
            return replace(answer, finding="too noisy"), set()
        first, last = np.quantile(_cuts(resampled == holds_first), [_TAIL, 1 - _TAIL], method="nearest").tolist()
        first, last = min(first, cut), max(last, cut)
        values = [None, *(point["value"] for point in answer.points), None]
        holds_at, fails_at = values[cut : cut + 2][:: 1 if holds_first else -1]
        answer = replace(answer, holds_at=holds_at, fails_at=fails_at, interval=(values[first], values[last + 1]))
        return answer, self._between(cut, 1) or self._sharpening(first, last)

    def _sharpening(self, first: int, last: int) -> set[int]:
        """An end of the interval is worth another value while its own gap is a good part of the whole."""
        width = self._places[min(last, len(self._places) - 1)] - self._places[max(first - 1, 0)]
        return self._between(first, width / 5) | self._between(last, width / 5)

    def _between(self, cut: int, fine_enough: float) -> set[int]:
        around = self._places[max(cut - 1, 0) : cut + 1]
        return {sum(around) // 2} if around[-1] - around[0] > max(fine_enough, 1) else set()

    def _points(self, results: Results, holds: Sequence[bool], confidence: Sequence[float]) -> list[dict[str, Any]]:
        measured = {COMPLETION: results.complete.mean(axis=1)}
        for clause in self._requirement.clauses:
            name = clause.name if clause.summary == "mean" else f"{clause.summary}({clause.name})"
            measured[name] = self._requirement.measure(clause, results, self._as_flown)[:, 0]
        return [
            {name: float(values[number]) if np.isfinite(values[number]) else None for name, values in measured.items()}
            | {
                "value": self._lattice.value(place),
                "holds": bool(holds[number]),
                "confidence": float(confidence[number]),
            }
            for number, place in enumerate(self._places)
        ]


def _is_sure(confidence: float) -> bool:
    return not _TAIL < confidence < 1 - _TAIL


def _misfits(verdicts: Any) -> Any:
    """For each column, and each cut that would have True before it and False from it on: how many verdicts disagree."""
    falses_before = np.cumsum(np.insert(~verdicts, 0, False, axis=0), axis=0)
    trues_before = np.arange(len(verdicts) + 1)[:, None] - falses_before
    return falses_before + trues_before[-1] - trues_before


def _cuts(verdicts: Any) -> Any:
    return _misfits(verdicts).argmin(axis=0)
