"""Every safety rule, with no I/O: from the autopilot's status and the agent's moves to a position target, or none.

The pilot has the aircraft until it is airborne in Guided or Offboard. It then climbs or sinks on the spot to its own
altitude, and goes to the middle of the cell that it is over. From there the target is always the middle of that cell
or of one legal move from it, so whatever stalls or dies upstream, the aircraft comes to rest within a move.
"""

import math
from dataclasses import replace
from enum import StrEnum

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.grid import Heading, Motion, State, after
from swarmrig.node.field_config import FlightLimits
from swarmrig.vehicle.autopilot.mavlink import AutopilotStatus, Point

_STRAY_CELLS = 0.75
"""From the line of a move. The arrival radius, at most half a cell, accounts for less."""


class Phase(StrEnum):
    """What the guidance is doing, in the words that the operator is told."""

    NO_AUTOPILOT = "no heartbeat from its autopilot"
    UNSUPPORTED = "not commanding: this is no multirotor or helicopter under ArduPilot or PX4"
    WAITING = "waiting for the pilot to take off and choose Guided or Offboard"
    RELEASED = "not commanding: the pilot has taken over"
    NO_FIX = "no fresh 3D fix"
    UNCLEARED = "holding: no clearance from the ground"
    FAILED = "holding: its agent has failed"
    OUTSIDE = "holding: outside the airspace, or over a no-fly cell"
    SETTLING = "going to its altitude and its cell"
    FLYING = "flying"


class Guidance:
    """Decides whether the aircraft may be commanded, and where to."""

    def __init__(
        self, earth: EarthGrid, airspace: Airspace, motion: Motion, heading: Heading, limits: FlightLimits
    ) -> None:
        self._earth, self._motion, self._limits = earth, motion, limits
        self._airspace = replace(airspace, rules="strict")
        self.phase = Phase.NO_AUTOPILOT
        self.state: State | None = None
        """The last cell reached. None until the aircraft has settled on one, and again once it has left the grid."""
        self.stint = 0
        """Counts the times that it has settled. An agent is good for one stint."""
        self.is_cleared = self.has_failed = False
        self.is_released = False
        """Whether the pilot has taken over for the rest of this flight."""
        self._heading = heading
        self._goal: State | None = None
        self._anchor: Point | None = None
        """Where it holds when off a cell. It is fixed, as a target that follows the fix drifts with the wind."""
        self._last_fix: Point | None = None
        self._is_engaged = self._is_level = False

    def steer(self, status: AutopilotStatus) -> Point | None:
        """The target to send now, if any."""
        self._last_fix = status.fix or self._last_fix
        if not status.is_heard:  # the pilot may have taken over unseen, and flown anywhere
            self.phase, self._anchor, self._last_fix = Phase.NO_AUTOPILOT, None, None
            return None
        if not (status.is_guided and status.is_airborne):
            self.phase, target = self._stand_by(status)
        elif self.is_released:
            self.phase, target = Phase.RELEASED, None
        elif status.fix:
            self._is_engaged = True
            self.phase, target = self._command(status.fix)
        else:  # a fix from before the hand-over may be from anywhere
            self.phase, target = Phase.NO_FIX, self._hold() if self._is_engaged else None
        return target

    def move(self, move: Heading | None) -> bool:
        """Begin a move, unless one is under way or the aircraft is holding. False if it is illegal."""
        if move is None or self.state is None:
            return True
        if move not in self._airspace.legal_moves(self.state, self._motion):
            return False
        if self.phase == Phase.FLYING and self._goal == self.state and self._is_level:
            self._goal = State(after(self.state.cell, move), move)
        return True

    def _stand_by(self, status: AutopilotStatus) -> tuple[Phase, Point | None]:
        was_ours = self._is_engaged or self.is_released
        self.is_released = was_ours and status.is_armed and not self._limits.hand_back
        self._is_engaged, self._anchor, self._goal, self.state = False, None, None, None
        if not status.is_supported:
            return Phase.UNSUPPORTED, None
        if self.is_released:
            return Phase.RELEASED, None
        # On the ground, PX4 takes off for a target a hair above it. ArduPilot drops a guided take-off for any target.
        is_harmless = status.is_airborne or not (status.is_armed or status.is_guided)
        return Phase.WAITING if status.fix else Phase.NO_FIX, status.fix if is_harmless else None

    def _command(self, fix: Point) -> tuple[Phase, Point | None]:
        if self.has_failed or not self.is_cleared:
            return Phase.FAILED if self.has_failed else Phase.UNCLEARED, self._hold()
        x, y = self._earth.to_cells(fix.place).tolist()
        self._is_level = abs(fix.altitude_m - self._limits.altitude_m) <= self._limits.altitude_error_m
        if self._goal and self._off_track(x, y, self._goal) > _STRAY_CELLS:  # the straight way back may not be free
            self._anchor, self._goal, self.state = self._above(fix), None, None
        if not self._goal:
            anchor = self._anchor = self._anchor or fix
            if not (start := self._start_under(fix)):
                return Phase.OUTSIDE, anchor
            if not self._is_level:  # a hold from now on finishes the climb, as the heights on the way are others'
                self._anchor = self._above(anchor)
                return Phase.SETTLING, self._anchor
            self._goal = start
        self._anchor = None
        if math.dist((x, y), self._goal.cell) * self._earth.cell_m <= self._limits.arrival_m:
            self.stint += self.state is None
            self.state, self._heading = self._goal, self._goal.heading
        target = Point(self._earth.middle_of(self._goal.cell), self._limits.altitude_m)
        return Phase.FLYING if self.state else Phase.SETTLING, target

    def _hold(self) -> Point | None:
        """Where it was last seen. It keeps to its own altitude if it had reached it."""
        if not self._anchor and (fix := self._last_fix):
            self._anchor = self._above(fix) if self._goal else fix
        return self._anchor

    def _above(self, point: Point) -> Point:
        return Point(point.place, self._limits.altitude_m)

    def _off_track(self, x: float, y: float, goal: State) -> float:
        (from_x, from_y), (to_x, to_y) = (self.state or goal).cell, goal.cell
        dx, dy = to_x - from_x, to_y - from_y
        along = min(max(((x - from_x) * dx + (y - from_y) * dy) / (dx * dx + dy * dy or 1), 0), 1)
        return math.dist((x, y), (from_x + along * dx, from_y + along * dy))

    def _start_under(self, fix: Point) -> State | None:
        """The cell below, on a heading from which flight can go on. The aircraft itself can turn on the spot."""
        cell = self._earth.cell_at(fix.place)
        if cell in self._airspace.no_fly or not (ways := self._airspace.safe_moves(State(cell, "N"), "rotor")):
            return None
        starts = (State(cell, heading) for heading in (self._heading, *ways))
        return next((start for start in starts if self._airspace.safe_moves(start, self._motion)), None)
