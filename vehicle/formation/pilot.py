"""From a slot to a move. The map gives a cell to aim at, the two Q tables rank the moves, and right of way vetoes."""

import math
from random import Random

from swarmrig.core.agent import Observation
from swarmrig.core.airspace import Airspace
from swarmrig.core.grid import HEADING_NUMBER, STEPS, Cell, Heading, State, after, octile
from swarmrig.core.navigator import navigator_for
from swarmrig.vehicle.formation.avoidance import may_enter
from swarmrig.vehicle.formation.learner import CLIP, Axis

_STUCK_TICKS = 8  # with eight vehicles round a cell, each has had its turn by then
_MOVE_FOR = {step: move for move, step in STEPS.items()}


class Pilot:
    def __init__(self, rng: Random, trained: bool) -> None:
        self._rng = rng
        self.x, self.y = Axis(), Axis()
        if trained:
            self.x.rehearse(rng)
            self.y.rehearse(rng)
        self._goal: Cell | None = None
        self._closest, self._closer_at = math.inf, 0
        self._detour, self._detour_until = (0, 0), 0

    def fly(self, seen: Observation, goal: Cell, airspace: Airspace) -> Heading | None:
        """The move that the tables like best of those that are safe. They learn from it."""
        aim = self._aim(seen, goal, airspace)
        east, north = aim[0] - seen.cell[0], aim[1] - seen.cell[1]
        along_x, along_y = self.x.regrets(east), self.y.regrets(north)
        ranked = sorted((x + y, dx, dy) for dx, x in along_x.items() for dy, y in along_y.items())
        step = next((dx, dy) for _, dx, dy in ranked if _is_safe(_MOVE_FOR.get((dx, dy)), seen, airspace))
        self.x.learn(east, step[0])
        self.y.learn(north, step[1])
        return _MOVE_FOR.get(step)

    def _aim(self, seen: Observation, goal: Cell, airspace: Airspace) -> Cell:
        """The goal, or the next cell on the way round no-fly cells, or, to undo a jam, a random one for a moment."""
        tick, cell = seen.tick, seen.cell
        aim, distance = _route(cell, goal, airspace)
        if goal != self._goal or distance < self._closest or not distance:
            self._goal, self._closest, self._closer_at, self._detour_until = goal, distance, tick, 0
        elif tick - self._closer_at > _STUCK_TICKS:
            self._detour = cell[0] + self._rng.randint(-CLIP, CLIP), cell[1] + self._rng.randint(-CLIP, CLIP)
            self._closer_at = self._detour_until = tick + self._rng.randint(1, CLIP + 1)
        if tick == self._detour_until:
            self._closest = distance
        return self._detour if tick < self._detour_until else aim


def _is_safe(move: Heading | None, seen: Observation, airspace: Airspace) -> bool:
    if move is None:
        return True
    cell = after(seen.cell, move)
    trespass = airspace.rules == "thesis" and cell in airspace.no_fly  # under strict rules it is no safe move
    return move in seen.safe_moves and not trespass and may_enter(cell, seen.cell, seen.nearby, seen.tick)


def _route(cell: Cell, goal: Cell, airspace: Airspace) -> tuple[Cell, float]:
    """Where to aim, and how far it is to the goal."""
    if airspace.no_fly and cell in airspace and not _is_clear(cell, goal, airspace):
        navigator, start = navigator_for(airspace, "rotor"), State(cell, "N")
        if move := navigator.next_move(start, goal):
            return after(cell, move), navigator.distance(start, goal)
    return goal, octile(cell, goal)


def _is_clear(cell: Cell, goal: Cell, airspace: Airspace) -> bool:
    """Whether the goal can be reached by closing in along both axes at once."""
    exits = airspace.routes.exits
    while cell != goal:
        move = _MOVE_FOR[(goal[0] > cell[0]) - (goal[0] < cell[0]), (goal[1] > cell[1]) - (goal[1] < cell[1])]
        if not exits[airspace.index(cell)] >> HEADING_NUMBER[move] & 1:
            return False
        cell = after(cell, move)
    return True
