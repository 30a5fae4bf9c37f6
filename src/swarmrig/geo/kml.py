"""KML, as Google Earth saves it and as DJI extends it for missions. Positions are longitude first.

No link in a file is followed. Tags are compared in lower case, and geometry is found whatever is wrapped round it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import Attributes, Datum, Height, read_attributes, read_height, tidy
from swarmrig.geo.contents import Contents, places
from swarmrig.navigation.earth import Floats
from swarmrig.scenario.geometry import rounded

_GEOMETRY = ("point", "linestring", "linearring", "polygon")
_NOT_PLACES = {"networklink": "a link to another file", "groundoverlay": "a picture"}
_MOST_ELEMENTS = 2_000_000
_DJI_DATUMS: dict[str, Datum] = {
    "relativeToStartPoint": "home",
    "aboveGroundLevel": "ground",
    "realTimeFollowSurface": "ground",
    "EGM96": "sea",
}


def read_kml(text: str, contents: Contents, beside: Collection[str] = (), own_name: str = "") -> None:
    """`beside` are the other files of an archive, which are read too, so that a link to one loses nothing."""
    root = _parsed(text.lstrip())
    if root.tag not in ("kml", "document", "folder", "placemark"):
        raise BadInput(f"this XML is not KML or GPX: it begins with <{tidy(root.tag)}>; export it as KML or GeoJSON")
    for number, (element, containers) in enumerate(_features(root, (own_name,)), 1):
        about = read_attributes(_properties(element), f"placemark {number}", containers)
        if element.tag not in _NOT_PLACES:
            _take(element, about, contents)
        elif (link := element.findtext(".//href", "").strip()) not in beside:
            contents.leave_out(about, _NOT_PLACES[element.tag])
        elif contents.zone_role(about) not in (None, contents.meaning):
            raise BadInput(f"{about.name} only links to its zones; unpack {tidy(link)} and give it with --no-fly")
    holders = (each for each in root.iter() if each.tag in ("document", "folder"))
    contents.titles += [each.findtext("description", "") for each in holders]
    _take_dji_flight(root, contents)


def _features(element: Element, containers: Sequence[str]) -> Iterator[tuple[Element, Sequence[str]]]:
    """Each with the names of the documents and folders that it is in."""
    if element.tag in ("placemark", *_GEOMETRY, *_NOT_PLACES):
        yield element, containers
        return
    for child in element:
        yield from _features(child, (*containers, name) if (name := element.findtext("name")) else containers)


def _properties(element: Element) -> dict[str, str]:
    data = {
        each.get("name", ""): each.findtext("value") or each.text or ""
        for each in element.iter()
        if each.tag in ("data", "simpledata")
    }
    for each in element.iterfind("extendeddata//*"):  # a program's own tags
        if each.tag not in ("data", "simpledata", "value", "displayname") and not len(each):
            data.setdefault(each.tag, each.text or "")
    own = {
        tag: " ".join("".join(each.itertext()).split())
        for tag in ("name", "description", "snippet")
        for each in element.findall(tag)
    }
    return data | {tag: text for tag, text in own.items() if text} | {"style": element.findtext("styleurl", "")}


def _take(placemark: Element, about: Attributes, contents: Contents) -> None:
    if placemark.find(".//placemark") is not None:
        raise BadInput(f"{about.name} holds another placemark, which KML does not allow")
    waiting, found = [placemark], []
    while waiting:
        if (element := waiting.pop()).tag in _GEOMETRY:
            found.append(element)
        elif element.tag == "coordinates":
            raise BadInput(f"{about.name} has coordinates outside any Point, LineString or Polygon")
        else:
            waiting += reversed(element)
    shapes_before, has_polygon = len(contents.shapes), any(element.tag == "polygon" for element in found)
    if about.forbids_nothing:
        contents.left_out["a zone that forbids nothing"].append(about.name)
        return
    if not found:
        contents.leave_out(about, "it has no coordinates" if placemark.find(".//track") is None else "a recorded track")
    for element in found:
        if element.tag == "polygon":
            holes = [ring for side in element.iter("innerboundaryis") for ring in side.iter("coordinates")]
            outlines = [ring for ring in element.iter("coordinates") if ring not in holes]
            if not outlines:
                contents.add_polygon(about, [])
            for outline in outlines:
                contents.add_polygon(about, [_places(ring, about.name) for ring in (outline, *holes)])
        elif (listed := element.find("coordinates")) is None or not (listed.text or "").strip():
            contents.leave_out(about, "it has no coordinates")
        elif element.tag == "linearring":
            contents.add_polygon(about, [_places(listed, about.name)])
        elif element.tag == "linestring":
            contents.add_line(_at_its_height(element, about), _places(listed, about.name))
        elif has_polygon and not about.radius_m:
            contents.left_out["the point that carries a polygon's label"].append(about.name)
        else:
            for point in _places(listed, about.name).tolist():
                contents.add_point(_at_its_height(element, about), rounded(point))
    contents.join_from(shapes_before)


def _at_its_height(element: Element, about: Attributes) -> Attributes:
    """Without one of these modes, a place lies on the ground whatever its third number says."""
    datums: dict[str, Datum] = {"relativeToGround": "ground", "absolute": "sea"}
    if not (datum := datums.get(element.findtext("altitudemode", "").strip())):
        return about
    thirds = [read_height(position[2]) for position in _positions(element.findtext("coordinates", "")) if position[2:]]
    return replace(about, altitude=Height(max((each.metres for each in thirds if each), default=0), datum))


def _take_dji_flight(root: Element, contents: Contents) -> None:
    def numbers(*tags: str) -> list[float]:
        found = (read_height(element.text or "") for tag in tags for element in root.iter(tag))
        return [each.metres for each in found if each]

    if not (root.find(".//missionconfig") is not None or numbers("executeheight")):
        return
    mode = root.findtext(".//executeheightmode") or root.findtext(".//heightmode") or "relativeToStartPoint"
    heights = numbers("executeheight") or numbers("height", *["globalheight"] * (1 in numbers("useglobalheight")))
    contents.altitudes += [Height(metres, _DJI_DATUMS.get(mode.strip(), "unknown")) for metres in heights]
    for speed_mps in numbers("waypointspeed") or numbers("autoflightspeed"):
        contents.add_speed(speed_mps)


def _positions(text: str) -> list[list[str]]:
    # Google Earth lets spaces stand round the commas, so people leave them there.
    return [position.rstrip(",").split(",") for position in re.sub(" ?, ?", ",", " ".join(text.split())).split()]


def _places(coordinates: Element, name: str) -> Floats:
    if not (positions := _positions(coordinates.text or "")):
        raise BadInput(f"{name} is incomplete: it has a ring with no coordinates")
    if any(len(position) > 3 for position in positions):
        raise BadInput(f"{name}: write each position as longitude,latitude,altitude with decimal points, then a space")
    return places(positions, name, longitude_first=True)


def _parsed(document: str) -> Element:
    """Tags lose their namespace: KML has had several, and files often use prefixes that they never declare."""
    builder, parser, count = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1) > _MOST_ELEMENTS:
            raise BadInput(f"it has more than the limit of {_MOST_ELEMENTS:,} XML elements")
        builder.start(tag.rpartition(":")[2].lower(), attributes)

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
