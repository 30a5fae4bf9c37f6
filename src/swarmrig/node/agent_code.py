"""A board flies its own copy of a user's agent. Fingerprints tell whether that is the code that the ground has."""

import sys
from collections.abc import Mapping
from pathlib import Path

from swarmrig.api.user_code import file_of
from swarmrig.errors import BadInput
from swarmrig.node.wire import fingerprint


def own_reference(reference: str, node: str, own_copy: Path | None) -> str:
    """With `own_copy` in place of the file that it names, if it names one."""
    if not (named := file_of(reference)):
        return reference
    if not (file := own_copy or named).is_file():
        raise BadInput(f"{node} has no copy of {named.name}; make its bundle again, or give --agent")
    return f"{file}:{reference.rpartition(':')[2]}"


def code_marks(reference: str) -> dict[str, str]:
    """The fingerprints of the agent's file, under "", and of the modules imported so far from its folder."""
    if not (file := file_of(reference)):
        return {}
    marks = {"": _mark(file)}
    for name, module in list(sys.modules.items()):
        path, home = Path(getattr(module, "__file__", None) or ""), file.parent / name.partition(".")[0]
        is_beside = home in path.parents or path == home.with_suffix(".py")
        if is_beside and home.name != "swarmrig" and path.suffix == ".py" and path.is_file():
            marks[str(path.relative_to(file.parent))] = _mark(path)
    return marks


def differing_files(reference: str, marks: Mapping[str, str]) -> list[Path]:
    """Those on this host that are missing, or unlike what another host's `code_marks` say."""
    if not (file := file_of(reference)):
        return []
    ours = {file.parent / name if name else file: mark for name, mark in marks.items()}
    return [path for path, mark in ours.items() if not path.is_file() or _mark(path) != mark]


def _mark(file: Path) -> str:
    return fingerprint(file.read_bytes()).hex()
