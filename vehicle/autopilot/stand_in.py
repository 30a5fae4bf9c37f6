"""A stand-in for a multirotor's autopilot and its pilot, which speaks real MAVLink over loopback UDP.

It flies the emulator's own multirotor, reports a wandering fix, keeps parameters and a fence, and has the habits of the
real firmware that a board must cope with. It exercises the protocol and the safety rules.
"""

import math
import select
import socket
import struct
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.navigation.airframe import CALM, Airframe, Wind
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.navigation.onboard import Multirotor
from swarmrig.node.field_config import FenceItem
from swarmrig.vehicle.autopilot.background import Background
from swarmrig.vehicle.autopilot.fence import forbids
from swarmrig.vehicle.autopilot.mavlink import (
    COPTER_GUIDED,
    DEGREE,
    PX4_OFFBOARD,
    VELOCITY_ONLY,
    Point,
    mav,
    new_codec,
)

Firmware = Literal["ardupilot", "px4"]

_STEP_S, _LONGEST_STEP_S = 0.025, 0.2
_MODES = {"guided": (COPTER_GUIDED, PX4_OFFBOARD), "pilot": (5, 3), "return": (6, 0x504)}  # ArduPilot's and PX4's
_PROOF_OF_LIFE_S, _LONGEST_GAP_S = 1.0, 0.5  # PX4 wants a second of targets at 2 Hz or more before Offboard
_OFFBOARD_LOSS_S = 1.0  # its COM_OF_LOSS_T
_HOME_ELEVATION_M, _PX4_ORIGIN_BELOW_M = 400.0, 2.5
_GLITCH_ALARM_S, _GLITCH_ADOPTED_S = 1.3, 10.0  # as seen in ArduPilot's simulator
_WANDER_S = 30.0
_ARDUPILOT = {"SYSID_ENFORCE": 0, "GUID_OPTIONS": 0, "FLTMODE_CH": 5, "RTL_ALT": 1500, "RTL_CLIMB_MIN": 0}
_ARDUPILOT |= {"FS_THR_ENABLE": 1, "FS_OPTIONS": 16, "FS_EKF_ACTION": 1, "BATT_MONITOR": 4, "BATT_FS_LOW_ACT": 2}
_ARDUPILOT |= {"FENCE_ENABLE": 0, "FENCE_TYPE": 7, "FENCE_ACTION": 1, "FENCE_RADIUS": 300, "FENCE_ALT_MAX": 100}
_ARDUPILOT |= {"FENCE_MARGIN": 2, "BATT_CAPACITY": 20_000}
_PX4 = {"COM_OBL_RC_ACT": 0, "NAV_RCL_ACT": 2, "COM_RCL_EXCEPT": 0, "COM_LOW_BAT_ACT": 3, "COM_RC_OVERRIDE": 3}
_PX4 |= {"RTL_RETURN_ALT": 60, "GF_ACTION": 2, "GF_MAX_HOR_DIST": 0, "GF_MAX_VER_DIST": 0, "BAT1_CAPACITY": 20_000}
_PX4_REALS = "RTL_RETURN_ALT", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST", "BAT1_CAPACITY"
_STEPS_BETWEEN = {
    mav.MAVLINK_MSG_ID_HEARTBEAT: 20,
    mav.MAVLINK_MSG_ID_GPS_RAW_INT: 8,
    mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 8,
    mav.MAVLINK_MSG_ID_SYSTEM_TIME: 20,
    mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 2,
    mav.MAVLINK_MSG_ID_SYS_STATUS: 20,
    mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT: 4,
    mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS: 4,
}


class StandInSettings(NamedTuple):
    """How a stand-in autopilot behaves."""

    firmware: Firmware
    system: int
    home: LatLon
    airframe: Airframe
    speed: float = 1.0
    """The seconds of its flight in one of the host's."""
    noise_m: float = 0.3
    """The standard deviation of its fix along each axis."""
    take_off_s: float = 0.0
    """How long its pilot waits before taking off. inf leaves it on the ground."""
    parameters: Mapping[str, float] = {}
    hand_over_m: float = 10.0
    wind: Wind = CALM


def check_parameters(firmwares: Iterable[Firmware], names: Iterable[str]) -> None:
    """A parameter that no stand-in has would change nothing, and the rehearsal would seem to have tried it."""
    known = sorted(name for firmware in firmwares for name in (_PX4 if firmware == "px4" else _ARDUPILOT))
    if unknown := [name for name in names if name not in known]:
        raise BadInput(f"--param: the stand-in has no {unknown[0]}; accepted: {', '.join(known)}")


class StandIn:
    """No I/O: `hear` takes bytes, and `advance` gives them through `write`. Times are seconds since it was powered."""

    def __init__(self, settings: StandInSettings, write: Any) -> None:
        self._settings, self._codec = settings, new_codec(settings.system, mav.MAV_COMP_ID_AUTOPILOT1, write)
        self._is_px4, self._rng = settings.firmware == "px4", Random(settings.system)
        self._ground = EarthGrid(settings.home)
        self.parameters: dict[str, float] = {**(_PX4 if self._is_px4 else _ARDUPILOT), **settings.parameters}
        self.fence: list[FenceItem] = []
        self._aircraft, self.position = Multirotor(settings.airframe, (0.0, 0.0, 0.0)), np.zeros(3)
        """The truth: metres east, north and up from home."""
        self._target: Any = self.position
        """Where its estimate is to go. None stops."""
        self._wander, self._adopted, self._glitch = np.zeros(3), np.zeros(3), np.zeros(3)
        self.is_armed, self.has_fix, self.battery_percent = False, True, 100
        self.may_take_off: Callable[[], bool] = lambda: True
        self.may_hand_over: Callable[[], bool] = lambda: True
        self._mode, self._has_handed_over = "pilot", False
        self._streams = set(_STEPS_BETWEEN) if self._is_px4 else {mav.MAVLINK_MSG_ID_HEARTBEAT}
        self._streaming_since = self._last_target = self._glitch_at = -math.inf
        self._now, self._steps, self._fence_count = 0.0, 0, 0

    @property
    def place(self) -> LatLon:
        latitude, longitude = self._ground.to_degrees(self.position[:2]).tolist()
        return latitude, longitude

    @property
    def is_guided(self) -> bool:
        return self._mode == "guided"

    def hand_over(self) -> bool:
        """The pilot chooses Guided or Offboard. False if the autopilot refuses."""
        is_streaming = self._now - self._last_target <= _LONGEST_GAP_S
        if not self._is_px4 or (is_streaming and self._now - self._streaming_since >= _PROOF_OF_LIFE_S):
            self._mode, self._target = "guided", None
        return self.is_guided

    def take_over(self) -> None:
        """The pilot chooses Loiter or Position, and leaves the sticks alone."""
        self._mode, self._target = "pilot", None

    def run_low(self) -> None:
        """The battery failsafe flies it home at its present height, and lands it."""
        self._mode, self.battery_percent = "return", 10
        self._codec.statustext_send(mav.MAV_SEVERITY_WARNING, b"Battery Failsafe")

    def glitch(self, east_m: float, north_m: float) -> None:
        """The GPS is this far out from now on. The estimator raises its alarm, and later gives in."""
        self._glitch, self._glitch_at = np.array([east_m, north_m, 0]), self._now

    def hear(self, data: bytes) -> list[Any]:
        """Returns the messages, for whoever wants to check them."""
        messages = self._codec.parse_buffer(data) or []
        for message in messages:
            if getattr(message, "target_system", None) != self._settings.system:
                continue
            if (kind := message.get_type()) == "SET_POSITION_TARGET_GLOBAL_INT":
                self._aim(message)
            elif kind == "COMMAND_LONG" and message.command == mav.MAV_CMD_SET_MESSAGE_INTERVAL:
                self._streams.add(int(message.param1))
                self._codec.command_ack_send(message.command, mav.MAV_RESULT_ACCEPTED)
            elif kind == "PARAM_REQUEST_READ" and message.param_id in self.parameters:
                self._tell_parameter(message.param_id)
            elif kind.startswith("MISSION_") and message.mission_type == mav.MAV_MISSION_TYPE_FENCE:
                self._serve_fence(kind, message)
        return messages

    def advance(self, now: float, unix_s: float) -> None:
        flown_s, self._now = (now - self._now) * self._settings.speed, now
        if not self._has_handed_over:
            self._be_the_pilot()
        if self._is_px4 and self.is_guided and now - self._last_target > _OFFBOARD_LOSS_S:
            self.take_over()
        if self._glitch_age_s > _GLITCH_ADOPTED_S:
            self._adopted = self._glitch
        steps = math.ceil(flown_s / 0.1)
        for _ in range(steps):
            self._fly(flown_s / steps)
        for kind, between in _STEPS_BETWEEN.items():
            if kind in self._streams and self._steps % math.ceil(between / min(self._settings.speed, 4)) == 0:
                self._codec.send(self._message(kind, unix_s))
        self._steps += 1

    @property
    def _estimate(self) -> Any:
        return self.position + self._wander + self._adopted

    @property
    def _glitch_age_s(self) -> float:
        return (self._now - self._glitch_at) * self._settings.speed

    def _be_the_pilot(self) -> None:
        height_m = self._settings.hand_over_m
        if self.is_armed:
            self._has_handed_over = abs(self.position[2] - height_m) < 0.3 and self.may_hand_over() and self.hand_over()
        elif self._now >= self._settings.take_off_s and self.may_take_off():
            self.is_armed, self._target = True, np.array([0, 0, height_m])

    def _fly(self, dt_s: float) -> None:
        if self._mode == "return":
            is_home = math.hypot(*self._estimate[:2]) < 1
            self._target = np.array([0, 0, -1 if is_home else self.position[2]])
            self.is_armed = self.position[2] > 0
        way = self._target - self._estimate if self.is_armed and self._target is not None else np.zeros(3)
        frame, (east, north, up) = self._settings.airframe, way.tolist()
        left_m = math.hypot(east, north) or 1e-9
        share = min(frame.speed_mps, math.sqrt(frame.accel_mps2 * left_m), left_m) / left_m  # as ArduPilot slows
        self._aircraft.step((east * share, north * share, 1.5 * up), dt_s, self._settings.wind)
        self.position = np.array(self._aircraft.position_m)
        spread_m = self._settings.noise_m * math.sqrt(2 * dt_s / _WANDER_S)
        self._wander += [self._rng.gauss(-part * dt_s / _WANDER_S, spread_m) for part in self._wander[:2]] + [0]

    def _aim(self, target: Any) -> None:
        if self._now - self._last_target > _LONGEST_GAP_S:
            self._streaming_since = self._now
        self._last_target = self._now
        if not (self.is_guided and self.is_armed):
            return
        place = self._ground.to_cells((target.lat_int / DEGREE, target.lon_int / DEGREE))
        if target.type_mask == VELOCITY_ONLY or int(self.parameters.get("GUID_OPTIONS", 0)) & 64:
            self._target = None
        elif target.coordinate_frame == mav.MAV_FRAME_GLOBAL_INT:
            self._target = np.array([*place, target.alt - _HOME_ELEVATION_M])
        elif not self._is_fenced_off(place):  # ArduPilot drops such a target, and says nothing
            self._target = np.array([*place, target.alt - 2 * _PX4_ORIGIN_BELOW_M * self._is_px4])

    def _is_fenced_off(self, place_m: Any) -> bool:
        kinds = int(self.parameters.get("FENCE_ENABLE", 0) and self.parameters["FENCE_TYPE"])
        is_too_far = kinds & 2 and math.hypot(*place_m) > self.parameters["FENCE_RADIUS"]
        return bool(is_too_far or (kinds & 4 and forbids(self.fence, self._ground, place_m[None])[0]))

    def _tell_parameter(self, name: str) -> None:
        value, kind = self.parameters[name], mav.MAV_PARAM_TYPE_REAL32
        if self._is_px4 and name not in _PX4_REALS:
            (value,), kind = struct.unpack("<f", struct.pack("<i", int(value))), mav.MAV_PARAM_TYPE_INT32
        self._codec.param_value_send(name.encode(), value, kind, len(self.parameters), 0)

    def _serve_fence(self, kind: str, message: Any) -> None:
        def answer(name: str, *fields: float) -> None:
            sender = message.get_srcSystem(), message.get_srcComponent()
            getattr(self._codec, f"mission_{name}_send")(*sender, *fields, mav.MAV_MISSION_TYPE_FENCE)

        if kind == "MISSION_REQUEST_LIST":
            answer("count", len(self.fence))
        elif kind == "MISSION_REQUEST_INT" and message.seq < len(self.fence):
            command, size, *place = self.fence[message.seq]
            answer("item_int", message.seq, mav.MAV_FRAME_GLOBAL, command, 0, 0, size, 0, 0, 0, *place, 0)
        elif kind in ("MISSION_COUNT", "MISSION_ITEM_INT"):
            if kind == "MISSION_COUNT":
                self.fence, self._fence_count = [], message.count
            elif message.seq == len(self.fence):
                self.fence.append(FenceItem(message.command, message.param1, message.x, message.y))
            is_whole = len(self.fence) == self._fence_count
            answer(*(("ack", mav.MAV_MISSION_ACCEPTED) if is_whole else ("request_int", len(self.fence))))

    def _message(self, kind: int, unix_s: float) -> Any:
        codec, boot_ms = self._codec, int(self._now * self._settings.speed * 1000)
        is_alarmed = self._glitch_age_s > _GLITCH_ALARM_S and (self._glitch != self._adopted).any()
        match kind:
            case mav.MAVLINK_MSG_ID_HEARTBEAT:
                return self._heartbeat()
            case mav.MAVLINK_MSG_ID_SYSTEM_TIME:
                return codec.system_time_encode(int(unix_s * 1e6), boot_ms)
            case mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE:
                state = mav.MAV_LANDED_STATE_IN_AIR if self.position[2] > 0 else mav.MAV_LANDED_STATE_ON_GROUND
                return codec.extended_sys_state_encode(mav.MAV_VTOL_STATE_UNDEFINED, state)
            case mav.MAVLINK_MSG_ID_SYS_STATUS:
                return codec.sys_status_encode(0, 0, 0, 0, 15_000, 2000 * self.is_armed, self.battery_percent, *[0] * 6)
            case mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT:
                return codec.ekf_status_report_encode(0x3F | int(is_alarmed and not self._is_px4) << 15, *[0] * 5)
            case mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS:
                return codec.estimator_status_encode(0, 0x3F | int(is_alarmed) << 10, *[0] * 8)
        place = [round(degrees * DEGREE) for degrees in self._ground.to_degrees(self._estimate[:2])]
        heights = [round((self.position[2] + base_m) * 1000) for base_m in (_HOME_ELEVATION_M, 0)]
        if kind == mav.MAVLINK_MSG_ID_GPS_RAW_INT:
            quality = mav.GPS_FIX_TYPE_3D_FIX if self.has_fix else mav.GPS_FIX_TYPE_NO_FIX
            return codec.gps_raw_int_encode(0, quality, *place, heights[0], 100, 100, 0, 0, 12 * self.has_fix)
        east, north, up = (round(100 * part) for part in self._aircraft.velocity_mps)
        return codec.global_position_int_encode(boot_ms, *place, *heights, north, east, -up, 0)

    def _heartbeat(self) -> Any:
        firmware = mav.MAV_AUTOPILOT_PX4 if self._is_px4 else mav.MAV_AUTOPILOT_ARDUPILOTMEGA
        mode = _MODES[self._mode][self._is_px4] << 16 * self._is_px4
        flags = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED * bool(self.is_armed)
        state = mav.MAV_STATE_ACTIVE if self.is_armed else mav.MAV_STATE_STANDBY
        state = mav.MAV_STATE_CRITICAL if self._mode == "return" else state
        return self._codec.heartbeat_encode(mav.MAV_TYPE_QUADROTOR, firmware, flags, mode, state)


class UdpStandIn(Background):
    """A stand-in on the wall clock. It answers whoever last wrote to `address`."""

    def __init__(self, settings: StandInSettings) -> None:
        super().__init__()
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.address = "udpout:{}:{}".format(*self._socket.getsockname())
        self.vehicle = StandIn(settings, self._write)
        self.may_take_off: Callable[[], bool] = lambda: True
        self.on_truth: Callable[[Point], None] = lambda _: None
        self.vehicle.may_take_off = lambda: self.may_take_off()
        self._peer: Any = None

    def _write(self, data: bytes) -> None:
        if self._peer:
            with suppress(OSError):
                self._socket.sendto(data, self._peer)

    def _work(self) -> None:
        """Its time stands still while this host stalls, which it would otherwise take for a gap in the targets."""
        powered_s, now = 0.0, time.monotonic()
        with self._socket:
            while not self._over.wait(_STEP_S):
                while select.select([self._socket], [], [], 0)[0]:
                    data, self._peer = self._socket.recvfrom(65_535)
                    self.vehicle.hear(data)
                before, now = now, time.monotonic()
                powered_s += min(now - before, _LONGEST_STEP_S)
                self.vehicle.advance(powered_s, time.time())
                self.on_truth(Point(self.vehicle.place, self.vehicle.position[2]))
