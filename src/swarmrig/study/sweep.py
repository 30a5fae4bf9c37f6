"""Every combination of some settings, flown over the same seeds."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from swarmrig.api.agent import Agent
from swarmrig.errors import BadInput, suggest
from swarmrig.scenario.loading import ScenarioSource, lowered_key
from swarmrig.study.design import CASE, Design, design, seed_range, study_scenario
from swarmrig.study.findings import cautions, impossible_cells, refuse_unread
from swarmrig.study.journal import MANIFEST_FILE, Journal
from swarmrig.study.results import Results
from swarmrig.study.study_file import StudyFile, read_study
from swarmrig.study.trial import Row, fly, row_from
from swarmrig.study.workers import Workers, as_finished
from swarmrig.study.workers.starting import start_workers

Progress = Callable[[str, int, int | None], None]
"""Is given what is being done, how much of it is, and out of how much if that is known."""


class SettingRefused(BadInput):
    """A setting's scenario or agent would not start. `number` is its place in the design."""

    number: int


def sweep(
    scenario: ScenarioSource = "standard",
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    seeds: int | None = None,
    first_seed: int | None = None,
    cases: Mapping[str, Mapping[str, Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    faults: Iterable[str] = (),
    agent: type[Agent] | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> list[Row]:
    """Fly a study of a scenario, or a study file, and return a row for each run, ready for `pandas.DataFrame`.

    `cases` names sets of overrides that go together. `agent`, or a value of `vary["strategy"]`, may be a class.
    With `out`, the results and the report are kept in that folder, and the study can be resumed there.
    """
    given = {"vary": vary, "seeds": seeds, "first_seed": first_seed, "cases": cases, "set": overrides}
    plan = plan_study(scenario, given, faults, agent)
    with journal_in(out, plan) as journal:
        with workers_for(plan, workers, cluster) as running:
            fly_grid(journal, running)
        results = Results(journal.design, journal.runs()) if out is None else publish(journal)
        refuse_unread(results)
        for line in (*impossible_cells(journal.design), *cautions(results)):
            logging.getLogger("swarmrig").warning("swarmrig: %s", line)
        return list(journal.rows())


def plan_study(
    source: ScenarioSource, given: Mapping[str, Any], faults: Iterable[str] = (), agent: type[Agent] | None = None
) -> Design:
    """`given` holds a study file's keys, which add to the file's tables and replace its other values."""
    study, folder = StudyFile(), Path()
    if written := read_study(source):
        study, folder = written
        source = study.scenario
    keys = dict(study)
    for name, value in given.items():
        if value is not None:
            keys[name] = keys[name] | dict(value) if isinstance(keys[name], dict) else value
    base = study_scenario(source, keys["set"], faults)
    if keys["seeds"] is None:
        raise BadInput("say how many seeds each setting is to fly, such as --seeds 50")
    in_every_case = [set(map(lowered_key, case)) for case in keys["cases"].values()] or [set()]
    replaced = {*map(lowered_key, keys["vary"]), *set.intersection(*in_every_case)}
    if idle := replaced.intersection(map(lowered_key, given.get("set") or ())):
        raise BadInput(f"--set {min(idle)} would have no effect, as the study varies that key; give --vary instead")
    seeds = seed_range(keys["seeds"], keys["first_seed"])
    from_file = {*study.vary, *[CASE] * bool(study.cases)} - {*(given.get("vary") or ())}
    plan = design(base, keys["vary"], seeds, keys["cases"], agent, dict.fromkeys(map(lowered_key, from_file), folder))
    compare = keys["compare"] and lowered_key(keys["compare"])
    if compare not in (None, *plan.keys):
        raise BadInput(f"--compare {compare}: that is no varied key; {suggest(compare, plan.keys)}")
    if compare and len(plan.values(compare)) < 2:
        raise BadInput(f"--compare {compare}: that key has one value, so there is nothing to compare")
    is_missions_own = not keys["rank_by"] or plan.rank_by == f"-{keys['rank_by']}"  # it has said that more is better
    rank_by = plan.rank_by if is_missions_own else keys["rank_by"]
    return replace(plan, compare=compare, rank_by=rank_by, shown=keys["show"])


def publish(journal: Journal, finding: Sequence[str] = ()) -> Results:
    """Write results.csv, the tests, the figures and the report, from the runs so far."""
    from swarmrig.study.report.page import write_report  # matplotlib is slow to import

    journal.write_results()
    results = Results(journal.design, journal.runs())
    write_report(journal, results, finding)
    return results


@contextmanager
def journal_in(folder: str | Path | None, plan: Design) -> Iterator[Journal]:
    """Without a folder, one that is gone afterwards."""
    if folder is None:
        with TemporaryDirectory(prefix="swarmrig-") as scratch, Journal(Path(scratch), plan) as journal:
            yield journal
        return
    with Journal(Path(folder), plan) as journal:
        try:
            yield journal
        except BadInput:
            if (
                journal.is_new
                and (Path(folder) / MANIFEST_FILE).exists()
                and next(journal.missing(), (0, None))[1] == plan.seeds[0]
            ):
                journal.discard()
            raise


def workers_for(plan: Design, workers: int | None, cluster: str | None) -> AbstractContextManager[Workers]:
    return start_workers([setting.trial for setting in plan.settings], workers, cluster)


def fly_grid(journal: Journal, workers: Workers, progress: Progress | None = None) -> None:
    """Fly what is missing. A grid goes on without a cell that turns out to be impossible."""
    while True:
        try:
            return fly_missing(journal, workers, progress)
        except SettingRefused as refusal:
            plan, rest = journal.design, journal.design.without(refusal.number, str(refusal))
            if not plan.is_grid or (
                "strategy" in plan.keys and len(rest.values("strategy")) < len(plan.values("strategy"))
            ):
                raise  # a strategy that flies nowhere is a mistake, such as a misspelt file
            journal.take_up(rest)


def fly_missing(journal: Journal, workers: Workers, progress: Progress | None = None) -> None:
    plan = journal.design
    trials = (((number, seed), plan.settings[number].trial.changed(seed=seed)) for number, seed in journal.missing())
    for (number, seed), job in as_finished(workers, fly, trials):
        try:
            row = row_from(job)
        except BadInput as error:
            refusal = SettingRefused(str(error))
            refusal.number = number
            raise refusal from None
        journal.add(number, seed, row)
        if progress:
            progress("runs", journal.flown, plan.runs)
