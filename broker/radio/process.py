"""The radio's process: it reads every `tx` topic, lets the channel decide, and writes a batch to each `rx` topic."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from swarmrig.api.briefing import Briefing
from swarmrig.api.faults import Fault
from swarmrig.api.watchdog import Watchdog
from swarmrig.broker.radio.channel import Channel, warm_up
from swarmrig.broker.radio.settings import GroupRadio, Radio
from swarmrig.broker.radio.traffic import EVERYONE, Offers
from swarmrig.files.plain import pack, unpack
from swarmrig.node.control_client import ControlClient
from swarmrig.node.mailbox import Mailbox
from swarmrig.node.mqtt_client import BrokerAccess, MqttClient, Undelivered
from swarmrig.node.wire import RADIO, fingerprint


def main(address: str, route: bytes, access: Sequence[Any]) -> None:
    with Watchdog():
        asyncio.run(RadioProcess(BrokerAccess(*access)).serve(ControlClient(address, route)))


class RadioProcess:
    """The channel as a process, which does as the sim says."""

    def __init__(self, access: BrokerAccess) -> None:
        self._access = access
        self._mqtt: MqttClient | None = None
        self._batches: dict[str, bytes] = {}
        self._publishing: asyncio.Task[None] | None = None

    async def serve(self, control: ControlClient) -> None:
        verbs = "brief", "connect", "deliver", "repeat", "transmit"
        await control.serve({verb: getattr(self, verb) for verb in verbs})

    async def brief(
        self,
        radio: Mapping[str, Any],
        groups: Sequence[Mapping[str, Any] | None],
        briefing: str,
        seed: int,
        step_timeout_s: float,
        strict: Sequence[str],
        wait_s: float,
    ) -> dict[str, Any]:
        own = [GroupRadio(**keys) if keys else None for keys in groups]
        told = Briefing.from_plain(json.loads(briefing))
        self._mission, self._mailbox, self._wait_s = told.mission, Mailbox(frozenset(strict)), wait_s
        self._channel = Channel(
            common := Radio(**radio), told.mission, seed, told.tick_s, own, told.params, step_timeout_s
        )
        warm_up(common)  # or loading the kernels would be taken for a slow first tick
        return self._channel.figures()

    async def connect(self, wait_s: float) -> None:
        if self._mqtt:
            await self._mqtt.close()
        self._mqtt = MqttClient(self._access, RADIO, self._mailbox.put)
        await self._mqtt.connected(wait_s)

    async def deliver(self, tick: int, faults: Sequence[Mapping[str, Any]] | None) -> tuple[Any, ...]:
        """The arrivals, and each batch's fingerprint. The batches go out while the sim hands round the turns."""
        if faults is not None:
            self._channel.set_faults([Fault(**fault) for fault in faults])
        arrivals = self._channel.deliver(tick)
        inboxes: Iterable[tuple[str, Sequence[Any]]] = zip(self._mission.nodes, arrivals.inboxes(), strict=True)
        if arrivals.levels is not None:
            inboxes = ((name, [frame.to_plain() for frame in inbox]) for name, inbox in inboxes)
        self._batches = {name: pack((tick, inbox)) for name, inbox in inboxes if inbox}
        self._publishing = asyncio.create_task(self._publish(*self._batches))
        due = {name: fingerprint(batch) for name, batch in self._batches.items()}
        return due, arrivals.frames, *(None if array is None else array.tobytes() for array in arrivals[1:])

    async def repeat(self, name: str) -> None:
        """For a node whose link was cut, or that has rebooted."""
        await self._publish(name)

    async def transmit(
        self, tick: int, posted: Sequence[tuple[str, bytes]], unposted: Sequence[Any] | None, positions: bytes
    ) -> tuple[bytes, int, dict[str, Any]]:
        """While the broker is down, the sim hands over the `unposted` frames, for the channel to count as dropped."""
        if self._publishing:
            await self._publishing
        if self._mqtt and unposted:
            await self._mqtt.close()
        offers = Offers(*map(list, unposted)) if unposted else await self._offers(posted)
        drops = self._channel.transmit(tick, offers, np.frombuffer(bytearray(positions)).reshape(-1, 3))
        return drops.tobytes(), self._channel.in_contact, self._channel.figures()

    async def _publish(self, *names: str) -> None:
        assert self._mqtt
        for name in names:
            await self._mqtt.publish(self._batches[name], self._wait_s, name)

    async def _offers(self, posted: Sequence[tuple[str, bytes]]) -> Offers:
        batches = await self._mailbox.collect(posted, self._wait_s)
        if missing := [name for name, mark in posted if (name, mark) not in batches]:
            raise Undelivered(f"{missing[0]}'s batch did not come through the broker within {self._wait_s:g} s")
        offers, number = Offers([], [], []), self._mission.node_number
        for (name, _), batch in batches.items():
            for to, payload in unpack(batch)[1]:
                offers.senders.append(number[name])
                offers.addressees.append(EVERYONE if to is None else number[to])
                offers.payloads.append(payload)
        return offers
