"""A sound file of each format, and seeded damage to do to it."""

import io
import json
import re
import zipfile
from pathlib import Path
from random import Random

from geo.geo_samples import Field, collection, feature, imported

from swarmrig.errors import BadInput
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

_FIELD = Field()
_ROOT = Path(__file__).parents[2]
_TOKEN = re.compile(rb'-?\d+(?:\.\d+)?|"[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>|\w+')
_ODD = (
    b'0 -1 1 90 -90 180 -180 360 47.001 8.001 1e-300 1e308 1e999 NaN null true "" "x" [] {} [[]] [0,0] [null]'.split()
)
_ODD += [b"9" * 400, b"9" * 5000, b"", b'"\\ud800"', b'"\\u0000"']


def _plan():
    plan = json.loads(_FIELD.plan([(90, 40)], [(True, [(-90, -90), (300, -90), (0, 300)])], [(False, (0, 90), 20)]))
    ring = [corner[::-1] for corner in _FIELD.ring(60, -50, 90, -20)]
    camera = {"DistanceToSurface": 25, "AdjustedFootprintSide": 20}
    transects = {"CameraCalc": camera, "Items": plan["mission"]["items"][1:2]}
    plan["mission"]["items"] += [
        {"type": "ComplexItem", "complexItemType": "StructureScan", "polygon": ring, "CameraCalc": camera},
        {"type": "ComplexItem", "complexItemType": "survey", "polygon": ring, "TransectStyleComplexItem": transects},
    ]
    return json.dumps(plan)


def _geojson():
    circle = feature("Point", _FIELD.lon_lat(-90, 0), type="PROHIBITED", name=[{"text": "a"}])
    circle["geometry"]["extent"] = {"subType": "Circle", "radius": 30}
    return collection(
        circle,
        feature("LineString", _FIELD.ring(0, 0, 50, 50)),
        feature("MultiPolygon", [[_FIELD.ring(0, 0, 90, 90), _FIELD.ring(30, 30, 60, 60)]]),
        {"name": "b", "geometry": [{"horizontalProjection": {"type": "Circle", "center": [8, 47.002], "radius": 9}}]},
        crs={"properties": {"name": "EPSG:4258"}},
    )


def _zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("doc.kml"), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


_KML = (_ROOT / "examples" / "lake-shore" / "search.kml").read_bytes()
SAMPLES = {
    "a.plan": _plan().encode(),
    "a.geojson": _geojson().encode(),
    "a.kml": _KML,
    "a.kmz": _zipped(_KML),
    "a.waypoints": b"QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 400 1\n1 0 3 16 0 0 0 0 47.001 8 20 1\n"
    b"2 0 0 5004 20 0 0 0 47 8.001 0 1\n",
    "a.csv": "name;lat;lon;role;radius\nhome;47,0;8;;\na;47°0'4\"N;8;;\nb;47;8,001;no-fly;20\n".encode(),
    "a.toml": (_ROOT / "configs" / "scenarios" / "lake-shore.toml").read_bytes().partition(b"\n\n")[2],
    "a.map": b"type octile\nheight 3\nwidth 4\nmap\n....\n.@T.\n....\n",
}


def damaged(data, seed):
    rng = Random(seed)
    for _ in range(rng.choice((1, 1, 2, 4))):
        tokens, at = list(_TOKEN.finditer(data)), rng.randrange(len(data) + 1)
        if tokens and rng.random() < 0.8:
            token = rng.choice(tokens)
            other = rng.choice(_ODD) if rng.random() < 0.7 else rng.choice(tokens)[0]
            data = data[: token.start()] + other + data[token.end() :]
        else:
            data = data[:at] + rng.choice((b"", rng.randbytes(1) + data[at + 1 :], data[at + rng.randrange(40) :]))
    return data


def outcome(path):
    try:
        if path.suffix == ".map":
            prepare(load_scenario({"world": {"map": path, "areas": 1}, "fleet": {"motion": "rotor"}}))
        elif path.suffix == ".toml":
            prepare(load_scenario(path))
        else:
            imported(path, drop_blocked=True)[0].scenario.to_toml().encode()
    except BadInput:
        return "refused"
    return "read"
