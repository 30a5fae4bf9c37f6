"""What a mission, zone or point file holds, whatever its format, and the checks that all the readers share."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import Floats, LatLon
from swarmrig.navigation.grid import Motion
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.site import MAX_RADIUS_M

Role = Literal["survey", "no-fly", "fence"]

_MARKED_AS: dict[str, Role] = {
    **dict.fromkeys(("nofly", "keepout", "exclusion"), "no-fly"),
    **dict.fromkeys(("fence", "keepin", "inclusion"), "fence"),
    "survey": "survey",
}
_SOUNDS_FORBIDDEN = re.compile(r"(?<![a-z])(no.?fly|no.?go(?![a-z])|keep.?out|exclu[ds]|nfz|prohibit|restrict)", re.I)
_SOUNDS_LIKE_A_FENCE = re.compile(r"(?<![a-z])(geo.?fence|keep.?in(?![a-z]))|^fence\W*\d*$", re.I)
_HOME_WORDS = ("home", "homepoint", "homeposition", "launch", "takeoff")
_LONGEST_NAME = 60
_MOST_FEATURES, _MOST_CORNERS = 200_000, 20_000_000  # a circle is up to 2,048 corners, from a few bytes


class Waypoint(NamedTuple):
    """A place that a file says to visit."""

    name: str
    place: LatLon


class Outline(NamedTuple):
    """A polygon or a circle from a file, with what it is for."""

    name: str
    role: Role
    geometry: Geometry
    """In degrees, as `shapes` makes it."""
    circle: tuple[LatLon, float] | None = None
    swath_m: float | None = None


@dataclass
class Contents:
    """All that was read from one file."""

    meaning: Role | None = None
    """What the user said that the file's bare shapes are."""
    waypoints: list[Waypoint] = field(default_factory=list)
    shapes: list[Outline] = field(default_factory=list)
    has_bare_shapes: bool = False
    """Whether some are surveyed only because neither the file nor the user gave them a role."""
    has_bare_points: bool = False
    fences_are_marked: bool = False
    home: LatLon | None = None
    home_elevation_m: float | None = None
    altitudes_m: list[float] = field(default_factory=list)
    speed_mps: float | None = None
    motion: Motion | None = None
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Names, by the reason."""
    remarks: set[str] = field(default_factory=set)
    _corners: int = 0

    def add_point(self, name: str, place: LatLon, mark: str = "") -> None:
        if place == (0, 0):
            self.left_out["at latitude 0, longitude 0, which stands for no place"].append(name)
        elif self.home is None and (word(mark) in _HOME_WORDS or word(name) in _HOME_WORDS):
            self.home = place
        elif (marked_role(mark) or (None if mark else _named_role(name))) in ("no-fly", "fence"):
            self.left_out["a point without a radius encloses nothing"].append(name)
        else:
            self.add_waypoint(name, place)
            self.has_bare_points |= not mark

    def is_zone(self, name: str, role: Role | None) -> bool:
        """Whether a line, or a point with a radius, is meant to enclose something."""
        return bool(role or self.meaning or _named_role(name))

    def add_waypoint(self, name: str, place: LatLon) -> None:
        self.waypoints.append(Waypoint(name, place))
        self._check_size()

    def add_line(self, name: str, line: Floats, role: Role | None = None) -> None:
        """A line that ends where it began is an outline, if one is wanted. Any other is a route."""
        is_outline = self.is_zone(name, role)
        if is_outline and len(line) > 3 and (line[0] == line[-1]).all():
            self.add_polygon(name, [line], role)
        elif is_outline:
            self.left_out["a line that does not end where it began encloses nothing"].append(name)
        else:
            self.remarks.add("the corners of lines are taken as waypoints")
            for number, (latitude, longitude) in enumerate(line.tolist(), 1):
                self.add_point(f"{name} corner {number}", (latitude, longitude))

    def add_polygon(
        self, name: str, rings: Sequence[Floats], role: Role | None = None, swath_m: float | None = None
    ) -> None:
        role = self._role(name, role)
        outline = rings[0] if rings else ()
        holes = [hole for hole in rings[1:] if _has_three_corners(hole)]
        if not _has_three_corners(outline):
            raise BadInput(f"{name} is incomplete: a polygon needs three corners or more")
        if not (geometry := shapes.polygon([outline, *holes], inner=role == "fence")).is_empty:
            self._add(Outline(name, role, geometry, swath_m=swath_m))
        elif role == "fence":
            raise BadInput(f"{name} encloses nothing: its corners are in one line, or a hole covers it")
        else:  # simplified maps are full of these
            self.left_out["a polygon that encloses nothing"].append(name)

    def join_from(self, first: int) -> None:
        """The parts of one feature are one shape: a vehicle must be inside each fence, but not in each part of one."""
        if len(parts := self.shapes[first:]) > 1:
            self.shapes[first:] = [parts[0]._replace(geometry=shapes.merged([part.geometry for part in parts]))]

    def add_circle(self, name: str, center: LatLon, radius_m: float, role: Role | None = None) -> None:
        if not 0.01 <= radius_m <= MAX_RADIUS_M:
            raise BadInput(f"{name} has a radius of {radius_m:g} m; accepted: 0.01 to {MAX_RADIUS_M:,}")
        role = self._role(name, role)
        self._add(Outline(name, role, shapes.circle(center, radius_m, inner=role == "fence"), (center, radius_m)))

    def _add(self, shape: Outline) -> None:
        self.shapes.append(shape)
        self._corners += shapely.get_num_coordinates(shape.geometry)
        self._check_size()

    def _check_size(self) -> None:
        if len(self.waypoints) + len(self.shapes) > _MOST_FEATURES or self._corners > _MOST_CORNERS:
            raise BadInput(
                f"it holds more than the limit of {_MOST_FEATURES:,} points and shapes, with {_MOST_CORNERS:,} corners"
            )

    def _role(self, name: str, own: Role | None) -> Role:
        """A file's own word for a zone stands, so that no option can turn a no-fly zone into a place to fly."""
        self.fences_are_marked |= own == "fence"
        if own in ("no-fly", "fence"):
            return own
        if own or self.meaning:
            return self.meaning or "survey"
        if named := _named_role(name):
            self.remarks.add("shapes that are named as no-fly zones or fences are taken for such")
            return named
        self.has_bare_shapes = True
        return "survey"


def sounds_forbidden(name: str) -> bool:
    return bool(_SOUNDS_FORBIDDEN.search(name))


def _named_role(name: str) -> Role | None:
    if sounds_forbidden(name):
        return "no-fly"
    return "fence" if _SOUNDS_LIKE_A_FENCE.search(name) else None


def _has_three_corners(ring: Any) -> bool:
    return len(ring) > 3 or (len(ring) == 3 and (ring[0] != ring[-1]).any())


def marked_role(mark: str) -> Role | None:
    return _MARKED_AS.get(word(mark))


def word(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def tidy(name: str) -> str:
    """A name from a file, made fit for a line in a terminal or a comment."""
    return " ".join("".join(c if c.isprintable() else " " for c in name[: 4 * _LONGEST_NAME]).split())[:_LONGEST_NAME]


def places(pairs: Any, where: str, *, longitude_first: bool = False) -> Floats:
    """Rows of [latitude, longitude] from rows of two numbers or more."""
    order = "longitude, latitude" if longitude_first else "latitude, longitude"
    try:
        rows = np.array([(pair[0], pair[1]) for pair in pairs if not isinstance(pair, str)], float)
        rows = rows.reshape(len(pairs), 2)[:, :: -1 if longitude_first else 1]
    except (ValueError, TypeError, LookupError, OverflowError):
        raise BadInput(f"{where}: each position must be two numbers: {order}") from None
    if len(wrong := np.flatnonzero(~((abs(rows[:, 0]) <= 90) & (abs(rows[:, 1]) <= 360)))):
        latitude, longitude = rows[wrong[0]]
        raise BadInput(
            f"{where}: latitude {latitude:.10g}, longitude {longitude:.10g} is no place on the Earth; "
            f"accepted: degrees (WGS 84), in the order {order}"
        )
    return rows


def place(pair: Any, where: str) -> LatLon:
    return shapes.rounded(places([pair], where)[0].tolist())
