"""Small files of each format, laid out in metres round any place with pyproj, and so without the code under test."""

import json
import subprocess
import sys

import numpy as np
import pyproj
import shapely

from swarmrig.geo.exporting import export_plan, prepare_export
from swarmrig.geo.importing import ImportOptions, import_site
from swarmrig.groundstation.planner import plan
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare


class Field:
    def __init__(self, latitude=47.0, longitude=8.0):
        self._proj = pyproj.Proj(proj="aeqd", ellps="WGS84", lat_0=latitude, lon_0=longitude)

    def lat_lon(self, east, north):
        return self.lon_lat(east, north)[::-1]

    def lon_lat(self, east, north):
        return list(self._proj(east, north, inverse=True))

    def metres(self, places):
        places = np.array(places, float).reshape(-1, 2)
        return np.transpose(self._proj(places[:, 1].tolist(), places[:, 0].tolist()))

    def ring(self, west, south, east, north):
        """Longitude first, and unclosed."""
        return [self.lon_lat(*corner) for corner in shapely.box(west, south, east, north).exterior.coords[:-1]]

    def plan(self, waypoints, polygons=(), circles=(), vehicle_type=2):
        def item(command, place):
            return {"type": "SimpleItem", "command": command, "frame": 3, "params": [0, 0, 0, None, *place, 30]}

        items = [item(22, (0, 0)), *(item(16, self.lat_lon(*point)) for point in waypoints), item(20, (0, 0))]
        fence = {
            "polygons": [
                {"inclusion": keep_in, "polygon": [self.lat_lon(*p) for p in ring]} for keep_in, ring in polygons
            ],
            "circles": [
                {"inclusion": keep_in, "circle": {"center": self.lat_lon(*middle), "radius": radius}}
                for keep_in, middle, radius in circles
            ],
        }
        mission = {"plannedHomePosition": [*self.lat_lon(0, 0), 400], "vehicleType": vehicle_type, "items": items}
        return json.dumps({"fileType": "Plan", "version": 1, "mission": mission, "geoFence": fence})


def feature(kind, coordinates, **properties):
    return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}


def collection(*features, **extra):
    return json.dumps({"type": "FeatureCollection", "features": features, **extra})


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def imported(*files, overrides=None, **options):
    """The prepared setup and the report."""
    tables, report = import_site(files, ImportOptions(**options), overrides)
    return prepare(load_scenario(tables, overrides)), "\n".join(report)


def run_command(*arguments, cwd):
    command = [sys.executable, "-m", "swarmrig", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def area_metres(setup, field):
    return field.metres(setup.scenario.world.earth.to_degrees(setup.mission.areas))


def items_in(path):
    """Command, frame, four parameters, latitude, longitude and altitude, as other programs read them. Without home."""
    if path.suffix == ".plan":
        items = json.loads(path.read_text())["mission"]["items"]
        return [
            (item["command"], item["frame"], *(np.nan if p is None else p for p in item["params"])) for item in items
        ]
    from pymavlink import mavwp

    loader = mavwp.MAVWPLoader()
    rows = map(loader.wp, range(path.suffix == ".waypoints", loader.load(str(path))))
    return [(r.command, r.frame, r.param1, r.param2, r.param3, r.param4, r.x, r.y, r.z) for r in rows]


def route_in(path):
    return [item[6:8] for item in items_in(path) if item[6:8] != (0, 0)]


def fence_in(path, field):
    """The sky that an exported .plan's fence leaves open, in metres, and how many points the fence takes."""
    fence, allowed = json.loads(path.read_text())["geoFence"], shapely.box(-1e5, -1e5, 1e5, 1e5)
    drawn = [(each["inclusion"], shapely.Polygon(field.metres(each["polygon"]))) for each in fence["polygons"]]
    for each in fence["circles"]:
        middle = shapely.Point(field.metres(each["circle"]["center"])[0])
        drawn.append((each["inclusion"], middle.buffer(each["circle"]["radius"], 256)))
    for keep_in, shape in drawn:
        allowed = allowed & shape if keep_in else allowed - shape
    return allowed, sum(len(each["polygon"]) for each in fence["polygons"]) + len(fence["circles"])


def exported(scenario, kind, folder):
    setup = prepare_export(scenario, folder)
    made = plan(setup.mission, setup.starts, iterations=2)
    export_plan(setup, made.paths, made.routes, kind, folder)
    return [next(folder.glob(f"{name}.*")) for name in setup.starts]
