"""A node's or the radio's ZeroMQ end: it greets the sim, then carries out its orders one at a time.

An order is `[number, verb, *arguments]`, and its reply is `[number, status, result]`. Over a link that can be cut, the
sim repeats an order until it is answered; an order that was carried out already gets its old reply again.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

from swarmrig.errors import AgentFailure, BadInput, RigFailure
from swarmrig.files.plain import pack, unpack
from swarmrig.node.curve import CurveKeys
from swarmrig.node.mqtt_client import Undelivered
from swarmrig.node.wire import PROTOCOL

REPEAT_S = 1.0
"""How often an unanswered order or greeting is repeated over a link."""

_EVENTS, _READABLE, _NOW = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.DONTWAIT)  # arithmetic on flags is slow
_REFUSALS = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
_FAILED_HANDSHAKES = 20  # a wrong key for the sim fails one ten times a second, with no reason given
_EAGER_ROUNDS = 40  # ten seconds; a sim that is paused keeps 8 kB for each greeting, so later ones are this far apart
_log = logging.getLogger("swarmrig")


def has_message(socket: "zmq.Socket[bytes]") -> bool:
    """Asking also resets the socket's descriptor, which stays readable until then."""
    return bool(socket.get(_EVENTS) & _READABLE)  # type: ignore[operator]


def set_heartbeats(socket: "zmq.Socket[bytes]") -> None:
    """A link that is silent for five seconds is dropped and dialled afresh, rather than left to TCP's long back-off."""
    socket.heartbeat_ivl, socket.heartbeat_timeout, socket.connect_timeout = 1000, 5000, 2000
    # Greetings pile up while a run is paused. With heartbeats on, libzmq aborts if a link ends while its queue is full.
    socket.rcvhwm = 0


class ControlClient:
    """A ZeroMQ connection to a sim on this host."""

    is_remote = False

    def __init__(self, address: str, route: bytes) -> None:
        """`route` tells this process from any other that has had its slot."""
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.DEALER)
        self._socket.routing_id, self._socket.linger = route, 1000
        self._address, self._number = address, 0
        self._stirred = asyncio.Event()

    async def serve(self, verbs: Mapping[str, Callable[..., Awaitable[Any]]]) -> None:
        """Until the sim dismisses this process. Raises `BadInput` if it gives a reason."""
        loop, descriptor = asyncio.get_running_loop(), self._socket.fileno()
        loop.add_reader(descriptor, self._on_stir)
        reply = None
        try:
            self._dial()
            while True:
                number, verb, *arguments = await self._next_order()
                if verb == "dismiss":
                    if arguments[0]:
                        raise BadInput(arguments[0])
                    if self.is_remote:
                        self._send(pack((number, "done", None)))
                    return
                if number != self._number or reply is None:
                    self._number = number
                    try:
                        reply = pack((number, "done", await verbs[verb](*arguments)))
                    except (BadInput, RigFailure) as error:
                        reply = self._failure(error)
                if reply:
                    self._send(reply)
        finally:
            loop.remove_reader(descriptor)
            self._context.destroy()

    def give_up(self, error: RigFailure) -> None:
        """Answer the order in hand, which will never be finished, and hang up."""
        self._send(self._failure(error) or b"")
        self._context.destroy()

    def _on_stir(self) -> None:
        if has_message(self._socket):
            self._stirred.set()

    def _dial(self) -> None:
        self._socket.connect(self._address)
        self._greet()

    def _greet(self) -> None:
        self._send(pack((0, "hello", PROTOCOL)))

    def _failure(self, error: BadInput | RigFailure) -> bytes | None:
        if isinstance(error, AgentFailure):
            return pack((self._number, "agent_failure", (error.node, error.tick, _printable(error.problem))))
        status = "bad_input" if isinstance(error, BadInput) else "rig_failure"
        return pack((self._number, status, _printable(str(error))))

    def _send(self, data: bytes) -> None:
        with suppress(zmq.Again):  # only a cut link refuses it, and then the sim asks again
            self._socket.send(data, _NOW)

    async def _next_order(self) -> Any:
        while not has_message(self._socket):
            self._stirred.clear()
            await self._stirred.wait()
        return unpack(self._socket.recv())


class RemoteControlClient(ControlClient):
    """A ZeroMQ connection to a sim on another host, which may not be there yet, over a link that may be cut."""

    is_remote = True

    def __init__(self, address: str, route: bytes, keys: CurveKeys) -> None:
        super().__init__(address, route)
        socket = self._socket
        socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = (key.encode() for key in keys)
        socket.immediate = True  # greetings to a sim that is not there are dropped, not saved up
        socket.ipv6 = "[" in address
        set_heartbeats(socket)
        outcomes = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | _REFUSALS
        self._monitor, self._failed_handshakes = socket.get_monitor_socket(outcomes), 0
        self._idle_rounds = 0

    def _dial(self) -> None:
        try:
            super()._dial()
        except zmq.ZMQError:
            raise BadInput(f"the join file gives {self._address} for the sim, which is no address") from None
        if self._socket.poll(int(1000 * REPEAT_S), zmq.POLLOUT):
            self._greet()  # the first came before the connection, and was dropped

    def _failure(self, error: BadInput | RigFailure) -> bytes | None:
        """The link's troubles get no reply, so that the order comes again."""
        _log.error("%s", error)
        return None if isinstance(error, Undelivered) else super()._failure(error)

    async def _next_order(self) -> Any:
        while not has_message(self._socket):
            self._stirred.clear()
            try:
                async with asyncio.timeout(REPEAT_S / 4):
                    await self._stirred.wait()
            except TimeoutError:
                self._check_handshakes()
                self._idle_rounds += 1
                if self._idle_rounds < _EAGER_ROUNDS or self._idle_rounds % _EAGER_ROUNDS == 0:
                    self._greet()  # the sim may be a new one, or may have only just started
        self._idle_rounds = 0
        while has_message(self._socket):
            latest = self._socket.recv()  # the others are repeats, or have been withdrawn
        return unpack(latest)

    def _check_handshakes(self) -> None:
        while has_message(self._monitor):
            event = recv_monitor_message(self._monitor)["event"]
            self._idle_rounds = 0
            self._failed_handshakes = 0 if event == zmq.EVENT_HANDSHAKE_SUCCEEDED else self._failed_handshakes + 1
            if event & _REFUSALS or self._failed_handshakes >= _FAILED_HANDSHAKES:
                raise BadInput(
                    f"the sim at {self._address} does not accept this join file: "
                    "its node is not in the run's fleet.external, or the keys have been made anew"
                )


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
