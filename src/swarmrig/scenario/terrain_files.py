"""Terrain from SRTM tiles, GeoTIFFs or ASCII grids, in any coordinate system, laid on a site's own plane."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import rasterio
from numpy.typing import NDArray
from rasterio.transform import Affine
from rasterio.warp import Resampling, reproject
from scipy.ndimage import maximum_filter

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.scenario.rasters import open_raster, site_crs
from swarmrig.scenario.site import FOOT_M
from swarmrig.scenario.terrain_table import HIGHEST_M, LOWEST_M, MAX_SIDE_SAMPLES, Bounds, TerrainTable

_SHORE_M = 50  # where 0 is the sea, some of the land is lower than this
_MOST_REACH = 64


def read_terrain(paths: list[Path], origin: LatLon, bounds: Bounds, unit: str | None) -> TerrainTable:
    """Later files fill what earlier ones lack. `unit` is that of the heights, where a file does not say."""
    stamps = tuple(path.stat().st_mtime_ns if path.is_file() else 0 for path in paths)
    return _read(tuple(paths), stamps, origin, bounds, unit)


@lru_cache(maxsize=4)  # a study reads the same site for every run
def _read(paths: tuple[Path, ...], _stamps: object, origin: LatLon, bounds: Bounds, unit: str | None) -> TerrainTable:
    west, south, east, north = bounds
    pixels_m = [_pixel_m(path, origin) for path in paths]
    # At half a pixel summits keep their height. Where that is too many samples, each takes the highest ground near.
    spacing_m = math.ceil(100 * max(min(pixels_m) / 2, max(east - west, north - south) / (MAX_SIDE_SAMPLES - 2))) / 100
    spacing_m = min(spacing_m, max(east - west, north - south))
    rows, columns = (math.floor(length / spacing_m) + 2 for length in (north - south, east - west))
    placing = Affine(spacing_m, 0, west - spacing_m / 2, 0, -spacing_m, south + (rows - 0.5) * spacing_m)
    heights = np.full((rows, columns), np.nan)
    for path, pixel_m in zip(paths, pixels_m, strict=True):
        own = _sampled(path, origin, placing, heights.shape, pixel_m, unit)
        heights = np.where(np.isnan(heights), own[::-1], heights)
    if len(gaps := np.argwhere(np.isnan(heights))):
        row, column = gaps[len(gaps) // 2].tolist()
        raise _gap(
            paths, EarthGrid(origin).middle_of((round(west + column * spacing_m), round(south + row * spacing_m)))
        )
    return TerrainTable(spacing_m=spacing_m, corner_m=(west, south), heights_m=heights.round(2).tolist())


def _pixel_m(path: Path, origin: LatLon) -> float:
    """The shorter side of a pixel at the site."""
    with open_raster(path) as raster:
        if raster.dtypes[0] == "uint8":
            raise BadInput(f"{path} holds shades from 0 to 255, as a hillshade does; save the heights themselves")
        if not raster.crs:
            raise BadInput(
                f"{path} has no coordinate system that places it on the Earth; save it as a GeoTIFF with one, or put "
                "an ASCII grid's .prj file beside it"
            )
        to_site = pyproj.Transformer.from_crs(raster.crs.to_wkt(), site_crs(origin), always_xy=True)
        x, y = to_site.transform(0, 0, direction="INVERSE")
        sides = [math.hypot(*to_site.transform(x + dx, y + dy)) for dx, dy in ((raster.res[0], 0), (0, raster.res[1]))]
    if not 0 < min(sides) < math.inf:
        raise _gap((path,), origin)
    return min(sides)


def _sampled(
    path: Path, origin: LatLon, placing: Affine, shape: tuple[int, ...], pixel_m: float, unit: str | None
) -> NDArray[np.float64]:
    """In metres, with NaN where the file has nothing."""
    how = Resampling.max if placing.a > pixel_m else Resampling.bilinear
    # Interpolation spreads a void that the file does not declare by this many samples, also from beyond the site.
    reach = min(math.ceil(1.5 * pixel_m / placing.a), _MOST_REACH)
    placing = Affine(placing.a, 0, placing.c - reach * placing.a, 0, placing.e, placing.f - reach * placing.e)
    heights, lowest = np.full((2, shape[0] + 2 * reach, shape[1] + 2 * reach), np.nan)
    with open_raster(path) as raster:
        target = {"dst_transform": placing, "dst_crs": site_crs(origin), "dst_nodata": np.nan}
        reproject(rasterio.band(raster, 1), heights, resampling=how, **target)
        reproject(rasterio.band(raster, 1), lowest, resampling=Resampling.min, **target)
        metres = _metres_per_unit(raster, path, unit)
        heights, lowest = ((each * raster.scales[0] + raster.offsets[0]) * metres for each in (heights, lowest))
    void, land = lowest < LOWEST_M, lowest[(lowest >= LOWEST_M) & (lowest != 0)]  # such as -9999
    if len(land) and land.min() > _SHORE_M:  # a GIS fills the outside of a clipped layer with 0
        void |= lowest == 0
    heights[maximum_filter(void, 2 * reach + 1)] = np.nan
    heights = heights[reach:-reach, reach:-reach]
    if (highest := np.nanmax(heights, initial=0)) > HIGHEST_M:
        raise BadInput(
            f'{path} rises to {highest:,.0f} m, above any mountain; if that is feet, set world.terrain_unit = "ft", '
            "and if it marks a void, make it the file's no-data value"
        )
    return heights


def _metres_per_unit(raster: Any, path: Path, given: str | None) -> float:
    axes, named = pyproj.CRS(raster.crs.to_wkt()).axis_info, (raster.units[0] or "").lower()
    own = next((axis.unit_conversion_factor for axis in axes if axis.direction == "up"), None)
    if own is None and named:
        own = FOOT_M if "f" in named else 1.0 if named.rstrip("s") in ("m", "metre", "meter") else None
    if given:
        if own and abs(own - (FOOT_M if given == "ft" else 1)) > 1e-3:
            raise BadInput(f"world.terrain_unit is {given}, but {path} says otherwise of itself; remove the key")
        return own or (FOOT_M if given == "ft" else 1.0)
    if own is None and (named or "foot" in axes[0].unit_name.lower()):
        cause = (
            f"gives its heights in {named:.30}"
            if named
            else "is laid out in feet, and does not say what its heights are in"
        )
        raise BadInput(f'{path} {cause}; set world.terrain_unit to "m" or "ft"')
    return own or 1.0


def _gap(paths: tuple[Path, ...], place: LatLon) -> BadInput:
    where = "{:.5f}, {:.5f}".format(*place)
    for path in paths:
        with open_raster(path) as raster:
            x, y = pyproj.Transformer.from_crs(4326, raster.crs.to_wkt(), always_xy=True).transform(*place[::-1])
            row, column = raster.index(x, y, op=float)
            if 0 <= column < raster.width and 0 <= row < raster.height:
                return BadInput(f"{path} has a void at {where}, inside the site; use a void-filled edition")
    return BadInput(
        f"{paths[0]} does not reach {where}, inside the site; give a larger file, or list its neighbours too"
    )
