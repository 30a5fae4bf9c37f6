"""The radio's process in the field. The real link does the losing, so this passes every frame on, at once."""

import asyncio
from collections.abc import Iterator, Sequence

from swarmrig.api.mission import GROUND
from swarmrig.files.plain import pack, unpack
from swarmrig.node.mqtt_client import BrokerAccess, MqttClient, Undelivered
from swarmrig.node.wire import RADIO

_WAIT_S = 5.0


def main(access: BrokerAccess, nodes: Sequence[str]) -> None:
    asyncio.run(_serve(access, nodes))


def relayed(sender: str, batch: bytes, nodes: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each receiver and its batch. Notes pass only to and from the ground, and what is no batch passes nowhere."""
    try:
        tick, packets, note = unpack(batch)
        is_sound = all(type(payload) is bytes for _, payload in packets) and (type(tick) is int or not packets)
    except (ValueError, TypeError):
        return
    for node in nodes if is_sound else ():
        payloads, is_noted = [payload for to, payload in packets if to in (None, node)], GROUND in (sender, node)
        if node != sender and (payloads or is_noted):
            yield node, pack((sender, tick, payloads, note if is_noted else None))


async def _serve(access: BrokerAccess, nodes: Sequence[str]) -> None:
    heard: asyncio.Queue[tuple[str, bytes]] = asyncio.Queue()
    mqtt = MqttClient(access, RADIO, lambda sender, batch: heard.put_nowait((sender, batch)))
    while True:
        sends = (mqtt.publish(batch, _WAIT_S, node) for node, batch in relayed(*await heard.get(), nodes))
        for result in await asyncio.gather(*sends, return_exceptions=True):
            if result and not isinstance(result, Undelivered):
                raise result
