"""One aircraft's state, and how it moves when it is asked for a velocity: a point mass with an airframe's limits."""

import math
from dataclasses import dataclass

from swarmrig.navigation.airframe import Airframe, clamp, ground_speed, length, power_w

LANDED, TAKING_OFF, FLYING, LANDING, SINKING = range(5)
"""The phases. An aeroplane that has no room to circle down is SINKING, in a deep stall."""
HOLDING, ON_MOVES, ON_PATH, ON_VELOCITY = range(4)
"""The modes: what kind of command it is following."""


@dataclass(slots=True)
class Aircraft:
    """One aircraft and its guidance's memory. The sim keeps a fleet of them as an array with these fields."""

    east: float
    north: float
    up: float
    x: int
    y: int
    heading: int
    """With `x` and `y`, what its agent is told."""
    home_x: int
    home_y: int
    pad_east: float
    pad_north: float
    level_m: float
    """Its own height above the ground."""
    turns_freely: bool
    """Whether its moves are a rotor's."""
    land_after_s: float = math.inf
    """How long it holds in its home cell before it lands."""
    v_east: float = 0.0
    v_north: float = 0.0
    v_up: float = 0.0
    nose_east: float = 0.0
    nose_north: float = 1.0
    """The unit vector along which an aeroplane moves through the air."""
    phase: int = LANDED

    mode: int = HOLDING
    move: int = -1
    """The heading of the move whose cell it has yet to enter."""
    next: int = 0
    count: int = 0
    """The waypoints from `next` up to `count` are still ahead."""
    asked_east: float = 0.0
    asked_north: float = 0.0
    asked_up: float = 0.0
    keeps_level: bool = True
    """Whether the guidance chooses its height, and so keeps it apart from others."""
    is_idle: bool = True
    idle_s: float = 0.0
    settled_s: float = 0.0
    on_lattice: bool = True
    """Whether an aeroplane has flown only moves since its launch, so that they keep it clear of no-fly cells."""
    from_east: float = 0.0
    from_north: float = 0.0
    """Where an aeroplane's leg or circle began."""
    side: int = 0
    """1 while it circles to the left, and -1 to the right."""
    is_climbing_out: bool = False
    """Whether that circle was chosen for its low ground, whatever its heading."""
    centre_east: float = 0.0
    centre_north: float = 0.0
    radius_m: float = 0.0
    is_over: bool = False
    over_x: int = 0
    over_y: int = 0
    """The area that it has passed over, until it leaves that cell."""

    want_east: float = 0.0
    want_north: float = 0.0
    want_up: float = 0.0
    """The guidance's answer: a velocity."""
    want_airspeed: float = 0.0
    aim_up: float = 0.0
    """The height that it is making for."""
    lowest: float = -math.inf
    highest: float = math.inf
    """The heights between which other aircraft leave it room."""
    first_east: float = 0.0
    first_north: float = 0.0
    first_mps: float = math.inf
    second_east: float = 0.0
    second_north: float = 0.0
    second_mps: float = math.inf
    """The directions of the two others that are most in its way, and how fast it may close on each."""


def accelerated(own: Aircraft, frame: Airframe, east: float, north: float, dt_s: float) -> tuple[float, float]:
    """A multirotor's velocity after one step towards this one."""
    more_east, more_north = east - own.v_east, north - own.v_north
    share = min(frame.accel_mps2 * dt_s / max(length(more_east, more_north), 1e-9), 1.0)
    return own.v_east + share * more_east, own.v_north + share * more_north


def turned(own: Aircraft, frame: Airframe, wind_east: float, wind_north: float, dt_s: float) -> tuple[float, float]:
    """An aeroplane's nose after one step towards the course that it wants, crabbing into the wind."""
    size = max(length(own.want_east, own.want_north), 1e-9)
    east, north = own.want_east / size, own.want_north / size
    speed = ground_speed(own.want_airspeed, east, north, wind_east, wind_north)
    east, north = speed * east - wind_east, speed * north - wind_north
    size = max(length(east, north), 1e-9)
    half = frame.accel_mps2 / own.want_airspeed * dt_s / 2
    tangent = half + half * half * half / 3
    cosine, sine = (1 - tangent * tangent) / (1 + tangent * tangent), 2 * tangent / (1 + tangent * tangent)
    if own.nose_east * east + own.nose_north * north >= cosine * size:
        return east / size, north / size
    if own.nose_east * north < own.nose_north * east:
        sine = -sine
    return own.nose_east * cosine - own.nose_north * sine, own.nose_east * sine + own.nose_north * cosine


def advance(own: Aircraft, frame: Airframe, wind_east: float, wind_north: float, dt_s: float) -> float:
    """Fly one step, and return the watts that it took."""
    climb, turn = clamp(own.want_up, -frame.descent_mps, frame.climb_mps), 0.0
    if own.phase == SINKING:
        own.v_east = own.v_north = east = north = airspeed = 0.0
    elif frame.has_wings:
        nose_east, nose_north = turned(own, frame, wind_east, wind_north, dt_s)
        airspeed = own.want_airspeed
        turn = airspeed * length(nose_east - own.nose_east, nose_north - own.nose_north) / dt_s
        own.nose_east, own.nose_north = nose_east, nose_north
        east, north = airspeed * nose_east + wind_east, airspeed * nose_north + wind_north
    else:
        east, north = accelerated(own, frame, own.want_east, own.want_north, dt_s)
        airspeed = length(east - wind_east, north - wind_north)
        if airspeed > frame.max_airspeed_mps:  # the wind carries it off
            share, airspeed = frame.max_airspeed_mps / airspeed, frame.max_airspeed_mps
            east, north = wind_east + share * (east - wind_east), wind_north + share * (north - wind_north)
        climb = own.v_up + clamp(climb - own.v_up, -frame.accel_mps2 * dt_s, frame.accel_mps2 * dt_s)
    own.east += (own.v_east + east) / 2 * dt_s
    own.north += (own.v_north + north) / 2 * dt_s
    own.up += (climb if frame.has_wings else (own.v_up + climb) / 2) * dt_s
    own.v_east, own.v_north, own.v_up = east, north, climb
    return power_w(frame, airspeed, climb, turn)
