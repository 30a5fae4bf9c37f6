"""Writing GeoJSON: a site with its planned routes, or with the tracks of a recorded run.

Each feature has a `role`, by which the importer reads it back. What crosses the 180th meridian is split there.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import shapely
from shapely.geometry import mapping
from shapely.geometry.polygon import orient

from swarmrig.errors import BadInput
from swarmrig.geo.flight_plans import FlightPlan
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.navigation.grid import Cell
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import Status
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario import zone_cells
from swarmrig.scenario.layout import cells_in_zones
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import ZoneTable, caveat

Feature = dict[str, Any]
_WORLD = shapely.box(-180, -90, 180, 90)


def earth_of(setup: Setup) -> EarthGrid:
    if (grid := setup.scenario.world.earth) is None:
        raise BadInput(
            f"{setup.scenario.source}: this world has no place on the Earth; "
            "set world.origin = [latitude, longitude], or make it with `swarmrig import`"
        )
    return grid


def all_zones(setup: Setup) -> list[ZoneTable]:
    """The site's zones, and outlines round the no-fly cells that those do not account for."""
    scenario, mission, grid = setup.scenario, setup.mission, earth_of(setup)
    listed = mission.no_fly.difference(cells_in_zones(scenario, mission.size, mission.margin))
    blocks = shapes.merged([shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5) for x, y in sorted(listed)]).simplify(0)
    zones = list(zone_cells.zones_in_force(scenario))
    for block in shapes.parts(shapely.transform(blocks, lambda cells: grid.to_degrees(cells)[:, ::-1])):
        outline, *holes = shapes.rings_of(block)
        zones.append(ZoneTable(kind="no-fly", name="no-fly cells", polygon=outline, holes=tuple(holes)))
    return zones


def flight_geojson(flight: FlightPlan, zones: Sequence[ZoneTable], note: str) -> str:
    route = {"role": "route", "name": flight.name, "altitude_m": flight.altitude_m}
    features = [
        _point(flight.home, role="home", name="home"),
        _feature(_line([flight.home, *(item.position for item in flight.items[1:] if not item.is_nowhere)]), route),
        *(_point(place, role="area") for place in flight.visits or [flight.home]),
    ]
    return _collection([*features, *map(_zone, zones)], note)


def run_geojson(recording: Recording) -> str:
    """The site, each area with who visited it and when, and each vehicle's track. Needs `world.origin`."""
    setup = recording.setup
    if not setup.scenario.world.origin:
        raise BadInput(f"{recording.path}: this run's world has no place on the Earth; fly it with world.origin set")
    grid, mission, tick_s = earth_of(setup), setup.mission, setup.scenario.tick_s
    areas: dict[Cell, dict[str, Any]] = {cell: {"visited": False} for cell in mission.areas}
    tracks: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    others = []
    for record in recording.ticks():
        places = record.positions_m().tolist()
        for name, (east, north, _), status in zip(mission.nodes[:-1], places, record.statuses, strict=False):
            if status != Status.DEAD:
                tracks[name].append((east, north))
        for kind, node, cell, *_ in record.events:
            if cell and kind == "new_area":
                areas[cell] = {"visited": False}
            elif cell and kind == "visited":
                areas[cell] = {"visited": True, "by": node, "at_s": round(record.tick * tick_s, 3)}
            elif cell and kind == "new_no_fly":
                corners = grid.to_degrees(shapely.get_coordinates(shapely.Point(cell).buffer(0.5, cap_style="square")))
                others.append(ZoneTable(kind="no-fly", name=f"from tick {record.tick}", polygon=corners.tolist()))
    features = [
        _point(grid.middle_of(mission.ground), role="home", name="ground"),
        *(_point(grid.middle_of(cell), role="area", **visit) for cell, visit in areas.items()),
        *(_feature(_line(_corners(track, grid)), {"role": "track", "name": name}) for name, track in tracks.items()),
    ]
    return _collection([*features, *map(_zone, [*all_zones(setup), *others])], caveat(bool(mission.terrain)))


def _corners(track_m: list[tuple[float, float]], grid: EarthGrid) -> list[LatLon]:
    """A straight run keeps only its ends."""
    corners = shapely.get_coordinates(
        shapely.linestrings([track_m[0], *track_m]).simplify(0.1, preserve_topology=False)
    )
    return [(latitude, longitude) for latitude, longitude in grid.to_degrees(corners / grid.cell_m).tolist()]


def _collection(features: Iterable[Feature], note: str) -> str:
    rows = ",\n".join(map(json.dumps, features))
    return f'{{"type": "FeatureCollection", "note": {json.dumps(note)}, "features": [\n{rows}\n]}}\n'


def _feature(geometry: dict[str, Any], properties: dict[str, Any]) -> Feature:
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _point(place: LatLon, **properties: Any) -> Feature:
    return _feature({"type": "Point", "coordinates": shapes.rounded(place, 8)[::-1]}, properties)


def _zone(zone: ZoneTable) -> Feature:
    pieces = [orient(piece) for piece in shapes.parts(shapes.within(zone_cells.outline(zone), _WORLD))]
    geometry = pieces[0] if len(pieces) == 1 else shapely.MultiPolygon(pieces)
    return _feature(mapping(geometry), {"role": zone.kind, "name": zone.name})


def _line(places: Sequence[LatLon]) -> dict[str, Any]:
    positions = [shapes.rounded(place, 8)[::-1] for place in (places if len(places) > 1 else [*places] * 2)]
    pieces = list(_split(positions))
    if len(pieces) == 1:
        return {"type": "LineString", "coordinates": pieces[0]}
    return {"type": "MultiLineString", "coordinates": pieces}


def _split(positions: Sequence[tuple[float, float]]) -> Iterator[list[tuple[float, float]]]:
    piece = [positions[0]]
    for (from_x, from_y), (x, y) in pairwise(positions):
        if abs(x - from_x) > 180:
            edge = 180.0 if from_x > 0 else -180.0
            crossing = from_y + (y - from_y) * (edge - from_x) / ((x + 2 * edge - from_x) or 1)
            yield [*piece, (edge, crossing)]
            piece = [(-edge, crossing)]
        piece.append((x, y))
    yield piece
