"""Opens a user's raster file: terrain, or a map of probabilities."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import LatLon

_DRIVERS = ["GTiff", "SRTMHGT", "AAIGrid"]  # others, such as VRT, can name further files and web addresses
_VALUE = rb"(?:[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|-?nan|null)(?!\S)"
_VALUES = re.compile(rb"(?:\s*+%s)*+\s*" % _VALUE, re.IGNORECASE)
_HEADER_LINE = re.compile(rb"\s*(ncols|nrows|[xy]ll|cellsize|d[xy]|nodata)", re.IGNORECASE)


@contextmanager
def open_raster(path: Path) -> Iterator[Any]:
    """A rasterio dataset with one band. A failure to read it, now or inside the block, is a `BadInput`."""
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    try:
        with rasterio.Env(), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with DatasetReader(path.absolute(), driver=_DRIVERS) as raster:
                if raster.count != 1:
                    raise BadInput(f"{path} has {raster.count} bands, as a picture does; save one band of numbers")
                if raster.crs and not (raster.crs.is_geographic or raster.crs.is_projected):
                    raise BadInput(f"{path} has a local grid, and no coordinate system of the Earth; give it one")
                if raster.driver == "AAIGrid":
                    _check_ascii_grid(path, raster.width, raster.height)
                yield raster
    except RasterioError as error:
        if path.suffix.lower() == ".hgt":
            raise BadInput(f"{path}: an SRTM tile must be whole, and keep its name, such as N44W072.hgt") from None
        if path.suffix.lower() == ".asc":
            raise BadInput(
                f"{path} cannot be read as an ASCII grid; it must be plain text with no byte order mark, begin with "
                "ncols, nrows, xllcorner, yllcorner and cellsize, and have spaces between its numbers"
            ) from None
        cause = "it is damaged or cut off" if error.__cause__ else "accepted: GeoTIFF, SRTM (.hgt) or ASCII grid (.asc)"
        raise BadInput(f"{path} cannot be read as a raster; {cause}") from None


def _check_ascii_grid(path: Path, columns: int, rows: int) -> None:
    """GDAL reads a word as 0, and after a missing value it takes each of the rest for its neighbour."""
    values = 0
    with path.open("rb") as file:
        for number, line in enumerate((part for piece in file for part in piece.splitlines()), 1):
            if not values and _HEADER_LINE.match(line):
                continue
            if (read := _VALUES.match(line)) and (rest := line[read.end() :]):
                shown = rest.split()[0][:20].decode(errors="replace")
                raise BadInput(f"{path}, line {number}: {shown!r} is not a number; put spaces between plain numbers")
            values += len(line.split())
    if values != columns * rows:
        raise BadInput(
            f"{path} has {values:,} values, for a header of {rows:,} rows of {columns:,}; it is damaged or cut off"
        )


def site_crs(origin: LatLon) -> str:
    """The plane of an `EarthGrid`, in metres from the middle of cell (0, 0), as PROJ writes it."""
    return f"+proj=ortho +lat_0={origin[0]!r} +lon_0={origin[1]!r} +ellps=WGS84 +units=m"
