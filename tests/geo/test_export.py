import json
from itertools import pairwise

import numpy as np
import pytest
import shapely
from geo.geo_samples import Field, area_metres, collection, feature, imported, run_command, saved
from pymavlink import mavwp

import swarmrig
from swarmrig.errors import BadInput
from swarmrig.geo.exporting import export_plan, prepare_export
from swarmrig.geo.features import run_geojson
from swarmrig.geo.files import read_file
from swarmrig.groundstation.planner import plan
from swarmrig.scenario import geometry as shapes

FENCE = [(-150, -200), (900, -180), (880, 520), (-170, 500)]
WALL = [(250, -60), (290, -60), (330, 380), (290, 380)]
WAYPOINTS = [(703, 96), (418, 333), (97, 251), (792, 407), (796, 403), (232, 8)]


def exported(scenario, kind, folder):
    setup = prepare_export(scenario, folder)
    export_plan(setup, plan(setup.mission, setup.starts, iterations=5).paths, kind, folder)
    return [next(folder.glob(f"{name}.*")) for name in setup.starts]


def rows_of(path):
    """Command, latitude, longitude and altitude, as other programs read them."""
    if path.suffix == ".plan":
        return [(item["command"], *item["params"][4:]) for item in json.loads(path.read_text())["mission"]["items"]]
    loader = mavwp.MAVWPLoader()
    return [(row.command, row.x, row.y, row.z) for row in map(loader.wp, range(1, loader.load(str(path))))]


@pytest.mark.parametrize("kind", ["qgc", "wpl"])
@pytest.mark.parametrize(("place", "vehicle_type"), [((47, 8), 1), ((70, 25), 2), ((-17, 179.997), 2)])
def test_missions_visit_each_waypoint_and_come_home_clear_of_the_zones(tmp_path, kind, place, vehicle_type):
    field = Field(*place)
    waypoints = WAYPOINTS if vehicle_type == 2 else WAYPOINTS[:-1]
    source = field.plan(waypoints, [(True, FENCE), (False, WALL)], [(False, (560, 200), 70)], vehicle_type)
    setup, _ = imported(saved(tmp_path, "a.plan", source), overrides={"fleet.vehicles": 3})
    allowed = shapely.Polygon(FENCE) - shapely.Polygon(WALL) - shapely.Point(560, 200).buffer(70, 256)
    flown, altitudes = [], []
    for path in exported(setup.scenario, kind, tmp_path / "out"):
        rows = rows_of(path)
        route = field.metres([row[1:3] for row in rows])
        assert (rows[0][0], rows[-1][0]) == (22, 21 if vehicle_type == 2 else 17)
        assert abs(route[[0, -1]]).max() < 0.1
        assert allowed.contains_properly(shapely.LineString(route).buffer(1e-6))
        assert len(rows) < 40
        flown.append(route)
        altitudes.append({row[3] for row in rows[:-1]})
    assert altitudes == [{30}, {35}, {40}]
    assert shapely.distance(shapely.points(waypoints), shapely.multipoints(np.concatenate(flown))).max() < 0.3


@pytest.mark.parametrize("kind", ["qgc", "wpl", "geojson"])
@pytest.mark.parametrize("place", [(70, 25), (-17, 179.997)])
def test_an_export_imports_again_with_its_areas_and_zones(tmp_path, kind, place):
    field = Field(*place)
    ring = [field.ring(240, 100, 440, 300), field.ring(300, 160, 380, 240)]
    text = collection(
        feature("Point", field.lon_lat(0, 0), name="Home"),
        feature("Polygon", [field.ring(500, 0, 740, 240)]),
        feature("Polygon", ring, role="no-fly"),
        feature("Polygon", [field.ring(-90, -90, 900, 400), field.ring(100, -30, 160, 30)], role="fence"),
    )
    setup, _ = imported(saved(tmp_path, "a.geojson", text), swath_m=60, overrides={"fleet.vehicles": 2})
    files = exported(setup.scenario, kind, tmp_path / "out")
    back, _ = imported(*files, *(tmp_path / "out").glob("fence.txt"), cell_m=setup.mission.cell_m)
    gaps = shapely.distance(shapely.points(area_metres(setup, field)), shapely.multipoints(area_metres(back, field)))
    assert gaps.max() < 0.5
    points = [(260, 200), (340, 200), (130, 0), (0, -110), (0, 200)]
    closed = [back.scenario.world.earth.cell_at(field.lat_lon(*point)) in back.mission.no_fly for point in points]
    assert closed == [True, False, True, True, False]
    assert "Flat ground" in (tmp_path / "out" / "README.md" if kind == "wpl" else files[0]).read_text()


def test_a_straight_run_is_one_leg(tmp_path):
    setup, _ = imported(saved(tmp_path, "a.plan", Field().plan([(600, 0)])), overrides={"fleet.vehicles": 1})
    (path,) = exported(setup.scenario, "qgc", tmp_path / "out")
    assert [row[0] for row in rows_of(path)] == [22, 16, 16, 21]


def test_listed_no_fly_cells_are_exported_as_zones(tmp_path):
    scenario = swarmrig.load_scenario({"world": {"origin": [47, 8], "areas": [[9, 9]], "no_fly": [[4, 4], [4, 5]]}})
    (zone,) = read_file(exported(scenario, "qgc", tmp_path / "out")[0]).shapes
    inside = [shapes.holds(zone.geometry, scenario.world.earth.middle_of((4, y))) for y in range(3, 7)]
    assert (zone.role, inside) == ("no-fly", [False, True, True, False])


def test_an_export_needs_a_place_on_the_earth_and_an_empty_folder(tmp_path):
    with pytest.raises(BadInput, match=r"world\.origin"):
        prepare_export(swarmrig.load_scenario(), tmp_path)
    saved(tmp_path, "uav1.plan", "")
    with pytest.raises(BadInput, match="overwrites"):
        prepare_export(swarmrig.load_scenario("lake-shore"), tmp_path)


def test_a_recorded_run_becomes_tracks_that_are_split_at_the_180th_meridian(tmp_path):
    plan_file = saved(tmp_path, "a.plan", Field(-17, 179.999).plan([(400, 100)]))
    swarmrig.run(plan_file, {"strategy": "greedy", "fleet.vehicles": 1}, out=tmp_path / "run")
    features = {
        f["properties"]["role"]: f for f in json.loads(run_geojson(swarmrig.load_run(tmp_path / "run")))["features"]
    }
    assert features["area"]["properties"]["by"] == "uav1"
    lines = features["track"]["geometry"]["coordinates"]
    assert len(lines) == 3
    assert all(abs(a[0] - b[0]) < 0.01 for line in lines for a, b in pairwise(line))


@pytest.mark.parametrize("kind", ["qgc", "wpl"])
def test_no_leg_through_the_px4_fences_touches_one(shared, tmp_path, kind):
    source = shared / "data" / "missions" / "px4_geofence_avoid.plan"
    fence, field = json.loads(source.read_text())["geoFence"], Field(47.397, 8.543)
    keep_out, keep_in = (shapely.Polygon(field.metres(polygon["polygon"])) for polygon in fence["polygons"])
    circle = fence["circles"][0]["circle"]
    for vehicles in (1, 3):
        for path in exported(
            swarmrig.load_scenario(source, {"fleet.vehicles": vehicles}), kind, tmp_path / str(vehicles)
        ):
            route = shapely.LineString(field.metres([row[1:3] for row in rows_of(path)])).buffer(1e-6)
            assert keep_in.contains_properly(route)
            assert not keep_out.intersects(route)
            assert route.distance(shapely.Point(field.metres(circle["center"])[0])) > circle["radius"]


def test_the_plan_command_exports_a_mission_file_in_one_step(tmp_path):
    source = saved(tmp_path, "a.plan", Field().plan(WAYPOINTS[:2], [(True, FENCE)]))
    options = ["--export", "wpl", "--out", "out", "--iterations", "1", "--set", "fleet.vehicles=2"]
    result = run_command("plan", source, *options, cwd=tmp_path)
    assert "took from a.plan" in result.stderr
    assert "Flat ground is assumed" in result.stdout
    for name in ("uav1.waypoints", "uav2.waypoints", "fence.txt"):
        _, *rows = (tmp_path / "out" / name).read_text().splitlines()
        assert {len(row.split("\t")) for row in rows} == {12}
