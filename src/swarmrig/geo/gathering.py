"""From what several files hold to one site: its home, what is to be visited, and the zones that bear on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Contents, Outline, Role, Waypoint
from swarmrig.geo.report import ImportReport, counted
from swarmrig.navigation.earth import EarthGrid, Floats, LatLon
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.limits import MAX_AREAS
from swarmrig.scenario.site import MAX_SITE_M

FARTHEST_M = MAX_SITE_M / 3  # from home, either way, with room to spare round the edge
_LEAST_CUT_M = 500.0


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

    @property
    def targets(self) -> Floats:
        """Home, the waypoints and the surveys' corners, in metres from home."""
        corners = shapes.corners([survey.geometry for survey in self.surveys])
        return EarthGrid(self.home).to_cells([self.home, *(each.place for each in self.waypoints), *corners])


def gather(files: Sequence[Contents], home: LatLon | None, radius_m: float | None, report: ImportReport) -> Site:
    def having(role: Role) -> list[Outline]:
        return [shape for contents in files for shape in contents.shapes if shape.role == role]

    waypoints = [waypoint for contents in files for waypoint in contents.waypoints]
    surveys, fences, no_fly = having("survey"), [f for each in files for f in _fences(each)], having("no-fly")
    if not (waypoints or surveys or fences):
        only = f", only {counted(len(no_fly), 'no-fly zone{}')}" * bool(no_fly)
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
    return Site(home, given is None, waypoints, surveys, fences, no_fly)


def _fences(contents: Contents) -> list[Outline]:
    """An autopilot keeps inside each of its fences. Polygons that were given with --fence add up to one."""
    fences = [shape for shape in contents.shapes if shape.role == "fence"]
    if len(fences) > 1 and contents.meaning == "fence" and not contents.fences_are_marked:
        return [Outline("fence", "fence", shapes.merged([fence.geometry for fence in fences]))]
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
    report.leave_out("a fence that does not hold home", [f.name for f in fences if not shapes.holds(f.geometry, home)])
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
