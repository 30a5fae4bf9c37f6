"""The edge between the rig and an agent's code. Every driver builds, steps and checks agents through here."""

import math
import traceback
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation, Packet
from swarmrig.api.briefing import Briefing
from swarmrig.api.strategies import load_agent
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.navigation.grid import HEADINGS

MAX_PACKETS = 1024
"""In one decision. Far past any radio's budget, it only stops a runaway loop from filling the memory."""

_MOVES = frozenset([None, *HEADINGS])


class _Malformed(Exception):
    """What an agent returned is no decision."""


def agent_class(reference: str, node: str) -> type[Agent]:
    try:
        return load_agent(reference)
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        raise AgentFailure(node, 0, _explain(error)) from error


class Harness:
    """One agent. Whatever goes wrong in its code comes out as an `AgentFailure` with the node and the tick."""

    __slots__ = ("_name", "_nodes", "agent")

    def __init__(self, kind: type[Agent], briefing: Briefing, tick: int = 0) -> None:
        self._name, self._nodes = briefing.name, briefing.mission.node_number
        try:
            self.agent = kind(briefing)
        except BadInput:
            raise  # an agent may refuse its params
        except (Exception, SystemExit) as error:
            raise AgentFailure(self._name, tick, _explain(error)) from error

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        try:
            decision = self.agent.step(observation, inbox)
            # The usual decision passes these few tests; anything else is tidied or refused at leisure.
            if type(decision) is not Decision or type(send := decision.send) not in (list, tuple):
                return self._tidied(decision)
            for packet in send:
                if type(packet) is not Packet or type(packet.payload) is not bytes or packet.to is not None:
                    return self._tidied(decision)
            move = decision.move
            if move is not None and (type(move) is not str or move not in _MOVES):
                return self._tidied(decision)
            if decision.metrics or decision.reported or decision.leader or len(send) > MAX_PACKETS:
                return self._tidied(decision)
            return decision
        except (Exception, SystemExit) as error:
            raise AgentFailure(self._name, observation.tick, _explain(error)) from error

    def belief(self, tick: int) -> Belief | None:
        try:
            belief = self.agent.belief()
            if belief is not None and not isinstance(belief, dict):
                raise _Malformed(f"belief() returned {belief!r:.60}, not a dict or None")
            return belief
        except (Exception, SystemExit) as error:
            raise AgentFailure(self._name, tick, _explain(error)) from error

    def _tidied(self, decision: object) -> Decision:
        if not isinstance(decision, Decision):
            raise _Malformed(f"step() returned {decision!r:.60}, not a Decision")
        if not isinstance(decision.move, str | None) or decision.move not in _MOVES:
            raise _Malformed(f"move is {decision.move!r:.60}; accepted: None, {', '.join(HEADINGS)}")
        if isinstance(decision.send, Packet | bytes):
            raise _Malformed("send takes a list, such as [Packet(payload)]")
        send = [self._packet(packet) for packet in decision.send or ()]
        if len(send) > MAX_PACKETS:
            raise _Malformed(f"send has {len(send)} packets; the limit is {MAX_PACKETS} a tick")
        return Decision(
            None if decision.move is None else HEADINGS[HEADINGS.index(decision.move)],
            send,
            _metrics(decision.metrics) if decision.metrics else None,
            [(int(x), int(y)) for x, y in decision.reported],
            self._node(decision.leader, "leader"),
        )

    def _packet(self, packet: object) -> Packet:
        if not isinstance(packet, Packet):
            raise _Malformed(f"send holds {packet!r:.60}, not a Packet")
        if not isinstance(packet.payload, bytes | bytearray | memoryview):
            raise _Malformed(f"a payload must be bytes, not {type(packet.payload).__name__}")
        return Packet(bytes(packet.payload), self._node(packet.to, "a packet's to"))

    def _node(self, name: str | None, what: str) -> str | None:
        if name is not None and name not in self._nodes:
            raise _Malformed(f"{what} is {name!r:.60}, which names no node")
        return name and str(name)


def _metrics(metrics: Mapping[str, float]) -> dict[str, float]:
    for name, value in metrics.items():
        if not isinstance(name, str) or not isinstance(value, Real) or not math.isfinite(value):
            raise _Malformed(f"metrics maps names to finite numbers, not {name!r:.60} to {value!r:.60}")
    return {name: float(value) for name, value in metrics.items()}


def _explain(error: BaseException) -> str:
    """The agent's own traceback, without the rig's frames above it."""
    if isinstance(error, _Malformed):
        return str(error)
    trace = error.__traceback__
    while trace and Path(trace.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        trace = trace.tb_next
    return "its code raised\n" + "".join(traceback.format_exception(type(error), error, trace)).rstrip()
