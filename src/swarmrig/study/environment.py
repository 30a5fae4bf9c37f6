"""A PettingZoo parallel environment over the same world, radio and faults as any run."""

import math
from collections.abc import Iterable, Mapping
from random import Random, SystemRandom
from typing import Any, ClassVar, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from swarmrig.api.user_code import reference_to
from swarmrig.errors import BadInput
from swarmrig.recording.record import Status
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.sim.inproc import LocalNodes, local_channel
from swarmrig.sim.simulation import Simulation
from swarmrig.streams import stream
from swarmrig.study.world_state import picture_of, state_of
from swarmrig.vehicle.policy import ACTIONS, HOLD, Action, PolicyAgent, Senses

ByName = dict[str, Any]
_TRAINING_SEEDS = 2**62 + 2**32, 2**63
"""Above any seed that a study can fly, so that no policy is tested on a world that it was trained on."""
_EPISODE = "simulation", "_nodes", "_turn"


class SwarmEnv(ParallelEnv):  # type: ignore[misc]
    """A PettingZoo environment whose agents are the vehicles. The mission's rules give their rewards.

    A vehicle that is frozen, or dead and due back, stays among the agents with blank senses. One that is lost for good
    is terminated, as all are when the mission ends; running out of ticks truncates.
    """

    metadata: ClassVar[ByName] = {"name": "swarmrig_v1", "render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(
        self,
        scenario: ScenarioSource = "standard",
        overrides: Mapping[str, Any] | None = None,
        agent: type[PolicyAgent] = PolicyAgent,
        *,
        faults: Iterable[str] = (),
        continuous: bool = False,
        mask_in_info: bool = False,
        render_mode: str | None = None,
    ) -> None:
        """With `mask_in_info` an observation is a bare array, as most wrappers need, and its mask is in the info."""
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise BadInput(f"render_mode is {render_mode}; accepted: None, rgb_array")
        self._scenario = load_scenario(scenario, {**(overrides or {}), "strategy": reference_to(agent)}, faults)
        self._agent, self._continuous, self._mask_in_info = agent, continuous, mask_in_info
        self.render_mode = render_mode
        self._worlds: Random | None = None
        self._seed: int | None = None
        self._actions: list[dict[str, Action]] = []
        setup = prepare(self._scenario)
        self._numbers = {name: node for node, name in enumerate(setup.mission.nodes) if setup.follows_scenario(name)}
        self.possible_agents = list(self._numbers)
        """Groups with a strategy of their own fly by themselves."""
        self.agents: list[str] = []
        self.observation_spaces = {name: self._observation_space() for name in self.possible_agents}
        self.action_spaces = {
            name: spaces.Box(-1, 1, (2,), np.float32) if continuous else spaces.Discrete(len(ACTIONS))
            for name in self.possible_agents
        }
        size = 5 * len(setup.mission.fleet) + 2 * setup.mission.airspace.free.size
        self.state_space = spaces.Box(-np.inf, np.inf, (size,), np.float32)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ByName | None = None) -> tuple[ByName, ByName]:
        """Flies the scenario with this seed, which also decides the worlds of later calls that give none."""
        if seed is not None:
            self._worlds = stream(int(seed), "training worlds")
        senses = self._begin(
            (self._worlds or SystemRandom()).randrange(*_TRAINING_SEEDS) if seed is None else int(seed)
        )
        return self._told(senses, {"seed": self._seed})

    def step(self, actions: Mapping[str, Any]) -> tuple[ByName, ByName, ByName, ByName, ByName]:
        if self._seed is None:
            raise BadInput("call reset() before step()")
        simulation, acting = self.simulation, self.agents
        self._actions.append({name: self._checked(name, actions[name]) for name in acting if name in actions})
        if simulation.outcome is None:
            self._apply(self._actions[-1])
        rewards, senses = self._rewards(), self._sense()
        has_ended, statuses = simulation.outcome not in (None, "timeout"), simulation.world.statuses
        terminations = dict.fromkeys(acting, has_ended)
        if Status.DEAD in statuses and not has_ended:
            dead = ((name, node) for name, node in self._numbers.items() if statuses[node] == Status.DEAD)
            back = simulation.schedule.is_due_back
            terminations |= {name: not back(node, simulation.tick) for name, node in dead if name in terminations}
        truncations = {name: simulation.outcome == "timeout" and not ended for name, ended in terminations.items()}
        self.agents = [] if simulation.outcome else [name for name in acting if not terminations[name]]
        if not self.agents and simulation.outcome is None:  # the last vehicle died as this tick began
            self._apply({})
        observations, infos = self._told(senses, {} if self.agents else {"summary": simulation.summary()})
        return observations, rewards, terminations, truncations, infos

    def state(self) -> NDArray[np.float32]:
        return state_of(self.simulation)

    def render(self) -> NDArray[np.uint8] | None:
        return picture_of(self.simulation) if self.render_mode else None

    def __getstate__(self) -> ByName:
        """Runs repeat, so an episode under way is saved as its seed and its actions."""
        return {name: value for name, value in vars(self).items() if name not in _EPISODE}

    def __setstate__(self, state: ByName) -> None:
        self.__dict__.update(state)
        if self._seed is not None:
            self._begin(self._seed)
            for actions in state["_actions"]:
                self.step(actions)

    def _observation_space(self) -> Any:
        bounds = (0, 1) if self._agent.features is PolicyAgent.features else (-np.inf, np.inf)
        box = spaces.Box(*bounds, self._agent.shape, np.float32)
        return box if self._mask_in_info else spaces.Dict(observation=box, action_mask=spaces.MultiBinary(len(ACTIONS)))

    def _begin(self, seed: int) -> dict[str, Senses]:
        setup = prepare(load_scenario(self._scenario, {"seed": seed}))
        self.simulation, self._nodes = Simulation(setup, local_channel(setup)), LocalNodes(setup, self._agent)
        self._seed, self._actions, self._names = seed, [], setup.mission.nodes
        self.agents = list(self.possible_agents)
        self._paid = dict.fromkeys(self.agents, 0.0)
        return self._sense()

    def _sense(self) -> dict[str, Senses]:
        senses, names, harnesses = {}, self._names, self._nodes.harnesses
        if self.simulation.outcome is None:
            self._turn = self.simulation.observe(self._nodes.rearrange)
            for node, observation, inbox in zip(*self._turn[1:], strict=True):
                if names[node] in self._numbers:
                    senses[names[node]] = cast(PolicyAgent, harnesses[node].agent).sense(observation, inbox)
        return {name: senses.get(name) or self._blank() for name in self.agents}

    def _told(self, senses: Mapping[str, Senses], info: ByName) -> tuple[ByName, ByName]:
        if not self._mask_in_info:
            return dict(senses), {name: info.copy() for name in senses}
        infos = {name: {**info, "action_mask": own["action_mask"]} for name, own in senses.items()}
        return {name: own["observation"] for name, own in senses.items()}, infos

    def _checked(self, name: str, action: Any) -> Action:
        if not self._continuous:
            if not 0 <= (number := int(action)) < len(ACTIONS):
                raise BadInput(f"the action of {name} is {number}; accepted: 0 to {len(ACTIONS) - 1}")
            return number
        push = np.asarray(action, float).ravel().tolist()
        if len(push) != 2 or not math.isfinite(sum(push)):
            raise BadInput(f"the action of {name} is {push!r:.60}; accepted: east and north, each from -1 to 1")
        return [min(max(part, -1.0), 1.0) for part in push]

    def _apply(self, actions: Mapping[str, Action]) -> None:
        decisions = []
        for node, observation, inbox in zip(*self._turn[1:], strict=True):
            harness, name = self._nodes.harnesses[node], self._names[node]
            if name in self._numbers:
                decisions.append(cast(PolicyAgent, harness.agent).act(actions.get(name, HOLD)))
            else:
                decisions.append(harness.step(observation, inbox))
        self.simulation.apply(decisions)

    def _rewards(self) -> dict[str, float]:
        simulation, rewards = self.simulation, {}
        for name in self.agents:
            earned = simulation.mission.reward(simulation.tick, simulation.world.fleet[self._numbers[name]])
            rewards[name], self._paid[name] = earned - self._paid[name], earned
        return rewards

    def _blank(self) -> Senses:
        mask = (np.arange(len(ACTIONS)) == HOLD).astype(np.int8)
        return Senses(observation=np.zeros(self._agent.shape, np.float32), action_mask=mask)
