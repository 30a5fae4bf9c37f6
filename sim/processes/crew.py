"""The crew of `lockstep`: a process for each node, real signals for its faults, and a barrier in every tick."""

import json
import signal
import time
from collections.abc import Mapping, Sequence
from typing import Any

from swarmrig.core.agent import Belief, Decision
from swarmrig.core.fields import LAYERS
from swarmrig.core.mission import GROUND, Mission
from swarmrig.core.strategies import SILENT
from swarmrig.formats.setup import Setup
from swarmrig.link.wire import RADIO
from swarmrig.sim.flight import Turn
from swarmrig.sim.processes.air import RemoteAir
from swarmrig.sim.processes.brokerage import Broker
from swarmrig.sim.processes.member import Member, Rules
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.sim.processes.switchboard import Switchboard
from swarmrig.sim.schedule import Changes

_NODE = "swarmrig.sim.processes.local_node"
_FAREWELL_S = 5.0
_PLAIN_SEARCH_STATES = 1_500_000  # about two seconds of plain Python's search, where Numba takes one to load
_SHARED_SEARCH_STATES = 30_000_000  # 240 MB of distances


class LockstepCrew:
    def __init__(
        self, setup: Setup, supervisor: Supervisor, board: Switchboard, broker: Broker, air: RemoteAir, rules: Rules
    ) -> None:
        self._setup, self._supervisor, self._board, self._broker, self._air = setup, supervisor, board, broker, air
        self._rules = rules
        self.members = [Member(name, setup, board, air, rules) for name in setup.mission.nodes]
        self._is_map_big = _search_states(setup.mission) > _PLAIN_SEARCH_STATES

    def board(self, join_s: float) -> None:
        """Start everything, the slowest first, and wait until all have subscribed: `join_s` for remote ones."""
        supervisor, board, (*vehicles, ground) = self._supervisor, self._board, self.members
        supervisor.preload(_NODE)
        self._broker.start()
        if self._is_map_big:
            supervisor.prepare(f"{_NODE}:load_compiled_search")
        arguments = board.address, board.reserve(self._air), self._broker.access(RADIO)
        supervisor.start(RADIO, "swarmrig radio", "swarmrig.broker.radio_process:main", *arguments)
        self._start(ground)
        if (reference := self._setup.agent_reference(vehicles[0].name)).startswith("swarmrig."):
            supervisor.preload(reference.partition(":")[0])
        if len(vehicles) > 2 and 0 < _search_states(self._setup.mission) <= _SHARED_SEARCH_STATES:
            supervisor.prepare(f"{_NODE}:learn_the_map", json.dumps(self._setup.briefing(vehicles[0].name).to_plain()))
        for member in vehicles:
            self._start(member)
        self._subscribe_all()
        board.wait(lambda: all(member.is_ready or member.is_remote for member in self.members))
        board.wait(lambda: all(member.is_ready for member in self.members), time.monotonic() + join_s)
        if self._rules.lockstep and (absent := [member.name for member in self.members if not member.is_ready]):
            raise board.failure(absent[0], f"it did not join within {join_s:g} s (--wait)")

    def rearrange(self, tick: int, changes: Changes) -> None:
        self._board.tick, members = tick, self.members
        self._kill([members[node] for node in changes.killed])
        if changes.broker_up is False:
            self._broker.kill()
            self._air.broker_up = False
            for member in members:
                member.lose_broker()
        elif changes.broker_up:
            self._broker.start()
            self._subscribe_all()
        for node in changes.thawed:
            self._set_frozen(members[node], False)
        for node in changes.started:
            self._start(members[node])
        self._settle()
        for node in changes.frozen:
            self._set_frozen(members[node], True)

    def decide(self, turn: Turn) -> Sequence[Decision]:
        members, due = [self.members[node] for node in turn.nodes], self._air.due
        for member, observation in zip(members, turn.observations, strict=True):
            member.turn = observation, (due[member.name],) if member.name in due else ()
            member.advance()
        for member in members:
            while member.answer is None:
                self._board.pump()
        self._air.posted = []
        return [member.take_decision() for member in members]

    def beliefs(self, turn: Turn) -> Mapping[int, Belief]:
        return {node: belief for node in turn.nodes if (belief := self.members[node].belief) is not None}

    def figures(self) -> dict[str, Any]:
        reboots = sum(max(member.arrivals - 1, 0) for member in self.members if member.is_remote)
        return {"broker": self._broker.name} | ({"external_reboots": reboots} if reboots else {})

    def dismiss(self) -> None:
        """A user's agent may have files to flush, so it gets to exit as a program does. The rest are simply killed."""
        self._board.see_off([member for member in self.members if member.is_remote and member.is_present], _FAREWELL_S)
        leaving = [
            member
            for member in self.members
            if not member.is_remote and not self._setup.agent_reference(member.name).startswith("swarmrig.")
        ]
        for member in leaving:
            self._board.dismiss(member)
        idle = [member.name for member in leaving if member.is_present and not (member.order or member.is_frozen)]
        self._supervisor.wait_for(idle, _FAREWELL_S)

    def _start(self, member: Member) -> None:
        if not member.is_remote:
            name, board = member.name, self._board
            compiled = self._is_map_big or (name == GROUND and self._setup.agent_reference(name) != SILENT)
            arguments = name, board.address, board.reserve(member), self._broker.access(name), compiled
            self._supervisor.start(name, f"swarmrig node {name}", f"{_NODE}:main", *arguments)
        member.begin_life()

    def _kill(self, members: Sequence[Member]) -> None:
        """No signal reaches another host: a node there gets no more turns, and a new agent when it is due back."""
        local = [member for member in members if not member.is_remote]
        self._supervisor.kill([member.name for member in local])
        for member in members:
            member.end_life()
        for member in local:
            self._board.vacate(member)

    def _set_frozen(self, member: Member, is_frozen: bool) -> None:
        if not member.is_remote:
            self._supervisor.send_signal(member.name, signal.SIGSTOP if is_frozen else signal.SIGCONT)
        member.is_frozen, member.is_subscribed = is_frozen, False  # a broker drops a client that is silent for long
        member.advance()

    def _subscribe_all(self) -> None:
        self._broker.wait_until_up(self._board.pump)
        self._air.broker_up = True
        for member in self.members:
            member.is_subscribed = False
            member.advance()
        self._air.connect()

    def _settle(self) -> None:
        """Nothing is delivered until everyone who should be there has subscribed."""
        for member in self.members:
            while member.is_alive and not member.is_frozen and not member.is_ready:
                self._board.pump()


def _search_states(mission: Mission) -> int:
    """What a vehicle would search to learn the way to every area."""
    layers = max(LAYERS[vehicle.motion] for vehicle in mission.fleet)
    return mission.size[0] * mission.size[1] * layers * len(mission.areas)
