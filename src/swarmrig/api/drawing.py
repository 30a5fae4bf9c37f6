"""What a mission gives the view: shapes for the map, and measures for the charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from swarmrig.api.mission import Mission
from swarmrig.navigation.grid import Cell

ShapeKind = Literal["dot", "check", "cross", "flag", "circle", "line", "polygon", "raster"]
Tone = Literal["open", "done", "alert", "plain"]
MARKERS = "dot", "check", "cross", "flag"
"""The kinds that mark one point, at a size that does not change with the zoom."""


@dataclass(frozen=True, slots=True)
class Shape:
    """Something on the map, in the browser, in pictures and in the terminal."""

    kind: ShapeKind
    points_m: Sequence[Sequence[float]]
    """East and north. A marker and a circle have one point, and a raster its south-west and north-east corners."""
    tone: Tone = "plain"
    """Its colour. A node's belief of `open_areas` is compared with the markers whose tone is `open`."""
    name: str = ""
    """Its entry in the legend."""
    words: str = ""
    """Shown under the pointer."""
    label: str = ""
    """Written beside it."""
    radius_m: float = 0.0
    """Of a circle."""
    levels: Sequence[bytes] = ()
    """Of a raster: rows from the south, with a byte for each pixel. 0 is clear, and 255 the full tone."""

    def __post_init__(self) -> None:
        for value, accepted in ((self.kind, get_args(ShapeKind)), (self.tone, get_args(Tone))):
            if value not in accepted:
                raise ValueError(f"a shape has {value!r:.40}; accepted: {', '.join(accepted)}")
        points = tuple((float(point[0]), float(point[1])) for point in self.points_m)
        if not points or not math.isfinite(sum(map(sum, points)) + self.radius_m) or self.radius_m < 0:
            raise ValueError("a shape needs one or more finite points, and a radius of 0 or more")
        levels = tuple(bytes(map(int, row)) if type(row) is not bytes else row for row in self.levels)
        if self.kind == "raster" and not (len(points) == 2 and len(set(map(len, levels))) == 1 and levels[0]):
            raise ValueError("a raster needs two corners, and levels in one or more rows of equal length")
        texts = {key: str(getattr(self, key)) for key in ("name", "words", "label")}
        figures = {"points_m": points, "radius_m": float(self.radius_m), "levels": levels}
        for key, tidied in (figures | texts).items():
            object.__setattr__(self, key, tidied)


def area_shape(mission: Mission, cell: Cell, visit: tuple[str, int] | None = None) -> Shape:
    """An area that is open, or that a vehicle visited in a tick."""
    if visit is None:
        return Shape("dot", [mission.position_m(cell)], "open", "To visit", "to visit")
    return Shape("check", [mission.position_m(cell)], "done", "Visited", "visited by {} in tick {}".format(*visit))


class Figures(NamedTuple):
    """What the view counts in each tick, whatever the mission."""

    distance: float
    vehicles: int
    live: int
    on_slot: int
    in_contact: int
    """Live vehicles with a radio path to the ground station, as the summary's `ground_contact` counts them."""
    hearing: int
    """Live vehicles that received a frame."""
    sent: int
    due: int
    """Frames delivered or dropped, once for each receiver."""
    delivered: int


class Measure(NamedTuple):
    """A share that is charted over time. Its parts name figures of a mission's `progress`, or of `Figures`."""

    name: str
    about: str
    part: str
    whole: str
    second_part: str | None = None


LIVE = Measure("Vehicles live", "Frozen ones too", "live", "vehicles")
DELIVERED = Measure("Delivered", "Of the frames due at a receiver in range, or addressed to one", "delivered", "due")
LINKED = Measure("Linked to ground", "Live vehicles with a radio path there, of any length", "in_contact", "live")
HEARING = Measure("Heard a frame", "Live vehicles that received a frame in this tick", "hearing", "live")
