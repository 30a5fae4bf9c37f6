"""Small files of each format, laid out in metres round any place with pyproj, and so without the code under test."""

import json
import subprocess
import sys

import numpy as np
import pyproj
import shapely

from swarmrig.geo.importing import ImportOptions, import_site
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
