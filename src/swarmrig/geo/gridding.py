"""Laying a grid over a site: where it lies, which zones it keeps, and which of its cells are the areas."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Outline, Waypoint
from swarmrig.geo.gathering import Site
from swarmrig.navigation.airspace import Airspace, Masks
from swarmrig.navigation.earth import EarthGrid, Floats, LatLon
from swarmrig.navigation.grid import Cell, Motion
from swarmrig.navigation.reach import leading_to, reached_from
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario import zone_cells
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.layout import safe_states
from swarmrig.scenario.limits import MAX_AREAS, MAX_SIDE_CELLS
from swarmrig.scenario.site import ZoneTable

_RIM_CELLS = 6  # room for a fixed-wing to turn about beyond the last area
_DETOUR_M = (500.0, 20_000.0)  # the least and the most that the grid may grow by, to hold a way round a zone
_KEPT_BEYOND_M = 2000.0  # zones this near the grid are kept too, for the autopilot's fence


@dataclass(frozen=True)
class Gridded:
    """A site with a grid laid over it."""

    grid: EarthGrid
    size: tuple[int, int]
    zones: tuple[ZoneTable, ...]
    passed: tuple[ZoneTable, ...]
    far_zones: list[str]
    no_fly_count: int
    home: Cell
    home_trouble: str | None
    waypoints: list[Waypoint]
    blocked: list[tuple[Waypoint, str]]
    """The waypoints that cannot be flown to, and why."""
    areas: list[Cell]
    blocked_survey_areas: int
    walled_in: bool
    """Whether some free cell that is to be visited cannot be reached."""


def extents(site: Site) -> Iterator[Floats]:
    """Ever wider boxes to lay the grid over, for as long as a longer way round the zones may exist."""
    targets, last = site.targets, None
    least = np.clip(np.ptp(targets, axis=0).max(), *_DETOUR_M)
    for detour in (least, *(wider for wider in (4 * least, 16 * least) if wider <= _DETOUR_M[1])):
        bounds = _extent(site, targets, detour)
        if last is not None and np.allclose(bounds, last):
            return
        yield (last := bounds)


def _extent(site: Site, targets: Floats, detour: float) -> Floats:
    """[[west, south], [east, north]] in metres from home: the targets, and the way round the zones among them."""
    metres, low, high = EarthGrid(site.home), targets.min(axis=0), targets.max(axis=0)
    box = shapes.window(metres, (*(low - detour), *(high + detour)))
    if site.fences:
        inside = shapely.intersection_all([shapes.within(fence.geometry, box) for fence in site.fences])
        around = [shapes.merged([inside])]
    else:
        core = shapes.window(metres, (*(low - detour / 10), *(high + detour / 10)))
        clusters = shapes.parts(shapes.merged([shapes.within(zone.geometry, box) for zone in site.no_fly]))
        around = [cluster for cluster in clusters if cluster.intersects(core)]
    points = np.concatenate([targets, metres.to_cells(shapes.corners(around))])
    room_m = site.clearance_m if around and not site.fences and len(points) > len(targets) else 0
    return np.array([points.min(axis=0) - room_m, points.max(axis=0) + room_m])


def lay_grid(site: Site, bounds: Floats, cell_m: float, swaths_m: Sequence[float], motion: Motion) -> Gridded:
    grid, size = _placed(site.home, bounds, cell_m)
    zones, far_zones = _zones([*site.fences, *site.no_fly], site, grid, size)
    passed, far_passed = _zones([zone for zone, _ in site.passed], site, grid, size)
    airspace = Airspace(size, 0, "strict", frozenset(zone_cells.no_fly_cells(zones, grid, size, 0, site.clearance_m)))
    surveyed: dict[Cell, None] = {}
    for survey, swath_m in zip(site.surveys, swaths_m, strict=True):
        shape, step = shapes.in_cells(survey.geometry, grid), max(swath_m / cell_m, 1)
        if len(surveyed) + shape.area / step**2 > MAX_AREAS:
            raise BadInput(f"the survey has more than the limit of {MAX_AREAS:,} areas; give a larger --swath-m")
        surveyed |= dict.fromkeys(_survey_cells(shape, step))
    visited = cells_at(grid, [waypoint.place for waypoint in site.waypoints])
    home = grid.cell_at(site.home)
    if site.home_is_assumed and home in airspace.no_fly:
        free = (cell for cell in (*visited, *surveyed) if cell not in airspace.no_fly)
        home = min(free, key=lambda cell: math.dist(cell, home), default=home)
    flyable = _round_trips(airspace, motion, home)

    def trouble(cell: Cell) -> str | None:
        if cell in airspace.no_fly:
            return "in a no-fly cell"
        return None if flyable is None or flyable[airspace.index(cell)] else f"cut off, for a {motion}, by no-fly cells"

    troubles = [trouble(cell) for cell in visited]
    areas = [cell for cell in dict.fromkeys([*visited, *surveyed]) if not trouble(cell)]
    return Gridded(
        grid,
        size,
        zones,
        passed,
        far_zones + far_passed,
        len(airspace.no_fly),
        home,
        trouble(home),
        [waypoint for waypoint, why in zip(site.waypoints, troubles, strict=True) if not why],
        [(waypoint, why) for waypoint, why in zip(site.waypoints, troubles, strict=True) if why],
        areas,
        sum(trouble(cell) is not None for cell in surveyed),
        any(trouble(cell) and cell not in airspace.no_fly for cell in (*visited, *surveyed)),
    )


def cells_at(grid: EarthGrid, places: Sequence[LatLon]) -> list[Cell]:
    return [(x, y) for x, y in np.floor(grid.to_cells(np.reshape(places, (-1, 2))) + 0.5).astype(int).tolist()]


def _placed(home: LatLon, bounds: Floats, cell_m: float) -> tuple[EarthGrid, tuple[int, int]]:
    """The grid that holds the bounds and has home in the middle of a cell.

    North at the origin is not quite north at home, so the origin is moved a few times until it settles.
    """
    corners = EarthGrid(home).to_degrees(shapely.get_coordinates(shapely.box(*bounds.ravel())))
    grid = EarthGrid(home, cell_m)
    for attempt in range(12):
        if attempt < 4:
            home_cell = np.ceil(grid.to_cells(home) - grid.to_cells(corners).min(axis=0)) + _RIM_CELLS
        grid = EarthGrid(shapes.rounded(grid.to_degrees(grid.to_cells(home) - home_cell)), cell_m)
    cells = grid.to_cells(corners)
    if not (cells.min() >= 0 and abs(grid.to_cells(home) - home_cell).max() < 0.01):
        raise BadInput("the site is too near a pole for a grid whose north is the same all over")
    width, height = (np.ceil(cells.max(axis=0)) + _RIM_CELLS + 1).astype(int).tolist()
    if max(width, height) > MAX_SIDE_CELLS:
        raise BadInput(
            f"with cells of {cell_m:g} m the site is {width:,} x {height:,} cells, and the limit is "
            f"{MAX_SIDE_CELLS:,} a side; give a larger --cell-m or --swath-m, or cut it with --radius-km"
        )
    return grid, (width, height)


def _zones(
    outlines: Sequence[Outline], site: Site, grid: EarthGrid, size: tuple[int, int]
) -> tuple[tuple[ZoneTable, ...], list[str]]:
    """The zones near the grid, cut off well beyond it, and the names of the others."""
    beyond = (_KEPT_BEYOND_M + site.clearance_m) / grid.cell_m + _RIM_CELLS
    box = shapes.window(grid, (-beyond, -beyond, size[0] + beyond, size[1] + beyond))
    zones, far = [], []
    for shape in outlines:
        if near := list(_tables(shape, box, site.home)):
            zones += near
        else:
            far.append(shape.name)
    return tuple(zones), far


def _tables(shape: Outline, box: Geometry, home: LatLon) -> Iterator[ZoneTable]:
    pieces = shapes.parts(shapes.within(shape.geometry, box))
    kind: Literal["fence", "no-fly"] = "fence" if shape.role == "fence" else "no-fly"
    zone = partial(ZoneTable, kind=kind, name=shape.name, floor_m=shape.limits_m[0], ceiling_m=shape.limits_m[1])
    if kind == "fence":
        pieces = [max(pieces, key=lambda piece: shapes.holds(piece, home))]
    if pieces and shape.circle:
        yield zone(center=shape.circle[0], radius_m=shape.circle[1])
        return
    for piece in pieces:
        outline, *holes = shapes.rings_of(piece)
        yield zone(polygon=outline, holes=tuple(holes))


def _survey_cells(shape: Geometry, step: float) -> list[Cell]:
    """One for each square of a lattice whose middle is in the shape, and more along arms too thin to hold a middle."""
    if shape.is_empty:
        return []
    west, south, east, north = shape.bounds
    counts = np.maximum(np.ceil(np.array([east - west, north - south]) / step), 1).astype(int)
    first = np.rint(np.array([west + east, south + north]) / 2 - (counts - 1) * step / 2)
    first, counts = first - step, counts + 2
    grid = shapely.transform(shape, lambda points: (points - first) / step)
    shapely.prepare(grid)
    inside = shapely.contains_xy(grid, np.arange(counts[0]), np.arange(counts[1])[:, None])
    covered = np.lib.stride_tricks.sliding_window_view(np.pad(inside, 1), (3, 3)).any(axis=(2, 3))
    rows, columns = np.nonzero(zone_cells.touched(grid, tuple(counts)) & ~covered)
    scraps = shapely.intersection(grid, shapely.box(columns - 0.5, rows - 0.5, columns + 0.5, rows + 0.5))
    extra = shapely.get_coordinates(shapely.point_on_surface(scraps[shapely.area(scraps) > 0]))
    cells = np.floor(first + np.concatenate([np.argwhere(inside)[:, ::-1], extra]) * step + 0.5)
    return [(x, y) for x, y in cells.astype(int).tolist()]


def _round_trips(airspace: Airspace, motion: Motion, home: Cell) -> Masks | None:
    """The states on a flight from home and back. None in open sky, where all are."""
    if not airspace.no_fly or home in airspace.no_fly:
        return None
    at_home = safe_states(airspace, motion, home)
    return reached_from(airspace, motion, at_home) & leading_to(airspace, motion, at_home)
