"""MAVLink mission items, which are what both `.plan` and `QGC WPL` files list, and what each means for a site."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Contents, Role, place, places
from swarmrig.navigation.earth import LatLon


class MavCommand(IntEnum):
    """Those of MAV_CMD that name a place. pymavlink has them all, but takes half a second to import."""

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
    FENCE_CORNER = 5001
    NO_FLY_CORNER = 5002
    FENCE_CIRCLE = 5003
    NO_FLY_CIRCLE = 5004


ABOVE_SEA, NO_FRAME, ABOVE_HOME = 0, 2, 3
_SEA_FRAMES = (ABOVE_SEA, 5)
_GROUND_FRAMES = (ABOVE_HOME, 6, 10, 11)  # above home or above the terrain, which is the same on flat ground

_TAKEOFFS = (MavCommand.TAKEOFF, MavCommand.VTOL_TAKEOFF)
_LANDINGS = (MavCommand.LAND, MavCommand.VTOL_LAND, MavCommand.RETURN_TO_LAUNCH)
_CORNERS: dict[int, Role] = {MavCommand.FENCE_CORNER: "fence", MavCommand.NO_FLY_CORNER: "no-fly"}
_CIRCLES: dict[int, Role] = {MavCommand.FENCE_CIRCLE: "fence", MavCommand.NO_FLY_CIRCLE: "no-fly"}
_VISITS = {*MavCommand} - {*_TAKEOFFS, *_LANDINGS, *_CORNERS, *_CIRCLES}


class Item(NamedTuple):
    """One item of a MAVLink mission."""

    command: int
    frame: int
    position: LatLon = (0.0, 0.0)
    """Not yet checked: many commands keep other things here."""
    altitude_m: float = 0.0
    first_parameter: float = 0.0
    name: str = ""

    @property
    def is_nowhere(self) -> bool:
        return self.position == (0, 0) or any(map(math.isnan, self.position))


def take_items(items: Sequence[Item], contents: Contents) -> None:
    corners: list[Item] = []
    for item in items:
        if item.command in _CORNERS:
            corners.append(item)
            if len(corners) == item.first_parameter and {each.command for each in corners} == {item.command}:
                ring = places([corner.position for corner in corners], item.name)
                contents.add_polygon(f"polygon from {corners[0].name}", [ring], _CORNERS[item.command])
                corners = []
        elif item.command in _CIRCLES:
            center = place(item.position, item.name)
            contents.add_circle(f"circle at {item.name}", center, item.first_parameter, _CIRCLES[item.command])
        elif reason := _why_no_visit(item):
            contents.left_out[reason].append(f"{item.name} (command {item.command})")
        else:
            contents.add_waypoint(item.name, place(item.position, item.name))
            take_altitude(item, contents)
        if item.command in _TAKEOFFS and contents.home is None and not item.is_nowhere and _is_global(item):
            contents.home = place(item.position, item.name)
    if corners:
        raise BadInput(f"the fence from {corners[0].name} on is incomplete: it lacks corners that it announces")


def take_altitude(item: Item, contents: Contents) -> None:
    if item.command not in _VISITS or item.is_nowhere:
        return
    ground_m = contents.home_elevation_m if item.frame in _SEA_FRAMES else 0.0
    if ground_m is not None and 0 < item.altitude_m - ground_m < 100_000:
        contents.altitudes_m.append(item.altitude_m - ground_m)
    else:
        contents.remarks.add("altitudes that are not known to be above home are not used")


def _why_no_visit(item: Item) -> str | None:
    if item.command in _TAKEOFFS or item.command in _LANDINGS:
        return "take-off, landing or return, which happen at home"
    if item.command not in _VISITS:
        return "a command that is no place to visit"
    if item.is_nowhere:
        return "at latitude 0, longitude 0, which stands for no place"
    return None if _is_global(item) else "in a local frame, not in latitude and longitude"


def _is_global(item: Item) -> bool:
    return item.frame in (*_SEA_FRAMES, *_GROUND_FRAMES, NO_FRAME)
