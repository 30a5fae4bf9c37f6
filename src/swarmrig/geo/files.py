"""Reading any mission, zone or point file. Its content tells its format, whatever it is called."""

from pathlib import Path

from swarmrig.errors import BadInput
from swarmrig.files.text import read_text
from swarmrig.geo import wpl
from swarmrig.geo.contents import Contents, Role, sounds_forbidden
from swarmrig.geo.geojson import read_geojson
from swarmrig.geo.json_nodes import parse_json
from swarmrig.geo.kml import read_kml, read_kmz
from swarmrig.geo.points_csv import read_points
from swarmrig.geo.qgc_plan import read_plan

_FORMATS = "a QGroundControl .plan, QGC WPL 110, GeoJSON, ED-318, ED-269, KML, KMZ, or CSV with a header row"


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
    if path.suffix.lower() in (".kmz", ".zip", ".xlsx", ".ods") and path.is_file():
        read_kmz(path, contents)
        return
    text = read_text(path)
    if not (start := text.lstrip()[:1]):
        raise BadInput(f"the file is empty; accepted: {_FORMATS}")
    if start in "{[":
        root = parse_json(text)
        is_plan = start == "{" and (root.key("fileType") or root.key("mission"))
        (read_plan if is_plan else read_geojson)(root, contents)
    elif start == "<":
        read_kml(text, contents)
    elif wpl.HEADER.search(text, endpos=4096):
        wpl.read_wpl(text, contents)
    elif path.suffix.lower() in (".csv", ".tsv", ".txt", ""):
        read_points(path, contents)
    else:
        raise BadInput(f"this is none of the accepted formats: {_FORMATS}")


def _settle_roles(path: Path, contents: Contents) -> None:
    only_points = contents.has_bare_points and not contents.shapes and not contents.meaning
    if (contents.has_bare_shapes or only_points) and sounds_forbidden(path.name):
        raise BadInput(
            "nothing in it says what it shows, and its name does not sound like a place to visit; "
            "give it with --no-fly, --fence or --survey, or rename it"
        )
    if not contents.meaning:
        return
    if not contents.shapes:
        raise BadInput(f"it holds no polygon or circle for --{contents.meaning}")
    for waypoint in contents.waypoints:
        contents.left_out["a point without a radius encloses nothing"].append(waypoint.name)
    contents.waypoints, contents.home, contents.altitudes_m = [], None, []
