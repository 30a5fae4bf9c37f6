"""Points from a spreadsheet: a row each, with a latitude and a longitude."""

import re
from pathlib import Path

import numpy as np

from swarmrig.files.csv_rows import Row, read_rows
from swarmrig.geo.contents import Contents, marked_role, place, tidy

_UNITS = ("", "deg", "degrees", "dd", "wgs84")
_EXTRAS = {
    "name": ("label", "title", "id"),
    "role": ("kind", "type"),
    "radius_m": ("radius",),
}
_LAYOUTS = (
    {
        "latitude": [prefix + name + unit for prefix in ("", "gps") for name in ("latitude", "lat") for unit in _UNITS],
        "longitude": [
            prefix + name + unit
            for prefix in ("", "gps")
            for name in ("longitude", "lon", "lng", "long")
            for unit in _UNITS
        ],
        **_EXTRAS,
    },
    {"y": (), "x": (), **_EXTRAS},  # as QGIS names them
)
_PART = r"(\d{1,3}(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"(-?){_PART}(?:[°º: ] ?(?:{_PART}(?:['\u2032\u2019: ] ?(?:{_PART}(?:[\"\u2033\u201d]|'')?)?)?)?)?"
)


def read_points(path: Path, contents: Contents) -> None:
    """With a `meaning`, the rows are circles if they have a radius, and else the corners of one polygon."""
    corners = []
    for row in read_rows(path, *_LAYOUTS, optional=_EXTRAS):
        north, east = ("latitude", "longitude") if "latitude" in row.cells else ("y", "x")
        spot = place((_degrees(row, north, "NS"), _degrees(row, east, "EW")), f"line {row.line}")
        name, mark = tidy(row.cells.get("name", "")) or f"line {row.line}", row.cells.get("role", "")
        role = marked_role(mark)
        if row.cells.get("radius_m") and contents.is_zone(name, role):
            contents.add_circle(name, spot, row.number("radius_m"), role)
        elif contents.meaning:
            corners.append(spot)
        else:
            contents.add_point(name, spot, mark)
    if corners:
        contents.add_polygon("the outline", [np.array(corners)])


def _degrees(row: Row, column: str, hemispheres: str) -> float:
    """A number, or degrees, minutes and seconds. 47,123 can only be decimal here: no angle is in the thousands."""
    text = " ".join(row.cells[column].upper().replace("\N{MINUS SIGN}", "-").split())
    bare = text.strip(f"{hemispheres}+ ")
    letters = [letter for letter in text if letter in hemispheres]
    if not (match := _ANGLE.fullmatch(bare)) or len(letters) + len(match[1]) > 1:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            shown = repr(row.cells[column][:40]) if text else "empty"
            raise row.error(f"{column} is {shown}; accepted: degrees, as 12.5 or 12°30'0\"{hemispheres[0]}") from None
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups()[1:])
    if max(minutes, seconds) >= 60:
        raise row.error(f"{column} is {text}; minutes and seconds are below 60")
    return (-1 if match[1] or letters == [hemispheres[1]] else 1) * (degrees + minutes / 60 + seconds / 3600)
