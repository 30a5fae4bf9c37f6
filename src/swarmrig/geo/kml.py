"""KML and KMZ, as Google Earth saves them. Positions are longitude first. No link in a file is followed."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from swarmrig.errors import BadInput
from swarmrig.files.text import MAX_FILE_BYTES
from swarmrig.geo.contents import Contents, marked_role, places, sounds_forbidden, tidy
from swarmrig.navigation.earth import Floats
from swarmrig.scenario.geometry import rounded

_NOT_PLACES = {"NetworkLink": "a link to another file", "GroundOverlay": "a picture", "Track": "a recorded track"}
_MOST_ELEMENTS = 2_000_000


def read_kmz(path: Path, contents: Contents) -> None:
    """Every KML file in the archive is read: the first is often only a link to the others."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(".kml") and not member.filename.startswith("__MACOSX")
            ]
            if not members:
                raise BadInput("this zip archive holds no .kml file; save a spreadsheet as CSV, and a layer as GeoJSON")
            if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise BadInput(f"unpacked, it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise BadInput("a KMZ file is packed with deflate, and this one is not")
            documents = [archive.open(member).read(member.file_size) for member in members]
    except BadInput:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise BadInput(f"this KMZ file cannot be unpacked, or it is cut off: {error}") from None
    for document in documents:
        read_kml(document, contents)


def read_kml(document: str | bytes, contents: Contents) -> None:
    root = _parsed(document.lstrip())
    if root.tag not in ("kml", "Document", "Folder", "Placemark"):
        raise BadInput(f"this XML is not KML: it begins with <{tidy(root.tag)}>")
    folders = {
        placemark: title
        for folder in root.iter("Folder")
        if sounds_forbidden(title := tidy(folder.findtext("name", "")))
        for placemark in folder.iter("Placemark")
    }
    for number, placemark in enumerate(root.iter("Placemark"), 1):
        if next(placemark.iterfind(".//Placemark"), None) is not None:
            raise BadInput(f"placemark {number} holds another placemark, which KML does not allow")
        name = tidy(placemark.findtext("name", "")) or f"placemark {number}"
        _take(placemark, f"{folders[placemark]}: {name}" if placemark in folders else name, contents)
    for tag, what in _NOT_PLACES.items():
        for element in root.iter(tag):
            contents.left_out[what].append(tidy(element.findtext("name", "")) or tag)


def _take(placemark: Element, name: str, contents: Contents) -> None:
    data = [element for element in placemark.iter() if element.get("name", "").lower() == "role"]
    mark = "".join(data[0].itertext()) if data else ""
    role = marked_role(mark)
    waiting, found = [placemark], []
    while waiting:
        element = waiting.pop()
        if element.tag in ("Placemark", "MultiGeometry", "GeometryCollection"):
            waiting += reversed(element)
        elif element.tag in ("Point", "LineString", "LinearRing", "Polygon"):
            found.append(element)
    shapes_before, has_polygon = len(contents.shapes), any(element.tag == "Polygon" for element in found)
    if not found:
        contents.left_out["it has no coordinates"].append(name)
    for element in found:
        if element.tag == "Polygon":
            outlines, holes = (
                [_places(ring, name) for ring in element.iterfind(f"{side}BoundaryIs/LinearRing")]
                for side in ("outer", "inner")
            )
            contents.add_polygon(name, [*outlines[:1], *holes] if outlines else [], role)
        elif element.tag == "LinearRing":
            contents.add_polygon(name, [_places(element, name)], role)
        elif not element.findtext("coordinates", "").strip():
            contents.left_out["it has no coordinates"].append(name)
        elif element.tag == "LineString":
            contents.add_line(name, _places(element, name), role)
        elif has_polygon:
            contents.left_out["the point that carries a polygon's label"].append(name)
        else:
            for point in _places(element, name).tolist():
                contents.add_point(name, rounded(point), mark)
    contents.join_from(shapes_before)


def _places(element: Element, name: str) -> Floats:
    # Google Earth lets spaces stand round the commas, so people leave them there.
    text = re.sub(" ?, ?", ",", " ".join(element.findtext("coordinates", "").split()))
    if not text:
        raise BadInput(f"{name} is incomplete: its {element.tag} has no coordinates")
    positions = [position.rstrip(",").split(",") for position in text.split()]
    if any(len(position) > 3 for position in positions):
        raise BadInput(f"{name}: write each position as longitude,latitude,altitude with decimal points, then a space")
    return places(positions, name, longitude_first=True)


def _parsed(document: str | bytes) -> Element:
    """Tags lose their namespace: KML has had several, and files often use prefixes that they never declare."""
    builder, parser, count = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1) > _MOST_ELEMENTS:
            raise BadInput(f"it has more than the limit of {_MOST_ELEMENTS:,} XML elements")
        builder.start(tag.rpartition(":")[2], attributes)

    def refuse(*_: Any) -> None:
        raise BadInput("it declares XML entities, which KML has no use for; remove the DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    parser.buffer_text = True
    try:
        parser.Parse(document, True)
    except BadInput:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise BadInput(f"this is not valid XML, or it is cut off: {error}") from None
    return builder.close()
