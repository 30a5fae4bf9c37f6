"""The nodes of `lockstep`: a process for each node, real signals for its faults, and a barrier in every tick."""

import json
import signal
import time
from collections.abc import Mapping, Sequence
from typing import Any

from swarmrig.api.agent import Belief, Decision
from swarmrig.api.mission import GROUND, Mission
from swarmrig.api.registry import SILENT
from swarmrig.api.user_code import is_built_in
from swarmrig.navigation.distance_fields import LAYERS
from swarmrig.node.wire import RADIO
from swarmrig.scenario.setup import Setup
from swarmrig.sim.processes.brokers import Broker
from swarmrig.sim.processes.control_server import ControlServer
from swarmrig.sim.processes.node_proxy import NodePolicy, NodeProxy
from swarmrig.sim.processes.remote_channel import RemoteChannel
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.sim.schedule import NodeChanges
from swarmrig.sim.simulation import TickInputs

_NODE = "swarmrig.sim.processes.local_node"
_FAREWELL_S = 5.0
_PLAIN_SEARCH_STATES = 1_500_000  # about two seconds of plain Python's search, where Numba takes one to load
_SHARED_SEARCH_STATES = 30_000_000  # 240 MB of distances


class LockstepNodes:
    """The nodes as processes, with a barrier in every tick."""

    def __init__(
        self,
        setup: Setup,
        supervisor: Supervisor,
        server: ControlServer,
        broker: Broker,
        channel: RemoteChannel,
        rules: NodePolicy,
    ) -> None:
        self._setup, self._supervisor, self._server = setup, supervisor, server
        self._broker, self._channel, self._rules = broker, channel, rules
        self.proxies = [NodeProxy(name, setup, server, channel, rules) for name in setup.mission.nodes]
        self._is_map_big = _search_states(setup.mission) > _PLAIN_SEARCH_STATES

    def start(self, join_s: float) -> None:
        """Start everything, the slowest first, and wait until all have subscribed: `join_s` for remote ones."""
        supervisor, server, (*vehicles, ground) = self._supervisor, self._server, self.proxies
        supervisor.preload(_NODE)
        self._broker.start()
        if self._is_map_big:
            supervisor.prepare(f"{_NODE}:load_compiled_search")
        arguments = server.address, server.reserve(self._channel), self._broker.access(RADIO)
        supervisor.start(RADIO, "swarmrig radio", "swarmrig.broker.radio.process:main", *arguments)
        self._start(ground)
        for reference in filter(is_built_in, {self._setup.agent_reference(proxy.name) for proxy in vehicles}):
            supervisor.preload(reference.partition(":")[0])
        if len(vehicles) > 2 and 0 < _search_states(self._setup.mission) <= _SHARED_SEARCH_STATES:
            supervisor.prepare(f"{_NODE}:learn_the_map", json.dumps(self._setup.briefing(vehicles[0].name).to_plain()))
        for proxy in vehicles:
            self._start(proxy)
        self._subscribe_all()
        server.wait(lambda: all(proxy.is_ready or proxy.is_remote for proxy in self.proxies))
        server.wait(lambda: all(proxy.is_ready for proxy in self.proxies), time.monotonic() + join_s)
        if self._rules.lockstep and (absent := [proxy.name for proxy in self.proxies if not proxy.is_ready]):
            raise server.failure(absent[0], f"it did not join within {join_s:g} s (--wait)")

    def rearrange(self, tick: int, changes: NodeChanges) -> None:
        self._server.tick, proxies = tick, self.proxies
        self._kill([proxies[node] for node in changes.killed])
        if changes.broker_up is False:
            self._broker.kill()
            self._channel.broker_up = False
            for proxy in proxies:
                proxy.lose_broker()
        elif changes.broker_up:
            self._broker.start()
            self._subscribe_all()
        for node in changes.thawed:
            self._set_frozen(proxies[node], False)
        for node in changes.started:
            self._start(proxies[node])
        self._settle()
        for node in changes.frozen:
            self._set_frozen(proxies[node], True)

    def decide(self, turn: TickInputs) -> Sequence[Decision]:
        proxies, due = [self.proxies[node] for node in turn.nodes], self._channel.due
        for proxy, observation in zip(proxies, turn.observations, strict=True):
            proxy.turn = observation, (due[proxy.name],) if proxy.name in due else ()
            proxy.advance()
        for proxy in proxies:
            while proxy.answer is None:
                self._server.pump()
        self._channel.posted = []
        return [proxy.take_decision() for proxy in proxies]

    def beliefs(self, turn: TickInputs) -> Mapping[int, Belief]:
        return {node: belief for node in turn.nodes if (belief := self.proxies[node].belief) is not None}

    def figures(self) -> dict[str, Any]:
        reboots = sum(max(proxy.arrivals - 1, 0) for proxy in self.proxies if proxy.is_remote)
        return {"broker": self._broker.name} | ({"external_reboots": reboots} if reboots else {})

    def dismiss(self) -> None:
        """A user's agent may have files to flush, so it gets to exit as a program does. The rest are simply killed."""
        self._server.see_off([proxy for proxy in self.proxies if proxy.is_remote and proxy.is_present], _FAREWELL_S)
        leaving = [
            proxy
            for proxy in self.proxies
            if not proxy.is_remote and not is_built_in(self._setup.agent_reference(proxy.name))
        ]
        for proxy in leaving:
            self._server.dismiss(proxy)
        idle = [proxy.name for proxy in leaving if proxy.is_present and not (proxy.order or proxy.is_frozen)]
        self._supervisor.wait_for(idle, _FAREWELL_S)

    def _start(self, proxy: NodeProxy) -> None:
        if not proxy.is_remote:
            name, server = proxy.name, self._server
            compiled = self._is_map_big or (name == GROUND and self._setup.agent_reference(name) != SILENT)
            arguments = name, server.address, server.reserve(proxy), self._broker.access(name), compiled
            self._supervisor.start(name, f"swarmrig node {name}", f"{_NODE}:main", *arguments)
        proxy.begin_life()

    def _kill(self, proxies: Sequence[NodeProxy]) -> None:
        """No signal reaches another host: a node there gets no more turns, and a new agent when it is due back."""
        local = [proxy for proxy in proxies if not proxy.is_remote]
        self._supervisor.kill([proxy.name for proxy in local])
        for proxy in proxies:
            proxy.end_life()
        for proxy in local:
            self._server.vacate(proxy)

    def _set_frozen(self, proxy: NodeProxy, is_frozen: bool) -> None:
        if not proxy.is_remote:
            self._supervisor.send_signal(proxy.name, signal.SIGSTOP if is_frozen else signal.SIGCONT)
        proxy.is_frozen, proxy.is_subscribed = is_frozen, False  # a broker drops a client that is silent for long
        proxy.advance()

    def _subscribe_all(self) -> None:
        self._broker.wait_until_up(self._server.pump)
        self._channel.broker_up = True
        for proxy in self.proxies:
            proxy.is_subscribed = False
            proxy.advance()
        self._channel.connect()

    def _settle(self) -> None:
        """Nothing is delivered until everyone who should be there has subscribed."""
        for proxy in self.proxies:
            while proxy.is_alive and not proxy.is_frozen and not proxy.is_ready:
                self._server.pump()


def _search_states(mission: Mission) -> int:
    """What a vehicle would search to learn the way to every area."""
    layers = max(LAYERS[vehicle.motion] for vehicle in mission.fleet)
    return mission.size[0] * mission.size[1] * layers * len(mission.areas)
