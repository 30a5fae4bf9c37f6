"""Every safety rule, with no I/O: from the autopilot's status and the agent's commands to a target, or none.

The pilot has the aircraft until it is airborne in Guided or Offboard. Once its column is clear, it climbs or sinks on
the spot to its own level. From there the guidance follows the agent's commands. The target is always a place that is a
clear straight line away, so whatever stalls or dies upstream, the aircraft comes to rest in free air.
"""

import math
from collections import deque
from dataclasses import replace
from enum import StrEnum
from typing import Literal

from swarmrig.api.agent import Decision
from swarmrig.navigation.grid import Cell, State, Vector
from swarmrig.navigation.lines import cell_of, is_line_clear
from swarmrig.navigation.onboard import FlightGuidance
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.reports import Control, Track
from swarmrig.vehicle.autopilot.mavlink import NO_REASON, AutopilotStatus, Point
from swarmrig.vehicle.autopilot.traffic import Clearance, Traffic

Command = Point | Literal["stop"] | None

_STALL_S, _STALL_M = 10.0, 3.0  # it has stalled if it is further than this from its target, and moves less
_STRAY_M = 3.0  # into a no-fly cell, which the GPS's error and the wind can account for
_BRAKING_MPS2 = 1.25  # how ArduPilot slows for a target, which is half as hard as it can
_SIGHT_M, _NEAR_M, _ROOM_M = 45.0, 12.0, 2.0
_REASON_S = 3.0  # how long after a change of mode the autopilot may give its reason


class Phase(StrEnum):
    """What the commander is doing, in the words that the operator is told."""

    NO_AUTOPILOT = "no heartbeat from its autopilot"
    UNSUPPORTED = "not commanding: this is no multirotor or helicopter under ArduPilot or PX4"
    WAITING = "waiting for the pilot to take off and choose Guided or Offboard"
    TAKEN = "not commanding: the pilot has taken over"
    FAILSAFE = "not commanding: a failsafe has taken it"
    NO_FIX = "no fresh 3D fix"
    DOUBTING = "holding and crediting nothing, as its position is in doubt"
    HOLDING = "holding"
    OUTSIDE = "holding: outside the airspace, or over a no-fly cell"
    QUEUEING = "waiting to climb until it is clear of"
    SETTLING = "going to its altitude"
    STALLED = "stalled, and leaving its work to the others"
    FLYING = "flying"


class Commander:
    """Decides whether the aircraft may be commanded, and where to. Times are the host's monotonic seconds."""

    def __init__(self, config: FieldConfig) -> None:
        assert config.aircraft
        briefing, self._earth, self._speed = config.briefing, config.earth, config.speed
        self._mission, self._motion, self._limits = briefing.mission, briefing.motion, config.aircraft.limits
        self._airspace = replace(self._mission.airspace, rules="strict")
        pads_m = dict(zip(self._mission.nodes, config.aircraft.pads_m, strict=False))
        assert briefing.airframe
        self._pad_m, self._home, self._airframe = pads_m[briefing.name], briefing.home, briefing.airframe
        self.traffic = Traffic(briefing.name, pads_m, self._limits.level_gap_m, self._is_free, self._speed)
        self.phase, self.detail = Phase.NO_AUTOPILOT, ""
        self.objection: str | None = "it has not been cleared"
        """The driver's reason not to fly the mission."""
        self.is_released = False
        """Whether the pilot, or a failsafe, has it for the rest of this flight."""
        self.state: State | None = None
        """The cell that it is over. None until it has reached its level, and again once it has been taken over."""
        self.stint = 0
        """Counts the times that it has been handed over and reached its level. An agent is good for one stint."""
        self.track: Track | None = None
        self.blocker: str | None = None
        """The aircraft that keeps it from where it wants to be."""
        self.passed: list[Cell] = []
        """The areas that it has flown over. The driver empties this."""
        self._heading = config.aircraft.heading
        self._guidance: FlightGuidance | None = None
        self._anchor: Vector | None = None
        """Where it holds. It is fixed, as a target that follows the fix drifts with the wind."""
        self._pause_m: float | None = None
        """The height at which its climb has been stopped."""
        self._trail: deque[tuple[float, Vector]] = deque()
        self._taken: tuple[float, str | None] | None = None
        """When it was taken over, and by which failsafe."""
        self._is_engaged = self._has_climbed = False
        self._wanted_mps = 0.0
        """The speed that the guidance last asked for."""
        self._hovers_since = math.inf

    @property
    def doing(self) -> str:
        return f"{self.phase}{self.detail}"

    @property
    def on_area(self) -> bool:
        return bool(self._guidance and self._guidance.on_area)

    @property
    def is_out(self) -> bool:
        """Whether it has dropped out of the mission, so that nobody should wait for it."""
        return self._taken is not None or self.phase in (Phase.DOUBTING, Phase.OUTSIDE, Phase.STALLED)

    def steer(self, status: AutopilotStatus, now: float) -> Command:
        """What to send now, if anything."""
        now *= self._speed
        position_m = status.fix and self._metres(status.fix)
        control: Control = "unsteered" if status.is_armed else "parked"
        command: Command
        self.detail, self.blocker, goal_m, command = "", None, position_m, None
        if not status.is_heard:  # the pilot may have taken over unseen, and flown anywhere
            self.phase, control = Phase.NO_AUTOPILOT, "unsteered"
            self._drop_commands()
        elif not (status.is_guided and status.is_airborne) or self.is_released:
            command = self._stand_by(status, now)
        elif not position_m or status.doubt:
            self.phase, self.detail = (Phase.DOUBTING, f": {status.doubt}") if position_m else (Phase.NO_FIX, "")
            self._is_engaged, command = True, "stop"
            self._drop_commands()
        else:
            self._is_engaged, self._taken = True, None
            target_m, goal_m = self._command(position_m, status.velocity_mps, now)
            command = Point(self._earth.middle_of(self._in_cells(target_m)), target_m[2])  # type: ignore[arg-type]
            control = "unsteered" if self.phase == Phase.STALLED and not self.blocker else "steered"
        if position_m and goal_m:
            self.track = Track(control, position_m, status.velocity_mps, goal_m)
        elif self.track:
            self.track = self.track._replace(control=control)
        return command

    def follow(self, decision: Decision) -> bool:
        """Take the agent's command, unless the aircraft is holding. False if it is illegal."""
        if self.phase != Phase.FLYING or not self._guidance:
            return True
        path_m, velocity_mps = decision.path_m, decision.velocity_mps  # without heights, as those are others' levels
        return self._guidance.command(
            decision.move, path_m and [at[:2] for at in path_m], velocity_mps and velocity_mps[:2]
        )

    def _stand_by(self, status: AutopilotStatus, now: float) -> Point | None:
        if not status.is_armed:
            self._taken = None
        elif (self._is_engaged or self.is_released) and not self._taken:
            self._taken = now, status.failsafe
        is_reason_due = (
            self._taken and self._taken[1] in (None, NO_REASON) and now - self._taken[0] <= _REASON_S * self._speed
        )
        if self._taken and status.failsafe and is_reason_due:
            self._taken = self._taken[0], status.failsafe
        self.is_released = self._taken is not None and not self._limits.hand_back
        self._is_engaged = self._has_climbed = False
        self.state = None
        self._drop_commands()
        if not status.is_supported:
            self.phase = Phase.UNSUPPORTED
            return None
        if not self._taken:
            self.phase = Phase.WAITING if status.fix else Phase.NO_FIX
        elif failsafe := self._taken[1]:
            self.phase, self.detail = Phase.FAILSAFE, f" ({status.mode}): {failsafe}"
        else:
            self.phase, self.detail = Phase.TAKEN, f" ({status.mode})"
        # On the ground, PX4 takes off for a target a hair above it. ArduPilot drops a guided take-off for any target.
        is_harmless = status.is_airborne or not (status.is_armed or status.is_guided)
        return status.fix if is_harmless and not self.is_released else None

    def _drop_commands(self) -> None:
        self._guidance = self._anchor = self._pause_m = None
        self._trail.clear()
        self._hovers_since = math.inf

    def _command(self, position_m: Vector, velocity_mps: Vector, now: float) -> tuple[Vector, Vector]:
        """The target, and the same at the height that the aircraft means to reach."""
        wanted_m = self._wanted(position_m, velocity_mps)
        clearance = self.traffic.clear(position_m, velocity_mps, wanted_m, now)
        place, is_level = clearance.place, abs(wanted_m[2] - position_m[2]) <= self._limits.altitude_error_m
        if clearance.may_climb or is_level:
            self._pause_m = None
        elif self._pause_m is None:
            self._pause_m = position_m[2] + velocity_mps[2] / 2
        if clearance.gives_way and self._anchor:
            self._anchor = place.real, place.imag, self._anchor[2]
        if self._pause_m is not None or place != complex(*wanted_m[:2]):
            self.blocker = clearance.blocker
        self._watch_progress(position_m, wanted_m, clearance, now)
        if self.phase == Phase.FLYING and self._guidance and not self.blocker:
            place = self._lead(position_m, velocity_mps, place, now)
        elif self._guidance and not clearance.gives_way and math.dist(position_m, wanted_m) < _NEAR_M:
            self._guidance.skip_waypoint()
        height_m = wanted_m[2] if self._pause_m is None else self._pause_m
        return (place.real, place.imag, height_m), (place.real, place.imag, wanted_m[2])

    def _lead(self, position_m: Vector, velocity_mps: Vector, waypoint: complex, now: float) -> complex:
        """An autopilot slows for its target. So the target is as far ahead as gives the speed that the guidance wants.

        That may be beyond the waypoint, but only as far as the air is free, as the board could stop at any moment.
        """
        here = complex(*position_m[:2])
        if (left_m := abs(waypoint - here)) < 1 or (left_m < _STALL_M and self._wanted_mps < 3):
            return waypoint
        speeds = self._wanted_mps, math.hypot(*velocity_mps[:2]) + 2
        wanted_m, reachable_m = (speed * speed / (2 * _BRAKING_MPS2) + speed / 5 + 0.6 for speed in speeds)
        lead_m = min(wanted_m, max(left_m, reachable_m))
        while lead_m > left_m:
            place = here + (waypoint - here) * lead_m / left_m
            if self._is_free(waypoint, place) and self.traffic.is_open(here, place, position_m[2], now):
                return place
            lead_m = max(lead_m - 3, left_m)
        return here + (waypoint - here) * lead_m / left_m

    def _wanted(self, position_m: Vector, velocity_mps: Vector) -> Vector:
        """Where it would go if it had the sky to itself."""
        level_m = self._limits.altitude_m
        is_astray = self._guidance is None or self._is_astray(position_m)
        start = self._start_under(position_m) if is_astray else self.state
        if self.objection or not start:
            self.phase, self.detail = (Phase.HOLDING, f": {self.objection}") if self.objection else (Phase.OUTSIDE, "")
            return self._hold(position_m, velocity_mps)
        self._has_climbed = True  # a hold from now on finishes the climb, as the heights on the way are others'
        if not self._guidance:
            if abs(position_m[2] - level_m) > self._limits.altitude_error_m:
                self.phase = Phase.SETTLING
                return self._hold(position_m, velocity_mps)
            self.stint += self.state is None
            flight = self._airframe, self._airspace, self._motion, self._earth.cell_m, start, self._pad_m, level_m
            self._guidance = FlightGuidance(*flight, self._mission.areas, self._home, self._limits.arrival_m)
            self._guidance.command(path_m=[self._stopping_place(position_m, velocity_mps)])
        self.phase, self._anchor, guidance = Phase.FLYING, None, self._guidance
        target = guidance.update(position_m, velocity_mps, 0)
        self.state, self._heading = State(guidance.cell, guidance.heading), guidance.heading
        self.passed += [cell for cell in guidance.passed if cell not in self.passed]
        guidance.passed.clear()
        self._wanted_mps, here = math.hypot(*target.velocity_mps[:2]), complex(*position_m[:2])
        way = complex(*target.position_m[:2]) - here
        waypoint = here + way * min(_SIGHT_M / (abs(way) or 1), 1)
        return waypoint.real, waypoint.imag, level_m

    def _hold(self, position_m: Vector, velocity_mps: Vector) -> Vector:
        east, north, up = self._anchor or (*self._stopping_place(position_m, velocity_mps), position_m[2])
        self._guidance, self._anchor = None, (east, north, self._limits.altitude_m if self._has_climbed else up)
        return self._anchor

    def _stopping_place(self, position_m: Vector, velocity_mps: Vector) -> tuple[float, float]:
        here, velocity = complex(*position_m[:2]), complex(*velocity_mps[:2])
        stop = here + velocity * abs(velocity) / (2 * self._airframe.accel_mps2)
        return (stop.real, stop.imag) if self._is_free(here, stop) else position_m[:2]

    def _watch_progress(self, position_m: Vector, wanted_m: Vector, clearance: Clearance, now: float) -> None:
        trail, is_climbing = self._trail, self.phase == Phase.SETTLING
        if is_climbing and self._pause_m is not None:
            self.phase, self.detail = Phase.QUEUEING, f" {self.blocker}"
        is_there = self.phase == Phase.FLYING and math.dist(position_m, wanted_m) <= _STALL_M
        self._hovers_since = min(self._hovers_since, now) if is_there else math.inf
        if now - self._hovers_since >= _STALL_S:
            self.detail = ": hovering, as its agent sends it nowhere"
        if is_there or clearance.gives_way or self.phase not in (Phase.SETTLING, Phase.FLYING):
            trail.clear()
            return
        trail.append((now, position_m))
        while len(trail) > 1 and now - trail[1][0] >= _STALL_S:
            trail.popleft()
        if now - trail[0][0] >= _STALL_S and all(math.dist(position_m, past) < _STALL_M for _, past in trail):
            where = "its altitude" if is_climbing else f"cell {self._cell_at(*wanted_m[:2])}"
            cause = f"{self.blocker} is in the way of" if self.blocker else "the autopilot does not fly to"
            self.phase, self.detail = Phase.STALLED, f": {cause} {where}"

    def _metres(self, fix: Point) -> Vector:
        east, north = (self._earth.to_cells(fix.place) * self._earth.cell_m).tolist()
        return round(east, 3), round(north, 3), fix.altitude_m

    def _in_cells(self, position_m: Vector) -> tuple[float, float]:
        return position_m[0] / self._earth.cell_m, position_m[1] / self._earth.cell_m

    def _cell_at(self, east_m: float, north_m: float) -> Cell:
        return cell_of(east_m, self._earth.cell_m), cell_of(north_m, self._earth.cell_m)

    def _is_open(self, place: complex) -> bool:
        return (cell := self._cell_at(place.real, place.imag)) in self._airspace and cell not in self._airspace.no_fly

    def _is_free(self, start: complex, end: complex) -> bool:
        """Whether a line keeps to the airspace, and ends with room to spare."""
        grid = self._airspace.free, self._airspace.margin, self._earth.cell_m
        there = end.real, end.imag
        return is_line_clear(*grid, *there, *there, _ROOM_M) and is_line_clear(
            *grid, start.real, start.imag, *there, 0.5
        )

    def _is_astray(self, position_m: Vector) -> bool:
        return not any(self._is_open(complex(*position_m[:2]) + _STRAY_M * way) for way in (0, 1, -1, 1j, -1j))

    def _start_under(self, position_m: Vector) -> State | None:
        """The cell below, on a heading from which flight can go on. The aircraft itself can turn on the spot."""
        cell = self._cell_at(position_m[0], position_m[1])
        if cell in self._airspace.no_fly or not (ways := self._airspace.safe_moves(State(cell, "N"), "rotor")):
            return None
        starts = (State(cell, heading) for heading in (self._heading, *ways))
        return next((start for start in starts if self._airspace.safe_moves(start, self._motion)), None)
