"""Points, circles and polygons from a spreadsheet: a latitude and a longitude in each row, or a shape as WKT."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from swarmrig.errors import BadInput
from swarmrig.files.csv_rows import Row, read_rows
from swarmrig.files.text import read_text
from swarmrig.geo.attributes import Attributes, measure_of, read_attributes, tidy
from swarmrig.geo.contents import ASK_FOR_A_ROLE, Contents, place
from swarmrig.geo.geojson import GeometryReader
from swarmrig.geo.roles import words
from swarmrig.navigation.earth import LatLon


def _headings(names: Sequence[str], sides: Sequence[str]) -> list[str]:
    units = ("", "deg", "degrees", "dd", "decimal", "decimaldegrees", "dms", "wgs84")
    prefixes = ("", "gps", "center", "centre")
    return [a + name + unit + side for a in prefixes for name in names for unit in units for side in ("", *sides)]


_LAYOUTS = (
    {"wkt": ("geometry", "geom", "the_geom", "wkt_geom")},
    {
        "latitude": _headings(("latitude", "lat"), ("n", "s", "north", "south")),
        "longitude": _headings(("longitude", "lon", "lng", "long"), ("e", "w", "east", "west")),
    },
    {"y": (), "x": ()},  # as QGIS names them
)
_COUNTS = re.compile(
    r"\b(f?id|no|nr|num|number|index|idx|order|seq|sequence|n|vertex|corner|point|part|ring|zone|polygon|group|name|"
    r"label|title|z|ele|elevation|date|time)$|^$"
)
_CORNER_LABEL = re.compile(
    r"(\b(corner|vertex|point|pt|p|wp|\d+|[a-z]|[ns][ew]|(north|south) ?(east|west)?|east|west)\b ?)+$"
)
_CORNER_WORD = re.compile(r"\b(corner|vertex|point|pt|p|[ns][ew])\b")
_NAME_THEM = "give a circle a radius_m, and the corners of each polygon the same name"
_PART = r"(\d{1,3}(?:[.,]\d+)?)"
_ANGLE = re.compile(
    rf"(-?){_PART}(?:[°º: ] ?(?:{_PART}(?:['\u2032\u2019: ] ?(?:{_PART}(?:[\"\u2033\u201d]|'')?)?)?)?)?"
)


class _Corner(NamedTuple):
    row: Row
    about: Attributes
    place: LatLon

    @property
    def is_named(self) -> bool:
        return self.about.name != f"line {self.row.line}"


def read_points(path: Path, contents: Contents) -> None:
    """Rows that are meant as zones are circles if they have a radius, and else the corners of polygons."""
    corners, visits = defaultdict(list), []
    rows = read_rows(path, *_LAYOUTS)
    abouts = [read_attributes(row.others, f"line {row.line}", decimal_mark=row.decimal_mark) for row in rows]
    contents.titles += list(filter(str.strip, read_text(path).splitlines()[: rows[0].line - 1]))[:-1]  # not the header
    sharing = Counter(about.name for about in abouts)
    for row, about in zip(rows, abouts, strict=True):
        if "wkt" in row.cells:
            GeometryReader(contents).take_shape(_shape(row), about)
            continue
        north, east = ("latitude", "longitude") if "latitude" in row.cells else ("y", "x")
        spot = place((_signed(row, north, "NS"), _signed(row, east, "EW")), f"line {row.line}")
        role = contents.zone_role(about, is_area=sharing[about.name] >= 3) or contents.meaning
        if role and not about.radius_m and not about.is_home:
            corners[role].append(_Corner(row, about, spot))
        else:
            contents.add_point(about, spot)
            visits += [about.name] * (not about.radius_m and not about.mark and not about.is_home)
    runs = [len(list(run)) for _, run in groupby(visits)]
    if len(runs) == len(set(visits)) > 1 and min(runs) >= 3:
        raise BadInput(
            f"its rows share names as the corners of polygons do; {ASK_FOR_A_ROLE}, or give them the role waypoint"
        )
    for role, listed in corners.items():
        if role != "survey":
            _refuse_what_may_be_a_size(listed)
        for ring in _rings(listed):
            if role == "no-fly":
                _refuse_what_may_be_places(ring)
            _add_ring(ring, contents)


def _shape(row: Row) -> shapely.Geometry | None:
    try:
        with np.errstate(all="ignore"):
            return shapely.from_wkt(row.cells["wkt"].removeprefix("SRID=4326;") or None)
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        raise row.error(f"this is not WKT with straight edges, in degrees: {tidy(str(error))}") from None


def _refuse_what_may_be_a_size(corners: Sequence[_Corner]) -> None:
    for row, _, _ in corners:
        for heading, text in row.others.items():
            is_amount = re.fullmatch(r"[\d.,]+ ?[A-Za-z]*", text)
            if is_amount and not (measure_of(heading) or _COUNTS.search(words(heading))):
                raise row.error(
                    f'the column "{tidy(heading)}" may be the size of a zone; if it is a radius, head it radius_m or '
                    "radius_km, and if these rows are corners, remove it"
                )
        if any(measure_of(heading) in ("radius", "diameter") for heading in row.others):
            raise row.error("a zone's radius is 0; give it one, or leave the cell empty for a polygon's corner")


def _refuse_what_may_be_places(ring: Sequence[_Corner]) -> None:
    """Mast A, Mast B and Mast C are no triangle."""
    names = [words(corner.about.name) for corner in ring if corner.is_named]
    if len(set(names)) >= 3 and _CORNER_LABEL.sub("", names[0]) and not _CORNER_WORD.search(names[0]):
        raise ring[0].row.error(f"{ring[0].about.name} has no radius, and may be a zone of its own; {_NAME_THEM}")


def _rings(corners: Sequence[_Corner]) -> Iterator[list[_Corner]]:
    """Any column whose values each stand in three rows or more tells polygons apart. So do names such as "Pond 2"."""
    headings = [each for each in {heading: None for c in corners for heading in c.row.others} if not measure_of(each)]
    columns = [[words(corner.row.others.get(heading, "")) for corner in corners] for heading in headings]
    keys = [column for column in columns if "" not in column and min(Counter(column).values()) >= 3]
    names = [words(corner.about.name) if corner.is_named else "" for corner in corners]
    if max(Counter(filter(None, names)).values(), default=0) < 3:
        names = [_CORNER_LABEL.sub("", name) for name in names]
    if all(len(set(column)) == 1 for column in keys) or min(Counter(names).values()) >= 3:
        # A spreadsheet often names only the first row of each polygon.
        for at in range(1, len(names)):
            names[at] = names[at] or names[at - 1]
        keys.append(names)
    groups = defaultdict(list)
    for corner, *key in zip(corners, *keys, strict=True):
        groups[tuple(key)].append(corner)
    for group in groups.values():
        ring: list[_Corner] = []
        for corner in group:
            ring.append(corner)
            if len(ring) > 3 and corner.place == ring[0].place:
                yield ring
                ring = []
        if ring:
            yield ring


def _add_ring(ring: Sequence[_Corner], contents: Contents) -> None:
    first, places = ring[0], np.array([corner.place for corner in ring])
    if len(ring) < 3:
        raise first.row.error(f"{first.about.name} has no radius, and too few corners for a polygon; {_NAME_THEM}")
    gaps = [at for at, (a, b) in enumerate(pairwise(ring), 1) if b.row.line > a.row.line + 1]
    is_in_blocks = bool(gaps) and np.diff([0, *gaps, len(ring)]).min() >= 3
    counts_again = any(
        text in ("0", "1")
        and ring[1].row.others.get(heading) == str(int(text) + 1)
        and c.row.others.get(heading) == text
        for heading, text in first.row.others.items()
        for c in ring[3:-1]
    )
    if is_in_blocks or counts_again or not shapely.LinearRing(np.unwrap(places, period=360, axis=0)).is_simple:
        raise first.row.error(
            f"the {len(ring)} rows from here on may be several zones, or corners out of order; {_NAME_THEM}"
        )
    # A limit holds for the polygon only if all its rows agree on it.
    limits = {key: None for key in ("floor", "ceiling") if len({getattr(c.about, key) for c in ring}) > 1}
    contents.add_polygon(replace(first.about, **limits), [places])  # type: ignore[arg-type]
    contents.remarks.add("rows without a radius are taken as the corners of polygons")


def _signed(row: Row, column: str, hemispheres: str) -> float:
    """Under a heading such as "Longitude (°W)", 8.5 is west."""
    degrees = _degrees(row, column, hemispheres)
    if not re.search(r"(\b|deg)(s|w|south|west)$", words(row.headings[column])):
        return degrees
    if re.search(f"[-\u2212{hemispheres[0]}]", row.cells[column].upper()):
        raise row.error(f"{column} has a sign of its own, and its heading has one too; head it {column} alone")
    return -abs(degrees)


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
