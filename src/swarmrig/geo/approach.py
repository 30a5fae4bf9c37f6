"""An aeroplane's way down to its pad: a circle in which it loses height, and then a straight glide."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from swarmrig.geo.legs import Sky
from swarmrig.navigation.airframe import Wind
from swarmrig.navigation.pads import Place
from swarmrig.navigation.terrain import Terrain

_GLIDE = math.tan(math.radians(4.5))  # PX4 refuses more than its FW_LND_ANG, which is 5 degrees by default
# Heights at the start of the glide, each with the degrees between the headings tried. Crowded sites need the fine ones.
_TRIALS = ((30, 10), (20, 10), (15, 10), *((height_m, 2) for height_m in range(30, 14, -1)))
_FARTHEST_HOLD_M = 600
_CIRCLE_RADII = 1.25  # of the tightest turn


class Approach(NamedTuple):
    """Where an aeroplane circles down, and how it then glides in."""

    center: Place
    radius_m: float
    """Negative for a circle to the left."""
    entry: Place
    height_m: float
    """Above the pad, at the entry."""
    heading_deg: int | None
    """None if it only circles, for its pilot to land."""


def find_approach(
    pad: Place, arrives_from: Place, level_m: float, turn_radius_m: float, sky: Sky, terrain: Terrain | None, wind: Wind
) -> Approach | None:
    """The clear one that heads most nearly into the wind or, in calm air, needs the least turn above the pad."""
    home, arrival = np.array(pad), np.subtract(pad, arrives_from)
    against = (wind.east_mps, wind.north_mps) if wind.east_mps or wind.north_mps else arrival

    def forward(heading_deg: int) -> np.ndarray:
        return np.array([math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg))])

    for height_m, step_deg in dict.fromkeys((min(float(each), level_m), step) for each, step in _TRIALS):
        for heading_deg in sorted(range(0, 360, step_deg), key=lambda heading: forward(heading) @ against):
            ahead = forward(heading_deg)
            entry = home - ahead * height_m / _GLIDE
            for radius_m in (round(side * _CIRCLE_RADII * turn_radius_m) for side in (1, -1)):
                center = entry + radius_m * np.array([ahead[1], -ahead[0]])
                circle = shapely.Point(center).buffer(abs(radius_m))
                flown = [circle, shapely.linestrings([center, home, entry])]
                if (center - home) @ arrival < 0:  # turning back takes more room than the clearance gives
                    flown.append(shapely.Point(pad).buffer(turn_radius_m))
                if all(map(sky.is_clear, flown)) and _clears(terrain, home, entry, circle, height_m):
                    return Approach((center[0], center[1]), radius_m, (entry[0], entry[1]), height_m, heading_deg)
    return None


def find_hold(start: Place, level_m: float, turn_radius_m: float, sky: Sky) -> Approach | None:
    """The nearest clear circle that a straight leg from the start reaches."""
    radius_m, bearings = round(_CIRCLE_RADII * turn_radius_m), np.radians(np.arange(0, 360, 3))
    for distance_m in range(0, _FARTHEST_HOLD_M, 10):
        for east, north in (start + distance_m * np.column_stack([np.sin(bearings), np.cos(bearings)])).tolist():
            center = east, north
            if sky.is_clear(shapely.linestrings([start, center])) and sky.is_clear(
                shapely.Point(center).buffer(radius_m)
            ):
                return Approach(center, radius_m, center, level_m, None)
    return None


def _clears(
    terrain: Terrain | None, home: np.ndarray, entry: np.ndarray, circle: shapely.Polygon, height_m: float
) -> bool:
    """Whether the terrain is known all the way, and rises by at most half of the aeroplane's height above the pad."""
    if terrain is None:
        return True
    shares = np.linspace(0.1, 1, 40)
    places = np.concatenate([home + shares[:, None] * (entry - home), circle.exterior.coords, circle.centroid.coords])
    heights = height_m * np.pad(shares, (0, len(places) - len(shares)), constant_values=1)
    samples = (places - terrain.corner_m) / terrain.spacing_m
    is_known = (samples >= 0).all() and (samples <= np.subtract(terrain.heights_m.shape[::-1], 1)).all()
    return bool(is_known and (terrain.height_at(*places.T) - terrain.height_at(*home.tolist()) <= heights / 2).all())
