"""A grid's place on the Earth, with numpy alone, so that a board and the importer agree on every cell.

The grid lies in the plane that touches the WGS 84 ellipsoid at the middle of cell (0, 0). A place goes straight up or
down onto that plane: the orthographic projection, EPSG method 9840. 40 km out, lengths are short by 2 parts in 100,000.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmrig.navigation.grid import Cell

LatLon = tuple[float, float]
Floats = NDArray[np.float64]

_EQUATOR_M, _FLATTENING = 6_378_137.0, 1 / 298.257223563  # as WGS 84 defines them
_SQUASH = (1 - _FLATTENING) ** 2
_TO_SPHERE = 1 / (_EQUATOR_M * np.array([1, 1, 1 - _FLATTENING]))


@dataclass(frozen=True)
class EarthGrid:
    """A grid on the Earth. The array methods take one pair or rows of pairs, within some thousand kilometres."""

    origin: LatLon
    """The middle of cell (0, 0), in degrees."""
    cell_m: float = 1.0

    def cell_at(self, place: LatLon) -> Cell:
        x, y = self.to_cells(place).tolist()
        return math.floor(x + 0.5), math.floor(y + 0.5)

    def middle_of(self, cell: Cell) -> LatLon:
        latitude, longitude = self.to_degrees(cell).tolist()
        return latitude, longitude

    def to_cells(self, places: ArrayLike) -> Floats:
        """[latitude, longitude] as [x, y] in cells, with fractions."""
        return (_in_space(places) - self._foot) @ self._axes[:2].T / self.cell_m

    def to_degrees(self, points: ArrayLike) -> Floats:
        """[x, y] in cells, with fractions, as [latitude, longitude]."""
        above = self._foot + (np.asarray(points, float) * self.cell_m) @ self._axes[:2]
        # How far down the ellipsoid is: a line meets a sphere, once the axes are scaled to make it one.
        start, up = above * _TO_SPHERE, self._axes[2] * _TO_SPHERE
        half_b, c = start @ up, (start * start).sum(axis=-1) - 1
        drop = c / (half_b + np.sqrt(half_b**2 - (up @ up) * c))
        x, y, z = np.moveaxis(above - np.multiply.outer(drop, self._axes[2]), -1, 0)
        return np.degrees(np.stack([np.arctan2(z, _SQUASH * np.hypot(x, y)), np.arctan2(y, x)], axis=-1))

    @cached_property
    def _foot(self) -> Floats:
        return _in_space(self.origin)

    @cached_property
    def _axes(self) -> Floats:
        """East, north and up at the origin."""
        up, longitude = _upward(self.origin), math.radians(self.origin[1])
        east = np.array([-math.sin(longitude), math.cos(longitude), 0])
        return np.array([east, np.cross(up, east), up])


def _upward(places: ArrayLike) -> Any:
    latitude, longitude = np.moveaxis(np.radians(np.asarray(places, float)), -1, 0)
    return np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], -1)


def _in_space(places: ArrayLike) -> Floats:
    """Metres from the Earth's centre."""
    up = _upward(places)
    return _EQUATOR_M / np.sqrt(1 - (1 - _SQUASH) * up[..., 2:] ** 2) * up * (1, 1, _SQUASH)
