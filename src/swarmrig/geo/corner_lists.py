"""Mission Planner's `.poly` and `.fen` files: a latitude and a longitude on each line."""

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import Attributes
from swarmrig.geo.contents import Contents, place


def read_corners(text: str, contents: Contents, *, is_fence: bool) -> None:
    """A fence's first line is its return point, which is no corner."""
    if "END" in text.split():
        raise BadInput("this is an Osmosis polygon, which is not read; export it as GeoJSON")
    corners = []
    contents.titles += [line.partition("#")[2] for line in text.splitlines()]
    for number, line in enumerate(text.splitlines(), 1):
        if fields := line.partition("#")[0].split():
            numbers = [field.strip(",").replace(",", ".") for field in fields] if fields[1:] else fields[0].split(",")
            if len(numbers) != 2:
                raise BadInput(f"line {number} has {len(numbers)} values; accepted: a latitude and a longitude")
            corners.append(place(numbers, f"line {number}"))
    if is_fence and corners[1:2] == corners[-1:]:
        del corners[:1]
    about = Attributes("the fence", "fence") if is_fence else Attributes("the polygon")
    contents.add_polygon(about, [np.array(corners)])
