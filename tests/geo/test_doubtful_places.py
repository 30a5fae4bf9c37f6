"""What may be a restriction is never flown to, however it is marked."""

import json

import pytest
from geo.geo_samples import saved

from swarmrig.errors import BadInput
from swarmrig.geo.files import read_file

RING = [[8.505, 47.399], [8.507, 47.399], [8.507, 47.401], [8.505, 47.401], [8.505, 47.399]]
POINT, POLYGON = {"type": "Point", "coordinates": RING[0]}, {"type": "Polygon", "coordinates": [RING]}


def read(folder, geometry, properties):
    text = json.dumps({"type": "Feature", "geometry": geometry, "properties": properties})
    return read_file(saved(folder, "a.geojson", text))


@pytest.mark.parametrize("geometry", [POINT, {"type": "LineString", "coordinates": RING[:2]}])
@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({"Range (m)": 100}, "Range .m.. may be the size"),
        ({"rayon": "0,5"}, "rayon. may be the size"),
        ({"notes": "Do not fly within 150 m of the school"}, "suggests a no-fly zone"),
        ({"name": "Crane", "type": "obstacle"}, "suggests a no-fly zone"),
    ],
)
def test_a_place_that_may_be_a_zone_is_visited_only_as_a_stated_waypoint(geometry, properties, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, geometry, properties)
    assert read(tmp_path, geometry, {"role": "waypoint", **properties}).waypoints


@pytest.mark.parametrize("properties", [{"name": "Hazard tree 3"}, {"range": 0}, {"note": "Keep in mind"}])
def test_a_place_to_inspect_is_visited(properties, tmp_path):
    assert len(read(tmp_path, POINT, properties).waypoints) == 1


@pytest.mark.parametrize(
    "properties",
    [
        *({"name": name} for name in ("Zona restringida", "ED-R 146", "机场禁飞区", "Flygförbud", "NOTAM A1234/26")),
        {"drones_allowed": False},
        {"is_inclusion": False},
        {"rules": [{"days": "all"}, {"effect": "prohibited"}]},
    ],
)
def test_a_polygon_that_is_marked_as_a_ban_is_no_fly(properties, tmp_path):
    assert [shape.role for shape in read(tmp_path, POLYGON, properties).shapes] == ["no-fly"]


@pytest.mark.parametrize("properties", [{"UPPER_VAL": "5000"}, {"upperLimit": {"value": 2000, "unit": 1}}])
def test_a_polygon_with_coded_limits_is_not_surveyed(properties, tmp_path):
    with pytest.raises(BadInput, match="airspace"):
        read(tmp_path, POLYGON, properties)


def test_a_zone_traced_as_a_line_that_does_not_quite_close_gives_no_waypoints(tmp_path):
    line = {"type": "LineString", "coordinates": [*RING[:-1], [8.50502, 47.39901]]}
    contents = read(tmp_path, line, {"name": "Danger area"})
    assert (contents.waypoints, [each.role for each in contents.unclear]) == ([], ["no-fly"])


@pytest.mark.parametrize("mark", ["<Snippet>no-fly</Snippet>", "<ExtendedData><c:use>no-fly</c:use></ExtendedData>"])
def test_kml_marks_a_zone_in_a_snippet_or_a_tag_of_its_own(mark, tmp_path):
    ring = " ".join(f"{x},{y}" for x, y in RING)
    text = f"<kml><Placemark>{mark}<LinearRing><coordinates>{ring}</coordinates></LinearRing></Placemark></kml>"
    assert [shape.role for shape in read_file(saved(tmp_path, "a.kml", text)).shapes] == ["no-fly"]


def test_a_garmin_waypoint_with_a_proximity_alarm_is_not_visited(tmp_path):
    text = (
        '<gpx version="1.1" xmlns:g="g"><wpt lat="47.4" lon="8.5"><extensions><g:WaypointExtension>'
        "<g:Proximity>{}</g:Proximity></g:WaypointExtension></extensions></wpt></gpx>"
    )
    assert len(read_file(saved(tmp_path, "a.gpx", text.format("0.0"))).waypoints) == 1
    with pytest.raises(BadInput, match="proximity alarm"):
        read_file(saved(tmp_path, "b.gpx", text.format(150)))


@pytest.mark.parametrize("heading", ["Distance", "Size", "size_m", "Width (ft)"])
def test_a_points_bare_distance_or_size_may_be_a_radius_and_a_lines_is_not(heading, tmp_path):
    with pytest.raises(BadInput, match="may be the size"):
        read_file(saved(tmp_path, "a.csv", f"name,lat,lon,{heading}\nSchool,47.4,8.5,150\n"))
    assert read_file(saved(tmp_path, "b.csv", f"role,lat,lon,{heading}\nwaypoint,47.4,8.5,150\n")).waypoints
    assert read(tmp_path, {"type": "LineString", "coordinates": RING[:2]}, {heading: 150}).waypoints
