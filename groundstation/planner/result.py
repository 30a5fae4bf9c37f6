"""What the planner hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from swarmrig.core.airspace import Airspace
from swarmrig.core.grid import Cell, Motion, State
from swarmrig.core.mission import mission_cost
from swarmrig.core.navigator import navigator_for


@dataclass(frozen=True)
class Plan:
    routes: dict[str, tuple[State, ...]]
    """Each vehicle's areas in order, with the heading to arrive on. The way home is not listed."""
    distance: float
    makespan: int
    """The moves, and so the ticks, of the vehicle that flies longest."""
    left: dict[Cell, str]
    """The areas that are in no route, and why."""
    seconds: float = field(compare=False)
    starts: Mapping[str, State] = field(repr=False)
    homes: Mapping[str, Cell] = field(repr=False)
    motions: Mapping[str, Motion] = field(repr=False)
    airspace: Airspace = field(repr=False)

    @property
    def cost(self) -> float:
        return mission_cost(self.distance, sum(map(len, self.routes.values())))

    @cached_property
    def paths(self) -> dict[str, list[State]]:
        """Every state of each vehicle from its start on, as its navigator will fly them."""
        paths = {}
        for name, route in self.routes.items():
            navigator = navigator_for(self.airspace, self.motions[name])
            path = paths[name] = [self.starts[name]]
            for cell, heading in route:
                path += navigator.path(path[-1], cell, heading)
            if name in self.homes:
                path += navigator.path(path[-1], self.homes[name])
        return paths
