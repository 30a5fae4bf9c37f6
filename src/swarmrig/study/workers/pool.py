"""Worker processes on this machine, forked by the same supervisor as a run's nodes.

The standard library's pools would not do: they import the caller's script again, one dead worker fails every job,
and a worker that hangs in C outlives its parent.
"""

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Pipe, wait
from tempfile import TemporaryFile
from typing import Any, NamedTuple, Self, TypeVar

from swarmrig.api.heartbeat import HEARTBEAT_BYTES, Heartbeat
from swarmrig.errors import AgentFailure, BadInput, RigFailure
from swarmrig.sim.processes.supervisor import Supervisor

Result = TypeVar("Result")
MAX_WORKERS = 1024
_GRACE_S = 4.0  # the watchdog acts within a second of the limit, and can say where the code was
_CHECK_EVERY_S = 0.5


class _Job(NamedTuple):
    future: "Future[Any]"
    call: bytes
    retried: bool = False


class _Worker:
    def __init__(self, supervisor: Supervisor, name: str) -> None:
        self.link, far_end = Pipe()
        with far_end, TemporaryFile(dir=supervisor.folder) as memory:
            memory.truncate(HEARTBEAT_BYTES)
            self.heartbeat, handles = Heartbeat(memory.fileno()), (far_end.fileno(), memory.fileno())
            supervisor.start(name, "swarmrig worker", "swarmrig.study.workers.worker:main", handles=handles)
        self.job: _Job | None = None
        self.has_hung = False


class Pool:
    """Worker processes. A job whose process dies or hangs raises `AgentFailure`, and no other job is touched."""

    def __init__(self, width: int | None = None) -> None:
        if width is not None and not 1 <= width <= MAX_WORKERS:
            raise BadInput(f"--workers is {width}; accepted: 1 to {MAX_WORKERS}")
        self.width = width or _cores()
        # An agent that walks a set of names then does so alike in every worker.
        self._supervisor = Supervisor({"PYTHONHASHSEED": "0"})
        self._supervisor.prepare("swarmrig.study.worker_job:warm_up")
        self._workers: dict[str, _Worker] = {}
        self._queue, self._numbers, self._lock = deque[_Job](), count(1), threading.Lock()
        self._woken, self._wake = os.pipe()
        os.set_blocking(self._wake, False)
        self.is_broken = False
        self._manager = threading.Thread(target=self._manage, daemon=True)
        self._manager.start()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        job = _Job(Future(), pickle.dumps((function, arguments)))
        with self._lock, suppress(BlockingIOError):
            if self.is_broken:
                raise _broken()
            self._queue.append(job)
            os.write(self._wake, b".")
        return job.future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._supervisor:
            self._supervisor.interrupt()
            self._manager.join(_GRACE_S)
        self._manager.join()
        os.close(self._woken)
        os.close(self._wake)

    def _manage(self) -> None:
        try:
            with suppress(RigFailure, OSError):  # the fork server has ended, as it does when the pool is closed
                while True:
                    self._hand_out()
                    self._collect()
        finally:
            with self._lock:
                self.is_broken = True
            for job in filter(None, (*self._queue, *(worker.job for worker in self._workers.values()))):
                job.future.set_exception(_broken())
            for worker in self._workers.values():
                worker.link.close()

    def _hand_out(self) -> None:
        while self._queue:
            worker = next((each for each in self._workers.values() if not (each.job or each.link.closed)), None)
            if worker is None and len(self._workers) == self.width:
                return
            if worker is None:
                name = f"worker{next(self._numbers)}"
                worker = self._workers[name] = _Worker(self._supervisor, name)
            worker.job = self._queue.popleft()
            with suppress(OSError):  # its death is reported by the supervisor
                worker.link.send_bytes(worker.job.call)

    def _collect(self) -> None:
        links = [worker.link for worker in self._workers.values() if not worker.link.closed]
        ready = wait([self._woken, self._supervisor.fileno(), *links], _CHECK_EVERY_S)
        if self._woken in ready:
            os.read(self._woken, 4096)
        for name, worker in self._workers.items():
            if worker.link in ready:
                self._take_answer(worker)
            elif not worker.has_hung and time.monotonic() > worker.heartbeat.read()[0] + _GRACE_S:
                worker.has_hung = True
                self._supervisor.send_signal(name, signal.SIGKILL)
        for name, how in self._supervisor.ended() if self._supervisor.fileno() in ready else ():
            self._replace(self._workers.pop(name), how)

    def _take_answer(self, worker: _Worker) -> None:
        try:
            succeeded, value = worker.link.recv()
        except (EOFError, OSError):
            worker.link.close()
            return
        job, worker.job = worker.job, None
        assert job
        (job.future.set_result if succeeded else job.future.set_exception)(value)

    def _replace(self, worker: _Worker, how: str) -> None:
        worker.link.close()
        if job := worker.job:
            if not (worker.has_hung or job.retried):  # it may have been killed from outside
                self._queue.appendleft(job._replace(retried=True))
                return
            _, tick, culprit = worker.heartbeat.read()
            hang = "it did not return within step_timeout_s, and was killed"
            job.future.set_exception(AgentFailure(culprit, tick, hang if worker.has_hung else f"its process {how}"))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _broken() -> RigFailure:
    return RigFailure("the process that keeps the study's workers has ended")
