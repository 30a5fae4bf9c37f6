"""The search for a schedule of faults that breaks a swarm."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from statistics import median_high
from typing import Any, cast

from swarmrig.api.agent import Agent
from swarmrig.api.faults import FaultKind
from swarmrig.errors import AgentFailure, BadInput, RigFailure, suggest
from swarmrig.files.toml_writing import toml_text
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.scenario.fault_table import KINDS
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.migration import SCENARIO_FORMAT
from swarmrig.scenario.schema import Scenario
from swarmrig.study.design import MAX_RUNS, seed_range
from swarmrig.study.hunting.cases import DrawOptions, Failure, draw_case, failure_of, fly_case, own_faults
from swarmrig.study.hunting.fairness import Baseline
from swarmrig.study.hunting.shrinking import Shrinker
from swarmrig.study.requirement import Requirement
from swarmrig.study.sources import with_paths
from swarmrig.study.sweep import Progress
from swarmrig.study.trial import METRICS, Row, Trial, brief, error_row, fly, row_from
from swarmrig.study.workers import Workers, in_order
from swarmrig.study.workers.pool import Pool

FAILURE_FILE = "failure.toml"
MOST_FAULTS = 100

_BASELINE_RUNS = 5
_BARREN_CASES = 30


@dataclass
class Hunt:
    """The result of a hunt. Without a failure, only the counts are filled in."""

    cases: int = 0
    faults_drawn: Counter[str] = field(default_factory=Counter)
    failure: str | None = None
    seed: int | None = None
    """Of the case that failed."""
    faults_at_first: int | None = None
    scenario: Scenario | None = None
    """The smallest that fails in the same way, and `row` has its figures."""
    row: Row | None = None
    is_minimal: bool | None = None
    """False if shrinking ran out of time."""
    repeats: bool | None = None
    """False if the scenario did not fail again, as with an agent that reads a clock or the global `random`."""
    file: Path | None = None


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
    progress: Progress = lambda *_: None,
) -> Hunt:
    """Fly a random schedule of faults with each seed until one fails, and shrink it. `out` is a file for the result."""
    for option, value, most in (("cases", cases, MAX_RUNS), ("most-faults", most_faults, MOST_FAULTS)):
        if not 1 <= value <= most:
            raise BadInput(f"--{option} is {value}; accepted: 1 to {most:,}")
    if not (seconds > 0 and shrink_seconds >= 0):
        raise BadInput("--time must be more than 0 seconds, and --shrink-time 0 or more")
    trial = Trial.of(load_scenario(scenario, overrides, faults), {"strategy": agent} if agent else {})
    file = None if out is None else _unused(Path(out))
    seeds, requirement, chosen = seed_range(cases, first_seed), Requirement(require), fault_kinds(kinds)
    if not chosen:
        raise BadInput("no kind of fault is left to draw")
    with Pool(workers) as pool:
        hunter = _Hunter(pool, trial, requirement, progress)
        if found := hunter.try_calm(seeds[:_BASELINE_RUNS]) or hunter.search(seeds, chosen, most_faults, seconds):
            hunter.shrink(*found, shrink_seconds)
    if file and hunter.result.scenario:
        save(hunter.result, file)
    return hunter.result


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
        home.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    except OSError as error:
        raise RigFailure(f"cannot write {file}: {error.strerror}. The scenario is:\n{text}") from None
    result.file = file


def _unused(out: Path) -> Path:
    file = out if out.suffix == ".toml" else out / FAILURE_FILE
    if file.exists():
        raise BadInput(f"{file} exists, and nothing overwrites earlier results; name a new file")
    return file


class _Hunter:
    def __init__(self, workers: Workers, trial: Trial, requirement: Requirement, progress: Progress) -> None:
        self._workers, self._trial, self._requirement, self._progress = workers, trial, requirement, progress
        self._baseline = Baseline(1, False)
        self._figures: set[str] = set()
        self.result = Hunt()

    def try_calm(self, seeds: range) -> tuple[Trial, Row, Failure] | None:
        """A few runs as the scenario stands: they may fail already, and they show when faults can matter."""
        rows = []
        for trial, job in in_order(self._workers, fly, (self._trial.changed(seed=seed) for seed in seeds), len(seeds)):
            rows.append(row := row_from(job))
            self._figures.update(row)
            self._baseline = Baseline(
                max(median_high(each.get("ticks", 1) for each in rows), 1),
                any(each.get("ground_contact") for each in rows),
            )
            case = self._workers.submit(draw_case, trial, None).result()
            if failure := failure_of(row, self._requirement):
                return case, row, failure
        # A metric may first appear under a fault, so only a likely misspelling is refused this early.
        if any(get_close_matches(name, self._figures, cutoff=0.85) for name in self._unseen()):
            self._check_names()
        return None

    def search(
        self, seeds: range, kinds: list[FaultKind], most_faults: int, seconds: float
    ) -> tuple[Trial, Row, Failure] | None:
        options, deadline, result = (
            DrawOptions(self._baseline, kinds, most_faults),
            time.monotonic() + seconds,
            self.result,
        )
        own_kinds = Counter[str](fault.kind for fault in self._trial.scenario.faults)
        cases = ((self._trial.changed(seed=seed), options) for seed in seeds)
        for (trial, _), job in in_order(self._workers, fly_case, cases, 4 * self._workers.width):
            try:
                faults, row = job.result()
            except AgentFailure as error:
                faults, row = (), error_row(error)
            result.cases += 1
            result.faults_drawn += Counter[str](fault.kind for fault in faults if fault.probability != 0) - own_kinds
            self._figures.update(row)
            self._progress("cases", result.cases, len(seeds))
            if failure := failure_of(row, self._requirement):
                return self._workers.submit(draw_case, trial, options).result(), row, failure
            if time.monotonic() > deadline or (result.cases >= _BARREN_CASES and not result.faults_drawn):
                break
        self._check_names()
        if not result.faults_drawn:
            raise BadInput("no fault of these kinds leaves this mission sure to be possible, so nothing was tried")
        return None

    def shrink(self, case: Trial, row: Row, failure: Failure, seconds: float) -> None:
        own = self._workers.submit(own_faults, self._trial.changed(seed=case.scenario.seed)).result()
        result = self.result
        shrinker = Shrinker(self._workers, self._baseline._replace(own_faults=own), self._requirement, seconds)
        result.seed, result.faults_at_first = case.scenario.seed, len(case.scenario.faults)
        case, row = shrinker.shrink(case, row, failure, lambda tried: self._progress("shrinking", tried, None))
        again = row_from(self._workers.submit(fly, case))
        repeat = failure_of(again, self._requirement)
        result.failure = (failure_of(row, self._requirement) or failure).detail
        result.repeats = repeat is not None and repeat.kind == failure.kind
        result.scenario, result.is_minimal = case.scenario, not shrinker.is_cut_short
        result.row = {name: value for name, value in row.items() if name != METRICS}

    def _unseen(self) -> list[str]:
        return [name for name in self._requirement.figures if name not in self._figures]

    def _check_names(self) -> None:
        self._requirement.check_names(sorted(self._figures - {METRICS, "outcome", "digest", "flaw"}))
