import numpy as np
import pyproj
import pytest
import rasterio
from rasterio.transform import Affine

import swarmrig
from swarmrig import BadInput
from swarmrig.navigation.earth import EarthGrid

ORIGIN = 44.3, -71.4
SITE = {"world": {"origin": ORIGIN, "size": [20, 20], "areas": 3, "no_fly": 0}, "ground": {"position": [0, 0]}}


def slope(east_m, north_m):
    return 500 + 0.1 * east_m + 0.03 * north_m


def tiff(path, crs="EPSG:32619", pixel=10.0, side=150, scale=1.0, unit=None, spoil=None, shift=0, **keys):
    """The slope on a grid round the site, in any system."""
    to_file = pyproj.Transformer.from_crs(4326, pyproj.CRS(crs).to_2d(), always_xy=True)
    x, y = to_file.transform(*ORIGIN[::-1])
    placing = Affine(pixel, 0, x - (side / 2 - shift) * pixel, 0, -pixel, y + side / 2 * pixel)
    middles = (np.arange(side) + 0.5) * pixel
    longitudes, latitudes = to_file.transform(
        *np.meshgrid(placing.c + middles, placing.f - middles), direction="INVERSE"
    )
    heights = slope(*np.moveaxis(EarthGrid(ORIGIN).to_cells(np.stack([latitudes, longitudes], -1)), -1, 0)) * scale
    if spoil is not None:
        heights[side // 2 - 5, side // 2 + 5] = spoil
    with rasterio.open(path, "w", "GTiff", side, side, 1, crs, placing, "float32", **keys) as file:
        file.write(heights, 1)
        file.units = [unit]
    return str(path)


def terrain(given, **keys):
    return swarmrig.prepare(swarmrig.load_scenario(SITE, {"world.terrain": given, **keys})).mission.terrain


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"crs": "EPSG:4326", "pixel": 1 / 3600},
        {"crs": "EPSG:3857"},
        {"scale": 1 / 0.3048, "unit": "ft"},
        {"crs": "EPSG:3437+6360", "pixel": 30.0, "scale": 1 / 0.3048},
    ],
)
def test_any_coordinate_system_and_declared_feet_give_the_same_ground(how, tmp_path):
    ground, places = terrain(tiff(tmp_path / "a.tif", **how)), np.array([[-60, 0, 123.4, 440], [-60, 300, 56.7, 440]])
    assert ground.elevation_m == pytest.approx(500, abs=0.05)
    assert ground.height_at(*places) == pytest.approx(slope(*places) - 500, abs=0.1)
    assert ground.height_at(123.4, 56.7) == ground.height_at(*places)[2]


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"spoil": -32768, "nodata": -32768}, "has a void at 44.30"),
        ({"spoil": np.nan}, "has a void"),
        ({"spoil": -9999}, "has a void"),
        ({"side": 40}, "does not reach 44.30"),
        ({"crs": "EPSG:3437", "pixel": 30.0}, "laid out in feet"),
        ({"scale": 20}, "above any mountain"),
    ],
)
def test_terrain_that_cannot_be_trusted_is_refused_by_cause(how, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        terrain(tiff(tmp_path / "a.tif", **how))


def test_a_unit_can_be_given_and_tiles_join(tmp_path):
    tiles = [tiff(tmp_path / f"{n}.tif", "EPSG:3437", 30.0, scale=1 / 0.3048, shift=n) for n in (-60, 90)]
    assert terrain(tiles, **{"world.terrain_unit": "ft"}).height_at(400.0, 0.0) == pytest.approx(40, abs=0.1)


def test_a_mast_in_a_fine_raster_is_not_averaged_away(tmp_path):
    assert terrain(tiff(tmp_path / "a.tif", pixel=0.8, side=1200, spoil=700)).heights_m.max() == pytest.approx(
        200, abs=1
    )


@pytest.mark.parametrize(("name", "cause"), [("hills.hgt", "keep its name"), ("a.vrt", "accepted: GeoTIFF")])
def test_a_file_of_another_kind_is_named(name, cause, tmp_path):
    (tmp_path / name).write_text('<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand band="1"/></VRTDataset>')
    with pytest.raises(BadInput, match=cause):
        terrain(str(tmp_path / name))


def test_an_srtm_tile_gives_its_own_samples(shared):
    tile = shared / "data" / "terrain" / "N44W072.hgt"
    samples, ground = np.fromfile(tile, ">i2").reshape(1201, 1201), terrain(str(tile))
    for row, column in ((840, 720), (837, 724)):
        east, north = EarthGrid(ORIGIN).to_cells((45 - row / 1200, -72 + column / 1200)).tolist()
        assert ground.elevation_m + ground.height_at(east, north) == pytest.approx(samples[row, column], abs=2)


def test_a_recording_and_a_briefing_hold_the_terrain_without_its_file(tmp_path):
    ground = terrain(file := tiff(tmp_path / "a.tif"))
    swarmrig.run(SITE, {"world.terrain": file, "strategy": "greedy"}, out=tmp_path / "run")
    (tmp_path / "a.tif").unlink()
    briefing = swarmrig.load_run(tmp_path / "run").setup.briefing("uav1")
    assert swarmrig.Briefing.from_plain(briefing.to_plain()).mission.terrain == ground
    assert swarmrig.prepare(swarmrig.load_scenario(tmp_path / "run" / "scenario.toml")).mission.terrain == ground


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"world.size": [80, 48]}, "covers east -100 to 1100 m"),
        ({"world.terrain.spacing_m": 0}, "world.terrain.spacing_m has 0"),
        ({"world.terrain": 3}, "world.terrain has 3; accepted: a file"),
        ({"world.terrain": "a.tif"}, "needs world.origin"),
    ],
)
def test_a_mistake_in_the_table_is_refused(keys, cause):
    with pytest.raises(BadInput, match=cause):
        swarmrig.prepare(swarmrig.load_scenario("hills", keys))


@pytest.mark.parametrize("void", [0, -9999])
def test_a_void_that_the_file_does_not_declare_is_refused_or_filled_from_the_next(void, tmp_path):
    holed = tiff(tmp_path / "a.tif", spoil=void)
    with pytest.raises(BadInput, match="has a void"):
        terrain(holed)
    whole = tiff(tmp_path / "b.tif")
    assert terrain([holed, whole]).heights_m == pytest.approx(terrain(whole).heights_m, abs=0.02)


def test_ground_at_the_level_of_the_sea_is_no_void(tmp_path):
    ground = terrain(tiff(tmp_path / "a.tif", scale=0.02, spoil=0))
    assert ground.elevation_m == pytest.approx(10, abs=0.05)


@pytest.mark.parametrize(
    ("value", "cause"), [("500", None), ("NA", "line 8: 'NA' is not"), ("", "has 15 values"), ("5 00", "has 17 values")]
)
def test_an_ascii_grid_has_one_number_for_each_pixel(value, cause, tmp_path):
    header = "ncols 4\nnrows 4\nxllcorner -71.42\nyllcorner 44.28\ncellsize 0.01\nNODATA_value -9999\n"
    (path := tmp_path / "a.asc").write_text(header + f"500 500 500 500\n500 {value} 500 500\n" + "5e2 " * 8)
    (tmp_path / "a.prj").write_text(pyproj.CRS(4326).to_wkt("WKT1_ESRI"))
    if cause is None:
        assert terrain(str(path)).elevation_m == 500
    else:
        with pytest.raises(BadInput, match=cause):
            terrain(str(path))


@pytest.mark.parametrize(
    ("crs", "kind", "cause"),
    [("EPSG:32619", "uint8", "hillshade"), ('LOCAL_CS["site",UNIT["metre",1]]', "float32", "no coordinate system")],
)
def test_a_hillshade_and_a_local_grid_are_refused(crs, kind, cause, tmp_path):
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 2, 2, 1, crs, Affine(10, 0, 5, 0, -10, 5), kind) as file:
        file.write(np.ones((2, 2), kind), 1)
    with pytest.raises(BadInput, match=cause):
        terrain(str(tmp_path / "a.tif"))
