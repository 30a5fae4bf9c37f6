"""Where a view is served: a port on loopback, and the token that opens it."""

import os
import secrets
import socket
from typing import NamedTuple

from swarmrig.errors import BadInput


class Address(NamedTuple):
    """A listening socket, and its token."""

    listener: socket.socket
    token: str

    @property
    def url(self) -> str:
        """A browser sends the part after # to nobody, so the token is in no request line and no referrer."""
        return "http://{}:{}/#{}".format(*self.listener.getsockname(), self.token)


def listen(port: int) -> Address:
    try:
        return Address(socket.create_server(("127.0.0.1", port)), secrets.token_urlsafe(16))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise BadInput(f"--port {port}: {reason}; name another, or leave it out for any free one") from None
