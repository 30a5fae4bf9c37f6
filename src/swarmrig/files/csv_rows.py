"""A CSV file as people and spreadsheets save it: commas, semicolons or tabs, title rows, decimal commas."""

import csv
import io
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from swarmrig.errors import BadInput
from swarmrig.files.text import MAX_FILE_BYTES, read_text

HEADER_WITHIN_ROWS = 50

Columns = Mapping[str, Sequence[str]]
"""Each column's name, and the other headings that it goes by. Case, spaces and punctuation do not matter."""

THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+")


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a CSV file, with its line number for messages."""

    path: Path
    line: int
    cells: dict[str, str]
    """By column name, stripped. It has only the columns that the file has."""
    decimal_mark: str
    in_percent: frozenset[str]
    headings: Mapping[str, str]
    """By column name, as the file writes them."""
    others: dict[str, str]
    """The cells of the columns that the layout does not name, by their headings."""

    def number(self, column: str) -> float:
        """A finite number. One with % behind it or in its heading is a share: 20% is 0.2."""
        text = self.cells[column].replace("\N{MINUS SIGN}", "-")
        if THOUSANDS_OR_DECIMALS.fullmatch(text) and self.decimal_mark not in text:
            raise self.error(f"{column} is {text}, whose separator could mark thousands or decimals; leave it out")
        try:
            value = float(text.removesuffix("%").replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {repr(text[:40]) if text else 'empty'}; accepted: a plain number")
        return value / 100 if text.endswith("%") or column in self.in_percent else value

    def error(self, problem: str) -> BadInput:
        return BadInput(f"{self.path}, line {self.line}: {problem}")


def read_rows(path: Path, *layouts: Columns, optional: Collection[str] = ()) -> list[Row]:
    """The rows below the first header that has every column of one of the layouts, the `optional` ones aside."""
    text = read_text(path, save_as="CSV UTF-8")
    csv.field_size_limit(MAX_FILE_BYTES)  # one cell may hold a whole polygon
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for _, header in zip(range(HEADER_WITHIN_ROWS), reader, strict=False):
                if places := _places(path, header, layouts, optional):
                    lines = [(reader.line_num, cells) for cells in reader if cells != header]
                    return _rows(path, lines, places, header, "," if delimiter == ";" else ".")
        except csv.Error as error:
            raise BadInput(f"{path}, line {reader.line_num}: {error}") from error
    wanted = ", or with ".join(" and ".join(name for name in layout if name not in optional) for layout in layouts)
    raise BadInput(f"{path}: found no header row with the columns {wanted}")


def _places(path: Path, header: list[str], layouts: Sequence[Columns], optional: Collection[str]) -> dict[str, int]:
    headings = [_plain(heading) for heading in header]
    for layout in layouts:
        found = {
            name: next((heading for heading in map(_plain, (name, *others)) if heading in headings), None)
            for name, others in layout.items()
        }
        if all(heading or name in optional for name, heading in found.items()):
            if twice := [name for name, heading in found.items() if heading and headings.count(heading) > 1]:
                raise BadInput(f"{path}: two columns are headed {twice[0]}; remove one")
            return {name: headings.index(heading) for name, heading in found.items() if heading}
    return {}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _rows(
    path: Path, lines: list[tuple[int, list[str]]], places: dict[str, int], header: list[str], usual_mark: str
) -> list[Row]:
    table, width = [], len(header)
    rest = [place for place in range(width) if place not in places.values()]
    for line, cells in lines:
        if "".join(cells[width:]).strip():
            raise BadInput(f"{path}, line {line}: more values than the header has columns; is a comma unquoted?")
        if "".join(cells).strip() and not cells[0].startswith("# "):
            padded = cells + [""] * width
            others = {header[place].strip(): text for place in rest if (text := padded[place].strip())}
            table.append((line, {name: padded[place].strip() for name, place in places.items()}, others))
    if not table:
        raise BadInput(f"{path}: no rows below the header")
    telling = (text for _, cells, _ in table for text in cells.values() if not THOUSANDS_OR_DECIMALS.fullmatch(text))
    mark = next((match[1] for match in map(_DECIMAL.fullmatch, telling) if match), usual_mark)
    in_percent = frozenset(name for name, place in places.items() if "%" in header[place])
    headings = {name: header[place] for name, place in places.items()}
    return [Row(path, line, cells, mark, in_percent, headings, others) for line, cells, others in table]
