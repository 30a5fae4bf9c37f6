"""A tick's record as a msgpack message, in recording format 1. docs/recordings.md describes the fields.

Two things are left out where the reader already has them: the payload of an arriving frame, which was stored when it
was sent, and each part of a belief that has not changed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

import msgpack
import numpy as np

from swarmrig.broker.traffic import Arrivals, Ints, Offers
from swarmrig.core.agent import Belief, Frame, Notice, Observation
from swarmrig.core.faults import Fault
from swarmrig.core.plain import plain
from swarmrig.formats.record import Event, Remark, TickRecord, Totals

_WINDOW = 1 << 16
"""How many of the latest payloads an arrival may refer back to."""


class _Codec:
    def __init__(self) -> None:
        self._payloads: list[bytes] = []
        self._first_serial = 0

    def _remember(self, payloads: Sequence[bytes]) -> None:
        if len(self._payloads) > 2 * _WINDOW:
            self._first_serial += len(self._payloads) - _WINDOW
            del self._payloads[:-_WINDOW]
        self._payloads += payloads


class TickEncoder(_Codec):
    def __init__(self) -> None:
        super().__init__()
        self._pack = msgpack.Packer(default=plain).pack
        self._beliefs: dict[int, dict[str, bytes]] = {}

    def encode(self, record: TickRecord) -> bytes:
        arrivals = record.arrivals
        message = (
            *record[:6],
            [asdict(fault) for fault in record.added_faults],
            arrivals and (self._strangers(arrivals), *map(np.ndarray.tobytes, arrivals[1:])),
            *record[8:13],
            record.drops.tobytes(),
            record.beliefs and [(node, self._changes(node, belief)) for node, belief in record.beliefs.items()],
        )
        self._remember(record.offers.payloads)
        return self._pack(message)

    def _strangers(self, arrivals: Arrivals) -> list[tuple[int, bytes]]:
        """The arriving frames that were corrupted, or sent too long ago to refer to."""
        known, first = self._payloads, self._first_serial
        return [
            (place, frame[1])
            for place, (frame, serial) in enumerate(zip(arrivals.frames, arrivals.origins[:, 0].tolist(), strict=True))
            if serial < first or known[serial - first] != frame[1]
        ]

    def _changes(self, node: int, belief: Belief) -> dict[str, bytes | None]:
        before = self._beliefs.get(node, {})
        now = self._beliefs[node] = {str(key): self._pack(value) for key, value in belief.items()}
        gone = dict.fromkeys(key for key in before if key not in now)
        return gone | {key: packed for key, packed in now.items() if before.get(key) != packed}


class TickDecoder(_Codec):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = names
        self._beliefs: dict[int, dict[str, Any]] = {}

    def decode(self, data: bytes) -> TickRecord:
        *head, totals, events, faults, arrivals, awake, observations, moves, remarks, offers, drops, beliefs = _unpack(
            data
        )
        tick, places, headings, statuses = head
        record = TickRecord(
            tick,
            places,
            headings,
            statuses,
            Totals(*totals),
            [Event(*event) for event in events],
            [Fault(**fault) for fault in faults],
            arrivals and self._arrivals(*arrivals),
            awake,
            [Observation._make((*seen[:-1], tuple(map(Notice._make, seen[-1])))) for seen in observations],
            moves,
            [Remark(*remark) for remark in remarks],
            Offers(*map(list, offers)),
            _ints(drops).reshape(-1, 3),
            {node: self._belief(node, changes) for node, changes in beliefs or ()},
        )
        self._remember(record.offers.payloads)
        return record

    @staticmethod
    def progress(data: bytes) -> tuple[int, Totals]:
        """A message's tick and totals, which need none of the messages before it."""
        tick, _, _, _, totals, *_ = _unpack(data)
        return tick, Totals(*totals)

    def _arrivals(self, strangers: Any, origins: bytes, starts: bytes, picks: bytes, drops: bytes) -> Arrivals:
        rows, given = _ints(origins).reshape(-1, 3), dict(strangers)
        frames = [
            Frame(self._names[sender], given[place] if place in given else self._payloads[serial - self._first_serial])
            for place, (serial, sender, _) in enumerate(rows.tolist())
        ]
        return Arrivals(frames, rows, _ints(starts), _ints(picks), _ints(drops).reshape(-1, 3))

    def _belief(self, node: int, changes: Mapping[str, bytes | None]) -> Belief:
        kept = {key: value for key, value in self._beliefs.get(node, {}).items() if key not in changes}
        self._beliefs[node] = kept | {key: _unpack(packed) for key, packed in changes.items() if packed is not None}
        return cast(Belief, self._beliefs[node])


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, strict_map_key=False)


def _ints(data: bytes) -> Ints:
    return np.frombuffer(data, "<i4")
