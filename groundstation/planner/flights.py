"""What a planned path takes on a real airframe."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from swarmrig.api.mission import Mission
from swarmrig.groundstation.planner.task import PlannedVehicle
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.flight_cost import Cost, path_cost
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.lines import straightened


def flight_cost(mission: Mission, airspace: Airspace, vehicle: PlannedVehicle, legs: Sequence[Sequence[Cell]]) -> Cost:
    """`legs` are the cells from each stop to the next, both included. Hills, take-off and landing count."""
    assert vehicle.airframe
    cell_m, terrain = mission.cell_m, mission.terrain
    places = [mission.position_m(vehicle.start.cell)[:2]]
    for cells in legs:
        line = [mission.position_m(cell)[:2] for cell in cells]
        if vehicle.motion == "rotor":
            line = straightened(airspace.free, airspace.margin, cell_m, line)
        for a, b in pairwise(line):
            places += np.linspace(a, b, 1 + (math.ceil(math.dist(a, b) / cell_m) if terrain else 1))[1:].tolist()
    if len(places) == 1 and not vehicle.is_aloft:
        return Cost(0.0, 0.0)
    ground = [(east, north, terrain.height_at(east, north) if terrain else 0.0) for east, north in places]
    level = [(east, north, up + vehicle.level_m) for east, north, up in ground]
    points = [*ground[:1] * (not vehicle.is_aloft), *level, *ground[-1:] * (vehicle.home is not None)]
    return path_cost(vehicle.airframe, points, mission.wind)
