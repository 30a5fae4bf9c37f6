"""Where every node is, what each one observes, and what becomes of a move."""

from array import array
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from swarmrig.api.agent import Notice, Observation
from swarmrig.api.mission import Mission, Vehicle
from swarmrig.broker.radio.traffic import Ints
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import DX, DY, HEADING_NUMBER, HEADINGS, HEADINGS_IN, LENGTHS, TURNS, Cell, Heading, State
from swarmrig.recording.record import Status

SIGHT_CELLS = 4
"""A vehicle sees a new no-fly cell from this far away, along each axis."""


class VehicleState:
    """One vehicle's true state."""

    __slots__ = (
        *("cell", "distance", "endurance", "heading", "home", "index"),
        *("motion", "name", "no_fly_entries", "number", "safe_exits", "turns"),
    )
    safe_exits: bytes

    def __init__(self, number: int, vehicle: Vehicle, start: State, airspace: Airspace) -> None:
        self.number = number
        self.name, self.motion, self.endurance = vehicle
        self.home = self.cell = start.cell
        self.index, self.heading = airspace.index(start.cell), HEADING_NUMBER[start.heading]
        self.turns = TURNS[self.motion]
        self.distance, self.no_fly_entries = 0.0, 0

    @property
    def state(self) -> State:
        return State(self.cell, HEADINGS[self.heading])


class World:
    def __init__(self, mission: Mission, starts: Mapping[str, State]) -> None:
        self.mission = mission
        self.ground = len(mission.fleet)
        """The ground station's node number."""
        self.fleet = [
            VehicleState(n, each, starts[each.name], mission.airspace) for n, each in enumerate(mission.fleet)
        ]
        self.areas = set(mission.areas)
        self.no_fly_entries = self.refused_moves = 0
        self.distance = 0.0
        self.drifts: Mapping[int, Cell] = {}
        self.statuses = bytearray(self.ground + 1)
        self.headings = bytearray([*(vehicle.heading for vehicle in self.fleet), 0])
        self._coordinates = array("i", [part for vehicle in self.fleet for part in vehicle.cell] + [*mission.ground])
        self.places: Ints = np.frombuffer(self._coordinates, np.int32).reshape(-1, 2)
        self._news: list[Notice] = []
        self._news_told = 0
        self._new_no_fly: set[Cell] = set()
        self._seen: dict[int, set[Cell]] = {}
        self._set_airspace(mission.airspace)
        self.set_statuses({})

    def set_statuses(self, changes: Mapping[int, Status]) -> None:
        for node, status in changes.items():
            self.statuses[node] = status
        self.awake = tuple(node for node, status in enumerate(self.statuses) if status == Status.AWAKE)
        self.flying = [self.fleet[node] for node in self.awake if node != self.ground]
        self.live = [vehicle for vehicle in self.fleet if self.statuses[vehicle.number] != Status.DEAD]

    def reintroduce(self, node: int) -> None:
        """A restarted node has forgotten its notices, so it is given them again."""
        self._seen.pop(node, None)
        if node == self.ground:
            self._news_told = 0

    def add_area(self, cell: Cell) -> None:
        self.areas.add(cell)
        self._news.append(Notice("new_area", cell))

    def add_no_fly(self, cells: Iterable[Cell]) -> None:
        fresh = sorted(set(cells) - self.airspace.no_fly)
        self._new_no_fly.update(fresh)
        self._news += (Notice("new_no_fly", cell) for cell in fresh)
        self._set_airspace(self.airspace.avoiding(fresh))

    def observe(self, tick: int, nearby: Mapping[int, tuple[Cell, ...]] | None = None) -> list[Observation]:
        """One observation for each awake node."""
        exits, areas = self._exits, self.areas
        make = tuple.__new__  # a third of the time of the class's own constructor, in the sim's hottest loop
        observations = [
            make(
                Observation,
                (
                    tick,
                    vehicle.cell,
                    HEADINGS[vehicle.heading],
                    HEADINGS_IN[exits[vehicle.index] & (turns := vehicle.turns[vehicle.heading])],
                    HEADINGS_IN[vehicle.safe_exits[vehicle.index] & turns],
                    vehicle.cell in areas,
                    vehicle.endurance and vehicle.endurance - tick + 1,
                    (),
                    (),
                ),
            )
            for vehicle in self.flying
        ]
        if nearby or self.drifts or self._new_no_fly:
            observations = [self._sensed(*pair, nearby or {}) for pair in zip(self.flying, observations, strict=True)]
        if self.statuses[self.ground] == Status.AWAKE:
            news, self._news_told = tuple(self._news[self._news_told :]), len(self._news)
            observations.append(make(Observation, (tick, self.mission.ground, "N", (), (), False, None, (), news)))
        return observations

    def move(self, moves: Sequence[Heading | None]) -> list[VehicleState]:
        """Carry out the awake nodes' moves, and return the vehicles that moved onto an area."""
        exits, offsets, areas = self._exits, self.airspace.legal.offsets, self.areas
        coordinates, headings, trespass = self._coordinates, self.headings, self._may_be_entered
        arrived, flown = [], 0.0
        for vehicle, move in zip(self.flying, moves, strict=False):  # the ground station, last, goes nowhere
            if move is None:
                continue
            heading = HEADING_NUMBER[move]
            if not (exits[vehicle.index] & vehicle.turns[vehicle.heading]) >> heading & 1:
                self.refused_moves += 1
                continue
            x, y = vehicle.cell
            number = vehicle.number
            coordinates[2 * number] = x = x + DX[heading]
            coordinates[2 * number + 1] = y = y + DY[heading]
            vehicle.cell = cell = (x, y)
            vehicle.heading = headings[number] = heading
            vehicle.index += offsets[heading]
            vehicle.distance += (length := LENGTHS[heading])
            flown += length
            if areas and cell in areas:
                arrived.append(vehicle)
            if trespass and cell in trespass:
                vehicle.no_fly_entries += 1
                self.no_fly_entries += 1
        self.distance += flown
        return arrived

    def _set_airspace(self, airspace: Airspace) -> None:
        self.airspace, self._exits = airspace, airspace.legal.exits
        self._may_be_entered = airspace.no_fly if airspace.rules == "thesis" else frozenset()
        for vehicle in self.fleet:
            vehicle.safe_exits = airspace.legal.safe_exits(vehicle.motion)

    def _sensed(self, vehicle: VehicleState, truth: Observation, nearby: Mapping[int, tuple[Cell, ...]]) -> Observation:
        """The observation with drift, neighbours and newly seen no-fly cells. Neighbours shift with a drifting fix."""
        x, y = vehicle.cell
        dx, dy = self.drifts.get(vehicle.number, (0, 0))
        sighted: list[Cell] = []
        if self._new_no_fly:
            seen = self._seen.setdefault(vehicle.number, set())
            around = range(-SIGHT_CELLS, SIGHT_CELLS + 1)
            sighted = sorted(self._new_no_fly.intersection([(x + i, y + j) for i in around for j in around]) - seen)
            seen.update(sighted)
        return truth._replace(
            cell=(x + dx, y + dy),
            nearby=tuple((other_x + dx, other_y + dy) for other_x, other_y in nearby.get(vehicle.number, ())),
            notices=tuple(Notice("new_no_fly", cell) for cell in sighted),
        )
