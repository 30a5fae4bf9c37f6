"""What a planned path takes on a real airframe."""

from collections.abc import Sequence

from swarmrig.api.mission import Mission
from swarmrig.groundstation.planner.task import PlannedVehicle
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.flight_cost import Cost, track_cost
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.lines import straightened


def flight_cost(mission: Mission, airspace: Airspace, vehicle: PlannedVehicle, legs: Sequence[Sequence[Cell]]) -> Cost:
    """`legs` are the cells from each stop to the next, both included. Hills, take-off and landing count."""
    assert vehicle.airframe
    cell_m = mission.cell_m
    places = [mission.position_m(vehicle.start.cell)[:2]]
    for cells in legs:
        line = [mission.position_m(cell)[:2] for cell in cells]
        if vehicle.motion == "rotor":
            line = straightened(airspace.free, airspace.margin, cell_m, line)
        places += line[1:]
    if len(places) == 1 and not vehicle.is_aloft:
        return Cost(0.0, 0.0)
    ends = {"takes_off": not vehicle.is_aloft, "lands": vehicle.home is not None}
    return track_cost(vehicle.airframe, places, vehicle.level_m, mission.wind, mission.terrain, cell_m, **ends)
