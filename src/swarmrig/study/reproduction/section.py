"""One experiment's result, in a form that both the terminal and a page can show."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Section(NamedTuple):
    """One experiment's title, text, table and pictures."""

    title: str
    text: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    pictures: Sequence[Path] = ()
