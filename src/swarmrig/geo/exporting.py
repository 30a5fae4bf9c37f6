"""A plan as files for a ground control station: one mission for each vehicle, with the fences."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import shapely

from swarmrig.errors import BadInput, RigFailure
from swarmrig.geo.features import all_zones, earth_of, flight_geojson
from swarmrig.geo.flight_plans import FlightPlan, flights
from swarmrig.geo.mission_items import ABOVE_SEA, Item, MavCommand
from swarmrig.geo.qgc_plan import plan_text
from swarmrig.geo.wpl import fence_items, wpl_text
from swarmrig.navigation.grid import State
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario import zone_cells
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import FLAT_GROUND, ZoneTable

ExportFormat = Literal["qgc", "wpl", "geojson"]

_SUFFIXES: dict[ExportFormat, str] = {"qgc": ".plan", "wpl": ".waypoints", "geojson": ".geojson"}
_FENCE_FILE = "fence.txt"
_USUAL_CEILING_M = 120  # the open category's limit in Europe, and about 400 feet


def prepare_export(scenario: Scenario, out: Path | None) -> Setup:
    """The setup to plan with, in which every vehicle comes home. What cannot be exported is refused first."""
    if out is None:
        raise BadInput("--export needs --out DIR, a new folder for the missions")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder, and nothing overwrites earlier results; name a new folder")
    if scenario.world.rules != "strict":
        raise BadInput(f'{scenario.source}: world.rules = "thesis" cuts the corners of zones; export with "strict"')
    setup = prepare(load_scenario(scenario, {"fleet.return_home": True}))
    earth_of(setup)
    return setup


def export_plan(setup: Setup, paths: Mapping[str, Sequence[State]], kind: ExportFormat, out: Path) -> list[str]:
    """Write a mission for each of a plan's `paths`, and return the lines that say what was written."""
    for name, path in paths.items():
        if path[-1].cell != path[0].cell:
            raise BadInput(f"{setup.scenario.source}: {name} has no way home, so nothing was exported")
    flown, zones = list(flights(setup, earth_of(setup), paths)), all_zones(setup)
    solid = [piece for zone in zones for piece in _without_holes(zone)]
    folder, lines = claim_folder(out), []
    try:
        for flight in flown:
            file = folder / (flight.name + _SUFFIXES[kind])
            if kind == "wpl":
                home = Item(MavCommand.WAYPOINT, ABOVE_SEA, flight.home, flight.home_elevation_m)
                file.write_text(wpl_text([home, *flight.items()]))
            else:
                text = plan_text(flight, solid) if kind == "qgc" else flight_geojson(flight, zones, FLAT_GROUND)
                file.write_text(text, encoding="utf-8")
            lines.append(f"{file}: {_described(flight)}")
        if kind == "wpl" and solid:
            (folder / _FENCE_FILE).write_text(wpl_text(list(fence_items(solid))))
            lines.append(f"{folder / _FENCE_FILE}: the fence and the no-fly zones; load it into every vehicle")
        if kind == "wpl":  # QGroundControl takes a comment in a waypoint file for damage
            (folder / "README.md").write_text(FLAT_GROUND + "\n", encoding="utf-8")
    except OSError as error:
        raise RigFailure(f"cannot write to {folder}: {error.strerror}") from None
    if flown[-1].altitude_m > _USUAL_CEILING_M:
        lines.append(
            f"Many countries allow {_USUAL_CEILING_M} m at most: see site.altitude_m and site.altitude_step_m."
        )
    if len({flight.home for flight in flown}) < len(flown):
        lines.append("Vehicles share a home: launch them one at a time, the highest first, and land them in turn.")
    return [*lines, FLAT_GROUND]


def _described(flight: FlightPlan) -> str:
    route = [flight.home, *flight.waypoints]
    kilometres = shapes.WGS84.line_length([place[1] for place in route], [place[0] for place in route]) / 1000
    if not flight.visits:
        return "nothing to visit, so this vehicle need not fly"
    return (
        f"{len(flight.waypoints)} waypoints at {flight.altitude_m:g} m above home, "
        f"{kilometres:.2f} km, {kilometres * 1000 / max(flight.speed_mps, 0.01) / 60:.1f} min"
    )


def _without_holes(zone: ZoneTable) -> Iterator[ZoneTable]:
    """MAVLink has no holes. One in a fence becomes a no-fly zone, and a no-fly zone is cut through each of its own."""
    if not zone.holes:
        yield zone
    elif zone.kind == "fence":
        yield ZoneTable(kind="fence", polygon=zone.polygon)
        yield from (ZoneTable(kind="no-fly", polygon=hole) for hole in zone.holes)
    else:
        for piece in _cut_through_holes(zone_cells.outline(zone)):
            yield ZoneTable(kind="no-fly", polygon=shapes.rings_of(piece)[0])


def _cut_through_holes(shape: Geometry) -> Iterator[Geometry]:
    waiting = shapes.parts(shape)
    while waiting:
        piece = waiting.pop()
        if not piece.interiors:
            yield piece
            continue
        west, south, east, north = piece.bounds
        cut = piece.interiors[0].envelope.centroid.x
        for half in (
            shapely.box(west - 1, south - 1, cut, north + 1),
            shapely.box(cut, south - 1, east + 1, north + 1),
        ):
            waiting += shapes.parts(piece & half)
