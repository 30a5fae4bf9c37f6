"""The mesh link: each frame is one UDP broadcast, heard by whoever is in range, with no broker between.

A datagram is a random nonce and then, under ChaCha20-Poly1305 with the flight's mesh key, `[sender, session, stamp,
echoes, tick, packets, note, overheard]`. A session is one start of one node, and a stamp is that node's own steady
clock. Nothing is believed of a session until it has echoed a recent stamp of ours, which no recording can do. From
then on its stamps must rise and keep pace with our clock. So no clocks need agree, and nothing is kept on disk.

Agents' frames make one hop, as in the emulator. The drivers' reports are passed on, so that the ground sees a vehicle
beyond its range, and so that such a vehicle hears when to hold.
"""

import asyncio
import math
import os
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from swarmrig.api.mission import GROUND
from swarmrig.errors import BadInput
from swarmrig.files.plain import pack, unpack
from swarmrig.node.field_config import MeshConfig
from swarmrig.node.mqtt_client import Undelivered

_NONCE_BYTES = 12
_OLDEST_S = 5.0
_ECHOES, _PASSED_ON = 8, 3  # in one datagram, which then mostly fits in one Wi-Fi frame
_EVERYONE = "255.255.255.255"


@dataclass
class _Session:
    stamp: float = -math.inf
    heard_at: float = -math.inf
    echoed_at: float = -math.inf
    offset_s: float | None = None
    """From its clock to ours. None until it has shown that it is no recording."""


@dataclass
class _Note:
    session: bytes
    stamp: float
    said_at: float
    body: Any
    passed_at: float = -math.inf


class MeshCodec:
    """One node's end of the mesh, with no I/O: batches to datagrams and back. Times are a steady clock's seconds."""

    def __init__(self, name: str, key: bytes) -> None:
        self._name, self._cipher, self._session = name, ChaCha20Poly1305(key), os.urandom(8)
        self._sessions: dict[bytes, _Session] = {}
        self._notes: dict[str, _Note] = {}
        self._stamp = -math.inf

    def seal(self, batch: bytes, now: float) -> Iterator[bytes]:
        tick, packets, note = unpack(batch)
        yield self._sealed(now, self._echoes(now), tick, (), note, self._overheard(now))
        for packet in packets:
            yield self._sealed(now, (), tick, (packet,), None, ())

    def open(self, datagram: bytes, now: float) -> bytes | None:
        """The batch in it, as the relay would give it. None for a stranger's, an old one or our own."""
        try:
            plain = self._cipher.decrypt(datagram[:_NONCE_BYTES], datagram[_NONCE_BYTES:], None)
        except (InvalidTag, ValueError):
            return None
        sender, session, stamp, echoes, tick, packets, note, overheard = unpack(plain)
        if session == self._session or not self._is_new(session, stamp, echoes, now):
            return None
        if note is not None:
            self._keep(sender, _Note(session, stamp, now, note))
        news = [
            (name, age_s, body)
            for name, own, said, age_s, body in overheard
            if name != self._name and self._keep(name, _Note(own, said, now - age_s, body))
        ]
        return pack((sender, tick, [payload for to, payload in packets if to in (None, self._name)], note, news))

    def _is_new(self, session: bytes, stamp: float, echoes: Sequence[tuple[bytes, float]], now: float) -> bool:
        known = self._sessions.setdefault(session, _Session())
        if stamp <= known.stamp:
            return False
        known.stamp, known.heard_at = stamp, now
        if any(own == self._session and now - echoed <= _OLDEST_S for own, echoed in echoes):
            known.offset_s = now - stamp
        return known.offset_s is not None and now - (stamp + known.offset_s) <= _OLDEST_S

    def _keep(self, name: str, note: _Note) -> bool:
        """Whether it is news."""
        if known := self._notes.get(name):
            if note.stamp <= known.stamp if note.session == known.session else note.said_at <= known.said_at:
                return False
            note.passed_at = known.passed_at
        self._notes[name] = note
        return True

    def _echoes(self, now: float) -> list[tuple[bytes, float]]:
        recent = [(session, known) for session, known in self._sessions.items() if now - known.heard_at <= _OLDEST_S]
        chosen = sorted(recent, key=lambda each: each[1].echoed_at)[:_ECHOES]
        for _, known in chosen:
            known.echoed_at = now
        return [(session, known.stamp) for session, known in chosen]

    def _overheard(self, now: float) -> list[tuple[Any, ...]]:
        """Each in its turn. The ground's last word stands for ever, as it may have been to hold."""
        fresh = [each for each in self._notes.items() if each[0] == GROUND or now - each[1].said_at <= _OLDEST_S]
        chosen = sorted(fresh, key=lambda each: each[1].passed_at)[:_PASSED_ON]
        for _, note in chosen:
            note.passed_at = now
        return [(name, note.session, note.stamp, now - note.said_at, note.body) for name, note in chosen]

    def _sealed(self, now: float, *parts: Any) -> bytes:
        self._stamp, nonce = max(now, self._stamp + 1e-6), os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, pack((self._name, self._session, self._stamp, *parts)), None)


def open_mesh(mesh: MeshConfig) -> socket.socket:
    """A socket that sends and hears broadcasts on that interface alone."""
    if mesh.interface not in (names := [name for _, name in socket.if_nameindex()]):
        raise BadInput(f"--interface is {mesh.interface}; this host has: {', '.join(names)}")
    link = socket.socket(type=socket.SOCK_DGRAM)
    try:
        link.setblocking(False)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # in a rehearsal, every node is on one host
        link.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, mesh.interface.encode())
        link.bind((_EVERYONE, mesh.port))
    except OSError as error:
        link.close()
        raise BadInput(f"cannot use port {mesh.port} on {mesh.interface} for the mesh: {error.strerror}") from None
    return link


class MeshClient:
    """A node's socket on the mesh, which is used as an `MqttClient` is."""

    def __init__(self, mesh: MeshConfig, name: str, on_batch: Callable[[str, bytes], None]) -> None:
        self._mesh, self._on_batch, self._codec = mesh, on_batch, MeshCodec(name, bytes.fromhex(mesh.key))
        self._socket, self.problem = open_mesh(mesh), ""
        asyncio.get_running_loop().add_reader(self._socket, self._read)

    async def publish(self, batch: bytes, _wait_s: float) -> None:
        try:
            for datagram in self._codec.seal(batch, time.monotonic()):
                self._socket.sendto(datagram, (_EVERYONE, self._mesh.port))
        except OSError as error:
            self.problem = str(error.strerror)
            raise Undelivered(self.problem) from None

    async def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._socket)
        self._socket.close()

    def _read(self) -> None:
        with suppress(OSError):
            if batch := self._codec.open(self._socket.recv(65_535), time.monotonic()):
                self._on_batch("", batch)
