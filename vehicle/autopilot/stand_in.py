"""A stand-in for a multirotor's autopilot and its pilot, which speaks real MAVLink over loopback UDP.

It is a point that flies straight at its target with a limited speed and reports a noisy fix. It has no inertia, wind or
battery: it exercises the protocol and the hand-over, and says nothing of how a real aircraft handles.
"""

import math
import select
import socket
import time
from contextlib import suppress
from random import Random
from typing import Any, Literal, NamedTuple

import numpy as np

from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.vehicle.autopilot.background import Background
from swarmrig.vehicle.autopilot.mavlink import COPTER_GUIDED, DEGREE, POSITION_ONLY, PX4_OFFBOARD, mav, new_codec

Firmware = Literal["ardupilot", "px4"]

_STEP_S = 0.025
_COPTER_LOITER, _PX4_POSITION = 5, 3
_PROOF_OF_LIFE_S, _LONGEST_GAP_S = 1.0, 0.5  # PX4 wants a second of targets at 2 Hz or more before Offboard
_OFFBOARD_LOSS_S = 1.0  # its COM_OF_LOSS_T
_HAND_OVER_M = 10.0
_STEPS_BETWEEN = {
    mav.MAVLINK_MSG_ID_HEARTBEAT: 20,
    mav.MAVLINK_MSG_ID_GPS_RAW_INT: 8,
    mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 8,
    mav.MAVLINK_MSG_ID_SYSTEM_TIME: 20,
    mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 2,
}


class StandInSettings(NamedTuple):
    """How a stand-in autopilot behaves."""

    firmware: Firmware
    system: int
    home: LatLon
    speed_m_s: float
    noise_m: float
    """The standard deviation of its fix along each axis."""
    take_off_s: float
    """How long its pilot waits before taking off and handing over. inf leaves it on the ground."""


class StandIn:
    """No I/O: `hear` takes bytes, and `advance` gives them through `write`. Times are seconds since it was powered."""

    def __init__(self, airframe: StandInSettings, write: Any) -> None:
        self._airframe, self._codec = airframe, new_codec(airframe.system, mav.MAV_COMP_ID_AUTOPILOT1, write)
        self._is_px4, self._rng = airframe.firmware == "px4", Random(airframe.system)
        self._ground = EarthGrid(airframe.home)
        self.position = np.zeros(3)
        """The truth: metres east, north and up from home."""
        self._target = self.position
        self.is_armed = self.is_guided = False
        self.has_fix = True
        self._has_handed_over = False
        self._streams = set(_STEPS_BETWEEN) if self._is_px4 else {mav.MAVLINK_MSG_ID_HEARTBEAT}
        self._streaming_since = self._last_target = -math.inf
        self._now, self._steps = 0.0, 0

    @property
    def place(self) -> LatLon:
        latitude, longitude = self._ground.to_degrees(self.position[:2]).tolist()
        return latitude, longitude

    def hand_over(self) -> bool:
        """The pilot chooses Guided or Offboard. False if the autopilot refuses."""
        is_streaming = self._now - self._last_target <= _LONGEST_GAP_S
        if not self._is_px4 or (is_streaming and self._now - self._streaming_since >= _PROOF_OF_LIFE_S):
            self.is_guided, self._target = True, self.position
        return self.is_guided

    def take_over(self) -> None:
        """The pilot chooses Loiter or Position, and leaves the sticks alone."""
        self.is_guided, self._target = False, self.position

    def hear(self, data: bytes) -> list[Any]:
        """Returns the messages, for whoever wants to check them."""
        messages = self._codec.parse_buffer(data) or []
        for message in messages:
            if getattr(message, "target_system", None) != self._airframe.system:
                continue
            if message.get_type() == "SET_POSITION_TARGET_GLOBAL_INT":
                self._aim(message)
            elif message.get_type() == "COMMAND_LONG" and message.command == mav.MAV_CMD_SET_MESSAGE_INTERVAL:
                self._streams.add(int(message.param1))
                self._codec.command_ack_send(message.command, mav.MAV_RESULT_ACCEPTED)
        return messages

    def advance(self, now: float, unix_s: float) -> None:
        way, reach = self._target - self.position, self._airframe.speed_m_s * (now - self._now)
        self.position = self.position + way * min(1, reach / (float(np.linalg.norm(way)) or 1))
        self._now = now
        if not self._has_handed_over and now >= self._airframe.take_off_s:
            self.is_armed, self._target = True, np.array([0, 0, _HAND_OVER_M])
            self._has_handed_over = math.isclose(self.position[2], _HAND_OVER_M) and self.hand_over()
        if self._is_px4 and self.is_guided and now - self._last_target > _OFFBOARD_LOSS_S:
            self.take_over()
        for kind, steps in _STEPS_BETWEEN.items():
            if kind in self._streams and self._steps % steps == 0:
                self._codec.send(self._message(kind, unix_s))
        self._steps += 1

    def _aim(self, target: Any) -> None:
        if (target.coordinate_frame, target.type_mask) != (mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, POSITION_ONLY):
            return
        if self._now - self._last_target > _LONGEST_GAP_S:
            self._streaming_since = self._now
        self._last_target = self._now
        if self.is_guided and self.is_armed:
            east, north = self._ground.to_cells((target.lat_int / DEGREE, target.lon_int / DEGREE))
            self._target = np.array([east, north, target.alt])

    def _message(self, kind: int, unix_s: float) -> Any:
        codec, boot_ms = self._codec, int(self._now * 1000)
        if kind == mav.MAVLINK_MSG_ID_HEARTBEAT:
            return self._heartbeat()
        if kind == mav.MAVLINK_MSG_ID_SYSTEM_TIME:
            return codec.system_time_encode(int(unix_s * 1e6), boot_ms)
        if kind == mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE:
            state = mav.MAV_LANDED_STATE_IN_AIR if self.position[2] > 0 else mav.MAV_LANDED_STATE_ON_GROUND
            return codec.extended_sys_state_encode(mav.MAV_VTOL_STATE_UNDEFINED, state)
        noisy = self.position[:2] + [self._rng.gauss(0, self._airframe.noise_m) for _ in range(2)]
        fix = *(round(degrees * DEGREE) for degrees in self._ground.to_degrees(noisy)), round(self.position[2] * 1000)
        if kind == mav.MAVLINK_MSG_ID_GPS_RAW_INT:
            quality = mav.GPS_FIX_TYPE_3D_FIX if self.has_fix else mav.GPS_FIX_TYPE_NO_FIX
            return codec.gps_raw_int_encode(int(unix_s * 1e6), quality, *fix, 100, 100, 0, 0, 12 * self.has_fix)
        return codec.global_position_int_encode(boot_ms, *fix, fix[2], 0, 0, 0, 0)

    def _heartbeat(self) -> Any:
        if self._is_px4:
            firmware, mode = mav.MAV_AUTOPILOT_PX4, (PX4_OFFBOARD if self.is_guided else _PX4_POSITION) << 16
        else:
            firmware, mode = mav.MAV_AUTOPILOT_ARDUPILOTMEGA, COPTER_GUIDED if self.is_guided else _COPTER_LOITER
        flags = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED * self.is_armed
        state = mav.MAV_STATE_ACTIVE if self.is_armed else mav.MAV_STATE_STANDBY
        return self._codec.heartbeat_encode(mav.MAV_TYPE_QUADROTOR, firmware, flags, mode, state)


class UdpStandIn(Background):
    """A stand-in on the wall clock. It answers whoever last wrote to `address`."""

    def __init__(self, airframe: StandInSettings) -> None:
        super().__init__()
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.address = "udpout:{}:{}".format(*self._socket.getsockname())
        self.vehicle = StandIn(airframe, self._write)
        self._peer: Any = None

    def _write(self, data: bytes) -> None:
        if self._peer:
            with suppress(OSError):
                self._socket.sendto(data, self._peer)

    def _work(self) -> None:
        powered = time.monotonic()
        with self._socket:
            while not self._over.wait(_STEP_S):
                while select.select([self._socket], [], [], 0)[0]:
                    data, self._peer = self._socket.recvfrom(65_535)
                    self.vehicle.hear(data)
                self.vehicle.advance(time.monotonic() - powered, time.time())
