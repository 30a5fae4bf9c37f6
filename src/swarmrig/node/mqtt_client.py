"""A node's or the radio's MQTT end: it stays subscribed through lost connections, and hands on each batch."""

import asyncio
import logging
import secrets
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import aiomqtt

from swarmrig.errors import RigFailure
from swarmrig.node.wire import PREFIX, topics_of

_RETRY_S = 0.05, 1.0  # the first pause before connecting again, and the longest
# A slow agent blocks its event loop, and so its pings. On one host nothing needs them; over a link, they find the cut.
_KEEPALIVE_S, _REMOTE_KEEPALIVE_S = 1200, 10
_UNHEARD = logging.Logger("mqtt", logging.CRITICAL)  # a lost connection is routine, and `problem` tells of it


class BrokerAccess(NamedTuple):
    """How one client reaches the broker."""

    host: str
    port: int
    username: str | None
    password: str | None
    prefix: str = PREFIX
    tls: bool = False
    certificate: str | None = None
    """The broker's own, in PEM, which alone is then trusted. Without it, TLS trusts the system's authorities."""

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}"

    def tls_context(self) -> ssl.SSLContext | None:
        if not self.certificate:
            return ssl.create_default_context() if self.tls else None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False  # the certificate names this one broker, whatever its address is today
        context.load_verify_locations(cadata=self.certificate)
        return context


class Undelivered(RigFailure):
    """The broker could not be reached, or a batch did not get through it in time."""


class _Client(aiomqtt.Client):
    """Writes a packet at once. aiomqtt would go round the event loop three times first, a third of a tick's cost."""

    is_eager = False  # not while connecting, which happens on another thread

    def hang_up(self) -> None:
        """aiomqtt leaves the socket open when connecting is cancelled or times out."""
        self._client.disconnect()

    def _on_disconnect(self, *news: Any) -> None:
        if not self._connected.cancelled():  # which aiomqtt does not expect
            super()._on_disconnect(*news)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        if self.is_eager:
            client.loop_write()
        if client.want_write() and client.socket():
            super()._on_socket_register_write(client, userdata, sock)


class MqttClient:
    """A connection to the broker that comes back by itself."""

    def __init__(self, access: BrokerAccess, user: str, on_batch: Callable[[str, bytes], None]) -> None:
        """`user` is a node's name or `RADIO`. `on_batch` is given the node whose topic it came on, and the bytes."""
        self._access, self._user, self._on_batch = access, user, on_batch
        self._reads, self._writes = topics_of(user, access.prefix)
        self._client: aiomqtt.Client | None = None
        self._subscribed = asyncio.Event()
        self.problem = "no answer"
        """Why the last connection failed."""
        asyncio.get_running_loop().set_exception_handler(_unless_disconnection)
        self._task = asyncio.create_task(self._stay_connected())

    async def connected(self, wait_s: float) -> aiomqtt.Client:
        try:
            async with asyncio.timeout(wait_s):
                while self._client is None:
                    await self._subscribed.wait()
        except TimeoutError:
            raise Undelivered(f"cannot reach the broker at {self._access!r}: {self.problem}") from None
        return self._client

    async def publish(self, batch: bytes, wait_s: float, node: str = "", acknowledged: bool = False) -> None:
        """The radio names the `node` that the batch is for. Once `acknowledged`, a cut link can no longer lose it."""
        client = self._client or await self.connected(wait_s)
        try:
            await client.publish(self._writes.removesuffix("+") + node, batch, qos=int(acknowledged), timeout=wait_s)
        except aiomqtt.MqttError as error:
            raise Undelivered(f"cannot publish to the broker at {self._access!r}: {error}") from None

    async def close(self) -> None:
        while self._task.cancel():  # Python 3.11's wait_for swallows a cancellation that comes with its result
            await asyncio.wait([self._task], timeout=_RETRY_S[0])

    async def _stay_connected(self) -> None:
        pause_s = _RETRY_S[0]
        while not self._task.cancelling():
            client = self._new_client()  # one that has been dropped would not wait for the broker's answer
            try:
                async with client:
                    if any(code.is_failure for code in await client.subscribe(self._reads)):  # type: ignore[union-attr]
                        raise aiomqtt.MqttError(f"it refuses a subscription to {self._reads}")
                    self._client, client.is_eager, pause_s = client, True, _RETRY_S[0]
                    self._subscribed.set()
                    with suppress(StopAsyncIteration):
                        await anext(client.messages)  # nothing is ever queued, so this waits for the disconnection
            except aiomqtt.MqttError as error:
                self.problem = str(error)
            finally:
                self._client = None
                self._subscribed.clear()
                client.hang_up()
            if not self._task.cancelling():
                await asyncio.sleep(pause_s)
                pause_s = min(2 * pause_s, _RETRY_S[1])

    def _new_client(self) -> _Client:
        access, on_batch = self._access, self._on_batch

        class Direct(asyncio.Queue[aiomqtt.Message]):
            """Reading `client.messages` would make two tasks for every message."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                on_batch(item.topic.value.rpartition("/")[2], item.payload)

        return _Client(
            access.host,
            access.port,
            username=access.username,
            password=access.password,
            identifier=f"{self._user}-{secrets.token_hex(7)}",  # whoever could guess it could throw this client off
            keepalive=_REMOTE_KEEPALIVE_S if access.certificate else _KEEPALIVE_S,
            logger=_UNHEARD,
            queue_type=Direct,
            tls_context=access.tls_context(),
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )


def _unless_disconnection(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A client that is closed just as its broker dies leaves the news in a future that nobody reads."""
    if not isinstance(context.get("exception"), aiomqtt.MqttError):
        loop.default_exception_handler(context)
