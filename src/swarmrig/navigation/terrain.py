"""The height of the ground under a site."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Terrain:
    """Heights on a square grid, between which the ground runs straight. Past its edge the ground stays level."""

    heights_m: NDArray[np.float64]
    """Rows from the south, counted from the ground at the ground station. It cannot be written to."""
    spacing_m: float
    corner_m: tuple[float, float]
    """East and north of `heights_m[0, 0]`."""
    elevation_m: float = 0.0
    """How far height 0 is above the sea."""

    def __post_init__(self) -> None:
        self.heights_m.setflags(write=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Terrain) and self.to_plain() == other.to_plain()

    def __hash__(self) -> int:
        return hash((self.heights_m.shape, self.spacing_m, self.corner_m, self.elevation_m))

    def height_at(self, east_m: Any, north_m: Any) -> Any:
        """For two numbers, or two arrays that broadcast."""
        heights, (rows, columns) = self.heights_m, self.heights_m.shape
        x, y = (east_m - self.corner_m[0]) / self.spacing_m, (north_m - self.corner_m[1]) / self.spacing_m
        if type(x) is type(y) is float:  # numpy takes ten times as long over one place
            x, y = min(max(x, 0.0), columns - 1), min(max(y, 0.0), rows - 1)
            column, row, at = min(int(x), columns - 2), min(int(y), rows - 2), heights.item
            return _blended(lambda up, right: at(row + up, column + right), x - column, y - row)
        x, y = np.clip(x, 0, columns - 1), np.clip(y, 0, rows - 1)
        wests, souths = np.minimum(x.astype(np.intp), columns - 2), np.minimum(y.astype(np.intp), rows - 2)
        return _blended(lambda up, right: heights[souths + up, wests + right], x - wests, y - souths)

    def to_plain(self) -> dict[str, Any]:
        packed = b64encode(self.heights_m.astype("<f8").tobytes()).decode()
        return {**vars(self), "heights_m": packed, "shape": self.heights_m.shape}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Terrain":
        heights, (east, north) = np.frombuffer(b64decode(plain["heights_m"]), "<f8"), plain["corner_m"]
        return cls(heights.reshape(plain["shape"]), plain["spacing_m"], (east, north), plain["elevation_m"])


def _blended(corner: Any, across: Any, along: Any) -> Any:
    south = corner(0, 0) * (1 - across) + corner(0, 1) * across
    return south * (1 - along) + (corner(1, 0) * (1 - across) + corner(1, 1) * across) * along
