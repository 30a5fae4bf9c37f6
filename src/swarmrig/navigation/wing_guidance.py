"""From waypoints to an aeroplane's course and climb. It is launched from its pad, holds in a circle, and circles down.

On cell moves it flies from middle to middle, and the moves keep it clear of no-fly cells. Its hold is a circle that
touches the middle of its cell on its heading, so that each lap brings it back to where its agent believes it to be.
Where no circle fits, it makes a safe move of its own. On a path or a velocity it always keeps a way out: a clear
circle, here or straight ahead.
"""

import math

from swarmrig.navigation.aircraft import FLYING, LANDED, LANDING, ON_MOVES, ON_VELOCITY, SINKING, Aircraft, turned
from swarmrig.navigation.airframe import Airframe, clamp, cruise_airspeed, ground_radius_m, ground_speed, length
from swarmrig.navigation.flight_map import FlightMap, ground_m, has_disc, has_line, height_m
from swarmrig.navigation.grid import DX, DY, LENGTHS
from swarmrig.navigation.guidance import (
    Points,
    begin_move,
    has_somewhere_to_go,
    is_due_to_land,
    is_on_the_ground,
    open_moves,
    touch_down,
)

CIRCLE_SHARE = 1.03
"""A hold's radius over the tightest, which leaves some turn to steer with."""
_ROOM_M = 2.0
_SAFE_HEIGHT_M = 15.0
_CIRCUIT_HEIGHT_M = 6.0
_PAD_REACH_M = 15.0  # its run on the ground
_LOOKS_AHEAD = 10
_CLIMB_OUT_RADII = 3.5  # room to go from one circle through a place to any other
_LAUNCH_HEIGHT_M = 1.5


def steer_wing(
    own: Aircraft,
    frame: Airframe,
    points: Points,
    site: FlightMap,
    wind_east: float,
    wind_north: float,
    strongest_wind: float,
    dt_s: float,
) -> None:
    """Set the course and the airspeed that it wants, and the height that it makes for."""
    own.want_airspeed = cruise_airspeed(frame, strongest_wind)
    radius = CIRCLE_SHARE * ground_radius_m(frame, strongest_wind)
    floor = height_m(site, site.wing_floor, own.east, own.north)
    may_leave = not site.ground.size or own.up >= floor + _SAFE_HEIGHT_M or not own.keeps_level
    if own.phase == LANDED:
        if not has_somewhere_to_go(own, points, site):
            return
        _launch(own, points, site, wind_east, wind_north)
        if not may_leave:
            _climb_out(own, frame, site, wind_east, wind_north, radius)
    if own.phase == SINKING:
        own.aim_up = -math.inf
        return
    if own.keeps_level:
        own.aim_up = floor + own.level_m
    if own.mode == ON_MOVES:
        _fly_moves(own, frame, points, site, wind_east, wind_north, radius, may_leave, dt_s)
    else:
        _fly_freely(own, frame, points, site, wind_east, wind_north, radius, may_leave, dt_s)
    if own.side and own.phase == FLYING and is_due_to_land(own):
        own.phase = LANDING
    if own.phase == LANDING:
        _circle_down(own, site, dt_s)


def keep_wing_inside(own: Aircraft, frame: Airframe, site: FlightMap, dt_s: float) -> None:
    """Choose its climb, within the heights that others leave it. The ground comes first."""
    aim = own.aim_up
    if own.keeps_level:
        aim = clamp(aim, own.lowest, own.highest)  # between two it spares the lower, as the upper can always climb
        floor = height_m(site, site.wing_floor, own.east, own.north) + min(_SAFE_HEIGHT_M, own.level_m)
        if own.phase == FLYING and own.up > floor - frame.descent_mps:
            aim = max(aim, floor)
        elif own.phase == FLYING:
            aim = max(aim, own.up, ground_m(site, own.east, own.north) + 1)
    own.want_up = (aim - own.up) / dt_s


def _launch(own: Aircraft, points: Points, site: FlightMap, wind_east: float, wind_north: float) -> None:
    own.phase, own.from_east, own.from_north = FLYING, own.east, own.north
    own.aim_up, own.up = own.up + own.level_m, own.up + _LAUNCH_HEIGHT_M
    east, north = own.asked_east, own.asked_north
    if own.mode == ON_MOVES:
        own.from_east, own.from_north = own.x * site.cell_m, own.y * site.cell_m
    if own.mode != ON_VELOCITY:
        place = own.next
        while (
            place < own.count - 1 and length(points[place, 0] - own.east, points[place, 1] - own.north) < _PAD_REACH_M
        ):
            place += 1
        own.next, east, north = place, points[place, 0] - own.from_east, points[place, 1] - own.from_north
    if length(east, north) < 1e-6:
        east, north = float(DX[own.heading]), float(DY[own.heading])
    _set_course(own, east, north, wind_east, wind_north)


def _climb_out(
    own: Aircraft, frame: Airframe, site: FlightMap, wind_east: float, wind_north: float, radius: float
) -> None:
    """Among hills it is launched into the circle that best clears the ground, if there is room to leave that later."""
    own.is_climbing_out = has_disc(site, own.from_east, own.from_north, _CLIMB_OUT_RADII * radius)
    if own.is_climbing_out:
        slope, least = frame.climb_mps / (own.want_airspeed + length(wind_east, wind_north)), math.inf
        for way in range(8):
            east, north = DX[way] / LENGTHS[way], DY[way] / LENGTHS[way]
            centre_east, centre_north, worst = own.from_east - radius * north, own.from_north + radius * east, -math.inf
            for eighths in range(1, 8):
                ground = _ground_round(site, centre_east, centre_north, radius, (way + 10 - eighths) % 8)
                worst = max(worst, ground - slope * eighths * radius * math.pi / 4)
            if worst < least:
                least = worst
                _set_course(own, east, north, wind_east, wind_north)
    _circle(own, site, own.from_east, own.from_north, own.v_east, own.v_north, radius, _ROOM_M)


def _ground_round(site: FlightMap, east: float, north: float, radius: float, way: int) -> float:
    return ground_m(site, east + radius * DX[way] / LENGTHS[way], north + radius * DY[way] / LENGTHS[way])


def _set_course(own: Aircraft, east: float, north: float, wind_east: float, wind_north: float) -> None:
    size = length(east, north)
    speed = ground_speed(own.want_airspeed, east / size, north / size, wind_east, wind_north)
    own.v_east, own.v_north = speed * east / size, speed * north / size
    size = max(length(own.v_east - wind_east, own.v_north - wind_north), 1e-9)
    own.nose_east, own.nose_north = (own.v_east - wind_east) / size, (own.v_north - wind_north) / size


def _fly_moves(
    own: Aircraft,
    frame: Airframe,
    points: Points,
    site: FlightMap,
    wind_east: float,
    wind_north: float,
    radius: float,
    may_leave: bool,
    dt_s: float,
) -> None:
    if own.is_climbing_out and own.move >= 0 and may_leave:
        own.is_climbing_out = False
        _circle(own, site, own.from_east, own.from_north, float(DX[own.move]), float(DY[own.move]), radius, _ROOM_M)
    if own.side and own.move >= 0 and may_leave:
        along = (own.v_east * DX[own.move] + own.v_north * DY[own.move]) / LENGTHS[own.move]
        is_at_middle = length(own.east - own.from_east, own.north - own.from_north) <= 0.45 * own.radius_m
        if is_at_middle and along >= 0.68 * length(own.v_east, own.v_north):
            own.side = 0
    if not own.side:
        _pass_waypoints(own, frame, points, wind_east, wind_north, dt_s)
    if not own.side and own.next == own.count:
        east, north = float(DX[own.heading]), float(DY[own.heading])
        if own.move >= 0:  # it has passed this cell's middle without entering the cell
            own.x, own.y, own.heading, own.move = own.x + DX[own.move], own.y + DY[own.move], own.move, -1
            east, north = float(DX[own.heading]), float(DY[own.heading])
        if not _circle(own, site, own.from_east, own.from_north, east, north, radius, _ROOM_M):
            _find_room(own, points, site)
    _track(own, frame, points, dt_s)


def _find_room(own: Aircraft, points: Points, site: FlightMap) -> None:
    if own.is_idle and own.x == own.home_x and own.y == own.home_y and own.land_after_s < math.inf:
        own.phase = SINKING
        return
    moves = open_moves(own, site, True)
    for turn in (0, 1, 7):
        if moves >> (own.heading + turn) % 8 & 1:
            begin_move(own, points, site, (own.heading + turn) % 8, False)
            return
    own.phase = SINKING


def _fly_freely(
    own: Aircraft,
    frame: Airframe,
    points: Points,
    site: FlightMap,
    wind_east: float,
    wind_north: float,
    radius: float,
    may_leave: bool,
    dt_s: float,
) -> None:
    side, own.side = own.side, 0
    if own.mode == ON_VELOCITY:
        asked = length(own.asked_east, own.asked_north)
        own.want_east, own.want_north, has_course = own.asked_east, own.asked_north, asked > 0
        if has_course:
            airspeed = length(own.asked_east - wind_east, own.asked_north - wind_north)
            own.want_airspeed = clamp(airspeed, frame.min_airspeed_mps, frame.max_airspeed_mps)
            fastest = own.want_airspeed + length(wind_east, wind_north)
            radius = max(radius, CIRCLE_SHARE * fastest * fastest / frame.accel_mps2)
        if not own.keeps_level:
            is_low = own.asked_up == 0 and own.aim_up > own.up + frame.climb_mps * dt_s  # still climbing out
            own.aim_up = own.aim_up if is_low else own.up + own.asked_up * dt_s
    else:
        last = own.next
        _pass_waypoints(own, frame, points, wind_east, wind_north, dt_s)
        if own.next > last and is_on_the_ground(points, own.next - 1, site):
            own.next, own.phase = own.next - 1, LANDING
        has_course = own.next < own.count and own.phase != LANDING
        if has_course:
            _track(own, frame, points, dt_s)
            if not is_on_the_ground(points, own.next, site):
                own.keeps_level = math.isnan(points[own.next, 2])
                own.aim_up = own.aim_up if own.keeps_level else points[own.next, 2]
    if has_course and (may_leave or not side):
        east, north = turned(own, frame, wind_east, wind_north, dt_s)
        east, north = own.want_airspeed * east + wind_east, own.want_airspeed * north + wind_north
        room = _ROOM_M + length(east, north) * dt_s
        if _has_way_out(site, own.east + east * dt_s, own.north + north * dt_s, east, north, radius, room):
            return
    own.side = side
    if side or _circle(own, site, own.east, own.north, own.v_east, own.v_north, radius, _ROOM_M / 2):
        own.want_airspeed = min(own.want_airspeed, cruise_airspeed(frame, length(wind_east, wind_north)) * 1.5)
        _track(own, frame, points, dt_s)
    elif not has_course or _has_way_out(site, own.east, own.north, own.v_east, own.v_north, radius, _ROOM_M / 2):
        own.want_east, own.want_north = own.v_east, own.v_north


def _pass_waypoints(
    own: Aircraft, frame: Airframe, points: Points, wind_east: float, wind_north: float, dt_s: float
) -> None:
    """Go on to the next leg where the turn into it must begin."""
    speed = length(own.v_east, own.v_north)
    while own.next < own.count:
        to_east, to_north = points[own.next, 0], points[own.next, 1]
        size = max(length(to_east - own.from_east, to_north - own.from_north), 1e-9)
        east, north, lead = (to_east - own.from_east) / size, (to_north - own.from_north) / size, speed * dt_s / 2
        if own.next + 1 < own.count:
            next_east, next_north = points[own.next + 1, 0] - to_east, points[own.next + 1, 1] - to_north
            size = max(length(next_east, next_north), 1e-9)
            cosine = max((east * next_east + north * next_north) / size, 0.0)
            after = ground_speed(own.want_airspeed, next_east / size, next_north / size, wind_east, wind_north)
            if size > 1e-6:
                lead += speed * max(speed, after) / frame.accel_mps2 * math.sqrt(max(1 - cosine, 0.0) / (1 + cosine))
        if (to_east - own.east) * east + (to_north - own.north) * north > lead:
            return
        own.from_east, own.from_north, own.next = to_east, to_north, own.next + 1


def _track(own: Aircraft, frame: Airframe, points: Points, dt_s: float) -> None:
    """The course that joins its circle or its leg with a turn that it can just make."""
    speed = max(length(own.v_east, own.v_north), 1.0)
    if own.side:
        out_east = own.east + own.v_east * dt_s - own.centre_east
        out_north = own.north + own.v_north * dt_s - own.centre_north
        size = max(length(out_east, out_north), 1e-9)
        east, north = -own.side * out_north / size, own.side * out_east / size
        to_the_left = own.side * (own.radius_m - length(own.east - own.centre_east, own.north - own.centre_north))
    elif own.next < own.count:
        east, north = points[own.next, 0] - own.from_east, points[own.next, 1] - own.from_north
        size = max(length(east, north), 1e-9)
        east, north = east / size, north / size
        to_the_left = east * (own.north - own.from_north) - north * (own.east - own.from_east)
    else:
        return
    fastest = max(speed, own.want_airspeed)
    cosine = max(1 - abs(to_the_left) * frame.accel_mps2 / (1.5 * fastest * fastest), 0.0)
    sine = min(math.sqrt(1 - cosine * cosine), abs(to_the_left) / (4 * speed * dt_s))
    cosine, sine = math.sqrt(1 - sine * sine), -sine if to_the_left > 0 else sine
    own.want_east, own.want_north = speed * (east * cosine - north * sine), speed * (east * sine + north * cosine)


def _circle(
    own: Aircraft, site: FlightMap, east: float, north: float, v_east: float, v_north: float, radius: float, room: float
) -> bool:
    """Begin a circle that touches this place and course, if one is clear."""
    own.side = _clear_side(site, east, north, v_east, v_north, radius, room)
    if own.side:
        scale = own.side * radius / max(length(v_east, v_north), 1e-9)
        own.centre_east, own.centre_north, own.radius_m = east - scale * v_north, north + scale * v_east, radius
        own.from_east, own.from_north = east, north
    return own.side != 0


def _clear_side(
    site: FlightMap, east: float, north: float, v_east: float, v_north: float, radius: float, room: float
) -> int:
    scale = radius / max(length(v_east, v_north), 1e-9)
    for side in (1, -1):
        if has_disc(site, east - side * scale * v_north, north + side * scale * v_east, radius + room):
            return side
    return 0


def _has_way_out(
    site: FlightMap, east: float, north: float, v_east: float, v_north: float, radius: float, room: float
) -> bool:
    scale = radius / max(length(v_east, v_north), 1e-9)
    for _ in range(_LOOKS_AHEAD):
        if _clear_side(site, east, north, v_east, v_north, radius, room):
            return True
        if not has_line(site, east, north, east + scale * v_east, north + scale * v_north, room):
            return False
        east, north = east + scale * v_east, north + scale * v_north
    return False


def _circle_down(own: Aircraft, site: FlightMap, dt_s: float) -> None:
    """Sink to a low circuit, and glide from there to where the circle began. On uneven ground it stalls there."""
    if not own.side:
        return
    out_east, out_north = own.from_east - own.centre_east, own.from_north - own.centre_north
    scale = own.radius_m / max(length(out_east, out_north), 1e-9)  # a waypoint passed since may be off the circle
    east, north = own.centre_east + scale * out_east - own.east, own.centre_north + scale * out_north - own.north
    left, ground = length(east, north), ground_m(site, own.east, own.north)
    is_there, lowest, highest = left <= length(own.v_east, own.v_north) * dt_s + _ROOM_M, ground, ground
    for way in range(8):
        height = _ground_round(site, own.centre_east, own.centre_north, own.radius_m, way)
        lowest, highest = min(lowest, height), max(highest, height)
    if highest - lowest > _CIRCUIT_HEIGHT_M:
        own.aim_up = highest + _SAFE_HEIGHT_M
        if is_there and own.up < own.aim_up + _SAFE_HEIGHT_M:
            own.phase = SINKING
        return
    own.aim_up = ground + (0.5 if east * own.v_east + north * own.v_north > 0 else _CIRCUIT_HEIGHT_M)
    if is_there and own.up < ground + _CIRCUIT_HEIGHT_M / 2:
        land_by_the_pad(own, site)


def land_by_the_pad(own: Aircraft, site: FlightMap) -> None:
    """Touch down, and run out on to its pad if that is in this cell."""
    if length(own.pad_east - own.east, own.pad_north - own.north) <= max(_PAD_REACH_M, site.cell_m / 2):
        own.east, own.north = own.pad_east, own.pad_north
    touch_down(own, site)
