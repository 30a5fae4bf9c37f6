"""The wire to an autopilot: UDP, or a serial line. Neither ever blocks, and a write that fails is just lost."""

import fcntl
import os
import socket
import termios
import tty
from contextlib import suppress
from typing import Any

from swarmrig.errors import BadInput
from swarmrig.node.field_config import AutopilotAddress

_READ_BYTES = 65_535
_OPENING = os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK


class UdpPort:
    """A UDP link to an autopilot."""

    def __init__(self, address: AutopilotAddress) -> None:
        family, kind, _, _, end = socket.getaddrinfo(address.where, address.number, type=socket.SOCK_DGRAM)[0]
        self._socket = socket.socket(family, kind)
        self._socket.setblocking(False)
        self._peer: Any = None
        self._sender: Any = None
        if address.kind == "udpin":
            self._socket.bind(end)  # with no SO_REUSEADDR, so that a second copy of this program is refused
        else:
            self._peer = end

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> bytes:
        with suppress(OSError):
            data, self._sender = self._socket.recvfrom(_READ_BYTES)
            return data
        return b""

    def reply_there(self) -> None:
        """What was just read came from our own autopilot, so write to its sender and to nobody else."""
        self._peer = self._sender

    def write(self, data: bytes) -> None:
        if self._peer:
            with suppress(OSError):
                self._socket.sendto(data, self._peer)

    def close(self) -> None:
        self._socket.close()


class SerialPort:
    """A serial link to an autopilot."""

    def __init__(self, address: AutopilotAddress, descriptor: int | None = None) -> None:
        """With `descriptor`, the line is open already."""
        if (speed := getattr(termios, f"B{address.number}", None)) is None:
            raise OSError(0, f"{address.number} is no baud rate of this system")
        self._descriptor = os.open(address.where, _OPENING) if descriptor is None else descriptor
        os.set_blocking(self._descriptor, False)
        try:
            if descriptor is None:  # two copies of this program would both give targets
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise OSError(0, "another program has it, such as the swarmrig-node service") from None
        tty.setraw(self._descriptor)
        modes = termios.tcgetattr(self._descriptor)
        modes[tty.CFLAG] = (modes[tty.CFLAG] | termios.CLOCAL | termios.CREAD) & ~(termios.CRTSCTS | termios.CSTOPB)
        modes[tty.ISPEED] = modes[tty.OSPEED] = speed
        termios.tcsetattr(self._descriptor, termios.TCSAFLUSH, modes)

    def fileno(self) -> int:
        return self._descriptor

    def read(self) -> bytes:
        """Raises `OSError` once the device is unplugged."""
        with suppress(BlockingIOError):
            if not (data := os.read(self._descriptor, _READ_BYTES)):
                raise OSError(0, "the serial device has gone")
            return data
        return b""

    def reply_there(self) -> None:
        """A line has one other end."""

    def write(self, data: bytes) -> None:
        with suppress(OSError):
            os.write(self._descriptor, data)

    def close(self) -> None:
        os.close(self._descriptor)


Port = UdpPort | SerialPort


def open_port(text: str) -> Port:
    address = AutopilotAddress.parse(text)
    try:
        return SerialPort(address) if address.kind == "serial" else UdpPort(address)
    except (OSError, termios.error, UnicodeError) as error:
        raise BadInput(f"--autopilot: cannot open {text}: {error.args[-1]}") from None
