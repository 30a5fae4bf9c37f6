"""Files of results. None overwrites an earlier one, and none is left half written."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from tempfile import TemporaryFile

from swarmrig.errors import BadInput, RigFailure

PICTURE_ENDINGS = ".png", ".svg", ".pdf"


def check_new(path: Path, endings: Collection[str] = ()) -> None:
    """Refuses a file that could not be written, before the work that is to fill it."""
    if endings and path.suffix.lower() not in endings:
        raise BadInput(f"{path}: accepted: a name that ends in {', '.join(endings)}")
    if os.path.lexists(path):
        raise BadInput(f"{path} exists already, and nothing overwrites earlier results; name a new file")
    try:
        TemporaryFile(dir=next(filter(os.path.lexists, path.absolute().parents))).close()
    except OSError as error:
        raise BadInput(f"{path}: cannot make this file: {error.strerror}") from None


def write_new(path: Path, pieces: Iterable[bytes]) -> None:
    """Makes the folders that it lacks."""
    check_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            try:
                file.writelines(pieces)
                file.flush()
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        raise RigFailure(f"cannot write to {path}: {error.strerror}") from None
