"""Batches that came through the broker, kept until the sim says which ones to expect.

The sim passes each batch's fingerprint from its writer to its reader, outside the broker. So a reader knows whether to
wait at all, and nothing that the broker altered or lost can pass for the radio's doing.
"""

import asyncio
from collections.abc import Collection, Container

from swarmrig.errors import RigFailure
from swarmrig.node.wire import fingerprint

Receipt = tuple[str, bytes]
"""The node whose topic a batch is on, and the batch's fingerprint."""

MAX_BATCHES = 2048
"""Twice what the radio can be owed in a tick. Past it the oldest batch goes, so that unclaimed ones cannot pile up."""


class Mailbox:
    """The batches that have come through the broker and are not yet claimed."""

    def __init__(self, strict: Container[str]) -> None:
        """On the topics of the `strict` nodes nothing is ever late or sent twice, so a stray batch was altered."""
        self._strict = strict
        self._batches: dict[Receipt, bytes] = {}
        self._awaited: set[Receipt] = set()
        self._waiter: asyncio.Future[None] | None = None

    def put(self, node: str, batch: bytes) -> None:
        receipt = node, fingerprint(batch)
        self._batches[receipt] = batch
        if len(self._batches) > MAX_BATCHES:
            del self._batches[next(iter(self._batches))]
        is_stray = receipt not in self._awaited and node in self._strict
        self._awaited.discard(receipt)
        if is_stray or not self._awaited:
            self._wake()

    async def collect(self, expected: Collection[Receipt], wait_s: float) -> dict[Receipt, bytes]:
        """Those of the expected batches that have come, or that come in time, in the order given."""
        found = self._take(expected)
        if len(found) == len(expected):
            return found
        loop = asyncio.get_running_loop()
        self._awaited, self._waiter = set(expected) - found.keys(), loop.create_future()
        timer = loop.call_later(wait_s, self._wake)
        await self._waiter
        timer.cancel()
        found |= self._take(expected)
        return {receipt: found[receipt] for receipt in expected if receipt in found}

    def _take(self, expected: Collection[Receipt]) -> dict[Receipt, bytes]:
        batches = self._batches
        found = {receipt: batches.pop(receipt) for receipt in expected if receipt in batches}
        for node, _ in batches:
            if node in self._strict:
                raise RigFailure(f"a batch on {node}'s topic was altered on its way through the broker")
        return found

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
