"""A mission's own rules in the field. They are handed a world that is made of what the fleet reports."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from swarmrig.api.agent import Decision
from swarmrig.api.faults import Fault
from swarmrig.api.mission import GROUND
from swarmrig.api.world import Event, TrueVehicle
from swarmrig.navigation.grid import Cell, Vector
from swarmrig.node.onboard_log import Score
from swarmrig.node.reports import VehicleReport
from swarmrig.scenario.missions import MissionClass
from swarmrig.scenario.setup import Setup

_STILL_MPS = 1.5


@dataclass
class ReportedVehicle:
    """One vehicle as it last said that it was."""

    number: int
    name: str
    home: Cell
    cell: Cell
    must_return: bool
    position_m: Vector
    stationary: bool = False
    distance: float = 0.0
    no_fly_entries: int = 0
    is_aloft: bool = False
    is_home: bool = False
    """It hovers there, as only its pilot lands it."""
    passed: Sequence[Cell] = ()


class ReportedWorld:
    """The `World` of a flight in the field. One that is out of touch may still be flying, so it stays as it was."""

    faults: Sequence[Fault] = ()
    faults_pending = areas_pending = False

    def __init__(self, setup: Setup) -> None:
        self._mission, self._max_ticks = setup.mission, setup.scenario.max_ticks
        mission = self._mission
        self.tick, self.airspace, self.areas = 0, mission.airspace, frozenset(mission.areas)
        self.fleet = [
            ReportedVehicle(
                n, own.name, cell, cell, mission.return_home and not own.stays_out, mission.position_m(cell)
            )
            for n, (own, (cell, _)) in enumerate(zip(mission.fleet, setup.starts.values(), strict=True))
        ]
        self.live: list[ReportedVehicle] = []
        self.flying: list[ReportedVehicle] = []
        self.arrived: list[ReportedVehicle] = []
        self.events: list[Event] = []
        self._reports: dict[str, VehicleReport] = {}

    @property
    def distance(self) -> float:
        return sum(vehicle.distance for vehicle in self.fleet)

    @property
    def no_fly_entries(self) -> int:
        return sum(vehicle.no_fly_entries for vehicle in self.fleet)

    @property
    def has_lasted(self) -> bool:
        return self.tick >= self._max_ticks and (bool(self.live) or not self._reports)

    def note(self, kind: str, node: str | None = None, cell: Cell | None = None, words: str | None = None) -> None:
        place = None if cell is None else (int(cell[0]), int(cell[1]))
        self.events.append(Event(str(kind), node, place, None, None if words is None else str(words)))

    def recharge(self, vehicle: TrueVehicle) -> None:
        """Only a person can do that to a real battery."""

    def follow(self, tick: int, news: Mapping[str, VehicleReport]) -> None:
        self.tick, areas = tick, self._mission.areas
        for vehicle in self.fleet:
            vehicle.passed = ()
        for name, report in news.items():
            vehicle, before = self.fleet[self._mission.node_number[name]], self._reports.get(name)
            self._move(vehicle, report, was_flying=bool(before and before.is_flying))
            visits = report.visits(len(areas)) & ~(before.visits(len(areas)) if before else 0)
            vehicle.passed = [cell for place, cell in enumerate(areas) if visits >> place & 1] if visits else ()
        self.arrived = [vehicle for vehicle in self.fleet if vehicle.passed]
        self._reports |= news
        known = [(vehicle, self._reports[vehicle.name]) for vehicle in self.fleet if vehicle.name in self._reports]
        self.live = [vehicle for vehicle, own in known if own.state and not own.is_out]
        self.flying = [vehicle for vehicle, own in known if own.is_flying]

    def _move(self, vehicle: ReportedVehicle, report: VehicleReport, was_flying: bool) -> None:
        if report.telemetry.doubt or not report.state:
            return
        position_m = report.track.position_m if report.track else self._mission.position_m(report.state.cell)
        if was_flying:
            vehicle.distance += math.dist(vehicle.position_m[:2], position_m[:2]) / self._mission.cell_m
        vehicle.no_fly_entries += report.state.cell != vehicle.cell and report.state.cell in self.airspace.no_fly
        vehicle.cell, vehicle.position_m = report.state.cell, position_m
        is_still = not report.track or math.hypot(*report.track.velocity_mps[:2]) < _STILL_MPS
        vehicle.is_aloft, vehicle.is_home = True, vehicle.cell == vehicle.home and is_still


class FieldScorer:
    """Calls the rules in the emulator's order, once for each tick of the ground station."""

    def __init__(self, setup: Setup, simulates_sensing: bool) -> None:
        self._rules = MissionClass(setup.scenario).build(setup.mission, setup.starts)
        self._world = self._rules.rules.world = ReportedWorld(setup)
        self._rules.rules.has_real_sensors = not simulates_sensing
        self._senses, self._tick_s = simulates_sensing and self._rules.senses, setup.scenario.tick_s
        self._told_in: dict[str, int] = {}
        self._sensed: dict[str, tuple[int, Any]] = {}
        self._first_tick: int | None = None
        self.tick = 0
        self.verdict: str | None = None
        self._rules.guard.call(0, self._rules.rules.start)

    def score(self, tick: int, reports: Mapping[str, VehicleReport], ground: Decision | None) -> Score:
        """Vehicles have moved before they report, so the rules follow the moves first, and then hear what was said."""
        rules, world, self.tick = self._rules, self._world, tick
        world.events = []
        world.follow(tick, reports)
        self._first_tick = self._first_tick or (tick if world.flying else None)
        for name, report in reports.items():
            for said_in, plain in sorted(report.told, key=lambda told: told[0]):
                if said_in > self._told_in.get(name, 0):
                    self._told_in[name] = said_in
                    rules.hear(tick, name, Decision.from_plain(plain))
        rules.guard.call(tick, rules.rules.update)
        if ground and ground.has_extras():
            rules.hear(tick, GROUND, ground)
        self.verdict = rules.guard.call(tick, rules.rules.outcome)
        if self._senses:
            self._sensed |= {name: (tick, own) for name, own in rules.sense(tick).items() if own is not None}
        progress, drawn, erased = rules.picture(tick)
        return Score(world.events, progress, [*map(astuple, drawn)], [*map(astuple, erased)])

    def sensed(self) -> Mapping[str, Any]:
        """By vehicle, the latest that it has sensed, with the tick of that."""
        return self._sensed

    def figures(self) -> Mapping[str, Any]:
        """`seconds` counts from the tick in which the first vehicle was flying at its level."""
        ticks = self.tick - (self._first_tick or self.tick)
        return {**self._rules.figures(self.tick), "seconds": round(ticks * self._tick_s, 3)}
