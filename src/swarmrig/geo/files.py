"""Reading any mission, zone or point file. Where its content tells its format, it may be called anything."""

import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from swarmrig.errors import BadInput
from swarmrig.files.text import MAX_FILE_BYTES, read_text
from swarmrig.geo import openair, wpl
from swarmrig.geo.contents import ASK_FOR_A_ROLE, Contents
from swarmrig.geo.corner_lists import read_corners
from swarmrig.geo.geojson import read_geojson
from swarmrig.geo.json_nodes import parse_json
from swarmrig.geo.kml import read_kml
from swarmrig.geo.points_csv import read_points
from swarmrig.geo.qgc_plan import read_plan
from swarmrig.geo.roles import Role, suggested_role

_FORMATS = (
    "a QGroundControl .plan, QGC WPL 110, Mission Planner .poly or .fen, GeoJSON, ED-318, ED-269, KML, KMZ, GPX, "
    "Shapefile, GeoPackage, FlatGeobuf, OpenAir, or CSV with a header row"
)
_NOT_READ = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), ("a spreadsheet", "save it as CSV UTF-8")),
    **dict.fromkeys((".dxf", ".dwg", ".dgn"), ("a CAD drawing", "export it from a GIS as GeoJSON")),
    **dict.fromkeys((".gml", ".aixm"), ("GML", "export it from a GIS as GeoJSON")),
    **dict.fromkeys((".tab", ".mif", ".mid"), ("a MapInfo layer", "export it as GeoJSON")),
    **dict.fromkeys((".gdb", ".lpk", ".lpkx"), ("an ArcGIS database or package", "export the layer as a Shapefile")),
    **dict.fromkeys((".qgz", ".qgs"), ("a QGIS project", "export the layer as GeoJSON")),
    **dict.fromkeys((".osm", ".pbf"), ("OpenStreetMap data", "export the features as GeoJSON")),
    **dict.fromkeys((".dbf", ".shx", ".prj", ".cpg"), ("a part of a Shapefile", "give the .shp file beside it")),
    **dict.fromkeys((".tif", ".tiff", ".hgt", ".asc"), ("a raster", "if it is terrain, give it with --terrain")),
    **dict.fromkeys((".pdf", ".png", ".jpg", ".jpeg"), ("a picture", "trace it in Google Earth, and save it as KML")),
    **dict.fromkeys((".fit", ".tcx", ".igc", ".cup"), ("a GPS device's file", "convert it to GPX")),
    **dict.fromkeys((".tlog", ".ulg", ".bin"), ("a flight log", "save the mission as a .plan or .waypoints file")),
    ".mission": ("an INAV or early QGroundControl mission", "save it as a .plan, KML or GPX file"),
}
_SHAPEFILE = b"\0\0\x27\x0a"
# GDAL opens a file by its content, and some of its formats name other files and servers. It is given only these.
_FOR_GDAL = re.compile(
    rb"\0\0\x27\x0a|SQLite format 3\0|fgb\x03|(\xef\xbb\xbf)?(\s|<\?[^>]*>|<!--(?:(?!-->).)*-->)*<gpx\b", re.DOTALL
)
_GPX_ALARM = re.compile(rb"[<:]Proximity>[\s0.]*[1-9]")  # Garmin's radius round a waypoint, which GDAL loses
_GPX_TITLE = re.compile(rb"<metadata>(.*?)</metadata>", re.DOTALL)  # which GDAL does not give with a layer


def read_file(path: Path, meaning: Role | None = None) -> Contents:
    """`meaning` says what the shapes are that the file itself does not explain. Without it they are to be surveyed."""
    contents = Contents(meaning)
    try:
        _decode(path, contents)
        _settle_roles(path, contents)
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply to be {_FORMATS}") from None
    except BadInput as error:
        raise error if str(error).startswith((f"{path}:", f"{path},")) else BadInput(f"{path}: {error}") from None
    return contents


def _decode(path: Path, contents: Contents) -> None:
    if (suffix := path.suffix.lower()) in _NOT_READ:
        raise BadInput("this is {}, which is not read; {}".format(*_NOT_READ[suffix]))
    try:
        with path.open("rb") as file:
            head = file.read(4096) if path.is_file() else b""
    except OSError as error:
        raise BadInput(str(error.strerror)) from None
    if suffix in (".kmz", ".zip") or head.startswith(b"PK\x03\x04"):
        _read_archive(path, contents)
    elif _FOR_GDAL.match(head):
        _check_size(path.stat().st_size)
        if head.startswith(_SHAPEFILE):
            _check_shapefile(path.name, [each.name for each in path.parent.iterdir()])
        elif b"<gpx" in head and _GPX_ALARM.search(path.read_bytes()):
            raise BadInput(
                "a waypoint has a proximity alarm, so it may be a zone; give zones as CSV with a radius_m, and clear "
                "the proximity of places to visit"
            )
        _read_layers(str(path.absolute()), contents)
        contents.titles += [text.decode(errors="replace") for text in _GPX_TITLE.findall(head)]
    elif suffix in (".shp", ".gpkg", ".fgb"):
        raise BadInput(f"it does not begin as a {suffix} file does; export the layer again")
    else:
        _read_text(path, read_text(path), contents)


def _read_text(path: Path, text: str, contents: Contents) -> None:
    if not (start := text.lstrip()[:1]):  # a record separator counts as space
        raise BadInput(f"the file is empty; accepted: {_FORMATS}")
    if start in "{[":
        root = parse_json(text)
        is_plan = isinstance(root.value, dict) and (root.key("fileType") or root.key("mission"))
        (read_plan if is_plan else read_geojson)(root, contents)
    elif start == "<":
        read_kml(text, contents)
    elif wpl.HEADER.search(text, endpos=4096):
        wpl.read_wpl(text, contents)
    elif openair.HEADER.search(text):
        openair.read_openair(text, contents)
    elif (suffix := path.suffix.lower()) in (".poly", ".fen"):
        read_corners(text, contents, is_fence=suffix == ".fen")
    elif suffix in (".csv", ".tsv", ".txt", ""):
        read_points(path, contents)
    else:
        raise BadInput(f"this is none of the accepted formats: {_FORMATS}")


def _read_archive(path: Path, contents: Contents) -> None:
    """Every KML file and Shapefile in it is read: a KMZ's first is often only a link to the others."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename: each for each in archive.infolist() if not each.filename.startswith("__MACOSX")}
            kinds = {name: PurePosixPath(name).suffix.lower() for name in members}
            wanted = [name for name, kind in kinds.items() if kind in (".kml", ".wpml", ".shp")]
            unread = (".geojson", ".gpkg", ".gpx", ".kmz", ".zip", ".plan", ".fgb")
            if not wanted or any(kind in unread for kind in kinds.values()):
                raise BadInput(
                    "only KML files and Shapefiles are read from a zip archive; unpack it, and give its files"
                )
            _check_size(sum(members[name].file_size for name in kinds if name in wanted or kinds[name] == ".dbf"))
            if any(members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for name in wanted):
                raise BadInput("a KMZ file is packed with deflate, and this one is not")
            unpacked = {name: archive.open(members[name]).read(members[name].file_size) for name in wanted}
            # Mission Planner's declaration says UTF-16 over UTF-8, so it is not heeded.
            texts = {name: unpacked[name].decode("utf-8-sig") for name in wanted if kinds[name] != ".shp"}
    except BadInput:
        raise
    except UnicodeDecodeError:
        raise BadInput("the KML in it is not UTF-8 text; unpack it, and save it as UTF-8") from None
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise BadInput(f"this archive cannot be unpacked, or it is cut off: {error}") from None
    # DJI's .wpml is the route that was worked out from the .kml beside it. DJI Fly leaves that .kml empty.
    for name in sorted(wanted, key=lambda name: kinds[name] == ".wpml"):
        if kinds[name] == ".shp":
            if not unpacked[name].startswith(_SHAPEFILE):
                raise BadInput("a .shp file in it does not begin as a Shapefile does")
            _check_shapefile(name, list(members))
            _read_layers(f"/vsizip/{{{path.absolute()}}}/{name}", contents)
        elif kinds[name] == ".kml" or not (contents.waypoints or contents.shapes):
            read_kml(texts[name], contents, texts, name)


def _read_layers(source: str, contents: Contents) -> None:
    from swarmrig.geo.layers import read_layers  # GDAL is slow to import

    read_layers(source, contents)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BadInput(f"what it holds is larger than the limit of {MAX_FILE_BYTES >> 20} MB")


def _check_shapefile(name: str, beside: list[str]) -> None:
    """Without its .dbf, a layer opens with no attributes, and so with nothing to mark its zones."""
    for part in (".shx", ".dbf"):
        if name.lower().removesuffix(".shp") + part not in map(str.lower, beside):
            raise BadInput(f"a Shapefile needs its {part} file beside it")


def _settle_roles(path: Path, contents: Contents) -> None:
    only_points = contents.has_bare_points and not contents.shapes and not contents.meaning
    titles = () if any(shape.role != "survey" for shape in contents.shapes) else contents.titles
    if (contents.has_bare_shapes or only_points) and suggested_role(*titles, is_area=False):
        raise BadInput(
            f"its title or description speaks of zones, and nothing in it is marked as one; {ASK_FOR_A_ROLE}"
        )
    if (contents.has_bare_shapes or only_points) and (named := suggested_role(path.stem, is_area=not only_points)):
        if named == "no-fly" or only_points:
            raise BadInput(
                "nothing in it says what it shows, and its name does not sound like a place to visit; "
                f"{ASK_FOR_A_ROLE}, or rename it"
            )
        contents.shapes = [
            s._replace(role=named) if s.role == "survey" and not s.is_stated else s for s in contents.shapes
        ]
        contents.has_bare_shapes = False
        contents.remarks.add("the polygons of a file that is named as a fence are taken for fences")
    if contents.meaning == "survey" and not any(shape.role == "survey" or shape.is_stated for shape in contents.shapes):
        contents.shapes = [shape._replace(role="survey") for shape in contents.shapes]  # the option can mean no others
        contents.remarks = {"the shapes given with --survey are surveyed, though they are named like zones"}
    contents.leave_out_labels()
    if not contents.meaning:
        return
    if not contents.shapes:
        advice = "; a point needs a radius_m, and a line must end where it began" * bool(contents.unclear)
        raise BadInput(f"it holds no polygon or circle for --{contents.meaning}{advice}")
    for waypoint in contents.waypoints:
        contents.left_out["a point without a radius encloses nothing"].append(waypoint.name)
    contents.waypoints, contents.home = [], None
    if contents.meaning != "survey":
        contents.altitudes, contents.speeds_mps = [], []
