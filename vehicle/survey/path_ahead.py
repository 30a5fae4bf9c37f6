"""The path that a survey multirotor gives its guidance: straight lines through its next stops, where they are clear."""

import math
from collections.abc import Sequence

from swarmrig.api.agent import Observation
from swarmrig.api.mission import Mission
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.lines import ROOM_CELLS, is_line_clear, straightened
from swarmrig.navigation.navigator import Navigator

Place = tuple[float, float]
_STOPPED_MPS = 1.0
_THERE_M = 2.5


class PathAhead:
    """Keeps one path while the stops stay the same, and flies on to the middle of an area just reached."""

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._path: list[Place] = []
        self._made_for: object = None
        self._made_at: Place = 0.0, 0.0
        self._reached: Cell | None = None
        self._passed: tuple[Cell, ...] = ()

    def through(
        self, here: Observation, stops: Sequence[Cell], navigator: Navigator, error_m: Place
    ) -> list[Place] | None:
        """None holds. `error_m` is what the guidance's own fix is off by."""
        place = here.position_m[:2]
        if here.passed and here.passed != self._passed:  # an area is told of for as long as it stays over it
            self._reached = here.passed[-1]
        self._passed = here.passed[-1:]
        if self._reached and not self._is_closing_on(here, self._middle(self._reached)):
            self._reached = None
        if not stops and not self._reached:
            self._made_for = None
            return None
        is_stopped = math.hypot(*here.velocity_mps[:2]) < _STOPPED_MPS and math.dist(place, self._made_at) > 1
        if (wanted := (tuple(stops), navigator, error_m)) != self._made_for or is_stopped:
            self._made_for, self._made_at, points = wanted, place, [place]
            for stop in (self._reached, *stops) if self._reached else stops:
                points += self._leg(points[-1], stop, navigator)
            self._path = [(east + error_m[0], north + error_m[1]) for east, north in points[1:]]
        return self._path or None

    def _leg(self, start: Place, stop: Cell, navigator: Navigator) -> list[Place]:
        airspace, cell_m, end = navigator.airspace, self._mission.cell_m, self._middle(stop)
        if is_line_clear(airspace.free, airspace.margin, cell_m, *start, *end, ROOM_CELLS * cell_m):
            return [end] if end != start else []
        first = State((round(start[0] / cell_m), round(start[1] / cell_m)), "N")
        middles = [self._middle(state.cell) for state in (first, *navigator.path(first, stop))]
        return straightened(airspace.free, airspace.margin, cell_m, [start, *middles])[1:]

    def _is_closing_on(self, here: Observation, middle: Place) -> bool:
        east, north = middle[0] - here.position_m[0], middle[1] - here.position_m[1]
        distance, (v_east, v_north, _) = math.hypot(east, north), here.velocity_mps
        is_ahead = east * v_east + north * v_north > 0.9 * distance * math.hypot(v_east, v_north)
        return is_ahead and _THERE_M < distance < self._mission.cell_m

    def _middle(self, cell: Cell) -> Place:
        return self._mission.position_m(cell)[:2]
