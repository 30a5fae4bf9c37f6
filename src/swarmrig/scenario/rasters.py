"""Opens a user's raster file: terrain, or a map of probabilities."""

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
                yield raster
    except RasterioError as error:
        if path.suffix.lower() == ".hgt":
            raise BadInput(f"{path}: an SRTM tile must be whole, and keep its name, such as N44W072.hgt") from None
        cause = "it is damaged or cut off" if error.__cause__ else "accepted: GeoTIFF, SRTM (.hgt) or ASCII grid (.asc)"
        raise BadInput(f"{path} cannot be read as a raster; {cause}") from None


def site_crs(origin: LatLon) -> str:
    """The plane of an `EarthGrid`, in metres from the middle of cell (0, 0), as PROJ writes it."""
    return f"+proj=ortho +lat_0={origin[0]!r} +lon_0={origin[1]!r} +ellps=WGS84 +units=m"
