"""From mission, zone and point files to a scenario, and an account of how it was made."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from swarmrig.errors import BadInput, blaming
from swarmrig.files.toml_reading import validated
from swarmrig.geo.accounting import account_for_heights, account_for_places
from swarmrig.geo.aircraft import chosen_aircraft
from swarmrig.geo.cell_size import best_grid, chosen_swaths_m
from swarmrig.geo.contents import Contents, place
from swarmrig.geo.files import read_file
from swarmrig.geo.gathering import FARTHEST_M, Site, gather
from swarmrig.geo.heights import GroundLevel, chosen_altitude, with_zones_passed
from swarmrig.geo.report import ImportReport
from swarmrig.geo.roles import Role
from swarmrig.geo.search_area import for_a_search
from swarmrig.navigation.earth import LatLon
from swarmrig.scenario.limits import MAX_TICKS
from swarmrig.scenario.migration import SCENARIO_FORMAT
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.site import SiteTable, caveat, usual_clearance_m
from swarmrig.scenario.spelling import respelt
from swarmrig.scenario.terrain_table import TerrainTable
from swarmrig.scenario.zone_cells import FleetHeights
from swarmrig.wording import counted, some

_LONGEST_TICK_S = 2.0
_DETOUR_RISE_M = 100  # the ground under a way round a zone may differ by this from that under the places to visit
_HEEDED = (
    *("world.cell_m", "world.terrain", "world.terrain_unit", "wind.speed_mps", "wind.gust_mps", "mission"),
    *("fleet.motion", "fleet.vehicles", "fleet.airframe", "fleet.speed_mps", "fleet.level_m"),
    *("site.altitude_m", "site.altitude_step_m", "site.home_elevation_m", "site.clearance_m"),
)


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
    with blaming(some([str(path) for path, _ in paths])):
        tables = _scenario(read, options, overrides or {}, report)
    return Imported(tables, [*report.lines(), caveat("terrain" in tables["world"])])


def _scenario(
    read: Sequence[Contents], options: ImportOptions, overrides: Mapping[str, Any], report: ImportReport
) -> dict[str, Any]:
    asked = _asked(overrides)
    asked_site, wind_mps = asked.site or SiteTable(), asked.wind.speed_mps + asked.wind.gust_mps
    cell_m = asked.world.cell_m if "cell_m" in asked.world.model_fields_set else options.cell_m
    ImportOptions(cell_m=cell_m)
    aircraft = chosen_aircraft(read, asked.fleet, options.speed_mps, report)
    home = options.home and place(options.home, "--home")
    radius_m = options.radius_km and options.radius_km * 1000
    site, search = gather(read, home, radius_m, report), None
    if asked.mission_key == "search":
        site, search = for_a_search(site, radius_m, report)

    terrain = [str(path) for path in options.terrain] or asked.world.terrain
    # A plan that was drawn without a map of heights says 0.
    elevations = [asked_site.home_elevation_m, *(each.home_elevation_m for each in read if each.home == site.home)]
    flat = next((GroundLevel(metres, metres, metres) for metres in elevations if metres), None)
    ground = _ground_under(site, terrain, asked.world.terrain_unit) or flat
    wanted_m = asked_site.altitude_m if "altitude_m" in asked_site.model_fields_set else options.altitude_m
    altitude = chosen_altitude(read, wanted_m, ground, report)
    vehicles = asked.fleet.model_copy(update=aircraft.keys | {"airframe": "quadcopter", "speed_mps": None})
    fleet = FleetHeights.of(
        vehicles.members(asked_site.model_copy(update={"altitude_m": altitude.metres})), (site.home,)
    )
    clearances = (asked_site.clearance_m, options.clearance_m, usual_clearance_m(aircraft.frame, wind_mps))
    site = replace(with_zones_passed(site, fleet, ground), clearance_m=next(c for c in clearances if c is not None))

    least_m = aircraft.least_cell_m(wind_mps)
    swaths_m = chosen_swaths_m(site, options.swath_m, max(cell_m or 1, least_m))
    laid = best_grid(site, cell_m, min(least_m, cell_m or least_m), swaths_m, aircraft.motion)
    account_for_places(site, laid, () if search else swaths_m, options.drop_blocked, report)
    account_for_heights(site, laid, fleet, report)
    cell_m, (width, height) = laid.grid.cell_m, laid.size
    above = "the terrain" if terrain or altitude.datum == "ground" else "home"
    task = "a search" if search else counted(len(laid.areas), "area")
    report.remark(
        f"{task} and {counted(laid.no_fly_count, 'no-fly cell')} on {width} x {height} "
        f"cells of {cell_m:g} m; {aircraft}, from {altitude.metres:g} m above {above}"
    )
    cell_s = cell_m / aircraft.frame.speed_mps
    tick_s = round(min(cell_s, 3600.0 if aircraft.is_on_grid else _LONGEST_TICK_S), 6)
    # Several times the tour of one vehicle that flies alone, so that a timeout means trouble and not a large site.
    tour = 2 * (width + height) + math.sqrt(len(laid.areas) * width * height) + 4 * len(laid.areas)
    zones = [zone.model_dump(exclude_defaults=True) for zone in (*laid.zones, *laid.passed)]
    return {
        "format": SCENARIO_FORMAT,
        "objective": "makespan",
        "max_ticks": min(max(asked.max_ticks, int(round(3 * tour * cell_s / tick_s, -3))), MAX_TICKS),
        "tick_s": tick_s,
        "world": {
            "origin": laid.grid.origin,
            "cell_m": cell_m,
            "size": laid.size,
            "margin": 0,
            "areas": [] if search else laid.areas,
            "no_fly": [],
            **({"terrain": str(options.terrain[0]) if len(options.terrain) == 1 else terrain} if terrain else {}),
        },
        "fleet": {"vehicles": asked.fleet.count, **aircraft.keys, "start": "ground", "return_home": True},
        **({"mission": "search", "search": search} if search else {}),
        "ground": {"position": laid.home},
        "site": {
            "altitude_m": altitude.metres,
            "altitude_step_m": SiteTable().altitude_step_m,
            "home_elevation_m": round(ground.home_m, 2) if ground else 0.0,
            **({"follow_terrain": True} if altitude.datum == "ground" else {}),
            **({"vtol": True} if aircraft.is_vtol else {}),
            "clearance_m": site.clearance_m,
            "imported_cell_m": cell_m,
            "waypoints": list(dict.fromkeys(waypoint.place for waypoint in laid.waypoints)),
            **({"zones": zones} if zones else {}),
        },
    }


def _asked(overrides: Mapping[str, Any]) -> Scenario:
    """The standard world, with those of the overrides that bear on the grid."""
    tables: dict[str, Any] = {"world": {"origin": [0, 0]}}
    for key, value in overrides.items():
        if (dotted := key.lower()) in _HEEDED:
            table, _, name = dotted.rpartition(".")
            (tables.setdefault(table, {}) if table else tables)[name] = value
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
