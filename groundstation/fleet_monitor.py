"""What the operator is told of the fleet in the field: lines as things change, and a table for the live page."""

import logging
import math
from typing import Any

from swarmrig.node.field_config import FieldConfig
from swarmrig.node.reports import VehicleReport

SILENT_S = 3.0
"""Seven missed reports. A vehicle is then out of touch."""
_COLUMNS = "Vehicle", "Doing", "Mode", "Battery", "GPS", "Estimator", "Height", "Link age", "Nearest"
_MESSAGES = 8
_log = logging.getLogger("swarmrig")


class FleetMonitor:
    """The latest report of each vehicle. Times are monotonic seconds."""

    def __init__(self, config: FieldConfig) -> None:
        self._names = [vehicle.name for vehicle in config.briefing.mission.fleet]
        self.reports: dict[str, VehicleReport] = {}
        self._heard_at: dict[str, float] = {}
        self._said: dict[str, str] = {}
        self._messages: list[str] = []

    def note(self, name: str, report: VehicleReport, at: float) -> None:
        known = self.reports[name].telemetry.messages if name in self.reports else ()
        self.reports[name], self._heard_at[name] = report, at
        for message in report.telemetry.messages:
            if message not in known:
                self.warn(f"{name}'s autopilot: {message[1]}")
        self._say(name, report.doing)

    def warn(self, words: str) -> None:
        _log.warning("%s", words)
        self._messages = [*self._messages, words][-_MESSAGES:]

    def in_touch(self, now: float) -> dict[str, VehicleReport]:
        fleet = {name: report for name, report in self.reports.items() if now - self._heard_at[name] <= SILENT_S}
        for name in self.reports.keys() - fleet.keys():
            self._say(name, "out of touch")
        return fleet

    def table(self, now: float) -> dict[str, Any]:
        fleet = self.in_touch(now)
        alerts = [name not in fleet or fleet[name].is_out for name in self._names]
        rows = [self._row(name, now) for name in self._names]
        return {"columns": _COLUMNS, "rows": rows, "alerts": alerts, "messages": self._messages}

    def _say(self, name: str, doing: str) -> None:
        if doing != self._said.get(name):
            self._said[name] = doing
            _log.info("%s: %s", name, doing)

    def _row(self, name: str, now: float) -> list[str]:
        if not (report := self.reports.get(name)):
            return [name, "not heard yet", *[""] * (len(_COLUMNS) - 2)]
        mode, percent, volts, has_fix, satellites, doubt, _ = report.telemetry
        battery = [f"{percent}%"] * (percent is not None) + ([f"{volts:.1f} V"] if volts else [])
        gps = ("3D" if has_fix else "no fix") + f", {satellites} satellites" * (satellites is not None)
        height = f"{report.track.position_m[2]:.1f} m" if report.track else ""
        health = ", ".join(battery), gps, doubt or "good" * has_fix
        return [
            name,
            self._said[name],
            mode,
            *health,
            height,
            f"{now - self._heard_at[name]:.1f} s",
            self._nearest(name),
        ]

    def _nearest(self, name: str) -> str:
        places = {other: report.track.position_m for other, report in self.reports.items() if report.track}
        own = places.pop(name, None)
        if not (own and places):
            return ""
        gap_m, other = min((math.dist(own, place), other) for other, place in places.items())
        return f"{other}, {gap_m:.1f} m"
