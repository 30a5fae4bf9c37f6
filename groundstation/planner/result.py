"""What the planner hands back."""

from dataclasses import dataclass, field
from functools import cached_property

from swarmrig.api.mission import Mission, mission_cost
from swarmrig.groundstation.planner.flights import flight_cost
from swarmrig.groundstation.planner.task import PlannedVehicle
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.compiled import accelerate
from swarmrig.navigation.flight_cost import Cost
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.navigator import Navigator


@dataclass(frozen=True)
class Plan:
    """Each vehicle's route and path on a map."""

    routes: dict[str, tuple[State, ...]]
    """Each vehicle's areas in order, with the heading to arrive on. The way home is not listed."""
    distance: float
    makespan: int
    """The most moves that a vehicle makes, which on the grid are its ticks. `flights` has real airframes' times."""
    left: dict[Cell, str]
    """The areas that are in no route, and why."""
    stranded: tuple[str, ...]
    """The vehicles that cannot get home or are outside the airspace. The plan does not move them."""
    seconds: float = field(compare=False)
    fleet: tuple[PlannedVehicle, ...] = field(repr=False)
    airspace: Airspace = field(repr=False)
    mission: Mission = field(repr=False, compare=False)

    @property
    def cost(self) -> float:
        return mission_cost(self.distance, sum(map(len, self.routes.values())))

    @cached_property
    def paths(self) -> dict[str, list[State]]:
        """Every state of each vehicle from its start on, as its navigator will fly them."""
        return {
            vehicle.name: [vehicle.start, *(state for leg in self._legs[vehicle.name] for state in leg[1:])]
            for vehicle in self.fleet
        }

    @cached_property
    def flights(self) -> dict[str, Cost]:
        """The seconds and watt-hours of each vehicle that has a real airframe."""
        cells = {name: [[state.cell for state in leg] for leg in legs] for name, legs in self._legs.items()}
        real = (vehicle for vehicle in self.fleet if vehicle.airframe)
        return {each.name: flight_cost(self.mission, self.airspace, each, cells[each.name]) for each in real}

    @cached_property
    def _legs(self) -> dict[str, list[list[State]]]:
        accelerate()
        legs: dict[str, list[list[State]]] = {}
        for name, motion, here, _, home, *_ in self.fleet:
            legs[name] = []
            goals = [*self.routes[name], *([(home, None)] if home else [])]
            for cell, heading in goals if name not in self.stranded else ():
                # A shared navigator would hold on to a field for every leg, and none is needed twice.
                legs[name].append([here, *Navigator(self.airspace, motion).path(here, cell, heading)])
                here = legs[name][-1][-1]
        return legs


@dataclass(frozen=True)
class MatrixPlan:
    """Each vehicle's route through a matrix of distances."""

    routes: list[list[int]]
    """Each vehicle's places from its start on, and its start again if it leaves and returns."""
    lengths: list[float]
    left: list[int]
    """The places that fit in no route."""
    seconds: float = field(compare=False)

    @property
    def distance(self) -> float:
        return sum(self.lengths)

    @property
    def makespan(self) -> float:
        return max(self.lengths)
