"""What a mission, zone or point file holds, whatever its format, and the checks that all the readers share.

Whatever may be a restriction becomes a zone, or else is noted as unclear, which stops the import of a site near it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import Attributes, Height, is_limit, tidy
from swarmrig.geo.roles import Role, suggested_role
from swarmrig.navigation.earth import Floats, LatLon
from swarmrig.navigation.grid import Motion
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.site import MAX_RADIUS_M

ZONE_NOUNS: dict[Role, str] = {"no-fly": "no-fly zone", "fence": "fence"}
ASK_FOR_A_ROLE = "give the file with --no-fly, --fence or --survey"
_MOST_FEATURES, _MOST_CORNERS = 200_000, 20_000_000  # a circle is up to 2,048 corners, from a few bytes
_AIRSPACE_KINDS = ("p", "r", "d", "airspace", "geozone")
_HAIR_DEGREES = 1e-7  # a centimetre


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
    floor: Height | None = None
    ceiling: Height | None = None
    is_stated: bool = False
    """Whether the file gives the role outright."""

    @property
    def limits_m(self) -> tuple[float, float | None]:
        """Its floor and its ceiling, where they are known above the ground."""
        floor, ceiling = (
            each.metres if each and each.datum == "ground" else None for each in (self.floor, self.ceiling)
        )
        return max(floor or 0.0, 0.0), ceiling


class Unclear(NamedTuple):
    """A point or an open line that is meant as a zone."""

    name: str
    role: Role
    places: Floats


@dataclass
class Contents:
    """All that was read from one file."""

    meaning: Role | None = None
    """What the user said that the file's bare shapes are."""
    waypoints: list[Waypoint] = field(default_factory=list)
    shapes: list[Outline] = field(default_factory=list)
    unclear: list[Unclear] = field(default_factory=list)
    has_bare_shapes: bool = False
    """Whether some are surveyed only because neither the file nor the user gave them a role."""
    has_bare_points: bool = False
    titles: list[str] = field(default_factory=list)
    """What it says of itself as a whole: title rows, comments and descriptions."""
    home: LatLon | None = None
    home_elevation_m: float | None = None
    altitudes: list[Height] = field(default_factory=list)
    speeds_mps: list[float] = field(default_factory=list)
    motion: Motion | None = None
    is_vtol: bool = False
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Names, by the reason."""
    remarks: set[str] = field(default_factory=set)
    _corners: int = 0

    def add_point(self, about: Attributes, place: LatLon) -> None:
        role = self.zone_role(about, is_area=False)
        if about.radius_m and (self.zone_role(about) or about.role or self.meaning or about.mark == "circle"):
            self.add_circle(about, place, about.radius_m)
        elif place == (0, 0) and not role:
            self.left_out["at latitude 0, longitude 0, which stands for no place"].append(about.name)
        elif about.is_home and (self.home is None or role):
            self.home = self.home or place
        elif role:
            self.unclear.append(Unclear(about.name, role, np.array([place])))
        elif about.radius_m and about.mark != "waypoint":
            raise BadInput(
                f"{about.name} has a radius, so it may be a zone; {ASK_FOR_A_ROLE}, or give it the role waypoint"
            )
        else:
            self._check_is_to_visit(about, about.doubt or about.doubt_of_a_point)
            self.add_waypoint(about.name, place)
            self.has_bare_points |= not about.mark
            self._add_flight(about)

    def add_waypoint(self, name: str, place: LatLon) -> None:
        self.waypoints.append(Waypoint(name, place))
        self._check_size()

    def add_line(self, about: Attributes, line: Floats) -> None:
        """A line that ends where it began is an outline, if one is wanted. Any other is a route."""
        is_closed = len(line) > 3 and bool(shapes.distances_m(tuple(line[0]), line[-1])[0] < 0.5)
        # An outline that was traced by hand ends near where it began.
        is_a_loop = len(line) > 3 and np.ptp(line[[0, -1]], axis=0).max() < np.ptp(line, axis=0).max() / 4
        role = self.zone_role(about, is_area=is_closed or is_a_loop)
        if is_closed and (role or about.role or self.meaning):
            self.add_polygon(about, [line])
        elif role and len(line):
            self.unclear.append(Unclear(about.name, role, line))
        elif self.meaning or not len(line):
            self.leave_out(about, "a line that encloses nothing")
        else:
            self._check_is_to_visit(about, about.doubt)
            self.remarks.add("the corners of lines are taken as waypoints")
            for number, (latitude, longitude) in enumerate(line.tolist(), 1):
                self.add_point(Attributes(f"{about.name} corner {number}"), (latitude, longitude))
            self._add_flight(about)

    def add_polygon(self, about: Attributes, rings: Sequence[Floats], swath_m: float | None = None) -> None:
        role = self._role(about)
        outline = rings[0] if rings else np.empty((0, 2))
        holes = [hole for hole in rings[1:] if _has_three_corners(hole)]
        if not _has_three_corners(outline):
            raise BadInput(f"{about.name} is incomplete: a polygon needs three corners or more")
        if role == "no-fly" and about.radius_m:
            self.remarks.add("a no-fly polygon is taken as it is drawn: its radius or buffer is not added")
        if role == "no-fly" and holes:  # some programs write a zone's further parts where its holes belong
            whole = shapes.polygon([outline])
            strays = [hole for hole in holes if shapes.within(shapes.polygon([hole]), whole).is_empty]
            for stray in strays:
                self.add_polygon(about, [stray])
        if not (geometry := shapes.polygon([outline, *holes], inner=role == "fence")).is_empty:
            self._add(about, Outline(about.name, role, geometry, swath_m=swath_m))
        elif role == "fence":
            raise BadInput(f"{about.name} encloses nothing: its corners are in one line, or a hole covers it")
        elif role == "no-fly":  # simplified maps are full of these
            hair = shapely.multipoints(outline[:, ::-1]).convex_hull.buffer(_HAIR_DEGREES, quad_segs=1)
            self._add(about, Outline(about.name, role, hair))
        else:
            self.left_out["a polygon that encloses nothing"].append(about.name)

    def add_circle(self, about: Attributes, center: LatLon, radius_m: float) -> None:
        if not 0.01 <= radius_m <= MAX_RADIUS_M:
            raise BadInput(f"{about.name} has a radius of {radius_m:g} m; accepted: 0.01 to {MAX_RADIUS_M:,}")
        role = self._role(about)
        disc = shapes.circle(center, radius_m, inner=role == "fence")
        self._add(about, Outline(about.name, role, disc, (center, radius_m)))

    def add_speed(self, speed_mps: float | None) -> None:
        """Files write 0 or -1 for no change."""
        if speed_mps is not None and 0.1 <= speed_mps <= 1000:
            self.speeds_mps.append(speed_mps)

    def join_from(self, first: int) -> None:
        """The parts of one feature are one shape: a vehicle must be inside each fence, but not in each part of one."""
        if len(parts := self.shapes[first:]) > 1:
            whole = shapes.merged([part.geometry for part in parts])
            self.shapes[first:] = [parts[0]._replace(geometry=whole, circle=None)]

    def leave_out(self, about: Attributes, reason: str) -> None:
        """For what has no outline that can be read. If it is meant as a zone, the file is refused."""
        if role := self.zone_role(about, is_area=False):
            raise BadInput(f"{about.name} is meant as a {ZONE_NOUNS[role]}, but cannot be read as one ({reason})")
        self.left_out[reason].append(about.name)

    def leave_out_labels(self) -> None:
        """A point that is marked as a zone, and lies in one of the same kind, only names it."""
        zones, unclear, self.unclear = shapely.STRtree([shape.geometry for shape in self.shapes]), self.unclear, []
        for each in unclear:
            around = zones.query(shapely.Point(each.places[0, ::-1]), "intersects") if len(each.places) == 1 else ()
            if any(self.shapes[at].role == each.role for at in around):
                self.left_out["a point that labels the zone round it"].append(each.name)
            else:
                self.unclear.append(each)

    def zone_role(self, about: Attributes, *, is_area: bool = True) -> Role | None:
        """No-fly or fence, if the feature is either. No option turns what a file calls no-fly into a place to fly."""
        if about.role in ZONE_NOUNS:
            return about.role
        suggested = None if about.role or about.mark == "waypoint" else about.suggested(is_area=is_area)
        if suggested == "no-fly" or self.meaning not in ZONE_NOUNS:
            return suggested
        return self.meaning

    def _check_is_to_visit(self, about: Attributes, doubt: str) -> None:
        """For a point or a line that nothing marks outright. One that is only named as a hazard is visited."""
        if self.meaning or about.role or about.mark == "waypoint":
            return
        labels = (hint for hint in about.hints if tidy(hint) != about.name)
        if doubt:
            cause = f'"{doubt}" may be the size or the limit of a zone'
        elif "no-fly" in (suggested_role(*labels), suggested_role(*about.prose, is_area=False)):
            cause = "its description, type or folder suggests a no-fly zone"
        else:
            return
        raise BadInput(
            f"{about.name}: {cause}; if it is one, give it the role no-fly and a radius_m or an outline, and if it is "
            "to be visited, give it the role waypoint or remove that column or those words"
        )

    def _role(self, about: Attributes) -> Role:
        if role := self.zone_role(about):
            if role not in (about.role, self.meaning):
                self.remarks.add("shapes that are named or described as no-fly zones or fences are taken for such")
            return role
        if not (about.role or self.meaning):
            if suggested := suggested_role(*about.prose):
                raise BadInput(f"the description of {about.name} suggests a {ZONE_NOUNS[suggested]}; {ASK_FOR_A_ROLE}")
            if about.floor or about.ceiling or about.mark in _AIRSPACE_KINDS or is_limit(about.doubt):
                raise BadInput(f"{about.name} has the limits or the type of an airspace; {ASK_FOR_A_ROLE}")
            self.has_bare_shapes = True
        self._add_flight(about)
        return "survey"

    def _add_flight(self, about: Attributes) -> None:
        self.add_speed(about.speed_mps)
        if about.altitude and about.altitude.metres:
            self.altitudes.append(about.altitude)

    def _add(self, about: Attributes, shape: Outline) -> None:
        self.shapes.append(shape._replace(floor=about.floor, ceiling=about.ceiling, is_stated=about.role is not None))
        self._corners += shapely.get_num_coordinates(shape.geometry)
        self._check_size()

    def _check_size(self) -> None:
        if len(self.waypoints) + len(self.shapes) + len(self.unclear) > _MOST_FEATURES or self._corners > _MOST_CORNERS:
            raise BadInput(
                f"it holds more than the limit of {_MOST_FEATURES:,} points and shapes, with {_MOST_CORNERS:,} corners"
            )


def _has_three_corners(ring: Any) -> bool:
    return len(ring) > 3 or (len(ring) == 3 and (ring[0] != ring[-1]).any())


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
