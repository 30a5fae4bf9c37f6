"""A ground station that loads an export into ArduPilot Copter, and flies it in Auto."""

import select
import time

import numpy as np
from geo.geo_samples import items_in
from pymavlink.dialects.v20 import ardupilotmega as mav

PARAMETERS = {"FENCE_ENABLE": 1, "FENCE_TYPE": 4, "AUTO_OPTIONS": 3, "BATT_CAPACITY": 100_000}
_AUTO = 3


class Station:
    """`port` has read, write and fileno."""

    def __init__(self, port, system):
        self._port, self._system, self._codec = port, system, mav.MAVLink(port, 250)
        self._codec.robust_parsing = True
        self._waiting, self.latest, self.texts = [], {}, []

    def messages(self, again=lambda: None, within_s=300):
        """Calls `again` twice a second."""
        end, due = time.monotonic() + within_s, 0
        while (now := time.monotonic()) < end:
            if now >= due:
                due = now + 0.5
                again()
            if select.select([self._port], [], [], 0.1)[0]:
                self._waiting += self._codec.parse_buffer(self._port.read()) or ()
            while self._waiting:
                if (message := self._waiting.pop(0)).get_srcSystem() == self._system:
                    self.latest[message.get_type()] = message
                    self.texts += [message.text] if message.get_type() == "STATUSTEXT" else []
                    yield message.get_type(), message
        raise TimeoutError(self.texts[-10:])

    def order(self, command, *values):
        self._codec.command_long_send(self._system, 1, command, 0, *values, *[0] * (7 - len(values)))

    def upload(self, items, kind):
        """Returns the autopilot's answer, which is 0 if it takes them."""
        asked = []
        for name, message in self.messages(
            lambda: asked or self._codec.mission_count_send(self._system, 1, len(items), kind)
        ):
            if name in ("MISSION_REQUEST", "MISSION_REQUEST_INT"):
                asked.append(message.seq)
                command, frame, *parameters, latitude, longitude, altitude = items[message.seq]
                place = round(latitude * 1e7), round(longitude * 1e7), altitude
                self._codec.mission_item_int_send(
                    self._system, 1, message.seq, frame, command, 0, 1, *parameters, *place, kind
                )
            elif name == "MISSION_ACK" and message.type != mav.MAV_MISSION_INVALID_SEQUENCE:
                return message.type
        return None

    def fly(self, mission, fence):
        """Rows of seconds, true latitude and longitude, and height while armed; and the fence's breaches."""
        streams = ("SIMSTATE", "GLOBAL_POSITION_INT", "FENCE_STATUS")

        def ask():
            for name in streams:
                self.order(mav.MAV_CMD_SET_MESSAGE_INTERVAL, getattr(mav, f"MAVLINK_MSG_ID_{name}"), 200_000)

        next(m for name, m in self.messages(ask) if name == "GLOBAL_POSITION_INT" and m.lat)
        items = items_in(mission)
        assert self.upload([(16, 0, 0, 0, 0, 0, *items[0][6:]), *items], mav.MAV_MISSION_TYPE_MISSION) == 0, self.texts
        assert self.upload(items_in(fence), mav.MAV_MISSION_TYPE_FENCE) == 0, self.texts
        rows = []

        def start():
            if not rows:
                self.order(mav.MAV_CMD_DO_SET_MODE, mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, _AUTO)
                if getattr(self.latest.get("HEARTBEAT"), "custom_mode", None) == _AUTO:
                    self.order(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)

        for name, message in self.messages(start, 500):
            is_armed = getattr(self.latest.get("HEARTBEAT"), "base_mode", 0) & mav.MAV_MODE_FLAG_SAFETY_ARMED
            if rows and not is_armed:
                break
            if name == "GLOBAL_POSITION_INT" and is_armed:
                truth = self.latest["SIMSTATE"]
                rows.append((message.time_boot_ms / 1e3, truth.lat / 1e7, truth.lng / 1e7, message.relative_alt / 1e3))
        return np.array(rows), self.latest["FENCE_STATUS"].breach_count
