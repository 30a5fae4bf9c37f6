"""The launcher's hold on its processes. They are all children of one fork server, which does as it is told here."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any, Self

from swarmrig.errors import RigFailure

_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1", "SPT_NOENV": "1"}  # the second keeps a title from overwriting /proc's environ
_CLEAR_UP_S = 10.0
_DESCRIPTORS = 4096  # the sim and the broker each hold one for every node, and many systems allow 256 or 1,024
_LONGEST_FOLDER = 70  # a Unix socket's path has room for about 100 bytes


class Supervisor:
    """Starts and signals child processes. It is a context manager: no process or file outlives it, however we end."""

    def __init__(self, environment: Mapping[str, str] = {}) -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _DESCRIPTORS:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(_DESCRIPTORS, hard) if hard > 0 else _DESCRIPTORS, hard))
        roomy = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        self.folder = Path(tempfile.mkdtemp(prefix="swarmrig-", dir=None if roomy else "/tmp")).absolute()
        """Private to this user, for sockets and secrets."""
        self.running: set[str] = set()
        self.stopped: set[str] = set()
        self._ends: list[tuple[str, int]] = []
        self._server, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.forkserver", str(theirs.fileno()), self.folder],
                stdin=subprocess.DEVNULL,
                env={**_DEFAULTS, **os.environ, **environment, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the launcher alone
            )
        if threading.current_thread() is threading.main_thread():  # Linux takes the end of this thread for ours
            self._send("end_with_launcher")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with suppress(EOFError, OSError):
                self.interrupt()
                self._server.send(("finish",))
                while self._server.poll(_CLEAR_UP_S):
                    self._server.recv()
        finally:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # not yet waited for, so the number is still ours
            self._process.wait()
            self._server.close()
            shutil.rmtree(self.folder, ignore_errors=True)

    def interrupt(self) -> None:
        """End every process, whatever the fork server is busy with. Any thread may call this."""
        os.kill(self._process.pid, signal.SIGTERM)

    def fileno(self) -> int:
        """Readable when `ended` may have news."""
        return self._server.fileno()

    def preload(self, module: str) -> None:
        """Import it once, for all that start after this."""
        self._send("preload", module)

    def prepare(self, target: str, *arguments: Any) -> None:
        """Call `module:function` once, for all that start after this."""
        self._send("call", target, arguments)

    def start(self, name: str, title: str, target: str, *arguments: Any, handles: Sequence[int] = ()) -> None:
        """Call `module:function` in a new process, which `ps` shows as `title`.

        It gets its own copies of the file descriptors `handles`, in front of its other arguments.
        """
        self.running.add(name)
        self._send("start", name, title, target, arguments, len(handles))
        with suppress(OSError):  # the fork server's death is reported by the next call
            for handle in handles:
                send_handle(self._server, handle, self._process.pid)

    def send_signal(self, name: str, number: signal.Signals) -> None:
        self._send("send_signal", name, int(number))

    def kill(self, names: Collection[str]) -> None:
        """With SIGKILL. They are gone when this returns."""
        for name in names:
            self.send_signal(name, signal.SIGKILL)
        if not self.wait_for(names, _CLEAR_UP_S):
            raise RigFailure(f"{', '.join(self.running.intersection(names))} outlived SIGKILL")

    def wait_for(self, names: Collection[str], wait_s: float) -> bool:
        """Whether they have all ended in time. `ended` does not report them."""
        deadline = time.monotonic() + wait_s
        while not self.running.isdisjoint(names) and self._server.poll(max(deadline - time.monotonic(), 0)):
            self._receive()
        self._ends = [end for end in self._ends if end[0] not in names]
        return self.running.isdisjoint(names)

    def ended(self) -> list[tuple[str, str]]:
        """The processes that have ended unasked since the last call, and how."""
        while self._server.poll():
            self._receive()
        ends, self._ends = self._ends, []
        return [(name, _in_words(code) + self._last_words(name) * (code > 0)) for name, code in ends]

    def _last_words(self, name: str) -> str:
        """A process that is not to print may keep a log in the folder."""
        log = self.folder / f"{name}.log"
        return "\n" + log.read_text(errors="replace")[-500:].rstrip() if log.exists() else ""

    def _send(self, *message: Any) -> None:
        try:
            self._server.send(message)
        except OSError:
            raise RigFailure("the fork server has died") from None

    def _receive(self) -> None:
        try:
            name, state = self._server.recv()
        except (EOFError, OSError):
            raise RigFailure("the fork server has died") from None
        (self.stopped.add if state == "stopped" else self.stopped.discard)(name)
        if isinstance(state, int):
            self.running.discard(name)
            self._ends.append((name, state))


def _in_words(code: int) -> str:
    return f"exited with status {code}" if code >= 0 else f"was ended by signal {-code} ({signal.strsignal(-code)})"
