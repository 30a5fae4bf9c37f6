"""The MAVLink that we speak, with no I/O: what one autopilot's bytes say of it, and the messages that we send.

pymavlink's generated dialect does the framing. Its `mavutil` is left out: that picks a protocol version through the
environment, follows whichever vehicle it hears first, and writes to everyone who has ever sent it a datagram.
"""

import math
import re
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mav

from swarmrig.navigation.earth import LatLon
from swarmrig.navigation.grid import Vector
from swarmrig.node.reports import Telemetry
from swarmrig.vehicle.autopilot.estimator import EstimatorWatch

STALE_FIX_S = 1.5
"""Seven missed positions at the rate that we ask for."""
SILENT_S = 3.0
"""Three missed heartbeats."""
AIRBORNE_M = 2.0
"""Above what a barometer drifts by while the aircraft stands on the ground."""

POSITION_ONLY, VELOCITY_ONLY = 0b110111111000, 0b110111000111
"""A set bit means that a field is ignored."""
COPTER_GUIDED, PX4_OFFBOARD = 4, 6  # ArduPilot Copter's mode number, and PX4's main mode
DEGREE = 1e7
NO_REASON = "no reason given"

_CLOCK_SAMPLES = 3  # the middle one is believed, so that one wild time moves nothing
_ROTORCRAFT = frozenset(
    getattr(mav, f"MAV_TYPE_{kind}")
    for kind in "QUADROTOR COAXIAL HELICOPTER HEXAROTOR OCTOROTOR TRICOPTER DODECAROTOR DECAROTOR".split()  # noqa: SIM905
)
_INTERVALS_S = {
    mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 0.2,
    mav.MAVLINK_MSG_ID_GPS_RAW_INT: 0.5,
    mav.MAVLINK_MSG_ID_SYSTEM_TIME: 1.0,
    mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 0.5,
    mav.MAVLINK_MSG_ID_SYS_STATUS: 1.0,
}
_ESTIMATOR_S = 0.2
_GLITCH_FLAGS = {mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT: 1 << 15, mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS: 1 << 10}
_HAS_POSITION = 1 << 4  # the same bit in both of those messages
_COPTER_MODES = {0: "Stabilize", 2: "AltHold", 3: "Auto", 4: "Guided", 5: "Loiter", 6: "RTL", 9: "Land"}
_COPTER_MODES |= {16: "PosHold", 17: "Brake", 21: "SmartRTL"}
_PX4_MODES = {1: "Manual", 2: "Altitude", 3: "Position", 6: "Offboard", 7: "Stabilized"}
_PX4_MODES |= {0x204: "Takeoff", 0x304: "Hold", 0x404: "Mission", 0x504: "Return", 0x604: "Land"}
_ALARM = re.compile(r"(?!.*cleared)(?!pre-?(arm|flight)).*(failsafe|fence breach|geofence)", re.IGNORECASE)
_ALARM_S = 3.0  # how long before or after a change of mode its reason is given
_MESSAGES = 3
_LEAST_FLYING_A = 1.0


class Point(NamedTuple):
    """A position on the Earth, with a height."""

    place: LatLon
    altitude_m: float
    """Above home."""


class Battery(NamedTuple):
    """What an autopilot says of its battery. What it does not measure is None."""

    percent: int | None = None
    volts: float | None = None
    amperes: float | None = None
    """The mean over about ten seconds of flight."""


class AutopilotStatus(NamedTuple):
    """An autopilot at one moment."""

    is_heard: bool = False
    is_supported: bool = False
    """A multirotor or a helicopter under ArduPilot or PX4. Others cannot stop on a cell, or ignore position targets."""
    is_guided: bool = False
    """In Guided or Offboard."""
    is_armed: bool = False
    is_airborne: bool = False
    """As last known, and neither taking off nor landing."""
    fix: Point | None = None
    """None unless it is fresh and has a 3D fix behind it."""
    velocity_mps: Vector = (0.0, 0.0, 0.0)
    doubt: str | None = None
    """Why the fix may be wrong, though it is fresh."""
    mode: str = ""
    failsafe: str | None = None
    """The failsafe that is acting, in the autopilot's words where it has given any."""
    is_px4: bool = False
    home_elevation_m: float = 0.0
    """Above sea level, in the autopilot's own reckoning."""


def new_codec(system: int, component: int, write: Any = None) -> Any:
    """pymavlink's parser and packer, set to report bad bytes rather than raise."""
    codec = mav.MAVLink(SimpleNamespace(write=write), system, component)
    codec.robust_parsing = True
    return codec


class MavlinkReader:
    """Believes one system's autopilot, and none of the other senders on its link. Times are monotonic seconds."""

    def __init__(self, system: int, on_message: Callable[[Any], None] = lambda _: None) -> None:
        self._system, self._codec, self._on_message = system, new_codec(0, 0), on_message
        self._estimator, self.battery = EstimatorWatch(), Battery()
        self._messages: deque[tuple[int, str]] = deque(maxlen=_MESSAGES)
        self._alarm = -math.inf, ""
        self._latest: dict[int, tuple[float, Any]] = {}
        self._height_m = 0.0
        self._offsets: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self.gps_offset_s: float | None = None
        """What makes a monotonic time into Unix time, by the autopilot's GPS."""
        self.other_autopilots: set[int] = set()

    def feed(self, data: bytes, now: float, is_backlog: bool = False) -> bool:
        """Whether these bytes completed a message from our own autopilot. A backlog came at some time after `now`."""
        is_ours = False
        for message in self._codec.parse_buffer(data) or ():
            if message.get_msgId() < 0 or message.get_srcComponent() != mav.MAV_COMP_ID_AUTOPILOT1:
                continue  # bad bytes and unknown messages have ids below 0
            if message.get_srcSystem() == self._system:
                is_ours = True
                self._note(message, now, is_backlog)
                self._on_message(message)
            elif message.get_msgId() == mav.MAVLINK_MSG_ID_HEARTBEAT:
                self.other_autopilots.add(message.get_srcSystem())
        return is_ours

    def status(self, now: float) -> AutopilotStatus:
        if not (beat := self._fresh(mav.MAVLINK_MSG_ID_HEARTBEAT, now)):
            return AutopilotStatus()
        guided = {
            mav.MAV_AUTOPILOT_ARDUPILOTMEGA: beat.custom_mode == COPTER_GUIDED,
            mav.MAV_AUTOPILOT_PX4: beat.custom_mode >> 16 & 0xFF == PX4_OFFBOARD,
        }
        is_supported = beat.autopilot in guided and beat.type in _ROTORCRAFT
        is_guided = is_supported and guided[beat.autopilot] and beat.base_mode & mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
        is_armed = bool(beat.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
        status = AutopilotStatus(True, is_supported, bool(is_guided), is_armed, is_armed and self._is_aloft(now))
        if not is_supported:
            return status
        is_px4 = beat.autopilot == mav.MAV_AUTOPILOT_PX4
        number = beat.custom_mode >> 16 if is_px4 else beat.custom_mode
        mode = (_PX4_MODES if is_px4 else _COPTER_MODES).get(number, f"mode {number}")
        status = status._replace(mode=mode, failsafe=self._failsafe(beat, now), is_px4=is_px4)
        if not (fix := self._fix(now)):
            return status
        position = self._latest[mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT][1]
        return status._replace(
            fix=fix,
            velocity_mps=(position.vy / 100, position.vx / 100, -position.vz / 100),
            doubt=self._doubt(now),
            home_elevation_m=(position.alt - position.relative_alt) / 1000,
        )

    def telemetry(self, now: float) -> Telemetry:
        status, gps = self.status(now), self._fresh(mav.MAVLINK_MSG_ID_GPS_RAW_INT, now)
        satellites = gps.satellites_visible if gps and gps.satellites_visible < 255 else None
        percent, volts, _ = self.battery
        return Telemetry(status.mode, percent, volts, bool(status.fix), satellites, status.doubt, tuple(self._messages))

    def overdue(self, now: float) -> list[tuple[int, float]]:
        """The messages that we need and that are not coming often enough: each id, and the seconds between two."""
        own = mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS if self.status(now).is_px4 else mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT
        wanted = *_INTERVALS_S.items(), (own, _ESTIMATOR_S)
        return [(kind, interval_s) for kind, interval_s in wanted if not self._fresh(kind, now, 2.5 * interval_s)]

    def _note(self, message: Any, now: float, is_backlog: bool) -> None:
        kind = message.get_msgId()
        if kind == mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
            if kind in self._latest and self._latest[kind][1].time_boot_ms == message.time_boot_ms:
                return  # a repeat is no fresher than the first
            self._height_m = message.relative_alt / 1000
            if self._is_aloft(now) and (message.lat or message.lon):
                place, velocity = (message.lat / DEGREE, message.lon / DEGREE), (message.vy / 100, message.vx / 100)
                self._estimator.note(message.time_boot_ms / 1000, place, velocity, bool(self._own_doubt(now)))
            else:
                self._estimator = EstimatorWatch()
        elif kind == mav.MAVLINK_MSG_ID_STATUSTEXT:
            self._note_text(message, now)
        elif kind == mav.MAVLINK_MSG_ID_SYS_STATUS:
            self._note_battery(message)
        elif kind == mav.MAVLINK_MSG_ID_SYSTEM_TIME and message.time_unix_usec and self._has_gps(now):
            if is_backlog:
                return  # it would put the clock forward by as much as the stall
            self._offsets.append(message.time_unix_usec / 1e6 - now)
            self.gps_offset_s = sorted(self._offsets)[(len(self._offsets) - 1) // 2]
        self._latest[kind] = now, message

    def _note_text(self, message: Any, now: float) -> None:
        text = "".join(filter(str.isprintable, message.text))
        if _ALARM.match(text):
            self._alarm = now, text
        if message.severity <= mav.MAV_SEVERITY_NOTICE:
            self._messages.append((self._messages[-1][0] + 1 if self._messages else 1, text))

    def _note_battery(self, message: Any) -> None:
        amperes, drawn = self.battery.amperes, message.current_battery / 100
        if drawn >= _LEAST_FLYING_A and self._height_m >= AIRBORNE_M:
            amperes = drawn if amperes is None else amperes + (drawn - amperes) / 10
        percent, millivolts = message.battery_remaining, message.voltage_battery
        volts = millivolts / 1000 if 0 < millivolts < 65_535 else None
        self.battery = Battery(percent if percent >= 0 and volts else None, volts, amperes)

    def _failsafe(self, beat: Any, now: float) -> str | None:
        at, text = self._alarm
        if now - at <= _ALARM_S:
            return text
        return NO_REASON if beat.system_status in (mav.MAV_STATE_CRITICAL, mav.MAV_STATE_EMERGENCY) else None

    def _own_doubt(self, now: float) -> str | None:
        """What the estimator says of itself."""
        for kind, glitch in _GLITCH_FLAGS.items():
            if report := self._fresh(kind, now):
                if report.flags & glitch or getattr(report, "pos_horiz_ratio", 0) > 1:
                    return "the autopilot reports a GPS glitch"
                if not report.flags & _HAS_POSITION:
                    return "the autopilot's estimator has no position"
        return None

    def _doubt(self, now: float) -> str | None:
        jumped = "its position has jumped without the aircraft moving" if self._estimator.has_jumped else None
        return self._own_doubt(now) or jumped

    def _fresh(self, kind: int, now: float, limit_s: float = SILENT_S) -> Any:
        at, message = self._latest.get(kind, (-math.inf, None))
        return message if now - at <= limit_s else None

    def _has_gps(self, now: float) -> bool:
        gps = self._fresh(mav.MAVLINK_MSG_ID_GPS_RAW_INT, now)
        return bool(gps) and gps.fix_type >= mav.GPS_FIX_TYPE_3D_FIX and gps.fix_type != mav.GPS_FIX_TYPE_STATIC

    def _fix(self, now: float) -> Point | None:
        position = self._fresh(mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT, now, STALE_FIX_S)
        if not position or not self._has_gps(now) or position.lat == position.lon == 0:  # how ArduPilot says "unknown"
            return None
        place = position.lat / DEGREE, position.lon / DEGREE
        return Point(place, self._height_m) if abs(place[0]) <= 90 and abs(place[1]) <= 180 else None

    def _is_aloft(self, now: float) -> bool:
        state = self._fresh(mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE, now)
        agrees = not state or state.landed_state in (mav.MAV_LANDED_STATE_IN_AIR, mav.MAV_LANDED_STATE_UNDEFINED)
        return agrees and self._height_m >= AIRBORNE_M


class MavlinkWriter:
    """All that we can say to an autopilot. Nothing here arms, takes off or changes the mode."""

    def __init__(self, system: int, write: Any) -> None:
        self._codec = new_codec(system, mav.MAV_COMP_ID_ONBOARD_COMPUTER, write)
        self._addressee = system, mav.MAV_COMP_ID_AUTOPILOT1

    def heartbeat(self) -> None:
        self._codec.heartbeat_send(
            mav.MAV_TYPE_ONBOARD_CONTROLLER, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE
        )

    def ask_for(self, kind: int, interval_s: float) -> None:
        """ArduPilot sends a companion computer little but heartbeats until it is asked."""
        self._codec.command_long_send(
            *self._addressee, mav.MAV_CMD_SET_MESSAGE_INTERVAL, 0, kind, interval_s * 1e6, *[0] * 5
        )

    def ask_for_parameter(self, name: str) -> None:
        self._codec.param_request_read_send(*self._addressee, name.encode(), -1)

    def fence_message(self, kind: str, *fields: float) -> None:
        """`kind` is one of the mission protocol's, as `request_list`. It is about the fence, never about a mission."""
        getattr(self._codec, f"mission_{kind}_send")(*self._addressee, *fields, mav.MAV_MISSION_TYPE_FENCE)

    def target(self, point: Point, status: AutopilotStatus, now: float) -> None:
        """PX4 gets a height above the sea: it misplaces one above home by twice the gap between home and its origin."""
        frame = mav.MAV_FRAME_GLOBAL_INT if status.is_px4 else mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT
        altitude_m = point.altitude_m + status.home_elevation_m * status.is_px4
        self._aim(now, frame, POSITION_ONLY, *(round(degrees * DEGREE) for degrees in point.place), altitude_m)

    def stop(self, now: float) -> None:
        """A speed of zero, which holds the aircraft wherever its estimator comes to think that it is."""
        self._aim(now, mav.MAV_FRAME_GLOBAL_INT, VELOCITY_ONLY, 0, 0, 0)

    def _aim(self, now: float, *fields: float) -> None:
        self._codec.set_position_target_global_int_send(int(now * 1000) % 2**32, *self._addressee, *fields, *[0] * 8)
