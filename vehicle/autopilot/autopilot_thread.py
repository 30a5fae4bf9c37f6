"""The thread that talks to the autopilot, so that no agent, broker or disk can hold up the stream of targets."""

import select
import threading
import time

from swarmrig.node.field_config import FieldConfig
from swarmrig.vehicle.autopilot.background import Background
from swarmrig.vehicle.autopilot.commander import Commander
from swarmrig.vehicle.autopilot.mavlink import STALE_FIX_S, MavlinkReader, MavlinkWriter
from swarmrig.vehicle.autopilot.ports import Port
from swarmrig.vehicle.autopilot.preflight import Preflight

_TARGET_EVERY_S = 0.1  # PX4 leaves Offboard below 2 Hz
_SHORTEST_PERIOD_S = 0.025


class AutopilotThread(Background):
    """A board's end of the wire to its autopilot. Hold `lock` while using `commander`, `reader` or `preflight`."""

    def __init__(self, config: FieldConfig, port: Port) -> None:
        super().__init__()
        assert config.aircraft
        self._port, self._writer = port, MavlinkWriter(config.aircraft.system_id, port.write)
        self._period_s = max(_TARGET_EVERY_S / config.speed, _SHORTEST_PERIOD_S)
        self.preflight = Preflight(config, self._writer)
        self.reader = MavlinkReader(config.aircraft.system_id, self.preflight.hear)
        self.commander, self.lock = Commander(config), threading.Lock()
        self._greet_at, self._was_heard = 0.0, False

    def gps_time(self) -> float | None:
        """Unix time. It runs on through a lost fix, and owes nothing to the board's own date."""
        offset_s = self.reader.gps_offset_s
        return None if offset_s is None else time.monotonic() + offset_s

    def steer(self, now: float) -> None:
        """Act on what has been read so far."""
        with self.lock:
            status = self.reader.status(now)
            self.preflight.keep_going(status, now)
            command = self.commander.steer(status, now)
        if command == "stop":
            self._writer.stop(now)
        elif command:
            self._writer.target(command, status, now)
        if now >= self._greet_at or status.is_heard > self._was_heard:
            self._writer.heartbeat()
            for kind, interval_s in self.reader.overdue(now) if status.is_heard else ():
                self._writer.ask_for(kind, interval_s)
            self._greet_at, self._was_heard = now + 1, status.is_heard

    def _work(self) -> None:
        steer_at = now = time.monotonic()
        while not self._over.is_set():
            select.select([self._port], [], [], max(steer_at - time.monotonic(), 0))
            before, now = now, time.monotonic()
            # What queued up while this process was stalled is as old as the stall.
            is_backlog = now - before > STALE_FIX_S
            with self.lock:
                self._read(before if is_backlog else now, is_backlog)
            if now >= steer_at:
                steer_at = now + self._period_s
                self.steer(now)

    def _read(self, now: float, is_backlog: bool) -> None:
        """Until nothing is waiting, but not for ever on a flooded link."""
        deadline = time.monotonic() + _TARGET_EVERY_S
        while time.monotonic() < deadline and (data := self._port.read()):
            if self.reader.feed(data, now, is_backlog):
                self._port.reply_there()
