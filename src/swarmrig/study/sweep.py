"""Every combination of some settings, flown over the same seeds."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from swarmrig.core.agent import Agent
from swarmrig.core.errors import BadInput
from swarmrig.formats.loading import ScenarioSource, load_scenario
from swarmrig.study.design import Design, design, seed_range
from swarmrig.study.journal import Journal
from swarmrig.study.trial import Row, fly, row_from
from swarmrig.study.workers import Workers, as_finished
from swarmrig.study.workers.pool import Pool

Progress = Callable[[int, int], None]
"""Is given how many runs are done, and of how many."""


def sweep(
    scenario: ScenarioSource = "standard",
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    seeds: int,
    first_seed: int = 1,
    cases: Mapping[str, Mapping[str, Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    faults: Iterable[str] = (),
    agent: type[Agent] | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> list[Row]:
    """Fly the study and return a row for each run, ready for `pandas.DataFrame`.

    `cases` names sets of overrides that go together. `agent`, or a value of `vary["strategy"]`, may be a class.
    With `out`, the results and the report are kept in that folder, and the study can be resumed there.
    """
    plan = design(load_scenario(scenario, overrides, faults), vary or {}, seed_range(seeds, first_seed), cases, agent)
    with journal_in(out, plan) as journal:
        with hire(journal, workers, cluster) as hired:
            fly_missing(journal, hired)
        if out is not None:
            from swarmrig.study.report import publish  # matplotlib is slow to import

            publish(journal)
        return list(journal.rows())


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
            if journal.is_new and next(journal.missing(), (0, None))[1] == plan.seeds[0]:
                journal.discard()
            raise


@contextmanager
def hire(journal: Journal, workers: int | None, cluster: str | None) -> Iterator[Workers]:
    if cluster is None:
        with Pool(workers) as pool:
            yield pool
        return
    if workers is not None:
        raise BadInput("--workers cannot go with --cluster, where every thread of every Dask worker is used")
    try:
        from swarmrig.study.workers.cluster import dask_workers
    except ModuleNotFoundError:
        raise BadInput("--cluster needs Dask: pip install 'swarmrig[cluster]'") from None
    with dask_workers(cluster, journal.sources.files, [setting.trial for setting in journal.design.settings]) as hired:
        yield hired


def fly_missing(journal: Journal, workers: Workers, progress: Progress | None = None) -> None:
    plan = journal.design
    trials = (((number, seed), plan.settings[number].trial.changed(seed=seed)) for number, seed in journal.missing())
    for (number, seed), job in as_finished(workers, fly, trials):
        journal.add(number, seed, row_from(plan.settings[number].trial, job))
        if progress:
            progress(journal.flown, plan.runs)
