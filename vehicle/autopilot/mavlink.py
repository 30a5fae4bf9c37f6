"""The MAVLink that we speak, with no I/O: what one autopilot's bytes say of it, and the three messages that we send.

pymavlink's generated dialect does the framing. Its `mavutil` is left out: that picks a protocol version through the
environment, follows whichever vehicle it hears first, and writes to everyone who has ever sent it a datagram.
"""

import math
from collections import deque
from types import SimpleNamespace
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import common as mav

from swarmrig.navigation.earth import LatLon

STALE_FIX_S = 1.5
"""Seven missed positions at the rate that we ask for."""
SILENT_S = 3.0
"""Three missed heartbeats."""
AIRBORNE_M = 2.0
"""Above what a barometer drifts by while the aircraft stands on the ground."""

POSITION_ONLY = 0b110111111000
"""A set bit means that a field is ignored."""
COPTER_GUIDED, PX4_OFFBOARD = 4, 6  # ArduPilot Copter's mode number, and PX4's main mode
DEGREE = 1e7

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
}


class Point(NamedTuple):
    """A position on the Earth, with a height."""

    place: LatLon
    altitude_m: float
    """Above home."""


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


def new_codec(system: int, component: int, write: Any = None) -> Any:
    """pymavlink's parser and packer, set to report bad bytes rather than raise."""
    codec = mav.MAVLink(SimpleNamespace(write=write), system, component)
    codec.robust_parsing = True
    return codec


class MavlinkReader:
    """Believes one system's autopilot, and none of the other senders on its link. Times are monotonic seconds."""

    def __init__(self, system: int) -> None:
        self._system, self._codec = system, new_codec(0, 0)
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
        return AutopilotStatus(
            True, is_supported, bool(is_guided), is_armed, is_armed and self._is_aloft(now), self._fix(now)
        )

    def overdue(self, now: float) -> list[int]:
        """The ids of the messages that we need and that are not coming often enough."""
        return [kind for kind, interval_s in _INTERVALS_S.items() if not self._fresh(kind, now, 2.5 * interval_s)]

    def _note(self, message: Any, now: float, is_backlog: bool) -> None:
        kind = message.get_msgId()
        if kind == mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
            if kind in self._latest and self._latest[kind][1].time_boot_ms == message.time_boot_ms:
                return  # a repeat is no fresher than the first
            self._height_m = message.relative_alt / 1000
        elif kind == mav.MAVLINK_MSG_ID_SYSTEM_TIME and message.time_unix_usec and self._has_gps(now):
            if is_backlog:
                return  # it would put the clock forward by as much as the stall
            self._offsets.append(message.time_unix_usec / 1e6 - now)
            self.gps_offset_s = sorted(self._offsets)[(len(self._offsets) - 1) // 2]
        self._latest[kind] = now, message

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

    def ask_for(self, kind: int) -> None:
        """ArduPilot sends a companion computer little but heartbeats until it is asked."""
        interval_us = _INTERVALS_S[kind] * 1e6
        self._codec.command_long_send(
            *self._addressee, mav.MAV_CMD_SET_MESSAGE_INTERVAL, 0, kind, interval_us, *[0] * 5
        )

    def target(self, point: Point, now: float) -> None:
        self._codec.set_position_target_global_int_send(
            int(now * 1000) % 2**32,
            *self._addressee,
            mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT,
            POSITION_ONLY,
            *(round(degrees * DEGREE) for degrees in point.place),
            point.altitude_m,
            *[0] * 8,
        )
