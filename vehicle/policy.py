"""The base of a learnt vehicle. One class is trained in the PettingZoo environment and then flown anywhere.

The environment calls `sense` and `act`, and supplies the action between them. In flight, `choose` supplies it.
"""

import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.agent import Agent, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import HEADINGS, LENGTHS, Cell, Heading, State, after

ACTIONS: tuple[Heading | None, ...] = (*HEADINGS, None)
HOLD = ACTIONS.index(None)

_WORST_DETOUR = 10.0  # cells; an about-turn costs a fixed-wing some 9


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

    def choose(self, senses: Senses) -> int:
        """The trained policy: a place in `ACTIONS`."""
        raise NotImplementedError(f"{type(self).__name__} needs a choose(self, senses) method to fly by itself")

    def features(self, observation: Observation) -> NDArray[np.float32]:
        """A row for each action, each value from 0 to 1.

        The columns: its detour on the way to the nearest open area; the same for the nearest one that no teammate is
        known to be nearer to; its length; whether it lands on an open area; whether it holds with work to do.
        """
        chart, here = self.gossip.chart, observation.cell
        areas = chart.open_areas()
        others = [seen.cell for node, seen in self.gossip.peers.latest.items() if self._is_active_teammate(node)]
        own = [area for area in areas if all(math.dist(here, area) <= math.dist(other, area) for other in others)]
        goals = chart.navigator.nearest(observation, areas), chart.navigator.nearest(observation, own)
        rows = np.zeros(PolicyAgent.shape, np.float32)
        for move in observation.safe_moves:
            action, onward = ACTIONS.index(move), State(after(here, move), move)
            detours = [self._detour(observation, onward, LENGTHS[action], goal) for goal in goals]
            rows[action, :4] = *detours, LENGTHS[action] / max(LENGTHS), chart.is_open(onward.cell)
        rows[HOLD, 4] = bool(own)
        return rows

    def sense(self, observation: Observation, inbox: Sequence[Frame]) -> Senses:
        self._observation = observation
        self.gossip.listen(observation, inbox)
        if observation.on_area:
            self.gossip.chart.visit(observation.cell)
        mask = np.array([move is None or move in observation.safe_moves for move in ACTIONS], np.int8)
        return Senses(observation=self.features(observation), action_mask=mask)

    def act(self, action: int) -> Decision:
        move = ACTIONS[action]
        return Decision(move, self.gossip.speak(self._observation, move))

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        return self.act(self.choose(self.sense(observation, inbox)))

    def _is_active_teammate(self, node: int) -> bool:
        peers = self.gossip.peers
        return node not in (peers.me, peers.ground) and peers.in_touch(node)

    def _detour(self, here: Observation, onward: State, length: float, goal: Cell | None) -> float:
        navigator = self.gossip.chart.navigator
        if goal is None or (shortest := navigator.distance(here, goal)) == math.inf:
            return 0.0
        return min((length + navigator.distance(onward, goal) - shortest) / _WORST_DETOUR, 1.0)
