"""QGroundControl's `.plan` files. Places are latitude first."""

import json
import math
from collections.abc import Sequence
from typing import Any

import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import Attributes, Height, tidy
from swarmrig.geo.contents import Contents, place, places
from swarmrig.geo.flight_plans import FlightPlan
from swarmrig.geo.json_nodes import JsonNode
from swarmrig.geo.mission_items import ABOVE_HOME, ABOVE_TERRAIN, Item, take_height_and_speed, take_items
from swarmrig.geo.roles import Role
from swarmrig.navigation.earth import EarthGrid
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.site import ZoneTable

_FIXED_WING, _QUADROTOR = 1, 2  # MAV_TYPE
_VTOLS = range(19, 26)
_VEHICLE_TYPES = {"multirotor": _QUADROTOR, "aeroplane": _FIXED_WING, "vtol": 20}
_OVER_TERRAIN = (3, 4)  # the altitude modes in which QGroundControl, or else the vehicle, adds the terrain's height
_GENERIC_FIRMWARE = 0  # MAV_AUTOPILOT


def read_plan(root: JsonNode, contents: Contents) -> None:
    mission = root.key("mission")
    for part, newest in ((root, 1), (mission, 2), (root.key("geoFence"), 2)):
        if part.key("version").number_or(1) > newest:
            raise part.key("version").refusal(f"up to {newest}; a newer plan needs a newer Swarmrig")
    if not mission:
        raise mission.refusal("a plan as QGroundControl saves it")
    if (home := mission.key("plannedHomePosition")) and (found := place(home.value, home.where)) != (0, 0):
        contents.home = found
        contents.home_elevation_m = next((node.number_or(0) for node in list(home.each())[2:]), None)
    vehicle = mission.key("vehicleType").number_or(_QUADROTOR)
    contents.motion = "fixed-wing" if vehicle == _FIXED_WING or vehicle in _VTOLS else "rotor"
    contents.is_vtol = vehicle in _VTOLS
    mission.key("items").listed()
    for number, node in enumerate(mission.key("items").each(), 1):
        if node.key("type").text == "ComplexItem":
            _take_pattern(node, f"item {number}", contents)
        else:
            take_items([_item(node, f"item {number}")], contents)
    if not contents.speeds_mps:  # these only feed the ground station's estimates, so a command outweighs them
        contents.add_speed(mission.key("hoverSpeed" if contents.motion == "rotor" else "cruiseSpeed").number_or(0))
    _take_fence(root.key("geoFence"), contents)
    for number, _ in enumerate(root.key("rallyPoints").key("points").each(), 1):
        contents.left_out["a rally point"].append(f"rally point {number}")


def _item(node: JsonNode, name: str) -> Item:
    given = list(node.key("params").each())
    if node.key("coordinate"):  # older files, under the same version numbers
        given = [*(given[:4] or [JsonNode(None)] * 4), *node.key("coordinate").each()]
    if len(given) != 7:
        raise BadInput(f"{node.where} is incomplete: it needs seven params, or four and a coordinate")
    *parameters, latitude, longitude, altitude = (each.number_or(math.nan) for each in given)
    command, frame = int(node.key("command").number()), int(node.key("frame").number_or(ABOVE_HOME))
    if node.key("AltitudeMode").value in _OVER_TERRAIN and node.key("Altitude"):
        frame, altitude = ABOVE_TERRAIN, node.key("Altitude").number()
    return Item(command, frame, (latitude, longitude), altitude, tuple(parameters), name)


def _take_pattern(node: JsonNode, name: str, contents: Contents) -> None:
    kind, transects = node.key("complexItemType").text, node.key("TransectStyleComplexItem")
    if transects and not transects.key("Items"):
        raise transects.key("Items").refusal("the pattern's route; open the plan in QGroundControl and save it again")
    route = [_item(each, f"{name}.{number}") for number, each in enumerate(transects.key("Items").each(), 1)]
    camera = transects.key("CameraCalc") or node.key("CameraCalc")
    if camera.key("DistanceMode").value in _OVER_TERRAIN or transects.key("FollowTerrain").value:
        above_m = camera.key("DistanceToSurface").number()
        route = [item._replace(frame=ABOVE_TERRAIN, altitude_m=above_m) for item in route]
    if kind == "survey":
        spacing = camera.key("AdjustedFootprintSide") or node.key("grid").key("spacing")
        swath_m = spacing.number_or(0)
        about = Attributes(f"survey at {name}", "survey")
        contents.add_polygon(about, [_ring(node)], swath_m if 0.1 <= swath_m <= 1e5 else None)
        if altitude := node.key("grid").key("altitude"):  # version 2
            is_relative = node.key("grid").key("relativeAltitude").value is not False
            contents.altitudes.append(Height(altitude.number(), "home" if is_relative else "sea"))
        for item in route:
            take_height_and_speed(item, contents)
    elif kind == "StructureScan":
        _take_structure(node, name, contents)
    elif route:
        take_items(route, contents)
    elif line := node.key("polyline"):
        contents.add_line(Attributes(name), places(line.listed(), line.where))
    else:
        contents.left_out["a landing pattern, or another with no route"].append(f"{name} ({tidy(kind)})")


def _take_structure(node: JsonNode, name: str, contents: Contents) -> None:
    """The polygon is a building. It is kept out of, and visited from each corner at the camera's distance."""
    ring = _ring(node)
    contents.add_polygon(Attributes(f"structure at {name}", "no-fly"), [ring])
    heights = (node.key(key) for key in ("ScanBottomAlt", "StructureHeight", "EntranceAltitude", "Altitude"))
    contents.altitudes += [Height(height.number(), "home") for height in heights if height.number_or(0) > 0]
    distance = node.key("CameraCalc").key("DistanceToSurface")
    if not 0 < distance.number() <= 10_000 or shapes.distances_m(tuple(ring[0]), ring).max() > 10_000:
        raise BadInput(f"{node.where}: a structure's size and DistanceToSurface are more than 0 and at most 10 km")
    metres = EarthGrid(tuple(ring[0]))
    structure = shapes.in_cells(shapes.polygon([ring]), metres)
    lap = structure.convex_hull.simplify(0.01).buffer(distance.number(), join_style="mitre")
    for number, corner in enumerate(metres.to_degrees(shapely.get_coordinates(lap)[:-1]), 1):
        contents.add_waypoint(f"{name} corner {number}", shapes.rounded(corner))
    contents.remarks.add("a structure to scan is a no-fly zone, with a waypoint off each corner")


def _take_fence(fence: JsonNode, contents: Contents) -> None:
    if fence.key("polygon").value:  # version 1
        contents.add_polygon(Attributes("fence", "fence"), [_ring(fence)])
    for number, node in enumerate(fence.key("polygons").each(), 1):
        contents.add_polygon(Attributes(f"polygon {number}", _role(node)), [_ring(node)])
    for number, node in enumerate(fence.key("circles").each(), 1):
        circle = node.key("circle")
        center = circle.key("centre") or circle.key("center")
        middle = place(center.listed(), center.where)
        contents.add_circle(Attributes(f"circle {number}", _role(node)), middle, circle.key("radius").number())


def _role(zone: JsonNode) -> Role:
    if (inclusion := zone.key("inclusion")).value not in (True, False):
        raise inclusion.refusal("true (keep in) or false (keep out)")
    return "fence" if inclusion.value else "no-fly"


def _ring(node: JsonNode) -> Any:
    return places(node.key("polygon").listed(), node.key("polygon").where)


def plan_text(flight: FlightPlan, zones: Sequence[ZoneTable], note: str) -> str:
    """`zones` have no holes."""
    items = [
        {
            "type": "SimpleItem",
            "command": item.command,
            "frame": item.frame,
            "params": [
                *(None if math.isnan(each) else each for each in item.parameters),
                *item.position,
                item.altitude_m,
            ],
            "autoContinue": True,
            "doJumpId": number,
        }
        for number, item in enumerate(flight.items, 1)
    ]
    polygons, circles = [], []
    for zone in zones:
        common = {"inclusion": zone.kind == "fence", "version": 1}
        if zone.polygon:
            polygons.append({"polygon": zone.polygon, **common})
        else:
            circles.append({"circle": {"center": zone.center, "radius": zone.radius_m}, **common})
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "Swarmrig",
        "note": note,
        "mission": {
            "version": 2,
            "firmwareType": _GENERIC_FIRMWARE,
            "vehicleType": _VEHICLE_TYPES[flight.kind],
            "cruiseSpeed": flight.speed_mps,
            "hoverSpeed": flight.speed_mps,
            "plannedHomePosition": [*flight.home, flight.home_elevation_m],
            "items": items,
        },
        "geoFence": {"version": 2, "polygons": polygons, "circles": circles},
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=2) + "\n"
