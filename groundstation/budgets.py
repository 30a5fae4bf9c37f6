"""What the ground station reckons that vehicles have left to spend. They do not report their batteries."""

from collections.abc import Mapping
from typing import Any

from swarmrig.api.briefing import Briefing
from swarmrig.navigation.flight_cost import hold_cost


def budgets(briefing: Briefing, ticks: Mapping[int, int]) -> dict[str, Any]:
    """The arguments of `plan` for vehicles, by number, at these ticks. Each is taken to have held since the start."""
    mission, batteries, energies_wh, aloft = briefing.mission, {}, {}, set()
    for node, tick in ticks.items():
        vehicle = mission.fleet[node]
        if vehicle.endurance_ticks:
            batteries[vehicle.name] = vehicle.endurance_ticks - tick + 1
        if vehicle.airframe and tick > briefing.takeoff_ticks:
            aloft.add(vehicle.name)
            if vehicle.battery_wh:
                spent = hold_cost(vehicle.airframe, tick * briefing.tick_s, mission.wind)
                energies_wh[vehicle.name] = vehicle.battery_wh - spent.energy_wh
    return {"batteries": batteries, "energies_wh": energies_wh, "aloft": aloft, "tick_s": briefing.tick_s}
