"""The search for a schedule of faults that breaks a swarm."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_high
from typing import Any, cast

from swarmrig.api.agent import Agent
from swarmrig.api.faults import FaultKind
from swarmrig.errors import AgentFailure, BadInput, RigFailure, suggest
from swarmrig.files.new_files import check_new, write_new
from swarmrig.files.toml_writing import toml_text
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.scenario.fault_table import KINDS
from swarmrig.scenario.loading import ScenarioSource
from swarmrig.scenario.migration import SCENARIO_FORMAT
from swarmrig.scenario.schema import Scenario
from swarmrig.study.design import MAX_RUNS, seed_range, study_scenario
from swarmrig.study.hunting.cases import DrawOptions, Failure, draw_case, failure_of, fly_case, own_faults
from swarmrig.study.hunting.fairness import Baseline
from swarmrig.study.hunting.shrinking import Shrinker
from swarmrig.study.report.wording import percent
from swarmrig.study.requirement import Requirement
from swarmrig.study.results import COMPLETION
from swarmrig.study.sources import with_paths
from swarmrig.study.statistics import share_of
from swarmrig.study.sweep import Progress
from swarmrig.study.trial import NO_COLUMNS, PARAMS, Row, Trial, brief, error_row, figure_names, fly, row_from
from swarmrig.study.workers import Workers, in_order
from swarmrig.study.workers.starting import start_workers

FAILURE_FILE = "failure.toml"
MOST_FAULTS = 100

_BASELINE_RUNS = 5
_BARREN_CASES = 30


@dataclass
class Hunt:
    """The result of a hunt. Without a failure, only the counts are filled in."""

    cases: int = 0
    faults_drawn: Counter[str] = field(default_factory=Counter)
    """By kind, the added faults that began before their run had ended."""
    failure: str | None = None
    seed: int | None = None
    """Of the case that failed."""
    faults_at_first: int | None = None
    scenario: Scenario | None = None
    """The smallest that fails in the same way, and `row` has its figures."""
    row: Row | None = None
    is_minimal: bool | None = None
    """False if shrinking was cut short."""
    repeats: bool | None = None
    """False if the scenario did not fail again, as with an agent that reads a clock or the global `random`."""
    file: Path | None = None
    cautions: list[str] = field(default_factory=list)
    """What a hunt that found nothing has not tried."""


class HuntInterrupted(KeyboardInterrupt):
    """Ctrl-C ended the shrinking. `result` has the smallest failing scenario so far."""

    def __init__(self, result: Hunt) -> None:
        super().__init__()
        self.result = result


def hunt(
    scenario: ScenarioSource = "standard",
    *,
    cases: int = 1000,
    first_seed: int = 1,
    require: str | Iterable[str] = (),
    kinds: Iterable[str] = tuple(KINDS),
    most_faults: int = 6,
    seconds: float = math.inf,
    shrink_seconds: float = 60,
    overrides: Mapping[str, Any] | None = None,
    faults: Iterable[str] = (),
    agent: type[Agent] | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = lambda *_: None,
) -> Hunt:
    """Fly a random schedule of faults with each seed until one fails, and shrink it. `out` is a file for the result."""
    for option, value, most in (("cases", cases, MAX_RUNS), ("most-faults", most_faults, MOST_FAULTS)):
        if not 1 <= value <= most:
            raise BadInput(f"--{option} is {value}; accepted: 1 to {most:,}")
    if not (seconds > 0 and shrink_seconds >= 0):
        raise BadInput("--time must be more than 0 seconds, and --shrink-time 0 or more")
    trial = Trial.of(study_scenario(scenario, overrides, faults), {"strategy": agent} if agent else {})
    file = None if out is None else _unused(Path(out))
    seeds, requirement, chosen = seed_range(cases, first_seed), Requirement(require), fault_kinds(kinds)
    if not chosen:
        raise BadInput("no kind of fault is left to draw")
    _check_is_for_single_runs(requirement)
    result = Hunt()
    try:
        with start_workers([trial], workers, cluster) as running:
            hunter = _Hunter(running, trial, requirement, progress, result)
            found = hunter.try_without_faults(seeds[:_BASELINE_RUNS])
            if found := found or hunter.search(seeds, chosen, most_faults, seconds):
                hunter.shrink(*found, shrink_seconds)
    except KeyboardInterrupt:
        if result.scenario:
            raise HuntInterrupted(result) from None
        raise
    finally:
        if file and result.scenario:
            save(result, file)
    return result


def _check_is_for_single_runs(requirement: Requirement) -> None:
    for clause in requirement.clauses:
        is_of_many = clause.name == COMPLETION or clause.percentile is not None or clause.text.startswith("mean(")
        if is_of_many and clause.share_of_runs != 1:
            raise BadInput(
                f'--require "{clause.text}" is about many runs, and a hunt holds each run to its conditions and to '
                'completing; write one such as "ticks <= 200", or use swarmrig limit'
            )


def fault_kinds(words: Iterable[str]) -> list[FaultKind]:
    given = list(words)
    for word in given:
        if word not in KINDS:
            raise BadInput(f"{word} is no kind of fault; {suggest(word, KINDS)}")
    return [cast(FaultKind, kind) for kind in KINDS if kind in given]


def save(result: Hunt, file: Path | None) -> None:
    """Without a file, in a new folder under runs/. Within the working directory, paths are written as relative ones."""
    assert result.scenario and result.failure
    file = file or claim_folder(None) / FAILURE_FILE
    home = file.resolve().parent

    def portable(path: Path) -> str:
        is_near = home.is_relative_to(Path.cwd()) and path.is_relative_to(Path.cwd())
        return os.path.relpath(path, home) if is_near else str(path)

    remark = "".join(letter if letter.isprintable() else " " for letter in brief(result.failure))
    keys = {"format": SCENARIO_FORMAT, "objective": result.scenario.objective, **result.scenario.to_plain()}
    keys = with_paths(keys | {"params": {}}, portable) | {"params": result.scenario.params}
    text = f"# Found by swarmrig hunt: {remark}\n" + toml_text({key: item for key, item in keys.items() if item != {}})
    try:
        write_new(file, [text.encode()])
    except (BadInput, RigFailure) as error:
        raise RigFailure(f"{error}. The scenario is:\n{text}") from None
    result.file = file


def _unused(out: Path) -> Path:
    file = out if out.suffix == ".toml" else out / FAILURE_FILE
    check_new(file)
    return file


class _Hunter:
    def __init__(
        self, workers: Workers, trial: Trial, requirement: Requirement, progress: Progress, result: Hunt
    ) -> None:
        self._workers, self._trial, self._requirement, self._progress = workers, trial, requirement, progress
        self._baseline = Baseline(1, False)
        self._figures: set[str] = set()
        self.result = result
        self._lacking, self._parameters = Counter[str](), dict[str, bool]()

    def try_without_faults(self, seeds: range) -> tuple[Trial, Row, Failure] | None:
        """A few runs as the scenario stands: they may fail already, and they show when faults can matter."""
        rows = []
        for trial, job in in_order(self._workers, fly, (self._trial.changed(seed=seed) for seed in seeds), len(seeds)):
            rows.append(row := row_from(job))
            self._note(row)
            if len(rows) == 1 and row["outcome"] != "error":
                self._requirement.check_early(self._figures, trial)
            self._baseline = Baseline(
                max(median_high(each.get("ticks", 1) for each in rows), 1),
                any(each.get("ground_contact") for each in rows),
            )
            if failure := failure_of(row, self._requirement):
                return self._case(trial, None), row, failure
        return None

    def search(
        self, seeds: range, kinds: list[FaultKind], most_faults: int, seconds: float
    ) -> tuple[Trial, Row, Failure] | None:
        options, result = DrawOptions(self._baseline, kinds, most_faults), self.result
        deadline = time.monotonic() + seconds
        cases = ((self._trial.changed(seed=seed), options) for seed in seeds)
        for (trial, _), job in in_order(self._workers, fly_case, cases, 4 * self._workers.width):
            try:
                added, row = job.result()
            except AgentFailure as error:
                added, row = (), error_row(error)
            result.cases, ended = result.cases + 1, row.get("ticks", 0)
            result.faults_drawn.update(each.kind for each in added if each.probability != 0 and each.at <= ended)
            self._note(row)
            self._lacking.update(name for name in self._requirement.figures if row.get(name) is None)
            self._progress("cases", result.cases, len(seeds))
            if failure := failure_of(row, self._requirement):
                return self._case(trial, options), row, failure
            if time.monotonic() > deadline or (result.cases >= _BARREN_CASES and not result.faults_drawn):
                break
        self._requirement.check_names(sorted(self._figures))
        if not result.faults_drawn:
            raise BadInput(
                "no fault of these kinds struck during a run and left this mission sure to be possible, "
                "so nothing was tried"
            )
        result.cautions = list(self._untried(kinds, len(seeds)))
        return None

    def shrink(self, case: Trial, row: Row, failure: Failure, seconds: float) -> None:
        """The result is whole after each step, in case it is the last."""
        result = self.result
        result.seed, result.faults_at_first, result.is_minimal = case.scenario.seed, len(case.scenario.faults), False
        self._keep(case, row, failure)
        own = self._workers.submit(own_faults, self._trial.changed(seed=case.scenario.seed)).result()
        shrinker = Shrinker(self._workers, self._baseline._replace(own_faults=own), self._requirement, seconds)
        for smaller in shrinker.shrink(case, failure, lambda tried: self._progress("shrinking", tried, None)):
            case = smaller[0]
            self._keep(*smaller, failure)
        repeat = failure_of(row_from(self._workers.submit(fly, case)), self._requirement)
        result.repeats = repeat is not None and repeat.kind == failure.kind
        result.is_minimal = not shrinker.is_cut_short

    def _keep(self, case: Trial, row: Row, failure: Failure) -> None:
        self.result.failure = (failure_of(row, self._requirement) or failure).detail
        self.result.row = {name: value for name, value in row.items() if name not in NO_COLUMNS}
        self.result.scenario = case.scenario

    def _case(self, trial: Trial, options: DrawOptions | None) -> Trial:
        return self._workers.submit(draw_case, trial, options).result().written_into(trial)

    def _note(self, row: Row) -> None:
        self._figures.update(figure_names(row))
        self._requirement.check_shares(row)
        for name, is_read in row.get(PARAMS, {}).items():
            self._parameters[name] = is_read or self._parameters.get(name, False)

    def _untried(self, kinds: Iterable[FaultKind], cases: int) -> Iterator[str]:
        result = self.result
        if result.cases < cases:
            yield f"The time ran out after {result.cases} of the {cases} cases."
        if never := [kind for kind in kinds if not result.faults_drawn[kind]]:
            yield f"Never tried, by chance or as the mission would not be possible: {', '.join(never)}."
        for name, count in self._lacking.items():
            yield f"{count} of the {result.cases} cases had no {name}, so its condition was not tried on them."
        yield from (f"No agent read params.{name}." for name, is_read in self._parameters.items() if not is_read)
        rarest = percent(share_of(0, result.cases).high)
        yield f"A flaw that shows in fewer than {rarest} of such cases could have been missed."
