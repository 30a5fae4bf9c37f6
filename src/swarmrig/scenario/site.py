"""The scenario's `[site]` table: what a world on the Earth keeps besides its cells."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from swarmrig.files.table import Number, Positive, Table
from swarmrig.scenario.limits import MAX_AREAS

FLAT_GROUND = "Flat ground is assumed: terrain, trees and buildings are not modelled."
MAX_RADIUS_M = 1_000_000
MAX_SITE_M = 400_000
"""At the far corner of a site this wide, the projection shortens lengths by 0.4%."""

Degrees = tuple[Annotated[Number, Field(ge=-90, le=90)], Annotated[Number, Field(ge=-180, le=180)]]
_Ring = Annotated[tuple[Degrees, ...], Field(min_length=3)]
_PLACES = "[latitude, longitude] in degrees"


class ZoneTable(Table):
    """A polygon, whose edges are straight in latitude and longitude, or a circle."""

    kind: Literal["no-fly", "fence"]
    name: str = ""
    polygon: _Ring | None = Field(default=None, description=f"a list of three or more {_PLACES}")
    holes: tuple[_Ring, ...] = Field(default=(), description=f"a list of rings, each of three or more {_PLACES}")
    center: Degrees | None = Field(default=None, description=_PLACES)
    radius_m: Annotated[Positive, Field(le=MAX_RADIUS_M)] | None = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = {key for key in ("polygon", "holes", "center", "radius_m") if getattr(self, key)}
        if given not in ({"polygon"}, {"polygon", "holes"}, {"center", "radius_m"}):
            raise ValueError("a zone has a polygon, with or without holes, or else center and radius_m")
        return self


class SiteTable(Table):
    """The fleet's heights, and the site's own waypoints and zones."""

    altitude_m: Positive = Field(default=50.0, description="metres above home, more than 0")
    altitude_step_m: Positive = Field(default=5.0, description="metres, more than 0")
    home_elevation_m: Number = Field(default=0.0, description="metres above sea level")
    imported_cell_m: Positive | None = None
    waypoints: tuple[Degrees, ...] = Field(default=(), max_length=MAX_AREAS, description=f"a list of {_PLACES}")
    zones: tuple[ZoneTable, ...] = ()

    def altitude_of(self, number: int) -> float:
        """Metres above home for the vehicle at this place in the fleet, from 0."""
        return round(self.altitude_m + number * self.altitude_step_m, 2)
