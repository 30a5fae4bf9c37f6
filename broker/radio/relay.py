"""The radio's process in the field. The real link does the losing, so this passes every frame on, at once."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from swarmrig.api.mission import GROUND
from swarmrig.files.plain import pack, unpack
from swarmrig.node.mqtt_client import BrokerAccess, MqttClient, Undelivered
from swarmrig.node.wire import RADIO

_WAIT_S = 5.0
_GATHER_S = 0.15  # vehicles' notes go to each other in bundles, or their number would grow as the fleet's square


def main(access: BrokerAccess, nodes: Sequence[str]) -> None:
    asyncio.run(_serve(access, nodes))


def relayed(sender: str, batch: bytes, nodes: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each receiver and its batch. Notes pass at once to and from the ground. What is no batch passes nowhere."""
    try:
        tick, packets, note = unpack(batch)
        is_sound = all(type(payload) is bytes for _, payload in packets) and (type(tick) is int or not packets)
    except (ValueError, TypeError):
        return
    for node in nodes if is_sound else ():
        payloads, is_noted = [payload for to, payload in packets if to in (None, node)], GROUND in (sender, node)
        if node != sender and (payloads or is_noted):
            yield node, pack((sender, tick, payloads, note if is_noted else None, ()))


async def _serve(access: BrokerAccess, nodes: Sequence[str]) -> None:
    heard: asyncio.Queue[tuple[str, bytes]] = asyncio.Queue()
    mqtt = MqttClient(access, RADIO, lambda sender, batch: heard.put_nowait((sender, batch)))
    notes: dict[str, tuple[float, Any]] = {}

    async def send(batches: Iterable[tuple[str, bytes]]) -> None:
        sends = (mqtt.publish(batch, _WAIT_S, node) for node, batch in batches)
        for result in await asyncio.gather(*sends, return_exceptions=True):
            if result and not isinstance(result, Undelivered):
                raise result

    async def pass_on() -> None:
        while True:
            sender, batch = await heard.get()
            if (batches := list(relayed(sender, batch, nodes))) and sender != GROUND:
                notes[sender] = time.monotonic(), unpack(batch)[2]
            await send(batches)

    async def bundle() -> None:
        while True:
            await asyncio.sleep(_GATHER_S)
            overheard = [(name, time.monotonic() - at, note) for name, (at, note) in notes.items()]
            batch = pack((RADIO, None, (), None, overheard))
            notes.clear()
            await send((node, batch) for node in nodes if overheard and node != GROUND)

    await asyncio.gather(pass_on(), bundle())
