import json
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
import shapely
from geo.geo_samples import (
    Field,
    area_metres,
    collection,
    exported,
    feature,
    fence_in,
    imported,
    items_in,
    route_in,
    run_command,
    saved,
)

import swarmrig
from swarmrig.errors import BadInput
from swarmrig.geo.exporting import export_plan, export_tracks, prepare_export
from swarmrig.geo.features import run_geojson
from swarmrig.geo.files import read_file
from swarmrig.navigation.grid import State
from swarmrig.scenario import geometry as shapes

FILES = Path(__file__).parent / "files"
FENCE = [(-150, -200), (900, -180), (880, 520), (-170, 500)]
WALL = [(250, -60), (290, -60), (330, 380), (290, 380)]
WAYPOINTS = [(703, 96), (418, 333), (97, 251), (792, 407), (796, 403), (232, 8)]


@pytest.mark.parametrize("kind", ["qgc", "wpl"])
@pytest.mark.parametrize("place", [(70, 25), (-17, 179.997)])
def test_missions_visit_each_waypoint_and_come_home_clear_of_the_zones(tmp_path, kind, place):
    field, waypoints = Field(*place), WAYPOINTS
    source = field.plan(waypoints, [(True, FENCE), (False, WALL)], [(False, (560, 200), 70)])
    setup, _ = imported(saved(tmp_path, "a.plan", source), speed_mps=7, overrides={"fleet.vehicles": 3})
    allowed = shapely.Polygon(FENCE) - shapely.Polygon(WALL) - shapely.Point(560, 200).buffer(70, 256)
    flown, altitudes = [], []
    for path in exported(setup.scenario, kind, tmp_path / "out"):
        takeoff, _, speed, *legs, landing = items_in(path)
        route = field.metres(route_in(path))
        assert (takeoff[0], speed[:4], landing[0]) == (22, (178, 2, 1, 7), 21)
        assert all(np.isnan(item[5]) for item in (takeoff, *legs, landing))  # a yaw of 0 would be north
        assert (route[0] == route[-1]).all()
        assert allowed.contains(shapely.LineString(route).buffer(8.4))
        assert len(legs) < 20
        flown.append(route)
        altitudes.append({item[8] for item in (takeoff, *legs)})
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
    assert [item[0] for item in items_in(path)] == [22, 16, 178, 16, 16, 21]


def test_no_route_crosses_the_climb_over_another_pad(tmp_path):
    scenario = swarmrig.load_scenario("lake-shore", {"fleet.vehicles": 5})
    field = Field(*scenario.world.origin)
    routes = [field.metres(route_in(path)) for path in exported(scenario, "wpl", tmp_path / "out")]
    for lower, higher in combinations(routes, 2):
        assert np.hypot(*(lower[0] - higher[0])) > 5.9
        assert shapely.LineString(lower).distance(shapely.Point(higher[0])) > 4
    assert "--export qgc" in (tmp_path / "out" / "README.md").read_text()


def test_an_aeroplane_has_room_to_turn_and_a_landing_that_px4_takes(tmp_path):
    field, zones = Field(), [(False, (-250, 0), 150), (False, (450, 0), 100)]
    source = saved(tmp_path, "a.plan", field.plan([(900, 0)], circles=zones, vehicle_type=1))
    setup, _ = imported(source, overrides={"fleet.vehicles": 1})
    (path,) = exported(setup.scenario, "qgc", tmp_path / "out")
    *_, start, circle, landing = items_in(path)
    route = field.metres(route_in(path))
    glide_m = np.sqrt(np.sum((route[-1] - route[-2]) ** 2) - circle[3] ** 2)
    assert (start[0], circle[0], landing[0]) == (189, 31, 21)
    assert 4 < np.degrees(np.arctan(circle[8] / glide_m)) < 5
    flown = shapely.LineString(route) | shapely.Point(route[-2]).buffer(abs(circle[3]))
    turn_m = setup.mission.fleet[0].airframe.turn_radius_m
    assert all(flown.distance(shapely.Point(middle)) > radius + turn_m + 4.9 for _, middle, radius in zones)
    tight = field.plan([(100, 0)], circles=[(True, (0, 0), 230)], vehicle_type=1)
    with pytest.raises(BadInput, match="no room to land"):
        exported(imported(saved(tmp_path, "b.plan", tight))[0].scenario, "qgc", tmp_path / "tight")


def test_a_vtol_stays_one_and_a_height_above_terrain_too(tmp_path):
    path = exported(imported(FILES / "vtol.plan")[0].scenario, "qgc", tmp_path / "vtol")[0]
    assert json.loads(path.read_text())["mission"]["vehicleType"] == 20
    assert (items_in(path)[0][0], items_in(path)[-1][0]) == (84, 85)
    path = exported(imported(FILES / "terrain-survey-below.plan")[0].scenario, "wpl", tmp_path / "terrain")[0]
    assert {(item[1], item[8]) for item in items_in(path) if item[0] == 16} == {(10, 30)}


def test_an_export_follows_the_terrain(tmp_path):
    import rasterio

    def ground(latitudes, longitudes):
        return 400 + 40 * np.sin((longitudes - 9.1) * 600) + 3000 * (latitudes - 48.3)

    steps = (np.arange(400) + 0.5) * 1e-4
    options = {"width": 400, "height": 400, "count": 1, "dtype": "float64", "crs": "EPSG:4326"}
    with rasterio.open(
        tmp_path / "a.tif", "w", transform=rasterio.Affine(1e-4, 0, 9.09, 0, -1e-4, 48.32), **options
    ) as tif:
        tif.write(ground(48.32 - steps[:, None], 9.09 + steps), 1)
    setup, report = imported(FILES / "visit.csv", terrain=[tmp_path / "a.tif"], overrides={"fleet.vehicles": 1})
    (path,) = exported(setup.scenario, "qgc", tmp_path / "out")
    points = np.array([item[6:] for item in items_in(path) if item[0] in (16, 22)])
    flown = np.concatenate([np.linspace(start, end, 30) for start, end in pairwise(points)])
    assert flown[:, 2] + 400 - ground(*flown[:, :2].T) == pytest.approx(50, abs=1.3)
    assert json.loads(path.read_text())["mission"]["plannedHomePosition"][2] == pytest.approx(400, abs=0.1)
    assert "Flat" not in report + path.read_text()


def test_zones_grow_and_a_fence_shrinks_to_fit_a_small_autopilot(tmp_path):
    field = Field(48.3, 9.1)
    angles = np.linspace(0, 2 * np.pi, 700, endpoint=False)
    wavy = (740, 0) + (900 + 40 * np.sin(17 * angles))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    fence = saved(tmp_path, "a.json", collection(feature("Polygon", [[field.lon_lat(*at) for at in wavy]])))
    setup, _ = imported(FILES / "visit.csv", no_fly=[FILES / "round-zone.geojson"], fence=[fence])
    ring = json.loads((FILES / "round-zone.geojson").read_text())["features"][0]["geometry"]["coordinates"][0]
    drawn = shapely.Polygon(wavy) - shapely.Polygon(field.metres(np.fliplr(ring)))
    allowed, points = fence_in(exported(setup.scenario, "qgc", tmp_path / "out")[0], field)
    assert points <= 64
    assert drawn.contains(allowed)
    assert allowed.area > 0.95 * drawn.area
    with pytest.raises(BadInput, match="fence_points"):
        exported(swarmrig.load_scenario(setup.scenario, {"site.fence_points": 4}), "qgc", tmp_path / "small")
    assert not (tmp_path / "small").exists()


def test_many_small_zones_are_joined_where_no_route_leads_between_them(tmp_path):
    field, middles = Field(), [(x, y) for x in range(100, 900, 70) for y in (-160, -90, 90, 160)]
    plan = saved(tmp_path, "a.plan", field.plan([(1000, 0)], circles=[(False, middle, 15) for middle in middles]))
    path = exported(imported(plan)[0].scenario, "qgc", tmp_path / "out")[0]
    allowed, points = fence_in(path, field)
    assert points <= 64
    assert allowed.distance(shapely.multipoints(middles)) > 14.99
    assert allowed.contains(shapely.LineString(field.metres(route_in(path))).buffer(5))


def test_an_area_stays_with_its_planned_vehicle_though_another_flies_over_it(tmp_path):
    world = {"origin": [47, 8], "areas": [[3, 0], [6, 0]], "size": [8, 2], "no_fly": []}
    fleet = {"vehicles": [[0, 0, "E"], [3, 1, "S"]], "motion": "rotor"}
    setup = prepare_export(swarmrig.load_scenario({"world": world, "fleet": fleet}), tmp_path)
    far, near = [(x, 0) for x in [*range(6), *range(6, -1, -1)]], [(3, 1), (3, 0), (3, 1)]
    paths = {name: [State(cell, "E") for cell in cells] for name, cells in (("uav1", far), ("uav2", near))}
    export_plan(setup, paths, {"uav1": [State((6, 0), "E")], "uav2": [State((3, 0), "S")]}, "qgc", tmp_path)
    assert np.abs(Field().metres(route_in(tmp_path / "uav2.plan")) - (60, 0)).sum(axis=1).min() < 0.1


def test_a_long_survey_keeps_only_the_ends_of_its_rows(tmp_path):
    world = {"origin": [47, 8], "areas": [[x, 0] for x in range(800)], "size": [800, 2], "no_fly": []}
    scenario = swarmrig.load_scenario({"world": world, "fleet": {"vehicles": [[0, 0, "E"]], "motion": "rotor"}})
    setup = prepare_export(scenario, tmp_path)
    paths = {"uav1": [State((x, 0), "E") for x in [*range(799), *range(799, -1, -1)]]}
    export_plan(setup, paths, paths, "qgc", tmp_path)
    east = Field().metres(route_in(tmp_path / "uav1.plan"))[:, 0]
    assert east == pytest.approx([0, 0, 799 * 20, 0, 0], abs=0.1)


def test_a_search_is_imported_from_a_polygon_and_a_point_and_its_tracks_are_kept_clear(tmp_path):
    field, mast = Field(), shapely.Point(300, 0).buffer(29, 64)
    text = collection(
        feature("Point", field.lon_lat(0, 0), name="Home"),
        feature("Point", field.lon_lat(500, 50), name="Last known position"),
        feature("Point", field.lon_lat(90, 90), name="Car"),
        feature("Point", field.lon_lat(300, 0), name="No-fly: mast", radius=29),
        feature("Polygon", [field.ring(100, -200, 700, 200)]),
    )
    options = {"mission": "search", "fleet.vehicles": 1}
    tables, _ = swarmrig.import_site([saved(tmp_path, "a.json", text)], swarmrig.ImportOptions(cell_m=20), options)
    assert field.metres(tables["search"]["last_known"])[0] == pytest.approx([500, 50], abs=0.01)
    assert shapely.Polygon(field.metres(tables["search"]["area"][0])).area == pytest.approx(600 * 400)
    setup = prepare_export(swarmrig.load_scenario(tables), tmp_path / "out")
    grazing = np.array([(0, 0), (0, 31), (600, 31), (600, 150), (0, 0)]) + setup.pads_m[0]
    export_tracks(setup, {"uav1": grazing.tolist()}, "qgc", tmp_path / "out")
    route = shapely.LineString(field.metres(route_in(tmp_path / "out" / "uav1.plan")))
    assert route.distance(mast) > 9.9
    assert route.distance(shapely.Point(600, 31)) < 0.2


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
            route = shapely.LineString(field.metres(route_in(path))).buffer(1e-6)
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


def test_the_standard_world_is_exported_with_a_fence_for_each_vehicle(tmp_path):
    scenario, field = swarmrig.load_scenario("standard", {"world.origin": [47.4, 8.5]}), Field(47.4, 8.5)
    closed = shapely.MultiPoint(20 * np.array(sorted(swarmrig.prepare(scenario).mission.no_fly)))
    closed, endings = closed.buffer(9.9, cap_style="square"), set()
    for path in exported(scenario, "qgc", tmp_path / "out"):
        (allowed, points), items = fence_in(path, field), items_in(path)
        flown = [shapely.LineString(field.metres([item[6:8] for item in items if item[6]]))]
        if items[-1][0] == 17:  # no room to land
            flown.append(shapely.Point(field.metres(items[-1][6:8])[0]).buffer(items[-1][4]))
        endings.add(items[-1][0])
        assert points <= 64
        assert not allowed.intersects(closed)
        assert all(map(allowed.contains, flown))
    assert endings == {17, 21}
