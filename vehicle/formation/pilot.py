"""From a slot to a move. The map gives a cell to aim at, the two Q tables rank the moves, and right of way vetoes."""

import math
from random import Random

from swarmrig.api.agent import Observation
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import HEADING_NUMBER, STEPS, Cell, Heading, State, after, octile
from swarmrig.navigation.navigator import navigator_for
from swarmrig.vehicle.formation.avoidance import may_enter
from swarmrig.vehicle.formation.learner import CLIP, Axis, PaperAxis

_STUCK_TICKS = 8  # with eight vehicles round a cell, each has had its turn by then
_MOVE_FOR = {step: move for move, step in STEPS.items()}


class Pilot:
    """Chooses the move towards a slot."""

    def __init__(self, rng: Random, tables: str, centre: Cell, home: Cell, pace: float = 1.0) -> None:
        """A move takes `pace` ticks."""
        self._rng, self._centre, self._home, self._pace = rng, centre, home, pace
        self.x, self.y = Axis(), Axis()
        if tables != "blank":
            self.x.rehearse(rng)
            self.y.rehearse(rng)
        self.paper_axes: dict[tuple[int, int], PaperAxis] | None = {} if tables == "paper" else None
        """By axis and target, until the paper's experiment ends with the first arrival on a slot."""
        self._goal: Cell | None = None
        self._closest, self._closer_at = math.inf, 0
        self._detour, self._detour_until = (0, 0), 0
        self._reckoned: Cell | None = None
        self._last_fix = home
        self._last_move: Heading | None = None

    def fly(self, seen: Observation, goal: Cell, airspace: Airspace) -> Heading | None:
        """The move that the tables like best of those that are safe. They learn from it."""
        self._reckon(seen)
        aim = self._aim(seen, goal, airspace)
        (x, state_x), (y, state_y) = (self._learner(axis, seen.cell, aim, goal) for axis in (0, 1))
        along_x, along_y = x.regrets(state_x), y.regrets(state_y)
        ranked = sorted((a + b, dx, dy) for dx, a in along_x.items() for dy, b in along_y.items())
        step = next((dx, dy) for _, dx, dy in ranked if self._is_safe(_MOVE_FOR.get((dx, dy)), seen, airspace))
        x.learn(state_x, step[0])
        y.learn(state_y, step[1])
        self._last_fix, self._last_move = seen.cell, _MOVE_FOR.get(step)
        return self._last_move

    def _learner(self, axis: int, cell: Cell, aim: Cell, goal: Cell) -> tuple[Axis | PaperAxis, int]:
        """What steers along an axis, and its state. A table for one target is of no use on a detour."""
        if self.paper_axes is None or aim != goal:
            return (self.x, self.y)[axis], aim[axis] - cell[axis]
        place, target = cell[axis] - self._centre[axis], goal[axis] - self._centre[axis]
        return self.paper_axes.setdefault((axis, target), PaperAxis(target)), place

    def _reckon(self, seen: Observation) -> None:
        """Add up the moves since take-off, which no drift can falsify. One that came too late was not flown."""
        if seen.tick == 1:
            self._reckoned = self._home
        elif self._reckoned and self._last_move and seen.cell != self._last_fix:
            self._reckoned = after(self._reckoned, self._last_move)

    def _is_safe(self, move: Heading | None, seen: Observation, airspace: Airspace) -> bool:
        if move is None:
            return True
        cell = after(seen.cell, move)
        # Under strict rules that is no safe move anyway.
        if airspace.rules == "thesis" and airspace.no_fly & {cell, after(self._reckoned or seen.cell, move)}:
            return False
        return move in seen.safe_moves and may_enter(cell, seen.cell, seen.nearby, seen.tick)

    def _aim(self, seen: Observation, goal: Cell, airspace: Airspace) -> Cell:
        """The goal, or the next cell on the way round no-fly cells, or, to undo a jam, a random one for a moment."""
        tick, cell = seen.tick, seen.cell
        aim, distance = _route(cell, goal, airspace)
        if goal != self._goal or distance < self._closest or not distance or seen.velocity_mps[2] > 0.5:
            self._goal, self._closest, self._closer_at, self._detour_until = goal, distance, tick, 0
        elif tick - self._closer_at > _STUCK_TICKS * self._pace:
            self._detour = cell[0] + self._rng.randint(-CLIP, CLIP), cell[1] + self._rng.randint(-CLIP, CLIP)
            self._closer_at = self._detour_until = tick + round(self._rng.randint(1, CLIP + 1) * self._pace)
        if tick == self._detour_until:
            self._closest = distance
        return self._detour if tick < self._detour_until else aim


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
