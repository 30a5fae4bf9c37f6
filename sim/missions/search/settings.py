"""The scenario's `[search]` table."""

import zlib
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from swarmrig.files.table import Number, Positive, Share, Table, Whole
from swarmrig.navigation.prior import Prior
from swarmrig.scenario.site import Degrees

MAX_SIDE_PIXELS = 2048
MAX_TARGETS = 100

_Side = Annotated[Whole, Field(ge=1, le=MAX_SIDE_PIXELS)]
_Row = Annotated[tuple[Annotated[Number, Field(ge=0)], ...], Field(min_length=1, max_length=MAX_SIDE_PIXELS)]
_Ring = Annotated[tuple[Degrees, ...], Field(min_length=3, max_length=100_000)]


class PriorTable(Table):
    """A prior in the scenario itself: typed as `chances`, or `packed`, as a file is once it has been read."""

    cell_m: Annotated[Positive, Field(le=100_000)]
    corner_m: tuple[Number, Number] = Field(description="[east, north] of the south-west corner, in metres")
    chances: Annotated[tuple[_Row, ...], Field(min_length=1, max_length=MAX_SIDE_PIXELS)] | None = Field(
        default=None, description="rows from the south, of numbers that are 0 or more"
    )
    shape: tuple[_Side, _Side] | None = None
    packed: str | None = None

    @model_validator(mode="after")
    def _is_a_rectangle(self) -> Self:
        if (self.chances is None) == (self.packed is None) or (self.packed is None) != (self.shape is None):
            raise ValueError("a prior's table needs chances, a list of rows from the south")
        if self.chances and len(set(map(len, self.chances))) > 1:
            raise ValueError("the rows of chances differ in length")
        try:
            self.prior()
        except (ValueError, zlib.error):
            raise ValueError("packed is damaged; name the prior's file again") from None
        return self

    def prior(self) -> Prior:
        if self.chances:
            return Prior(np.array(self.chances, np.float64), self.cell_m, self.corner_m)
        return Prior.from_plain(dict(self))


class SearchTable(Table):
    """Where the targets may be, and what the sensor can do."""

    prior: str | PriorTable | None = Field(
        default=None, description="a raster file, or a table with cell_m, corner_m and chances"
    )
    area: tuple[_Ring, ...] = Field(
        default=(), max_length=1000, description="a list of rings, each of three or more [latitude, longitude]"
    )
    last_known: Degrees | None = Field(default=None, description="[latitude, longitude] in degrees")
    spread_m: Annotated[Positive, Field(ge=1)] | None = Field(default=None, description="metres, 1 or more")
    targets: Whole = Field(default=1, ge=0, le=MAX_TARGETS, description=f"a count from 0 to {MAX_TARGETS}")
    sensor_radius_m: Number = Field(default=30.0, ge=1, le=10_000, description="metres, from 1 to 10,000")
    miss: Share = 0.1
    false_alarms_per_km2: Number = Field(default=0.0, ge=0, le=1000, description="a number from 0 to 1,000")
    keep_contact: bool = Field(default=False, strict=True, description="true, false")

    @model_validator(mode="after")
    def _has_one_prior(self) -> Self:
        if self.prior is not None and (self.area or self.last_known):
            raise ValueError("prior cannot go with area or last_known; keep one")
        if self.spread_m and not self.last_known:
            raise ValueError("spread_m would have no effect: it needs last_known")
        return self
