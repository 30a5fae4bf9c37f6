"""Starts the workers that a command's options ask for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from swarmrig.errors import BadInput
from swarmrig.study.trial import Trial
from swarmrig.study.workers import Workers
from swarmrig.study.workers.pool import Pool


@contextmanager
def start_workers(trials: Sequence[Trial], workers: int | None, cluster: str | None) -> Iterator[Workers]:
    """A cluster is sent the files that `trials` need. Jobs may then take any trial that needs no others."""
    if cluster is None:
        with Pool(workers) as pool:
            yield pool
        return
    if workers is not None:
        raise BadInput("--workers cannot go with --cluster, where every thread of every Dask worker is used")
    try:
        from swarmrig.study.workers.cluster import dask_workers
    except ModuleNotFoundError:
        raise BadInput("--cluster needs Dask: in a clone of Swarmrig, pip install '.[cluster]'") from None
    with dask_workers(cluster, trials) as running:
        yield running
