"""Files as other programs and people write them: each gives the right site, or a refusal that names the cause."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from geo.geo_samples import Field, collection, feature, imported, saved

from swarmrig.errors import BadInput
from swarmrig.geo.files import read_file
from swarmrig.scenario import geometry as shapes
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.zone_cells import outline

FILES = Path(__file__).parent / "files"
VISIT = FILES / "visit.csv"
FIELD = Field(48.3, 9.1)
SQUARE = FIELD.ring(600, -100, 800, 100)


def zone_file(folder, *features, **extra):
    return saved(folder, "a.geojson", collection(*features, **extra))


@pytest.mark.parametrize(
    ("name", "closed", "free"),
    [
        ("masts-km.csv", [(48.2986, 9.11), (48.306, 9.1012)], [(48.2978, 9.11)]),
        ("two-zones.csv", [(48.3, 9.105), (48.3025, 9.1145)], [(48.3, 9.109)]),
        ("document-name.kml", [(48.3, 9.11)], []),
        ("inav-zones.geojson", [(48.3, 9.11), (48.3028, 9.11)], [(48.3018, 9.11)]),
    ],
)
def test_zones_keep_their_own_shapes(name, closed, free):
    marks_itself = not name.endswith(".csv")
    setup, _ = imported(VISIT, FILES / name) if marks_itself else imported(VISIT, no_fly=[FILES / name])
    zones = shapes.merged(list(map(outline, setup.scenario.site.zones)))
    assert [shapes.holds(zones, place) for place in (*closed, *free)] == [True] * len(closed) + [False] * len(free)
    assert len(setup.mission.areas) == 1


@pytest.mark.parametrize(
    ("name", "areas", "altitude_m", "speed_mps"),
    [
        ("litchi-low.csv", 3, 12, 3),
        ("change-speed.plan", 1, 20, 2),
        ("tall-structure.plan", 4, 90, 5),
        ("terrain-survey-below.plan", 36, 30, 5),
        ("dji-fly.kmz", 2, 15, 10),
        ("says-utf16.kmz", 2, 50, 10),
        ("deg-n.csv", 2, 50, 10),
        ("field.poly", 255, 50, 10),
        ("multipolygon-tag.kml", 1, 50, 10),
        ("vtol.plan", 2, 40, 15),
    ],
)
def test_a_file_gives_its_places_its_height_and_its_speed(name, areas, altitude_m, speed_mps):
    setup, _ = imported(FILES / name)
    first = setup.mission.fleet[0]
    assert (len(setup.mission.areas), first.level_m, first.airframe.speed_mps) == (areas, altitude_m, speed_mps)
    assert setup.scenario.site.follow_terrain == name.startswith("terrain")
    assert bool(setup.mission.no_fly) == (name in ("multipolygon-tag.kml", "tall-structure.plan"))


@pytest.mark.parametrize(
    ("heading", "cells", "height", "speed"),
    [
        ("altitude(ft),speed(km/h)", "100,18", (30.48, "home"), 5),
        ("Height AGL (m),speed", "200,4 kt", (200, "ground"), 2.058),
        ("altitude(m),altitudemode,speed(m/s)", "25,1,3", (25, "ground"), 3),
        ("height,speed", "8,3", (8, "unknown"), 3),
        ("altitude,speed", "612,3", (612, "unknown"), 3),
    ],
)
def test_a_heading_gives_the_unit_and_the_datum(tmp_path, heading, cells, height, speed):
    contents = read_file(saved(tmp_path, "a.csv", f"lat,lon,{heading}\n48,9,{cells}\n"))
    assert contents.altitudes == [(pytest.approx(height[0]), height[1])]
    assert contents.speeds_mps == [pytest.approx(speed, abs=1e-3)]


def test_a_heading_that_says_west_or_south_gives_the_sign(tmp_path):
    path = saved(tmp_path, "a.csv", "Latitude (°S),Longitude (°W)\n33.5,70.25\n")
    assert read_file(path).waypoints[0].place == (-33.5, -70.25)


def test_rows_that_share_the_name_of_a_hazard_are_its_corners(tmp_path):
    path = saved(tmp_path, "a.csv", "name,lat,lon\nHazard,48,9\nHazard,48,9.1\nHazard,48.1,9\nHazard 2,47,9\n")
    contents = read_file(path)
    assert ([shape.role for shape in contents.shapes], len(contents.waypoints)) == (["no-fly"], 1)


def test_every_zone_that_is_left_out_is_counted():
    assert "A, B, C, D, E and 5 more, 10 in all" in imported(VISIT, no_fly=[FILES / "same-names.geojson"])[1]


def test_a_zone_is_passed_under_only_while_the_whole_fleet_is_below_it():
    setup, report = imported(VISIT, FILES / "high-zone.geojson")
    assert not setup.mission.no_fly
    assert "passes under Above the open category (from 121 m)" in report
    with pytest.raises(BadInput, match="begins 121 m up"):
        imported(VISIT, FILES / "high-zone.geojson", overrides={"fleet.vehicles": 15})
    with pytest.raises(BadInput, match="no-fly cell"):
        prepare(load_scenario(setup.scenario, {"site.altitude_m": 100}))


@pytest.mark.parametrize(
    ("limits", "elevation_m", "is_passed"),
    [
        ({"lower": "400 ft AGL"}, 0, True),
        ({"lower": "200 ft AGL"}, 0, False),
        ({"lower": 400, "lowerReference": "AGL"}, 0, False),
        ({"lower": 400, "uom": "m"}, 0, False),
        ({"lower": 500, "uom": "m", "lowerReference": "AMSL"}, 0, False),
        ({"lower": 500, "uom": "m", "lowerReference": "AMSL"}, 400, True),
        ({"lower": 500, "uom": "m", "lowerReference": "AMSL"}, 450, False),
        ({"lower": 900, "uom": "m", "lowerReference": "WGS84"}, 400, False),
        ({"lower": "GND", "upper": "30 m AGL"}, 0, True),
        ({"lower": "GND", "upper": "50 m AGL"}, 0, False),
        ({"max_altitude_agl_m": 30}, 0, False),
    ],
)
def test_a_zone_is_passed_only_if_its_unit_and_datum_are_sure(tmp_path, limits, elevation_m, is_passed):
    zones = zone_file(tmp_path, feature("Polygon", [SQUARE], **limits))
    setup, _ = imported(VISIT, no_fly=[zones], overrides={"site.home_elevation_m": elevation_m})
    assert bool(setup.mission.no_fly) != is_passed


def test_a_low_zone_by_home_is_kept_and_a_low_fence_is_refused(tmp_path):
    low = feature("Polygon", [FIELD.ring(40, -20, 80, 20)], role="no-fly", lower="GND", upper="20 m AGL")
    assert imported(VISIT, zone_file(tmp_path, low))[0].mission.no_fly
    fence = feature("Polygon", [FIELD.ring(-99, -99, 1600, 99)], role="fence", max_altitude=60)
    with pytest.raises(BadInput, match="ends 60 m above the ground"):
        imported(VISIT, zone_file(tmp_path, fence))


@pytest.mark.parametrize(
    ("properties", "title"),
    [({"Type": "Inclusive"}, ""), ({"inclusion": True}, ""), ({}, "Geofence"), ({}, "Site fence")],
)
def test_a_fence_is_known_by_a_property_or_by_its_layer(tmp_path, properties, title):
    path = zone_file(tmp_path, feature("Polygon", [SQUARE], **properties), name=title)
    assert [shape.role for shape in read_file(path).shapes] == ["fence"]


@pytest.mark.parametrize("meaning", ["survey", "fence"])
def test_no_option_opens_a_zone_that_is_named_among_others(tmp_path, meaning):
    path = zone_file(tmp_path, *(feature("Polygon", [SQUARE], name=name) for name in ("Farm", "No-fly: barn")))
    assert [shape.role for shape in read_file(path, meaning).shapes] == [meaning, "no-fly"]


@pytest.mark.parametrize(
    "names", [["Pond", "", "", "Yard", "", ""], [f"{plot} corner {n}" for plot in ("Pond", "Yard") for n in (1, 2, 3)]]
)
def test_rows_are_sorted_into_polygons_by_their_names(tmp_path, names):
    places = ["48,9", "48,9.1", "48.1,9", "47,9", "47,9.1", "47.1,9"]
    text = "name,lat,lon\n" + "".join(f"{name},{place}\n" for name, place in zip(names, places, strict=True))
    zones = read_file(saved(tmp_path, "a.csv", text), "no-fly").shapes
    assert [zone.geometry.area for zone in zones] == pytest.approx([0.005, 0.005])


BIG, CORNERS = FIELD.ring(-99, -300, 1700, 300), "48.299,9.104\n48.299,9.106\n48.301,9.106\n"


@pytest.mark.parametrize(
    ("name", "text", "option", "cause"),
    [
        ("a.csv", "name,lat,lon,reach\nA,48.3,9.11,300\nB,48.31,9.1,300\nC,48.31,9.12,90\n", "no_fly", "reach"),
        ("a.csv", "name,lat,lon,radius (chains)\nA,48.3,9.11,3\n", "no_fly", "may be a zone's size"),
        ("a.csv", "name,lat,lon\nSchool,48.3,9.11\nBarn,48.31,9.1\nMast,48.31,9.12\n", "no_fly", "has no radius"),
        ("a.csv", "name,lat,lon,radius\nA,48.3,9.11,30\nB,48.31,9.1,\n", "no_fly", "has no radius"),
        ("a.csv", f"lat,lon\n{CORNERS}\n{CORNERS.replace('9.10', '9.11')}", "no_fly", "several zones"),
        ("a.csv", 'WKT\n"POLYGON ((48.3 9.11, 48.31 9.11, 48.3 9.12, 48.3 9.11))"', "no_fly", "swapped"),
        ("a.csv", (FILES / "masts-km.csv").read_text(), None, "may be a zone"),
        ("a.csv", (FILES / "two-zones.csv").read_text(), None, "corners of polygons"),
        ("a.json", collection(feature("LineString", SQUARE, name="No-fly")), None, "does not end where it began"),
        ("a.json", collection(feature("Polygon", [SQUARE]), feature("Point", [9.1, 48.31])), "no_fly", "a radius"),
        ("a.json", collection(feature("Polygon", [], name="NFZ")), None, "no geometry"),
        ("a.json", collection(feature("Polygon", [SQUARE], note="Please do not fly over this")), None, "description"),
        ("a.json", collection(*(feature("Polygon", [ring]) for ring in (BIG, SQUARE))), "fence", "lies inside"),
        ("a.json", collection(*(feature("Polygon", [r], name="Geofence") for r in (BIG, SQUARE))), None, "overlaps"),
        ("a.json", json.dumps(feature("Polygon", [SQUARE])) + '\n{"type": "Fea', "no_fly", "cut off"),
        ("a.kml", "<kml><NetworkLink><name>No-fly zones</name></NetworkLink></kml>", None, "a link"),
        ("a.kml", (FILES / "latin1.kml").read_bytes(), None, "not UTF-8"),
        ("a.txt", "AC R\nAN A\nDP 48:18:00 N 9:06:00 E\nDP 48 18\n", None, "line 4"),
        ("a.gpx", '<gpx version="1.1"><wpt lat="48.3" lon="9.1"/><wpt lat="48', None, "cut off"),
        ("a.csv", "name,lat,lon\nMast A,48.3,9.11\nMast B,48.31,9.1\nMast C,48.31,9.12\n", "no_fly", "of its own"),
        ("a.csv", "name,lat,lon,Protection radius (m)\nA,48.3,9.11,200\n", None, "may be a zone"),
        ("a.csv", f"No-fly zones\nlat,lon\n{CORNERS}", None, "its title"),
        ("a.poly", f"# keep out\n{CORNERS}", None, "its title"),
        ("a.json", collection(feature("Polygon", [SQUARE]), metadata={"about": "No-fly zones"}), None, "its title"),
        ("a.json", collection(feature("Polygon", [SQUARE], upperLimit=120)), None, "of an airspace"),
        ("a.shp", "<OGRVRTDataSource/>", None, "does not begin as"),
        ("a.shp", b"\0\0\x27\x0a", None, r"\.shx file beside it"),
        ("a.xlsx", "PK", None, "a spreadsheet.*CSV"),
        ("a.dxf", "0", None, "CAD.*GeoJSON"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_may_be_a_zone_and_cannot_be_read_stops_the_import(tmp_path, name, text, option, cause):
    path = saved(tmp_path, name, text)
    with pytest.raises(BadInput, match=cause):
        imported(VISIT, **{option: [path]}) if option else imported(VISIT, path)


def test_an_openair_arc_turns_the_way_that_the_file_says(tmp_path):
    text = "AC P\nAN Half\nV X=48:00:00 N 9:00:00 E\nV D=-\nDB 48:01:00 N 9:00:00 E, 47:59:00 N 9:00:00 E\n"
    (zone,) = read_file(saved(tmp_path, "a.air", text)).shapes
    assert [shapes.holds(zone.geometry, (48, east)) for east in (8.976, 9.01)] == [True, False]


def test_a_dji_survey_is_its_polygon_and_not_its_route(tmp_path):
    ring = " ".join(f"{x},{y},0" for x, y in SQUARE)
    ring = f"<LinearRing><coordinates>{ring}</coordinates></LinearRing>"
    polygon = f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"
    flight = "<wpml:missionConfig/><wpml:autoFlightSpeed>7</wpml:autoFlightSpeed>"
    flight += "<wpml:heightMode>aboveGroundLevel</wpml:heightMode>"
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive, zipfile.ZipFile(FILES / "dji-fly.kmz") as fly:
        archive.writestr("wpmz/waylines.wpml", fly.read("wpmz/waylines.wpml"))
        placemark = f"<Placemark>{polygon}<wpml:height>80</wpml:height></Placemark>"
        archive.writestr("wpmz/template.kml", f"<kml>{flight}{placemark}</kml>")
    contents = read_file(tmp_path / "a.kmz")
    assert (len(contents.shapes), contents.waypoints) == (1, [])
    assert (contents.altitudes, contents.speeds_mps) == ([(80, "ground")], [7])


def test_a_mission_planner_fence_leaves_out_its_return_point(tmp_path):
    lines = [FIELD.lat_lon(700, 0), *(corner[::-1] for corner in [*SQUARE, SQUARE[0]])]
    (fence,) = read_file(saved(tmp_path, "a.fen", "#saved\n" + "\n".join(f"{y} {x}" for y, x in lines))).shapes
    assert fence.role == "fence"
    assert np.ptp(FIELD.metres(shapes.corners([fence.geometry])), axis=0) == pytest.approx([200, 200])
    assert len(fence.geometry.exterior.coords) == 5
