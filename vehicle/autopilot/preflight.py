"""The check before flight: reads an autopilot's parameters and fence, and says what is unsafe and what to set.

It goes on in flight, as a parameter can be changed at any time. It never sets one.
"""

import math
import struct
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from swarmrig.navigation.earth import Floats
from swarmrig.node.field_config import FieldConfig
from swarmrig.vehicle.autopilot.fence import FenceTransfer, corners_m, forbids, zones_of
from swarmrig.vehicle.autopilot.mavlink import AutopilotStatus, Battery, MavlinkWriter, mav

_READ_EVERY_S, _FENCE_EVERY_S, _RETRY_S, _PATIENCE_S = 5.0, 15.0, 1.0, 10.0
_MOST_POINTS = 20_000
_NUDGES_M = np.array([(1.3, 0.9), (-0.9, 1.3), (-1.3, -0.9), (0.9, -1.3)])  # on no edge that runs along the grid
_CEILING, _CIRCLE, _POLYGONS = 1, 2, 4  # ArduPilot's FENCE_TYPE

Rule = tuple[str, str, Callable[[int], object], str]
"""The check, a parameter, whether a value is unsafe, and what to do then."""
_ARDUPILOT: tuple[Rule, ...] = (
    ("system-id", "SYSID_ENFORCE", bool, "set it to 0, or the board's targets are ignored"),
    ("guided", "GUID_OPTIONS", lambda bits: bits & 64, "clear bit 6 (64), with which the aircraft barely moves"),
    ("guided", "GUID_OPTIONS", lambda bits: bits & 48, "clear bits 4 and 5 (48), with which a hold drifts"),
    ("failsafes", "FS_THR_ENABLE", lambda act: not act, "set it to 1, to return when the transmitter is lost"),
    ("failsafes", "FS_OPTIONS", lambda bits: bits & 4, "clear bit 2 (4), or it flies on without its pilot"),
    ("failsafes", "FS_EKF_ACTION", lambda act: not act, "set it to 1, to land when the position is lost"),
    ("failsafes", "BATT_MONITOR", lambda kind: not kind, "set up a battery monitor"),
    ("failsafes", "BATT_FS_LOW_ACT", lambda act: not act, "set it to 2, to return on a low battery"),
    ("sticks", "FLTMODE_CH", lambda channel: not channel, "name the mode switch's channel, so a pilot can take over"),
)
_PX4: tuple[Rule, ...] = (
    ("guided", "COM_OBL_RC_ACT", lambda act: act > 5, "set it to 0 or 5, or the aircraft falls if its board stops"),
    ("failsafes", "NAV_RCL_ACT", lambda act: not act, "set it to 2, to return when the transmitter is lost"),
    ("failsafes", "COM_RCL_EXCEPT", lambda bits: bits & 4, "clear bit 2 (4), or it flies on without its pilot"),
    ("failsafes", "COM_LOW_BAT_ACT", lambda act: not act, "set it to 3, to return on a low battery"),
    ("sticks", "COM_RC_OVERRIDE", lambda bits: not bits & 2, "set it to 3, so that the sticks override Offboard"),
)
_OTHERS = {
    False: {
        "return-height": ("RTL_ALT", "RTL_CLIMB_MIN"),
        "fence": ("FENCE_ENABLE", "FENCE_TYPE", "FENCE_ACTION", "FENCE_RADIUS", "FENCE_ALT_MAX", "FENCE_MARGIN"),
    },
    True: {"return-height": ("RTL_RETURN_ALT",), "fence": ("GF_ACTION", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST")},
}
_CAPACITY = {False: "BATT_CAPACITY", True: "BAT1_CAPACITY"}
READING = "reading its autopilot's parameters and fence"


class Preflight:
    """One autopilot's settings, beside what the mission needs of them. It writes only through `writer`."""

    def __init__(self, config: FieldConfig, writer: MavlinkWriter) -> None:
        assert config.aircraft
        self._aircraft, self._earth, self._mission = config.aircraft, config.earth, config.briefing.mission
        self._writer, self._fence = writer, FenceTransfer(writer)
        self._values: dict[str, float] = {}
        self._is_px4 = self._has_uploaded = False
        self._home_m: Floats = np.array(self._aircraft.pads_m[self._mission.node_number[config.briefing.name]])
        self._since = math.inf
        self._read_at = self._read_fence_at = self._judge_at = 0.0
        self.findings: list[str] = [READING]
        """What holds the vehicle. Empty when all is well."""
        self.suspects: list[str] = []
        """The findings that could explain a stall, though they have been waived."""

    def hear(self, message: Any) -> None:
        self._fence.hear(message)
        if message.get_type() == "PARAM_VALUE":
            value = message.param_value
            if self._is_px4 and message.param_type == mav.MAV_PARAM_TYPE_INT32:  # PX4 puts an integer's bytes there
                (value,) = struct.unpack("<i", struct.pack("<f", value))
            if math.isfinite(value):
                self._values[message.param_id] = value

    def keep_going(self, status: AutopilotStatus, now: float) -> None:
        if not status.is_supported:
            return
        self._is_px4, self._since = status.is_px4, min(self._since, now)
        if status.fix and not status.is_armed:  # an autopilot's home is where it is armed
            self._home_m = self._earth.to_cells(status.fix.place) * self._earth.cell_m
        if now >= self._read_fence_at:
            self._read_fence_at = now + _FENCE_EVERY_S
            self._fence.read()
        self._fence.keep_going(now)
        if now >= self._judge_at:
            names = [*self._needed(), _CAPACITY[self._is_px4]]
            is_due = now >= self._read_at
            self._read_at = now + _READ_EVERY_S if is_due else self._read_at
            for name in names if is_due else self._missing():
                self._writer.ask_for_parameter(name)
            self._upload_if_asked(status)
            self.findings = self._judge(now)
            self._judge_at = now + (_RETRY_S / 4 if self.findings == [READING] else _RETRY_S)

    def charge(self, battery: Battery) -> tuple[float | None, float | None]:
        """The watt-hours and the seconds of flight that are left, as far as the autopilot can tell."""
        capacity_ah = self._values.get(_CAPACITY[self._is_px4], 0) / 1000
        if battery.percent is None or not battery.volts or capacity_ah <= 0:
            return None, None
        left_ah = capacity_ah * battery.percent / 100
        return left_ah * battery.volts, battery.amperes and 3600 * left_ah / battery.amperes

    def _needed(self) -> dict[str, str]:
        """Each parameter, and the check that it is for."""
        names = {name: check for check, name, *_ in (_PX4 if self._is_px4 else _ARDUPILOT)}
        return names | {name: check for check, own in _OTHERS[self._is_px4].items() for name in own}

    def _missing(self) -> list[str]:
        waived = self._aircraft.waived
        return [name for name, check in self._needed().items() if name not in self._values and check not in waived]

    def _judge(self, now: float) -> list[str]:
        waived, missing = self._aircraft.waived, self._missing()
        if missing or (self._fence.stored is None and "fence" not in waived):
            if now - self._since < _PATIENCE_S:
                return [READING]
            if not self._values:
                return ["system-id: its autopilot answers nothing; check the wire to it, and set SYSID_ENFORCE to 0"]
            check, name = (self._needed()[missing[0]], missing[0]) if missing else ("fence", "its fence")
            return [f"{check}: its autopilot does not give {name}; check that yourself, and use --waive {check}"]
        findings = [
            f"{check}: {name} is {self._values[name]:g}; {advice}"
            for check, name, is_unsafe, advice in (_PX4 if self._is_px4 else _ARDUPILOT)
            if name in self._values and is_unsafe(int(self._values[name]))
        ]
        for check, find in {"return-height": self._judge_return, "fence": self._judge_fence}.items():
            if all(name in self._values for name in _OTHERS[self._is_px4][check]):
                findings += (f"{check}: {finding}" for finding in find())
        self.suspects = [finding for finding in findings if finding.startswith("guided") or "cuts" in finding]
        return [finding for finding in findings if finding.partition(":")[0] not in waived]

    def _judge_return(self) -> Iterator[str]:
        limits, values = self._aircraft.limits, self._values
        own_m = limits.altitude_m
        next_m = min((level for level in self._aircraft.levels_m if level > own_m), default=math.inf)
        if self._is_px4:
            heights = [("RTL_RETURN_ALT", values["RTL_RETURN_ALT"], own_m)]
        else:
            heights = [("RTL_ALT", values["RTL_ALT"] / 100, own_m * 100)]
            heights += [("RTL_CLIMB_MIN", own_m + values["RTL_CLIMB_MIN"] / 100, 0)]
        for name, height_m, most in heights:
            if height_m > next_m - limits.level_gap_m:
                yield f"{name} is {values[name]:g}, which climbs into the level at {next_m:g} m; set it to {most:g}"

    def _judge_fence(self) -> Iterator[str]:
        values, stored = self._values, self._fence.stored or ()
        if self._is_px4:
            has_zones, margin_m = values["GF_ACTION"] > 1, 0.0
            switch = "set GF_ACTION to 2"
            limits = {name: values[name] * has_zones for name in ("GF_MAX_HOR_DIST", "GF_MAX_VER_DIST")}
        else:
            kinds, margin_m = int(values["FENCE_TYPE"]) * bool(values["FENCE_ENABLE"]), values["FENCE_MARGIN"]
            has_zones = bool(kinds & _POLYGONS)
            switch = "set FENCE_ENABLE to 1, bit 2 (4) of FENCE_TYPE, and FENCE_ACTION to 1"
            limits = {"FENCE_RADIUS": values["FENCE_RADIUS"] * bool(kinds & _CIRCLE)}
            limits["FENCE_ALT_MAX"] = values["FENCE_ALT_MAX"] * bool(kinds & _CEILING)
        reach_m = float(np.hypot(*(self._free_m - self._home_m).T).max())
        for (name, limit), need_m in zip(limits.items(), (reach_m, self._aircraft.limits.altitude_m), strict=True):
            if 0 < limit < (least := math.ceil(need_m + margin_m + 1)):
                yield f"{name} is {limit:g}, which cuts the mission; set it to {least} or more"
        if has_zones and (cut := self._free_m[forbids(stored, self._earth, self._free_m)]).size:
            cell = tuple(round(part / self._earth.cell_m) for part in cut[0])
            yield f"the stored fence cuts the mission at cell {cell}; change it, or make that a no-fly cell"
        if self._lacks_zones():
            why = f"the upload failed: {self._fence.refusal}" if self._fence.refusal else "load them"
            how = "they are uploaded once it is disarmed" if self._aircraft.uploads_fence else "use --upload-fence"
            yield f"the stored fence lacks the mission's zones; {why}" + f", or {how}" * (not self._fence.refusal)
        if self._aircraft.fence and not (has_zones and values.get("FENCE_ACTION", 1)):
            yield f"nothing keeps it out of the zones; {switch}"

    def _lacks_zones(self) -> bool:
        return not forbids(self._fence.stored or (), self._earth, self._forbidden_m).all()

    def _upload_if_asked(self, status: AutopilotStatus) -> None:
        """Once, and on the ground. The zones that it has already stay."""
        stored = self._fence.stored
        if not self._aircraft.uploads_fence or self._has_uploaded or status.is_armed or stored is None:
            return
        if self._lacks_zones():
            known = [list(zone) for zone in zones_of(stored)]
            added = [item for zone in zones_of(self._aircraft.fence) if list(zone) not in known for item in zone]
            self._has_uploaded = True
            self._fence.replace([*stored, *added])

    def _middles_m(self, is_free: bool) -> Floats:
        margin, (width, height) = self._mission.margin, self._mission.size
        cells = np.argwhere(self._mission.airspace.free[margin : margin + height, margin : margin + width] == is_free)
        return np.asarray(cells[:: len(cells) // _MOST_POINTS + 1, ::-1] * self._earth.cell_m, np.float64)

    @cached_property
    def _free_m(self) -> Floats:
        areas = np.array(self._mission.areas, float).reshape(-1, 2) * self._earth.cell_m
        return np.concatenate([areas, self._middles_m(is_free=True)])

    @cached_property
    def _forbidden_m(self) -> Floats:
        """Places within the mission's zones: the middles of no-fly cells, and beside each corner for small zones."""
        beside = (corners_m(self._aircraft.fence, self._earth)[:, None] + _NUDGES_M).reshape(-1, 2)
        points = np.concatenate([self._middles_m(is_free=False), beside])
        return points[forbids(self._aircraft.fence, self._earth, points)]
