"""Reading GeoJSON, and the two formats of official drone zones: ED-318, which extends it, and ED-269, which does not.

Positions are longitude first.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyproj

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Contents, Role, marked_role, places, tidy, word
from swarmrig.geo.json_nodes import JsonNode
from swarmrig.navigation.earth import Floats
from swarmrig.scenario.geometry import rounded

_RESTRICTED = ("prohibited", "reqauthorization", "reqauthorisation", "conditional")
_UNRESTRICTED = ("norestriction", "uspace")
_NAME_KEYS = ("name", "title", "label", "identifier", "id")
_MARK_KEYS = ("role", "kind", "type", "restriction")


def read_geojson(root: JsonNode, contents: Contents) -> None:
    reader = _Reader(contents, _to_degrees(root))
    listed = root if isinstance(root.value, list) else root.key("features") or root.key("UASZoneList")
    if not listed and root.key("type").text == "FeatureCollection":
        raise root.key("features").refusal("a list of features")
    if not listed and not root.key("type") and not root.key("geometry"):
        raise BadInput("this JSON is neither a QGroundControl plan nor GeoJSON, ED-318 or ED-269")
    for number, feature in enumerate(listed.each() if listed else [root], 1):
        reader.take_feature(feature, f"feature {number}")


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
class _Reader:
    contents: Contents
    to_degrees: pyproj.Transformer | None

    def take_feature(self, feature: JsonNode, unnamed: str) -> None:
        ed_269 = isinstance(feature.key("geometry").value, list)
        holder = feature if ed_269 else feature.key("properties")
        keys = {word(key): value for key, value in holder.value.items()} if isinstance(holder.value, dict) else {}
        name = next(filter(None, (tidy(_text(keys.get(key))) for key in _NAME_KEYS)), unnamed)
        marks = [word(_text(keys[key])) for key in _MARK_KEYS if key in keys]
        role = next(filter(None, map(marked_role, marks)), None)
        if any(mark in _UNRESTRICTED for mark in marks):
            self.contents.left_out["a zone that forbids nothing"].append(name)
            return
        if keys.get("role") in ("route", "track"):
            self.contents.left_out["a route that Swarmrig drew"].append(name)
            return
        if ed_269 or any(mark in _RESTRICTED for mark in marks):
            role = self._official()
        if ed_269:
            for volume in feature.key("geometry").each():
                self._take(volume.key("horizontalProjection"), name, role, "", JsonNode(None))
        elif feature.key("type").text == "Feature" and not feature.key("geometry"):
            self.contents.left_out["it has no geometry"].append(name)
        else:
            if any(word(_text(keys.get(key))) == "circle" for key in ("subtype", "shape")):  # as web editors draw one
                marks.insert(0, "circle")
            radius = JsonNode(keys.get("radiusm") or keys.get("radius") or None, f"{holder.where}.radius")
            self._take(feature.key("geometry") or feature, name, role, next(iter(marks), ""), radius)

    def _take(self, node: JsonNode, name: str, role: Role | None, mark: str, radius: JsonNode) -> None:
        kind, coordinates, contents = node.key("type").text, node.key("coordinates"), self.contents
        if node.key("extent") or (node.key("layer").key("upperReference") and not role):
            role, radius = self._official(), node.key("extent").key("radius")
            if node.key("extent") and not radius:
                raise radius.refusal("the circle's radius in metres")
        members = list(coordinates.each()) if kind.startswith("Multi") and coordinates else [coordinates]
        if kind == "GeometryCollection":
            for member in node.key("geometries").each():
                self._take(member, name, role, mark, radius)
        elif kind == "Circle":
            center = self._place(node.key("center") or coordinates)
            # Metres even where ED-269's uomDimensions says feet: if feet were meant, the zone is only too large.
            contents.add_circle(name, center, node.key("radius").number(), role)
        elif coordinates.value == []:
            contents.left_out["it has no geometry"].append(name)
        elif kind in ("Point", "MultiPoint"):
            for member in members:
                if radius and (contents.is_zone(name, role) or mark == "circle"):
                    contents.add_circle(name, self._place(member), radius.number(), role)
                else:
                    contents.add_point(name, self._place(member), role or mark)
        elif kind in ("LineString", "MultiLineString"):
            for member in members:
                contents.add_line(name, self._places(member.listed(), member.where), role)
        elif kind in ("Polygon", "MultiPolygon"):
            shapes_before = len(contents.shapes)
            for member in members:
                contents.add_polygon(name, [self._places(ring.listed(), ring.where) for ring in member.each()], role)
            contents.join_from(shapes_before)
        else:
            raise node.key("type").refusal("Point, LineString, Polygon, their Multi forms, or GeometryCollection")

    def _official(self) -> Role:
        self.contents.remarks.add("official zones are no-fly at every height and at all times")
        return "no-fly"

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


def _text(value: Any) -> str:
    """ED-318 gives a name in several languages. The first is taken."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0].get("text")
    return str(value) if isinstance(value, str | int) else ""
