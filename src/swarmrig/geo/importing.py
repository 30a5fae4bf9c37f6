"""From mission, zone and point files to a scenario, and an account of how it was made."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.files.toml_reading import validated
from swarmrig.geo.contents import Contents, Outline, place
from swarmrig.geo.files import read_file
from swarmrig.geo.gathering import FARTHEST_M, Site, gather
from swarmrig.geo.gridding import Gridded, cells_at, extents, lay_grid
from swarmrig.geo.heights import GroundLevel, chosen_altitude, chosen_speed, with_zones_passed
from swarmrig.geo.report import ImportReport, counted, some
from swarmrig.geo.roles import Role
from swarmrig.navigation.earth import EarthGrid, Floats, LatLon
from swarmrig.navigation.grid import Motion
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.limits import MAX_AREAS, MAX_TICKS
from swarmrig.scenario.migration import SCENARIO_FORMAT
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.site import SiteTable, caveat, usual_clearance_m
from swarmrig.scenario.spelling import respelt
from swarmrig.scenario.terrain_table import TerrainTable
from swarmrig.scenario.zone_cells import FleetHeights

_ROUND_METRES = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
_USUAL_CELL_M = 20
_USUAL_SIDE_CELLS, _FINEST_SIDE_CELLS = 300, 1000  # a study of the first is quick, and a run of the second bearable
_USUAL_SURVEY_AREAS = 300
_DETOUR_RISE_M = 100  # the ground under a way round a zone may differ by this from that under the places to visit
_HEEDED = (
    *("world.cell_m", "world.terrain", "world.terrain_unit", "fleet.motion", "fleet.vehicles"),
    *("site.altitude_m", "site.altitude_step_m", "site.home_elevation_m", "site.clearance_m"),
)
_USUAL_SPEED_MPS: dict[Motion, float] = {"rotor": 10.0, "fixed-wing": 18.0}


@dataclass(frozen=True)
class ImportOptions:
    """Whatever is None comes from the files, or else is chosen to suit the site."""

    no_fly: Sequence[Path] = ()
    fence: Sequence[Path] = ()
    survey: Sequence[Path] = ()
    home: LatLon | None = None
    radius_km: float | None = None
    cell_m: float | None = None
    swath_m: float | None = None
    speed_mps: float | None = None
    altitude_m: float | None = None
    drop_blocked: bool = False
    clearance_m: float | None = None
    terrain: Sequence[Path] = ()

    def __post_init__(self) -> None:
        spans = {
            "radius_km": (0.01, FARTHEST_M // 1000),
            "cell_m": (1, 5000),
            "swath_m": (1, 50_000),
            "speed_mps": (0.1, 1000),
            "altitude_m": (1, 100_000),
            "clearance_m": (0, 5000),
        }
        for name, (least, most) in spans.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise BadInput(f"--{name.replace('_', '-')} is {value:g}; accepted: {least:g} to {most:,g}")


class Imported(NamedTuple):
    """The scenario that an import made, and its report."""

    tables: dict[str, Any]
    """The scenario, for `load_scenario`."""
    report: list[str]


def import_site(
    files: Sequence[str | Path], options: ImportOptions | None = None, overrides: Mapping[str, Any] | None = None
) -> Imported:
    """`overrides` are those that the caller will apply. The ones that shape the grid are heeded in laying it."""
    options, report = options or ImportOptions(), ImportReport()
    given: dict[Role | None, Sequence[str | Path]] = {
        None: files,
        "survey": options.survey,
        "fence": options.fence,
        "no-fly": options.no_fly,
    }
    paths = [(Path(path), meaning) for meaning, listed in given.items() for path in listed]
    if not paths:
        raise BadInput("name a file to import: a mission, points to visit or a polygon to survey")
    read = [read_file(path, meaning) for path, meaning in paths]
    for (path, _), contents in zip(paths, read, strict=True):
        report.add_file(path, contents)
    try:
        tables = _scenario(read, options, overrides or {}, report)
    except BadInput as error:
        raise BadInput(f"{some([str(path) for path, _ in paths])}: {error}") from None
    return Imported(tables, [*report.lines(), caveat("terrain" in tables["world"])])


def _scenario(
    read: Sequence[Contents], options: ImportOptions, overrides: Mapping[str, Any], report: ImportReport
) -> dict[str, Any]:
    def stated(name: str) -> Any:
        return next(filter(None, (getattr(contents, name) for contents in read)), None)

    asked = _asked(overrides)
    asked_site = asked.site or SiteTable()
    motion: Motion = stated("motion") or "rotor"
    if "motion" in asked.fleet.model_fields_set:
        motion = "fixed-wing" if "fixed-wing" in asked.fleet.motion else "rotor"
    cell_m = asked.world.cell_m if "cell_m" in asked.world.model_fields_set else options.cell_m
    ImportOptions(cell_m=cell_m)
    home = options.home and place(options.home, "--home")
    site = gather(read, home, options.radius_km and options.radius_km * 1000, report)
    terrain = [str(path) for path in options.terrain] or asked.world.terrain
    # A plan that was drawn without a map of heights says 0.
    home_m = asked_site.home_elevation_m or (None if options.home else stated("home_elevation_m"))
    ground = _ground_under(site, terrain, asked.world.terrain_unit) or (home_m and GroundLevel(*[home_m] * 3)) or None
    wanted_m = asked_site.altitude_m if "altitude_m" in asked_site.model_fields_set else options.altitude_m
    altitude = chosen_altitude(read, wanted_m, ground, report)
    speed_mps = chosen_speed(read if stated("motion") in (None, motion) else (), options.speed_mps, report)
    speed_mps = speed_mps or _USUAL_SPEED_MPS[motion]
    clearances = (asked_site.clearance_m, options.clearance_m, usual_clearance_m(speed_mps, 0))
    levels = asked_site.model_copy(update={"altitude_m": altitude.metres})
    fleet = FleetHeights(levels, asked.fleet.count, motion == "fixed-wing", (site.home,))
    site = with_zones_passed(site, fleet, ground)
    site = replace(site, clearance_m=next(each for each in clearances if each is not None))
    swaths_m = _swaths_m(site, options.swath_m, cell_m)
    laid = _best_grid(site, cell_m, swaths_m, motion)
    _account_for(site, laid, swaths_m, options.drop_blocked, report)
    _account_for_heights(site, laid, fleet, report)

    cell_m, (width, height) = laid.grid.cell_m, laid.size
    is_vtol = motion == "fixed-wing" and bool(stated("is_vtol"))
    above = "the terrain" if terrain or altitude.datum == "ground" else "home"
    report.remark(
        f"{counted(len(laid.areas), 'area{}')} and {counted(laid.no_fly_count, 'no-fly cell{}')} on {width} x {height} "
        f"cells of {cell_m:g} m; {'VTOL ' * is_vtol}{motion} at {speed_mps:g} m/s, "
        f"from {altitude.metres:g} m above {above}"
    )
    zones = [zone.model_dump(exclude_defaults=True) for zone in (*laid.zones, *laid.passed)]
    # Several times the tour of one vehicle that flies alone, so that a timeout means trouble and not a large site.
    tour = 2 * (width + height) + math.sqrt(len(laid.areas) * width * height) + 4 * len(laid.areas)
    return {
        "format": SCENARIO_FORMAT,
        "objective": "makespan",
        "max_ticks": min(max(asked.max_ticks, int(round(3 * tour, -3))), MAX_TICKS),
        "tick_s": min(round(cell_m / speed_mps, 6), 3600.0),
        "world": {
            "origin": laid.grid.origin,
            "cell_m": cell_m,
            "size": laid.size,
            "margin": 0,
            "areas": laid.areas,
            "no_fly": [],
            **({"terrain": terrain[0] if len(options.terrain) == 1 else terrain} if terrain else {}),
        },
        "fleet": {"vehicles": asked.fleet.count, "motion": motion, "start": "ground", "return_home": True},
        "ground": {"position": laid.home},
        "site": {
            "altitude_m": altitude.metres,
            "altitude_step_m": SiteTable().altitude_step_m,
            "home_elevation_m": round(ground.home_m, 2) if ground else 0.0,
            **({"follow_terrain": True} if altitude.datum == "ground" else {}),
            **({"vtol": True} if is_vtol else {}),
            "clearance_m": site.clearance_m,
            "imported_cell_m": cell_m,
            "waypoints": list(dict.fromkeys(waypoint.place for waypoint in laid.waypoints)),
            **({"zones": zones} if zones else {}),
        },
    }


def _asked(overrides: Mapping[str, Any]) -> Scenario:
    """The standard world, with those of the overrides that bear on the grid."""
    tables: dict[str, dict[str, Any]] = {"world": {"origin": [0, 0]}}
    for key, value in overrides.items():
        if (dotted := key.lower()) in _HEEDED:
            table, name = dotted.split(".")
            tables.setdefault(table, {})[name] = value
    return validated(Scenario, respelt(tables, Scenario), lambda _: "--set")


def _ground_under(site: Site, terrain: Any, unit: str | None) -> GroundLevel | None:
    if not terrain or isinstance(terrain, TerrainTable):
        return None
    from swarmrig.scenario.terrain_files import read_terrain  # rasterio is slow to import

    (west, south), (east, north) = site.targets.min(axis=0) - 1, site.targets.max(axis=0) + 1
    paths = list(map(Path, [terrain] if isinstance(terrain, str) else terrain))
    ground = read_terrain(paths, site.home, (west, south, east, north), unit).seen_from(0.0, 0.0)
    lowest_m, highest_m = ground.heights_m.min() - _DETOUR_RISE_M, ground.heights_m.max() + _DETOUR_RISE_M
    return GroundLevel(*(ground.elevation_m + float(metres) for metres in (0, lowest_m, highest_m)))


def _swaths_m(site: Site, wanted: float | None, cell_m: float | None) -> list[float]:
    metres = EarthGrid(site.home)
    square_m = sum(shapes.in_cells(survey.geometry, metres).area for survey in site.surveys if not survey.swath_m)
    least = max(math.sqrt(square_m / _USUAL_SURVEY_AREAS), _USUAL_CELL_M, np.ptp(site.targets, axis=0).max() / 1000)
    usual = next((size for size in _ROUND_METRES if size >= least), _ROUND_METRES[-1])
    return [wanted or max(survey.swath_m or usual, cell_m or 1) for survey in site.surveys]


def _best_grid(site: Site, cell_m: float | None, swaths_m: Sequence[float], motion: Motion) -> Gridded:
    """The coarsest grid that blocks no waypoint, nor home, which a finer or a wider one would leave free."""
    if cell_m and min(swaths_m, default=cell_m) < cell_m:
        raise BadInput(f"--swath-m {min(swaths_m):g} is less than a cell of {cell_m:g} m; give a smaller --cell-m")
    tried: list[Gridded] = []
    for bounds in extents(site):
        if tried and np.ptp(bounds, axis=0).max() > _FINEST_SIDE_CELLS * (cell_m or min(swaths_m, default=math.inf)):
            break
        for size_m in [cell_m] if cell_m else dict.fromkeys(_cell_sizes_m(site, bounds, swaths_m, motion)):
            tried.append(laid := lay_grid(site, bounds, size_m, swaths_m, motion))
            places = [waypoint.place for waypoint, _ in laid.blocked] + [site.home] * bool(laid.home_trouble)
            if all(_is_forbidden(site, each) for each in places) and (laid.areas or not site.surveys):
                break
        if not laid.walled_in:
            break
    return min(tried, key=lambda laid: (bool(laid.home_trouble), not laid.areas, len(laid.blocked), laid.walled_in))


def _cell_sizes_m(site: Site, bounds: Floats, swaths_m: Sequence[float], motion: Motion) -> Iterator[float]:
    """From coarse to fine. Each goes into the swath a whole number of times, so that a survey's rows are even."""
    side_m, spread_m = np.ptp(bounds, axis=0).max(), np.ptp(site.targets, axis=0).max()
    # A fixed-wing turns by 45 degrees in a cell, which none can do in a much smaller one.
    finest = max(side_m / _FINEST_SIDE_CELLS, _USUAL_CELL_M if motion == "fixed-wing" else 0)
    usual = max(side_m / _USUAL_SIDE_CELLS, min(_USUAL_CELL_M, spread_m / 8), finest)
    coarsest = next(size for size in _ROUND_METRES if size >= usual)
    for size in reversed(_ROUND_METRES):
        if finest <= size <= coarsest:
            swath_m = min(swaths_m, default=size)
            yield math.floor(100 * swath_m / max(round(swath_m / size), 1)) / 100


def _is_forbidden(site: Site, spot: LatLon) -> bool:
    in_a_zone = any(shapes.holds(zone.geometry, spot) for zone in site.no_fly)
    return in_a_zone or not all(shapes.holds(fence.geometry, spot) for fence in site.fences)


def _floor_of(zone: Outline) -> str:
    if not zone.floor or zone.floor.metres <= 0:
        return ""
    if zone.floor.datum == "ground":
        return f", which begins {zone.floor.metres:g} m up, too low for the highest vehicle"
    return ", whose floor is not known above the ground (--terrain or site.home_elevation_m may tell it)"


def _account_for_heights(site: Site, laid: Gridded, fleet: FleetHeights, report: ImportReport) -> None:
    near = {zone.name for zone in (*laid.zones, *laid.passed)}
    span = " to ".join(dict.fromkeys(f"{each:g}" for each in (fleet.site.altitude_m, fleet.highest_m)))
    for way, limit in (("under", "from {0:g} m"), ("over", "up to {1:g} m")):
        zones = [zone for zone, passed in site.passed if passed == way and zone.name in near]
        if names := [f"{zone.name} ({limit.format(*zone.limits_m)})" for zone in zones]:
            report.remark(f"at {span} m the fleet passes {way} {some(names)}")
    if unsure := [z.name for z in site.no_fly if z.name in near and z.floor and z.floor.metres > z.limits_m[0]]:
        report.remark(f"no-fly at every height, as their floors are not known above the ground: {some(unsure)}")


def _account_for(
    site: Site, laid: Gridded, swaths_m: Sequence[float], drop_blocked: bool, report: ImportReport
) -> None:
    """Refuse what cannot be flown, and report what was lost on the way to the grid."""

    def told(name: str, spot: LatLon, trouble: str) -> str:
        if _is_forbidden(site, spot):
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
            f"{counted(len(blocked), 'waypoint{}')} cannot be flown to: {some(blocked)}; "
            "move them, or leave them out with `swarmrig import --drop-blocked`"
        )
    if not laid.areas:
        raise BadInput("all that is to be visited is in no-fly cells, or has no way there and back between them")
    if len(laid.areas) > MAX_AREAS:
        raise BadInput(f"{len(laid.areas):,} areas are more than the limit of {MAX_AREAS:,}; give a larger --swath-m")
    for line in blocked:
        report.remark(f"left out, since {line}")
    report.leave_out("far from the site", laid.far_zones)
    if laid.blocked_survey_areas:
        report.leave_out("no-fly or walled in", [counted(laid.blocked_survey_areas, "area{} of the survey")])
    if swaths_m:
        report.remark(f"a survey has an area every {some([f'{swath:g} m' for swath in dict.fromkeys(swaths_m)])}")
    places = {waypoint.place for waypoint in laid.waypoints}
    if sharing := len(places) - len(set(cells_at(laid.grid, list(places)))):
        report.remark(f"{counted(sharing, 'waypoint{}')} in the same cell as another; exported plans visit them all")
    if site.home_is_assumed:
        latitude, longitude = laid.grid.middle_of(laid.home)
        report.remark(f"no file gives a home, so it is put at {latitude:.6f}, {longitude:.6f}; see --home")
