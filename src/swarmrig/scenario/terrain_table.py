"""A scenario's terrain as a table of heights. A file of terrain becomes one, so that a recording stands alone."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from swarmrig.errors import BadInput
from swarmrig.files.table import Number, Positive, Table
from swarmrig.navigation.terrain import Terrain

MAX_SIDE_SAMPLES = 512
LOWEST_M, HIGHEST_M = -500, 9000
Bounds = tuple[float, float, float, float]
"""West, south, east and north, in metres."""

_Row = Annotated[
    tuple[Annotated[Number, Field(ge=LOWEST_M, le=HIGHEST_M)], ...], Field(min_length=2, max_length=MAX_SIDE_SAMPLES)
]


class TerrainTable(Table):
    """Heights above the sea on a square grid."""

    spacing_m: Positive = Field(description="metres, more than 0")
    corner_m: tuple[Number, Number] = Field(description="[east, north] of the first height, in metres")
    heights_m: tuple[_Row, ...] = Field(
        min_length=2,
        max_length=MAX_SIDE_SAMPLES,
        description=f"2 to {MAX_SIDE_SAMPLES} rows from the south, of metres from {LOWEST_M} to {HIGHEST_M:,}",
    )

    @model_validator(mode="after")
    def _is_a_rectangle(self) -> Self:
        if len(set(map(len, self.heights_m))) > 1:
            raise ValueError("the rows of heights_m differ in length")
        return self

    def check_covers(self, bounds: Bounds) -> None:
        west, south = self.corner_m
        east = west + (len(self.heights_m[0]) - 1) * self.spacing_m
        north = south + (len(self.heights_m) - 1) * self.spacing_m
        if west > bounds[0] or south > bounds[1] or east < bounds[2] or north < bounds[3]:
            spans = "east {0:g} to {2:g} m and north {1:g} to {3:g} m"
            raise BadInput(
                f"world.terrain covers {spans.format(west, south, east, north)}, "
                f"but the world, with its margin and ground station, needs {spans.format(*bounds)}"
            )

    def seen_from(self, east_m: float, north_m: float) -> Terrain:
        """With height 0 at this place."""
        heights = np.array(self.heights_m, np.float64)
        elevation_m = round(Terrain(heights, self.spacing_m, self.corner_m).height_at(east_m, north_m), 3)
        return Terrain(heights - elevation_m, self.spacing_m, self.corner_m, elevation_m)
