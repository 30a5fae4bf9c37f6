"""The base of a learnt vehicle. One class is trained in the PettingZoo environment and then flown anywhere.

The environment calls `sense` and `act`, and supplies the action between them. In flight, `choose` supplies it.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.agent import Agent, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import DIAGONAL, HEADING_NUMBER, HEADINGS, LENGTHS, STEPS, Cell, Heading, State, after

ACTIONS: tuple[Heading | None, ...] = (*HEADINGS, None)
HOLD = ACTIONS.index(None)

Action = int | Sequence[float]
"""A place in `ACTIONS`, or a continuous action: east and north, each from -1 to 1."""

_LEAST_PUSH = 0.25  # a continuous action that is shorter holds
_WORST_DETOUR = 10.0  # cells; an about-turn costs a fixed-wing some 9
_BLANK_ROW: tuple[float, ...] = (0.0,) * 5
_Goal = tuple[float, Cell | None]


class Senses(TypedDict):
    """What a policy is given in a step."""

    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]


class PolicyAgent(Agent):
    """A vehicle flown by a learnt policy. Override `features` and `shape` to give the policy something else to see."""

    shape: tuple[int, ...] = (len(ACTIONS), 5)

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.gossip = Gossip(briefing)

    def choose(self, senses: Senses) -> Action:
        """The trained policy."""
        raise NotImplementedError(f"{type(self).__name__} needs a choose(self, senses) method to fly by itself")

    def features(self, observation: Observation) -> NDArray[np.float32]:
        """A row for each action, each value from 0 to 1.

        The columns: its detour on the way to the nearest open area; the same for the nearest one that no teammate is
        known to be nearer to; its length; whether it lands on an open area; whether it holds with work to do.
        """
        chart, here, rows = self.gossip.chart, observation.cell, [_BLANK_ROW] * len(ACTIONS)
        nearest, own = self._goals(observation)
        for move in observation.safe_moves:
            action, onward = HEADING_NUMBER[move], State(after(here, move), move)
            length = LENGTHS[action]
            detour = self._detour(onward, length, *nearest)
            own_detour = detour if own == nearest else self._detour(onward, length, *own)
            rows[action] = detour, own_detour, length / DIAGONAL, chart.is_open(onward.cell), 0.0
        rows[HOLD] = 0.0, 0.0, 0.0, 0.0, own[1] is not None
        return np.array(rows, np.float32)

    def sense(self, observation: Observation, inbox: Sequence[Frame]) -> Senses:
        self._observation = observation
        self.gossip.listen(observation, inbox)
        if observation.on_area:
            self.gossip.chart.visit(observation.cell)
        for area in observation.passed:
            self.gossip.chart.visit(area)
        return Senses(observation=self.features(observation), action_mask=_mask(observation.safe_moves).copy())

    def act(self, action: Action) -> Decision:
        move = ACTIONS[action] if isinstance(action, int | np.integer) else self._move_towards(*action)
        send, airframe = self.gossip.speak(self._observation, move), self.briefing.airframe
        if airframe is None or isinstance(action, int | np.integer):
            return Decision(move, send)
        speed = airframe.speed_mps / max(math.hypot(*action), 1.0)
        return Decision(send=send, velocity_mps=[speed * float(share) for share in action])

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        return self.act(self.choose(self.sense(observation, inbox)))

    def _move_towards(self, east: float, north: float) -> Heading | None:
        """The safe move that is nearest in direction."""
        if math.hypot(east, north) < _LEAST_PUSH:
            return None

        def agreement(move: Heading) -> float:
            return (east * STEPS[move][0] + north * STEPS[move][1]) / LENGTHS[HEADING_NUMBER[move]]

        return max(self._observation.safe_moves, key=agreement, default=None)

    def _goals(self, here: Observation) -> tuple[_Goal, _Goal]:
        """The open area with the shortest path, and the same among those that no teammate is known to be nearer to."""
        chart, peers, cell = self.gossip.chart, self.gossip.peers, here.cell
        since = peers.now - peers.timeout
        others = [seen[2:4] for node, seen in peers.latest.items() if seen.tick >= since and node != peers.ground]
        nearest: _Goal = math.inf, None
        own = nearest
        for area in chart.by_distance(cell):
            if (direct := math.dist(cell, area)) > own[0]:  # no path is shorter than the straight line
                break
            if own[1] and not here.safe_moves:  # a trapped vehicle's features ask only whether there is one
                break
            is_own = not others or direct <= min(map(math.dist, others, repeat(area)))
            if is_own or direct <= nearest[0]:
                goal = chart.navigator.distance(here, area), area
                nearest = goal if nearest[1] is None or goal < nearest else nearest
                own = goal if is_own and (own[1] is None or goal < own) else own
        return nearest, own

    def _detour(self, onward: State, length: float, shortest: float, goal: Cell | None) -> float:
        if goal is None or shortest == math.inf:
            return 0.0
        return min((length + self.gossip.chart.navigator.distance(onward, goal) - shortest) / _WORST_DETOUR, 1.0)


@cache
def _mask(safe_moves: tuple[Heading, ...]) -> NDArray[np.int8]:
    return np.array([move is None or move in safe_moves for move in ACTIONS], np.int8)
