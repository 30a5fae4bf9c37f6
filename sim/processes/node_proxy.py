"""One node as the sim sees it. Whatever has happened to it, `advance` gives it the next order that it lacks."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from swarmrig.api.agent import Belief, Decision, Observation
from swarmrig.api.watchdog import overdue
from swarmrig.errors import BadInput
from swarmrig.files.plain import unpack
from swarmrig.node.agent_code import differing_files
from swarmrig.node.control_client import REPEAT_S
from swarmrig.node.main_loop import NodeOptions, NodeReply
from swarmrig.scenario.setup import Setup
from swarmrig.sim.processes.control_server import ClientSlot, ControlServer
from swarmrig.sim.processes.remote_channel import RemoteChannel

_GRACE_S = 3.0  # a node's own deadlines say more than the sim's can, so they get to pass first


class NodePolicy(NamedTuple):
    """The settings that hold for every node of a run."""

    lockstep: bool
    with_beliefs: bool
    away_s: float
    """How long a node on another host may be out of reach."""


class NodeProxy(ClientSlot):
    """The sim's stand-in for one node's process."""

    def __init__(
        self, name: str, setup: Setup, server: ControlServer, channel: RemoteChannel, rules: NodePolicy
    ) -> None:
        super().__init__(name, is_remote=name in setup.scenario.fleet.all_external)
        self._setup, self._server, self._channel, self._rules = setup, server, channel, rules
        self._patience_s = setup.patience_s(name)
        self._slack_s = rules.away_s if self.is_remote else _GRACE_S
        self.is_alive = self._is_briefed = self.is_subscribed = False
        self.arrivals = self.batches_missed = 0
        self.turn: tuple[Observation, Sequence[bytes]] | None = None
        """What it has yet to answer: an observation, and the fingerprints of the batches due to it."""
        self.answer: NodeReply | None = None
        self.belief: Belief | None = None

    @property
    def is_ready(self) -> bool:
        return self._is_briefed and (self.is_subscribed or not self._channel.broker_up)

    def begin_life(self) -> None:
        self.is_alive, self._born = True, self._server.tick
        self.advance()

    def end_life(self) -> None:
        self.is_alive = self._is_briefed = self.is_subscribed = self.is_frozen = False
        self.order = self.turn = self.answer = None

    def on_arrival(self) -> None:
        if self.is_remote and self._is_briefed:
            self._born = self._server.tick  # it has rebooted
        self.arrivals += 1
        self._is_briefed = self.is_subscribed = False
        if not self._rules.lockstep:
            self.turn = None
        self.advance()

    def lose_broker(self) -> None:
        """In `realtime`, a batch that it has published or is about to may have gone down with the broker."""
        self.is_subscribed, self._may_have_posted = False, False

    def on_repeat(self) -> None:
        if self.turn and self._rules.lockstep:
            self._channel.repeat(self.name)

    def silence(self, patience_s: float) -> str:
        return f"it was out of reach for {patience_s:g} s" if self.is_remote else overdue(self._patience_s)

    def advance(self) -> None:
        if self.order or self.is_frozen or not (self.is_present and self.is_alive):
            return
        ask, rules, channel = self._server.ask, self._rules, self._channel
        if not self._is_briefed:
            wait_s = REPEAT_S if self.is_remote else channel.transit_s
            reference = self._setup.agent_reference(self.name)
            terms = NodeOptions(reference, self._born, self._patience_s, wait_s, rules.lockstep, rules.with_beliefs)
            briefing = json.dumps(self._setup.briefing(self.name, self._born).to_plain())  # params may hold huge ints
            ask(
                self, ("brief", briefing, terms), self._on_briefed, self._patience_s + channel.connect_s + self._slack_s
            )
        elif channel.broker_up and not self.is_subscribed:
            ask(self, ("connect", channel.connect_s), self._on_subscribed, 2 * channel.connect_s + self._slack_s)
        elif self.turn:
            order, self._may_have_posted = ("turn", *self.turn, channel.broker_up), True
            ask(self, order, self._on_answer, self._patience_s + channel.transit_s + self._slack_s)

    def take_decision(self) -> Decision:
        """From its answer. Its batch is noted for the radio."""
        assert self.answer
        (plain, _, missed, posted), self.answer = self.answer, None
        decision = Decision.from_plain(plain)
        self.batches_missed += missed
        if posted and self._may_have_posted:
            self._channel.posted.append((self.name, posted))
        elif decision.send and self._channel.broker_up:
            self.batches_missed, decision.send = self.batches_missed + 1, ()
        return decision

    def _on_briefed(self, marks: Mapping[str, str]) -> None:
        if files := differing_files(self._setup.agent_reference(self.name), marks):
            raise BadInput(f"{self.name}'s copy of {files[0]} differs from this host's; make its bundle again")
        self._is_briefed, self.belief = True, None
        self.advance()

    def _on_subscribed(self, _: None) -> None:
        self.is_subscribed = True
        self.advance()

    def _on_answer(self, fields: Sequence[Any]) -> None:
        self.turn, self.answer = None, NodeReply._make(fields)
        if self.answer.belief:
            self.belief = unpack(self.answer.belief)
        self.advance()
