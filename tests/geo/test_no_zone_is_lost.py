"""Random zones, in every format and spelling, against the exports that are made from them."""

import os

import numpy as np
import pytest
import shapely
from geo.geo_samples import Field, exported, fence_in, imported, route_in, saved
from geo.geo_spellings import WRITERS, as_polygon
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

VISITS = {"Home": (0, 0), "A": (900, 0), "B": (900, 200), "C": (900, -200)}


@st.composite
def zones_across_the_way(draw):
    zones = []
    for east in draw(st.lists(st.sampled_from([200, 330, 460, 590, 700]), min_size=1, max_size=4, unique=True)):
        north, radius = draw(st.integers(-60, 60)), draw(st.integers(20, 130))
        corners = draw(st.sampled_from([0, 0, 3, 5, 12, 90, 300]))
        angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + draw(st.floats(0, 1))
        reach = radius * np.random.default_rng(draw(st.integers(0, 99))).uniform(0.7, 1, corners)
        ring = np.column_stack([east + reach * np.cos(angles), north + reach * np.sin(angles)])
        zones.append(shapely.Polygon(ring) if corners else (east, north, radius))
    return zones


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)
@settings(
    max_examples=int(os.environ.get("SWARMRIG_ZONE_EXAMPLES", 4)),
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(zones=zones_across_the_way(), latitude=st.integers(-65, 65), longitude=st.integers(-179, 179), data=st.data())
def test_no_export_comes_near_a_zone_of_its_source(tmp_path_factory, writer, zones, latitude, longitude, data):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    folder, field = tmp_path_factory.mktemp("zones"), Field(latitude + 0.3, longitude + 0.3)
    rows = ("{},{},{}\n".format(name, *field.lat_lon(*place)) for name, place in VISITS.items())
    visits, source = saved(folder, "visit.csv", "name,lat,lon\n" + "".join(rows)), writer(folder, field, zones, pick)
    files, no_fly = pick([([visits, source], []), ([visits], [source])])
    setup, _ = imported(*files, no_fly=no_fly, overrides={"fleet.vehicles": 2})
    closed = shapely.union_all([as_polygon(zone) for zone in zones])
    assert len(setup.mission.areas) == 3
    for path in exported(setup.scenario, "qgc", folder / "out"):
        route, (allowed, points) = shapely.LineString(field.metres(route_in(path))), fence_in(path, field)
        assert route.distance(closed) > 9.8
        assert points <= 64
        assert not allowed.intersects(closed.buffer(-0.1))
        assert allowed.contains(route.buffer(4.5))
