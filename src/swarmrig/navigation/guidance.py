"""The guidance's commands: cell moves, paths and velocities become waypoints, and positions become cells.

A move is taken once the cell of the move before it has been entered. Its middle is then queued behind that cell's, so
an aircraft passes over every cell that it is told of, and need not stop. A waypoint whose height is NaN is at the
vehicle's own level. `rotor_guidance` and `wing_guidance` turn the waypoints into a velocity.
"""

import math

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.aircraft import (
    FLYING,
    HOLDING,
    LANDED,
    LANDING,
    ON_MOVES,
    ON_PATH,
    ON_VELOCITY,
    SINKING,
    TAKING_OFF,
    Aircraft,
)
from swarmrig.navigation.airframe import Airframe, length
from swarmrig.navigation.flight_map import FlightMap, ground_m, has_line
from swarmrig.navigation.grid import DX, DY
from swarmrig.navigation.lines import cell_of, is_free

Points = NDArray[np.float64]
HOLD, SAME_PATH, NEW_PATH, VELOCITY = range(8, 12)
"""The commands, after the eight moves. A path is in the points up to `count`, and a velocity in the `asked` fields."""
ON_THE_GROUND_M = 0.3
_TAN_HALF_OCTANT = 0.41421356


def take_command(own: Aircraft, frame: Airframe, points: Points, site: FlightMap, command: int) -> bool:
    """Called once a tick. False for a move that is refused, which holds."""
    is_refused = command < HOLD and own.move < 0 and not open_moves(own, site, frame.has_wings) >> command & 1
    if command == HOLD or is_refused:
        if own.mode in (ON_PATH, ON_VELOCITY):
            _hold(own, frame, points)
        own.is_idle = True
        return not is_refused
    own.is_idle, own.idle_s = False, 0.0
    if command == SAME_PATH or own.phase == SINKING:
        return True
    if own.phase == LANDING:
        own.phase, own.settled_s = FLYING if frame.has_wings else TAKING_OFF, frame.settle_s
        own.count *= command == NEW_PATH
    if command < HOLD:
        _take_move(own, frame, points, site, command)
    else:
        own.move, own.next, own.on_lattice = -1, 0, False
        own.mode = ON_PATH if command == NEW_PATH else ON_VELOCITY
        own.count *= command == NEW_PATH
        own.keeps_level = math.isnan(points[0, 2] if command == NEW_PATH else own.asked_up)
        if not own.side:
            own.from_east, own.from_north = own.east, own.north
    return True


def open_moves(own: Aircraft, site: FlightMap, only_safe: bool) -> int:
    """The moves out of its cell, as a set of headings. An aeroplane cannot stop, so it is given only safe ones."""
    row, column = own.y + site.margin, own.x + site.margin
    if not (0 <= row < site.exits.shape[0] and 0 <= column < site.exits.shape[1]):
        return 0
    if own.turns_freely:
        return int(site.exits[row, column])
    turns = 1 << own.heading | 1 << (own.heading + 1) % 8 | 1 << (own.heading + 7) % 8
    return int((site.safe_exits if only_safe else site.exits)[row, column]) & turns


def begin_move(own: Aircraft, points: Points, site: FlightMap, move: int, by_the_middle: bool) -> None:
    own.move, own.next, own.count = move, 0, 0
    if by_the_middle:
        add_point(own, points, own.x * site.cell_m, own.y * site.cell_m, math.nan)
    add_point(own, points, (own.x + DX[move]) * site.cell_m, (own.y + DY[move]) * site.cell_m, math.nan)


def add_point(own: Aircraft, points: Points, east: float, north: float, up: float) -> None:
    points[own.count, 0], points[own.count, 1], points[own.count, 2] = east, north, up
    own.count += 1


def is_on_the_ground(points: Points, place: int, site: FlightMap) -> bool:
    """Whether a waypoint asks for a landing."""
    return bool(abs(points[place, 2] - ground_m(site, points[place, 0], points[place, 1])) <= ON_THE_GROUND_M)


def has_somewhere_to_go(own: Aircraft, points: Points, site: FlightMap) -> bool:
    """For a vehicle on the ground, which skips the waypoints that would only set it down where it is."""
    if own.mode == ON_VELOCITY:
        return own.asked_up > 0 or (length(own.asked_east, own.asked_north) > 0 and not own.asked_up < 0)
    while own.next < own.count and is_on_the_ground(points, own.next, site):
        if length(points[own.next, 0] - own.east, points[own.next, 1] - own.north) > site.cell_m:
            break
        own.next += 1
    return own.next < own.count


def is_due_to_land(own: Aircraft) -> bool:
    is_home = own.x == own.home_x and own.y == own.home_y and own.move < 0
    return own.is_idle and own.keeps_level and is_home and own.idle_s >= own.land_after_s


def touch_down(own: Aircraft, site: FlightMap) -> None:
    own.phase, own.up, own.side, own.settled_s = LANDED, ground_m(site, own.east, own.north), 0, 0.0
    own.v_east = own.v_north = own.v_up = own.want_east = own.want_north = own.want_up = 0.0
    own.next = min(own.next + 1, own.count)


def locate(own: Aircraft, frame: Airframe, points: Points, site: FlightMap, notice_s: float) -> bool:
    """Bring the cell and the heading up to date. True if it has just come over an area: within half a cell of it.

    An aeroplane is told of the cell of a move `notice_s` before its middle, if that is sooner, to answer in time.
    """
    cell_m = site.cell_m
    x, y = cell_of(own.east, cell_m), cell_of(own.north, cell_m)
    is_area = is_free(site.areas, site.margin, x, y)
    is_near = length(own.east - x * cell_m, own.north - y * cell_m) <= cell_m / 2
    if own.mode == ON_MOVES:
        if own.move >= 0 and own.next >= own.count - 1 and not own.side:
            to_x, to_y = own.x + DX[own.move], own.y + DY[own.move]
            left_m = length(own.east - to_x * cell_m, own.north - to_y * cell_m)
            is_close = frame.has_wings and left_m < notice_s * length(own.v_east, own.v_north)
            if is_close or (x == to_x and y == to_y and (is_near or not is_area)):
                own.x, own.y, own.heading, own.move = to_x, to_y, own.move, -1
    elif own.phase != FLYING and length(own.east - own.pad_east, own.north - own.pad_north) < 1:
        own.x, own.y = own.home_x, own.home_y
    elif not (own.phase == LANDING and own.keeps_level):
        own.x, own.y = x, y
        if length(own.v_east, own.v_north) > 0.5:
            own.heading = _heading_of(own.v_east, own.v_north)
    is_new = not (own.is_over and own.over_x == x and own.over_y == y)
    if is_new and is_area and is_near:
        own.is_over, own.over_x, own.over_y = True, x, y
        return True
    own.is_over = own.is_over and (not is_new or (own.over_x == own.x and own.over_y == own.y))
    return False


def _take_move(own: Aircraft, frame: Airframe, points: Points, site: FlightMap, move: int) -> None:
    if own.move >= 0:
        return
    own.keeps_level, own.on_lattice = True, own.on_lattice or own.phase == LANDED
    by_the_middle = own.mode == ON_MOVES and own.next < own.count
    if not frame.has_wings:
        east, north = (own.x + DX[move]) * site.cell_m, (own.y + DY[move]) * site.cell_m
        by_the_middle = by_the_middle or not has_line(site, own.east, own.north, east, north, 1.0)
    own.mode = ON_MOVES
    begin_move(own, points, site, move, by_the_middle and (own.on_lattice or not frame.has_wings))
    if frame.has_wings and not own.on_lattice:  # it may never get there, so the next move need not wait for that
        own.mode, own.move, own.from_east, own.from_north = ON_PATH, -1, own.east, own.north


def _hold(own: Aircraft, frame: Airframe, points: Points) -> None:
    """A multirotor stops as soon as it can, and an aeroplane circles."""
    own.mode, own.next, own.count = HOLDING, 0, 0
    if own.phase == LANDED:
        return
    own.phase, own.aim_up = FLYING, own.up + own.v_up * abs(own.v_up) / (2 * frame.accel_mps2)
    if not frame.has_wings:
        seconds = length(own.v_east, own.v_north) / (2 * frame.accel_mps2)
        up = math.nan if own.keeps_level else own.aim_up
        add_point(own, points, own.east + seconds * own.v_east, own.north + seconds * own.v_north, up)


def _heading_of(east: float, north: float) -> int:
    if abs(east) < _TAN_HALF_OCTANT * abs(north):
        return 0 if north > 0 else 4
    if abs(north) < _TAN_HALF_OCTANT * abs(east):
        return 2 if east > 0 else 6
    if east > 0:
        return 1 if north > 0 else 3
    return 7 if north > 0 else 5
