"""How a signal weakens on its way: with distance, near the ground, and behind hills and buildings.

Each formula takes numbers or arrays of them, so it runs as it is on a board, and Numba compiles it for the channel.
There, one record stands for both the `LinkBudget` and the `Landscape`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

ANTENNA_M = 1.5
"""The height of an antenna on the ground, and of those behind the profiles' ground measurements."""
AIRBORNE_M = 30.0
"""From this height up, the ground's clutter has no effect. A flying wing's log shows free space from about 20 m."""
BLOCKED_DB = 1e6
EARTH_RADIUS_M = 8_495_000.0  # 4/3 of the true one, for the bending of a standard atmosphere
_MOST_SAMPLES = 512


class LinkBudget(NamedTuple):
    """A radio's figures, as far as they decide which links hold."""

    range_m: float = math.inf
    ground_range_m: float = math.inf
    has_power: bool = False
    """False where the model is a range, a table or the user's own. The figures in dB then mean nothing."""
    tx_dbm: float = 0.0
    sensitivity_dbm: float = 0.0
    wavelength_m: float = 0.125
    loss_at_1m_db: float = 0.0
    """In free space."""
    system_loss_db: float = 0.0
    ground_gain_db: float = 0.0
    exponent: float = 2.0
    air_exponent: float = 2.0
    air_gain_db: float = 0.0
    reflects: bool = False
    """Whether the ground's reflection makes the loss grow by 40 dB a decade beyond some distance."""
    by_height: bool = False
    """Whether that depends on where the vehicles are, and not on `height_m`."""
    height_m: float = ANTENNA_M
    ground_height_m: float = ANTENNA_M
    shadowing_db: float = 0.0
    rayleigh: bool = False
    line_of_sight: bool = False
    wall_loss_db: float = 0.0
    building_height_m: float = 0.0
    delivery_table: tuple[tuple[float, float], ...] = ()


class Landscape(NamedTuple):
    """Where a site's grid of heights and its grid of no-fly cells lie."""

    spacing_m: float
    corner_east_m: float
    corner_north_m: float
    cell_m: float
    margin: int
    step_m: float
    """Between the samples of a link's profile. 0 where the site is flat and open."""


def antenna(radio: Any, above_ground_m: Any, is_station: bool) -> tuple[Any, Any, Any]:
    """A node's antenna: its height, how much it counts as on the ground (0 to 1), and its gain over the reflection."""
    mast_m = radio.ground_height_m if is_station else ANTENNA_M
    height_m = np.maximum(above_ground_m, mast_m)
    if not radio.by_height:
        return height_m, 1.0, 20 * np.log10(mast_m if is_station else radio.height_m)
    grounded = 1 - np.log(height_m / ANTENNA_M) / math.log(AIRBORNE_M / ANTENNA_M)
    return height_m, np.minimum(np.maximum(grounded, 0.0), 1.0), 20 * np.log10(height_m)


def open_loss_db(radio: Any, metres: Any, grounded: Any, height_gain_db: Any) -> Any:
    """Over flat ground. The last two are the product and the sum of what `antenna` gives for the two ends."""
    decades, airborne = np.log10(np.maximum(metres, 1.0)), 1 - grounded
    loss = radio.loss_at_1m_db + 10 * (radio.exponent + airborne * (radio.air_exponent - radio.exponent)) * decades
    if radio.reflects:
        loss = np.maximum(loss, 40 * decades - height_gain_db)
    return loss + radio.system_loss_db - airborne * radio.air_gain_db


def horizons(so_far: Any, rise_m: Any, from_a_m: Any, from_b_m: Any) -> tuple[Any, Any, Any]:
    """Take in one more point of a profile, which rises this far above the straight line between the antennas.

    It keeps the steepest slope from each end, and the deepest reach into the Fresnel zone. All begin at -inf.
    """
    slope_a, slope_b = rise_m / from_a_m, rise_m / from_b_m
    reach = rise_m / np.sqrt(from_a_m * from_b_m)
    return np.maximum(so_far[0], slope_a), np.maximum(so_far[1], slope_b), np.maximum(so_far[2], reach)


def bullington_db(seen: Any, metres: Any, wavelength_m: float) -> Any:
    """The diffraction loss of a profile, from its `horizons` (ITU-R P.526; P.1812, equations 13 to 21).

    Where the line is blocked, the profile counts as one knife edge at the crossing of the two horizon rays.
    """
    edge = np.sqrt(np.maximum(seen[0], 0.0) * np.maximum(seen[1], 0.0)) + np.minimum(seen[2], 0.0)
    v = np.maximum(edge * np.sqrt(2 * metres / wavelength_m), -1.0)
    knife_db = (v > -0.78) * (6.9 + 20 * np.log10(np.sqrt((v - 0.1) * (v - 0.1) + 1) + v - 0.1))
    return knife_db + (1 - np.exp(-knife_db / 6)) * (10 + 0.00002 * metres)


def ground_m(site: Any, heights: Any, east_m: Any, north_m: Any) -> Any:
    """As `Terrain.height_at`, in a form that compiles."""
    rows, columns = heights.shape
    x = np.minimum(np.maximum((east_m - site.corner_east_m) / site.spacing_m, 0.0), columns - 1.000001)
    y = np.minimum(np.maximum((north_m - site.corner_north_m) / site.spacing_m, 0.0), rows - 1.000001)
    column, row = np.int64(x), np.int64(y)
    south = heights[row, column] + (heights[row, column + 1] - heights[row, column]) * (x - column)
    north = heights[row + 1, column] + (heights[row + 1, column + 1] - heights[row + 1, column]) * (x - column)
    return south + (north - south) * (y - row)


def is_wall(walls: Any, column: Any, row: Any) -> Any:
    """The ground station may stand outside the airspace."""
    inside_row = np.minimum(np.maximum(row, 0), walls.shape[0] - 1)
    inside_column = np.minimum(np.maximum(column, 0), walls.shape[1] - 1)
    return walls[inside_row, inside_column] * (inside_row == row) * (inside_column == column)


def samples(site: Any, metres: Any) -> Any:
    """The number of pieces into which a link's profile is cut."""
    return np.minimum(np.maximum(np.ceil(metres / site.step_m), 2.0), _MOST_SAMPLES)


def diffraction_db(radio: Any, site: Any, heights: Any, walls: Any, a: Any, b: Any, most_samples: int) -> Any:
    """What hills and buildings add to `open_loss_db`. Each end is its east, north and height above the ground.

    The loss that the same method finds over flat ground is taken off, as the models have that in them already.
    """
    east, north = b[0] - a[0], b[1] - a[1]
    metres = np.maximum(np.sqrt(east * east + north * north), 1.0)
    top_a, top_b = ground_m(site, heights, a[0], a[1]) + a[2], ground_m(site, heights, b[0], b[1]) + b[2]
    pieces, seen = samples(site, metres), (-math.inf, -math.inf, -math.inf)
    for sample in range(1, most_samples):
        along = np.minimum(float(sample), pieces - 1) / pieces
        east_m, north_m, from_a, from_b = (
            a[0] + along * east,
            a[1] + along * north,
            along * metres,
            (1 - along) * metres,
        )
        top = ground_m(site, heights, east_m, north_m) + from_a * from_b * (0.5 / EARTH_RADIUS_M)
        if radio.building_height_m:
            column, row = np.int64(np.rint(east_m / site.cell_m)), np.int64(np.rint(north_m / site.cell_m))
            top = top + radio.building_height_m * is_wall(walls, column + site.margin, row + site.margin)
        seen = horizons(seen, top - top_a - along * (top_b - top_a), from_a, from_b)
    flat = bullington_db((0.0, 0.0, -2 * np.sqrt(a[2] * b[2]) / metres), metres, radio.wavelength_m)
    loss = np.maximum(bullington_db(seen, metres, radio.wavelength_m) - flat, 0.0)
    return loss + BLOCKED_DB * radio.line_of_sight * (seen[0] > 0)


def walls_between(walls: Any, from_x: int, from_y: int, to_x: int, to_y: int, enough: int) -> int:
    """The no-fly cells on the line between two cells' middles. A corner counts only if both cells beside it do."""
    x, y, east, north = from_x, from_y, abs(to_x - from_x), abs(to_y - from_y)
    step_x, step_y = (1 if to_x > x else -1), (1 if to_y > y else -1)
    count, ahead = 0, east - north
    while (x != to_x or y != to_y) and count < enough:
        if x != from_x or y != from_y:
            count += int(is_wall(walls, x, y))
        if ahead == 0:
            count += int(is_wall(walls, x, y + step_y) * is_wall(walls, x + step_x, y))
        across, up = ahead >= 0, ahead <= 0
        x, y = x + across * step_x, y + up * step_y
        ahead += 2 * (up * east - across * north)
    return count
