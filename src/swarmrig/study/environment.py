"""A PettingZoo parallel environment over the same world, radio and faults as any run."""

from collections.abc import Mapping
from typing import Any, ClassVar, cast

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from swarmrig.core.agent import Decision
from swarmrig.core.errors import BadInput
from swarmrig.core.mission import mission_cost
from swarmrig.core.strategies import reference_to
from swarmrig.formats.loading import ScenarioSource, load_scenario
from swarmrig.formats.preparing import prepare
from swarmrig.formats.setup import fleet_of
from swarmrig.sim.flight import Flight
from swarmrig.sim.inproc import LocalCrew, local_channel
from swarmrig.vehicle.policy import ACTIONS, HOLD, PolicyAgent, Senses

ByName = dict[str, Any]


class SwarmEnv(ParallelEnv):  # type: ignore[misc]
    """The vehicles are the agents. Each one's reward is minus its own share of the mission's cost.

    A vehicle that is frozen, or dead and due back, stays among the agents with blank senses. One that is lost for good
    is terminated, as all are when the mission is complete; running out of ticks truncates.
    """

    metadata: ClassVar[ByName] = {"name": "swarmrig_v0", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        scenario: ScenarioSource = "standard",
        overrides: Mapping[str, Any] | None = None,
        agent: type[PolicyAgent] = PolicyAgent,
    ) -> None:
        strategy = {"strategy": reference_to(agent)}
        self._scenario, self._agent = load_scenario(scenario, {**(overrides or {}), **strategy}), agent
        self._next_seed = self._scenario.seed
        self.possible_agents = [vehicle.name for vehicle in fleet_of(self._scenario.fleet)]
        self.agents: list[str] = []
        self.observation_spaces = {
            name: spaces.Dict(
                observation=spaces.Box(-np.inf, np.inf, agent.shape, np.float32),
                action_mask=spaces.MultiBinary(len(ACTIONS)),
            )
            for name in self.possible_agents
        }
        self.action_spaces = {name: spaces.Discrete(len(ACTIONS)) for name in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ByName | None = None) -> tuple[ByName, ByName]:
        """Flies the scenario with this seed. Without one, with the seed after the last."""
        seed = self._next_seed if seed is None else int(seed)
        self._next_seed = seed + 1
        setup = prepare(load_scenario(self._scenario, {"seed": seed}))
        self.flight, self._crew = Flight(setup, local_channel(setup)), LocalCrew(setup, self._agent)
        self._crew.board()
        self.agents = list(self.possible_agents)
        self._paid = dict.fromkeys(self.agents, 0.0)
        self._visits = dict.fromkeys(self.agents, 0)
        self._tally()
        return self._sense(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, int]) -> tuple[ByName, ByName, ByName, ByName, ByName]:
        flight, acting = self.flight, self.agents
        if flight.outcome is None:
            flight.apply([self._decide(node, actions) for node in self._turn.nodes])
            self._tally()
        rewards = {name: self._reward(name) for name in acting}
        senses = self._sense()
        ended = flight.outcome in ("complete", "lost")
        terminations = {name: ended or self._is_lost(name) for name in acting}
        truncations = {name: flight.outcome == "timeout" and not terminations[name] for name in acting}
        self.agents = [name for name in acting if not terminations[name] and not truncations[name]]
        if not self.agents and flight.outcome is None:  # the last vehicle died as this tick began
            flight.apply([self._decide(node, {}) for node in self._turn.nodes])
        info = {} if self.agents else {"summary": flight.summary()}
        return senses, rewards, terminations, truncations, dict.fromkeys(acting, info)

    def _sense(self) -> ByName:
        senses = {name: self._blank() for name in self.agents}
        if self.flight.outcome is None:
            self._turn = turn = self.flight.observe(self._crew.rearrange)
            for node, observation, inbox in zip(turn.nodes, turn.observations, turn.inboxes, strict=True):
                if node != self.flight.world.ground:
                    senses[self.possible_agents[node]] = self._vehicle(node).sense(observation, inbox)
        return senses

    def _decide(self, node: int, actions: Mapping[str, int]) -> Decision:
        if node == self.flight.world.ground:
            return self._crew.harnesses[node].step(self._turn.observations[-1], self._turn.inboxes[-1])
        name = self.possible_agents[node]
        if not 0 <= (action := int(actions.get(name, HOLD))) < len(ACTIONS):
            raise BadInput(f"the action of {name} is {action}; accepted: 0 to {len(ACTIONS) - 1}")
        return self._vehicle(node).act(action)

    def _tally(self) -> None:
        for event in self.flight.record().events:
            if event.kind == "visited" and event.node:
                self._visits[event.node] += 1

    def _reward(self, name: str) -> float:
        craft = self.flight.world.fleet[self.flight.setup.mission.node_number[name]]
        cost = mission_cost(craft.distance, self._visits[name], craft.no_fly_entries)
        reward, self._paid[name] = self._paid[name] - cost, cost
        return reward

    def _is_lost(self, name: str) -> bool:
        flight = self.flight
        node = flight.setup.mission.node_number[name]
        return flight.world.fleet[node] not in flight.world.live and not flight.schedule.is_due_back(node, flight.tick)

    def _vehicle(self, node: int) -> PolicyAgent:
        return cast(PolicyAgent, self._crew.harnesses[node].agent)

    def _blank(self) -> Senses:
        mask = (np.arange(len(ACTIONS)) == HOLD).astype(np.int8)
        return Senses(observation=np.zeros(self._agent.shape, np.float32), action_mask=mask)
