"""The thread that talks to the autopilot, so that no agent, broker or disk can hold up the stream of targets."""

import logging
import select
import threading
import time

from swarmrig.vehicle.autopilot.background import Background
from swarmrig.vehicle.autopilot.guidance import Guidance, Phase
from swarmrig.vehicle.autopilot.mavlink import STALE_FIX_S, MavlinkReader, MavlinkWriter
from swarmrig.vehicle.autopilot.ports import Port

_TARGET_EVERY_S = 0.1  # PX4 leaves Offboard below 2 Hz
_LOOK_EVERY_S = 0.02
_log = logging.getLogger("swarmrig")


class AutopilotThread(Background):
    """Hold `lock` while using `guidance`."""

    def __init__(self, name: str, port: Port, system: int, guidance: Guidance) -> None:
        super().__init__()
        self._name, self._port, self._system = name, port, system
        self._reader, self._writer = MavlinkReader(system), MavlinkWriter(system, port.write)
        self.guidance, self.lock = guidance, threading.Lock()
        self._strangers: set[int] = set()

    def gps_time(self) -> float | None:
        """Unix time. It runs on through a lost fix, and owes nothing to the board's own date."""
        offset_s = self._reader.gps_offset_s
        return None if offset_s is None else time.monotonic() + offset_s

    def _work(self) -> None:
        greet_at = repeat_at = 0.0
        sent, was_heard, now = None, False, time.monotonic()
        while not self._over.is_set():
            select.select([self._port], [], [], _LOOK_EVERY_S)
            before, now = now, time.monotonic()
            # What queued up while this process was stalled is as old as the stall.
            is_backlog = now - before > STALE_FIX_S
            self._read(before if is_backlog else now, is_backlog)
            with self.lock:
                target = self.guidance.steer(status := self._reader.status(now))
            if target and (now >= repeat_at or (target != sent and self.guidance.phase == Phase.FLYING)):
                self._writer.target(target, now)
                sent, repeat_at = target, now + _TARGET_EVERY_S
            if now >= greet_at or status.is_heard > was_heard:
                self._greet(self._reader.overdue(now) if status.is_heard else None)
                greet_at, was_heard = now + 1, status.is_heard

    def _read(self, now: float, is_backlog: bool) -> None:
        """Until nothing is waiting, but not for ever on a flooded link."""
        deadline = time.monotonic() + _TARGET_EVERY_S
        while time.monotonic() < deadline and (data := self._port.read()):
            if self._reader.feed(data, now, is_backlog):
                self._port.reply_there()

    def _greet(self, overdue: list[int] | None) -> None:
        self._writer.heartbeat()
        for kind in overdue or ():
            self._writer.ask_for(kind)
        if overdue is None and self._strangers != (heard := self._reader.other_autopilots):
            self._strangers = set(heard)
            _log.warning(
                "%s hears systems %s, but its own is %d (--system-id)", self._name, sorted(heard), self._system
            )
