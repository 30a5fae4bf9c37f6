"""Fitting a vehicle's news into what the radio allows. What does not fit in one tick goes out by turns."""

import math
from collections.abc import Sequence

from swarmrig.core.agent import Packet
from swarmrig.core.briefing import Briefing
from swarmrig.core.tag import seal
from swarmrig.vehicle.formation import wire
from swarmrig.vehicle.formation.orders import Order
from swarmrig.vehicle.formation.wire import Beacon, Row

_NO_FLY_ROWS = 4  # in one frame at most


class Transmitter:
    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        fleet = len(briefing.mission.fleet)
        self._room = wire.rows_per_frame(briefing) - 1  # each frame opens with the sender's own row
        self._frames = min(math.ceil((fleet - 1) / self._room), briefing.frames_per_tick)
        self._period = 1
        if briefing.bytes_per_tick:
            cost = wire.size(fleet, min(fleet, self._room + 1)) + briefing.frame_overhead_bytes
            self._frames = max(min(self._frames, int(briefing.bytes_per_tick / cost)), 1)
            self._period = math.ceil(cost / briefing.bytes_per_tick)
        self.cycle_ticks = self._period * math.ceil((fleet - 1) / (self._room * max(self._frames, 1)))
        """How long it takes to mention the whole fleet."""
        self._number = briefing.mission.node_number[briefing.name]
        self._teammates_told = self._no_fly_told = self._number

    def greeting(self, tick: int) -> list[Packet]:
        """All that a vehicle says while it hears nobody."""
        return [self._sealed(Beacon(tick, None, ()))] if self._is_due(tick) else []

    def news(
        self, tick: int, order: Order | None, own: Row, team: Sequence[Row], no_fly: Sequence[Row]
    ) -> list[Packet]:
        if not self._is_due(tick):
            return []
        packets, left = [], len(team)
        while len(packets) < self._frames and (left or not packets):
            cells = _by_turns(no_fly, self._no_fly_told, min(_NO_FLY_ROWS, self._room // 2))
            teammates = _by_turns(team, self._teammates_told, min(self._room - len(cells), left))
            self._no_fly_told += len(cells)
            self._teammates_told += len(teammates)
            left -= len(teammates)
            packets.append(self._sealed(Beacon(tick, order, [own, *teammates, *cells])))
        return packets

    def _is_due(self, tick: int) -> bool:
        return (tick + self._number) % self._period == 0

    def _sealed(self, beacon: Beacon) -> Packet:
        return Packet(seal(self._briefing.key, self._briefing.name, wire.encode(beacon)))


def _by_turns(rows: Sequence[Row], told: int, most: int) -> list[Row]:
    return [rows[(told + place) % len(rows)] for place in range(min(most, len(rows)))]
