"""The parent of every process that Swarmrig starts, and the one that clears up: nodes, brokers, workers and views.

It imports what a vehicle needs once and forks, so that a hundred start in a second and share their memory. It is a
program of its own, so the user's script is never imported again. When the launcher goes, however it goes, this process
kills its children, stopped ones too, and removes the run's private folder.
"""

import ctypes
import gc
import os
import select
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pkgutil import resolve_name
from typing import Any

from setproctitle import setproctitle, setthreadtitle

from swarmrig.caches import YOUNG_OBJECTS
from swarmrig.files.pipes import outlive_readers

_PR_SET_PDEATHSIG = 1  # from linux/prctl.h


class _Server:
    def __init__(self, launcher: Connection, folder: str) -> None:
        self._launcher, self._folder = launcher, folder
        self._pid, self._launcher_pid = os.getpid(), os.getppid()
        self._names: dict[int, str] = {}
        self._alarm = os.pipe()
        os.set_blocking(self._alarm[1], False)
        signal.set_wakeup_fd(self._alarm[1], warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _ENDING:
            signal.signal(number, lambda *_: sys.exit())

    def serve(self) -> Callable[[], None]:
        """Returns only in a child, with what it is to run."""
        try:
            while os.getppid() == self._launcher_pid:
                ready, _, _ = select.select([self._launcher.fileno(), self._alarm[0]], [], [], 1.0)
                if self._alarm[0] in ready:
                    os.read(self._alarm[0], 4096)
                    self._report()
                if self._launcher.fileno() in ready:
                    verb, *arguments = self._launcher.recv()
                    if job := getattr(self, verb)(*arguments):
                        return job
        except (EOFError, ConnectionError):
            pass
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            if os.getpid() == self._pid:
                self.finish()
        raise SystemExit

    def preload(self, module: str) -> None:
        with suppress(Exception):  # the child that needs it meets the same error, and reports it as its own
            import_module(module)

    def call(self, target: str, arguments: Sequence[Any]) -> None:
        resolve_name(target)(*arguments)

    def start(
        self, name: str, title: str, target: str, arguments: Sequence[Any], handles: int
    ) -> Callable[[], None] | None:
        descriptors = [recv_handle(self._launcher) for _ in range(handles)]
        gc.freeze()  # or each child's first collection would write to, and so copy, every page
        if pid := os.fork():
            self._names[pid] = name
            for descriptor in descriptors:
                os.close(descriptor)
            return None
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, *_ENDING):
            signal.signal(number, signal.SIG_DFL)
        self._launcher.close()
        for end in self._alarm:
            os.close(end)
        _end_with_parent(signal.SIGKILL)
        if os.getppid() != self._pid:
            os._exit(1)
        outlive_readers()
        setproctitle(title)
        setthreadtitle(name)  # what `top` shows
        return partial(self.call, target, (*descriptors, *arguments))

    def end_with_launcher(self) -> None:
        """At once, even in the middle of a long first compilation."""
        _end_with_parent(signal.SIGTERM)

    def send_signal(self, name: str, number: int) -> None:
        for pid in (pid for pid, own in self._names.items() if own == name):
            os.kill(pid, number)

    def finish(self) -> None:
        for number in _ENDING:
            signal.signal(number, signal.SIG_IGN)
        for pid in self._names:
            os.kill(pid, signal.SIGKILL)
        for pid in self._names:
            os.waitpid(pid, 0)
        shutil.rmtree(self._folder, ignore_errors=True)
        os.killpg(self._pid, signal.SIGKILL)  # the group is this process and whatever the agents have started

    def _report(self) -> None:
        while self._names:
            pid, status = os.waitpid(-1, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
            if not pid:
                return
            if os.WIFSTOPPED(status) or os.WIFCONTINUED(status):
                self._launcher.send((self._names[pid], "stopped" if os.WIFSTOPPED(status) else "running"))
            else:
                self._launcher.send((self._names.pop(pid), os.waitstatus_to_exitcode(status)))


_ENDING = signal.SIGTERM, signal.SIGINT, signal.SIGHUP


def _end_with_parent(number: signal.Signals) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)


if __name__ == "__main__":
    gc.set_threshold(YOUNG_OBJECTS)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # a killed agent's prints are not lost
    _Server(Connection(int(sys.argv[1])), sys.argv[2]).serve()()
