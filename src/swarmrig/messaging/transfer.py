"""Piecewise transfer: a value of any length travels in pieces, which may come late, twice or in any order."""

from typing import Any, NamedTuple

import msgpack

from swarmrig.messaging.messages import Piece, encode, unpacked

_LARGEST_PIECE_BYTES = 96  # small enough to share a 250-byte frame with the rest of the gossip


class Bulletin(NamedTuple):
    """A whole value that a node has posted."""

    tick: int
    """When it was posted. A later one replaces it."""
    value: Any


def split(topic: int, node: int, tick: int, value: Any, room: int) -> list[Piece]:
    """Pieces that each encode to at most `room` bytes, if any can."""
    data = msgpack.packb(value)
    header = len(encode(Piece(topic, node, tick, len(data), len(data), b"")))
    size = max(1, min(_LARGEST_PIECE_BYTES, room - header))
    starts = range(0, len(data), size)
    return [Piece(topic, node, tick, part, len(starts), data[at : at + size]) for part, at in enumerate(starts)]


class Assembly:
    """The pieces so far of one version of one bulletin."""

    __slots__ = ("parts", "pieces", "tick")

    def __init__(self, first: Piece) -> None:
        self.tick, self.parts = first.tick, first.parts
        self.pieces: dict[int, bytes] = {}

    def add(self, piece: Piece) -> bool:
        """Whether the piece belongs here and is new."""
        if piece.part in self.pieces or (piece.tick, piece.parts) != (self.tick, self.parts):
            return False
        self.pieces[piece.part] = piece.data
        return True

    def whole(self) -> Bulletin | None:
        if len(self.pieces) < self.parts:
            return None
        return Bulletin(self.tick, next(unpacked(b"".join(data for _, data in sorted(self.pieces.items()))), None))
