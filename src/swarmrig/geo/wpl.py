"""`QGC WPL 110` waypoint lists, as Mission Planner and MAVProxy keep missions and fences."""

import math
import re
from collections.abc import Iterator, Sequence

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Contents, place
from swarmrig.geo.mission_items import ABOVE_SEA, Item, MavCommand, take_items
from swarmrig.scenario.site import ZoneTable

HEADER = re.compile(r"^[ \t]*QGC[ \t]+WPL[ \t]+(\d{1,9})", re.IGNORECASE | re.MULTILINE)
_FIELDS = "index, current, frame, command, four parameters, latitude, longitude, altitude and autocontinue"


def read_wpl(text: str, contents: Contents) -> None:
    """pymavlink's own reader stops at a byte-order mark or a decimal comma, and cannot say in which line."""
    version, items, first_index = None, [], None
    for number, line in enumerate(text.splitlines(), 1):
        if version is None:
            version = header[1] if (header := HEADER.match(line)) else None
        elif fields := line.partition("#")[0].split():
            index, item = _row(fields, f"line {number}")
            first_index = index if first_index is None else first_index
            items.append(item)
    if version not in ("110", "120"):
        raise BadInput(f"this is QGC WPL {version}; accepted: 110 and 120")
    if not items:
        raise BadInput("the file is incomplete: it has no rows below its header")
    if version == "110" and first_index == 0 and items[0].command in (0, MavCommand.WAYPOINT):
        home = items.pop(0)
        if not home.is_nowhere:
            contents.home = place(home.position, home.name)
            known = home.frame == ABOVE_SEA and math.isfinite(home.altitude_m)
            contents.home_elevation_m = home.altitude_m if known else None
    take_items(items, contents)


def _row(fields: Sequence[str], name: str) -> tuple[int, Item]:
    if len(fields) != 12:
        raise BadInput(f"{name} has {len(fields)} values; a row has 12, between tabs: {_FIELDS}")
    try:
        index, _, frame, command, *parameters, latitude, longitude, altitude, _ = (
            float(field.replace(",", ".")) for field in fields
        )
        return int(index), Item(int(command), int(frame), (latitude, longitude), altitude, tuple(parameters), name)
    except (ValueError, OverflowError):
        raise BadInput(f"{name} has a value that is no number; a row is {_FIELDS}") from None


def fence_items(zones: Sequence[ZoneTable]) -> Iterator[Item]:
    """`zones` have no holes."""
    for zone in zones:
        keep_in = zone.kind == "fence"
        if zone.center and zone.radius_m:
            command = MavCommand.FENCE_CIRCLE if keep_in else MavCommand.NO_FLY_CIRCLE
            yield Item(command, ABOVE_SEA, zone.center, parameters=(zone.radius_m, 0, 0, 0))
        for corner in (ring := zone.polygon or ()):
            command = MavCommand.FENCE_CORNER if keep_in else MavCommand.NO_FLY_CORNER
            yield Item(command, ABOVE_SEA, corner, parameters=(len(ring), 0, 0, 0))


def wpl_text(items: Sequence[Item]) -> str:
    """pymavlink's writer keeps six decimals, which can move a zone's corner inwards by 8 cm."""
    lines = ["QGC WPL 110"]
    for index, item in enumerate(items):
        numbers = (*item.parameters, *item.position, item.altitude_m)
        written = ("NaN" if math.isnan(number) else f"{number:.8f}" for number in numbers)
        lines.append("\t".join(map(str, (index, int(index == 0), item.frame, int(item.command), *written, 1))))
    return "\n".join(lines) + "\n"
