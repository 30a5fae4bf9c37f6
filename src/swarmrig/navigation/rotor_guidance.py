"""From waypoints to a multirotor's velocity: up from the pad, along the legs, and down again.

It slows for a corner until the turn fits within the waypoint radius. Whatever it is asked, it keeps the line on which
it would brake clear of no-fly cells, so it never enters one while it can hold against the wind.
"""

import math

from swarmrig.navigation.aircraft import FLYING, LANDED, LANDING, ON_VELOCITY, TAKING_OFF, Aircraft, accelerated
from swarmrig.navigation.airframe import Airframe, braking_speed, clamp, ground_speed, length
from swarmrig.navigation.flight_map import FlightMap, ground_m, has_line
from swarmrig.navigation.guidance import Points, add_point, has_somewhere_to_go, is_due_to_land, is_on_the_ground

PLANNED_SHARE = 0.7
"""Of the acceleration limit, in planned braking. The rest steers, and stands for an autopilot's limit on jerk."""
SAFE_HEIGHT_M = 15.0
_THERE_M = 0.5
_FENCE_ROOM_M = 1.0
_LOOKS_AHEAD = 4


def steer_rotor(
    own: Aircraft, frame: Airframe, points: Points, site: FlightMap, wind_east: float, wind_north: float, dt_s: float
) -> None:
    """Set the velocity that it wants over the ground, and the height that it makes for."""
    ground = ground_m(site, own.east, own.north)
    own.want_east = own.want_north = own.want_up = 0.0
    if own.phase == LANDED:
        if not has_somewhere_to_go(own, points, site):
            return
        own.phase = FLYING if own.mode == ON_VELOCITY and own.asked_up > 0 else TAKING_OFF
    if own.phase != LANDING and is_due_to_land(own):
        own.phase, own.next, own.count = LANDING, 0, 0
        add_point(own, points, own.pad_east, own.pad_north, ground_m(site, own.pad_east, own.pad_north))
    own.aim_up = ground + own.level_m
    if own.phase == TAKING_OFF:
        if own.next < own.count and points[own.next, 2] > ground and not is_on_the_ground(points, own.next, site):
            own.aim_up = points[own.next, 2]
        is_held_down = own.up > max(own.highest - _THERE_M, ground + SAFE_HEIGHT_M)
        own.settled_s += dt_s if own.up >= own.aim_up - _THERE_M or is_held_down else 0.0
        if own.settled_s <= frame.settle_s:
            own.want_up = _towards(own.aim_up - own.up, frame, dt_s)
            return
        own.phase, own.settled_s = FLYING, 0.0
    if own.mode == ON_VELOCITY and own.phase != LANDING:
        east, north, speed = own.asked_east, own.asked_north, length(own.asked_east, own.asked_north)
    elif own.next < own.count:
        east, north, speed = _follow(own, frame, points, site, dt_s)
    else:
        east = north = speed = 0.0
    size = max(length(east, north), 1e-9)
    east, north = east / size, north / size
    speed = min(speed, frame.speed_mps, ground_speed(frame.max_airspeed_mps, east, north, wind_east, wind_north))
    if own.phase != LANDING:
        own.settled_s = 0.0
    elif size < _THERE_M:
        own.settled_s += dt_s
    if own.phase == LANDING and size < _THERE_M and own.settled_s > frame.settle_s:
        own.aim_up = ground
        own.want_up = -braking_speed(own.up - ground - frame.landing_height_m, frame.landing_mps, 1.0, dt_s)
    elif own.phase == LANDING and (size < 2 * frame.landing_height_m or not own.keeps_level):
        own.aim_up = own.up
    elif own.keeps_level:
        speed = _follow_ground(own, frame, site, east, north, speed, dt_s)
    elif own.mode == ON_VELOCITY:
        own.want_up = own.asked_up
    else:
        own.aim_up = points[own.next, 2]
        rise = own.aim_up - own.up
        own.want_up = _towards(rise, frame, dt_s)
        if size > _THERE_M:
            speed = min(speed, _slope_speed(frame, size, rise))
            own.want_up = clamp(rise * max(speed, 1.0) / size, -abs(own.want_up), abs(own.want_up))
    own.want_east, own.want_north = east * speed, north * speed


def keep_rotor_inside(own: Aircraft, frame: Airframe, site: FlightMap, dt_s: float) -> None:
    """Keep to the heights that others leave it, and slide along no-fly cells or stop short of them."""
    if own.keeps_level:
        own.want_up = max(own.want_up, _towards(own.lowest - own.up, frame, dt_s))
        if own.phase != FLYING or own.up > ground_m(site, own.east, own.north) + min(SAFE_HEIGHT_M, own.level_m / 2):
            own.want_up = min(own.want_up, _towards(own.highest - own.up, frame, dt_s))
    room = _FENCE_ROOM_M
    if _can_stop(own, frame, site, own.want_east, own.want_north, room, dt_s):
        return
    while not has_line(site, own.east, own.north, own.east, own.north, room):
        if room < 0.1:
            return  # it has been blown in, and any way out will do
        room /= 2
    if room < _FENCE_ROOM_M and _can_stop(own, frame, site, own.want_east, own.want_north, max(room, 0.25), dt_s):
        return
    if abs(own.want_east) > 0.1 and _can_stop(own, frame, site, own.want_east, 0.0, room, dt_s):
        own.want_north = 0.0
    elif _can_stop(own, frame, site, 0.0, own.want_north, room, dt_s):
        own.want_east = 0.0
    else:
        own.want_east = own.want_north = 0.0


def corner_speed(frame: Airframe, east: float, north: float, next_east: float, next_north: float, rise: float) -> float:
    """The speed at which it passes from one leg to the next, which rises by `rise`."""
    size, next_size = length(east, north), length(next_east, next_north)
    if min(size, next_size) < 1e-6:
        return 0.0
    change = length(next_east / next_size - east / size, next_north / next_size - north / size)
    speed = math.sqrt(2 * PLANNED_SHARE * frame.accel_mps2 * frame.waypoint_radius_m) / max(change, 1e-6)
    return min(speed, frame.speed_mps, _slope_speed(frame, next_size, rise))


def _follow(own: Aircraft, frame: Airframe, points: Points, site: FlightMap, dt_s: float) -> tuple[float, float, float]:
    """The way to its waypoint and the speed for that. It goes on to the next one as the turn falls due."""
    accel, speed = PLANNED_SHARE * frame.accel_mps2, length(own.v_east, own.v_north)
    while True:
        place = own.next
        east, north = points[place, 0] - own.east, points[place, 1] - own.north
        left = length(east, north)
        if own.phase != LANDING:
            own.keeps_level = math.isnan(points[place, 2])
            if not own.keeps_level and own.mode != ON_VELOCITY and is_on_the_ground(points, place, site):
                own.phase = LANDING
        if own.phase == LANDING or place == own.count - 1:
            return east, north, braking_speed(left, 0.0, accel, dt_s)
        is_there = left <= max(min(frame.waypoint_radius_m, speed * 0.6), speed * dt_s, _THERE_M)
        if not is_there or abs(points[place, 2] - own.up) > max(left, _THERE_M):
            break
        own.next += 1
    allowed, ahead, leg_east, leg_north = frame.speed_mps, left, east, north
    while place < own.count and 2 * accel * (ahead - frame.speed_mps) < allowed * allowed:
        corner = next_east = next_north = 0.0
        if place < own.count - 1:
            next_east, next_north = points[place + 1, 0] - points[place, 0], points[place + 1, 1] - points[place, 1]
            rise = points[place + 1, 2] - points[place, 2]
            corner = corner_speed(frame, leg_east, leg_north, next_east, next_north, 0.0 if math.isnan(rise) else rise)
        allowed = min(allowed, braking_speed(ahead - min(frame.waypoint_radius_m, corner * 0.6), corner, accel, dt_s))
        place, ahead, leg_east, leg_north = place + 1, ahead + length(next_east, next_north), next_east, next_north
    return east, north, allowed


def _follow_ground(
    own: Aircraft, frame: Airframe, site: FlightMap, east: float, north: float, speed: float, dt_s: float
) -> float:
    """Keep to its level, and return the speed at which its climb or descent can follow the ground ahead."""
    own.want_up = _towards(own.aim_up - own.up, frame, dt_s)
    if not site.ground.size:
        return speed
    ground = own.aim_up - own.level_m
    own.want_up += (ground_m(site, own.east + own.v_east * dt_s, own.north + own.v_north * dt_s) - ground) / dt_s
    step = max(frame.speed_mps * frame.speed_mps / frame.accel_mps2, 8.0) / _LOOKS_AHEAD
    least = 1.0 if own.up - ground > 0.8 * own.level_m else 0.0
    for look in range(1, _LOOKS_AHEAD + 1):
        ahead = look * step
        rise = ground_m(site, own.east + east * ahead, own.north + north * ahead) + own.level_m - own.up
        speed = min(speed, max(_slope_speed(frame, ahead, rise), least))
    return speed


def _slope_speed(frame: Airframe, run: float, rise: float) -> float:
    return run * (frame.climb_mps if rise > 0 else frame.descent_mps) / max(abs(rise), 1e-9)


def _towards(rise: float, frame: Airframe, dt_s: float) -> float:
    speed = braking_speed(abs(rise), 0.0, PLANNED_SHARE * frame.accel_mps2, 2 * dt_s)
    return speed if rise > 0 else -speed


def _can_stop(
    own: Aircraft, frame: Airframe, site: FlightMap, east: float, north: float, room_m: float, dt_s: float
) -> bool:
    """Whether it could still brake short of every no-fly cell after a step towards this velocity."""
    east, north = accelerated(own, frame, east, north, dt_s)
    start_east, start_north = own.east + (own.v_east + east) / 2 * dt_s, own.north + (own.v_north + north) / 2 * dt_s
    seconds = length(east, north) / (2 * frame.accel_mps2) + dt_s / 2
    return has_line(site, start_east, start_north, start_east + east * seconds, start_north + north * seconds, room_m)
