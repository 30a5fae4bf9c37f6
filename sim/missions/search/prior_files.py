"""A prior from a raster file, and the world that it asks for."""

import codecs
import math
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyproj
from numpy.typing import NDArray
from rasterio.transform import Affine, array_bounds
from rasterio.warp import Resampling, reproject, transform_bounds

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.navigation.prior import Prior
from swarmrig.scenario.rasters import open_raster, site_crs
from swarmrig.scenario.site import MAX_SITE_M
from swarmrig.sim.missions.search.priors import cells_over, checked
from swarmrig.sim.missions.search.settings import MAX_SIDE_PIXELS

_LEAST_PIXEL_M = 0.1
_HEADER = re.compile(rb"ncols|nrows|cellsize|d[xy]|[xy]ll(corner|center)")


class PriorFile(NamedTuple):
    """A file's chances, in square pixels that are lined up with east and north."""

    prior: Prior
    origin: LatLon | None
    """Where the prior's metres count from. None for a file with no coordinate system."""


def read_prior(path: Path, origin: LatLon | None) -> PriorFile:
    """Without an `origin`, a file that has a place on the Earth gets one at its south-west corner."""
    return _read(path, path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size), origin)


@lru_cache(maxsize=8)  # a study reads the same file for every run
def _read(path: Path, _stamp: object, origin: LatLon | None) -> PriorFile:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"\r", b"\n")):
                raise BadInput(f"{path} begins with a byte order mark or an empty line; save it as plain ASCII")
    with open_raster(path) as raster:
        if max(raster.shape) > MAX_SIDE_PIXELS:
            raise BadInput(
                f"{path} has {raster.width:,} x {raster.height:,} pixels; "
                f"accepted: up to {MAX_SIDE_PIXELS:,} a side, so crop it or make it coarser"
            )
        placing, crs, shape, is_text = raster.transform, raster.crs, raster.shape, raster.driver == "AAIGrid"
        values = _typed_values(path, shape) if is_text else raster.read(1, masked=True).astype(np.float64)
        values = values * raster.scales[0] + raster.offsets[0]
    chances = checked(np.ma.filled(values, 0)[::-1], str(path))
    if crs:
        return _on_the_site(path, np.ascontiguousarray(chances[::-1]), placing, crs, origin)
    if placing.is_identity or placing.a < _LEAST_PIXEL_M:
        raise BadInput(f"{path} has no coordinate system, and no pixel size in metres; give it one or the other")
    if placing.b or placing.d or not math.isclose(placing.a, abs(placing.e), rel_tol=1e-6):
        raise BadInput(f"{path} has no coordinate system, so its pixels must be square and not turned")
    return PriorFile(Prior(chances if placing.e < 0 else chances[::-1], placing.a, (0.0, 0.0)), None)


def _typed_values(path: Path, shape: tuple[int, int]) -> NDArray[np.float64]:
    """Those of an ASCII grid. GDAL would read whatever is no number as 0, and pass over values that are left over."""
    values, no_data = list[float](), None
    for number, line in enumerate(path.read_bytes().replace(b",", b".").lower().splitlines(), 1):
        try:
            if (words := line.split()) and words[0] == b"nodata_value":
                no_data = float(words[-1])
            elif words and not _HEADER.fullmatch(words[0]):
                values += map(float, words)
        except ValueError:
            raise BadInput(f"{path} has a value that is not a number in line {number}") from None
    if len(values) != shape[0] * shape[1]:
        raise BadInput(f"{path} has {len(values):,} values, but its header says {shape[1]} x {shape[0]}")
    grid = np.reshape(values, shape)
    return grid if no_data is None else np.where(np.isclose(grid, no_data, 1e-6, 0, equal_nan=True), 0.0, grid)


def _on_the_site(path: Path, chances: NDArray[np.float64], placing: Any, crs: Any, origin: LatLon | None) -> PriorFile:
    bounds = array_bounds(*chances.shape, placing)
    if origin is None:
        to_degrees = pyproj.Transformer.from_crs(crs.to_wkt(), 4326, always_xy=True)
        middle = to_degrees.transform((bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2)[::-1]
        corner = EarthGrid(middle).to_degrees(_bounds_m(path, crs, bounds, middle)[:2])
        origin = round(float(corner[0]), 7), round(float(corner[1]), 7)
    west, south, east, north = _bounds_m(path, crs, bounds, origin)
    pixel_m = math.sqrt((east - west) * (north - south) / chances.size)
    pixel_m = round(max(pixel_m, max(east - west, north - south) / (MAX_SIDE_PIXELS - 1), _LEAST_PIXEL_M), 3)
    placed = np.zeros((cells_over(north - south, pixel_m), cells_over(east - west, pixel_m)))
    onto = Affine(pixel_m, 0, west, 0, -pixel_m, south + len(placed) * pixel_m)
    ends = {"src_transform": placing, "src_crs": crs, "dst_transform": onto, "dst_crs": site_crs(origin)}
    reproject(chances, placed, resampling=Resampling.sum, **ends)
    placed *= chances.sum() / placed.sum()
    return PriorFile(Prior(placed[::-1], pixel_m, (round(west, 3), round(south, 3))), origin)


def _bounds_m(path: Path, crs: Any, bounds: tuple[float, ...], origin: LatLon) -> tuple[float, ...]:
    metres = np.isfinite(origin).all() and transform_bounds(crs, site_crs(origin), *bounds)
    if not metres or not all(abs(side) <= 2 * MAX_SITE_M for side in metres):
        raise BadInput(f"{path} reaches more than {2 * MAX_SITE_M // 1000} km from the site; crop it to the search")
    return tuple(metres)
