"""The files that a run's result depends on: to notice a change in them, and to take them to another machine."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.machinery import PathFinder
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

import swarmrig
from swarmrig.api.user_code import file_of
from swarmrig.errors import BadInput
from swarmrig.study.trial import Trial

_FLOWN_PARTS = (
    *("api", "broker", "groundstation", "messaging", "navigation", "scenario", "sim", "streams.py", "vehicle"),
    *("configs/airframes", "configs/radios", "configs/weights"),
)
_CLASS_ID = re.compile(rb"[0-9a-f]{32}")  # cloudpickle gives a class a new one in each process


class Sources:
    """Reads each file once, and can tell whether one has been touched since."""

    def __init__(self) -> None:
        self._imports = cache(code_of)
        self._digests: dict[Path, str] = {}
        self._stamps: dict[Path, object] = {}

    @property
    def files(self) -> list[Path]:
        return list(self._digests)

    def fingerprint(self, trial: Trial) -> str:
        """Equal for two trials only if they fly alike, whatever the seed."""
        scenario = trial.scenario
        plain = scenario.model_dump(exclude_unset=True, exclude={"seed"}) | scenario.mission_tables
        files = set(_named_files(plain))
        for reference in scenario.references.values():
            files.update(self._imports(reference))
        contents = [self._digest(path) for path in sorted(files)]
        text = json.dumps([plain, contents], sort_keys=True)
        return sha256(text.encode() + _CLASS_ID.sub(b"", trial.agent or b"")).hexdigest()[:32]

    def check_untouched(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp and _digest([path]) != self._digests[path]:
                raise BadInput(f"{path} changed during the study; put it back to go on, or start in a new folder")

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            self._stamps[path], self._digests[path] = _stamp(path), _digest([path])
        return self._digests[path]


def mentions(trial: Trial, word: str) -> bool:
    """Whether the user's code or parameters hold this word."""
    files = {path for reference in trial.scenario.references.values() for path in code_of(reference)}
    texts = [trial.agent or b"", repr(trial.scenario.params).encode(), *map(Path.read_bytes, files)]
    return any(re.search(rb"(?<![A-Za-z_])" + re.escape(word.encode()) + rb"(?![a-z_])", text) for text in texts)


@cache
def rig_fingerprint() -> str:
    """Of Swarmrig's own code, as far as it flies."""
    return _digest(path for part in _FLOWN_PARTS for path in files_in(Path(swarmrig.__file__).parent / part))


def module_home(reference: str) -> Path | None:
    """The file or folder of the top-level module in a user's `package.module:Class`."""
    top = reference.rpartition(":")[0].partition(".")[0]
    spec = None if file_of(reference) or top in ("", "swarmrig", "__main__") else PathFinder.find_spec(top)
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).absolute() if spec else None


def with_paths(value: Any, change: Callable[[Path], str]) -> Any:
    """A scenario's keys with each absolute path of a file changed, those in `file.py:Class` too."""
    if isinstance(value, Mapping):
        return {name: with_paths(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_paths(item, change) for item in value]
    if not isinstance(value, str) or not value.startswith("/"):
        return value
    if path := file_of(value):
        return f"{change(path)}:{value.rpartition(':')[2]}"
    return change(Path(value)) if os.path.lexists(value) else value


def code_of(reference: str) -> list[Path]:
    """An agent's package, or its file and what that imports from beside it, listed under `include` or not."""
    home = file_of(reference) or module_home(reference)
    if home is None or home.is_dir():
        return [path for path in files_in(home) if path.suffix == ".py"] if home else []
    finder = ModuleFinder([str(home.parent)])
    with suppress(Exception):  # a file that is missing or broken is reported by the run, in better words
        finder.run_script(str(home))
    found = (getattr(module, "__file__", None) for module in finder.modules.values())
    return [*files_in(home), *(Path(file) for file in found if file)]


def _named_files(value: Any, key: str = "") -> Iterator[Path]:
    """Maps, radio tables, `include`, and any value in `[params]` that names a file."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _named_files(item, key or name)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _named_files(item, key)
    elif isinstance(value, str):
        with suppress(OSError, ValueError):
            if key == "include" or (Path(value).suffix and Path(value).is_file()):
                yield from files_in(Path(value).absolute())


def files_in(path: Path) -> list[Path]:
    inside = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in inside if file.is_file() and "__pycache__" not in file.parts]


def _stamp(path: Path) -> object:
    return path.exists() and (path.stat().st_mtime_ns, path.stat().st_size)


def _digest(paths: Iterable[Path]) -> str:
    digest = sha256()
    for path in paths:
        with suppress(OSError):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:32]
