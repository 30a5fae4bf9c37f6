"""The sim's socket for nodes on other hosts: CURVE, open to the keys of this run's external nodes and to no others."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager

from zmq.auth.thread import ThreadAuthenticator

from swarmrig.node.control_client import set_heartbeats
from swarmrig.sim.processes.control_server import ClientSlot, ControlServer
from swarmrig.sim.processes.keyring import Keyring, Listen

_MAX_MESSAGE_BYTES = 128 << 20  # above the most that one decision can send


class _AllowedKeys:
    def __init__(self, keys: Container[str]) -> None:
        self._keys = keys

    def callback(self, _domain: str, key: bytes) -> bool:
        return key.decode() in self._keys


@contextmanager
def open_remote_socket(
    server: ControlServer, keyring: Keyring, listen: Listen, slots: Mapping[str, ClientSlot]
) -> Iterator[None]:
    key_holders = {joining.keys.public: slots[node] for node, joining in keyring.join_files.items()}
    guard = ThreadAuthenticator(server.context)
    guard.configure_curve_callback(credentials_provider=_AllowedKeys(key_holders))
    guard.start()
    try:
        with server.new_socket() as socket:
            socket.curve_server, socket.curve_secretkey = True, keyring.secret.encode()
            socket.router_handover = True  # a node is often back before its old connection is known to be dead
            socket.linger, socket.maxmsgsize = 500, _MAX_MESSAGE_BYTES  # time for the dismissals to leave
            socket.ipv6 = ":" in listen.host
            set_heartbeats(socket)
            socket.bind(listen.address)
            server.admit(socket, key_holders)
            yield
    finally:
        guard.stop()
