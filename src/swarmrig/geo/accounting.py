"""What became of a site on its grid: a refusal of what cannot be flown, or notes for the import's report."""

from collections.abc import Sequence

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Outline
from swarmrig.geo.gathering import Site
from swarmrig.geo.gridding import Gridded, cells_at
from swarmrig.geo.report import ImportReport
from swarmrig.navigation.earth import LatLon
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.limits import MAX_AREAS
from swarmrig.scenario.zone_cells import FleetHeights
from swarmrig.wording import counted, some


def _floor_of(zone: Outline) -> str:
    if not zone.floor or zone.floor.metres <= 0:
        return ""
    if zone.floor.datum == "ground":
        return f", which begins {zone.floor.metres:g} m up, too low for the highest vehicle"
    return ", whose floor is not known above the ground (--terrain or site.home_elevation_m may tell it)"


def account_for_heights(site: Site, laid: Gridded, fleet: FleetHeights, report: ImportReport) -> None:
    near = {zone.name for zone in (*laid.zones, *laid.passed)}
    span = " to ".join(dict.fromkeys(f"{each:g}" for each in (fleet.lowest_m, fleet.highest_m)))
    for way, limit in (("under", "from {0:g} m"), ("over", "up to {1:g} m")):
        zones = [zone for zone, passed in site.passed if passed == way and zone.name in near]
        if names := [f"{zone.name} ({limit.format(*zone.limits_m)})" for zone in zones]:
            report.remark(f"at {span} m the fleet passes {way} {some(names)}")
    if unsure := [z.name for z in site.no_fly if z.name in near and z.floor and z.floor.metres > z.limits_m[0]]:
        report.remark(f"no-fly at every height, as their floors are not known above the ground: {some(unsure)}")


def account_for_places(
    site: Site, laid: Gridded, swaths_m: Sequence[float], drop_blocked: bool, report: ImportReport
) -> None:
    def told(name: str, spot: LatLon, trouble: str) -> str:
        if site.forbids(spot):
            zone = next((zone for zone in site.no_fly if shapes.holds(zone.geometry, spot)), None)
            trouble = f'inside the no-fly zone "{zone.name}"{_floor_of(zone)}' if zone else "outside the fence"
        else:
            trouble += f" of {laid.grid.cell_m:g} m, with a --clearance-m of {site.clearance_m:g}"
        return f"{name} at {spot[0]:.6f}, {spot[1]:.6f} is {trouble}"

    if laid.home_trouble:
        raise BadInput(
            f"{told('home', site.home, laid.home_trouble)}; no flight can start there (see --home, --cell-m)"
        )
    blocked = [told(*waypoint, trouble) for waypoint, trouble in laid.blocked]
    if blocked and not drop_blocked:
        raise BadInput(
            f"{counted(len(blocked), 'waypoint')} cannot be flown to: {some(blocked)}; "
            "move them, or leave them out with `swarmrig import --drop-blocked`"
        )
    if not laid.areas:
        raise BadInput("all that is to be visited is in no-fly cells, or has no way there and back between them")
    if len(laid.areas) > MAX_AREAS:
        raise BadInput(f"{len(laid.areas):,} areas are more than the limit of {MAX_AREAS:,}; give a larger --swath-m")
    for line in blocked:
        report.remark(f"left out, since {line}")
    report.leave_out("far from the site", laid.far_zones)
    if laid.blocked_survey_areas and swaths_m:
        report.leave_out("no-fly or walled in", [f"{counted(laid.blocked_survey_areas, 'area')} of the survey"])
    if swaths_m:
        report.remark(f"a survey has an area every {some([f'{swath:g} m' for swath in dict.fromkeys(swaths_m)])}")
    places = {waypoint.place for waypoint in laid.waypoints}
    if sharing := len(places) - len(set(cells_at(laid.grid, list(places)))):
        report.remark(f"{counted(sharing, 'waypoint')} in the same cell as another; exported plans visit them all")
    if site.home_is_assumed:
        latitude, longitude = laid.grid.middle_of(laid.home)
        report.remark(f"no file gives a home, so it is put at {latitude:.6f}, {longitude:.6f}; see --home")
