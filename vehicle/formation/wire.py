"""The one frame of a formation: the order that the sender follows, and rows of news. Each frame is of use alone."""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

from swarmrig.caches import memo
from swarmrig.errors import BadInput
from swarmrig.messaging.tag import TAG_BYTES
from swarmrig.navigation.grid import Cell
from swarmrig.vehicle.formation.orders import ABSENT, Order, Timetable

Sighting = tuple[int, int, Cell]
"""A vehicle's number, a tick, and where it stood at the end of that tick."""

_NO_FLY = 255  # in place of a vehicle's number
_OLDEST = 2**16 - 1
_HEAD = Struct("<IB")  # the tick, and the order's leader or ABSENT
_ORDER = Struct("<IIIIhh")
_ROW = Struct("<BHhh")  # a number, the age of the news, x and y
_LEAST_ROWS = 3  # the sender, a teammate and a no-fly cell


class Beacon(NamedTuple):
    tick: int
    order: Order | None
    sightings: Sequence[Sighting] = ()
    """The sender's own comes first."""
    no_fly: Sequence[Cell] = ()


def size(fleet: int, rows: int) -> int:
    """Of a frame with an order, tag included."""
    return TAG_BYTES + _HEAD.size + _ORDER.size + fleet + rows * _ROW.size


def rows_per_frame(fleet: int, mtu_bytes: int) -> tuple[int, int]:
    """Beside an order, and without one."""
    if mtu_bytes < (least := size(fleet, _LEAST_ROWS)):
        raise BadInput(f"radio.mtu_bytes is {mtu_bytes}; a formation of {fleet} needs {least} or more")
    return (mtu_bytes - size(fleet, 0)) // _ROW.size, (mtu_bytes - TAG_BYTES - _HEAD.size) // _ROW.size


def clamped(cell: Cell) -> Cell:
    """A drifting fix can be anywhere."""
    x, y = (max(-(2**15), min(coordinate, 2**15 - 1)) for coordinate in cell)
    return x, y


def encode(beacon: Beacon) -> bytes:
    tick, order, sightings, no_fly = beacon
    head = _HEAD.pack(tick, order.leader if order else ABSENT)
    if order:
        head += _ORDER.pack(order.issued, *order.timetable, *order.shift) + order.slots
    rows = [(number, tick - seen, *cell) for number, seen, cell in sightings if tick - seen in range(_OLDEST)]
    rows += [(_NO_FLY, 0, *cell) for cell in no_fly]
    return head + b"".join([_ROW.pack(*row) for row in rows])


@memo(1024)  # in one process, all who hear a frame read the same bytes
def decode(body: bytes, fleet: int, last_step: int) -> Beacon | None:
    """None for bytes that no vehicle of this mission would send."""
    if len(body) < _HEAD.size:
        return None
    tick, leader = _HEAD.unpack_from(body)
    rows_at = _HEAD.size if leader == ABSENT else _HEAD.size + _ORDER.size + fleet
    if len(body) < rows_at or (len(body) - rows_at) % _ROW.size:
        return None
    order = None
    if leader != ABSENT:
        issued, start, step, limit, east, north = _ORDER.unpack_from(body, _HEAD.size)
        order = Order(leader, issued, Timetable(start, step, limit), (east, north), body[rows_at - fleet : rows_at])
        taken = order.slots.replace(bytes([ABSENT]), b"")
        if not (
            leader < fleet and issued <= tick and step <= limit <= last_step and max(taken, default=0) < len(taken)
        ):
            return None
    rows = list(_ROW.iter_unpack(body[rows_at:]))
    sightings = tuple((number, tick - age, (x, y)) for number, age, x, y in rows if number < fleet)
    return Beacon(tick, order, sightings, tuple((x, y) for number, _, x, y in rows if number == _NO_FLY))
