"""A search's plan as fixed tracks, for vehicles that fly it without us: from home to home, within their batteries."""

import math
from bisect import bisect_left

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.groundstation.search.planner import flight_m, plan_sweeps
from swarmrig.navigation.flight_cost import track_cost
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import distance_to_leg
from swarmrig.navigation.sweep_tracks import way_to

_USABLE = 0.8  # of a battery
_OFF_LINE_RADII = 0.06  # a waypoint this near the line between its neighbours is not worth an autopilot's memory


def round_trips(mission: Mission, ticks: int, tick_s: float) -> dict[str, list[Place]]:
    fleet = [
        each._replace(endurance_ticks=min(ticks, int(_USABLE * (each.endurance_ticks or 2 * ticks))))
        for each in mission.fleet
        if not each.stationary
    ]
    longest_m = max(flight_m(mission, each, tick_s) for each in fleet)
    routes = plan_sweeps(mission, [each.name for each in fleet], longest_m)
    return {each.name: _round_trip(mission, each, tick_s, routes[each.name]) for each in fleet}


def _round_trip(mission: Mission, vehicle: Vehicle, tick_s: float, route: list[Place]) -> list[Place]:
    """As much of the route as leaves enough for the way home."""
    east, north = mission.task["starts_m"][mission.node_number[vehicle.name]]
    out = [(east, north)]
    for place in _thinned(out + route, _OFF_LINE_RADII * mission.task["sensor_radius_m"])[1:]:
        out += way_to(mission.airspace, mission.cell_m, out[-1], place)

    def track(last: int) -> list[Place]:
        return out[: last + 1] + way_to(mission.airspace, mission.cell_m, out[last], out[0])

    too_far = bisect_left(range(len(out)), True, 1, key=lambda last: not _fits(mission, vehicle, tick_s, track(last)))
    return track(too_far - 1)


def _thinned(route: list[Place], tolerance_m: float) -> list[Place]:
    kept = [0]
    for end in range(2, len(route)):
        if any(
            distance_to_leg(place, route[kept[-1]], route[end]) > tolerance_m for place in route[kept[-1] + 1 : end]
        ):
            kept.append(end - 1)
    return [route[number] for number in (*kept, len(route) - 1)]


def _fits(mission: Mission, vehicle: Vehicle, tick_s: float, track: list[Place]) -> bool:
    most_s = (vehicle.endurance_ticks or math.inf) * tick_s
    if not vehicle.airframe:
        return sum(map(math.dist, track, track[1:])) / mission.cell_m * tick_s <= most_s
    cost = track_cost(vehicle.airframe, track, vehicle.level_m, mission.wind, mission.terrain, mission.cell_m)
    return cost.seconds <= most_s and cost.energy_wh <= _USABLE * (vehicle.battery_wh or math.inf)
