"""The seconds and watt-hours of a flight in a steady wind, worked out without flying it."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from swarmrig.navigation.airframe import (
    CALM,
    Airframe,
    Wind,
    cruise_airspeed,
    ground_radius_m,
    ground_speed,
    length,
    power_w,
)
from swarmrig.navigation.rotor_guidance import PLANNED_SHARE, corner_speed
from swarmrig.navigation.terrain import Terrain

RESERVE_SHARE = 0.1
"""Of a full battery, which built-in vehicles mean to land with."""
_LAP_RADII = 6.5  # round a holding circle
_MOVE_CELLS = 1.2  # the mean of a straight move and a diagonal
_LEG_CELLS = 5  # between two areas of the standard world
_CRAWL_MPS = 0.01  # stands for no headway, and keeps a cost finite


class Cost(NamedTuple):
    """What a flight takes."""

    seconds: float
    energy_wh: float


def total(costs: Iterable[Cost]) -> Cost:
    seconds = energy_wh = 0.0
    for cost in costs:
        seconds, energy_wh = seconds + cost.seconds, energy_wh + cost.energy_wh
    return Cost(seconds, energy_wh)


def cruise_cost(frame: Airframe, east_m: float, north_m: float, wind: Wind = CALM, rise_m: float = 0.0) -> Cost:
    """One straight leg at full speed, or as slowly as its climb or descent requires."""
    run = length(east_m, north_m)
    seconds = max(run / _cruise_speed(frame, east_m, north_m, wind), rise_m / frame.climb_mps)
    seconds = max(seconds, 0.0 if frame.has_wings else -rise_m / frame.descent_mps)
    if not seconds:
        return Cost(0.0, 0.0)
    airspeed = length(east_m / seconds - wind.east_mps, north_m / seconds - wind.north_mps)
    if frame.has_wings:
        airspeed = cruise_airspeed(frame, wind.strongest_mps)
    return _at(power_w(frame, airspeed, rise_m / seconds), seconds)


def hold_cost(frame: Airframe, seconds: float, wind: Wind = CALM) -> Cost:
    if not frame.has_wings:
        return _at(power_w(frame, length(wind.east_mps, wind.north_mps)), seconds)
    airspeed = cruise_airspeed(frame, wind.strongest_mps)
    return _at(power_w(frame, airspeed, 0.0, airspeed * airspeed / ground_radius_m(frame, wind.strongest_mps)), seconds)


def takeoff_cost(frame: Airframe, height_m: float) -> Cost:
    """An aeroplane climbs on its way, which takes no time of its own."""
    seconds = height_m / frame.climb_mps
    if frame.has_wings:
        work_w = power_w(frame, frame.speed_mps, frame.climb_mps) - power_w(frame, frame.speed_mps)
        return Cost(0.0, _at(work_w, seconds).energy_wh)
    return total(
        [
            _at(power_w(frame, 0.0, frame.climb_mps), seconds),
            hold_cost(frame, _ramps_s(frame, frame.climb_mps) + frame.settle_s),
        ]
    )


def landing_cost(frame: Airframe, height_m: float, wind: Wind = CALM) -> Cost:
    """An aeroplane sinks for half a lap longer, on average, to come round to its pad."""
    if frame.has_wings:
        return hold_cost(frame, height_m / frame.descent_mps + lap_s(frame, wind) / 2, wind)
    slow_m = min(height_m, frame.landing_height_m)
    return hold_cost(frame, frame.settle_s + (height_m - slow_m) / frame.descent_mps + slow_m / frame.landing_mps, wind)


def lap_s(frame: Airframe, wind: Wind = CALM) -> float:
    """Once round an aeroplane's holding circle, near enough. 0 for a multirotor."""
    airspeed, steady = cruise_airspeed(frame, wind.strongest_mps), length(wind.east_mps, wind.north_mps)
    speed = max(airspeed - 0.8 * steady * steady / airspeed, 1.0)
    return _LAP_RADII * ground_radius_m(frame, wind.strongest_mps) / speed if frame.has_wings else 0.0


def stop_cost(frame: Airframe) -> Cost:
    """What a right angle in a route adds to its two legs."""
    if frame.has_wings:
        return Cost(0.0, 0.0)
    slowed = frame.speed_mps - corner_speed(frame, 1.0, 0.0, 0.0, 1.0, 0.0)
    return hold_cost(frame, _ramps_s(frame, slowed) * slowed / frame.speed_mps)


def path_cost(frame: Airframe, points_m: Sequence[Sequence[float]], wind: Wind = CALM) -> Cost:
    """From rest to rest through (east, north, up) points, with their corners.

    A first leg that is straight up is a take-off, and a last one that is straight down is a landing.
    """
    legs = [(b[0] - a[0], b[1] - a[1], b[2] - a[2]) for a, b in pairwise(points_m) if math.dist(a, b) > 0.01]
    ends = []
    if legs and length(*legs[0][:2]) < 1 and legs[0][2] > 0:
        ends.append(takeoff_cost(frame, legs.pop(0)[2]))
    if legs and length(*legs[-1][:2]) < 1 and legs[-1][2] < 0:
        ends.append(landing_cost(frame, -legs.pop()[2], wind))
    cruises = [cruise_cost(frame, east, north, wind, rise) for east, north, rise in legs]
    if frame.has_wings or not legs:
        return total([*ends, *cruises])
    runs = [length(east, north) for east, north, _ in legs]
    tops = [run / cruise.seconds for run, cruise in zip(runs, cruises, strict=True)]
    corners = [0.0, *(corner_speed(frame, *first[:2], *second) for first, second in pairwise(legs)), 0.0]
    speeding, braking = frame.accel_mps2, PLANNED_SHARE * frame.accel_mps2
    for place, run in enumerate(runs):
        limit = min(tops[place : place + 2])
        corners[place + 1] = min(corners[place + 1], limit, math.sqrt(corners[place] ** 2 + 2 * speeding * run))
    for place in reversed(range(len(legs))):
        corners[place] = min(corners[place], math.sqrt(corners[place + 1] ** 2 + 2 * braking * runs[place]))
    lost_s = 0.0
    for run, top, (start, end) in zip(runs, tops, pairwise(corners), strict=True):
        if run < 0.01:
            continue
        peak = (2 * speeding * braking * run + braking * start * start + speeding * end * end) / (speeding + braking)
        peak = min(math.sqrt(peak), top)
        ramps_m = (peak * peak - start * start) / (2 * speeding) + (peak * peak - end * end) / (2 * braking)
        lost_s += (peak - start) / speeding + (peak - end) / braking + (run - ramps_m) / peak - run / top
    return total([*ends, *cruises, hold_cost(frame, lost_s, wind)])


def track_cost(
    frame: Airframe,
    track_m: Sequence[Sequence[float]],
    level_m: float,
    wind: Wind,
    terrain: Terrain | None,
    step_m: float,
    *,
    takes_off: bool = True,
    lands: bool = True,
) -> Cost:
    """Through (east, north) points, `level_m` above the terrain, whose height is taken every `step_m`."""
    places = [track_m[0]]
    for a, b in pairwise(track_m):
        places += np.linspace(a, b, 1 + math.ceil(math.dist(a, b) / step_m))[1:].tolist() if terrain else [b]
    ground = [(east, north, terrain.height_at(east, north) if terrain else 0.0) for east, north in places]
    level = [(east, north, up + level_m) for east, north, up in ground]
    return path_cost(frame, [*ground[:1] * takes_off, *level, *ground[-1:] * lands], wind)


def ticks_per_cell(frame: Airframe | None, cell_m: float, tick_s: float, wind: Wind = CALM) -> float:
    """For a move of a route that goes there and back along the wind. It is 1 on the grid."""
    if frame is None:
        return 1.0
    along = Wind(length(wind.east_mps, wind.north_mps), 0.0, wind.gust_mps)
    seconds = total(cruise_cost(frame, way * cell_m, 0.0, along) for way in (1, -1)).seconds / 2
    return (seconds * (_MOVE_CELLS if frame.has_wings else 1.05) + stop_cost(frame).seconds / _LEG_CELLS) / tick_s


def takeoff_ticks(frame: Airframe | None, level_m: float, tick_s: float) -> int:
    return math.ceil(takeoff_cost(frame, level_m).seconds / tick_s) if frame else 0


def _cruise_speed(frame: Airframe, east_m: float, north_m: float, wind: Wind) -> float:
    run = max(length(east_m, north_m), 1e-9)
    airspeed = cruise_airspeed(frame, wind.strongest_mps) if frame.has_wings else frame.max_airspeed_mps
    speed = ground_speed(airspeed, east_m / run, north_m / run, wind.east_mps, wind.north_mps)
    return max(speed if frame.has_wings else min(speed, frame.speed_mps), _CRAWL_MPS)


def _ramps_s(frame: Airframe, speed: float) -> float:
    """What is lost in getting up to a speed and down again."""
    return speed / (2 * frame.accel_mps2) * (1 + 1 / PLANNED_SHARE)


def _at(watts: float, seconds: float) -> Cost:
    return Cost(seconds, watts * seconds / 3600)
