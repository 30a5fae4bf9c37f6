"""The built-in agents' wire format: a frame is a run of records, each a MessagePack array, and then the tag.

Every record stands alone and says when it was true, so frames may be lost, doubled, reordered or relayed as they are.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgpack

from swarmrig.api.agent import Frame
from swarmrig.caches import memo
from swarmrig.messaging.tag import unseal
from swarmrig.navigation.grid import HEADINGS, Cell, Heading, State

BLOCK_BITS = 64
NO_AREA = -1
_LARGEST_INDEX = 1 << 17
"""Past any mission's count of areas, blocks or pieces. It bounds the memory that one record can claim."""


class Sighting(NamedTuple):
    """Where a node stood at the end of a tick, and what it meant to do."""

    node: int
    tick: int
    x: int
    y: int
    heading_number: int
    goal: int = NO_AREA
    then: int = NO_AREA
    orders: int = 0
    """The tick of the latest route that it has from the ground station, or 0."""

    @property
    def cell(self) -> Cell:
        return self.x, self.y

    @property
    def heading(self) -> Heading:
        return HEADINGS[self.heading_number]

    @property
    def state(self) -> State:
        return State(self.cell, self.heading)


class Visited(NamedTuple):
    """A bit for each of 64 areas, by their numbers."""

    block: int
    bits: int


class NoFly(NamedTuple):
    """A bit for each of 64 cells, by their index in the airspace: those that have closed since the briefing."""

    block: int
    bits: int


class NewArea(NamedTuple):
    """An area that was added after the briefing, with its number."""

    number: int
    x: int
    y: int


class Piece(NamedTuple):
    """One part of a bulletin."""

    topic: int
    node: int
    tick: int
    part: int
    parts: int
    data: bytes


class Aside(NamedTuple):
    """A strategy's own bytes, for those in range alone. They are never relayed."""

    data: bytes


Record = Sighting | Visited | NoFly | NewArea | Piece | Aside
_KINDS: tuple[Any, ...] = (Sighting, Visited, NoFly, NewArea, Piece, Aside)
"""A record's first item is its place here, so new kinds go at the end."""
_KIND_NUMBER = {kind: number for number, kind in enumerate(_KINDS)}
_SHAPES = {(number, int, *kind.__annotations__.values()): kind for number, kind in enumerate(_KINDS)}


class Message(NamedTuple):
    """A frame's records, sorted by kind."""

    sightings: tuple[Sighting, ...]
    visited: tuple[Visited, ...]
    no_fly: tuple[NoFly, ...]
    new_areas: tuple[NewArea, ...]
    pieces: tuple[Piece, ...]
    asides: tuple[Aside, ...]


@memo(1 << 14)
def encode(record: Record) -> bytes:
    return msgpack.packb((_KIND_NUMBER[type(record)], *record))


@memo(2048)  # in one process, all who hear a frame read the same bytes
def read(key: bytes, nodes: int, frame: Frame) -> Message | None:
    """What a frame says, or None unless it comes whole from a holder of the key."""
    body = unseal(key, frame)
    return None if body is None else decode(body, nodes)


def decode(body: bytes, nodes: int) -> Message:
    """The sound records in a body, for a swarm of this many nodes. Anything else in it is passed over."""
    kinds: tuple[list[Any], ...] = ([], [], [], [], [], [])
    for items in unpacked(body):
        if type(items) is tuple and items:
            try:
                record = _record(nodes, *items)
            except TypeError:  # it holds a map
                continue
            if record:
                kinds[items[0]].append(record)
    return Message(*map(tuple, kinds))


def unpacked(data: bytes) -> Iterator[Any]:
    """The MessagePack values in `data`, with arrays as tuples, up to the first that is broken."""
    unpacker = msgpack.Unpacker(use_list=False, strict_map_key=False, max_buffer_size=len(data) or 1)
    unpacker.feed(data)
    try:
        yield from unpacker
    except (ValueError, TypeError, OverflowError):
        return


def numbers_in(block: int, bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield block * BLOCK_BITS + lowest.bit_length() - 1
        bits ^= lowest


@memo(1 << 13)  # most records are relayed, and so come again
def _record(nodes: int, number: Any, *fields: Any) -> Record | None:
    kind = _SHAPES.get((number, type(number), *map(type, fields)))
    return record if kind and _is_sound(record := kind._make(fields), nodes) else None


def _is_sound(record: Record, nodes: int) -> bool:
    if type(record) is Sighting:
        return 0 <= record.node < nodes and 0 <= record.heading_number < 8
    if isinstance(record, Visited | NoFly):
        return 0 <= record.block < _LARGEST_INDEX and record.bits > 0
    if isinstance(record, Piece):
        return 0 <= record.node < nodes and 0 <= record.part < record.parts < _LARGEST_INDEX
    return not isinstance(record, NewArea) or 0 <= record.number < _LARGEST_INDEX
