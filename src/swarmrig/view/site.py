"""What lies under every map of a run: the shaded ground, its contours, and a real site's zones. All is in cells."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.mission import Mission
from swarmrig.navigation.earth import Floats
from swarmrig.navigation.terrain import Terrain
from swarmrig.scenario.setup import Setup

_RELIEF_PIXELS = 360
_MOST_CONTOURS = 12
_LOW, _HIGH = np.array([96, 156, 104]), np.array([196, 150, 92])
_TINT_ALPHA, _SHADE_ALPHA = 0.2, 0.34


class Relief(NamedTuple):
    """The ground over the whole map, lit from the north-west."""

    pixels: NDArray[np.uint8]
    """Red, green, blue and alpha, in rows from the south. They suit a light or a dark field beneath."""
    contours: list[Floats]
    interval_m: float


class ZoneOutline(NamedTuple):
    """A zone as it was drawn, before it became cells."""

    kind: str
    name: str
    rings: list[Floats]
    middle: tuple[float, float]


def edges(mission: Mission) -> tuple[float, float, float, float]:
    """The map's west, east, south and north."""
    (width, height), low = mission.size, -mission.margin - 0.5
    return low, width + mission.margin - 0.5, low, height + mission.margin - 0.5


def lattice(mission: Mission, most: int) -> tuple[Floats, Floats]:
    """The x and y of points from edge to edge of the map, with `most` along its longer side."""
    west, east, south, north = edges(mission)
    step = max(east - west, north - south) / (most - 1)
    spans = (west, east), (south, north)
    x, y = np.meshgrid(*(np.linspace(low, high, math.ceil((high - low) / step) + 1) for low, high in spans))
    return x, y


def relief(mission: Mission, terrain: Terrain, pixels: int = _RELIEF_PIXELS) -> Relief:
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter

    x, y = lattice(mission, pixels)
    heights = terrain.height_at(x * mission.cell_m, y * mission.cell_m) + terrain.elevation_m
    step_m, low, span = (x[0, 1] - x[0, 0]) * mission.cell_m, heights.min(), max(np.ptp(heights), 1.0)
    # The ground runs straight between its heights, and unsmoothed light would show every crease.
    smooth = gaussian_filter(heights, min(0.45 * terrain.spacing_m / step_m, 20), mode="nearest")
    northward, eastward = np.gradient(smooth, step_m)
    light = np.tanh((eastward - northward) / max(2.5 * np.std(eastward - northward), 0.15))[..., None]
    tint, shade = _LOW + (_HIGH - _LOW) * ((heights - low) / span)[..., None], _SHADE_ALPHA * abs(light)
    shade = np.where(light > 0, shade / 2, shade)
    alpha = shade + _TINT_ALPHA * (1 - shade)
    colour = (255 * (light > 0) * shade + tint * (alpha - shade)) / alpha
    interval_m = min(
        m for power in range(5) for digit in (1, 2, 5) if (m := digit * 10**power) * _MOST_CONTOURS >= span
    )
    lines = contour_generator(x, y, heights).lines
    levels = np.arange(math.floor(low / interval_m) + 1, (low + span) / interval_m) * interval_m
    contours = [np.asarray(line) for level in levels for line in lines(level)]
    return Relief(np.dstack([colour, 255 * alpha]).astype(np.uint8), contours, interval_m)


def zone_outlines(setup: Setup) -> Iterator[ZoneOutline]:
    grid, site = setup.scenario.world.earth, setup.scenario.site
    if not (grid and site and site.zones):
        return
    from swarmrig.scenario import geometry
    from swarmrig.scenario.zone_cells import outline, zones_in_force

    west, east, south, north = edges(setup.mission)
    window = geometry.window(grid, (west - 1, south - 1, east + 1, north + 1))
    for zone in zones_in_force(setup.scenario):
        for part in geometry.parts(geometry.in_cells(geometry.within(outline(zone), window), grid)):
            rings = [np.array(ring.coords) for ring in (part.exterior, *part.interiors)]
            middle = part.point_on_surface().coords[0] if zone.kind == "no-fly" else rings[0][rings[0][:, 1].argmax()]
            yield ZoneOutline(zone.kind, zone.name, rings, (float(middle[0]), float(middle[1])))
