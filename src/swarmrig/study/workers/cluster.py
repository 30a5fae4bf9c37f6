"""A study on Dask distributed.

The user's files go to each Dask worker once, and are laid out under its scratch folder as they lie here. Dask runs
tasks on threads, where a crash would take the worker down, so each task hands its run to a `Pool` beside the worker.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from distributed import Client, KilledWorker, get_worker
from distributed.client import ClosedClientError

from swarmrig.errors import BadInput, RigFailure
from swarmrig.scenario.loading import load_scenario
from swarmrig.study.sources import Sources, module_home, rig_fingerprint, with_paths
from swarmrig.study.trial import Trial
from swarmrig.study.workers.pool import Pool

Result = TypeVar("Result")

_CONNECT_S = 10
_LEAST_WIDTH = 16  # keeps work queued for workers that join later


class _Upload(NamedTuple):
    name: str
    code: str
    files: dict[str, bytes]
    working_folder: str
    import_folders: list[str]


class _Cluster:
    def __init__(self, client: Client, trials: Sequence[Trial]) -> None:
        self.width = max(sum(client.nthreads().values()), _LEAST_WIDTH)
        self._executor = client.get_executor(pure=False)
        sources = Sources()
        for trial in trials:
            sources.fingerprint(trial)
        own = [path for path in sources.files if not _is_installed(path)]
        self._shipped = {*own, *(folder for path in own for folder in path.parents[:-1])}
        references = {name for trial in trials for name in trial.scenario.references.values()}
        homes = [home for home in map(module_home, sorted(references)) if home and not _is_installed(home)]
        contents = {os.path.normpath(path): path.read_bytes() for path in own}
        folders = [str(folder) for folder in (*(home.parent for home in homes), Path.cwd())]
        upload = _Upload(uuid4().hex, rig_fingerprint(), contents, str(Path.cwd()), folders)
        # As a task's result, not scattered: the scheduler can then make it again if the worker that held it dies.
        self._upload = client.submit(_Upload, *upload, pure=False)

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        job = _RemoteJob(function, _converted(arguments, Trial, self._portable))
        return self._executor.submit(_on_dask_worker, self._upload, job)

    def _portable(self, trial: Trial) -> "_PortableTrial":
        keys = with_paths(trial.scenario.to_plain(), lambda p: os.path.relpath(p) if p in self._shipped else str(p))
        return _PortableTrial(keys, trial.agent)


class _PortableTrial(NamedTuple):
    """A trial whose paths count from the working folder."""

    keys: dict[str, Any]
    agent: bytes | None

    def here(self) -> Trial:
        return Trial(load_scenario(self.keys), self.agent)


def _converted(value: Any, kind: type[Result], convert: Callable[[Result], Any]) -> Any:
    """With each `kind` converted, also inside plain tuples."""
    if type(value) is tuple:
        return tuple(_converted(item, kind, convert) for item in value)
    return convert(value) if isinstance(value, kind) else value


class _RemoteJob:
    """An object, so that Dask does not search the scenario for its own task keys."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments

    def run(self, working_folder: Path, import_folders: list[str]) -> Any:
        path = sys.path.copy()
        try:
            sys.path[:0] = import_folders
            with chdir(working_folder):
                return self.function(*_converted(self.arguments, _PortableTrial, _PortableTrial.here))
        finally:
            sys.path[:] = path


@contextmanager
def dask_workers(address: str, trials: Sequence[Trial]) -> Iterator[_Cluster]:
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"--cluster {address}: no Dask scheduler answers there ({error})") from None
    try:
        if not client.nthreads():
            print(f"swarmrig: waiting for a worker to join {address}", file=sys.stderr)
        yield _Cluster(client, trials)
    except (CancelledError, ClosedClientError, KilledWorker, OSError) as error:
        raise RigFailure(
            f"the cluster failed ({error!r}); give the same command again, which resumes a sweep"
        ) from None
    finally:
        client.close()


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


_POOLS: dict[str, Pool] = {}
_SETTING_UP = threading.Lock()


def _on_dask_worker(upload: _Upload, job: _RemoteJob) -> Any:
    worker = get_worker()
    if upload.code != rig_fingerprint():
        raise BadInput(f"the Dask worker {worker.address} has another version of Swarmrig; install the same on all")
    root = Path(worker.local_directory, f"swarmrig-{upload.name}")

    def there(path: str) -> Path:
        return root / path.lstrip("/")

    with _SETTING_UP:
        if worker.id not in _POOLS or _POOLS[worker.id].is_broken:
            _POOLS[worker.id] = Pool(worker.state.nthreads)
        if not root.exists():
            there(upload.working_folder).mkdir(parents=True)
            for path, content in upload.files.items():
                there(path).parent.mkdir(parents=True, exist_ok=True)
                there(path).write_bytes(content)
    import_folders = [str(there(folder)) for folder in upload.import_folders]
    return _POOLS[worker.id].submit(job.run, there(upload.working_folder), import_folders).result()
