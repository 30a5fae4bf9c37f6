"""What an aircraft can do and what that costs in power, and the wind that it flies in.

The functions here and in the guidance are written to run as they are on a board, and the sim compiles them with Numba.
They use no function that rounds differently on another processor.
"""

import math
from typing import NamedTuple

from swarmrig.navigation.grid import Motion

GRAVITY = 9.81
_LEAST_HEADWAY_MPS = 4.0  # an aeroplane speeds up rather than make less against the wind
_LEAST_ROTOR_CELL_M = 5.0  # a corner is cut by up to half of this
_CELL_RADII = 1.5  # an aeroplane that starts a turn of 45 degrees late still keeps within half a cell of its line


class Wind(NamedTuple):
    """The air's steady motion, and the most that a gust adds to it in any direction."""

    east_mps: float = 0.0
    north_mps: float = 0.0
    gust_mps: float = 0.0

    @property
    def strongest_mps(self) -> float:
        return length(self.east_mps, self.north_mps) + self.gust_mps


CALM = Wind()


class Airframe(NamedTuple):
    """The limits and the power curve of one type of aircraft. docs/flight.md explains each."""

    has_wings: bool
    mass_kg: float
    speed_mps: float
    """A multirotor cruises at this over the ground, and an aeroplane through the air."""
    max_airspeed_mps: float
    accel_mps2: float
    """For an aeroplane, sideways in its tightest turn."""
    climb_mps: float
    descent_mps: float
    ceiling_m: float
    """Above the sea."""
    induced_w: float
    parasite_w: float
    """These two are for a multirotor in a hover and at 1 m/s, and for an aeroplane at 1 m/s."""
    efficiency: float
    """The share of the extra power in a climb that becomes height."""
    min_airspeed_mps: float = 0.0
    landing_mps: float = 0.5
    landing_height_m: float = 10.0
    waypoint_radius_m: float = 2.0
    settle_s: float = 0.0
    profile_w: float = 0.0
    tip_speed_mps: float = 1.0
    induced_mps: float = 1.0

    @property
    def kind(self) -> Motion:
        return "fixed-wing" if self.has_wings else "rotor"

    @property
    def turn_radius_m(self) -> float:
        """At cruise in still air. 0 for a multirotor."""
        return ground_radius_m(self, 0.0) if self.has_wings else 0.0

    def holds_against(self, wind: Wind) -> bool:
        return wind.strongest_mps <= self.max_airspeed_mps - (_LEAST_HEADWAY_MPS if self.has_wings else 1.0)

    def least_cell_m(self, wind: Wind = CALM) -> float:
        """The smallest cells between which it can turn."""
        if not self.has_wings:
            return _LEAST_ROTOR_CELL_M
        return float(math.ceil(_CELL_RADII * ground_radius_m(self, wind.strongest_mps)))


def length(east: float, north: float) -> float:
    return math.sqrt(east * east + north * north)


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))


def cruise_airspeed(frame: Airframe, strongest_wind_mps: float) -> float:
    """An aeroplane's."""
    return clamp(strongest_wind_mps + _LEAST_HEADWAY_MPS, frame.speed_mps, frame.max_airspeed_mps)


def ground_radius_m(frame: Airframe, strongest_wind_mps: float) -> float:
    """The tightest circle over the ground that an aeroplane can hold. The downwind side sets it."""
    fastest = cruise_airspeed(frame, strongest_wind_mps) + strongest_wind_mps
    return fastest * fastest / frame.accel_mps2


def ground_speed(airspeed: float, east: float, north: float, wind_east: float, wind_north: float) -> float:
    """The wind triangle, along a unit vector. It is 0 where the aircraft cannot make way."""
    along, across = wind_east * east + wind_north * north, wind_east * north - wind_north * east
    spare = airspeed * airspeed - across * across
    return max(along + math.sqrt(spare), 0.0) if spare > 0 else 0.0


def braking_speed(distance_m: float, end_mps: float, accel_mps2: float, dt_s: float) -> float:
    """The speed from which `end_mps` is reached within a distance, allowing for one step's delay."""
    lag = accel_mps2 * dt_s
    return math.sqrt((end_mps + lag) * (end_mps + lag) + 2 * accel_mps2 * max(distance_m, 0.0)) - lag


def power_w(frame: Airframe, airspeed: float, climb_mps: float = 0.0, turn_mps2: float = 0.0) -> float:
    """Zeng, Xu and Zhang (2019), equation 6, for a multirotor, and Zeng and Zhang (2017) for an aeroplane.

    Both are for level flight. A climb adds its work against gravity, and a descent gives none of it back.
    """
    square = airspeed * airspeed
    watts = frame.parasite_w * square * airspeed + frame.mass_kg * GRAVITY * max(climb_mps, 0.0) / frame.efficiency
    if frame.has_wings:
        load = 1 + turn_mps2 * turn_mps2 / (GRAVITY * GRAVITY)
        return watts + frame.induced_w * load / max(airspeed, frame.min_airspeed_mps)
    ratio = square / (2 * frame.induced_mps * frame.induced_mps)
    induced = frame.induced_w * math.sqrt(math.sqrt(1 + ratio * ratio) - ratio)
    return watts + induced + frame.profile_w * (1 + 3 * square / (frame.tip_speed_mps * frame.tip_speed_mps))
