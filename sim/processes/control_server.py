"""The sim's ZeroMQ end. Every process has a slot, and a slot has at most one order outstanding, with a deadline.

All waiting happens in `pump`, so whatever the sim is waiting for, it also hears of a death, a failure or a greeting.
"""

import itertools
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import zmq

from swarmrig.errors import AgentFailure, BadInput, RigFailure
from swarmrig.files.plain import pack, unpack
from swarmrig.node.control_client import REPEAT_S, has_message
from swarmrig.node.wire import PROTOCOL
from swarmrig.sim.processes.supervisor import Supervisor

START_S = 900.0
"""For a process of ours to start and load, which the first time includes compiling."""
_REVIEW_S = 0.2
_MORE = int(zmq.SNDMORE)  # arithmetic on flags is slow


@dataclass(slots=True)
class Request:
    """An order that was sent to a process and has not been answered."""

    number: int
    message: bytes
    on_reply: Callable[[Any], None]
    patience_s: float
    sent_at: float = field(default_factory=time.monotonic)
    repeats: int = 0


class ClientSlot:
    """One process as the control server knows it, or the place for one."""

    def __init__(self, name: str, is_remote: bool = False) -> None:
        self.name, self.is_remote = name, is_remote
        self.route: bytes | None = None
        self.is_present = False
        """Whether the process with that route has greeted."""
        self.is_frozen = False
        self.order: Request | None = None

    def on_arrival(self) -> None:
        """A new process has greeted."""

    def on_repeat(self) -> None:
        """Its order was just sent again."""

    def silence(self, patience_s: float) -> str:
        return f"it did not answer within {patience_s:g} s"


class ControlServer:
    """Sends orders to every process, and waits for their replies."""

    def __init__(self, supervisor: Supervisor, stopped_s: float) -> None:
        """`stopped_s` is how long a process that someone else has stopped is waited for."""
        self._supervisor, self._stopped_s = supervisor, stopped_s
        self.address = f"ipc://{supervisor.folder}/sim"
        self.tick = 0
        """For messages."""
        self.context = zmq.Context()
        self._poller = zmq.Poller()
        self._poller.register(supervisor.fileno(), zmq.POLLIN)
        self._local = self.new_socket()
        self._local.bind(self.address)
        self._remote = self._local
        self._key_holders: dict[str, ClientSlot] = {}
        self._slots: dict[bytes, ClientSlot] = {}
        self._dismissed: set[bytes] = set()
        self._numbers = itertools.count(time.time_ns())  # a board that outlives a run sees no number twice
        self._review_at = 0.0
        self._stopped_at: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.context.destroy()

    def new_socket(self) -> "zmq.Socket[bytes]":
        socket = self.context.socket(zmq.ROUTER)
        socket.linger, socket.backlog = 0, 1024
        self._poller.register(socket, zmq.POLLIN)
        return socket

    def admit(self, socket: "zmq.Socket[bytes]", key_holders: dict[str, ClientSlot]) -> None:
        """Take greetings on a CURVE socket too, from the holders of these public keys."""
        self._remote, self._key_holders = socket, key_holders

    def reserve(self, slot: ClientSlot) -> bytes:
        """The route for a local process that is about to start."""
        return self._assign(slot, f"{slot.name}.{next(self._numbers)}".encode())

    def vacate(self, slot: ClientSlot) -> None:
        self._slots.pop(slot.route or b"", None)
        slot.route, slot.order, slot.is_present, slot.is_frozen = None, None, False, False

    def ask(self, slot: ClientSlot, order: tuple[Any, ...], on_reply: Callable[[Any], None], patience_s: float) -> None:
        number = next(self._numbers)
        slot.order = Request(number, pack((number, *order)), on_reply, patience_s)
        self._send(slot, slot.order.message)

    def call(self, slot: ClientSlot, order: tuple[Any, ...], patience_s: float) -> Any:
        replies: list[Any] = []
        self.wait(lambda: slot.is_present and not slot.order)
        self.ask(slot, order, replies.append, patience_s)
        self.wait(lambda: bool(replies))
        return replies[0]

    def dismiss(self, slot: ClientSlot) -> None:
        if slot.is_present:
            self._send(slot, pack((0, "dismiss", None)))

    def see_off(self, slots: Sequence[ClientSlot], wait_s: float) -> None:
        """Dismiss remote slots and wait for their answers. Hanging up at once can lose an unread message."""
        for slot in slots:
            self.ask(slot, ("dismiss", None), lambda _: None, math.inf)
        with suppress(BadInput, RigFailure):  # the run is over, and may have ended on just this
            self.wait(lambda: not any(slot.order for slot in slots), time.monotonic() + wait_s)

    def wait(self, is_done: Callable[[], bool], until: float = math.inf) -> bool:
        """`until` is on the monotonic clock."""
        while not is_done():
            if (left_s := until - time.monotonic()) <= 0:
                return False
            self.pump(min(left_s, _REVIEW_S))
        return True

    def pump(self, wait_s: float = _REVIEW_S) -> None:
        ready = self._poller.poll(math.ceil(1000 * wait_s))
        for socket, _ in ready:
            if isinstance(socket, int):
                self._review_at = 0.0
            else:
                self._drain(socket)
        if (now := time.monotonic()) >= self._review_at:
            self._review_at = now + _REVIEW_S
            self._review(now)

    def failure(self, name: str, problem: str) -> RigFailure:
        return RigFailure(f"{name} failed in tick {self.tick}: {problem}")

    def _assign(self, slot: ClientSlot, route: bytes) -> bytes:
        self.vacate(slot)
        slot.route, self._slots[route] = route, slot
        return route

    def _send(self, slot: ClientSlot, message: bytes) -> None:
        # One order at a time can never fill a queue, and an order to a process that has died is met by its death.
        socket = self._remote if slot.is_remote else self._local
        socket.send(slot.route or b"", _MORE)
        socket.send(message)

    def _drain(self, socket: "zmq.Socket[bytes]") -> None:
        while has_message(socket):
            if socket is not self._local:
                self._from_afar(socket.recv_multipart(copy=False))
                continue
            route, message = socket.recv(), socket.recv()
            if slot := self._slots.get(route):
                self._take(slot, *unpack(message))

    def _from_afar(self, frames: list[zmq.Frame]) -> None:
        route, slot = frames[0].bytes, self._key_holders[str(frames[-1].get("User-Id"))]
        try:
            number, status, result = unpack(frames[-1].bytes)
            if route == slot.route:
                self._take(slot, number, status, result)
            elif status == "hello":
                self._welcome(slot, route, result)
        except (ValueError, TypeError) as error:
            if isinstance(error, BadInput):
                raise
            raise self.failure(slot.name, f"it sent something that is no reply ({error})") from None

    def _welcome(self, slot: ClientSlot, route: bytes, protocol: int) -> None:
        if protocol != PROTOCOL:
            problem = f"{slot.name} speaks protocol {protocol} and the sim speaks {PROTOCOL}; make its bundle again"
        elif route in self._dismissed or route in self._slots:
            problem = f"another process has joined as {slot.name}"
        else:
            if slot.route:
                self._dismissed.add(slot.route)
            self._assign(slot, route)
            self._take(slot, 0, "hello", protocol)
            return
        logging.getLogger("swarmrig").warning("swarmrig: refused: %s", problem)
        self._remote.send_multipart([route, pack((0, "dismiss", problem))])

    def _take(self, slot: ClientSlot, number: int, status: str, result: Any) -> None:
        order = slot.order
        if order and number == order.number:
            slot.order = None
            if status == "done":
                order.on_reply(result)
            elif status == "agent_failure":
                raise AgentFailure(slot.name if slot.is_remote else result[0], *result[1:])
            else:
                raise BadInput(result) if status == "bad_input" else self.failure(slot.name, result)
        elif status == "hello" and not slot.is_present:
            slot.is_present = True
            slot.on_arrival()

    def _review(self, now: float) -> None:
        if ended := self._supervisor.ended():
            time.sleep(0.05)  # its last words may still be on their way, and they say more
            self._drain(self._local)
            raise self.failure(ended[0][0], f"its process {ended[0][1]}")
        self._review_stops(now)
        for slot in self._slots.values():
            if not (order := slot.order):
                continue
            if slot.is_frozen:
                order.sent_at = now
            elif now - order.sent_at > order.patience_s:
                raise self.failure(slot.name, slot.silence(order.patience_s))
            elif slot.is_remote and now - order.sent_at > REPEAT_S * (order.repeats + 1):
                order.repeats += 1
                self._send(slot, order.message)
                slot.on_repeat()

    def _review_stops(self, now: float) -> None:
        stopped = self._supervisor.stopped - {slot.name for slot in self._slots.values() if slot.is_frozen}
        self._stopped_at = {name: self._stopped_at.get(name, now) for name in stopped}
        for name, since in self._stopped_at.items():
            if now - since > self._stopped_s:
                raise self.failure(name, f"its process was stopped from outside for {self._stopped_s:g} s")
