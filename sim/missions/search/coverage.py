"""How much of a prior has been under a sensor, and the picture of what is left."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.drawing import Shape
from swarmrig.navigation.prior import Prior

_SAMPLES_PER_RADIUS = 6
_MOST_SAMPLES = 1 << 27
_BATCH_SAMPLES = 1 << 19
_PICTURE_PIXELS, _TILE_PIXELS = 256, 16


class Coverage:
    """Marks sample points, several to a pixel, so that a swath is worth its true width."""

    def __init__(self, prior: Prior, radius_m: float) -> None:
        self._prior, (rows, columns) = prior, prior.chances.shape
        wanted = math.ceil(_SAMPLES_PER_RADIUS * prior.cell_m / radius_m)
        self._side = max(min(wanted, math.isqrt(_MOST_SAMPLES // prior.chances.size)), 1)
        self._spacing_m = prior.cell_m / self._side
        self._radius = radius_m / self._spacing_m
        self._seen = np.zeros((rows * self._side, columns * self._side), bool)
        self._legs: list[tuple[float, ...]] = []
        self._left = prior.chances.copy()
        self._swept = 0.0
        self._block = math.ceil(max(rows, columns) / _PICTURE_PIXELS)
        self._tiles: dict[tuple[int, int], Shape | None] = {}
        span = self._block * _TILE_PIXELS
        self._stale = {(row, column) for row in range(-(-rows // span)) for column in range(-(-columns // span))}
        self._brightest = float(np.quantile(prior.chances[prior.chances > 0], 0.98))

    def add(self, start_m: Sequence[float], end_m: Sequence[float]) -> None:
        self._legs.append((start_m[0], start_m[1], end_m[0], end_m[1]))
        if len(self._legs) >= 4096:
            self._settle()

    @property
    def swept(self) -> float:
        self._settle()
        return self._swept

    def shapes(self) -> tuple[Shape, ...]:
        """The prior that is left, in tiles, so that a recording holds only those that change."""
        self._settle()
        self._tiles |= {tile: self._tile(*tile) for tile in sorted(self._stale)}
        self._stale.clear()
        return tuple(filter(None, self._tiles.values()))

    def _settle(self) -> None:
        """Legs are marked many at a time, cut into pieces no longer than the radius."""
        if not self._legs:
            return
        legs = (np.array(self._legs).reshape(-1, 2, 2) - self._prior.corner_m) / self._spacing_m - 0.5
        self._legs.clear()
        spans = legs[:, 1] - legs[:, 0]
        counts = (np.hypot(*spans.T) // max(self._radius, 1)).astype(np.intp) + 1
        own = np.repeat(np.arange(len(legs)), counts)
        steps = (spans / counts[:, None])[own]
        starts = legs[own, 0] + steps * (np.arange(len(own)) - (counts.cumsum() - counts)[own])[:, None]
        width = math.ceil(2 * self._radius + abs(steps).max()) + 1
        batch = max(_BATCH_SAMPLES // width**2, 1)
        for first in range(0, len(own), batch):
            self._mark(starts[first : first + batch], steps[first : first + batch], width)

    def _mark(self, starts: NDArray[np.float64], steps: NDArray[np.float64], width: int) -> None:
        corners = np.ceil(np.minimum(starts, starts + steps) - self._radius).astype(np.intp)
        x, y = corners.T[:, :, None] + np.arange(width)
        dx, dy = (x - starts[:, :1])[:, None, :], (y - starts[:, 1:])[:, :, None]
        east, north = steps.T[:, :, None, None]
        along = np.clip((dx * east + dy * north) / np.maximum(east**2 + north**2, 1e-12), 0, 1)
        piece, row, column = np.nonzero((dx - along * east) ** 2 + (dy - along * north) ** 2 <= self._radius**2)
        x, y, (height, breadth) = x[piece, column], y[piece, row], self._seen.shape
        samples = (y * breadth + x)[(x >= 0) & (x < breadth) & (y >= 0) & (y < height)]
        samples = np.sort(samples[~self._seen.flat[samples]])
        samples = samples[np.diff(samples, prepend=-1) > 0]  # far quicker than np.unique
        self._seen.flat[samples] = True
        pixels = samples // breadth // self._side, samples % breadth // self._side
        gained = self._prior.chances[pixels] / self._side**2
        self._swept += float(gained.sum())
        np.subtract.at(self._left, pixels, gained)
        self._stale.update(zip(*((part // (self._block * _TILE_PIXELS)).tolist() for part in pixels), strict=True))

    def _tile(self, row: int, column: int) -> Shape | None:
        block, span, prior = self._block, self._block * _TILE_PIXELS, self._prior
        left = self._left[row * span : (row + 1) * span, column * span : (column + 1) * span]
        left = np.pad(left, [(0, -side % block) for side in left.shape])
        means = left.reshape(len(left) // block, block, -1, block).mean((1, 3))
        levels = np.rint(np.clip(means / self._brightest, 0, 1) * 255).astype(np.uint8)
        south_west = np.add(prior.corner_m, np.array([column, row]) * span * prior.cell_m)
        corners = [south_west.tolist(), (south_west + np.array(left.shape[::-1]) * prior.cell_m).tolist()]
        rows = [each.tobytes() for each in levels]
        return Shape("raster", corners, "open", "Prior not yet swept", levels=rows) if levels.any() else None
