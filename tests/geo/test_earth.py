import numpy as np
import pyproj
import pytest

from swarmrig.navigation.earth import EarthGrid

ORIGINS = [(47.4, 8.5), (-35.4, 149.2), (70.0, 25.0), (-16.8, 179.9), (0.0, 0.0), (89.0, -120.0)]


@pytest.mark.parametrize("origin", ORIGINS)
def test_projection_agrees_with_pyproj_to_a_millimetre_over_40_km(origin):
    cells = np.random.default_rng(1).uniform(-2000, 2000, (500, 2))
    reference = pyproj.Proj(proj="ortho", ellps="WGS84", lat_0=origin[0], lon_0=origin[1])
    grid = EarthGrid(origin, 20)
    places = grid.to_degrees(cells)
    assert np.abs(np.transpose(reference(places[:, 1], places[:, 0])) - cells * 20).max() < 1e-3
    assert np.abs(grid.to_cells(places) - cells).max() * 20 < 1e-3


@pytest.mark.parametrize("origin", ORIGINS)
def test_a_cell_far_from_the_origin_is_as_wide_as_it_says(origin):
    grid = EarthGrid(origin, 20)
    (lat, lon), (next_lat, next_lon) = grid.middle_of((1400, 1400)), grid.middle_of((1401, 1400))
    assert pyproj.Geod(ellps="WGS84").inv(lon, lat, next_lon, next_lat)[2] == pytest.approx(20, abs=1e-3)
    assert grid.cell_at((lat, lon)) == (1400, 1400)
