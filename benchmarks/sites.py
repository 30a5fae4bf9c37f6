"""Importing sites: how long it takes, how near exported legs come to a zone, and what damaged files do."""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import shapely

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # the makers of sample files

from geo.geo_damage import SAMPLES, damaged, outcome
from geo.geo_samples import Field, collection, feature, imported, route_in, saved

from swarmrig.errors import BadInput
from swarmrig.geo.exporting import export_plan
from swarmrig.groundstation.planner import plan
from swarmrig.scenario import zone_cells as raster

RANDOM_SITES, DAMAGED_FILES = 100, 300


def blob(rng, middle, radius, corners):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return middle + radius * rng.uniform(0.6, 1, (corners, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])


def timed(label, *files, **options):
    began = time.perf_counter()
    setup, _ = imported(*files, **options)
    seconds, (width, height) = time.perf_counter() - began, setup.mission.size
    print(f"{label:34} {seconds:6.2f} s  {width} x {height} cells, {len(setup.mission.areas):,} areas")
    return setup


def speeds(folder):
    rng, field = np.random.default_rng(1), Field()
    mission = saved(folder, "a.plan", field.plan([(900, 700)], circles=[(False, (400, 300), 150)]))
    imported(mission)
    timed("a small plan", mission, cell_m=10)
    for count in (2_000, 20_000):
        rows = (",".join(map(str, field.lat_lon(*point))) for point in rng.uniform(0, 5000, (count, 2)))
        timed(
            f"{count:,} points", saved(folder, "a.csv", "lat,lon\n" + "\n".join(rows)), overrides={"strategy": "greedy"}
        )
    for count in (1_000, 10_000):
        middles = rng.uniform((8.02, 45), (14, 50), (count, 2))
        zones = collection(*(feature("Polygon", [blob(rng, middle, 0.01, 50).tolist()]) for middle in middles))
        timed(f"a country's {count:,} zones", mission, no_fly=[saved(folder, "z.geojson", zones)])
    circles = [(False, middle, 200) for middle in rng.uniform(500, 19_500, (200, 2))]
    wide = saved(folder, "b.plan", field.plan([(20_000, 20_000)], circles=circles))
    setup = timed("20 km with 200 zones", wide, cell_m=20)

    grid, size = setup.scenario.world.earth, setup.mission.size
    shape = raster.forbidden(setup.scenario.site.zones, grid, size, 0)
    began = time.perf_counter()
    ours = raster.touched(shape, size)
    between = time.perf_counter()
    x, y = np.arange(size[0]), np.arange(size[1])[:, None]
    plain = shapely.intersects(shape, shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5))
    print(
        f"its zones as cells {between - began:.2f} s, against {time.perf_counter() - between:.2f} s for shapely on "
        f"every cell; {np.count_nonzero(ours != plain)} cells differ (target 0)"
    )


def clearances(folder):
    """Random sites all over the Earth, checked in pyproj's projection against the shapes as they were drawn."""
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
        paths = plan(setup.mission, setup.starts, iterations=1).paths
        try:
            export_plan(setup, paths, "qgc", out := folder / f"site-{seed}")
        except BadInput:  # an aeroplane has no room to land
            continue
        stops = [field.metres(route_in(path)) for path in out.iterdir()]
        nearest = min(nearest, allowed.boundary.distance(shapely.MultiLineString(stops)))
        wanted = shapely.points(field.metres(setup.scenario.site.waypoints))
        farthest_miss = max(farthest_miss, shapely.distance(wanted, shapely.multipoints(np.concatenate(stops))).max())
        flown += 1
    print(
        f"{flown} random sites: the nearest leg is {nearest:.2f} m from a zone (target: 10), and the worst "
        f"waypoint is missed by {farthest_miss:.2f} m (one within the clearance is moved out of it)"
    )


def damage(folder):
    outcomes, slowest = Counter(), 0.0
    for name, sample in SAMPLES.items():
        for seed in range(DAMAGED_FILES):
            path, began = saved(folder, name, damaged(sample, seed)), time.perf_counter()
            outcomes[outcome(path)] += 1
            slowest = max(slowest, time.perf_counter() - began)
    print(f"damaged files: {outcomes['read']} read, {outcomes['refused']} refused, the slowest in {slowest:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (speeds, clearances, damage):
            part(Path(scratch))
