"""A user's text file, read whole."""

from pathlib import Path

from swarmrig.errors import BadInput

MAX_FILE_BYTES = 64 << 20


def read_text(path: Path, save_as: str = "UTF-8") -> str:
    """`save_as` is what the program that makes such files calls the encoding."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path}: this is not UTF-8 text; save it as {save_as}") from None
    if len(text) > MAX_FILE_BYTES:
        raise BadInput(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    return text
