"""An agent behind a guard. Every driver builds, steps and checks agents through here."""

import math
from collections.abc import Mapping, Sequence, Sized
from numbers import Real
from typing import Any

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation, Packet
from swarmrig.api.briefing import Briefing
from swarmrig.api.guard import CAUGHT, Guard, Malformed
from swarmrig.files.plain import pack, unpack
from swarmrig.navigation.grid import HEADINGS

MAX_PACKETS = 1024
"""In one decision. Far past any radio's budget, it only stops a runaway loop from filling the memory."""
MAX_WAYPOINTS = 20_000

_FARTHEST = 1e9
_MOVES = frozenset([None, *HEADINGS])
_LISTS = frozenset([list, tuple])


def agent_class(reference: str, node: str, patience_s: float = math.inf) -> type[Agent]:
    return Guard(node, patience_s).load(reference, Agent)


class Harness(Guard):
    """One agent, whose decisions are checked before anything acts on them."""

    __slots__ = ("_is_on_grid", "_nodes", "_path", "agent")

    def __init__(self, kind: type[Agent], briefing: Briefing, tick: int = 0, patience_s: float = math.inf) -> None:
        super().__init__(briefing.name, patience_s)
        self._nodes, self._is_on_grid = briefing.mission.node_number, briefing.airframe is None
        self._path: tuple[tuple[float, ...], ...] = ()
        self.agent = self.call(tick, kind, briefing, may_refuse=True)

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        """`call` is written out here, as this is the rig's hottest path."""
        if self.beats:
            return self.call(observation.tick, lambda: self._tidied(self.agent.step(observation, inbox)))
        try:
            decision = self.agent.step(observation, inbox)
            # The usual decision passes these few tests; anything else is tidied or refused at leisure.
            if type(decision) is not Decision or type(send := decision.send) not in _LISTS:
                return self._tidied(decision)
            for packet in send:
                if type(packet) is not Packet or type(packet.payload) is not bytes or packet.to is not None:
                    return self._tidied(decision)
            move = decision.move
            if move is not None and (type(move) is not str or move not in _MOVES):
                return self._tidied(decision)
            return self._tidied(decision) if decision.has_extras() or len(send) > MAX_PACKETS else decision
        except CAUGHT as error:
            raise self.failure(observation.tick, error) from error

    def belief(self, tick: int) -> Belief | None:
        return self.call(tick, self._belief)

    def _belief(self) -> Belief | None:
        belief = self.agent.belief()
        if belief is not None and not isinstance(belief, dict):
            raise Malformed(f"belief() returned {belief!r:.60}, not a dict or None")
        return belief

    def _tidied(self, decision: object) -> Decision:
        if not isinstance(decision, Decision):
            raise Malformed(f"step() returned {decision!r:.60}, not a Decision")
        if not isinstance(decision.move, str | None) or decision.move not in _MOVES:
            raise Malformed(f"move is {decision.move!r:.60}; accepted: None, {', '.join(HEADINGS)}")
        if isinstance(decision.send, Packet | bytes):
            raise Malformed("send takes a list, such as [Packet(payload)]")
        send = [self._packet(packet) for packet in decision.send or ()]
        if len(send) > MAX_PACKETS:
            raise Malformed(f"send has {len(send)} packets; the limit is {MAX_PACKETS} a tick")
        return Decision(
            None if decision.move is None else HEADINGS[HEADINGS.index(decision.move)],
            send,
            _metrics(decision.metrics) if decision.metrics else None,
            [(int(x), int(y)) for x, y in decision.reported or ()],
            self._node(decision.leader, "leader"),
            None if decision.report is None else unpack(pack(decision.report)),
            *self._flight(decision),
        )

    def _flight(self, decision: Decision) -> tuple[Any, Any]:
        """Its path and its velocity."""
        path, velocity = decision.path_m, decision.velocity_mps
        if path is not None and not isinstance(path, Sized):
            raise Malformed(f"path_m is {path!r:.60}, not a list of positions")
        if velocity is None and (path is None or not len(path)):
            return None, None
        if self._is_on_grid:
            raise Malformed('path_m and velocity_mps need a real airframe, such as fleet.airframe = "quadcopter"')
        if decision.move is not None or (path is not None and velocity is not None):
            raise Malformed("a decision takes one of move, path_m and velocity_mps")
        if path is None:
            return None, _vector(velocity, "velocity_mps")
        if len(path) > MAX_WAYPOINTS:
            raise Malformed(f"path_m has {len(path):,} positions; the limit is {MAX_WAYPOINTS:,}")
        self._path = self._path[-len(path) :]  # most often it is the last path, or what is left of that
        if set(map(type, path)) != {tuple} or tuple(path) != self._path:
            self._path = tuple(_vector(point, "a position in path_m") for point in path)
        return self._path, None

    def _packet(self, packet: object) -> Packet:
        if not isinstance(packet, Packet):
            raise Malformed(f"send holds {packet!r:.60}, not a Packet")
        if not isinstance(packet.payload, bytes | bytearray | memoryview):
            raise Malformed(f"a payload must be bytes, not {type(packet.payload).__name__}")
        return Packet(bytes(packet.payload), self._node(packet.to, "a packet's to"))

    def _node(self, name: str | None, what: str) -> str | None:
        if name is not None and name not in self._nodes:
            raise Malformed(f"{what} is {name!r:.60}, which names no node")
        return name and str(name)


def _vector(given: Any, what: str) -> tuple[float, ...]:
    is_sound = isinstance(given, Sized) and len(given) in (2, 3) and not isinstance(given, bytes)
    if not (is_sound and all(isinstance(part, float | Real) and abs(float(part)) < _FARTHEST for part in given)):
        raise Malformed(f"{what} is {given!r:.60}; accepted: finite numbers for east, north and perhaps up")
    return tuple(map(float, given))


def _metrics(metrics: Mapping[str, float]) -> dict[str, float]:
    for name, value in metrics.items():
        if not isinstance(name, str) or not isinstance(value, Real) or not math.isfinite(value):
            raise Malformed(f"metrics maps names to finite numbers, not {name!r:.60} to {value!r:.60}")
    return {name: float(value) for name, value in metrics.items()}
