"""The sim's socket for nodes on other hosts: CURVE, open to the keys of this run's external seats and to no others."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager

from zmq.auth.thread import ThreadAuthenticator

from swarmrig.link.line import reach_far
from swarmrig.sim.processes.keyring import Keyring, Listen
from swarmrig.sim.processes.switchboard import Seat, Switchboard

_MAX_MESSAGE_BYTES = 128 << 20  # above the most that one decision can send


class _Guests:
    def __init__(self, keys: Container[str]) -> None:
        self._keys = keys

    def callback(self, _domain: str, key: bytes) -> bool:
        return key.decode() in self._keys


@contextmanager
def open_gate(board: Switchboard, keyring: Keyring, listen: Listen, seats: Mapping[str, Seat]) -> Iterator[None]:
    key_holders = {joining.keys.public: seats[node] for node, joining in keyring.join_files.items()}
    guard = ThreadAuthenticator(board.context)
    guard.configure_curve_callback(credentials_provider=_Guests(key_holders))
    guard.start()
    try:
        with board.new_socket() as socket:
            socket.curve_server, socket.curve_secretkey = True, keyring.secret.encode()
            socket.router_handover = True  # a node is often back before its old connection is known to be dead
            socket.linger, socket.maxmsgsize = 500, _MAX_MESSAGE_BYTES  # time for the dismissals to leave
            socket.ipv6 = ":" in listen.host
            reach_far(socket)
            socket.bind(listen.address)
            board.admit(socket, key_holders)
            yield
    finally:
        guard.stop()
