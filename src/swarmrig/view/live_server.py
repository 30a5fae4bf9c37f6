"""The process that serves a live view. `live` starts it, and it ends when the run's process does."""

import os
import socket
import sys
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


def serve(pipe: Connection, listener: socket.socket) -> None:
    address, setup = Address(listener, pipe.recv()), Setup(pipe.recv())
    store, decoder = SceneStore(setup, trusted=True), TickDecoder(setup.mission.nodes, packed_beliefs=True)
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


if __name__ == "__main__":
    os.nice(_NICENESS)
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])), socket.socket(fileno=int(sys.argv[2])))
    os._exit(0)  # an agent's describe() may be stuck in a thread
