"""A planning task on a map, as both planners take it, and their answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from swarmrig.navigation.airframe import Airframe
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, Motion, State

UNREACHABLE = "no vehicle can reach it"
NO_VEHICLE = "no vehicle is able to fly"
OUT_OF_RANGE = "it is beyond the range of every battery"
NO_BATTERY_LEFT = "the batteries are spent on other areas"
NO_ROUTE = "no vehicle can fly to it and finish its route"


class PlannedVehicle(NamedTuple):
    """One vehicle as the planner takes it: its start, its battery and its home."""

    name: str
    motion: Motion
    start: State
    battery: int
    """The moves that it has left."""
    home: Cell | None
    """Where it must end, if anywhere."""
    airframe: Airframe | None = None
    """The rest is for a real airframe, whose `battery` is only an estimate."""
    energy_wh: float = math.inf
    """What it may spend."""
    level_m: float = 0.0
    is_aloft: bool = False


@dataclass(frozen=True)
class Task:
    """The areas to share out on a map, and the vehicles to share them among."""

    airspace: Airspace
    areas: Sequence[Cell]
    """In the airspace, and under no start."""
    vehicles: Sequence[PlannedVehicle]
    """At least one. Each can get home if it has one."""


class TaskSolution(NamedTuple):
    """A planner's routes for a task, with their lengths."""

    routes: list[list[tuple[int, int]]]
    """For each flyer, the numbers of its areas and of their arrival headings."""
    totals: list[int]
    """Each route's length, as `kernels.units` has it."""
    left: dict[int, str]
