"""A planned route as an autopilot flies it: from the vehicle's own pad, by straight legs, and down to that pad."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.aircraft import stand_in
from swarmrig.geo.approach import Approach, find_approach, find_hold
from swarmrig.geo.legs import Sky, Stop, at_height
from swarmrig.geo.mission_items import ABOVE_HOME, ABOVE_TERRAIN, AIRSPEED, GROUND_SPEED, NO_FRAME, Item, MavCommand
from swarmrig.navigation.airframe import Airframe, ground_radius_m
from swarmrig.navigation.earth import EarthGrid, Floats, LatLon
from swarmrig.navigation.flight_cost import lap_s, path_cost
from swarmrig.navigation.grid import State
from swarmrig.navigation.pads import Place
from swarmrig.scenario.geometry import Geometry, rounded
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import SiteTable

Kind = Literal["multirotor", "aeroplane", "vtol"]

USUAL_MISSION_ITEMS = 700  # what ArduPilot stores on most boards
_CLIMB_PITCH_DEGREES = 15.0  # QGroundControl's default for an aeroplane's take-off
_NOTHING = (0.0, 0.0, 0.0, 0.0)  # ArduPilot takes NaN only for the yaw of a waypoint, a take-off or a landing


@dataclass(frozen=True)
class FlightPlan:
    """One vehicle's mission on the Earth, ready to export."""

    name: str
    kind: Kind
    home: LatLon
    """Its own pad."""
    home_elevation_m: float
    altitude_m: float
    speed_mps: float
    items: list[Item]
    visits: list[LatLon]
    """The places that it flies for."""
    track_m: Floats
    """Rows of east, north and the height above its pad, from the top of the climb."""
    approach: Approach | None
    seconds: float

    @property
    def waypoints(self) -> list[LatLon]:
        return [item.position for item in self.items if item.command == MavCommand.WAYPOINT]

    @property
    def footprint_m(self) -> Geometry:
        """All that it flies over."""
        track = shapely.linestrings(self.track_m[[0, *range(len(self.track_m))], :2])
        if not (approach := self.approach):
            return track
        glide = shapely.linestrings([approach.center, self.track_m[-1, :2], approach.entry])
        return shapely.GeometryCollection([track, glide, shapely.Point(approach.center).buffer(abs(approach.radius_m))])


def airframes_of(setup: Setup) -> list[Airframe]:
    """A vehicle on the grid flies a cell a tick."""
    speed_mps = round(setup.mission.cell_m / setup.scenario.tick_s, 2)
    return [vehicle.airframe or stand_in(vehicle.motion, speed_mps) for vehicle in setup.mission.fleet]


ByVehicle = Mapping[str, Sequence[State]]


def survey_stops(
    setup: Setup, grid: EarthGrid, sky: Sky, paths: ByVehicle, routes: ByVehicle
) -> tuple[dict[str, list[Stop]], dict[str, list[Place]], list[float]]:
    """Each path's stops and visits, and by how much each waypoint that lies too near a zone was moved.

    A vehicle stops at the areas of its own route. One that came from waypoints is flown to at those very places.
    """
    mission, exact, moved_m = setup.mission, defaultdict(list), []
    for place in (setup.scenario.site or SiteTable()).waypoints:
        exact[grid.cell_at(place)].append(tuple((grid.to_cells(place) * grid.cell_m).tolist()))
    stops, visits = defaultdict(list), defaultdict(list)
    for vehicle, frame in zip(mission.fleet, airframes_of(setup), strict=True):
        cells = [state.cell for state in paths.get(vehicle.name, ())]
        waiting = {stop.cell for stop in routes.get(vehicle.name, ())}
        steps = [(x - from_x, y - from_y) for (from_x, from_y), (x, y) in pairwise(cells)]
        turns = {index for index, (before, after) in enumerate(pairwise(steps), 1) if before != after}
        for index, cell in enumerate(cells):
            middle = cell[0] * grid.cell_m, cell[1] * grid.cell_m
            wanted = (exact.get(cell) or [middle]) if cell in waiting else []
            waiting.discard(cell)
            # An aeroplane can only turn as the plan does.
            stops[vehicle.name].append(Stop(middle, frame.has_wings and index in turns and not wanted))
            for place in wanted:
                reached = sky.towards(middle, place)
                moved_m += [math.dist(place, reached)] * (reached != place)
                stops[vehicle.name] += [Stop(reached, True), Stop(middle, False)]
                visits[vehicle.name].append(reached)
    return stops, visits, moved_m


def track_stops(setup: Setup, sky: Sky, track_m: Sequence[Place]) -> list[Stop]:
    """A track may graze a no-fly cell. There it is led through the middles of its cells, which keep the clearance."""
    cell_m, stops = setup.mission.cell_m, []

    def middle_of(place: Sequence[float]) -> Place:
        return math.floor(place[0] / cell_m + 0.5) * cell_m, math.floor(place[1] / cell_m + 0.5) * cell_m

    for at, (start, end) in enumerate(pairwise(track_m), 2):
        leg = shapely.linestrings([start[:2], end[:2]])
        middles = list(dict.fromkeys(map(middle_of, shapely.get_coordinates(leg.segmentize(cell_m / 8)).tolist())))
        stops += [Stop(middle, False) for middle in middles if sky.is_clear(shapely.Point(middle))]
        if at < len(track_m):
            stops.append(Stop(sky.towards(middles[-1], (end[0], end[1])), True))
    return stops


def flights(
    setup: Setup, grid: EarthGrid, sky: Sky, stops: Mapping[str, Sequence[Stop]], visits: Mapping[str, Sequence[Place]]
) -> Iterator[FlightPlan]:
    """Each vehicle's stops lead from its home and back there."""
    mission, site, metres = setup.mission, setup.scenario.site or SiteTable(), EarthGrid(grid.origin)
    terrain, pads = mission.terrain, setup.pads_m
    for number, (vehicle, frame) in enumerate(zip(mission.fleet, airframes_of(setup), strict=True)):
        if vehicle.stationary:
            continue
        pad, level_m = pads[number], vehicle.level_m
        kind: Kind = "multirotor" if not frame.has_wings else "vtol" if site.vtol else "aeroplane"
        route = sky.straightened([Stop(pad, True), *stops.get(vehicle.name, ()), Stop(pad, True)])
        if not frame.has_wings:  # only those that fly higher climb through this vehicle's level
            higher = [
                at for at, other in zip(pads, mission.fleet, strict=True) if other.level_m >= level_m and at != pad
            ]
            route = sky.round_pads(route, higher)
        if len(route) > USUAL_MISSION_ITEMS - 10:  # a straight row of areas needs only its ends
            route = list(shapely.linestrings(route).simplify(0.01, preserve_topology=False).coords)
        approach = None
        if kind == "aeroplane":
            radius_m = ground_radius_m(frame, mission.wind.strongest_mps)
            approach = find_approach(pad, [pad, *route][-2], level_m, radius_m, sky, terrain, mission.wind)
            if approach is None and not (vehicle.airframe or terrain):  # the grid's aeroplane never needed a runway
                route, approach = _ending_in_a_hold(route, visits.get(vehicle.name, ()), level_m, radius_m, sky)
            if approach is None:
                raise BadInput(
                    f"{vehicle.name} has no room to land: no straight glide of 190 m to its pad, with a circle at its "
                    "start, is clear of the zones and the terrain; move home, or set site.vtol if it lands vertically"
                )
        steepest = frame.climb_mps / frame.speed_mps if frame.has_wings else math.inf
        track = at_height(route, level_m, terrain, steepest)
        points = [(*pad, 0.0), *track.tolist(), *([(*approach.entry, track[-1, 2])] if approach else []), (*pad, 0.0)]
        seconds = path_cost(frame, points, mission.wind).seconds
        if approach:
            seconds += max(lap_s(frame, mission.wind) / 2, (track[-1, 2] - approach.height_m) / frame.descent_mps)
        height_frame = ABOVE_TERRAIN if site.follow_terrain and not terrain else ABOVE_HOME
        yield FlightPlan(
            vehicle.name,
            kind,
            rounded(metres.to_degrees(pad), 8),
            round(terrain.elevation_m + float(terrain.height_at(*pad)), 2) if terrain else site.home_elevation_m,
            level_m,
            frame.speed_mps,
            _items(kind, track, approach, frame.speed_mps, height_frame, metres),
            [rounded(metres.to_degrees(place), 8) for place in visits.get(vehicle.name, ())],
            track,
            approach,
            seconds,
        )


def _ending_in_a_hold(
    route: list[Place], visits: Sequence[Place], level_m: float, radius_m: float, sky: Sky
) -> tuple[list[Place], Approach | None]:
    """Where the pad is hemmed in, the route stops short of it, but not before its last visit."""
    for end in range(len(route), 0, -1):
        hold = find_hold(route[end - 1], level_m, radius_m, sky)
        if hold or not set(visits) <= set(route[: end - 1]):
            return route[:end], hold
    return route, None


def _items(
    kind: Kind, track: Floats, approach: Approach | None, speed_mps: float, height_frame: int, metres: EarthGrid
) -> list[Item]:
    places = [rounded(place, 8) for place in metres.to_degrees(track[:, :2])]
    heights = np.round(track[:, 2], 2).tolist()
    route = [Item(MavCommand.WAYPOINT, height_frame, *each) for each in zip(places, heights, strict=True)]
    takeoff = Item(MavCommand.TAKEOFF, ABOVE_HOME, places[0], heights[0])
    landing = Item(MavCommand.LAND, ABOVE_HOME, places[0])
    # A throttle of -1 leaves it as it is.
    speed = (GROUND_SPEED if kind == "multirotor" else AIRSPEED, speed_mps, -1.0, 0.0)
    cruise = [Item(MavCommand.CHANGE_SPEED, NO_FRAME, parameters=speed), *(route[1:] or route)]
    if kind == "multirotor":  # ArduPilot Copter forgets its speed as it sets off for the first waypoint
        return [takeoff, route[0], *cruise, landing]
    if approach is None:  # a VTOL slows to a hover on its last leg
        return [
            takeoff._replace(command=MavCommand.VTOL_TAKEOFF),
            *cruise,
            landing._replace(command=MavCommand.VTOL_LAND),
        ]
    center = rounded(metres.to_degrees(approach.center), 8)
    takeoff = takeoff._replace(parameters=(_CLIMB_PITCH_DEGREES, 0.0, 0.0, math.nan))
    if approach.heading_deg is None:
        hold = (0.0, 0.0, approach.radius_m, 0.0)
        return [takeoff, *cruise, Item(MavCommand.LOITER_FOR_EVER, height_frame, center, approach.height_m, hold)]
    # It leaves the circle along a tangent, once it heads for the pad.
    circle = Item(
        MavCommand.LOITER_TO_ALTITUDE, ABOVE_HOME, center, approach.height_m, (1.0, approach.radius_m, 0.0, 1.0)
    )
    start = Item(MavCommand.LANDING_START, NO_FRAME, parameters=_NOTHING)
    return [takeoff, *cruise, start, circle, landing]
