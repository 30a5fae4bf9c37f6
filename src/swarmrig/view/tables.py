"""A recording as CSV: a row for each node in each tick, each tick, each frame and receiver, each event or metric."""

import csv
from collections.abc import Iterable, Iterator
from functools import cache
from io import StringIO
from typing import Any, Literal

from swarmrig.api.drawing import Figures
from swarmrig.broker.radio.traffic import DROP_REASONS, EVERYONE
from swarmrig.files.csv_cells import csv_cell
from swarmrig.navigation.grid import HEADINGS
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import Status
from swarmrig.view.beliefs import text_of
from swarmrig.view.decoding import FrameDescriber
from swarmrig.view.scenes import Scene, deliveries, scenes_of

TableName = Literal["nodes", "ticks", "frames", "events", "metrics"]
Rows = Iterator[Iterable[Any]]

_COLUMNS: dict[TableName, Iterable[str]] = {
    "nodes": ("node", "status", "x", "y", "heading", "move", "heard", "leader", "following", "note"),
    "frames": ("sender", "receiver", "fate", "sent_tick", "bytes", "words"),
    "events": ("kind", "node", "x", "y", "words"),
    "metrics": ("node", "name", "value"),
}


def csv_pieces(recording: Recording, table: TableName, trusted: bool) -> Iterator[str]:
    names = recording.setup.mission.nodes
    decoder = cache(lambda: FrameDescriber(recording.setup, trusted))  # it imports every strategy
    columns = figure_names(recording) if table == "ticks" else _COLUMNS[table]
    rows_of = {
        "nodes": lambda scene: _nodes(scene, names),
        "ticks": lambda scene: [map(scene.figures.get, columns)],
        "frames": lambda scene: _frames(scene, names, decoder()),
        "events": _events,
        "metrics": lambda scene: _metrics(scene, names),
    }
    yield _text([("tick", *columns)])
    for scene in scenes_of(recording):
        yield _text((scene.record.tick, *row) for row in rows_of[table](scene))


def figure_names(recording: Recording) -> list[str]:
    """The mission's may first appear in any tick."""
    names = dict.fromkeys(name for record in recording.ticks(packed_beliefs=True) for name in record.progress)
    return list(names | dict.fromkeys(Figures._fields))


def _text(rows: Iterable[Iterable[Any]]) -> str:
    text = StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()


def _nodes(scene: Scene, names: tuple[str, ...]) -> Rows:
    record = scene.record
    moves = dict(zip(record.awake, record.moves, strict=True))
    leaders = {node: decision.leader for node, decision in record.extras.items()}
    starts = record.arrivals.starts.tolist() if record.arrivals else [0] * (len(names) + 1)
    for node, (name, cell) in enumerate(zip(names, record.cells().tolist(), strict=True)):
        belief = (record.beliefs or {}).get(node, {})
        state = name, Status(record.statuses[node]).name.lower(), *cell, HEADINGS[record.headings[node]]
        texts = text_of(belief, "following"), text_of(belief, "note")
        yield *state, moves.get(node), starts[node + 1] - starts[node], leaders.get(node), *texts


def _frames(scene: Scene, names: tuple[str, ...], decoder: FrameDescriber) -> Rows:
    if arrivals := scene.record.arrivals:
        sent = arrivals.origins[:, 2].tolist()
        for _, receiver, pick in deliveries(scene.record).tolist():
            frame = arrivals.frames[pick]
            yield frame.sender, names[receiver], "delivered", sent[pick], len(frame.payload), decoder.words(frame)
    for sender, receiver, reason in scene.drops.tolist():
        yield names[sender], None if receiver == EVERYONE else names[receiver], DROP_REASONS[reason], None, None, None


def _metrics(scene: Scene, names: tuple[str, ...]) -> Rows:
    for node, decision in scene.record.extras.items():
        yield from ((names[node], *metric) for metric in (decision.metrics or {}).items())


def _events(scene: Scene) -> Rows:
    for event, words in scene.events:
        yield event.kind, event.node, *(event.cell or (None, None)), words
