"""MAVLink mission items, which are what both `.plan` and `QGC WPL` files list, and what each means for a site."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import Attributes, Datum, Height
from swarmrig.geo.contents import Contents, place, places
from swarmrig.geo.roles import Role
from swarmrig.navigation.earth import LatLon


class MavCommand(IntEnum):
    """Those of MAV_CMD that are read or written here. pymavlink has them all, but takes half a second to import."""

    WAYPOINT = 16
    LOITER_FOR_EVER = 17
    LOITER_TURNS = 18
    LOITER_TIME = 19
    RETURN_TO_LAUNCH = 20
    LAND = 21
    TAKEOFF = 22
    LOITER_TO_ALTITUDE = 31
    ORBIT = 34
    ARC_WAYPOINT = 36
    SPLINE_WAYPOINT = 82
    VTOL_TAKEOFF = 84
    VTOL_LAND = 85
    PLACE_PAYLOAD = 94
    CHANGE_SPEED = 178
    LANDING_START = 189
    FENCE_CORNER = 5001
    NO_FLY_CORNER = 5002
    FENCE_CIRCLE = 5003
    NO_FLY_CIRCLE = 5004


ABOVE_SEA, NO_FRAME, ABOVE_HOME, ABOVE_TERRAIN = 0, 2, 3, 10
_DATUMS: dict[int, Datum] = {
    **dict.fromkeys((ABOVE_SEA, 5), "sea"),
    **dict.fromkeys((ABOVE_HOME, 6), "home"),
    **dict.fromkeys((ABOVE_TERRAIN, 11), "ground"),
    NO_FRAME: "unknown",
}
AIRSPEED, GROUND_SPEED = 0, 1

_TAKEOFFS = (MavCommand.TAKEOFF, MavCommand.VTOL_TAKEOFF)
_LANDINGS = (MavCommand.LAND, MavCommand.VTOL_LAND, MavCommand.RETURN_TO_LAUNCH)
_CORNERS: dict[int, Role] = {MavCommand.FENCE_CORNER: "fence", MavCommand.NO_FLY_CORNER: "no-fly"}
_CIRCLES: dict[int, Role] = {MavCommand.FENCE_CIRCLE: "fence", MavCommand.NO_FLY_CIRCLE: "no-fly"}
_VISITS = {*MavCommand} - {
    *_TAKEOFFS,
    *_LANDINGS,
    *_CORNERS,
    *_CIRCLES,
    MavCommand.CHANGE_SPEED,
    MavCommand.LANDING_START,
}


class Item(NamedTuple):
    """One item of a MAVLink mission."""

    command: int
    frame: int
    position: LatLon = (0.0, 0.0)
    """Not yet checked: many commands keep other things here."""
    altitude_m: float = 0.0
    parameters: tuple[float, ...] = (0.0, 0.0, 0.0, math.nan)
    """The first four. The last is mostly a yaw, where 0 is north and NaN leaves it to the autopilot."""
    name: str = ""

    @property
    def is_nowhere(self) -> bool:
        return self.position == (0, 0) or any(map(math.isnan, self.position))


def take_items(items: Sequence[Item], contents: Contents) -> None:
    corners: list[Item] = []
    for item in items:
        if item.command in _CORNERS:
            corners.append(item)
            if len(corners) == item.parameters[0] and {each.command for each in corners} == {item.command}:
                ring = places([corner.position for corner in corners], item.name)
                contents.add_polygon(Attributes(f"polygon from {corners[0].name}", _CORNERS[item.command]), [ring])
                corners = []
        elif item.command in _CIRCLES:
            center = place(item.position, item.name)
            contents.add_circle(
                Attributes(f"circle at {item.name}", _CIRCLES[item.command]), center, item.parameters[0]
            )
        elif item.command == MavCommand.CHANGE_SPEED:
            take_height_and_speed(item, contents)
        elif reason := _why_no_visit(item):
            contents.left_out[reason].append(f"{item.name} (command {item.command})")
        else:
            contents.add_waypoint(item.name, place(item.position, item.name))
            take_height_and_speed(item, contents)
        if item.command in (MavCommand.VTOL_TAKEOFF, MavCommand.VTOL_LAND):
            contents.motion, contents.is_vtol = "fixed-wing", True
        if item.command in _TAKEOFFS and contents.home is None and not item.is_nowhere and item.frame in _DATUMS:
            contents.home = place(item.position, item.name)
    if corners:
        raise BadInput(f"the fence from {corners[0].name} on is incomplete: it lacks corners that it announces")


def take_height_and_speed(item: Item, contents: Contents) -> None:
    if item.command == MavCommand.CHANGE_SPEED and item.parameters[0] in (AIRSPEED, GROUND_SPEED):
        contents.add_speed(item.parameters[1])
    elif item.command in _VISITS and not item.is_nowhere and item.frame in _DATUMS:
        contents.altitudes.append(Height(item.altitude_m, _DATUMS[item.frame]))


def _why_no_visit(item: Item) -> str | None:
    if item.command in _TAKEOFFS or item.command in _LANDINGS:
        return "take-off, landing or return, which happen at home"
    if item.command not in _VISITS:
        return "a command that is no place to visit"
    if item.is_nowhere:
        return "at latitude 0, longitude 0, which stands for no place"
    return None if item.frame in _DATUMS else "in a local frame, not in latitude and longitude"
