"""Fitting a vehicle's news into what the radio allows. What does not fit in one tick goes out by turns."""

import math
from collections.abc import Sequence
from typing import TypeVar

from swarmrig.api.agent import Packet
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.tag import seal
from swarmrig.navigation.grid import Cell
from swarmrig.vehicle.formation import wire
from swarmrig.vehicle.formation.orders import Order
from swarmrig.vehicle.formation.wire import Beacon, Sighting

_Row = TypeVar("_Row")
_NO_FLY_ROWS = 4  # in one frame at most


class Transmitter:
    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        fleet = len(briefing.mission.fleet)
        first, further = wire.rows_per_frame(fleet, briefing.mtu_bytes)
        frames, self._period = briefing.frames_per_tick, 1
        if briefing.bytes_per_tick:
            cost = wire.size(fleet, min(fleet, first)) + briefing.frame_overhead_bytes
            frames = max(min(frames, int(briefing.bytes_per_tick / cost)), 1)
            self._period = math.ceil(cost / briefing.bytes_per_tick)
        # Each frame opens with the sender's own row. The first of a tick also carries the order.
        self._rooms = [first - 1, *[further - 1] * (min(frames, fleet) - 1)]
        self.cycle_ticks = self._period * math.ceil((fleet - 1) / sum(self._rooms))
        """How long it takes to mention the whole fleet."""
        self._number = briefing.mission.node_number[briefing.name]
        self._teammates_told = self._no_fly_told = self._number

    def greeting(self, tick: int) -> list[Packet]:
        """All that a vehicle says while it hears nobody."""
        return [self._sealed(Beacon(tick, None))] if self._is_due(tick) else []

    def news(
        self, tick: int, order: Order | None, own: Cell, team: Sequence[Sighting], no_fly: Sequence[Cell]
    ) -> list[Packet]:
        if not self._is_due(tick):
            return []
        packets, left = [], len(team)
        for room in self._rooms:
            cells = _by_turns(no_fly, self._no_fly_told, min(_NO_FLY_ROWS, room // 2))
            teammates = _by_turns(team, self._teammates_told, min(room - len(cells), left))
            self._no_fly_told += len(cells)
            self._teammates_told += len(teammates)
            packets.append(
                self._sealed(Beacon(tick, order, [(self._number, tick, wire.clamped(own)), *teammates], cells))
            )
            order, left = None, left - len(teammates)
            if not left:
                break
        return packets

    def _is_due(self, tick: int) -> bool:
        return (tick + self._number) % self._period == 0

    def _sealed(self, beacon: Beacon) -> Packet:
        return Packet(seal(self._briefing.key, self._briefing.name, wire.encode(beacon)))


def _by_turns(rows: Sequence[_Row], told: int, most: int) -> list[_Row]:
    return [rows[(told + place) % len(rows)] for place in range(min(most, len(rows)))]
