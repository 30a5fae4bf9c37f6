"""Grid maps in the Moving AI benchmark format."""

import re
from pathlib import Path

from swarmrig.errors import BadInput
from swarmrig.files.text import read_text
from swarmrig.navigation.grid import Cell
from swarmrig.scenario.limits import MAX_SIDE_CELLS

_HEADER_LINE = re.compile(r"(type|height|width)\s+(\S+)", re.IGNORECASE)
# Swamp and water slow or stop a walker, but a vehicle flies over both.
_BLOCKED = re.compile("[@OT]")
_UNKNOWN = re.compile("[^.GSW@OT]")


def read_map(path: Path) -> tuple[tuple[int, int], list[Cell]]:
    """The map's size and its blocked cells. Its first row is the northernmost."""
    lines = [(number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip()]
    header = {}
    for place, (number, line) in enumerate(lines):  # noqa: B007
        if line.lower() == "map":
            break
        if not (match := _HEADER_LINE.fullmatch(line)):
            raise BadInput(f"{path}, line {number}: a map begins with the lines type, height, width and map")
        header[match[1].lower()] = match[2]
    else:
        raise BadInput(f"{path}: the map is cut off before its first row")
    width, height = (_side(path, name, header.get(name, "missing")) for name in ("width", "height"))
    rows = lines[place + 1 :]
    if len(rows) != height:
        cause = "is cut off: it has" if len(rows) < height else "has"
        raise BadInput(f"{path}: the map {cause} {len(rows)} rows, but its height is {height}")
    blocked = []
    for y, (number, row) in zip(reversed(range(height)), rows, strict=True):
        if len(row) != width:
            raise BadInput(f"{path}, line {number}: the row has {len(row)} cells, but the map's width is {width}")
        if unknown := _UNKNOWN.search(row):
            raise BadInput(f"{path}, line {number}: {unknown[0]!r} is no cell; accepted: . G S W (free) and @ O T")
        blocked += [(match.start(), y) for match in _BLOCKED.finditer(row)]
    return (width, height), blocked


def _side(path: Path, name: str, text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or not 1 <= int(text) <= MAX_SIDE_CELLS:
        raise BadInput(f"{path}: the map's {name} is {text:.20}; accepted: 1 to {MAX_SIDE_CELLS:,}")
    return int(text)
