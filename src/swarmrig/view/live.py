"""The run's end of a live view. It feeds the server's process without ever waiting for it, and obeys the page."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from threading import Thread
from typing import Any

from swarmrig.errors import RigFailure
from swarmrig.recording.record import Summary, TickRecord, Watcher
from swarmrig.recording.tick_codec import TickEncoder
from swarmrig.scenario.setup import Setup
from swarmrig.sim.modes import RunOptions
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.sim.simulation import Simulation
from swarmrig.view.address import listen
from swarmrig.view.commands import ViewCommand
from swarmrig.view.interventions import Interventions

_SERVER = "view"
_LINGER_S = 5.0
"""After the run, the most that an open page is given to fetch what it lacks."""


class LiveView(Watcher):
    """A watcher, and a `between_ticks` that paces the run. To the server go ticks as bytes and states as dicts."""

    wants_beliefs = True

    def __init__(self, setup: Setup, options: RunOptions | None, paused: bool, url: str, pipe: Connection) -> None:
        self.url, self._pipe, self._encoder = url, pipe, TickEncoder()
        self._obeys, self._paces = options is not None, options is not None and options.mode != "realtime"
        speed = options.speed if options else None
        self._speed = speed if self._paces else speed or 1.0
        self._paused, self._steps, self._last_tick_at = paused, 0, -math.inf
        self._is_served, self._was_opened = True, False
        self._interventions = Interventions()
        self._outbox: SimpleQueue[Any] = SimpleQueue()
        self._outbox.put((setup.scenario, setup.profile))
        self._tell_control()
        self._sender = Thread(target=self._send_all, daemon=True)
        self._sender.start()

    def announce(self) -> None:
        print(f"Live view: {self.url}", flush=True)
        if self._paused:
            unpaced = " It is unpaced, so choose a speed first to watch it." * (self._paces and self._speed is None)
            print(f"The run waits until you press play there.{unpaced}", flush=True)
        elif self._paces and self._speed is None:
            print("The run is unpaced and may be over in seconds. To watch it, add --speed 2 or --paused.", flush=True)

    def watch(self, record: TickRecord) -> None:
        if self._is_served:
            self._outbox.put(self._encoder.encode(record))

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        self._outbox.put({"summary": dict(summary), "control": None})

    def show_table(self, table: Mapping[str, Any]) -> None:
        """Live telemetry, as `columns`, `rows` of texts, `alerts` with a flag for each row, and `messages`."""
        if self._is_served:
            self._outbox.put({"table": dict(table)})

    def between_ticks(self, simulation: Simulation) -> None:
        if not simulation.tick:  # only now is it sure that the run has started
            self.announce()
        while command := self._next_command(self._wait_s(simulation)):
            self._obey(command, simulation)
        self._steps, self._last_tick_at = max(self._steps - 1, 0), time.monotonic()

    def hang_up(self) -> bool:
        """Tell the server that nothing more will come. Returns whether a page may still want something from it."""
        self._outbox.put(None)
        while self._next_command(0):
            pass
        return self._was_opened

    def close(self) -> None:
        """Once the server is gone, so that the sender cannot be stuck."""
        self._outbox.put(None)
        self._sender.join()
        self._pipe.close()

    def _wait_s(self, simulation: Simulation) -> float | None:
        if self._paused:
            return 0 if self._steps else None
        if not (self._paces and self._speed):
            return 0
        return max(self._last_tick_at + simulation.setup.scenario.tick_s / self._speed - time.monotonic(), 0)

    def _next_command(self, wait_s: float | None) -> ViewCommand | None:
        if not self._is_served:
            time.sleep(wait_s or 0)
            return None
        try:
            command = self._pipe.recv() if self._pipe.poll(wait_s) else None
        except (EOFError, OSError):
            self._is_served = self._paused = False  # nobody is left to resume it
            return None
        self._was_opened |= command is not None
        return command

    def _obey(self, command: ViewCommand, simulation: Simulation) -> None:
        if command.do == "fault":
            self._outbox.put(self._interventions.add(command.fault, simulation))
        elif command.do == "speed":
            self._speed = command.speed if self._paces else self._speed
        elif command.do != "look":
            self._paused = command.do != "resume"
            self._steps = self._steps + 1 if command.do == "step" else 0
        self._tell_control()

    def _tell_control(self) -> None:
        control = {"paused": self._paused, "speed": self._speed, "paces": self._paces, "obeys": self._obeys}
        self._outbox.put({"control": control})

    def _send_all(self) -> None:
        with suppress(OSError):
            while (message := self._outbox.get()) is not None:
                self._pipe.send(message)
            self._pipe.send(None)


@contextmanager
def live_view(setup: Setup, options: RunOptions | None, *, paused: bool = False, port: int = 0) -> Iterator[LiveView]:
    """Serve a view of the run that is about to be launched, and print its address. No options, no controls."""
    address = listen(port)
    url, (pipe, far_end), supervisor = address.url, Pipe(), Supervisor()
    with address.listener, far_end:
        handles = far_end.fileno(), address.listener.fileno()
        supervisor.start(_SERVER, "swarmrig view", "swarmrig.view.live_server:main", address.token, handles=handles)
    view = LiveView(setup, options, paused, url, pipe)
    with closing(view), supervisor:
        if options is None:
            view.announce()
        yield view
        with suppress(RigFailure, KeyboardInterrupt):
            supervisor.wait_for([_SERVER], _LINGER_S if view.hang_up() else 0)
