"""A mission's rasters as one picture. Hundreds of tiles would be slow to draw, and would show their seams."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.drawing import Shape
from swarmrig.api.mission import Mission
from swarmrig.view.palette import COLOURS
from swarmrig.view.site import edges

Pixels = NDArray[np.uint8]
_RASTER_ALPHA = 0.7


def tinted(colour: str, alphas: NDArray[np.number]) -> Pixels:
    """Pixels of one colour, each as opaque as given, from 0 to 255."""
    pixels = np.empty((*alphas.shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = list(bytes.fromhex(colour[1:])), alphas
    return pixels


class Mosaic:
    """Paints rasters over the whole map, with so many pixels along its longer side."""

    def __init__(self, mission: Mission, pixels: int) -> None:
        edges_m = np.reshape(edges(mission), (2, 2)) * mission.cell_m
        spans = np.ptp(edges_m, axis=1)
        counts = np.ceil(spans / spans.max() * pixels).astype(int)
        self.pixel_m = spans / counts
        self._middles = [edges_m[axis, 0] + (np.arange(counts[axis]) + 0.5) * self.pixel_m[axis] for axis in (0, 1)]
        self._patches: dict[Shape, tuple[tuple[slice, slice], Pixels]] = {}

    def paint(self, shapes: Iterable[Shape]) -> Pixels | None:
        """In rows from the south, or None if there is no raster. Where two overlap, the stronger shows."""
        self._patches = {each: self._patches.get(each) or self._patch(each) for each in shapes if each.levels}
        if not self._patches:
            return None
        picture = np.zeros((len(self._middles[1]), len(self._middles[0]), 4), np.uint8)
        for place, patch in self._patches.values():
            np.copyto(picture[place], patch, where=patch[..., 3:] > picture[place][..., 3:])
        return picture

    def _patch(self, shape: Shape) -> tuple[tuple[slice, slice], Pixels]:
        levels = np.array([np.frombuffer(row, np.uint8) for row in shape.levels])
        spans, picks = [], []
        for middles, (low, high), count in zip(
            self._middles, np.transpose(shape.points_m), levels.shape[::-1], strict=True
        ):
            spans.append(slice(*np.searchsorted(middles, [low, high])))
            picks.append(((middles[spans[-1]] - low) / (high - low) * count).astype(int).clip(max=count - 1))
        alphas = levels[np.ix_(picks[1], picks[0])] * _RASTER_ALPHA
        return (spans[1], spans[0]), tinted(COLOURS[f"tone-{shape.tone}"], alphas)
