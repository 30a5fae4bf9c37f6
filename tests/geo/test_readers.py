import io
import json
import zipfile

import numpy as np
import pyproj
import pytest
from geo.geo_samples import Field, collection, feature, saved

from swarmrig.errors import BadInput
from swarmrig.geo.files import read_file
from swarmrig.scenario import geometry as shapes

FIELD = Field()


def places_in(path):
    return [waypoint.place for waypoint in read_file(path).waypoints]


def kml(*placemarks):
    return (
        f'<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Folder>{"".join(placemarks)}</Folder></kml>'
    )


def kml_polygon(name, outline, *holes):
    def side(tag, ring):
        text = " ".join(f"{lon}, {lat},0" for lon, lat in ring)
        return f"<{tag}BoundaryIs><LinearRing><coordinates>{text}</coordinates></LinearRing></{tag}BoundaryIs>"

    rings = side("outer", outline) + "".join(side("inner", hole) for hole in holes)
    return f"<Placemark><name>{name}</name><MultiGeometry><Polygon>{rings}</Polygon></MultiGeometry></Placemark>"


@pytest.mark.parametrize(
    "text",
    [
        "name,lat,lon\nA,47.125,-8.5\nB,-46.5,8.25\n",
        "\ufeffName,Latitude,Longitude\r\nA,47.125,-8.5\r\n\r\nB,-46.5,8.25\r\n",
        "Spring survey;;\n;;\nLON;LAT;NAME\n-8,5;47,125;A\n8,25;-46,5;B\n;;\n",
        "X\tY\n-8.5\t47.125\n8.25\t-46.5\n",
        "Latitude (deg);Longitude (deg)\n47°07'30\"N;8°30'W\nS 46 30;8.25° E\n",
    ],
)
def test_a_csv_file_gives_the_same_points_however_it_was_saved(tmp_path, text):
    assert places_in(saved(tmp_path, "points.csv", text)) == [(47.125, -8.5), (-46.5, 8.25)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "47.1,8.2\n47.2,8.3\n", "no header row"),
        ("a.csv", "lat,lon\n47,1,8,2\n", "line 2: more values"),
        ("a.csv", "lat,lon\n147.1,8.2\n", "line 2: latitude 147.1"),
        ("a.csv", "lat,lon\n8.2 E,47.1 N\n", "line 2: latitude is '8.2 E'"),
        ("a.csv", "x,y\n2683000,1248000\n", "WGS 84"),
        ("a.txt", "QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t47\t8\n", "line 2 has 10 values"),
        ("a.txt", "QGC WPL 110\n1 0 0 5001 4 0 0 0 47 8 0 1\n", "fence from line 2 on is incomplete"),
        ("a.plan", '{"fileType": "Plan", "version": 2}', "newer"),
        ("a.plan", '{"fileType": "Plan", "mission": {"items": [', "cut off"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.geojson", collection(feature("Polygon", [[[8, 47], [8, 48], [8, 47]]])), "three corners"),
        ("a.kml", '<!DOCTYPE k [<!ENTITY a "aaaa">]><kml>&a;</kml>', "entities"),
        ("no-fly.geojson", collection(feature("Polygon", [FIELD.ring(0, 0, 9, 9)])), "--no-fly"),
        ("a.kmz", "PK", "cannot be unpacked"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_refused_by_name_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(BadInput, match=f"{name}.*{cause}"):
        read_file(saved(tmp_path, name, text))


def test_wpl_row_zero_is_home_and_only_places_become_waypoints(tmp_path):
    rows = [
        "0 1 0 16 0 0 0 0 47 8 400 1",
        "1 0 3 22 0 0 0 0 0 0 20 1",
        "2 0 3 16 0 0 0 0 0 0 20 1",
        "3 0 3 201 0 0 0 0 47.5 8.5 0 1",
        "4 0 1 16 0 0 0 0 10 10 -5 1",
        "5 0 0 82 0 0 0 0 47,001 8,002 435 1",
    ]
    contents = read_file(saved(tmp_path, "a.waypoints", "\ufeffQGC WPL 110\r\n" + "\r\n".join(rows)))
    assert (contents.home, contents.home_elevation_m, contents.altitudes) == ((47, 8), 400, [(435, "sea")])
    assert [waypoint.place for waypoint in contents.waypoints] == [(47.001, 8.002)]
    assert sum(map(len, contents.left_out.values())) == 4


@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("kind", ["geojson", "kml", "kmz"])
def test_a_hole_is_kept_in_an_unclosed_ring_of_either_winding(tmp_path, winding, kind):
    rings = [FIELD.ring(0, 0, 300, 300)[::winding], FIELD.ring(100, 100, 200, 200)[::winding]]
    text = collection(feature("MultiPolygon", [rings])) if kind == "geojson" else kml(kml_polygon("a", *rings))
    if kind == "kmz":
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("files/other.kml", text)
        text = packed.getvalue()
    (zone,) = read_file(saved(tmp_path, f"a.{kind}", text), "no-fly").shapes
    assert [shapes.holds(zone.geometry, FIELD.lat_lon(d, d)) for d in (50, 150, 350)] == [True, False, False]


def test_polygons_in_one_file_are_told_apart_by_their_names(tmp_path):
    names = ["Search", "No-fly: school", "Geofence", "Nogoa river"]
    text = kml(*(kml_polygon(name, FIELD.ring(0, 0, 9, 9)) for name in names))
    roles = [shape.role for shape in read_file(saved(tmp_path, "a.kml", text)).shapes]
    assert roles == ["survey", "no-fly", "fence", "survey"]


@pytest.mark.parametrize("meaning", [None, "survey", "fence", "no-fly"])
def test_an_official_circle_is_a_no_fly_zone_whatever_the_option(tmp_path, meaning):
    ed_318 = feature("Point", [8, 47], type="PROHIBITED", name=[{"text": "Castle", "lang": "en"}])
    ed_318["geometry"]["extent"] = {"subType": "Circle", "radius": 250}
    volume = {"horizontalProjection": {"type": "Circle", "center": [8, 47], "radius": 250}, "lowerLimit": "0"}
    ed_269 = [
        {"name": "Castle", "restriction": word, "geometry": [volume]} for word in ("CONDITIONAL", "NO_RESTRICTION")
    ]
    for text in (collection(ed_318), json.dumps({"UASZoneList": ed_269})):
        contents = read_file(saved(tmp_path, "a.json", text), meaning)
        assert not contents.waypoints
        assert [(each.name, each.role, each.circle) for each in contents.shapes] == [
            ("Castle", "no-fly", ((47, 8), 250))
        ]


def test_a_layer_in_another_coordinate_system_is_converted(tmp_path):
    point = pyproj.Transformer.from_crs(4326, 32632).transform(47, 8)
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    assert places_in(saved(tmp_path, "a.geojson", collection(feature("Point", point), crs=crs))) == [(47, 8)]


def test_the_middle_of_a_star_is_in_a_no_fly_zone_and_outside_a_fence(tmp_path):
    star = [FIELD.lon_lat(100 * np.sin(a), 100 * np.cos(a)) for a in np.arange(5) * 0.8 * np.pi]
    path = saved(tmp_path, "a.geojson", collection(feature("Polygon", [star])))
    assert shapes.holds(read_file(path, "no-fly").shapes[0].geometry, (47, 8))
    assert not shapes.holds(read_file(path, "fence").shapes[0].geometry, (47, 8))


def test_thousands_of_corners_in_no_order_are_refused_rather_than_mended(tmp_path):
    ring = np.random.default_rng(1).uniform(0, 1, (20_000, 2)).tolist()
    with pytest.raises(BadInput, match="cross each other"):
        read_file(saved(tmp_path, "a.geojson", collection(feature("Polygon", [ring]))))
