"""A search's plan as fixed tracks, for vehicles that fly it without us: from home to home, within their batteries."""

import math

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.groundstation.search.planner import flight_m, plan_sweeps
from swarmrig.navigation.flight_cost import path_cost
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
    routes, tracks = plan_sweeps(mission, [each.name for each in fleet], longest_m), {}
    for vehicle in fleet:
        east, north = mission.task["starts_m"][mission.node_number[vehicle.name]]
        route = _thinned([(east, north), *routes[vehicle.name]], _OFF_LINE_RADII * mission.task["sensor_radius_m"])
        out = route[:1]
        for place in route[1:]:
            out += way_to(mission.airspace, mission.cell_m, out[-1], place)
        while (
            not _fits(
                mission, vehicle, tick_s, track := out + way_to(mission.airspace, mission.cell_m, out[-1], out[0])
            )
            and out[1:]
        ):
            out.pop()
        tracks[vehicle.name] = track
    return tracks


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
    height_at = mission.terrain.height_at if mission.terrain else lambda *_: 0.0
    pad = (*track[0], height_at(*track[0]))
    points = [pad, *((*place, height_at(*place) + vehicle.level_m) for place in track), pad]
    cost = path_cost(vehicle.airframe, points, mission.wind)
    return cost.seconds <= most_s and cost.energy_wh <= _USABLE * (vehicle.battery_wh or math.inf)
