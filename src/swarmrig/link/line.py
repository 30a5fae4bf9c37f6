"""A node's or the radio's ZeroMQ end: it greets the sim, then carries out its orders one at a time.

An order is `[number, verb, *arguments]`, and its reply is `[number, status, result]`. Over a link that can be cut, the
sim repeats an order until it is answered; an order that was carried out already gets its old reply again.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import zmq

from swarmrig.core.errors import AgentFailure, BadInput, RigFailure
from swarmrig.link.post import Undelivered
from swarmrig.link.wire import PROTOCOL, pack, unpack

REPEAT_S = 1.0
"""How often an unanswered order or greeting is repeated over a link."""
HEARTBEAT_MS = {zmq.HEARTBEAT_IVL: 1000, zmq.HEARTBEAT_TIMEOUT: 5000}
"""A link that is silent for this long is dropped and dialled afresh, rather than left to TCP's long back-off."""

_EVENTS, _READABLE, _NOW = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.DONTWAIT)  # arithmetic on flags is slow


class CurveKeys(NamedTuple):
    """In ZeroMQ's Z85 text."""

    server: str
    public: str
    secret: str


class Line:
    def __init__(self, address: str, route: bytes, keys: CurveKeys | None = None) -> None:
        """`route` tells this process from any other that has had its seat. With `keys`, the sim is on another host."""
        self.is_remote = keys is not None
        self._context = zmq.Context()
        self._socket = socket = self._context.socket(zmq.DEALER)
        socket.routing_id, socket.linger = route, 1000
        if keys:
            socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = (key.encode() for key in keys)
            socket.immediate = socket.ipv6 = True  # greetings to a sim that is not there are dropped, not saved up
            socket.connect_timeout = 2000
            for option, value in HEARTBEAT_MS.items():
                socket.set(option, value)
        socket.connect(address)
        self._stirred = asyncio.Event()
        self._number = 0

    async def serve(self, verbs: Mapping[str, Callable[..., Awaitable[Any]]]) -> None:
        """Until the sim dismisses this process. Raises `BadInput` if it gives a reason."""
        loop, descriptor = asyncio.get_running_loop(), self._socket.fileno()
        loop.add_reader(descriptor, self._on_stir)
        answered, reply = None, b""
        try:
            self._greet()
            while True:
                self._number, verb, *arguments = await self._next_order()
                if verb == "dismiss":
                    if arguments[0]:
                        raise BadInput(arguments[0])
                    return
                if self._number != answered:
                    try:
                        reply = pack((self._number, "done", await verbs[verb](*arguments)))
                    except (BadInput, RigFailure) as error:
                        if self.is_remote and isinstance(error, Undelivered):
                            continue
                        reply = self._failure(error)
                    answered = self._number
                self._send(reply)
        finally:
            loop.remove_reader(descriptor)
            self.close()

    def fail(self, error: RigFailure) -> None:
        """Answer the order in hand, which will never be finished."""
        self._send(self._failure(error))

    def close(self) -> None:
        self._context.destroy()

    def _failure(self, error: BadInput | RigFailure) -> bytes:
        if isinstance(error, AgentFailure):
            return pack((self._number, "agent_failure", (error.tick, error.problem.encode(errors="replace").decode())))
        return pack((self._number, "bad_input" if isinstance(error, BadInput) else "rig_failure", str(error)))

    def _greet(self) -> None:
        self._send(pack((0, "hello", PROTOCOL)))

    def _send(self, data: bytes) -> None:
        with suppress(zmq.Again):  # only a cut link refuses it, and then the sim asks again
            self._socket.send(data, _NOW)

    def _on_stir(self) -> None:
        """ZeroMQ's descriptor stays readable until the socket is asked for its events."""
        if self._socket.get(_EVENTS) & _READABLE:  # type: ignore[operator]
            self._stirred.set()

    async def _next_order(self) -> Any:
        while not self._socket.get(_EVENTS) & _READABLE:  # type: ignore[operator]
            self._stirred.clear()
            if not self.is_remote:
                await self._stirred.wait()
                continue
            try:
                async with asyncio.timeout(REPEAT_S / 4):
                    await self._stirred.wait()
            except TimeoutError:
                self._greet()  # the sim may be a new one, or may have only just started
        return unpack(self._socket.recv())
