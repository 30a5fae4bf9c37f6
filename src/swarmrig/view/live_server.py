"""The process that serves a live view. `live` starts it, and it ends when the run's process does."""

import os
import socket
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from swarmrig.recording.tick_codec import TickDecoder, unpack_ticks
from swarmrig.scenario.setup import Setup
from swarmrig.view.address import Address
from swarmrig.view.scene_store import SceneStore
from swarmrig.view.server import ViewServer

_NICENESS = 5
_QUIET_S = 1.0
"""A page that asks for nothing for this long after the run has all that it wants."""


def _serve(pipe: Connection, address: Address) -> None:
    setup = Setup(*pipe.recv())
    store, decoder = SceneStore(setup, trusted=True), TickDecoder(setup, packed_beliefs=True)
    store.update(pipe.recv())
    server = ViewServer(store, address, pipe.send)
    Thread(target=server.serve, daemon=True).start()
    while (message := pipe.recv()) is not None:
        if isinstance(message, bytes):
            store.add(decoder.decode(*unpack_ticks(message)))
        else:
            store.update(message)
    while server.idle_s < _QUIET_S and not pipe.poll():
        time.sleep(0.05)


def main(pipe: int, listener: int, token: str) -> None:
    os.nice(_NICENESS)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # an agent's describe() may print
    with suppress(EOFError, ConnectionError):
        _serve(Connection(pipe), Address(socket.socket(fileno=listener), token))
    os._exit(0)  # an agent's describe() may be stuck in a thread
