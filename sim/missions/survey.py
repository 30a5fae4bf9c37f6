"""The score of a survey: what has been visited, what the ground station knows of it, and whether that is enough."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Event
from swarmrig.sim.world import VehicleState, World


class Survey:
    def __init__(self, world: World) -> None:
        self._world = world
        self.visited_at: dict[Cell, int] = {}
        self.reported: set[Cell] = set()
        self._report_delays: dict[Cell, int] = {}
        self._duplicate_visits = 0

    def note_arrivals(self, tick: int, arrived: Iterable[VehicleState]) -> list[Event]:
        events = []
        for vehicle in arrived:
            self._duplicate_visits += vehicle.cell in self.visited_at
            events += self.note_presence(tick, [vehicle])
        return events

    def note_presence(self, tick: int, vehicles: Iterable[VehicleState]) -> list[Event]:
        """Count the areas under these vehicles, which may have started or come back on one."""
        events = []
        for vehicle in vehicles:
            if vehicle.cell in self._world.areas and vehicle.cell not in self.visited_at:
                self.visited_at[vehicle.cell] = tick
                events.append(Event("visited", vehicle.name, vehicle.cell))
        return events

    def note_reports(self, tick: int, cells: Iterable[Cell]) -> list[Event]:
        """A report of a visit that never happened counts for nothing."""
        news = [cell for cell in dict.fromkeys(cells) if cell in self.visited_at and cell not in self.reported]
        for cell in news:
            self.reported.add(cell)
            self._report_delays.setdefault(cell, tick - self.visited_at[cell])
        return [Event("reported", cell=cell) for cell in news]

    def still_needed(self) -> set[Cell]:
        """The cells that vehicles may yet have to fly to."""
        world, mission = self._world, self._world.mission
        areas = world.areas if mission.complete_when == "reported" else world.areas - self.visited_at.keys()
        return areas | {vehicle.home for vehicle in world.fleet if mission.return_home}

    def is_done(self) -> bool:
        world, mission = self._world, self._world.mission
        if len(self.reported if mission.complete_when == "reported" else self.visited_at) < len(world.areas):
            return False
        return not mission.return_home or (
            bool(world.live) and all(vehicle.cell == vehicle.home for vehicle in world.live)
        )

    def figures(self) -> dict[str, Any]:
        delays = self._report_delays.values()
        return {
            "duplicate_visits": self._duplicate_visits,
            "report_delay": round(fmean(delays), 3) if delays else None,
        }
