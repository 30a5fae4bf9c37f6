"""Flies a list of waypoints in metres, by cell moves on the grid and by a path on any other airframe."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import product

from swarmrig.api.agent import Decision, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import moves_between
from swarmrig.navigation.lines import is_line_clear
from swarmrig.navigation.navigator import Navigator
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import distance_to_leg
from swarmrig.navigation.sweep_tracks import open_cell, rounded, way_to

_AHEAD_S = 12.0  # the guidance must see the next corner in time to brake for it
_PASSED_M = 4.0
_FENCE_M = 1.1  # the guidance comes no nearer to a no-fly cell
_ROUND_A_CELL = sorted(product(range(-2, 3), repeat=2), key=lambda step: math.hypot(*step))


class Pilot:
    """Keeps count of the waypoints passed. One that is walled off counts as passed."""

    def __init__(self, briefing: Briefing) -> None:
        self._cell_m, self._tick_s, self._airframe = briefing.mission.cell_m, briefing.tick_s, briefing.airframe
        self._corner_m = 2.5 * briefing.mission.task["sensor_radius_m"]
        self.waypoints: list[Place] = []
        """More may be added at the end at any time."""
        self.passed = self._laid = 0
        self._points: deque[tuple[Place, int]] = deque()
        """Those ahead on the path, each with the count of waypoints passed once it is."""
        self._from = self._was = (0.0, 0.0)
        self._navigator: Navigator | None = None
        self._is_fresh = True

    @property
    def left(self) -> int:
        return len(self.waypoints) - self.passed

    def follow(self, waypoints: Sequence[Place]) -> None:
        self.waypoints, self.passed = list(waypoints), 0
        self.resume()

    def resume(self) -> None:
        """Go on from wherever the vehicle is now."""
        self._points.clear()
        self._laid, self._is_fresh = self.passed, True

    def fly(self, observation: Observation, navigator: Navigator) -> Decision:
        if self._airframe is None:
            return self._on_the_grid(observation, navigator)
        here, speed = observation.position_m[:2], self._airframe.speed_mps
        if navigator is not self._navigator or self._is_blocked(here, navigator.airspace):
            self._navigator = navigator
            self.resume()
        if self._is_fresh:
            self._from, self._is_fresh = here, False
        self._advance(here)
        ahead_m = speed * (_AHEAD_S + 2 * self._tick_s)
        if self._laid < len(self.waypoints) and not self._reaches(here, ahead_m):
            self._from = self._from if self._points else here
            while self._laid < len(self.waypoints) and not self._reaches(here, 2 * ahead_m):
                self._lay(here, navigator)
        self._was = here
        if not self._points:
            self.passed = self._laid
            return Decision(path_m=[self._from])
        # Only what is still ahead, or the guidance would turn back for a point that it has passed wide.
        return Decision(path_m=[place for place, _ in self._points])

    def _on_the_grid(self, observation: Observation, navigator: Navigator) -> Decision:
        while self.left:
            goal = open_cell(navigator.airspace, self._cell_m, self.waypoints[self.passed])
            if self.left == 1:  # a fixed-wing may have no way into the cell itself
                near = (
                    cell for dx, dy in _ROUND_A_CELL if (cell := (goal[0] + dx, goal[1] + dy)) in navigator.airspace
                )
                goal = next((cell for cell in near if navigator.distance(observation, cell) < math.inf), goal)
            # A fixed-wing would have to circle for a cell that is beside it.
            slack = navigator.motion == "fixed-wing" and self.left > 1
            if moves_between(observation.cell, goal) > slack and (move := navigator.next_move(observation, goal)):
                return Decision(move)
            self.passed += 1
        return Decision()

    def _is_blocked(self, here: Place, airspace: Airspace) -> bool:
        """Whether it has all but stopped with a no-fly cell in its way, as it may after cutting a corner."""
        if not self._points or math.dist(here, self._was) > self._tick_s:
            return False
        return not is_line_clear(airspace.free, airspace.margin, self._cell_m, *here, *self._points[0][0], _FENCE_M)

    def _reaches(self, here: Place, metres: float) -> bool:
        for place, _ in self._points:
            metres, here = metres - math.dist(here, place), place
            if metres < 0:
                return len(self._points) > 2
        return False

    def _lay(self, here: Place, navigator: Navigator) -> None:
        number, waypoints = self._laid, self.waypoints
        places = [waypoints[number]]
        if self._airframe and not self._airframe.has_wings and number + 1 < len(waypoints):
            before = waypoints[number - 1] if number and self._points else here
            places = rounded(before, waypoints[number], waypoints[number + 1], self._corner_m)
        for place in places:
            way = way_to(navigator.airspace, self._cell_m, self._points[-1][0] if self._points else here, place)
            self._points += (((round(east, 2), round(north, 2)), number) for east, north in way)
        self._laid += 1
        if self._points:
            self._points[-1] = self._points[-1][0], self._laid

    def _advance(self, here: Place) -> None:
        """Of the legs that one tick could have reached, it is on the nearest."""
        assert self._airframe
        near_m = max(_PASSED_M, self._airframe.turn_radius_m / 2)
        start, reach_m = self._from, 1.3 * self._airframe.max_airspeed_mps * self._tick_s + self._airframe.turn_radius_m
        before, nearest_m, behind = self._was, math.inf, 0
        for count, (place, _) in enumerate(self._points):
            if (metres := distance_to_leg(here, start, place)) < nearest_m:
                nearest_m, behind = metres, count + (math.dist(here, place) < near_m or _is_past(here, start, place))
            if (reach_m := reach_m - math.dist(before, place)) < 0:
                break
            start = before = place
        for _ in range(behind):
            self._from, self.passed = self._points.popleft()


def _is_past(here: Place, start: Place, end: Place) -> bool:
    return (here[0] - end[0]) * (end[0] - start[0]) + (here[1] - end[1]) * (end[1] - start[1]) > 0
