"""How two aircraft keep apart when the guidance chooses their heights. Each knows where the other truly is.

In cruise each has its own level. The rules are for climbs, descents, and fleets with more vehicles than levels.
"""

import math

from swarmrig.navigation.aircraft import FLYING, LANDED, Aircraft
from swarmrig.navigation.airframe import Airframe, braking_speed, length

NEAR_MISS_M = 4.0
_BAND_M = 4.75  # just within the usual step between two levels
_GAP_M = 5.4  # just within the step between two pads
_BRAKING_SHARE = 0.6
_WARNING_S = 1.5


def reach_m(frame: Airframe, strongest_wind: float) -> float:
    """Half of the distance within which two such aircraft take notice of each other."""
    if frame.has_wings:
        return _GAP_M + (frame.speed_mps + strongest_wind / 2) * (1 + _BAND_M / min(frame.climb_mps, frame.descent_mps))
    return _GAP_M + frame.speed_mps * frame.speed_mps / (2 * _BRAKING_SHARE * frame.accel_mps2)


def blocks_launch(own: Aircraft, other: Aircraft, reach: float) -> bool:
    is_near = length(other.east - own.east, other.north - own.north) <= reach
    return other.phase != LANDED and is_near and abs(other.up - own.up) < _BAND_M


def forget_others(own: Aircraft) -> None:
    own.lowest, own.highest, own.first_mps, own.second_mps = -math.inf, math.inf, math.inf, math.inf


def slow_between_others(own: Aircraft) -> None:
    """Swerving round one must not take it into another."""
    first = own.want_east * own.first_east + own.want_north * own.first_north
    second = own.want_east * own.second_east + own.want_north * own.second_north
    share = min(max(own.first_mps, 0.01) / max(first, 0.01), max(own.second_mps, 0.01) / max(second, 0.01), 1.0)
    own.want_east, own.want_north = share * own.want_east, share * own.want_north


def _note_limit(own: Aircraft, east: float, north: float, allowed: float) -> None:
    if allowed < own.first_mps:
        own.second_east, own.second_north, own.second_mps = own.first_east, own.first_north, own.first_mps
        own.first_east, own.first_north, own.first_mps = east, north, allowed
    elif allowed < own.second_mps:
        own.second_east, own.second_north, own.second_mps = east, north, allowed


def give_way(
    own: Aircraft, frame: Airframe, other: Aircraft, either_has_wings: bool, is_above: bool, dt_s: float
) -> None:
    """Bound `own`'s height, or bend the velocity that it wants. `is_above` settles a tie in height."""
    east, north, rise = other.east - own.east, other.north - own.north, other.up - own.up
    distance, spare = length(east, north), abs(rise) - _BAND_M
    is_below = rise > 0 or (rise == 0 and not is_above)
    if not either_has_wings:
        east, north = (east / distance, north / distance) if distance > 0.01 else (-1.0 if is_above else 1.0, 0.0)
        accel = _BRAKING_SHARE * frame.accel_mps2
        allowed = braking_speed((distance - _GAP_M) / 2, 0.0, accel, 2 * dt_s) + min(distance - _GAP_M, 0.0)
        closing = (own.v_up - other.v_up) * (1 if is_below else -1)
        is_in_its_way = own.phase == FLYING and other.phase != FLYING and spare < 1
        if spare < max(closing, 0.0) * _WARNING_S or is_in_its_way:
            _note_limit(own, east, north, allowed)
            excess = own.want_east * east + own.want_north * north - allowed
            if excess > 0:  # it keeps to the right, so that two that meet head on get past
                aside = excess / 2 if own.phase == FLYING else 0.0
                own.want_east += aside * north - excess * east
                own.want_north -= aside * east + excess * north
        approach = max(own.v_east * east + own.v_north * north, -other.v_east * east - other.v_north * north)
        if spare < -1 or (distance > _GAP_M - 0.4 and approach <= max(allowed, 0.0) + 1):
            return
    if is_below:
        own.highest = min(own.highest, own.up + spare / 2)
    else:
        own.lowest = max(own.lowest, own.up - spare / 2)
