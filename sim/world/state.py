"""The world of one run. It holds every node's position in metres, and leaves their motion to an airframe."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmrig.api.agent import Decision, Notice, Observation
from swarmrig.api.faults import Fault
from swarmrig.api.guard import Malformed
from swarmrig.api.rules import MissionRules
from swarmrig.api.world import Event, TrueVehicle
from swarmrig.broker.radio.traffic import Positions
from swarmrig.navigation.grid import HEADING_NUMBER, Cell
from swarmrig.recording.record import Status
from swarmrig.scenario.setup import Setup
from swarmrig.sim.schedule import Schedule
from swarmrig.sim.world.grid_airframe import GridAirframe
from swarmrig.sim.world.sensors import Sensors
from swarmrig.sim.world.vehicle import STILL, VehicleState

if TYPE_CHECKING:
    from swarmrig.sim.world.real_airframes import RealAirframes


class WorldState:
    """The `World` that a mission's rules are handed, with what only the sim may do to it."""

    def __init__(self, setup: Setup, schedule: Schedule, rules: MissionRules) -> None:
        self.mission = mission = setup.mission
        self._schedule, self._max_ticks = schedule, setup.scenario.max_ticks
        self.tick, self.ground = 0, len(mission.fleet)
        """`ground` is the ground station's node number."""
        starts = list(setup.starts.values())
        places = [*(start.cell for start in starts), mission.ground]
        rows = ((x * mission.cell_m, y * mission.cell_m, mission.height_m(n)) for n, (x, y) in enumerate(places))
        self.metres = array("d", [part for row in rows for part in row])
        self.positions_m: Positions = np.frombuffer(self.metres).reshape(-1, 3)
        self.cells = array("i", [part for cell in places for part in cell])
        self.headings = bytearray([*(HEADING_NUMBER[start.heading] for start in starts), 0])
        self.statuses = bytearray(len(places))
        self.fleet = [VehicleState(number, mission, start, self.metres) for number, start in enumerate(starts)]
        self.real = self._off_the_grid(setup, rules) if any(vehicle.airframe for vehicle in mission.fleet) else None
        self._on_grid = [vehicle for vehicle in self.fleet if not mission.fleet[vehicle.number].airframe]
        self._refused = self._trespasses = 0
        self._crashed: set[int] = set()
        self.areas, self.airspace = set(mission.areas), mission.airspace
        self.sensors = Sensors(setup, rules.sensing_cells)
        self.events: list[Event] = []
        self.losses: dict[int, str] = {}
        """The vehicles that are down, each with the cause. One whose battery ends at home has merely landed."""
        self.arrived: Sequence[VehicleState] = ()
        self._grid = GridAirframe(mission, setup.scenario.tick_s, self.metres, self.cells, self.headings)
        self._grid.set_airspace(self.airspace, self._on_grid)
        self._at_ground: tuple[Any, ...] = mission.ground, "N", (), (), False, None, ()
        self._rest_of_ground = mission.position_m(mission.ground), *[*Observation._field_defaults.values()][4:]
        self._mobile = [vehicle.number for vehicle in self.fleet if not vehicle.stationary] or range(self.ground)
        self.set_statuses({})

    def _off_the_grid(self, setup: Setup, rules: MissionRules) -> "RealAirframes":
        from swarmrig.sim.world.real_airframes import RealAirframes, RealVehicle  # loads Numba

        mission, pairs = self.mission, enumerate(setup.starts.values())
        vehicles = [RealVehicle(n, mission, start, self.metres) for n, start in pairs if mission.fleet[n].airframe]
        for vehicle in vehicles:
            self.fleet[vehicle.number] = vehicle
        cells, headings = np.frombuffer(self.cells, np.int32).reshape(-1, 2), np.frombuffer(self.headings, np.uint8)
        return RealAirframes(setup, vehicles, (self.positions_m, cells, headings), takes_off=rules.one_level)

    @property
    def aloft(self) -> int:
        return self._aloft_on_grid + (self.real.aloft if self.real else 0)

    @property
    def distance(self) -> float:
        return self._grid.distance + (self.real.distance if self.real else 0)

    @property
    def no_fly_entries(self) -> int:
        return self._grid.no_fly_entries + self._trespasses

    @property
    def refused_moves(self) -> int:
        return self._grid.refused_moves + self._refused

    @property
    def faults(self) -> Sequence[Fault]:
        return self._schedule.faults

    @property
    def faults_pending(self) -> bool:
        return self._schedule.has_pending(self.tick)

    @property
    def areas_pending(self) -> bool:
        return self.tick < self._schedule.last_new_area_tick

    @property
    def has_lasted(self) -> bool:
        return self.tick >= self._max_ticks and not self.is_lost

    @property
    def is_lost(self) -> bool:
        """Whether no vehicle that can move is left, and none is due back."""
        return self.all_down and not any(self._schedule.is_due_back(node, self.tick) for node in self._mobile)

    @property
    def has_stranded(self) -> bool:
        """Whether a vehicle that had to return has run dry away from home."""
        return any(cause == "battery" and self.fleet[node].must_return for node, cause in self.losses.items())

    def note(self, kind: str, node: str | None = None, cell: Cell | None = None, words: str | None = None) -> None:
        if node is not None and node not in self.mission.node_number:
            raise Malformed(f"an event's node is {node!r:.60}, which names no node")
        place = None if cell is None else (int(cell[0]), int(cell[1]))
        self.events.append(Event(str(kind), node, place, None, None if words is None else str(words)))

    def recharge(self, vehicle: TrueVehicle) -> None:
        if not self.mission.recharges:
            raise Malformed("rules that call world.recharge need the class attribute recharges = True")
        own = self.fleet[vehicle.number]
        if self.real:
            self.real.recharge(own.number)
        if own.endurance and not self._schedule.is_down(own.number) and self.statuses[own.number] != Status.DEAD:
            own.last_tick = self.tick + own.endurance
            self._schedule.set_battery(own.number, own.last_tick)

    def set_statuses(self, changes: Mapping[int, Status]) -> None:
        for node, status in changes.items():
            self._note_loss(node, status)
            self.statuses[node] = status
            if status != Status.AWAKE and node != self.ground:
                self.fleet[node].velocity_mps = STILL
        if self.real:
            self.real.set_statuses(changes)
        self.awake = tuple(node for node, status in enumerate(self.statuses) if status == Status.AWAKE)
        self.flying = [self.fleet[node] for node in self.awake if node != self.ground]
        self.live = [vehicle for vehicle in self.fleet if self.statuses[vehicle.number] != Status.DEAD]
        self._stepping = [vehicle for vehicle in self._on_grid if self.statuses[vehicle.number] == Status.AWAKE]
        self._flown = [vehicle for vehicle in self.flying if self.mission.fleet[vehicle.number].airframe]
        self._aloft_on_grid = sum(each.is_aloft and self.statuses[each.number] != Status.DEAD for each in self._on_grid)
        self.all_down = all(self.statuses[node] == Status.DEAD for node in self._mobile)
        self._is_ground_awake = self.statuses[self.ground] == Status.AWAKE

    def _note_loss(self, node: int, status: Status) -> None:
        if status != Status.DEAD:
            self.losses.pop(node, None)
        elif node != self.ground and self.statuses[node] != Status.DEAD:
            if not self._schedule.is_flat(node, self.tick):
                self.losses[node] = "killed"
            elif node in self._crashed:
                self.losses[node] = "crash"
            elif not self.fleet[node].is_home:
                self.losses[node] = "battery"

    def is_cell_clear(self, node: int, returning: Sequence[int]) -> bool:
        """Whether a dead node's cell holds no live vehicle, and none of those `returning` in this tick."""
        others = [*self.live, *(self.fleet[number] for number in returning if number != self.ground)]
        return node == self.ground or all(
            set(other.cells_taken).isdisjoint(self.fleet[node].cells_taken) for other in others
        )

    def add_area(self, cell: Cell) -> None:
        self.areas.add(cell)
        if self.real:
            self.real.set_map(self.airspace, self.areas)
        self.sensors.announce([Notice("new_area", cell)])
        self.note("new_area", cell=cell)

    def add_no_fly(self, cells: Iterable[Cell]) -> None:
        fresh = sorted(set(cells) - self.airspace.no_fly)
        self.sensors.announce(Notice("new_no_fly", cell) for cell in fresh)
        self.airspace = self.airspace.avoiding(fresh)
        self._grid.set_airspace(self.airspace, self._on_grid)
        if self.real:
            self.real.set_map(self.airspace, self.areas)
        self.events += (Event("new_no_fly", cell=cell) for cell in cells)

    def observe(self) -> list[Observation]:
        """One observation for each awake node."""
        stepping, sensors = self._stepping, self.sensors
        observations = self._grid.observe(self.tick, stepping, self.areas) if stepping else []
        if self.real:
            flown = self.real.observe(self.tick, self._flown)
            by_vehicle = stepping and dict(zip(stepping + self._flown, observations + flown, strict=True))
            observations = [by_vehicle[vehicle] for vehicle in self.flying] if by_vehicle else flown
        if sensors.have_work:
            observations = sensors.add_to(observations, self.flying, self.live)
        if self._is_ground_awake:
            row = self.tick, *self._at_ground, sensors.ground_notices(), *self._rest_of_ground
            observations.append(tuple.__new__(Observation, row))
        return observations

    def move(self, decisions: Sequence[Decision], extras: Mapping[int, Decision]) -> None:
        """With a decision for each awake node, and by node those that hold more than a move and frames."""
        if not self.real:
            self.arrived = self._grid.fly(self.flying, decisions, self.areas)
            return
        arrived: list[VehicleState] = []
        if self._stepping:
            given = dict(zip(self.flying, decisions, strict=False))
            arrived = self._grid.fly(self._stepping, map(given.__getitem__, self._stepping), self.areas)
            decisions = [given[vehicle] for vehicle in self._flown]
        for kind, vehicle, other in self.real.fly(self.tick, self._flown, decisions, extras, self.sensors.errors_m):
            self._take_news(kind, vehicle, other)
        self.arrived = arrived + self.real.arrived

    def figures(self) -> Mapping[str, float | None]:
        return self.real.figures() if self.real else {}

    def _take_news(self, kind: str, vehicle: VehicleState, other: VehicleState) -> None:
        if kind == "refused":
            self._refused += 1
        elif kind == "trespassed":
            self._trespasses += 1
            vehicle.no_fly_entries += 1
        elif kind == "near_miss":
            self.note(kind, vehicle.name, vehicle.cell, f"{vehicle.name} and {other.name} came too close")
        else:
            self._schedule.set_battery(vehicle.number, self.tick, ending=kind)
            if kind == "crashed":
                self._crashed.add(vehicle.number)
