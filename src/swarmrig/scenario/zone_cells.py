"""Zones as cells, on the safe side: a cell is no-fly if it touches a no-fly zone or is not wholly inside each fence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from swarmrig.api.mission import Vehicle
from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.navigation.grid import Cell
from swarmrig.scenario import geometry
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.site import ZoneTable

_TOUCH_M = 0.02  # covers the rounding of stored degrees and the bend of an edge
_AROUND = np.array([(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)])
HEIGHT_ERROR_M = 5.0
_CLIMB_REACH_M = {False: 100.0, True: 1500.0}  # how far from home a multirotor and an aeroplane may still be low


@dataclass(frozen=True)
class FleetHeights:
    """The heights above the ground that a fleet takes up, its climbs and descents included."""

    lowest_m: float
    highest_m: float
    has_wings: bool
    homes: tuple[LatLon, ...]
    """Empty if they are not known yet."""

    @classmethod
    def of(cls, vehicles: Sequence[Vehicle], homes: tuple[LatLon, ...]) -> "FleetHeights":
        levels = [vehicle.level_m for vehicle in vehicles]
        return cls(min(levels), max(levels), any(vehicle.motion == "fixed-wing" for vehicle in vehicles), homes)

    def passes(self, shape: Geometry, floor_m: float, ceiling_m: float | None) -> Literal["under", "over"] | None:
        """How every vehicle gets past a no-fly zone, if it does."""
        if floor_m >= self.highest_m + HEIGHT_ERROR_M:
            return "under"
        if ceiling_m is None or ceiling_m > self.lowest_m - HEIGHT_ERROR_M or not self.homes:
            return None
        low = (geometry.circle(home, _CLIMB_REACH_M[self.has_wings]) for home in self.homes)
        return "over" if all(geometry.within(shape, disc).is_empty for disc in low) else None


def zones_in_force(scenario: Scenario) -> tuple[ZoneTable, ...]:
    """The site's fences, and the no-fly zones that the fleet cannot pass under or over."""
    site, fleet, grid = scenario.site, scenario.fleet, scenario.world.earth
    if not (site and grid and any(zone.floor_m or zone.ceiling_m for zone in site.zones)):
        return site.zones if site else ()
    ground, listed = scenario.ground.position, fleet.listed_starts()
    starts = {
        listed[number].cell if number in listed else ground if start == "ground" else None
        for number, start in enumerate(fleet.each("start"))
    }
    homes = () if None in starts else tuple(grid.middle_of(cell) for cell in starts if cell)
    heights = FleetHeights.of(fleet.members(site), homes)
    for zone in site.zones:
        if zone.kind == "fence" and zone.ceiling_m and zone.ceiling_m < heights.highest_m:
            raise BadInput(
                f'the fence "{zone.name}" ends {zone.ceiling_m:g} m above the ground, and the fleet flies at up to '
                f"{heights.highest_m:g} m; lower site.altitude_m or site.altitude_step_m"
            )
    return tuple(
        zone
        for zone in site.zones
        if zone.kind == "fence" or not heights.passes(outline(zone), zone.floor_m, zone.ceiling_m)
    )


@lru_cache(maxsize=2)  # a study prepares the same site for every seed
def no_fly_cells(
    zones: tuple[ZoneTable, ...], grid: EarthGrid, size: tuple[int, int], margin: int, clearance_m: float = 0.0
) -> tuple[Cell, ...]:
    """A path through the middles of free cells keeps half a cell from the rest, so only more widens a zone."""
    if not zones:
        return ()
    wider = max(clearance_m / grid.cell_m - 0.5, 0)
    closed = forbidden(zones, grid, size, margin + math.ceil(wider))
    closed = closed.buffer(wider * 1.005) if wider else closed  # an arc is drawn as chords, which lie inside it
    columns, rows = np.nonzero(touched(closed, size, margin, _TOUCH_M / grid.cell_m).T)
    return tuple(zip((columns - margin).tolist(), (rows - margin).tolist(), strict=True))


def outline(zone: ZoneTable) -> Geometry:
    if zone.center and zone.radius_m:
        return geometry.circle(zone.center, zone.radius_m, inner=zone.kind == "fence")
    return geometry.polygon([zone.polygon or (), *zone.holes], inner=zone.kind == "fence")


def forbidden(zones: tuple[ZoneTable, ...], grid: EarthGrid, size: tuple[int, int], margin: int) -> Geometry:
    """Where no vehicle may be, in cells, over the grid and a little beyond."""
    rim = margin + 2
    box = geometry.window(grid, (-rim, -rim, size[0] + rim, size[1] + rim))
    pieces = [geometry.within(outline(zone), box) for zone in zones]
    closed = [box - piece if zone.kind == "fence" else piece for zone, piece in zip(zones, pieces, strict=True)]
    return geometry.in_cells(geometry.merged(closed), grid)


def touched(shape: Geometry, size: tuple[int, int], margin: int = 0, slack: float = 0) -> NDArray[np.bool_]:
    """Rows from the south, margin included: True at each cell that the shape touches."""
    width, height = size[0] + 2 * margin, size[1] + 2 * margin
    if shape.is_empty:
        return np.zeros((height, width), np.bool_)
    shapely.prepare(shape)
    mask = shapely.contains_xy(shape, np.arange(width) - margin, np.arange(height)[:, None] - margin)
    on_edge = np.rint(shapely.get_coordinates(shapely.segmentize(shape.boundary, 0.5))).astype(int) + margin
    near = np.zeros_like(mask)
    for step in _AROUND:
        near[np.clip(on_edge[:, 1] + step[1], 0, height - 1), np.clip(on_edge[:, 0] + step[0], 0, width - 1)] = True
    rows, columns = np.nonzero(near & ~mask)
    x, y, half = columns - margin, rows - margin, 0.5 + slack
    mask[rows, columns] = shapely.intersects(shape, shapely.box(x - half, y - half, x + half, y + half))
    return mask
