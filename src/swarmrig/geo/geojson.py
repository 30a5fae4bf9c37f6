"""Reading GeoJSON, and the two formats of official drone zones: ED-318, which extends it, and ED-269, which does not.

Positions are longitude first.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyproj

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import DRAWN_ROUTE, Attributes, read_attributes
from swarmrig.geo.contents import Contents, places
from swarmrig.geo.json_nodes import JsonNode
from swarmrig.navigation.earth import Floats
from swarmrig.scenario.geometry import Geometry, rounded


def read_geojson(root: JsonNode, contents: Contents) -> None:
    _take_all(root, GeometryReader(contents, _to_degrees(root)), (), "feature 1")


def _take_all(node: JsonNode, reader: "GeometryReader", containers: Sequence[str], unnamed: str) -> None:
    if isinstance(node.value, list):
        for number, member in enumerate(node.each(), 1):
            own = _to_degrees(member)
            _take_all(member, replace(reader, to_degrees=own) if own else reader, containers, f"feature {number}")
    elif node.key("spatialReference") or node.key("type").text == "Topology":
        raise BadInput("this is Esri JSON or TopoJSON, which is not read; export the layer as GeoJSON")
    elif listed := node.key("features") or node.key("UASZoneList"):
        listed.listed()
        whole = read_attributes({key: each for key, each in node.value.items() if each is not listed.value}, "")
        reader.contents.titles += [*whole.hints, *whole.prose]
        _take_all(listed, reader, (*containers, whole.name), unnamed)
    elif node.key("type").text == "FeatureCollection":
        raise node.key("features").refusal("a list of features")
    elif not node.key("type") and not node.key("geometry"):
        raise BadInput("this JSON is neither a QGroundControl plan nor GeoJSON, ED-318 or ED-269")
    else:
        _take_feature(node, reader, containers, unnamed)


def _take_feature(feature: JsonNode, reader: "GeometryReader", containers: Sequence[str], unnamed: str) -> None:
    geometry = feature.key("geometry")
    is_ed_269 = isinstance(geometry.value, list)
    about = _attributes(
        feature if is_ed_269 else feature.key("properties"),
        unnamed,
        (*containers, *(feature.key(key).text for key in ("id", "name", "title"))),
    )
    if not is_ed_269:
        reader.take(geometry if geometry or feature.key("type").text == "Feature" else feature, about)
        return
    about = replace(about, role="no-fly")
    if not geometry.value:
        reader.take(JsonNode(None), about)
    for volume in geometry.each():
        reader.take(volume.key("horizontalProjection"), _between(volume, about))


def _attributes(node: JsonNode, unnamed: str, containers: Sequence[str]) -> Attributes:
    return read_attributes(node.value if isinstance(node.value, dict) else {}, unnamed, containers)


def _between(limits: JsonNode, about: Attributes) -> Attributes:
    """With the floor and the ceiling of one volume of an official zone."""
    own = read_attributes({key: value for key, value in limits.value.items() if not isinstance(value, dict)}, "")
    return replace(about, floor=own.floor, ceiling=own.ceiling)


def _to_degrees(root: JsonNode) -> pyproj.Transformer | None:
    """QGIS and GDAL save a layer in its own coordinate system, and name it as GeoJSON did before RFC 7946."""
    name = root.key("crs").key("properties").key("name") if isinstance(root.value, dict) else JsonNode(None)
    if not name or name.text.endswith(("CRS84", ":4326")):
        return None
    try:
        authority, *_, code = name.text.removeprefix("urn:ogc:def:crs:").split(":")
        if authority.isalnum() and code.isalnum():
            return pyproj.Transformer.from_crs(pyproj.CRS.from_authority(authority, code), "OGC:CRS84", always_xy=True)
    except (ValueError, pyproj.exceptions.ProjError):
        pass
    raise name.refusal("a known system such as EPSG:3857; or save the layer as WGS 84")


@dataclass
class GeometryReader:
    """Adds geometry in GeoJSON's form to a file's contents."""

    contents: Contents
    to_degrees: pyproj.Transformer | None = None

    def take(self, node: JsonNode, about: Attributes) -> None:
        kind, coordinates, contents = node.key("type").text, node.key("coordinates"), self.contents
        if about.forbids_nothing:
            contents.left_out["a zone that forbids nothing"].append(about.name)
            return
        if (layer := node.key("layer")) and isinstance(layer.value, dict):  # ED-318, in metres unless it says otherwise
            about = _between(JsonNode({"uom": "m", **layer.value}), replace(about, role=about.role or "no-fly"))
        if radius := node.key("extent").key("radius") or node.key("radius"):
            # Metres even where ED-269's uomDimensions says feet: if feet were meant, the zone is only too large.
            about = replace(about, radius_m=radius.number(), role="no-fly" if node.key("extent") else about.role)
        elif node.key("extent") or kind == "Circle":
            raise radius.refusal("the circle's radius in metres")
        members = list(coordinates.each()) if kind.startswith("Multi") and coordinates else [coordinates]
        shapes_before = len(contents.shapes)
        if not node or coordinates.value == [] or node.key("geometries").value == []:
            contents.leave_out(about, "it has no geometry")
        elif kind == "GeometryCollection":
            node.key("geometries").listed()
            for member in node.key("geometries").each():
                self.take(member, about)
        elif kind == "Circle" or (radius and kind == "Point"):
            contents.add_circle(about, self._place(node.key("center") or coordinates), radius.number())
        elif kind in ("Point", "MultiPoint"):
            for member in members:
                contents.add_point(about, self._place(member))
        elif (
            kind in ("LineString", "MultiLineString")
            and about.mark == DRAWN_ROUTE
            and not about.suggested(is_area=True)
        ):
            contents.left_out[DRAWN_ROUTE].append(about.name)
        elif kind in ("LineString", "MultiLineString"):
            for member in members:
                contents.add_line(about, self._places(member.listed(), member.where))
        elif kind in ("Polygon", "MultiPolygon"):
            for member in members:
                contents.add_polygon(about, [self._places(ring.listed(), ring.where) for ring in member.each()])
            contents.join_from(shapes_before)
        else:
            raise node.key("type").refusal("Point, LineString, Polygon, their Multi forms, or GeometryCollection")

    def take_shape(self, shape: Geometry | None, about: Attributes) -> None:
        """For what shapely has read."""
        plain = None if shape is None or shape.is_empty else json.loads(json.dumps(shape.__geo_interface__))
        self.take(JsonNode(plain, about.name), about)

    def _place(self, node: JsonNode) -> tuple[float, float]:
        return rounded(self._places([node.listed()], node.where)[0].tolist())

    def _places(self, positions: list[Any], where: str) -> Floats:
        if self.to_degrees and positions:
            try:
                x, y = np.array([position[:2] for position in positions], float).reshape(len(positions), 2).T
            except (ValueError, TypeError, LookupError, OverflowError):
                raise BadInput(f"{where}: each position must be two numbers") from None
            positions = list(zip(*self.to_degrees.transform(x.tolist(), y.tolist()), strict=True))
        return places(positions, where, longitude_first=True)
