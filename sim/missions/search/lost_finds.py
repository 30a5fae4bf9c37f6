"""The check that a find is never lost while a vehicle that knows of it can reach the base."""

import math
from collections.abc import Collection, Mapping

from swarmrig.api.mission import Mission
from swarmrig.api.world import TrueVehicle, World
from swarmrig.navigation.flight_cost import ticks_per_cell
from swarmrig.navigation.grid import Cell, moves_between
from swarmrig.navigation.navigator import navigator_for
from swarmrig.navigation.sweep_tracks import open_cell
from swarmrig.sim.missions.search.sensor import Hidden

_AT_THE_BASE_CELLS = 4  # an aeroplane circles it
_TURN_CELLS = 10
_TRIPS_IN_A_BATTERY = 2  # into the wind, a trip takes longer
_TRIPS_OF_PATIENCE, _PATIENCE_S = 6, 300.0  # it may first leave the find to a relay or a teammate


class LostFinds:
    """Times each vehicle that knows of an unreported find against its flight to the base.

    It asks nothing of the radio: whoever flies to the base has done all that can be done.
    """

    def __init__(self, mission: Mission, world: World, tick_s: float) -> None:
        self._mission, self._world, self._tick_s = mission, world, tick_s
        self._airspace = mission.airspace
        self._carrying: dict[tuple[Hidden, str], tuple[int, float]] = {}
        """Since which tick, and the ticks of the flight from where it then was."""
        self.flaw: str | None = None

    def update(self, unreported: Mapping[Hidden, Collection[str]]) -> None:
        """With the nodes that know of each find. A freeze, a drift, a new wind or a new wall starts the timing anew."""
        world, mission = self._world, self._mission
        before, self._carrying = self._carrying if world.airspace is self._airspace else {}, {}
        self._airspace = world.airspace
        hindrances = (fault for fault in world.faults if fault.kind in ("drift", "wind"))
        if not unreported or any(fault.at <= world.tick < (fault.until or math.inf) for fault in hindrances):
            return
        base = open_cell(world.airspace, mission.cell_m, mission.position_m(mission.ground))
        for find, knowers in unreported.items():
            carriers = [each for each in world.flying if each.name in knowers and not each.stationary]
            if any(moves_between(each.cell, base) <= _AT_THE_BASE_CELLS for each in carriers):
                continue
            for each in carriers:
                since, trip = before.get((find, each.name)) or (world.tick, self._trip_ticks(each, base))
                if trip < math.inf:
                    self._carrying[find, each.name] = since, trip
                if world.tick - since > _TRIPS_OF_PATIENCE * trip + _PATIENCE_S / min(self._tick_s, 1):
                    self._blame("a vehicle kept a find from the base, which it could reach", each.name, since)

    def ran_flat(self, find: Hidden, name: str) -> None:
        """The last vehicle that knew of a find has used up its battery."""
        since, trip = self._carrying.get((find, name), (0, math.inf))
        if self._world.tick - since > _TRIPS_IN_A_BATTERY * trip:
            self._blame("a find was lost with a vehicle that had the battery to reach the base", name, since)

    def _trip_ticks(self, vehicle: TrueVehicle, base: Cell) -> float:
        mission = self._mission
        (cells,) = navigator_for(self._airspace, "rotor").distances([vehicle.cell], base)
        pace = ticks_per_cell(mission.fleet[vehicle.number].airframe, mission.cell_m, self._tick_s, mission.wind)
        return (cells + _TURN_CELLS) * pace

    def _blame(self, what: str, name: str, since: int) -> None:
        self.flaw = self.flaw or f"{what} ({name}, from tick {since})"
