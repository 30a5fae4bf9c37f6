"""Worker processes on this machine.

The standard library's pools would not do: they import the caller's script again, one dead worker fails every job,
and a worker that hangs in C outlives its parent. `keeper.py` is the other end of this.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing import Pipe
from typing import Any, Self, TypeVar

from swarmrig.errors import BadInput, RigFailure

Result = TypeVar("Result")

MAX_WORKERS = 1024


class Pool:
    """A job whose process dies or hangs raises `WorkerLost`, and no other job is touched."""

    def __init__(self, width: int | None = None) -> None:
        if width is not None and not 1 <= width <= MAX_WORKERS:
            raise BadInput(f"--workers is {width}; accepted: 1 to {MAX_WORKERS}")
        self.width = width or _cores()
        self._link, far_end = Pipe()
        settings = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONHASHSEED": "0",  # an agent that walks a set of names then does so alike in every worker
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._keeper = subprocess.Popen(
            [sys.executable, "-P", "-m", "swarmrig.study.workers.keeper", str(far_end.fileno()), str(self.width)],
            stdin=subprocess.PIPE,
            stdout=2,
            env=os.environ | settings,
            pass_fds=[far_end.fileno()],
            process_group=0,
        )
        far_end.close()
        self._futures: dict[int, Future[Any]] = {}
        self._numbers, self._sending = count(), threading.Lock()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def is_broken(self) -> bool:
        return not self._listener.is_alive()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        future = Future[Result]()
        with self._sending:
            self._futures[number := next(self._numbers)] = future
            try:
                self._link.send((number, pickle.dumps((function, arguments))))
            except OSError:
                raise _broken() from None
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, signal.SIGKILL)
        self._keeper.communicate()
        self._listener.join()
        self._link.close()

    def _listen(self) -> None:
        try:
            while True:
                number, answer = self._link.recv()
                succeeded, value = pickle.loads(answer)
                future = self._futures.pop(number)
                (future.set_result if succeeded else future.set_exception)(value)
        except (EOFError, OSError):
            pass
        finally:
            while self._futures:
                self._futures.popitem()[1].set_exception(_broken())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _broken() -> RigFailure:
    return RigFailure("the process that keeps the study's workers has ended")
