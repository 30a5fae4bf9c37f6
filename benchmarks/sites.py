"""How long a site takes to import, and how near exported routes come to its zones.

The exports are of random sites all over the Earth, for multirotors and aeroplanes. Their legs are checked in pyproj's
projection against the shapes as they were drawn. A site is passed over if its home is in a zone, or if an aeroplane has
no room to land. A waypoint that lies within the clearance is moved out of it on purpose.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely
from _markdown import table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # the makers of sample files

from geo.geo_samples import Field, collection, feature, imported, route_in, saved

from swarmrig.errors import BadInput
from swarmrig.geo.exporting import export_plan
from swarmrig.groundstation.planner import plan

RANDOM_SITES = 20


def blob(rng, middle, radius, corners):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return middle + radius * rng.uniform(0.6, 1, (corners, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])


def timed(label, *files, **options):
    began = time.perf_counter()
    setup, _ = imported(*files, **options)
    seconds, (width, height) = time.perf_counter() - began, setup.mission.size
    return label, f"{seconds:.2f}", f"{width:,} x {height:,}", f"{len(setup.mission.areas):,}"


def speeds(folder):
    rng, field = np.random.default_rng(1), Field()
    mission = saved(folder, "a.plan", field.plan([(900, 700)], circles=[(False, (400, 300), 150)]))
    imported(mission)
    yield timed("a small plan", mission, cell_m=10)
    for count in (2_000, 20_000):
        rows = (",".join(map(str, field.lat_lon(*point))) for point in rng.uniform(0, 5000, (count, 2)))
        yield timed(
            f"{count:,} points", saved(folder, "a.csv", "lat,lon\n" + "\n".join(rows)), overrides={"strategy": "greedy"}
        )
    for count in (1_000, 10_000):
        middles = rng.uniform((8.02, 45), (14, 50), (count, 2))
        zones = collection(*(feature("Polygon", [blob(rng, middle, 0.01, 50).tolist()]) for middle in middles))
        yield timed(f"a country's {count:,} zones", mission, no_fly=[saved(folder, "z.geojson", zones)])
    circles = [(False, middle, 200) for middle in rng.uniform(500, 19_500, (200, 2))]
    wide = saved(folder, "b.plan", field.plan([(20_000, 20_000)], circles=circles))
    yield timed("20 km with 200 zones", wide, cell_m=20)


def clearances(folder):
    nearest, farthest_miss, flown = np.inf, 0.0, 0
    for seed in range(RANDOM_SITES):
        rng = np.random.default_rng(seed)
        field = Field(rng.uniform(-75, 75), rng.choice([179.999, rng.uniform(-180, 180)]))
        fence, *zones = blob(rng, 0, 900, 9), *(blob(rng, middle, 130, 5) for middle in rng.uniform(-600, 600, (9, 2)))
        points = rng.uniform(-600, 600, (40, 2))
        text = field.plan(points, [(True, fence), *((False, zone) for zone in zones)], vehicle_type=1 + seed % 2)
        try:
            setup, _ = imported(saved(folder, "c.plan", text), drop_blocked=True, cell_m=20 if seed % 2 else 40)
        except BadInput:  # home is in a zone
            continue
        allowed = shapely.Polygon(fence) - shapely.union_all(list(map(shapely.Polygon, zones)))
        made = plan(setup.mission, setup.starts, iterations=1)
        try:
            export_plan(setup, made.paths, made.routes, "qgc", out := folder / f"site-{seed}")
        except BadInput:  # an aeroplane has no room to land
            continue
        stops = [field.metres(route_in(path)) for path in out.iterdir()]
        nearest = min(nearest, allowed.boundary.distance(shapely.MultiLineString(stops)))
        wanted = shapely.points(field.metres(setup.scenario.site.waypoints))
        farthest_miss = max(farthest_miss, shapely.distance(wanted, shapely.multipoints(np.concatenate(stops))).max())
        flown += 1
    print(f"Over {flown} sites, the nearest leg is {nearest:.2f} m from a zone or the fence.")
    print(f"No waypoint is missed by more than {farthest_miss:.2f} m.")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        table(["import", "seconds", "cells", "areas"], speeds(Path(scratch)))
        clearances(Path(scratch))


if __name__ == "__main__":
    main()
