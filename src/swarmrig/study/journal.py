"""A study's folder. Each row is appended to `runs.jsonl` as it comes in, so a killed study loses none that it had.

`study.json` says what the rows are of, by a fingerprint of each setting. A study may be taken up again with more
seeds or values, but not with fewer or changed ones.
"""

import csv
import fcntl
import json
import logging
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.csv_cells import csv_cell
from swarmrig.files.text import read_text
from swarmrig.files.toml_reading import read_toml
from swarmrig.files.toml_writing import toml_text
from swarmrig.recording.mcap_file import SCENARIO_FILE, claim_folder
from swarmrig.scenario.migration import SCENARIO_FORMAT
from swarmrig.study.design import Design
from swarmrig.study.sources import Sources, rig_fingerprint
from swarmrig.study.trial import LOST_BY, METRICS, NO_COLUMNS, Row, brief

STUDY_FORMAT = 1
MANIFEST_FILE, JOURNAL_FILE, RESULTS_FILE, REPORT_FILE = "study.json", "runs.jsonl", "results.csv", "report.html"
TESTS_FILE, FIGURES_FOLDER = "tests.csv", "figures"

_NOT_FLOWN = -1
_log = logging.getLogger("swarmrig")


class Journal:
    """A study's rows on disk. It holds only the place of each in the file, so its memory stays flat."""

    def __init__(self, folder: Path, design: Design) -> None:
        self.folder, self.sources = folder, Sources()
        self.is_new = not (folder / MANIFEST_FILE).is_file()
        if self.is_new:
            claim_folder(folder)
        with self._disk():
            self._file = (folder / JOURNAL_FILE).open("a+b")
        try:
            self._lock()
            self._code = rig_fingerprint()
            if not self.is_new and (change := self._change_to(design)):
                raise BadInput(f"{folder} holds a study {change}, and their rows must not mix; name a new folder")
            self.take_up(design)
        except BaseException:
            self._file.close()
            raise

    def take_up(self, design: Design) -> None:
        """Adopt this design. Rows of settings that it lacks stay in the file, and are passed over."""
        manifest = json.dumps(self._manifest(design), indent=1)
        for name, text in ((MANIFEST_FILE, manifest), (SCENARIO_FILE, self._scenario_text(design))):
            with self.replacing(name) as file:
                file.write(text)
        self._read(design)

    def _scenario_text(self, design: Design) -> str:
        """With its format, so that the report's commands keep their meaning. The first release wrote none."""
        path, version = self.folder / SCENARIO_FILE, SCENARIO_FORMAT
        if self._code != rig_fingerprint() and path.is_file():
            version = read_toml(path).get("format", 1)
        return toml_text({"format": version} | design.base.to_plain())

    def missing(self) -> Iterator[tuple[int, int]]:
        """Each setting's number and seed, seed by seed, so that a study that is cut short is still paired."""
        for seed in self.design.seeds:
            for number in range(len(self.design.settings)):
                if self._places[self._index(number, seed)] == _NOT_FLOWN:
                    yield number, seed

    def add(self, number: int, seed: int, row: Row) -> None:
        self.sources.check_untouched()
        line = json.dumps({"setting": self.design.settings[number].name, "seed": seed, "row": row})
        with self._disk():
            place = self._file.seek(0, 2)
            self._file.write(line.encode() + b"\n")
            self._file.flush()
        self._note(number, seed, row, place)

    def runs(self) -> Iterator[tuple[int, int, Row]]:
        """The setting's number, the seed and the figures of each run so far, in the design's order."""
        for index, place in enumerate(self._places):
            if place != _NOT_FLOWN:
                self._file.seek(place)
                entry = json.loads(self._file.readline())
                yield index // len(self.design.seeds), entry["seed"], entry["row"]

    @property
    def columns(self) -> list[str]:
        """The rig's figures in their own order, then the user's metrics by name, whichever row came in first."""
        flown = (row for _, _, row in self.runs() if METRICS in row)
        own = next(([name for name in row if name not in (*row[METRICS], *NO_COLUMNS, "error")] for row in flown), [])
        own = [name for name in own if not name.startswith(LOST_BY)]
        return [*own, *sorted(self._columns.keys() - {*own, *NO_COLUMNS, "error"}), "error"]

    def rows(self) -> Iterator[Row]:
        """The rows of results.csv. Each has every column."""
        columns = self.columns
        for number, seed, row in self.runs():
            labels = self.design.settings[number].labels
            row["error"] = brief(row["error"]) if "error" in row else None
            if "vehicles_lost" in row:
                row = {name: 0 for name in columns if name.startswith(LOST_BY)} | row
            yield labels | {"seed": seed} | {name: row.get(name) for name in columns if name not in labels}

    def write_results(self) -> None:
        self.write_csv(RESULTS_FILE, self.rows())

    def write_csv(self, name: str, rows: Iterable[Row]) -> None:
        """NaN is an empty cell."""
        with self.replacing(name) as file:
            writer = csv.writer(file)
            for number, row in enumerate(rows):
                if number == 0:
                    writer.writerow(map(csv_cell, row))
                writer.writerow(csv_cell(cell) if cell == cell else None for cell in row.values())

    def write_bytes(self, name: str, content: bytes) -> None:
        with self._disk():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_bytes(content)

    def discard(self) -> None:
        """Leave nothing of a study that was refused at its start, so that the mended one can have the folder."""
        for name in (MANIFEST_FILE, JOURNAL_FILE, SCENARIO_FILE):
            (self.folder / name).unlink()
        with suppress(OSError):
            self.folder.rmdir()

    @contextmanager
    def replacing(self, name: str) -> Iterator[IO[str]]:
        """A file that takes its name only once it is whole."""
        draft = (self.folder / name).with_name(f".{Path(name).name}.part")
        with self._disk():
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                yield file
            draft.replace(self.folder / name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._file.close()

    def _lock(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"{self.folder} is in use by a study that is still running") from None

    def _manifest(self, design: Design) -> dict[str, Any]:
        return {
            "format": STUDY_FORMAT,
            "code": self._code,
            "seeds": [design.seeds[0], design.seeds[-1]],
            "settings": {setting.name: self.sources.fingerprint(setting.trial) for setting in design.settings},
        }

    def _change_to(self, design: Design) -> str | None:
        """A finished study of another version of Swarmrig still opens, as no row would be added to it."""
        path, new = self.folder / MANIFEST_FILE, self._manifest(design)
        try:
            old = json.loads(read_text(path))
            if old["format"] != STUDY_FORMAT:
                raise BadInput(f"{path}: this Swarmrig reads format {STUDY_FORMAT}, not {old['format']}; upgrade it")
            (first, last), settings, code = old["seeds"], dict(old["settings"]), old["code"]
        except BadInput:
            raise
        except (ValueError, KeyError, TypeError):
            raise BadInput(f"{path} is damaged, or is not a study's; name a new folder") from None
        if left_out := settings.keys() - new["settings"].keys():
            return f"of other settings, such as {min(left_out)}"
        if any(new["settings"][name] != fingerprint for name, fingerprint in settings.items()):
            return "whose scenario, agent or files have changed since"
        if code != new["code"]:
            self._read(design)
            if self.flown < design.runs:
                return "flown by another version of Swarmrig"
            self._code = code
            _log.warning("swarmrig: %s was flown by another version; these are its rows", self.folder)
        return None if new["seeds"][0] <= first and last <= new["seeds"][1] else f"of seeds {first} to {last}"

    def _read(self, design: Design) -> None:
        self.design, self.flown = design, 0
        self._places = array("q", [_NOT_FLOWN]) * design.runs
        self._columns: dict[str, None] = {}
        numbers = {setting.name: number for number, setting in enumerate(self.design.settings)}
        place = self._file.seek(0)
        for line in self._file:
            if not line.endswith(b"\n"):
                self._file.truncate(place)
                break
            with suppress(ValueError, KeyError, TypeError):  # a damaged row is flown again
                entry = json.loads(line)
                self._note(numbers[entry["setting"]], entry["seed"], entry["row"], place)
            place += len(line)

    def _note(self, number: int, seed: int, row: Row, place: int) -> None:
        index = self._index(number, seed)
        self._columns.update(dict.fromkeys(row))
        self.flown += self._places[index] == _NOT_FLOWN
        self._places[index] = place

    def _index(self, number: int, seed: int) -> int:
        return number * len(self.design.seeds) + self.design.seeds.index(seed)

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RigFailure(f"cannot write to {self.folder}: {error.strerror}") from None
