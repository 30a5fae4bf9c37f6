"""A node's main loop, the same in a local process and on a board: observations in, moves out, frames by the broker."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from swarmrig.api.agent import Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.watchdog import Watchdog
from swarmrig.caches import release_now_and_then
from swarmrig.errors import AgentFailure
from swarmrig.files.plain import pack, unpack
from swarmrig.node.agent_code import code_marks, own_reference
from swarmrig.node.control_client import ControlClient
from swarmrig.node.mailbox import Mailbox
from swarmrig.node.mqtt_client import BrokerAccess, MqttClient, Undelivered
from swarmrig.node.wire import fingerprint

_log = logging.getLogger("swarmrig")


class NodeOptions(NamedTuple):
    """How a node is to run. The agent sees none of this."""

    reference: str
    tick: int
    patience_s: float
    wait_s: float
    """How long a batch may take through the broker."""
    lockstep: bool
    with_beliefs: bool


class NodeReply(NamedTuple):
    """A node's reply to a turn."""

    decision: Sequence[Any]
    """As `Decision.to_plain` gives it."""
    belief: bytes | None
    """Packed, and None if it has not changed."""
    missed: int
    """In `realtime`, how many of the batches due did not come."""
    posted: bytes | None = None
    """The fingerprint of the batch that it published."""


class Node:
    """One agent as a process, which does as the sim says."""

    def __init__(self, name: str, control: ControlClient, access: BrokerAccess, own_copy: Path | None = None) -> None:
        """`own_copy` stands in for the agent's file on the sim's host."""
        self._name, self._control, self._access, self._own_copy = name, control, access, own_copy
        self._mqtt: MqttClient | None = None

    async def serve(self) -> None:
        try:
            with Watchdog(self._on_hang):
                await self._control.serve({"brief": self._brief, "connect": self._connect, "turn": self._turn})
        finally:
            vars(self).pop("_harness", None)  # left to the cycle collector, an agent's open files can lose their ends
            if self._mqtt:
                await self._mqtt.close()

    async def _brief(self, briefing: str, options: Sequence[Any]) -> dict[str, str]:
        """From another host, the reply lets the sim check that the agent's code is the same as its own."""
        self._options = NodeOptions(*options)
        self._tick, self._belief = self._options.tick, pack(None)
        self._answer: NodeReply | None = None
        self._mailbox = Mailbox([self._name] if self._options.lockstep and not self._control.is_remote else [])
        own = Briefing.from_plain(json.loads(briefing))
        reference = own_reference(self._options.reference, self._name, self._own_copy)
        patience_s = self._options.patience_s
        self._harness = Harness(agent_class(reference, self._name, patience_s), own, self._tick, patience_s)
        _log.info("%s joined in tick %d, flying %s", self._name, self._tick, reference)
        return code_marks(reference) if self._control.is_remote else {}

    async def _connect(self, wait_s: float) -> None:
        """Afresh, as a connection to a broker that has since been killed can still look sound."""
        if self._mqtt:
            await self._mqtt.close()
        self._mqtt = MqttClient(self._access, self._name, self._mailbox.put)
        try:
            await self._mqtt.connected(wait_s)
        except Undelivered:
            if self._options.lockstep or self._control.is_remote:  # else a fault has killed the broker meanwhile
                raise

    async def _turn(self, fields: Sequence[Any], due: Sequence[bytes], broker_up: bool) -> NodeReply:
        options = self._options
        if self._mqtt and not broker_up:
            await self._mqtt.close()  # no use in dialling until the sim says that it is back
        if self._answer is None or self._tick != fields[0]:  # else a link failed after the step, and this is a retry
            batches = await self._mailbox.collect([(self._name, each) for each in due], options.wait_s)
            if (missed := len(due) - len(batches)) and options.lockstep:
                raise Undelivered(f"the radio's batch did not come through the broker within {options.wait_s:g} s")
            inbox = [Frame(*frame) for batch in batches.values() for frame in unpack(batch)[1]]
            self._answer = self._step(Observation.from_plain(fields), inbox, missed)
        answer = self._answer
        if not ((packets := answer.decision[1]) and broker_up and self._mqtt):
            return answer
        batch = pack((self._tick, packets))
        try:
            await self._mqtt.publish(batch, options.wait_s, acknowledged=self._control.is_remote)
        except Undelivered:
            if options.lockstep:
                raise
            return answer
        return NodeReply._make((*answer[:-1], fingerprint(batch)))

    def _step(self, observation: Observation, inbox: list[Frame], missed: int) -> NodeReply:
        self._tick = observation.tick
        release_now_and_then(self._tick)
        decision = self._harness.step(observation, inbox).to_plain()
        return NodeReply(decision, self._changed_belief() if self._options.with_beliefs else None, missed)

    def _changed_belief(self) -> bytes | None:
        belief = self._harness.belief(self._tick)
        try:
            before, self._belief = self._belief, pack(belief)
        except (ValueError, TypeError, OverflowError) as error:
            raise AgentFailure(self._name, self._tick, f"its belief cannot be recorded: {error}") from None
        return None if self._belief == before else self._belief

    def _on_hang(self, problem: str) -> None:
        """An exception could be swallowed by the very loop that hangs, so the process says its piece and goes."""
        self._control.give_up(AgentFailure(self._name, self._tick, problem))
        os._exit(3)
