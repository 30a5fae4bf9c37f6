"""A run's folder: `run.mcap`, the resolved `scenario.toml` and `summary.json`.

The MCAP file stands alone. It is written several times a second, so one that was cut off opens up to that point.
"""

import json
import struct
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import msgpack
from mcap.exceptions import McapError
from mcap.records import Channel, Message, Metadata
from mcap.stream_reader import StreamReader
from mcap.writer import IndexType, Writer
from zstandard import ZstdError

from swarmrig.api.rules_guard import MissionProfile
from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.plain import unpack
from swarmrig.files.toml_reading import validated
from swarmrig.recording.format1 import Format1Decoder
from swarmrig.recording.record import Summary, TickRecord, Watcher
from swarmrig.recording.tick_codec import TickDecoder, TickEncoder, unpack_ticks
from swarmrig.scenario.preparing import stored_setup
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup

RECORDING_FORMAT = 2
_DECODERS = {"1": Format1Decoder, "2": TickDecoder}
RECORDING_FILE, SCENARIO_FILE, SUMMARY_FILE = "run.mcap", "scenario.toml", "summary.json"

_PROFILE = "swarmrig"
_TOPICS = ("scenario", "mission", "ticks", "unfinished", "summary")
_WRITE_EVERY_S = 0.2
_CUT_OFF = (McapError, ZstdError, struct.error, ValueError, OverflowError, MemoryError)
"""The last two come of a damaged length inside a record, which the reader trusts."""


def claim_folder(wanted: Path | None, parent: Path = Path("runs")) -> Path:
    """A folder that holds nothing yet: the one asked for, or a new one named after the time."""
    try:
        if wanted is not None:
            wanted.mkdir(parents=True, exist_ok=True)
            if any(wanted.iterdir()):
                raise BadInput(f"{wanted} is not empty, and nothing overwrites earlier results; name a new folder")
            return wanted
        stamp = time.strftime("%Y%m%d-%H%M%S")
        for number in count(1):
            folder = parent / (stamp if number == 1 else f"{stamp}-{number}")
            with suppress(FileExistsError):
                folder.mkdir(parents=True)
                break
            if not parent.is_dir():
                raise NotADirectoryError(0, "Not a directory")
        return folder
    except OSError as error:
        raise BadInput(f"{wanted or parent}: cannot make this folder: {error.strerror}") from None


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RigFailure(f"cannot write to {folder}: {error.strerror}") from None


class SummaryWriter(Watcher):
    """Keeps the scenario that repeats the run, and its summary."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def start(self, setup: Setup) -> None:
        self._setup = setup
        self._write(SCENARIO_FILE, setup.scenario.to_toml(), "x")

    def watch(self, record: TickRecord) -> None:
        if record.added_faults:
            self._setup = self._setup.with_faults(record.added_faults)
            self._write(SCENARIO_FILE, self._setup.scenario.to_toml(), "w")

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        if unfinished:
            self.watch(unfinished)
        summary["folder"] = str(self._folder)
        self._write(SUMMARY_FILE, json.dumps(summary, indent=2) + "\n", "w")

    def _write(self, name: str, text: str, mode: str) -> None:
        with _writing(self._folder), (self._folder / name).open(mode, encoding="utf-8") as file:
            file.write(text)


class Recorder(Watcher):
    """Writes a run's recording. A thread compresses and writes the ticks, also while the run is paused or stuck."""

    wants_beliefs = True

    def __init__(self, folder: Path) -> None:
        self._folder, self._encode = folder, TickEncoder().encode
        self._pending: deque[tuple[int, bytes]] = deque()
        self._time_ns, self._sequence = 0, count(1)
        self._over = threading.Event()
        self._failure: RigFailure | None = None
        self._writer_thread = threading.Thread(target=self._write_now_and_then, name="recorder", daemon=True)

    def start(self, setup: Setup) -> None:
        self._tick_ns = round(setup.scenario.tick_s * 1e9)
        with _writing(self._folder):
            self._file = (self._folder / RECORDING_FILE).open("xb")
            self._writer = writer = Writer(self._file, index_types=IndexType.CHUNK | IndexType.METADATA)
            writer.start(profile=_PROFILE)
            writer.add_metadata(_PROFILE, {"format": str(RECORDING_FORMAT)})
            self._channels = {topic: writer.register_channel(topic, "msgpack", schema_id=0) for topic in _TOPICS}
            self._write("scenario", msgpack.packb(setup.scenario.to_plain()))
            self._write("mission", msgpack.packb(setup.profile))
        self._writer_thread.start()

    def watch(self, record: TickRecord) -> None:
        if self._failure:
            raise self._failure
        try:
            self._pending.append((record.tick, self._encode(record)))
        except (ValueError, TypeError, OverflowError) as error:
            raise RigFailure(f"an agent's belief in tick {record.tick} cannot be recorded: {error}") from None

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        self._over.set()
        self._writer_thread.join()
        with _writing(self._folder), self._file:
            if self._failure:
                raise self._failure
            self._write_pending()
            if unfinished:
                self._write("unfinished", self._encode(unfinished))
            self._write("summary", msgpack.packb(summary))
            self._writer.finish()

    def _write_now_and_then(self) -> None:
        try:
            with _writing(self._folder):
                while not self._over.wait(_WRITE_EVERY_S):
                    self._write_pending()
        except RigFailure as failure:
            self._failure = failure

    def _write_pending(self) -> None:
        if batch := [self._pending.popleft() for _ in range(len(self._pending))]:
            self._time_ns = min(batch[0][0] * self._tick_ns, 2**63)
            self._write("ticks", b"".join([data for _, data in batch]))

    def _write(self, topic: str, data: bytes) -> None:
        self._writer.add_message(self._channels[topic], self._time_ns, data, self._time_ns, next(self._sequence))
        self._writer.flush()


class Recording:
    """A recorded run. `ticks()` reads as it goes, so a long one need not fit in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path / RECORDING_FILE if path.is_dir() else path
        if not self.path.is_file():
            raise BadInput(f"{path} holds no recording; give the folder of a run that was not made with --no-record")
        self._decoder = TickDecoder
        head = dict(takewhile(lambda message: message[0] in ("scenario", "mission"), self._messages()))
        if "scenario" not in head or ("mission" not in head and self._decoder is TickDecoder):
            raise BadInput(f"{self.path} is no Swarmrig recording, or was cut off before its first tick")
        scenario = validated(Scenario, msgpack.unpackb(head["scenario"]), lambda _: str(self.path))
        is_whole = "mission" in head
        self.setup = (
            Setup(scenario, MissionProfile.from_plain(unpack(head["mission"]))) if is_whole else stored_setup(scenario)
        )
        """As the run began. Faults that were added in flight are in each tick's `added_faults`."""

    def ticks(self, packed_beliefs: bool = False) -> Iterator[TickRecord]:
        """`packed_beliefs` leaves each part of a belief as its msgpack bytes, for a reader that looks at few."""
        return self._records("ticks", packed_beliefs)

    def unfinished(self) -> TickRecord | None:
        """The inputs of the tick in which the run broke, if it did."""
        return next(self._records("unfinished"), None)

    @property
    def is_cut_off(self) -> bool:
        return "digest" not in self.summary

    @cached_property
    def summary(self) -> Summary:
        """For a recording that was cut off: the outcome `interrupted`, and the totals of its last tick."""
        for topic, data in self._messages():
            if topic == "summary":
                return Summary(msgpack.unpackb(data))
        summary = Summary(outcome="interrupted", error="the recording is incomplete: it was cut off", ticks=0)
        for last in deque(self.ticks(packed_beliefs=True), maxlen=1):
            summary |= last.figures()
        return summary

    def _records(self, wanted: str, packed_beliefs: bool = False) -> Iterator[TickRecord]:
        decoder = self._decoder(self.setup, packed_beliefs)
        for topic, data in self._messages():
            if topic in ("ticks", wanted):
                for record in map(decoder.decode, unpack_ticks(data)):
                    if topic == wanted:
                        yield record

    def _messages(self) -> Iterator[tuple[str, bytes]]:
        topics: dict[int, str] = {}
        sequence = count(1)
        for record in self._mcap_records():
            if isinstance(record, Message):
                if record.sequence not in (0, next(sequence)) or record.channel_id not in topics:
                    return  # the reader skips a chunk whose opcode is damaged, and each tick builds on those before
                yield topics[record.channel_id], record.data
            elif isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Metadata) and record.name == _PROFILE:  # other tools may add their own
                self._decoder = self._decoder_for(record.metadata.get("format"))

    def _decoder_for(self, found: str | None) -> type[TickDecoder]:
        if found not in _DECODERS:
            raise BadInput(
                f"{self.path} is in recording format {found}, and this Swarmrig reads formats 1 to {RECORDING_FORMAT}; "
                "upgrade Swarmrig"
            )
        return _DECODERS[found]

    def _mcap_records(self) -> Iterator[Any]:
        with self.path.open("rb") as file, suppress(*_CUT_OFF):
            yield from StreamReader(file, validate_crcs=True, record_size_limit=self.path.stat().st_size).records
