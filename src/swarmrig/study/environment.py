"""A PettingZoo parallel environment over the same world, radio and faults as any run."""

from collections.abc import Mapping
from typing import Any, ClassVar, cast

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from swarmrig.api.agent import Decision, Frame, Observation
from swarmrig.api.user_code import reference_to
from swarmrig.errors import BadInput
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.setup import group_strategies
from swarmrig.sim.inproc import LocalNodes, local_channel
from swarmrig.sim.simulation import Simulation
from swarmrig.vehicle.policy import ACTIONS, HOLD, PolicyAgent, Senses

ByName = dict[str, Any]


class SwarmEnv(ParallelEnv):  # type: ignore[misc]
    """A PettingZoo environment whose agents are the vehicles. The mission's rules give their rewards.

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
        own = [name == self._scenario.strategy for name in group_strategies(self._scenario)]
        self.possible_agents = [vehicle.name for vehicle in self._scenario.fleet.members() if own[vehicle.group]]
        """Groups with a strategy of their own fly by themselves."""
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
        self.simulation, self._nodes = Simulation(setup, local_channel(setup)), LocalNodes(setup, self._agent)
        self._names = setup.mission.nodes
        self.agents = list(self.possible_agents)
        self._paid = dict.fromkeys(self.agents, 0.0)
        return self._sense(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, int]) -> tuple[ByName, ByName, ByName, ByName, ByName]:
        simulation, acting = self.simulation, self.agents
        if simulation.outcome is None:
            self._apply(actions)
        rewards = {name: self._reward(name) for name in acting}
        senses = self._sense()
        ended = simulation.outcome in ("complete", "failed", "lost")
        terminations = {name: ended or self._is_lost(name) for name in acting}
        truncations = {name: simulation.outcome == "timeout" and not terminations[name] for name in acting}
        self.agents = [name for name in acting if not terminations[name] and not truncations[name]]
        if not self.agents and simulation.outcome is None:  # the last vehicle died as this tick began
            self._apply({})
        info = {} if self.agents else {"summary": simulation.summary()}
        return senses, rewards, terminations, truncations, dict.fromkeys(acting, info)

    def _sense(self) -> ByName:
        senses = {name: self._blank() for name in self.agents}
        if self.simulation.outcome is None:
            self._turn = turn = self.simulation.observe(self._nodes.rearrange)
            for node, observation, inbox in zip(turn.nodes, turn.observations, turn.inboxes, strict=True):
                if self._names[node] in self._paid:
                    senses[self._names[node]] = self._vehicle(node).sense(observation, inbox)
        return senses

    def _apply(self, actions: Mapping[str, int]) -> None:
        self.simulation.apply([self._decide(*inputs, actions) for inputs in zip(*self._turn[1:], strict=True)])

    def _decide(self, node: int, observation: Observation, inbox: list[Frame], actions: Mapping[str, int]) -> Decision:
        if (name := self._names[node]) not in self._paid:
            return self._nodes.harnesses[node].step(observation, inbox)
        if not 0 <= (action := int(actions.get(name, HOLD))) < len(ACTIONS):
            raise BadInput(f"the action of {name} is {action}; accepted: 0 to {len(ACTIONS) - 1}")
        return self._vehicle(node).act(action)

    def _reward(self, name: str) -> float:
        simulation = self.simulation
        vehicle = simulation.world.fleet[simulation.setup.mission.node_number[name]]
        earned = simulation.mission.reward(simulation.tick, vehicle)
        reward, self._paid[name] = earned - self._paid[name], earned
        return reward

    def _is_lost(self, name: str) -> bool:
        simulation = self.simulation
        node = simulation.setup.mission.node_number[name]
        return simulation.world.fleet[node] not in simulation.world.live and not simulation.schedule.is_due_back(
            node, simulation.tick
        )

    def _vehicle(self, node: int) -> PolicyAgent:
        return cast(PolicyAgent, self._nodes.harnesses[node].agent)

    def _blank(self) -> Senses:
        mask = (np.arange(len(ACTIONS)) == HOLD).astype(np.int8)
        return Senses(observation=np.zeros(self._agent.shape, np.float32), action_mask=mask)
