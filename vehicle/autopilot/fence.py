"""An autopilot's stored fence: what it forbids, and the mission protocol that reads and replaces it. No I/O."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.earth import EarthGrid, Floats
from swarmrig.node.field_config import FenceItem
from swarmrig.vehicle.autopilot.mavlink import DEGREE, MavlinkWriter, mav

_KEEP_IN = mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION
_CIRCLES = mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION
_RETRY_S = 1.5  # as the protocol recommends


def zones_of(items: Sequence[FenceItem]) -> Iterator[Sequence[FenceItem]]:
    """The items of each circle and each polygon."""
    at = 0
    while at < len(items):
        is_single = items[at].command in (*_CIRCLES, mav.MAV_CMD_NAV_FENCE_RETURN_POINT)
        yield (zone := items[at : at + (1 if is_single else max(int(items[at].size), 1))])
        at += len(zone)


def corners_m(items: Sequence[FenceItem], earth: EarthGrid) -> Floats:
    places = np.array([(item.latitude, item.longitude) for item in items], float).reshape(-1, 2)
    return earth.to_cells(places / DEGREE) * earth.cell_m


def forbids(items: Sequence[FenceItem], earth: EarthGrid, points_m: Floats) -> NDArray[np.bool_]:
    """For each point, whether it is in a keep-out zone, or outside any keep-in zone."""
    (x, y), forbidden = points_m.T, np.zeros(len(points_m), np.bool_)
    for zone in zones_of(items):
        corners, is_inside = corners_m(zone, earth), np.zeros_like(forbidden)
        if zone[0].command in _CIRCLES:
            is_inside = np.hypot(*(points_m - corners[0]).T) <= zone[0].size
        for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if y1 != y2:
                is_inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
        forbidden |= is_inside != (zone[0].command in _KEEP_IN)
    return forbidden


class FenceTransfer:
    """Reads or replaces the fence, one transfer at a time. Whichever stalls is begun again."""

    def __init__(self, writer: MavlinkWriter) -> None:
        self._writer = writer
        self.stored: Sequence[FenceItem] | None = None
        """As last read."""
        self.refusal: str | None = None
        """What the autopilot said to an upload that it did not take."""
        self._read: list[FenceItem] | None = None
        self._count: int | None = None
        self._upload: Sequence[FenceItem] | None = None
        self._has_moved_on, self._retry_at = False, 0.0

    def read(self) -> None:
        if self._read is None and self._upload is None:
            self._read, self._count, self._retry_at = [], None, 0.0

    def replace(self, items: Sequence[FenceItem]) -> None:
        self._upload, self._read, self.stored, self._retry_at = items, None, None, 0.0

    def keep_going(self, now: float) -> None:
        if self._has_moved_on and self._retry_at:
            self._has_moved_on, self._retry_at = False, now + _RETRY_S
        if now < self._retry_at:
            return
        self._retry_at = now + _RETRY_S
        if self._upload is not None:
            self._writer.fence_message("count", len(self._upload))
        elif self._read is not None:
            self._read, self._count = [], None
            self._writer.fence_message("request_list")

    def hear(self, message: Any) -> None:
        if getattr(message, "mission_type", None) != mav.MAV_MISSION_TYPE_FENCE:
            return
        if getattr(message, "target_component", None) != mav.MAV_COMP_ID_ONBOARD_COMPUTER:
            return
        self._has_moved_on = True
        if self._upload is not None:
            self._hear_in_upload(message, self._upload)
        elif self._read is not None:
            self._hear_in_download(message, self._read)

    def _hear_in_upload(self, message: Any, items: Sequence[FenceItem]) -> None:
        if message.get_type().startswith("MISSION_REQUEST") and message.seq < len(items):
            command, size, *place = items[message.seq]
            fields = message.seq, mav.MAV_FRAME_GLOBAL, command, 0, 0, size, 0, 0, 0, *place, 0
            self._writer.fence_message("item_int", *fields)
        elif message.get_type() == "MISSION_ACK" and message.type != mav.MAV_MISSION_INVALID_SEQUENCE:
            if message.type != mav.MAV_MISSION_ACCEPTED:
                no_room = message.type == mav.MAV_MISSION_NO_SPACE
                self.refusal = f"it has no room for {len(items)} points" if no_room else f"error {message.type}"
            self._upload = None
            self.read()

    def _hear_in_download(self, message: Any, items: list[FenceItem]) -> None:
        if message.get_type() == "MISSION_COUNT" and self._count is None:
            self._count = message.count
        elif message.get_type() == "MISSION_ITEM_INT" and self._count is not None and message.seq == len(items):
            items.append(FenceItem(message.command, message.param1, message.x, message.y))
        else:
            return
        if len(items) < self._count:
            self._writer.fence_message("request_int", len(items))
        else:
            self._writer.fence_message("ack", mav.MAV_MISSION_ACCEPTED)
            self.stored, self._read = items, None
