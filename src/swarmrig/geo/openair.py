"""OpenAir airspace files, parsed by aerofiles. Every airspace is a no-fly zone between its floor and its ceiling."""

import io
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import NAUTICAL_MILE_M, Attributes, Height, read_height, tidy
from swarmrig.geo.contents import Contents, place, places
from swarmrig.scenario.geometry import WGS84
from swarmrig.scenario.site import FOOT_M, MAX_RADIUS_M

HEADER = re.compile(r"^[ \t]*AC[ \t]+\w+[ \t]*(\*.*)?$", re.MULTILINE)
_ARC_ERROR_M = 0.05
_LOW_PRESSURE_M = 500  # a flight level lies this much lower at 950 hPa, and higher by as much at most


def read_openair(text: str, contents: Contents) -> None:
    from aerofiles.openair import Reader

    spaces, corners = 0, 0
    for record, error in Reader(io.StringIO(text.replace("\t", " "))):
        if error:
            raise BadInput(f"line {error.lineno} is not valid OpenAir: {tidy(str(error)) or 'wrong number of values'}")
        corners += len(record["elements"])
        if record["type"] == "airspace":
            spaces += 1
            _take(record, f"airspace {spaces}", contents)
    # The library passes over lines that belong to no airspace.
    if corners != len(re.findall(r"^[ \t]*D[PABCY]\b", text, re.MULTILINE)):
        raise BadInput("some of its corners belong to no airspace; begin each with a line such as AC R")


def _take(record: Mapping[str, Any], unnamed: str, contents: Contents) -> None:
    name = tidy(record["name"] or "") or unnamed
    about = Attributes(name, "no-fly", floor=_limit(record["floor"], -1), ceiling=_limit(record["ceiling"], 1))
    ring, has_circle = [], False
    for element in record["elements"]:
        where = f"line {element['lineno']}"
        if element["type"] == "circle":
            contents.add_circle(about, place(element["center"], where), element["radius"] * NAUTICAL_MILE_M)
            has_circle = True
        elif element["type"] == "point":
            ring.append(element["location"])
        elif element["type"] == "arc":
            ring += _arc(element, where)
        else:
            raise BadInput(f"{where}: an airway (DY) is not read; draw {name} as a polygon")
    if ring or not has_circle:
        contents.add_polygon(about, [places(ring, name)])


def _limit(text: str | None, outwards: int) -> Height | None:
    if level := re.fullmatch(r"FL ?(\d{1,3})", (text or "").strip().upper()):
        return Height(int(level[1]) * 100 * FOOT_M + outwards * _LOW_PRESSURE_M, "sea")
    return read_height((text or "").lower(), ["ft"])


def _arc(arc: Mapping[str, Any], where: str) -> Iterator[tuple[float, float]]:
    """Between two bearings, or between two places, which seldom lie at quite the same distance from the middle."""
    middle = place(arc["center"], where)[::-1]
    if "radius" in arc:
        (first, last), reach = (arc["start"], arc["end"]), (arc["radius"] * NAUTICAL_MILE_M,) * 2
    else:
        (first, last), _, reach = zip(
            *(WGS84.inv(*middle, *place(arc[end], where)[::-1]) for end in ("start", "end")), strict=True
        )
    if not (0 < max(reach) <= MAX_RADIUS_M and math.isfinite(first + last)):
        raise BadInput(f"{where}: an arc has a radius of up to {MAX_RADIUS_M // 1000:,} km, and two bearings")
    turn = (last - first) % 360 or 360 if arc["clockwise"] else -((first - last) % 360 or 360)
    steps = math.ceil(math.radians(abs(turn)) * math.sqrt(max(reach) / (8 * _ARC_ERROR_M))) + 1
    bearings, metres = np.linspace(first, first + turn, steps + 1), np.linspace(reach[0], reach[1], steps + 1)
    longitudes, latitudes, _ = WGS84.fwd(np.full(steps + 1, middle[0]), np.full(steps + 1, middle[1]), bearings, metres)
    return zip(latitudes.tolist(), longitudes.tolist(), strict=True)
