"""A tick's record as a msgpack message, in recording format 2. docs/recordings.md describes the fields.

What the reader already has is left out: the payload of an arriving frame, which was stored when it was sent, and the
list of awake nodes, a path and each part of a belief while they do not change, and what follows from a cell on the
grid.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, replace
from itertools import repeat
from operator import itemgetter
from typing import Any, cast

import msgpack
import numpy as np

from swarmrig.api.agent import Belief, Decision, Frame, Notice, Observation
from swarmrig.api.drawing import Shape
from swarmrig.api.faults import Fault
from swarmrig.api.world import Event
from swarmrig.broker.radio.traffic import Arrivals, Ints, Offers
from swarmrig.files.plain import plain, unpack
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS_IN
from swarmrig.recording.record import TickRecord, Totals
from swarmrig.scenario.setup import Setup
from swarmrig.tuples import made_from

_WINDOW = 1 << 16
"""How many of the latest payloads an arrival may refer back to."""
_OPTIONAL = {name: Observation._field_defaults[name] for name in Observation._fields[6:]}
"""The parts of an observation that are stored only where they say something, by name, so that more can be added."""
_FROM_CELLS = "position_m", "velocity_mps"
_STORED = [(Observation._fields.index(name), name, _OPTIONAL[name]) for name in _OPTIONAL if name not in _FROM_CELLS]
_SAME_PATH = ()
_PAYLOAD = itemgetter(1)
_MASK_OF = {moves: mask for mask, moves in enumerate(HEADINGS_IN)}.__getitem__


class _Codec:
    def __init__(self) -> None:
        self._payloads: list[bytes] = []
        self._first_serial = 0
        self._latest: Sequence[bytes] = []
        self._awake: Sequence[int] = ()
        self._paths: dict[int, Any] = {}

    def _remember(self, payloads: Sequence[bytes]) -> None:
        if len(self._payloads) > 2 * _WINDOW:
            self._first_serial += len(self._payloads) - _WINDOW
            del self._payloads[:-_WINDOW]
        self._payloads += payloads
        self._latest = payloads


class TickEncoder(_Codec):
    """Turns a run's records, in order, into messages."""

    def __init__(self) -> None:
        super().__init__()
        self._pack = msgpack.Packer(default=plain).pack
        self._beliefs: dict[int, dict[str, bytes]] = {}

    def encode(self, record: TickRecord) -> bytes:
        faults, progress, drawn, erased = record[8:12]
        arrivals, awake, observations, moves, extras, offers, drops, beliefs = record[12:]
        heard: Any = None
        if arrivals:
            _, origins, starts, picks, lost, levels = arrivals
            heard = self._strangers(arrivals), origins.tobytes(), starts.tobytes(), picks.tobytes(), lost.tobytes()
            if levels is not None:
                heard += (levels.astype("<i2").tobytes(),)
        message = (
            record[:8],
            [asdict(fault) for fault in faults] if faults else (),
            (progress, drawn and _plain(drawn), erased and _plain(erased)),
            heard,
            None if awake is self._awake else awake,
            observations and _columns(observations),
            moves,
            {node: self._rest(node, decision) for node, decision in extras.items()} if extras else extras,
            offers,
            drops.tobytes(),
            beliefs and [(node, self._changes(node, belief)) for node, belief in beliefs.items()],
        )
        self._awake = awake
        self._remember(offers.payloads)
        return self._pack(message)

    def _rest(self, node: int, decision: Decision) -> tuple[Any, ...]:
        if decision.path_m and decision.path_m == self._paths.get(node):
            decision = replace(decision, path_m=_SAME_PATH)
        elif decision.path_m:
            self._paths[node] = decision.path_m
        return decision.to_plain()[2:]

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
    """Turns a run's messages, in order, back into records."""

    def __init__(self, setup: Setup, packed_beliefs: bool = False) -> None:
        super().__init__()
        self._mission, self._names, self._part = setup.mission, setup.mission.nodes, bytes if packed_beliefs else unpack
        self._velocities = setup.mission.grid_velocities(setup.scenario.tick_s)
        self._beliefs: dict[int, dict[str, Any]] = {}
        self._places: list[bytes] = []
        """Those of the last two ticks."""

    def decode(self, message: Any) -> TickRecord:
        standing, faults, picture, arrivals, awake, observations, moves, extras, offers, drops, beliefs = message
        *nodes, totals, in_contact, events = standing
        (tick, _, places, *_), (progress, drawn, erased) = nodes, picture
        self._awake = self._awake if awake is None else awake
        parts = (
            Totals(*totals),
            in_contact,
            [Event(*event) for event in events],
            [Fault(**fault) for fault in faults],
            progress,
            [Shape(*shape) for shape in drawn],
            [Shape(*shape) for shape in erased],
            arrivals and self._arrivals(*arrivals),
            self._awake,
            self._observations(tick, *observations) if observations else [],
            moves,
            {node: self._decision(node, rest) for node, rest in extras.items()},
            Offers(*map(list, offers)),
            _ints(drops).reshape(-1, 3),
            {node: self._belief(node, changes) for node, changes in beliefs or ()},
        )
        record = TickRecord._make((*nodes, *parts))
        self._remember(record.offers.payloads)
        self._places = [*self._places[-1:], places]
        return record

    def _decision(self, node: int, rest: Sequence[Any]) -> Decision:
        decision = Decision(None, (), *rest)
        if decision.path_m is not None:
            decision.path_m = self._paths[node] = decision.path_m or self._paths[node]
        return decision

    def _observations(
        self, tick: int, cells: Any, names: Any, legal: bytes, safe: bytes, on_area: bytes, optional: Any
    ) -> list[Observation]:
        mission, headings, stored = self._mission, names.split(), dict(optional)
        if "notices" in stored:
            stored["notices"] = [tuple(map(Notice._make, own)) for own in stored["notices"]]
        stored.setdefault("position_m", map(mission.position_m, cells, map(mission.height_m, self._awake)))
        moved = (_ints(self._places[0]) != _ints(self._places[-1])).reshape(-1, 2).any(axis=1).tolist()
        on_the_grid = [
            self._velocities[HEADING_NUMBER[heading]] if moved[node] else _OPTIONAL["velocity_mps"]
            for node, heading in zip(self._awake, headings, strict=True)
        ]
        stored.setdefault("velocity_mps", on_the_grid)
        moves = map(HEADINGS_IN.__getitem__, legal), map(HEADINGS_IN.__getitem__, safe)
        rest = (stored.get(name, repeat(default)) for name, default in _OPTIONAL.items())
        return made_from(
            Observation, zip(repeat(tick), cells, headings, *moves, map(bool, on_area), *rest, strict=False)
        )

    def _arrivals(
        self, strangers: Any, origins: bytes, starts: bytes, picks: bytes, drops: bytes, levels: bytes | None = None
    ) -> Arrivals:
        rows = _ints(origins).reshape(-1, 3)
        payloads = self._latest
        if strangers is not None:
            given, known, first = dict(strangers), self._payloads, self._first_serial
            payloads = [given[n] if n in given else known[s - first] for n, s in enumerate(rows[:, 0].tolist())]
        frames = list(map(Frame, map(self._names.__getitem__, rows[:, 1].tolist()), payloads))
        signals = None if levels is None else np.frombuffer(levels, "<i2").astype(np.int32)
        return Arrivals(frames, rows, _ints(starts), _ints(picks), _ints(drops).reshape(-1, 3), signals)

    def _belief(self, node: int, changes: Mapping[str, bytes | None]) -> Belief:
        kept = {key: value for key, value in self._beliefs.get(node, {}).items() if key not in changes}
        self._beliefs[node] = kept | {key: self._part(packed) for key, packed in changes.items() if packed is not None}
        return cast(Belief, self._beliefs[node])


def _plain(shapes: Sequence[Shape]) -> list[tuple[Any, ...]]:
    return [astuple(shape) for shape in shapes]


def _columns(observations: Sequence[Observation]) -> tuple[Any, ...]:
    columns = tuple(zip(*observations, strict=True))
    _, cells, headings, legal, safe, on_area = columns[:6]
    legal_masks = bytes(map(_MASK_OF, legal))
    safe_masks = legal_masks if safe == legal else bytes(map(_MASK_OF, safe))
    optional = {
        name: column for place, name, default in _STORED if (column := columns[place]).count(default) < len(cells)
    }
    if "wind_mps" in optional:  # some are off the grid
        optional |= {name: columns[Observation._fields.index(name)] for name in _FROM_CELLS}
    return cells, " ".join(headings), legal_masks, safe_masks, bytes(on_area), optional


def unpack_ticks(data: bytes) -> Iterator[Any]:
    """The messages, for `TickDecoder.decode`, in a run of encoded ticks."""
    unpacker = msgpack.Unpacker(use_list=False, strict_map_key=False, max_buffer_size=len(data))
    unpacker.feed(data)
    return unpacker


def _ints(data: bytes) -> Ints:
    return np.frombuffer(data, "<i4")
