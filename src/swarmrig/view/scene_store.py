"""A run so far, kept for the page. One thread adds to it while others read.

Every tick's scene is small, and the page takes them all. Frames and beliefs can be a thousand times as much, so they
lie compressed in chunks of a few ticks, and become a document only when somebody looks at those ticks.
"""

import gzip
import json
import pickle
from collections.abc import Mapping
from typing import Any

import zstandard

from swarmrig.broker.radio.traffic import Ints
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import TickRecord
from swarmrig.scenario.setup import Setup
from swarmrig.view.decoding import FrameDescriber
from swarmrig.view.documents import Document, details_document, mission_document, scene_document
from swarmrig.view.scenes import SceneMaker

# Both are counted in nodes times ticks, and sized so that a browser parses one answer within a frame or two.
_CHUNK_SIZE = 1650
_BATCH_SIZE = 40_000
_MAX_CHUNK_TICKS = 16


class SceneStore:
    """The documents that the page asks for."""

    def __init__(self, setup: Setup, trusted: bool) -> None:
        self._setup, self._maker, self._decoder = setup, SceneMaker(setup), FrameDescriber(setup, trusted)
        nodes = len(setup.mission.nodes)
        self.chunk_ticks = min(max(_CHUNK_SIZE // nodes, 1), _MAX_CHUNK_TICKS)
        self.batch_ticks = max(_BATCH_SIZE // nodes, 1)
        self._scenes: list[str] = []
        self._chunks: list[bytes | list[tuple[TickRecord, Ints]]] = []
        self._open: list[tuple[TickRecord, Ints]] = []
        self.state: Document = {"version": 0}
        """`summary` and `cutOff` once the run is over; `control`, `notice`, `pending` and `table` from a live one."""

    def __len__(self) -> int:
        return len(self._scenes)

    def add(self, record: TickRecord) -> None:
        scene = self._maker.scene(record)
        if not self._open:
            self._chunks.append(self._open)
        self._open.append((record, scene.drops))
        if len(self._open) == self.chunk_ticks:
            self._chunks[-1], self._open = zstandard.compress(pickle.dumps(self._open), 1), []
        self._scenes.append(_json(scene_document(scene, self._setup.mission.cell_m)))

    def update(self, changes: Mapping[str, Any]) -> None:
        self.state = {**self.state, **changes, "version": self.state["version"] + 1}

    def load(self, recording: Recording) -> None:
        for record in recording.ticks(packed_beliefs=True):
            self.add(record)
        self.update({"summary": recording.summary, "cutOff": recording.is_cut_off})

    def mission(self) -> bytes:
        extras: Document = {"chunkTicks": self.chunk_ticks, "decoding": self._decoder.remark}
        if self.state.get("control"):  # so that the controls work from the first moment
            extras["state"] = self.state
        return _zipped(_json(mission_document(self._setup) | extras))

    def scenes(self, first: int) -> bytes:
        """A batch from this tick on. A summary comes only with the last batch."""
        state = self.state  # read first, so that a summary never comes before the last tick
        batch = self._scenes[first : first + self.batch_ticks]
        caught_up = first + self.batch_ticks >= len(self._scenes) or "summary" not in state
        return _zipped(f'{{"scenes":[{",".join(batch)}],"state":{_json(state if caught_up else None)}}}')

    def details(self, chunk: int) -> bytes:
        stored = self._chunks[chunk]
        ticks = pickle.loads(zstandard.decompress(stored)) if isinstance(stored, bytes) else stored[:]
        return _zipped(_json(details_document(ticks, self._setup, self._decoder)))

    @property
    def chunk_count(self) -> int:
        return len(self._chunks)


def _json(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"))


def _zipped(text: str) -> bytes:
    return gzip.compress(text.encode(), compresslevel=3, mtime=0)
