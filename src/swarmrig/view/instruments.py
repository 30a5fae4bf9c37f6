"""What a record does not hold of each node, and the site or the ticks before tell: its charge, height and bearing."""

import math

import numpy as np

from swarmrig.api.mission import Mission
from swarmrig.navigation.earth import Floats
from swarmrig.recording.record import TickRecord

_LEAST_MOVE_M = 0.5


class Instruments:
    """Reads a run's records, taken in order."""

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._charges = [100 if each.battery_wh or each.endurance_ticks else -1 for each in mission.fleet] + [-1]
        self._is_on_grid = np.array([vehicle.airframe is None for vehicle in mission.fleet] + [True])
        self._before: tuple[Floats, Floats] | None = None

    def charges(self, record: TickRecord) -> list[int] | None:
        if max(self._charges) < 0:
            return None
        for node, seen in zip(record.awake, record.observations, strict=True):
            if self._charges[node] >= 0:
                own = self._mission.fleet[node]
                pairs = (seen.battery_wh, own.battery_wh), (seen.battery_ticks, own.endurance_ticks)
                if shares := [max(left, 0) / full for left, full in pairs if full and left is not None]:
                    self._charges[node] = math.ceil(100 * min(1, *shares))
        for event in record.events:
            if event.kind == "battery_flat" and event.node:
                self._charges[self._mission.node_number[event.node]] = 0
        return self._charges[:]

    def places_m(self, record: TickRecord) -> Floats:
        """A fleet on the grid follows the terrain, and its records count heights from the ground beneath."""
        places, terrain = record.positions_m().copy(), self._mission.terrain
        if terrain and self._is_on_grid.all():
            places[:, 2] += terrain.height_at(*places[:, :2].T)
        return places

    def bearings(self, record: TickRecord) -> Floats:
        places, headings = record.positions_m()[:, :2], 45.0 * np.frombuffer(record.headings, np.uint8)
        before, bearings = self._before or (places, headings)
        east, north = (places - before).T
        bearings = np.where(np.hypot(east, north) < _LEAST_MOVE_M, bearings, np.degrees(np.arctan2(east, north)) % 360)
        self._before = places, np.where(self._is_on_grid, headings, bearings)
        return self._before[1]
