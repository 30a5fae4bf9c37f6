"""Single distances by A*, for a board. Plain Python takes a hundred times longer over a whole distance field."""

import math
from heapq import heappop, heappush

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import DX, DY, LENGTHS, TURNS, Cell, Motion
from swarmrig.navigation.open_sky import open_sky

_State = tuple[int, int, int]
_MOST_EXPANDED = 1000  # these take about as long as a field, which then answers every later question


class AStar:
    """The distances to one goal, as far as they have been asked for. Open sky is the estimate."""

    def __init__(self, airspace: Airspace, motion: Motion, goal: Cell, arrive: int | None, arrivals: list[int]) -> None:
        """`arrivals` are the headings on which the goal may be reached."""
        self._airspace, self._motion, self._goal, self._arrive = airspace, motion, goal, arrive
        self._mask = 0 if motion == "rotor" else 7
        self._known: dict[_State, float] = {(*goal, heading & self._mask): 0.0 for heading in arrivals}
        self._budget = _MOST_EXPANDED

    def distance(self, x: int, y: int, heading: int) -> float | None:
        """None once a field would be quicker."""
        airspace, motion, known = self._airspace, self._motion, self._known
        exits, turns, start = airspace.routes.safe_exits(motion), TURNS[motion], (x, y, heading & self._mask)
        # Among equal estimates the longest flight goes first, which heads straight for the goal.
        frontier = [(0.0, -0.0, start)]
        reached: dict[_State, tuple[float, _State | None]] = {start: (0.0, None)}
        while frontier and self._budget:
            _, minus_flown, state = heappop(frontier)
            if state in known:
                return self._learn(state, reached)
            if -minus_flown > reached[state][0]:
                continue
            self._budget -= 1
            moves = exits[airspace.index(state[:2])] & turns[state[2]]
            for move in range(8):
                if moves >> move & 1:
                    cell, flown = (state[0] + DX[move], state[1] + DY[move]), LENGTHS[move] - minus_flown
                    if (onward := (*cell, move & self._mask)) not in reached or flown < reached[onward][0]:
                        reached[onward] = flown, state
                        left = known.get(onward) or open_sky(motion, cell, move, self._goal, self._arrive)
                        heappush(frontier, (flown + left, -flown, onward))
        return None if frontier or not self._budget else math.inf

    def _learn(self, end: _State, reached: dict[_State, tuple[float, _State | None]]) -> float:
        """Every state on a shortest path now has its distance."""
        flown, before = reached[end]
        total = flown + self._known[end]
        while state := before:
            flown, before = reached[state]
            self._known[state] = total - flown
        return total
