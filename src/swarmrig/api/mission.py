"""What every node is told before the flight. It holds no vehicle's position, no fault and no seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, Motion, Rules

GROUND = "ground"
NO_FLY_COST = 0.1

Objective = Literal["distance", "makespan"]
Completion = Literal["visited", "reported"]


class Vehicle(NamedTuple):
    name: str
    motion: Motion
    endurance_ticks: int | None = None


@dataclass(frozen=True)
class Mission:
    size: tuple[int, int]
    margin: int
    rules: Rules
    areas: tuple[Cell, ...]
    no_fly: frozenset[Cell]
    ground: Cell
    fleet: tuple[Vehicle, ...]
    cell_m: float = 20.0
    complete_when: Completion = "visited"
    return_home: bool = False
    objective: Objective = "distance"
    formation: Mapping[str, Any] | None = None
    """The scenario's `[formation]` table."""

    @cached_property
    def airspace(self) -> Airspace:
        return Airspace(self.size, self.margin, self.rules, self.no_fly)

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """Every node's name: the fleet in order, then the ground station. A node's number is its place here."""
        return (*(vehicle.name for vehicle in self.fleet), GROUND)

    @cached_property
    def node_number(self) -> Mapping[str, int]:
        return {name: number for number, name in enumerate(self.nodes)}


def mission_cost(distance: float, areas_visited: int, no_fly_entries: int = 0) -> float:
    """Equation 3.1 of Bergwerff's thesis, summed over the fleet."""
    return distance - areas_visited + NO_FLY_COST * no_fly_entries
