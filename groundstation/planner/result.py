"""What the planner hands back."""

from dataclasses import dataclass, field
from functools import cached_property

from swarmrig.api.mission import mission_cost
from swarmrig.groundstation.planner.task import PlannedVehicle
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.compiled import accelerate
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.navigator import Navigator


@dataclass(frozen=True)
class Plan:
    """Each vehicle's route and path on a map."""

    routes: dict[str, tuple[State, ...]]
    """Each vehicle's areas in order, with the heading to arrive on. The way home is not listed."""
    distance: float
    makespan: int
    """The moves, and so the ticks, of the vehicle that flies longest."""
    left: dict[Cell, str]
    """The areas that are in no route, and why."""
    stranded: tuple[str, ...]
    """The vehicles that cannot get home or are outside the airspace. The plan does not move them."""
    seconds: float = field(compare=False)
    fleet: tuple[PlannedVehicle, ...] = field(repr=False)
    airspace: Airspace = field(repr=False)

    @property
    def cost(self) -> float:
        return mission_cost(self.distance, sum(map(len, self.routes.values())))

    @cached_property
    def paths(self) -> dict[str, list[State]]:
        """Every state of each vehicle from its start on, as its navigator will fly them."""
        accelerate()
        paths = {}
        for name, motion, start, _, home in self.fleet:
            path = paths[name] = [start]
            goals = [*self.routes[name], *([(home, None)] if home else [])]
            for cell, heading in goals if name not in self.stranded else ():
                # A shared navigator would hold on to a field for every leg, and none is needed twice.
                path += Navigator(self.airspace, motion).path(path[-1], cell, heading)
        return paths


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
