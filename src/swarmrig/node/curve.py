"""A node's keys for the sim's ZeroMQ socket."""

from contextlib import suppress
from typing import NamedTuple


class CurveKeys(NamedTuple):
    """In ZeroMQ's Z85 text."""

    server: str
    public: str
    secret: str

    def check(self) -> None:
        import zmq  # a board in the field has no sim, and saves the memory

        with suppress(zmq.ZMQError, ValueError):
            if all(len(key.encode()) == 40 and zmq.curve_public(key.encode()) for key in self):
                return
        raise ValueError("a key is not 40 characters of Z85")
