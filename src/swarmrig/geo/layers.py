"""Shapefile, GeoPackage, FlatGeobuf and GPX, read by GDAL. Every layer of a file is taken."""

import warnings
from typing import Any

import pyogrio
import pyproj
import shapely

from swarmrig.errors import BadInput
from swarmrig.geo.attributes import read_attributes, tidy
from swarmrig.geo.contents import Contents
from swarmrig.geo.geojson import GeometryReader

_REPEATS = ("route_points", "track_points")  # GDAL lists the corners of a GPX file's lines again as layers


def read_layers(source: str, contents: Contents) -> None:
    """`source` is a path as GDAL takes it, to a file whose first bytes are known to be of one of these formats."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a feature that GDAL cannot read comes with no geometry, and is refused
            layers = [
                (name, pyogrio.raw.read(source, layer=name, force_2d=True, datetime_as_string=True))
                for name, kind in pyogrio.list_layers(source)
                if kind and name not in _REPEATS
            ]
        for name, (meta, _, geometries, columns) in layers:
            _take_layer(name, meta, shapely.from_wkb(geometries), columns, contents)
    except BadInput:
        raise
    except (RuntimeError, ValueError, shapely.errors.ShapelyError) as error:
        raise BadInput(f"it cannot be read, or it is cut off: {error}") from None


def _take_layer(name: str, meta: dict[str, Any], geometries: Any, columns: Any, contents: Contents) -> None:
    if meta["crs"]:
        reader = GeometryReader(contents, pyproj.Transformer.from_crs(meta["crs"], "OGC:CRS84", always_xy=True))
    else:
        reader = GeometryReader(contents)
        contents.remarks.add(f"{tidy(name)} names no coordinate system (a .prj file), so WGS 84 is assumed")
    rows = zip(geometries, *(column.tolist() for column in columns), strict=True)
    for number, (geometry, *values) in enumerate(rows, 1):
        # An empty number comes as NaN, which alone differs from itself.
        properties = {key: value for key, value in zip(meta["fields"], values, strict=True) if value == value}
        if geometry is None:
            raise BadInput(f"feature {number} of {tidy(name)} has no geometry, or the file is cut off")
        reader.take_shape(geometry, read_attributes(properties, f"feature {number}", [name]))
