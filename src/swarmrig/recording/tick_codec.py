"""A tick's record as a msgpack message, in recording format 1. docs/recordings.md describes the fields.

What the reader already has is left out: the payload of an arriving frame, which was stored when it was sent, and the
list of awake nodes and each part of a belief while they do not change.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import repeat
from operator import itemgetter
from typing import Any, cast

import msgpack
import numpy as np

from swarmrig.api.agent import Belief, Frame, Notice, Observation
from swarmrig.api.faults import Fault
from swarmrig.broker.radio.traffic import Arrivals, Ints, Offers
from swarmrig.files.plain import plain
from swarmrig.navigation.grid import HEADINGS_IN
from swarmrig.recording.record import Event, Remark, TickRecord, Totals

_WINDOW = 1 << 16
"""How many of the latest payloads an arrival may refer back to."""
_PAYLOAD = itemgetter(1)
_MASK_OF = {moves: mask for mask, moves in enumerate(HEADINGS_IN)}.__getitem__


class _Codec:
    def __init__(self) -> None:
        self._payloads: list[bytes] = []
        self._first_serial = 0
        self._latest: Sequence[bytes] = []
        self._awake: Sequence[int] = ()

    def _remember(self, payloads: Sequence[bytes]) -> None:
        if len(self._payloads) > 2 * _WINDOW:
            self._first_serial += len(self._payloads) - _WINDOW
            del self._payloads[:-_WINDOW]
        self._payloads += payloads
        self._latest = payloads


class TickEncoder(_Codec):
    def __init__(self) -> None:
        super().__init__()
        self._pack = msgpack.Packer(default=plain).pack
        self._beliefs: dict[int, dict[str, bytes]] = {}

    def encode(self, record: TickRecord) -> bytes:
        faults, arrivals, awake, observations, moves, remarks, offers, drops, beliefs = record[6:]
        heard = None
        if arrivals:
            _, origins, starts, picks, lost = arrivals
            heard = self._strangers(arrivals), origins.tobytes(), starts.tobytes(), picks.tobytes(), lost.tobytes()
        message = (
            record[:6],
            [asdict(fault) for fault in faults] if faults else (),
            heard,
            None if awake is self._awake else awake,
            observations and _columns(observations),
            moves,
            remarks,
            offers,
            drops.tobytes(),
            beliefs and [(node, self._changes(node, belief)) for node, belief in beliefs.items()],
        )
        self._awake = awake
        self._remember(offers.payloads)
        return self._pack(message)

    def _strangers(self, arrivals: Arrivals) -> list[tuple[int, bytes]] | None:
        """The arriving frames that were corrupted, or sent too long ago to refer to.

        None in the usual case, where the payloads are just those of the tick before.
        """
        payloads = list(map(_PAYLOAD, arrivals.frames))
        if payloads == self._latest:
            return None
        known, first = self._payloads, self._first_serial
        return [
            (place, payload)
            for place, (payload, serial) in enumerate(zip(payloads, arrivals.origins[:, 0].tolist(), strict=True))
            if serial < first or known[serial - first] != payload
        ]

    def _changes(self, node: int, belief: Belief) -> dict[str, bytes | None]:
        before = self._beliefs.get(node, {})
        now = self._beliefs[node] = {str(key): self._pack(value) for key, value in belief.items()}
        gone = dict.fromkeys(key for key in before if key not in now)
        return gone | {key: packed for key, packed in now.items() if before.get(key) != packed}


class TickDecoder(_Codec):
    def __init__(self, names: Sequence[str], packed_beliefs: bool = False) -> None:
        super().__init__()
        self._names, self._part = names, bytes if packed_beliefs else _unpack
        self._beliefs: dict[int, dict[str, Any]] = {}

    def decode(self, message: Any) -> TickRecord:
        standing, faults, arrivals, awake, observations, moves, remarks, offers, drops, beliefs = message
        tick, places, headings, statuses, totals, events = standing
        self._awake = self._awake if awake is None else awake
        record = TickRecord(
            tick,
            places,
            headings,
            statuses,
            Totals(*totals),
            [Event(*event) for event in events],
            [Fault(**fault) for fault in faults],
            arrivals and self._arrivals(*arrivals),
            self._awake,
            _observations(tick, *observations) if observations else [],
            moves,
            [Remark(*remark) for remark in remarks],
            Offers(*map(list, offers)),
            _ints(drops).reshape(-1, 3),
            {node: self._belief(node, changes) for node, changes in beliefs or ()},
        )
        self._remember(record.offers.payloads)
        return record

    def _arrivals(self, strangers: Any, origins: bytes, starts: bytes, picks: bytes, drops: bytes) -> Arrivals:
        rows = _ints(origins).reshape(-1, 3)
        payloads = self._latest
        if strangers is not None:
            given, known, first = dict(strangers), self._payloads, self._first_serial
            payloads = [given[n] if n in given else known[s - first] for n, s in enumerate(rows[:, 0].tolist())]
        frames = list(map(Frame, map(self._names.__getitem__, rows[:, 1].tolist()), payloads))
        return Arrivals(frames, rows, _ints(starts), _ints(picks), _ints(drops).reshape(-1, 3))

    def _belief(self, node: int, changes: Mapping[str, bytes | None]) -> Belief:
        kept = {key: value for key, value in self._beliefs.get(node, {}).items() if key not in changes}
        self._beliefs[node] = kept | {key: self._part(packed) for key, packed in changes.items() if packed is not None}
        return cast(Belief, self._beliefs[node])


def _columns(observations: Sequence[Observation]) -> tuple[Any, ...]:
    _, cells, headings, legal, safe, on_area, battery, nearby, notices = zip(*observations, strict=True)
    legal_masks = bytes(map(_MASK_OF, legal))
    safe_masks = legal_masks if safe == legal else bytes(map(_MASK_OF, safe))
    rare = any(battery) and battery, any(nearby) and nearby, any(notices) and notices
    return cells, " ".join(headings), legal_masks, safe_masks, bytes(on_area), rare


def _observations(
    tick: int, cells: Any, headings: str, legal: bytes, safe: bytes, on_area: bytes, rare: Any
) -> list[Observation]:
    battery, nearby, notices = rare
    columns: Any = (
        repeat(tick),
        cells,
        headings.split(),
        map(HEADINGS_IN.__getitem__, legal),
        map(HEADINGS_IN.__getitem__, safe),
        map(bool, on_area),
        battery or repeat(None),
        nearby or repeat(()),
        (tuple(map(Notice._make, own)) for own in notices) if notices else repeat(()),
    )
    return list(map(Observation, *columns))


def unpack_ticks(data: bytes) -> Iterator[Any]:
    """The messages, for `TickDecoder.decode`, in a run of encoded ticks."""
    unpacker = msgpack.Unpacker(use_list=False, strict_map_key=False, max_buffer_size=len(data))
    unpacker.feed(data)
    return unpacker


def progress(message: Any) -> tuple[int, Totals]:
    """A message's tick and totals, which need none of the messages before it."""
    tick, _, _, _, totals, _ = message[0]
    return tick, Totals(*totals)


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, strict_map_key=False)


def _ints(data: bytes) -> Ints:
    return np.frombuffer(data, "<i4")
