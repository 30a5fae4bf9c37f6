"""Shortest paths for agents. Answers are exact, so they never depend on what the cache happens to hold."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from weakref import WeakSet

from swarmrig.caches import on_release
from swarmrig.navigation.a_star import AStar
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.distance_fields import ENGINE, DistanceField
from swarmrig.navigation.grid import DX, DY, HEADING_NUMBER, LENGTHS, Cell, Heading, Motion, Pose, State, after, octile
from swarmrig.navigation.open_sky import open_sky

_TURNING_ROOM = 12  # a fixed-wing's about-turn adds some 9 cells to a path
_DETOUR_ROOM = 4
_NAVIGATORS: "WeakSet[Navigator]" = WeakSet()


class Navigator:
    """Paths round no-fly cells and clear of dead ends, for one kind of vehicle.

    `start` is an observation or a `State`. `arrive` asks to reach the goal on that heading.
    """

    def __init__(self, airspace: Airspace, motion: Motion) -> None:
        self.airspace, self.motion = airspace, motion
        self._safe_headings = airspace.routes.safe_headings(motion).tobytes()
        self._fields: dict[tuple[Cell, Heading | None], DistanceField] = {}
        self._resting: dict[tuple[Cell, Heading | None], DistanceField] = {}
        """Not used since the last release, and gone at the next."""
        self._held_bytes = 0
        self._a_stars: dict[tuple[Cell, Heading | None], AStar] = {}
        _NAVIGATORS.add(self)

    def distance(self, start: Pose | Cell, goal: Cell, arrive: Heading | None = None) -> float:
        """The length of the shortest path, or infinity. From a bare cell, the best heading is assumed."""
        place: Any = start
        if not hasattr(place, "cell"):
            return min(self._distance(place[0], place[1], heading, goal, arrive) for heading in range(8))
        x, y = place.cell
        return self._distance(x, y, HEADING_NUMBER[place.heading], goal, arrive)

    def distances(self, cells: Iterable[Cell], goal: Cell) -> list[float]:
        """For a rotor, whose heading does not matter: the distance from each of these cells."""
        return [self._distance(x, y, 0, goal, None) for x, y in cells]

    def nearest(self, start: Pose, goals: Iterable[Cell]) -> Cell | None:
        """The goal with the shortest path, the lowest cell among equals. None if there is no goal."""
        x, y = cell = start.cell
        heading = HEADING_NUMBER[start.heading]
        best, shortest = None, math.inf
        for bound, goal in sorted([(octile(cell, goal), goal) for goal in goals]):
            if bound > shortest:
                break
            length = self._distance(x, y, heading, goal, None)
            if best is None or (length, goal) < (shortest, best):
                best, shortest = goal, length
        return best

    def next_move(self, start: Pose, goal: Cell | None, arrive: Heading | None = None) -> Heading | None:
        """The first move of a shortest path. None, which holds, at the goal or where no path leads there."""
        if goal is None or self.arrived(start, goal, arrive):
            return None
        x, y = start.cell
        # An observation knows better than the map: it shows no-fly cells that this navigator has not heard of.
        sensed = getattr(start, "safe_moves", None)
        moves = self.airspace.route_moves(start, self.motion)
        self._distance(x, y, HEADING_NUMBER[start.heading], goal, arrive)
        field = self._fields.get((goal, arrive))
        while True:
            best, shortest, limit = None, math.inf, field.limit if field else -1.0
            for move in moves:
                if sensed is None or move in sensed:
                    number = HEADING_NUMBER[move]
                    place = x + DX[number], y + DY[number], number
                    length = LENGTHS[number] + (field.at(*place) if field else self._distance(*place, goal, arrive))
                    if length < shortest or (length == shortest < math.inf and move == start.heading):
                        best, shortest = move, length
            # A move that the field has not reached is longer than its limit, so it matters only if all are.
            if field is None or shortest <= limit:
                return best
            field = None

    def path(self, start: Pose, goal: Cell, arrive: Heading | None = None) -> list[State]:
        """The states that `next_move` passes through, without the start."""
        states, state = [], State(start.cell, start.heading)
        while move := self.next_move(state, goal, arrive):
            state = State(after(state.cell, move), move)
            states.append(state)
        return states

    def arrived(self, start: Pose, goal: Cell, arrive: Heading | None = None) -> bool:
        return start.cell == goal and (arrive is None or self.motion == "rotor" or start.heading == arrive)

    def avoiding(self, cells: Iterable[Cell]) -> "Navigator":
        """A navigator that also keeps out of these cells, such as those in an observation's notices."""
        return navigator_for(self.airspace.avoiding(cells), self.motion)

    def for_motion(self, motion: Motion) -> "Navigator":
        return navigator_for(self.airspace, motion)

    def release(self) -> None:
        """Let go of the fields that have not been used since the last call."""
        self._resting, self._fields, self._held_bytes = self._fields, {}, 0
        self._a_stars = {}

    def _distance(self, x: int, y: int, heading: int, goal: Cell, arrive: Heading | None) -> float:
        field = self._fields.get((goal, arrive))
        if field is None and (field := self._resting.pop((goal, arrive), None)):
            self._keep((goal, arrive), field)
        while field is None or (length := field.at(x, y, heading)) > field.limit:
            cell, airspace = (x, y), self.airspace
            if cell not in airspace or goal not in airspace:
                return math.inf
            if not self._safe_headings[airspace.index(cell)] >> heading & 1:
                return math.inf
            if (
                not field
                and ENGINE.is_slow
                and (found := self._a_star(goal, arrive).distance(x, y, heading)) is not None
            ):
                return found
            if arrive is None:
                radius = octile(cell, goal) + _TURNING_ROOM
            else:  # such a field mostly serves one flight
                radius = open_sky(self.motion, cell, heading, goal, HEADING_NUMBER[arrive]) + _DETOUR_ROOM
            radius = max(radius, 1.5 * field.limit if field else 0)
            field = self._search(goal, arrive, int(radius))
        return length

    def _arrivals(self, goal: Cell, arrive: Heading | None) -> list[int]:
        safe = self._safe_headings[self.airspace.index(goal)]
        return [h for h in (range(8) if arrive is None else [HEADING_NUMBER[arrive]]) if safe >> h & 1]

    def _a_star(self, goal: Cell, arrive: Heading | None) -> AStar:
        if (goal, arrive) not in self._a_stars:
            number = None if arrive is None else HEADING_NUMBER[arrive]
            self._a_stars[goal, arrive] = AStar(self.airspace, self.motion, goal, number, self._arrivals(goal, arrive))
        return self._a_stars[goal, arrive]

    def _search(self, goal: Cell, arrive: Heading | None, radius: int) -> DistanceField:
        field = DistanceField(self.airspace, self.motion, goal, self._arrivals(goal, arrive), radius)
        self._keep((goal, arrive), field)
        return field

    def _keep(self, key: tuple[Cell, Heading | None], field: DistanceField) -> None:
        self._forget(key)
        self._held_bytes += 8 * len(field.distances)
        while self._fields and self._held_bytes > ENGINE.cache_bytes:
            self._forget(next(iter(self._fields)))
        self._fields[key] = field

    def _forget(self, key: tuple[Cell, Heading | None]) -> None:
        if field := self._fields.pop(key, None):
            self._held_bytes -= 8 * len(field.distances)


@on_release
def _release_fields() -> None:
    for navigator in _NAVIGATORS:
        navigator.release()


@lru_cache(maxsize=4)
def navigator_for(airspace: Airspace, motion: Motion) -> Navigator:
    """The navigator that all agents in this process share for a map with this content."""
    return Navigator(airspace, motion)
