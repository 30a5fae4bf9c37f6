"""A mission's vehicles as the planner takes them, with what each may spend."""

import math
from collections.abc import Collection, Mapping

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.errors import BadInput, suggest
from swarmrig.groundstation.planner.flight_legs import cell_costs
from swarmrig.groundstation.planner.kernels.units import MOVES
from swarmrig.groundstation.planner.task import PlannedVehicle
from swarmrig.navigation.flight_cost import RESERVE_SHARE, landing_cost, takeoff_cost
from swarmrig.navigation.grid import DIAGONAL, Cell, State


def planned_fleet(
    mission: Mission,
    starts: Mapping[str, State],
    batteries: Mapping[str, int],
    energies_wh: Mapping[str, float],
    aloft: Collection[str],
    homes: Mapping[str, Cell],
    tick_s: float,
) -> tuple[PlannedVehicle, ...]:
    names = mission.nodes[:-1]
    if unknown := sorted({*starts, *batteries, *energies_wh, *aloft, *homes}.difference(names)):
        raise BadInput(f"{unknown[0]} is no vehicle of this mission; {suggest(unknown[0], names)}")
    fleet = []
    for vehicle in mission.fleet:
        if (name := vehicle.name) in starts and not vehicle.stationary:
            start, ticks = State(*starts[name]), batteries.get(name, vehicle.endurance_ticks)
            home = homes.get(name, start.cell) if mission.return_home else None
            moves = MOVES if ticks is None else min(max(ticks, 0), MOVES)
            planned = PlannedVehicle(name, vehicle.motion, start, moves, home, is_aloft=name in aloft)
            seconds = math.inf if ticks is None else (ticks - RESERVE_SHARE * (vehicle.endurance_ticks or 0)) * tick_s
            fleet.append(_with_airframe(planned, vehicle, mission, energies_wh.get(name, vehicle.battery_wh), seconds))
    return tuple(fleet)


def _with_airframe(
    planned: PlannedVehicle, vehicle: Vehicle, mission: Mission, left_wh: float | None, seconds: float
) -> PlannedVehicle:
    """A limit on time counts as the energy that cruising for so long would take."""
    if not (airframe := vehicle.airframe):
        return planned
    cell_s, cell_wh = cell_costs(airframe, mission.wind, mission.cell_m).mean(axis=(0, 1)).tolist()
    usable_wh = math.inf if left_wh is None else left_wh - RESERVE_SHARE * (vehicle.battery_wh or 0)
    energy_wh = max(min(usable_wh, seconds * cell_wh / cell_s), 0.0)
    ends_wh = takeoff_cost(airframe, vehicle.level_m).energy_wh + landing_cost(airframe, vehicle.level_m).energy_wh
    moves = int(min(max(energy_wh - ends_wh, 0) / (DIAGONAL * cell_wh), MOVES))
    return planned._replace(battery=moves, airframe=airframe, energy_wh=energy_wh, level_m=vehicle.level_m)
