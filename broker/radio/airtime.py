"""Frames that take time: a send queue for each node, a duty cycle, and a medium that neighbours have in common.

The payloads wait here, and `medium` plays out their turns. Each leaves in the tick in which its last bit is sent.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from swarmrig.api.frame import Frame
from swarmrig.broker.radio import lora
from swarmrig.broker.radio.links import Links
from swarmrig.broker.radio.medium import LINK, take_turns
from swarmrig.broker.radio.medium_access import FRAME, MEDIUM, MODEM, NOBODY
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import Ints, Positions

_ACK_GAP_SLOTS = 0.5
_EQUALS_COLLIDE = 4.0  # the capture ratio where the model has no power


class Airtime:
    """Every node's send queue, and the medium that they share."""

    def __init__(self, radio: Radio, links: Links, tick_s: float) -> None:
        self._links, self._tick_s, self._is_star, count = links, tick_s, radio.topology == "star", len(links.nodes)
        self._lengths = np.array([radio.airtime_s(size) / tick_s for size in range(radio.mtu_bytes + 1)])
        self._waiting: dict[int, Frame] = {}
        self._placed = b""
        self._medium = np.zeros(1, MEDIUM)
        medium, has_power = self._medium[0], links.budget.has_power
        medium["slot"] = (radio.slot_us or 1) / 1e6 / tick_s
        medium["ack"] = _ACK_GAP_SLOTS * medium["slot"] + (radio.ack_us or 0) / 1e6 / tick_s
        medium["duty_cycle"], medium["bits_per_tick"] = radio.duty_cycle, (radio.bit_rate_bps or 0) * tick_s
        medium["capture"] = 10 ** ((radio.capture_db or 0) / 10) if has_power else _EQUALS_COLLIDE
        medium["contention_window"], medium["retries"] = radio.contention_window or 0, radio.retries
        medium["listens"], medium["common"] = radio.medium == "shared", radio.medium != "private"
        medium["sharp"] = radio.spreading_factor is not None or not has_power
        if radio.spreading_factor and radio.bandwidth_khz and radio.medium == "aloha":
            medium["grace"] = lora.grace_s(radio.spreading_factor, radio.bandwidth_khz) / tick_s
        modems = np.zeros(count, MODEM)
        modems["next_at"], modems["locked"] = math.inf, NOBODY
        soonest = np.arange(-count, count, dtype=np.int32)
        for place in range(count - 1, 0, -1):
            soonest[place] = soonest[2 * place]
        self._fixed = self._medium, links.nodes, modems, soonest, np.zeros((count, radio.queue_frames or 1), FRAME)
        self._lists: list[Any] = [np.zeros(0, LINK), np.zeros((0, 4), np.int32), np.zeros((0, 2), np.int32)]

    def oldest_serial(self, otherwise: int) -> int:
        return next(iter(self._waiting), otherwise)

    def run(
        self, tick: int, sent: Ints, frames: Iterable[tuple[int, Frame]], positions: Positions
    ) -> tuple[list[Frame], Ints, Ints, Ints, Ints]:
        """Queue the frames, which come with their serial numbers. Returns those that finish, and what `spread` does."""
        links, waiting, placed = self._links, self._waiting, positions.tobytes()
        has_changed, links.has_changed, self._placed = links.has_changed or placed != self._placed, False, placed
        waiting.update(frames)
        if min(map(len, self._lists[1:])) < len(waiting):  # any of them may be refused at once
            self._make_room()
        while True:
            state = *self._fixed, *self._lists
            is_done, origins, starts, picks, drops, lasts = take_turns(
                tick, sent, self._lengths, positions, has_changed, links.settings, state, links.site
            )
            if is_done:
                break
            self._make_room()
            sent = sent[:0]
        if self._is_star:
            finished = list(map(waiting.__getitem__, origins[:, 0].tolist()))
            for serial in lasts[lasts >= 0].tolist():
                del waiting[serial]
        else:
            finished = list(map(waiting.pop, lasts.tolist()))
        return finished, origins, starts, picks, drops

    def figures(self) -> dict[str, float | None]:
        medium = self._medium[0]
        deliveries, delay_ms = int(medium["deliveries"]), 1000 * self._tick_s * float(medium["delay"])
        return {
            "radio_delay_ms": round(delay_ms / deliveries, 4) if deliveries else None,
            "channel_load": round(float(medium["busy"]) / max(1, float(medium["listened"])), 6),
        }

    def _make_room(self) -> None:
        medium, more = self._medium[0], len(self._links.nodes) + len(self._waiting)
        for place, key in enumerate(("links_used", "finished", "fates_used")):
            if (used := medium[key]) + more > len(rows := self._lists[place]):
                self._lists[place] = np.empty((2 * (used + more), *rows.shape[1:]), rows.dtype)
                self._lists[place][:used] = rows[:used]
