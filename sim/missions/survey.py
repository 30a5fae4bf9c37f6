"""A survey: every area is to be visited once, and the ground station may have to know of it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from statistics import fmean
from typing import Any

from swarmrig.api.agent import Decision
from swarmrig.api.drawing import DELIVERED, LINKED, LIVE, Measure, Shape, area_shape
from swarmrig.api.mission import GROUND, mission_cost
from swarmrig.api.rules import MissionRules, Needs, Verdict
from swarmrig.api.world import Event, TrueVehicle
from swarmrig.navigation.grid import Cell

_TICK_COST = 0.1  # in visits
_VISITED = Measure("Areas visited", "Dashed: known to the ground", "areas_visited", "areas_total", "areas_reported")


class SurveyRules(MissionRules):
    """Counts visits and reports. A survey with no areas at all flies until `max_ticks`."""

    def needs(self) -> Needs:
        return Needs(radio=self.mission.complete_when == "reported", extra_time=bool(self.mission.areas))

    def measures(self) -> Sequence[Measure]:
        return _VISITED if self.mission.areas else LIVE, DELIVERED, LINKED

    def facts(self) -> Mapping[str, Any]:
        needs_more = self.mission.complete_when == "reported" or self.mission.return_home
        return {"ends_on_last_visit": bool(self.mission.areas) and not needs_more}

    def start(self) -> None:
        self._visits: dict[Cell, tuple[str, int]] = {}
        self._visits_by = dict.fromkeys(self.mission.nodes, 0)
        self._reported: set[Cell] = set()
        self._report_delays: dict[Cell, int] = {}
        self._repeats: dict[Cell, list[tuple[str, int]]] = {}
        self._shapes: dict[Cell, Shape] = {}
        self._picture: tuple[Shape, ...] = ()
        self._changed = list(self.mission.areas)
        """The areas whose shapes are out of date."""
        self._note_presence(self.world.live)

    def after_faults(self, events: Sequence[Event]) -> None:
        if Event("killed", GROUND) in events:
            self._reported.clear()
        self._changed += (event.cell for event in events if event.kind == "new_area" and event.cell)
        self._note_presence(self.world.live)  # one may have come back on an area, or an area appeared under it

    def hear(self, node: str, decision: Decision) -> None:
        """A report of a visit that never happened counts for nothing."""
        for cell in decision.reported if node == GROUND else ():
            if cell in self._visits and cell not in self._reported:
                self._reported.add(cell)
                self._report_delays.setdefault(cell, self.world.tick - self._visits[cell][1])
                self.world.note("reported", cell=cell, words=f"ground learnt of the visit to {cell}")

    def update(self) -> None:
        for vehicle in self.world.arrived:
            for cell in filter(self._visits.__contains__, vehicle.passed):
                self._note_repeat(vehicle, cell)
            self._note_presence([vehicle])

    def outcome(self) -> Verdict | None:
        world = self.world
        if not world.areas:
            return "complete" if world.has_lasted and not world.areas_pending else None
        return "complete" if self.is_surveyed() else None

    def is_surveyed(self) -> bool:
        world, mission = self.world, self.mission
        known = self._reported if mission.complete_when == "reported" else self._visits
        if len(known) < len(world.areas) or world.areas_pending:
            return False
        if not mission.return_home:
            return True
        survivors = [vehicle for vehicle in world.live if not vehicle.stationary]
        return bool(survivors) and all(each.is_home for each in survivors if each.must_return)

    def progress(self) -> Mapping[str, float]:
        total = len(self.world.areas)
        counts = {"areas_total": total, "areas_visited": len(self._visits), "areas_reported": len(self._reported)}
        return {"cost": self._cost(), **counts} if total else counts

    def shapes(self) -> Iterable[Shape]:
        if self._changed:
            self._shapes |= {cell: self._shape(cell) for cell in self._changed}
            self._picture, self._changed = tuple(self._shapes.values()), []
        return self._picture

    def places_needed(self) -> Set[Cell]:
        return self.world.areas if self.mission.complete_when == "reported" else self.world.areas - self._visits.keys()

    def reward(self, vehicle: TrueVehicle) -> float:
        """Its first visits, less what the objective counts: the time, or the thesis's distance."""
        spent = _TICK_COST * self.world.tick if self.mission.objective == "makespan" else vehicle.distance
        return -mission_cost(spent, self._visits_by[vehicle.name], vehicle.no_fly_entries)

    def figures(self) -> Mapping[str, float | None]:
        delays = self._report_delays.values()
        delay = round(fmean(delays), 3) if delays else None
        return {
            "cost": self._cost(),
            **self.progress(),
            "duplicate_visits": sum(map(len, self._repeats.values())),
            "report_delay": delay,
            "report_delay_count": len(delays),
        }

    def _cost(self) -> float:
        return round(mission_cost(self.world.distance, len(self._visits), self.world.no_fly_entries), 6)

    def _shape(self, cell: Cell) -> Shape:
        shape = area_shape(self.mission, cell, self._visits.get(cell))
        if repeats := self._repeats.get(cell):
            words = "{}; visit {} was by {} in tick {}".format(shape.words, len(repeats) + 1, *repeats[-1])
            return replace(shape, tone="alert", name="Visited again", words=words)
        return shape

    def _note_repeat(self, vehicle: TrueVehicle, cell: Cell) -> None:
        first, tick = self._visits[cell]
        self._repeats.setdefault(cell, []).append((vehicle.name, self.world.tick))
        self._changed.append(cell)
        words = f"{vehicle.name} repeated the visit to {cell} that {first} made in tick {tick}"
        self.world.note("repeat_visit", vehicle.name, cell, words)

    def _note_presence(self, vehicles: Iterable[TrueVehicle]) -> None:
        for vehicle, cell in ((each, cell) for each in vehicles for cell in each.passed):
            if cell in self.world.areas and cell not in self._visits:
                self._visits[cell] = vehicle.name, self.world.tick
                self._visits_by[vehicle.name] += 1
                self._changed.append(cell)
                self.world.note("visited", vehicle.name, cell)
