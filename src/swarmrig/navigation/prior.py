"""A search's prior: the chance that a target is in each pixel of a raster."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Place = tuple[float, float]
"""East and north, in metres."""
SAME_PLACE_M = 10.0
"""A report this near a target is of that target."""


@dataclass(frozen=True, eq=False)
class Prior:
    """Chances on a square grid. They sum to 1, or to less if a target may be somewhere else."""

    chances: NDArray[np.float64]
    """Rows from the south."""
    cell_m: float
    corner_m: Place
    """The south-west corner of the first pixel."""

    @property
    def far_corner_m(self) -> Place:
        rows, columns = self.chances.shape
        return self.corner_m[0] + columns * self.cell_m, self.corner_m[1] + rows * self.cell_m

    def to_plain(self) -> dict[str, Any]:
        packed = b64encode(zlib.compress(self.chances.astype("<f4").tobytes(), 1)).decode()
        return {"cell_m": self.cell_m, "corner_m": self.corner_m, "shape": self.chances.shape, "packed": packed}

    @staticmethod
    def from_plain(plain: Mapping[str, Any]) -> "Prior":
        """Equal data gives the same object, so the nodes in one process share whatever is made of it."""
        return _unpacked(plain["packed"], tuple(plain["shape"]), plain["cell_m"], tuple(plain["corner_m"]))


@lru_cache(maxsize=8)
def _unpacked(packed: str, shape: tuple[int, int], cell_m: float, corner_m: Place) -> Prior:
    data = zlib.decompressobj().decompress(b64decode(packed), 4 * shape[0] * shape[1])
    chances = np.frombuffer(data, "<f4").reshape(shape).astype(np.float64)
    chances.setflags(write=False)
    return Prior(chances, cell_m, corner_m)
