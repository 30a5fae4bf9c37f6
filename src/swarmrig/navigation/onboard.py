"""The guidance and the dynamics for one aircraft, in plain Python: what a board and the stand-in autopilot run."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarmrig.navigation.aircraft import FLYING, LANDED, LANDING, ON_VELOCITY, Aircraft, advance
from swarmrig.navigation.airframe import CALM, Airframe, Wind, clamp
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.flight_cost import hold_cost, landing_cost, takeoff_cost
from swarmrig.navigation.flight_map import flight_map, has_line
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, Cell, Heading, Motion, State, Vector
from swarmrig.navigation.guidance import HOLD, NEW_PATH, SAME_PATH, VELOCITY, Points, locate, take_command
from swarmrig.navigation.lines import cell_of, is_free
from swarmrig.navigation.rotor_guidance import keep_rotor_inside, steer_rotor

Path = Sequence[Sequence[float]]
_LEAST_STEP_S = 0.25  # the gains that suit the emulator's step also suit an autopilot's lag
_END_M = 2.0


def waypoints(path_m: Path) -> Points:
    return np.array([(*point, math.nan)[:3] for point in path_m])


def is_unfinished(path_m: Path, left: int, place_m: tuple[float, float]) -> bool:
    """Whether a path that is broken off with so many waypoints left is to be taken up again, if it is given again."""
    return left > 1 or math.dist(path_m[-1][:2], place_m) > _END_M


def land_after_s(frame: Airframe, level_m: float, must_return: bool) -> float:
    """How long a vehicle holds at home before it lands: until that has cost as much as going down and up again.

    Not knowing when it will next be needed, it then never spends more than twice the least that it could have.
    """
    if must_return:
        return 0.0
    down_and_up_wh = landing_cost(frame, level_m).energy_wh + takeoff_cost(frame, level_m).energy_wh
    return down_and_up_wh / max(hold_cost(frame, 1.0).energy_wh, 1e-9)


class Target(NamedTuple):
    """What an autopilot is to fly."""

    position_m: Vector
    """The waypoint that it is making for, or where it would stop if that is not to be flown at."""
    velocity_mps: Vector


class FlightGuidance:
    """The emulator's guidance for one multirotor that is already in the air. At home it hovers over its pad."""

    def __init__(
        self,
        airframe: Airframe,
        airspace: Airspace,
        motion: Motion,
        cell_m: float,
        start: State,
        pad_m: tuple[float, float],
        level_m: float,
        areas: Sequence[Cell] = (),
        home: Cell | None = None,
        arrival_m: float = math.inf,
    ) -> None:
        """An area counts as flown over from `arrival_m` of its middle, if that is less than half a cell."""
        self._frame, self._site = airframe, flight_map(airspace, cell_m, areas)
        self._home, self._pad_m, self._arrival_m, self._is_parking = home, pad_m, arrival_m, False
        cell, heading = start.cell, HEADING_NUMBER[start.heading]
        self._own = Aircraft(*pad_m, level_m, *cell, heading, *cell, *pad_m, level_m, motion == "rotor", phase=FLYING)
        self._points = np.zeros((2, 3))
        self._path: Path | None = None
        self._broken_off: tuple[Path | None, int] = None, 0
        """A path that it left unfinished, and how many of its waypoints remain."""
        self.passed: list[Cell] = []
        """The areas that it has flown over since the last command."""

    @property
    def cell(self) -> Cell:
        return self._home if self._home and self._is_parking else (self._own.x, self._own.y)

    @property
    def heading(self) -> Heading:
        return HEADINGS[self._own.heading]

    @property
    def on_area(self) -> bool:
        return self._own.is_over and (self._own.over_x, self._own.over_y) == self.cell

    def command(
        self, move: Heading | None = None, path_m: Path | None = None, velocity_mps: Sequence[float] | None = None
    ) -> bool:
        """Once a tick. With none of the three it holds. False for a move that is refused."""
        own, command = self._own, HOLD if move is None else HEADING_NUMBER[move]
        was_parking, is_idle = self._is_parking, not (move or path_m or velocity_mps)
        self._is_parking = is_idle and self.cell == self._home and own.move < 0
        if self._is_parking:
            path_m = [self._pad_m]
        elif was_parking and self._home:  # a pad may be beyond its home cell
            own.x, own.y = self._home
        if path_m and path_m == self._path:
            command = SAME_PATH
        elif path_m:
            rest = path_m[-self._broken_off[1] :] if path_m == self._broken_off[0] else path_m
            command, own.count, self._points = NEW_PATH, len(rest), waypoints([*rest, rest[-1]])
        elif velocity_mps:
            command = VELOCITY
            own.asked_east, own.asked_north, own.asked_up = (*velocity_mps, math.nan)[:3]
        if path_m:
            self._broken_off = None, 0
        elif self._path and is_unfinished(self._path, own.count - own.next, (own.east, own.north)):
            self._broken_off = self._path, own.count - own.next
        self._path, self.passed = path_m, []
        return take_command(own, self._frame, self._points, self._site, command)

    def update(self, position_m: Vector, velocity_mps: Vector, dt_s: float) -> Target:
        """From where the aircraft is measured to be. `dt_s` is the time until the next call."""
        own, frame, site, dt_s = self._own, self._frame, self._site, max(dt_s, _LEAST_STEP_S)
        (own.east, own.north, own.up), (own.v_east, own.v_north, own.v_up) = position_m, velocity_mps
        if not self._is_short_of_area() and locate(own, frame, self._points, site, 0.0):
            self.passed.append((own.over_x, own.over_y))
        steer_rotor(own, frame, self._points, site, 0.0, 0.0, dt_s)
        wanted = own.want_east, own.want_north
        keep_rotor_inside(own, frame, site, dt_s)
        east, north = float(own.want_east), float(own.want_north)
        seconds = math.hypot(east, north) / (2 * frame.accel_mps2)
        place = own.east + seconds * east, own.north + seconds * north
        if own.next < own.count and wanted == (east, north) and own.phase in (FLYING, LANDING):
            place = tuple(self._points[own.next, :2].tolist())
        climb = clamp(float(own.want_up), -frame.descent_mps, frame.climb_mps)
        up = own.up + climb if own.mode == ON_VELOCITY and not own.keeps_level else float(own.aim_up)
        return Target((*place, up), (east, north, climb))

    def skip_waypoint(self) -> None:
        """Go on to the one after, if there is one and the way to it is clear."""
        own = self._own
        if own.next + 1 < own.count:
            east, north = self._points[own.next + 1, :2]
            own.next += has_line(self._site, own.east, own.north, east, north, 1.0)

    def _is_short_of_area(self) -> bool:
        own, site = self._own, self._site
        x, y = cell_of(own.east, site.cell_m), cell_of(own.north, site.cell_m)
        left_m = math.hypot(own.east - x * site.cell_m, own.north - y * site.cell_m)
        return left_m > self._arrival_m and is_free(site.areas, site.margin, x, y)


class Multirotor:
    """One emulated multirotor over flat ground, which flies the velocity that it is asked for."""

    def __init__(self, airframe: Airframe, position_m: Vector) -> None:
        self._frame, self._own = airframe, Aircraft(*position_m, 0, 0, 0, 0, 0, 0.0, 0.0, 0.0, True, phase=LANDED)
        self.used_wh = 0.0

    @property
    def position_m(self) -> Vector:
        return self._own.east, self._own.north, self._own.up

    @property
    def velocity_mps(self) -> Vector:
        return self._own.v_east, self._own.v_north, self._own.v_up

    def step(self, velocity_mps: Vector, dt_s: float, wind: Wind = CALM) -> None:
        own = self._own
        own.want_east, own.want_north, own.want_up = velocity_mps
        if own.up > 0 or own.want_up > 0:
            self.used_wh += advance(own, self._frame, wind.east_mps, wind.north_mps, dt_s) * dt_s / 3600
        if own.up <= 0:
            own.up = own.v_east = own.v_north = own.v_up = 0.0
