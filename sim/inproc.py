"""The `inproc` mode: every agent and the channel in this process, with no sockets."""

import signal
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

from swarmrig.api.agent import Agent, Belief, Decision
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.mission import GROUND
from swarmrig.broker.radio.channel import Channel, warm_up
from swarmrig.errors import AgentFailure
from swarmrig.navigation.compiled import accelerate
from swarmrig.scenario.setup import Setup
from swarmrig.sim.backend import Backend
from swarmrig.sim.schedule import NodeChanges
from swarmrig.sim.simulation import TickInputs

_WATCHDOG_S = 0.5


class _Hung(BaseException):
    """Raised inside an agent that has taken too long. It is no `Exception`, so that the agent does not swallow it."""


class LocalNodes:
    def __init__(self, setup: Setup, vehicle: type[Agent] | None = None) -> None:
        """`vehicle` stands in for the scenario's strategy. Nobody is aboard until `board` is called."""
        accelerate()
        self._setup, self._names, self._vehicle = setup, setup.mission.nodes, vehicle
        self._classes: dict[str, type[Agent]] = {}
        self.harnesses: dict[int, Harness] = {}
        self._believers: set[int] = set()
        self._batch: tuple[int, Sequence[int], list[Any]] = (0, (), [])
        """The calls in progress: their tick, their nodes, and the results so far."""
        self._last_seen: tuple[object, int] = (None, 0)
        self._stalled_s = 0.0

    def board(self) -> None:
        self.rearrange(0, NodeChanges(started=range(len(self._names))))

    def rearrange(self, tick: int, changes: NodeChanges) -> None:
        made = self._call(tick, changes.started, (self._harness(self._names[node], tick) for node in changes.started))
        for node, harness in zip(changes.started, made, strict=True):
            self.harnesses[node] = harness
            if type(harness.agent).belief is not Agent.belief:
                self._believers.add(node)

    def decide(self, turn: TickInputs) -> Sequence[Decision]:
        tick, nodes, observations, inboxes = turn
        return self._call(tick, nodes, map(Harness.step, map(self.harnesses.__getitem__, nodes), observations, inboxes))

    def beliefs(self, turn: TickInputs) -> Mapping[int, Belief]:
        if not self._believers:
            return {}
        nodes = [node for node in turn.nodes if node in self._believers]
        beliefs = self._call(turn.tick, nodes, (self.harnesses[node].belief(turn.tick) for node in nodes))
        return {node: belief for node, belief in zip(nodes, beliefs, strict=True) if belief is not None}

    def figures(self) -> dict[str, Any]:
        return {}

    def check_progress(self, _signal: int, _frame: FrameType | None) -> None:
        """The watchdog's signal handler: end a call that is still the one that it saw last time, for too long."""
        batch = _, nodes, results = self._batch
        last_batch, last_count = self._last_seen
        self._last_seen = batch, len(results)
        if batch is not last_batch or len(results) != last_count or len(results) == len(nodes):
            self._stalled_s = 0.0
            return
        self._stalled_s += _WATCHDOG_S
        if self._stalled_s >= self._setup.patience_s(self._names[nodes[len(results)]]):
            raise _Hung

    def _call(self, tick: int, nodes: Sequence[int], calls: Iterator[Any]) -> list[Any]:
        """Results are added one by one, so their count tells the watchdog whose call is running."""
        results: list[Any] = []
        self._batch = tick, nodes, results
        try:
            results.extend(calls)
        except _Hung as hung:
            name = self._names[nodes[len(results)]]
            own_frames = [frame for frame in traceback.extract_tb(hung.__traceback__) if frame.filename != __file__]
            where = "".join(traceback.format_list(own_frames[1:])).rstrip()
            problem = f"it did not return within {self._setup.patience_s(name):g} s (step_timeout_s), and was at"
            raise AgentFailure(name, tick, f"{problem}\n{where}") from None
        finally:
            self._batch = tick, (), []
        return results

    def _harness(self, name: str, tick: int) -> Harness:
        if self._vehicle and name != GROUND:
            return Harness(self._vehicle, self._setup.briefing(name, tick), tick)
        if (reference := self._setup.agent_reference(name)) not in self._classes:
            self._classes[reference] = agent_class(reference, name)
        return Harness(self._classes[reference], self._setup.briefing(name, tick), tick)


def local_channel(setup: Setup) -> Channel:
    scenario = setup.scenario
    return Channel(scenario.radio, setup.mission, scenario.seed, scenario.tick_s)


@contextmanager
def inproc_backend(setup: Setup, vehicle: type[Agent] | None = None) -> Iterator[Backend]:
    warm_up()  # or the first tick would take the half second in which Numba starts
    nodes = LocalNodes(setup, vehicle)
    with _watchdog(nodes):
        nodes.board()
        yield Backend(local_channel(setup), nodes)


@contextmanager
def _watchdog(nodes: LocalNodes) -> Iterator[None]:
    """Python hands signals to the main thread alone, so a run on another thread goes unwatched."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, nodes.check_progress)
    timer = signal.setitimer(signal.ITIMER_REAL, _WATCHDOG_S, _WATCHDOG_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
