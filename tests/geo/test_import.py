import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import shapely
from geo.geo_samples import Field, area_metres, collection, feature, imported, run_command, saved

from swarmrig.errors import BadInput
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

FIELD = Field()
LAKE = Path(__file__).parents[2] / "examples" / "lake-shore"
FENCE = [(-100, -130), (730, -90), (690, 420), (310, 250), (-120, 380)]
WEDGE = [(200, -20), (420, 30), (203, -17)]  # thinner than a cell


@pytest.mark.parametrize("place", [(47, 8), (70, 25), (-17, 179.998)])
def test_a_cell_is_no_fly_exactly_if_it_touches_a_zone_or_is_not_wholly_in_the_fence(tmp_path, place):
    field = Field(*place)
    plan = field.plan([(600, 300)], [(True, FENCE), (False, WEDGE)], [(False, (100, 150), 63)])
    setup, _ = imported(saved(tmp_path, "a.plan", plan))
    grid, (width, height) = setup.scenario.world.earth, setup.mission.size
    cells = [(x, y) for x in range(width) for y in range(height)]
    corners = np.array(cells)[:, None] + [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
    squares = shapely.polygons(field.metres(grid.to_degrees(corners)).reshape(-1, 4, 2))
    allowed = shapely.Polygon(FENCE) - shapely.Polygon(WEDGE) - shapely.Point(100, 150).buffer(63, 256)
    free = np.array([cell not in setup.mission.no_fly for cell in cells])
    assert setup.mission.margin == 0
    assert allowed.covers(squares[free]).all()
    assert not allowed.buffer(-0.2).covers(squares[~free]).any()
    assert np.hypot(*field.metres(grid.middle_of(setup.mission.ground))[0]) < 0.01
    assert {start.cell for start in setup.starts.values()} == {setup.mission.ground}


def test_a_margin_that_is_asked_for_stays_outside_the_fence(tmp_path):
    plan = saved(tmp_path, "a.plan", FIELD.plan([(600, 300)], [(True, FENCE)]))
    plain, wide = (imported(plan, overrides={"world.margin": margin})[0].mission.airspace for margin in (0, 3))
    assert wide.free.sum() == plain.free.sum()


def test_a_waypoint_in_a_zone_is_refused_by_name_unless_it_is_to_be_left_out(tmp_path):
    plan = saved(tmp_path, "a.plan", FIELD.plan([(300, 0), (100, 150)], circles=[(False, (100, 150), 60)]))
    with pytest.raises(BadInput, match=r'item 3 at 47\.00.* is inside the no-fly zone "circle 1"'):
        imported(plan)
    setup, report = imported(plan, drop_blocked=True)
    assert len(setup.mission.areas) == 1
    assert "left out, since item 3" in report


def test_cells_shrink_until_a_waypoint_beside_a_zone_is_free(tmp_path):
    plan = saved(tmp_path, "a.plan", FIELD.plan([(300, 0)], circles=[(False, (300, 66), 60)]))
    assert imported(plan, clearance_m=5)[0].mission.cell_m == 10
    with pytest.raises(BadInput, match=r"item 2 .* in a no-fly cell of 20 m"):
        imported(plan, cell_m=20)
    with pytest.raises(BadInput, match="--clearance-m of 10"):
        imported(plan)


def test_a_survey_has_one_area_for_each_swath_and_none_in_its_hole(tmp_path):
    rings = [FIELD.ring(0, 0, 600, 400), FIELD.ring(200, 100, 400, 300)]
    setup, _ = imported(saved(tmp_path, "a.geojson", collection(feature("Polygon", rings))), swath_m=50)
    areas = shapely.points(area_metres(setup, FIELD))
    assert len(areas) == (600 * 400 - 200 * 200) / 50**2
    assert (shapely.box(0, 0, 600, 400) - shapely.box(200, 100, 400, 300)).buffer(1).covers(areas).all()


def test_a_strip_narrower_than_the_swath_is_surveyed_from_end_to_end(tmp_path):
    strip = shapely.LineString([(0, 0), (1000, 130)]).buffer(4, cap_style="flat")
    ring = [FIELD.lon_lat(*corner) for corner in strip.exterior.coords]
    setup, _ = imported(saved(tmp_path, "a.geojson", collection(feature("Polygon", [ring]))), swath_m=60)
    assert shapely.multipoints(area_metres(setup, FIELD)).buffer(90).covers(strip)


def test_a_country_sized_zone_file_is_cut_to_the_site(tmp_path):
    huge, far = [[8.003, 40], [20, 40], [20, 55], [8.003, 55]], [[100, 1], [101, 1], [101, 2]]
    zones = saved(tmp_path, "z.geojson", collection(feature("Polygon", [huge]), feature("Polygon", [far], name="Far")))
    setup, report = imported(saved(tmp_path, "a.plan", FIELD.plan([(180, 300)])), no_fly=[zones])
    (zone,) = setup.scenario.site.zones
    assert abs(FIELD.metres(zone.polygon)).max() < 4000
    assert setup.scenario.world.earth.cell_at((47.001, 8.0031)) in setup.mission.no_fly
    assert "(far from the site): Far" in report


def test_a_zone_split_at_the_180th_meridian_is_whole_again(tmp_path):
    field = Field(-17, 179.999)
    halves = [
        [[[x, -16.999], [edge, -16.999], [edge, -16.998], [x, -16.998]]]
        for x, edge in ((179.9995, 180), (-179.999, -180))
    ]
    zones = saved(tmp_path, "z.geojson", collection(feature("MultiPolygon", halves)))
    setup, _ = imported(saved(tmp_path, "a.plan", field.plan([(300, 400)])), no_fly=[zones])
    assert len(setup.scenario.site.zones) == 1
    assert max(setup.mission.size) < 60
    assert {setup.scenario.world.earth.cell_at((-16.9985, x)) for x in (179.9997, -179.9995)} < setup.mission.no_fly


def test_a_saved_site_resolves_to_itself_and_keeps_its_cell_size():
    resolved = prepare(load_scenario("lake-shore", faults=["kill:uav1@5"])).scenario.to_toml()
    assert prepare(load_scenario(tomllib.loads(resolved))).scenario.to_toml() == resolved
    with pytest.raises(BadInput, match="import it again with --cell-m 10"):
        load_scenario("lake-shore", {"world.cell_m": 10})


def test_a_mission_file_is_a_scenario_and_its_grid_follows_an_override(tmp_path):
    plan = saved(tmp_path, "a.plan", FIELD.plan([(300, 200)]))
    setup = prepare(load_scenario(plan, {"world.cell_m": 5}))
    assert (setup.scenario.tick_s, setup.scenario.fleet.airframe) == (0.5, "quadcopter")
    on_grid = load_scenario(plan, {"world.cell_m": 50, "fleet.airframe": "grid"})
    assert (on_grid.tick_s, on_grid.fleet.motion) == (5, "rotor")
    assert area_metres(setup, FIELD)[0] == pytest.approx((300, 200), abs=2.5)


def test_the_built_in_site_is_what_its_example_files_give_and_is_never_overwritten(tmp_path):
    files = [LAKE / "search.kml", LAKE / "sightings.csv", "--no-fly", LAKE / "zones.geojson"]
    options = ["--fence", LAKE / "fence.geojson", "--swath-m", 60, "-n", 4, "--set", "radio.range_m=600"]
    result = run_command("import", *files, *options, "--out", "site.toml", "--json", cwd=tmp_path)
    assert "Flat ground is assumed" in json.loads(result.stdout)["report"][-1]
    assert load_scenario(tmp_path / "site.toml").to_plain() == load_scenario("lake-shore").to_plain()
    again = run_command("import", *files, "--out", "site.toml", cwd=tmp_path)
    assert again.returncode == 2
    assert "exists" in again.stderr


def test_an_ordinary_scenario_loads_no_geographic_library():
    code = "import sys, swarmrig.cli.run, swarmrig as s; s.prepare(s.load_scenario()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"shapely", "pyproj", "pymavlink"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("aerpaw_exclude_geofence.kml", "only 1 no-fly zone"),
        ("ardupilot_CMAC-copter-circuit.txt", 4),
        ("dronekit_mpmission.txt", 5),
        ("ed318_example_collection.json", "only 3 no-fly zones"),
        ("mavsdk_simple.plan", 3),
        ("mavsdk_structure_scan.plan", 4),
        ("mavsdk_survey.plan", 4),
        ("mavsdk_survey_missing_items.plan", "Items is missing"),
        ("mavsdk_without_mission.plan", "mission is missing"),
        ("px4_geofence_avoid.plan", 3),
        ("qgc_MissionPlanner.waypoints", 5),
        ("qgc_old_coordinate_key.plan", 3),
        ("us_national_parks.geojson", "--radius-km"),
    ],
)
def test_a_public_file_gives_its_areas_or_the_cause(shared, name, expected):
    path = shared / "data" / "missions" / name
    if isinstance(expected, int):
        assert len(imported(path)[0].mission.areas) == expected
    else:
        with pytest.raises(BadInput, match=expected):
            imported(path)


def test_public_zone_files_serve_as_fence_no_fly_and_survey(shared, tmp_path):
    folder = shared / "data" / "missions"
    fence, no_fly = folder / "aerpaw_include_geofence.kml", folder / "aerpaw_exclude_geofence.kml"
    setup, _ = imported(fence=[fence], no_fly=[no_fly])
    assert setup.scenario.world.earth.cell_at((35.725, -78.697)) in setup.mission.no_fly
    across = saved(tmp_path, "a.csv", "lat,lon\n50.123,2.57\n50.123,2.70\n")
    setup, _ = imported(across, folder / "ed318_example_collection.json")
    assert len(setup.mission.areas) == 2
    assert len(setup.mission.no_fly) * setup.mission.cell_m**2 == pytest.approx(np.pi * 3500**2, rel=0.05)
    setup, _ = imported(folder / "us_national_parks.geojson", home=(44.6, -110.5), radius_km=1, swath_m=200)
    assert len(setup.mission.areas) == pytest.approx(np.pi * 25, rel=0.1)


def test_the_grid_grows_to_hold_the_way_round_a_long_zone(tmp_path):
    wall = [(100, -1500), (140, -1500), (140, 1500), (100, 1500)]
    setup, _ = imported(saved(tmp_path, "a.plan", FIELD.plan([(300, 0)], [(False, wall)])))
    assert setup.mission.size[1] * setup.mission.cell_m > 3000


def test_a_zone_that_only_its_name_or_folder_marks_is_kept_out_of_whatever_its_geometry(tmp_path):
    def placemark(name, tags, *corners):
        text = " ".join("{},{}".format(*FIELD.lon_lat(*corner)) for corner in corners)
        for tag in reversed([*tags, "coordinates"]):
            text = f"<{tag}>{text}</{tag}>"
        return f"<Placemark><name>{name}</name>{text}</Placemark>"

    ring = [(100, 100), (200, 100), (200, 200), (100, 200), (100, 100)]
    points = placemark("Home", ["Point"], (0, 0)) + placemark("A", ["Point"], (400, 400))
    school = placemark("St Anne", ["Polygon", "outerBoundaryIs", "LinearRing"], *ring)
    nested = f"<Folder><name>No-fly zones</name><Folder><name>Schools</name>{school}</Folder></Folder>"
    line = placemark("No fly zone", ["LineString"], *ring) + placemark("Keep out!", ["Point"], (150, 150))
    rows = [("Home", 0, 0, ""), ("A", 400, 400, ""), ("No-fly: mast", 150, 150, 50)]
    table = "".join("{},{},{},{}\n".format(name, *FIELD.lat_lon(x, y), radius) for name, x, y, radius in rows)
    files = {"a.kml": f"<kml>{points}{nested}</kml>", "b.kml": f"<kml>{points}{line}</kml>"}
    for name, text in (files | {"c.csv": "name,lat,lon,radius\n" + table}).items():
        setup, _ = imported(saved(tmp_path, name, text))
        assert len(setup.mission.areas) == 1
        assert setup.scenario.world.earth.cell_at(FIELD.lat_lon(150, 150)) in setup.mission.no_fly


def test_many_overlapping_zones_are_taken_if_compact_and_refused_if_thin(tmp_path):
    def site(width_m):
        rng, zones = np.random.default_rng(1), []
        for angle in rng.uniform(0, np.pi, 900):
            along, middle = np.array([np.cos(angle), np.sin(angle)]), rng.uniform(950, 1050, 2)
            corners = [middle - 300 * along, middle + 300 * along, middle + width_m * along[::-1] * (-1, 1)]
            zones.append(feature("Polygon", [[FIELD.lon_lat(*corner) for corner in corners]], role="no-fly"))
        points = [feature("Point", FIELD.lon_lat(metres, metres)) for metres in (0, 2000)]
        return saved(tmp_path, f"{width_m}.geojson", collection(*points, *zones))

    assert imported(site(300))[0].mission.no_fly
    with pytest.raises(BadInput, match="thin zones lie across each other"):
        imported(site(1))
