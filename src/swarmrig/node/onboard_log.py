"""What a node records in the field: msgpack values, one after another, so a file that a power cut ends still opens.

The first is `{"swarmlog": format}`. Each later one is a CRC-32 and the packed record that it is of: first the head, a
map; then a `LogEntry` for each tick, and a string whenever the node learns the mission's outcome. The ground's ends
with a map of the mission's figures. Format 1 had no scores, no figures and no profile.
"""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from swarmrig.errors import BadInput
from swarmrig.files.plain import pack
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.reports import VehicleReport

LOG_FORMAT = 2
LOG_SUFFIX = ".swarmlog"
_SYNC_EVERY_S = 2.0  # the most that a power cut loses


class LoggedStep(NamedTuple):
    """What an agent was given in one tick, and what it decided."""

    is_first: bool
    """Of a new agent."""
    observation: Sequence[Any]
    inbox: Sequence[tuple[int, str, bytes]]
    """Each frame's sending tick, sender and payload."""
    decision: Sequence[Any] | None = None
    """As `Decision.to_plain` gives it. None if the agent failed."""
    belief: Mapping[str, bytes] | None = None
    """With each part packed. None if it has not changed."""
    problem: str | None = None


class Score(NamedTuple):
    """What the mission's rules made of one tick, as plain data."""

    events: Sequence[Sequence[Any]]
    progress: Mapping[str, Any]
    drawn: Sequence[Sequence[Any]]
    erased: Sequence[Sequence[Any]]


class LogEntry(NamedTuple):
    """One tick of an on-board log."""

    tick: int
    step: LoggedStep | None
    reports: Mapping[str, VehicleReport]
    """A vehicle's own; on the ground, those that have come since the last entry."""
    score: Score | None = None
    """On the ground."""


class OnboardLog:
    """A node's log, new for each start of its process. Once it is open, a failing disk does not stop the flight."""

    def __init__(self, folder: Path, config: FieldConfig) -> None:
        name = config.briefing.name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for number in count(1):
                self.path = folder / f"{name}.{number}{LOG_SUFFIX}"
                with suppress(FileExistsError):  # private, as it holds the swarm's key
                    self._file = os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
                    break
        except OSError as error:
            raise BadInput(f"{folder}: cannot record here: {error.strerror}") from None
        self._sync_at = 0.0
        head = {"node": name, "epoch_s": config.epoch_s, "key": config.briefing.key}
        self._file.write(pack({"swarmlog": LOG_FORMAT}))  # into the buffer, so it cannot fail
        self.write(head | {"scenario": config.scenario, "profile": config.profile})

    def write(self, value: LogEntry | str | Mapping[str, Any]) -> None:
        if self._file.closed:
            return
        try:
            record = pack(value)
            self._file.write(pack((crc32(record), record)))
            self._file.flush()
            if time.monotonic() >= self._sync_at or isinstance(value, str):
                os.fsync(self._file)
                self._sync_at = time.monotonic() + _SYNC_EVERY_S
        except OSError as error:
            logging.getLogger("swarmrig").error("the recording %s ends here: %s", self.path, error.strerror)
            self.close()

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
