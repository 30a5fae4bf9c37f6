"""From what several files hold to one site: its home, what is to be visited, and the zones that bear on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.contents import ZONE_NOUNS, Contents, Outline, Waypoint
from swarmrig.geo.report import ImportReport
from swarmrig.geo.roles import Role
from swarmrig.navigation.earth import EarthGrid, Floats, LatLon
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.limits import MAX_AREAS
from swarmrig.scenario.site import MAX_SITE_M
from swarmrig.wording import counted

FARTHEST_M = MAX_SITE_M / 3  # from home, either way, with room to spare round the edge
_LEAST_CUT_M = 500.0
_DOUBT_M = 30_000.0  # a zone of unknown size that lies this near a site may reach it


@dataclass(frozen=True)
class Site:
    """What all the imported files say together."""

    home: LatLon
    home_is_assumed: bool
    waypoints: list[Waypoint]
    surveys: list[Outline]
    fences: list[Outline]
    """Each holds home, and a vehicle must be inside them all."""
    no_fly: list[Outline]
    passed: Sequence[tuple[Outline, str]] = ()
    """The no-fly zones that the fleet flies "under" or "over"."""
    clearance_m: float = 0.0

    @property
    def targets(self) -> Floats:
        """Home, the waypoints and the surveys' corners, in metres from home."""
        corners = shapes.corners([survey.geometry for survey in self.surveys])
        return EarthGrid(self.home).to_cells([self.home, *(each.place for each in self.waypoints), *corners])

    def forbids(self, spot: LatLon) -> bool:
        in_a_zone = any(shapes.holds(zone.geometry, spot) for zone in self.no_fly)
        return in_a_zone or not all(shapes.holds(fence.geometry, spot) for fence in self.fences)


def gather(files: Sequence[Contents], home: LatLon | None, radius_m: float | None, report: ImportReport) -> Site:
    def having(role: Role) -> list[Outline]:
        return [shape for contents in files for shape in contents.shapes if shape.role == role]

    waypoints = [waypoint for contents in files for waypoint in contents.waypoints]
    surveys, fences, no_fly = having("survey"), [f for each in files for f in _fences(each)], having("no-fly")
    if not (waypoints or surveys or fences):
        only = f", only {counted(len(no_fly), 'no-fly zone')}" * bool(no_fly)
        advice = "add a file with waypoints or with a polygon to survey"
        raise BadInput("; ".join([f"there is nothing to visit{only}", *report.left_out(), advice]))
    given = home or next((contents.home for contents in files if contents.home), None)
    home = given or _likely_home(waypoints, surveys, fences)
    fences = _round(home, fences, report)
    if not (waypoints or surveys):
        report.remark("nothing else is to be visited, so the inside of the fence is surveyed")
        surveys = [fences[0]._replace(role="survey")]
    waypoints, surveys = _cut(home, radius_m, waypoints, surveys, fences, report)
    if len(waypoints) > MAX_AREAS:
        raise BadInput(f"{len(waypoints):,} waypoints are more than the limit of {MAX_AREAS:,}; try --radius-km")
    site = Site(home, given is None, waypoints, surveys, fences, no_fly)
    near = shapes.circle(home, np.hypot(*site.targets.T).max() + _DOUBT_M)
    for contents in files:
        _check_doubts(contents, near, report)
    return site


def _check_doubts(contents: Contents, near: Geometry, report: ImportReport) -> None:
    """What may be a zone near the site, and could not be read as one, stops the import."""
    for name, role, places in contents.unclear:
        box = shapely.multipoints(places[:, ::-1]).envelope.buffer(1e-6)
        if not shapes.within(box, near).is_empty:
            flaw = "a point without a radius" if len(places) == 1 else "a line that does not end where it began"
            raise BadInput(
                f"{name} is meant as a {ZONE_NOUNS[role]}, but it is {flaw}; draw it as a polygon, give a point a "
                "radius_m, or give it the role waypoint if it is to be visited"
            )
        report.leave_out("far from the site", [name])
    zones = [shape for shape in contents.shapes if shape.role == "no-fly"]
    if all(shapes.within(zone.geometry, near).is_empty for zone in zones):
        for zone in zones:
            if not shapes.within(shapely.transform(zone.geometry, lambda xy: xy[:, ::-1]), near).is_empty:
                raise BadInput(
                    f"{zone.name} lies far away, but would lie by the site with its latitudes and longitudes "
                    "swapped; GeoJSON, KML and WKT put the longitude first"
                )


def _fences(contents: Contents) -> list[Outline]:
    """An autopilot keeps inside each of its fences. Polygons that were given with --fence add up to one."""
    fences = [shape for shape in contents.shapes if shape.role == "fence"]
    if len(fences) > 1 and contents.meaning == "fence" and not any(fence.is_stated for fence in fences):
        geometries = [fence.geometry for fence in fences]
        for outer, inner in shapely.STRtree(geometries).query(geometries, "contains_properly").T[:1]:
            raise BadInput(
                f"{fences[inner].name} lies inside {fences[outer].name}, so it may be a no-fly zone or a narrower "
                "fence; give it the role no-fly or fence, or put it in a file of its own"
            )
        ceiling = min((fence.ceiling for fence in fences if fence.ceiling), default=None)
        return [Outline("fence", "fence", shapes.merged(geometries), ceiling=ceiling)]
    return fences


def _likely_home(waypoints: Sequence[Waypoint], surveys: Sequence[Outline], fences: Sequence[Outline]) -> LatLon:
    """The first place to visit that is inside a fence."""
    if waypoints:
        places = [waypoint.place for waypoint in waypoints]
    else:
        points = shapely.point_on_surface([shape.geometry for shape in (*surveys, *fences)])
        places = [shapes.rounded(corner) for corner in shapes.corners(points)]
    fenced = (place for place in places[:1000] if any(shapes.holds(fence.geometry, place) for fence in fences))
    return next(fenced, places[0])


def _round(home: LatLon, fences: Sequence[Outline], report: ImportReport) -> list[Outline]:
    kept = [fence for fence in fences if shapes.holds(fence.geometry, home)]
    if fences and not kept:
        raise BadInput(f"home, at {home[0]:.6f}, {home[1]:.6f}, is outside the fence; give --home LAT,LON")
    for fence in fences:
        if shapes.holds(fence.geometry, home):
            continue
        if not any(shapes.within(fence.geometry, other.geometry).is_empty for other in kept):
            raise BadInput(
                f"the fence {fence.name} does not hold home, but overlaps a fence that does; if it is to be kept out "
                "of, make it a no-fly zone, and if the two add up to one fence, join them"
            )
        report.leave_out("a fence that does not hold home", [fence.name])
    return kept


def _cut(
    home: LatLon,
    radius_m: float | None,
    waypoints: list[Waypoint],
    surveys: list[Outline],
    fences: Sequence[Outline],
    report: ImportReport,
) -> tuple[list[Waypoint], list[Outline]]:
    """Without a radius, surveys that spread over a country are cut to the reach of the waypoints or the fence."""

    def reach_m(group: Sequence[Outline]) -> float:
        return shapes.distances_m(home, shapes.corners([shape.geometry for shape in group])).max(initial=0)

    distances = shapes.distances_m(home, [waypoint.place for waypoint in waypoints])
    if radius_m is None:
        farthest_m = max(distances.max(initial=0), reach_m(surveys))
        if farthest_m <= FARTHEST_M:
            return waypoints, surveys
        radius_m = distances.max() if waypoints else min((reach_m([fence]) for fence in fences), default=np.inf)
        if radius_m > FARTHEST_M:
            raise BadInput(
                f"what is to be visited lies up to {farthest_m / 1000:,.0f} km from {home[0]:.6f}, {home[1]:.6f}, and "
                f"a site reaches {FARTHEST_M / 1000:.0f} km from home at most; cut one out with --home LAT,LON and "
                "--radius-km KM, or give zones with --no-fly"
            )
        radius_m = max(radius_m, _LEAST_CUT_M)
    reason, disc = f"more than {radius_m / 1000:.3g} km from home", shapes.circle(home, radius_m)
    report.leave_out(reason, [each.name for each, far in zip(waypoints, distances > radius_m, strict=True) if far])
    waypoints = [each for each, near in zip(waypoints, distances <= radius_m, strict=True) if near]
    pieces = [survey._replace(geometry=shapes.within(survey.geometry, disc)) for survey in surveys]
    for piece, whole in zip(pieces, surveys, strict=True):
        if piece.geometry.area < 0.999 * whole.geometry.area:
            report.leave_out(reason, [piece.name if piece.geometry.is_empty else f"part of {piece.name}"])
    surveys = [piece for piece in pieces if not piece.geometry.is_empty]
    if not (waypoints or surveys):
        raise BadInput(f"everything that is to be visited is {reason}; check --home and --radius-km")
    return waypoints, surveys
