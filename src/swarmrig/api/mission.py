"""What every node is told before the flight. It holds no vehicle's position, no fault and no seed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from swarmrig.navigation.airframe import CALM, Airframe, Wind
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import DX, DY, Cell, Motion, Rules, Vector
from swarmrig.navigation.terrain import Terrain

GROUND = "ground"
COST_MEANING = "distance less areas visited"
NO_FLY_COST = 0.1

Objective = Literal["distance", "makespan"]
Completion = Literal["visited", "reported"]


def vehicle_name(number: int) -> str:
    """The name of the vehicle at this place in the fleet, from 0."""
    return f"uav{number + 1}"


class Vehicle(NamedTuple):
    """One member of the fleet, as every node is told of it."""

    name: str
    motion: Motion
    endurance_ticks: int | None = None
    stationary: bool = False
    """It stands on the ground and never moves, as a sensor or a relay does."""
    stays_out: bool = False
    """Its group is exempt from the mission's `return_home`."""
    group: int = 0
    """Its place among the scenario's `[[fleet.groups]]`."""
    airframe: Airframe | None = None
    """None on the grid."""
    battery_wh: float | None = None
    level_m: float = 50.0
    """Off the grid, its own height above the ground."""

    @classmethod
    def from_plain(cls, plain: Sequence[Any]) -> "Vehicle":
        vehicle = cls(*plain)
        return vehicle._replace(airframe=Airframe(*vehicle.airframe)) if vehicle.airframe else vehicle


@dataclass(frozen=True)
class Mission:
    """The site, the fleet and the task, as every node is told of them."""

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
    altitude_m: float = 50.0
    name: str = "survey"
    """Of the mission's rules, and of their table in the scenario."""
    task: Mapping[str, Any] = field(default_factory=dict)
    """What those rules tell every node."""
    recharges: bool = False
    """Whether a vehicle can outlast its `endurance_ticks`."""
    terrain: Terrain | None = None
    """None is flat ground."""
    wind: Wind = CALM
    """The forecast, which knows of no fault."""

    @property
    def formation(self) -> Mapping[str, Any] | None:
        """The scenario's `[formation]` table, in a formation."""
        return self.task if self.name == "formation" else None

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

    @cached_property
    def stationary_numbers(self) -> frozenset[int]:
        return frozenset(number for number, vehicle in enumerate(self.fleet) if vehicle.stationary)

    def is_flat(self, node: int, tick: int) -> bool:
        """Whether a vehicle is past its `endurance_ticks` for good."""
        return not self.recharges and tick > (self.fleet[node].endurance_ticks or math.inf)

    def height_m(self, node: int) -> float:
        """How high a node on the grid counts as being."""
        return 0.0 if node == len(self.fleet) or self.fleet[node].stationary else self.altitude_m

    def position_m(self, cell: Cell, up_m: float = 0.0) -> Vector:
        """The middle of a cell, to the millimetre."""
        return round(cell[0] * self.cell_m, 3), round(cell[1] * self.cell_m, 3), up_m

    def grid_velocities(self, tick_s: float) -> list[Vector]:
        """By heading number, the velocity of a vehicle that steps one cell a tick."""
        speed = self.cell_m / tick_s
        return [(round(dx * speed, 3), round(dy * speed, 3), 0.0) for dx, dy in zip(DX, DY, strict=True)]


def mission_cost(distance: float, areas_visited: int, no_fly_entries: int = 0) -> float:
    """Equation 3.1 of Bergwerff's thesis, summed over the fleet."""
    return distance - areas_visited + NO_FLY_COST * no_fly_entries
