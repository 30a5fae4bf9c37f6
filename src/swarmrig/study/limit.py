"""The value of one key at which a requirement stops holding.

A scan across the span shows whether there is one such value; bisection then closes in on it. Every value flies the
same seeds. The uncertainty comes from the bootstrap: the seeds are drawn again many times, and each draw puts the
limit somewhere among the values flown. A value with which the scenario is refused is passed over.
"""

from bisect import insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from swarmrig.api.agent import Agent
from swarmrig.api.mission import COST_MEANING
from swarmrig.errors import BadInput, RigFailure
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.scenario.loading import ScenarioSource, lowered_key
from swarmrig.scenario.schema import Scenario
from swarmrig.study.design import Design, design, seed_range, study_scenario
from swarmrig.study.findings import cautions, refuse_unread
from swarmrig.study.journal import Journal
from swarmrig.study.report.wording import percent
from swarmrig.study.requirement import Requirement
from swarmrig.study.results import COMPLETION, Results
from swarmrig.study.statistics import CONFIDENCE, seeds_to_show, share_of
from swarmrig.study.sweep import Progress, SettingRefused, fly_missing, journal_in, publish, workers_for
from swarmrig.study.trial import Trial, figure_names, fly, row_from
from swarmrig.study.value_grid import ValueGrid
from swarmrig.study.workers import Workers

_SCANNED = 9
_MOST_ROUNDS = 48
_RESAMPLES = 400
_FEWEST_TO_RESAMPLE = 10
_TAIL = (1 - CONFIDENCE) / 2
_POINT_KEYS = ("value", "holds", "confidence")

Finding = Literal["found", "always holds", "never holds", "not monotonic", "too noisy"]


@dataclass(frozen=True)
class Limit:
    """What a search for a key's limit found."""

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
    refused: dict[float, str] = field(default_factory=dict)
    """The values that could not be flown, each with the reason."""
    cautions: list[str] = field(default_factory=list)
    """Whatever makes the answer say less than it seems to."""

    @property
    def value(self) -> float | None:
        return (
            None if self.holds_at is None or self.fails_at is None else round((self.holds_at + self.fails_at) / 2, 12)
        )

    def __str__(self) -> str:
        sentences = [self._answer(), *self.cautions]
        if self.refused:
            reason = self.refused[min(self.refused)]
            sentences.append(f"{self.key} = {_listed(sorted(self.refused))} could not be flown: {reason}.")
        return " ".join(sentences)

    def _answer(self) -> str:
        first, last = (f"{self.points[end]['value']:.12g}" for end in (0, -1))
        if self.holds_at is None or self.fails_at is None or self.interval is None:
            unsure = _listed(point["value"] for point in self.points if not _is_sure(point["confidence"]))
            doubt = f" The verdict at {unsure} is within the noise; more seeds would tell." * bool(unsure)
            return f"There is no single limit from {self.key} = {first} to {last}: {self._why_none()}.{doubt}"
        low, high = (None if end is None else f"{end:.12g}" for end in self.interval)
        holds_below, lower = self.holds_at < self.fails_at, min(self.holds_at, self.fails_at)
        strays = _listed(p["value"] for p in self.points if p["holds"] != ((p["value"] <= lower) == holds_below))
        return (
            f"{self.requirement} holds {'up' if holds_below else 'down'} to {self.key} = {self.holds_at:.12g} "
            f"and fails at {self.fails_at:.12g} "
            f"(95% interval of the limit: {low or f'below {first}'} to {high or f'beyond {last}'})."
        ) + f" The verdict at {strays} goes against that, but is within the noise." * bool(strays)

    def _why_none(self) -> str:
        if self.finding in ("always holds", "never holds"):
            return f"{self.requirement} {'holds' if self.finding == 'always holds' else 'fails'} at every value flown"
        holding, failing = (_listed(p["value"] for p in self.points if p["holds"] == on) for on in (True, False))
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
    base, requirement = study_scenario(scenario, overrides, faults), Requirement(require)
    if not requirement.clauses:
        raise BadInput('say what must hold, such as --require "completion >= 95%"')
    key = lowered_key(key)
    if key in map(lowered_key, overrides or ()) and not key.startswith("params."):
        raise BadInput(f"--set {key} would have no effect, as that is the key to search")
    try:
        if key.startswith("params."):
            design(base, {key: [1]}, range(1), None, agent)  # so that a misspelling is the first thing to be told
        grid = ValueGrid.of(base, key, low, high, step)
        search = _LimitSearch(base, key, grid, requirement, seed_range(seeds, first_seed), agent)
        plan = search.design()
    except BadInput as error:
        raise BadInput(str(error).replace(f"--set {key}", f"--key {key}").replace("--vary", "--key")) from None
    with journal_in(out and claim_folder(Path(out)), plan) as journal:
        with workers_for(plan, workers, cluster) as running:
            try:
                answer = search.run(journal, running, progress)
            except BadInput:
                journal.discard()
                raise
        if out:
            publish(journal, [str(answer)])
    return answer


class _LimitSearch:
    def __init__(
        self, base: Scenario, key: str, grid: ValueGrid, requirement: Requirement, seeds: range, agent: type | None
    ) -> None:
        self._base, self._key, self._grid, self._agent = base, key, grid, agent
        self._requirement, self._seeds = requirement, seeds
        self._places: list[int] = []
        self._refused: dict[int, str] = {}
        self._add({round(grid.last * part / (_SCANNED - 1)) for part in range(_SCANNED)})
        self._as_flown = np.arange(len(seeds))[None]
        self._resampled = np.random.default_rng(0).integers(len(seeds), size=(_RESAMPLES, len(seeds)))

    def design(self) -> Design:
        if not self._places:
            raise BadInput(self._refused[max(self._refused)])
        plan = design(self._base, {self._key: map(self._grid.value, self._places)}, self._seeds, None, self._agent)
        return replace(plan, shown=self._requirement.figures)

    def run(self, journal: Journal, workers: Workers, progress: Progress | None) -> Limit:
        self._check_requirement(journal.design, workers)
        wanted = set[int]()
        for _ in range(_MOST_ROUNDS):
            self._add(wanted)
            results = self._fly(journal, workers, progress)
            if results.count("error") == journal.design.runs:
                raise RigFailure(f"every run ended in an error: {next(iter(results.errors.values()))[2]}")
            self._requirement.check_names(results.figures)
            self._requirement.check_shares(results.figures)
            refuse_unread(results)
            answer, wanted = self._judge(results)
            if not wanted:
                break
        refused = {self._grid.value(place): why for place, why in self._refused.items()}
        return replace(answer, refused=refused, cautions=[*cautions(results), *self._doubts(results, answer)])

    def _check_requirement(self, plan: Design, workers: Workers) -> None:
        """One run shows which figures there are."""
        trial = plan.settings[0].trial.changed(seed=self._seeds[0])
        try:
            row = row_from(workers.submit(fly, trial))
        except BadInput:  # the search passes over such a value
            return
        if row["outcome"] != "error":
            self._requirement.check_early(figure_names(row), trial)

    def _doubts(self, results: Results, answer: Limit) -> Iterator[str]:
        """What drawing the same seeds again cannot show."""
        seeds, holding = len(self._seeds), [point["holds"] for point in answer.points]
        for clause in self._requirement.clauses:
            share = clause.share_of_runs
            if any(holding) and share and share_of(seeds, seeds).low < share:
                needed = f"; showing it takes {seeds_to_show(share):,} seeds or more" if share < 1 else ""
                yield (
                    f"{clause.text} is true of the runs flown, but {seeds} good runs of {seeds} still leave room for "
                    f"{percent(1 - share_of(seeds, seeds).low)} of bad ones{needed}."
                )
            if lacking := int((np.isnan(results.values(clause.name)) & results.complete).sum()):
                yield f"{lacking:,} complete runs have no {clause.name}, and are left out of it."
            if clause.name == "cost":
                yield f"The cost is {COST_MEANING}, and counts no time."
        unfinished = [point["value"] for point in answer.points if point["holds"] and point[COMPLETION] < 1]
        if unfinished and all(clause.name != COMPLETION for clause in self._requirement.clauses):
            yield (
                f"At {_listed(unfinished)} it holds although {int((~results.complete[holding]).sum()):,} runs did not "
                'complete; to count that as failing, add "and completion >= 100%".'
            )
        if seeds < _FEWEST_TO_RESAMPLE:
            yield f"With fewer than {_FEWEST_TO_RESAMPLE} seeds, the noise is larger than resampling them shows."

    def _add(self, places: Iterable[int]) -> None:
        for place in places:
            try:
                Trial.of(self._base, {self._key: self._grid.value(place)})
                insort(self._places, place)
            except BadInput as error:
                self._refused[place] = str(error)

    def _fly(self, journal: Journal, workers: Workers, progress: Progress | None) -> Results:
        while True:
            journal.take_up(self.design())
            try:
                fly_missing(journal, workers, progress)
            except SettingRefused as refusal:
                self._refused[self._places.pop(refusal.number)] = str(refusal)
            else:
                return Results(journal.design, journal.runs())

    def _judge(self, results: Results) -> tuple[Limit, set[int]]:
        """The answer so far, and the places that would sharpen it."""
        holds = self._requirement.holds(results, self._as_flown)[:, 0]
        resampled = np.concatenate(
            [self._requirement.holds(results, part) for part in np.split(self._resampled, 20)], 1
        )
        confidence = resampled.mean(axis=1)
        answer = Limit(self._key, str(self._requirement), "found", self._points(results, holds, confidence))
        if holds.all() or not holds.any():
            ends = self._between(0, 1) | self._between(len(holds), 1)
            return replace(answer, finding="always holds" if holds.all() else "never holds"), ends
        sure = [share > 0.5 for share in confidence if _is_sure(share)]
        holds_first = _misfits(holds[:, None]).min() <= _misfits(~holds[:, None]).min()
        cut = int(_cuts(holds[:, None] == holds_first)[0])
        if sum(a != b for a, b in pairwise(sure)) > 1:
            return replace(answer, finding="not monotonic"), set()
        strays = holds != ((np.arange(len(holds)) < cut) == holds_first)
        if not 0 < cut < len(holds) or any(map(_is_sure, confidence[strays])):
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
        """The middle of the gap at this cut, or of each part of it that lies between a flown and a refused value."""
        flown = self._places[max(cut - 1, 0) : cut + 1]
        low, high = flown[0] if cut else -1, flown[-1] if cut < len(self._places) else self._grid.last + 1
        known = sorted([*flown, *(place for place in self._refused if low < place < high)])
        return {(a + b) // 2 for a, b in pairwise(known) if b - a > max(fine_enough, 1) and (a in flown or b in flown)}

    def _points(self, results: Results, holds: Sequence[bool], confidence: Sequence[float]) -> list[dict[str, Any]]:
        measured = {COMPLETION: results.complete.mean(axis=1)}
        for clause in self._requirement.clauses:
            is_plain = clause.summary == "mean" and clause.name not in _POINT_KEYS
            name = clause.name if is_plain else f"{clause.summary}({clause.name})"
            measured[name] = self._requirement.measure(clause, results, self._as_flown)[:, 0]
        return [
            {name: float(values[number]) if np.isfinite(values[number]) else None for name, values in measured.items()}
            | {
                "value": self._grid.value(place),
                "holds": bool(holds[number]),
                "confidence": float(confidence[number]),
            }
            for number, place in enumerate(self._places)
        ]


def _listed(values: Iterable[float]) -> str:
    return ", ".join(f"{value:.12g}" for value in values)


def _is_sure(confidence: float) -> bool:
    return not _TAIL < confidence < 1 - _TAIL


def _misfits(verdicts: Any) -> Any:
    """For each column, and each cut that would have True before it and False from it on: how many verdicts disagree."""
    falses_before = np.cumsum(np.insert(~verdicts, 0, False, axis=0), axis=0)
    trues_before = np.arange(len(verdicts) + 1)[:, None] - falses_before
    return falses_before + trues_before[-1] - trues_before


def _cuts(verdicts: Any) -> Any:
    return _misfits(verdicts).argmin(axis=0)
