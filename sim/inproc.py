"""The `inproc` mode: every agent and the channel in this process, with no sockets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from swarmrig.api.agent import Agent, Belief, Decision
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.mission import GROUND
from swarmrig.broker.radio.channel import Channel, warm_up
from swarmrig.navigation.compiled import accelerate
from swarmrig.scenario.setup import Setup
from swarmrig.sim.backend import Backend
from swarmrig.sim.schedule import NodeChanges
from swarmrig.sim.simulation import TickInputs


class LocalNodes:
    """Every node's agent, in this process."""

    def __init__(self, setup: Setup, vehicle: type[Agent] | None = None) -> None:
        """`vehicle` stands in for the scenario's strategy."""
        accelerate()
        self._setup, self._names, self._vehicle = setup, setup.mission.nodes, vehicle
        self._classes: dict[str, type[Agent]] = {}
        self.harnesses: dict[int, Harness] = {}
        self._believers: set[int] = set()
        self.rearrange(0, NodeChanges(started=range(len(self._names))))

    def rearrange(self, tick: int, changes: NodeChanges) -> None:
        for node in changes.started:
            harness = self.harnesses[node] = self._harness(self._names[node], tick)
            if type(harness.agent).belief is not Agent.belief:
                self._believers.add(node)

    def decide(self, turn: TickInputs) -> Sequence[Decision]:
        _, nodes, observations, inboxes = turn
        return list(map(Harness.step, map(self.harnesses.__getitem__, nodes), observations, inboxes))

    def beliefs(self, turn: TickInputs) -> Mapping[int, Belief]:
        if not self._believers:
            return {}
        beliefs = ((node, self.harnesses[node].belief(turn.tick)) for node in turn.nodes if node in self._believers)
        return {node: belief for node, belief in beliefs if belief is not None}

    def figures(self) -> dict[str, Any]:
        return {}

    def _harness(self, name: str, tick: int) -> Harness:
        setup = self._setup
        reference, patience_s = setup.agent_reference(name), setup.patience_s(name)
        kind: type[Agent] | None
        if self._vehicle and setup.follows_scenario(name):
            kind = self._vehicle
        elif (kind := self._classes.get(reference)) is None:
            kind = self._classes[reference] = agent_class(reference, name, patience_s)
        return Harness(kind, setup.briefing(name, tick), tick, patience_s)


def local_channel(setup: Setup) -> Channel:
    scenario = setup.scenario
    groups, params = [group.radio for group in scenario.fleet.groups], setup.briefing(GROUND).params
    return Channel(
        scenario.radio, setup.mission, scenario.seed, scenario.tick_s, groups, params, scenario.step_timeout_s
    )


@contextmanager
def inproc_backend(setup: Setup, vehicle: type[Agent] | None = None) -> Iterator[Backend]:
    warm_up(setup.scenario.radio)  # or the first tick would take the half second in which Numba starts
    yield Backend(local_channel(setup), LocalNodes(setup, vehicle))
