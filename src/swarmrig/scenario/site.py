"""The scenario's `[site]` table: what a world on the Earth keeps besides its cells."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from swarmrig.files.table import Number, Positive, Table, Whole
from swarmrig.navigation.airframe import Airframe, ground_radius_m
from swarmrig.scenario.fields import count
from swarmrig.scenario.limits import MAX_AREAS

FLAT_GROUND = "Flat ground is assumed: terrain, trees and buildings are not modelled."
NO_OBSTACLES = "Trees, buildings and wires are not modelled."
_GPS_ERROR_M = 5.0
_OVERSHOOT_S = 0.5  # of flight, by which a multirotor may brake late
FOOT_M = 0.3048
MAX_RADIUS_M = 1_000_000
MAX_SITE_M = 400_000
"""At the far corner of a site this wide, the projection shortens lengths by 0.4%."""

Degrees = tuple[Annotated[Number, Field(ge=-90, le=90)], Annotated[Number, Field(ge=-180, le=180)]]
_Ring = Annotated[tuple[Degrees, ...], Field(min_length=3)]
_PLACES = "[latitude, longitude] in degrees"


def caveat(has_terrain: bool) -> str:
    """What a result on the Earth leaves out of account."""
    return NO_OBSTACLES if has_terrain else FLAT_GROUND


def usual_clearance_m(frame: Airframe, wind_mps: float) -> float:
    """What a route keeps from a zone: room for GPS error, and for a multirotor's braking or an aeroplane's turn."""
    overshoot_m = ground_radius_m(frame, wind_mps) if frame.has_wings else _OVERSHOOT_S * frame.speed_mps
    return round(_GPS_ERROR_M + overshoot_m, 1)


class ZoneTable(Table):
    """A polygon, whose edges are straight in latitude and longitude, or a circle."""

    kind: Literal["no-fly", "fence"]
    name: str = ""
    polygon: _Ring | None = Field(default=None, description=f"a list of three or more {_PLACES}")
    holes: tuple[_Ring, ...] = Field(default=(), description=f"a list of rings, each of three or more {_PLACES}")
    center: Degrees | None = Field(default=None, description=_PLACES)
    radius_m: Annotated[Positive, Field(le=MAX_RADIUS_M)] | None = None
    floor_m: Annotated[Number, Field(ge=0)] = Field(default=0.0, description="metres above the ground, 0 or more")
    ceiling_m: Positive | None = Field(default=None, description="metres above the ground, more than 0")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = {key for key in ("polygon", "holes", "center", "radius_m") if getattr(self, key)}
        if given not in ({"polygon"}, {"polygon", "holes"}, {"center", "radius_m"}):
            raise ValueError("a zone has a polygon, with or without holes, or else center and radius_m")
        if self.floor_m > (self.ceiling_m or self.floor_m) or (self.floor_m and self.kind == "fence"):
            raise ValueError("floor_m is for a no-fly zone, and lies below its ceiling_m")
        return self


class SiteTable(Table):
    """The fleet's heights, and the site's own waypoints and zones."""

    altitude_m: Positive = Field(default=50.0, description="metres above home, more than 0")
    altitude_step_m: Positive = Field(default=5.0, description="metres, more than 0")
    home_elevation_m: Number = Field(default=0.0, description="metres above sea level")
    follow_terrain: bool = Field(default=False, strict=True, description="true, false")
    """Without `world.terrain`, exported heights are then above the terrain that the autopilot knows."""
    vtol: bool = Field(default=False, strict=True, description="true, false")
    clearance_m: Annotated[Number, Field(ge=0, le=5000)] | None = Field(default=None, description="0 to 5,000 metres")
    fence_points: Annotated[Whole, count(3, 100_000)] = 64
    """What an export's fence may take. Small ArduPilot boards store about 70, and PX4's users report 64."""
    imported_cell_m: Positive | None = None
    waypoints: tuple[Degrees, ...] = Field(default=(), max_length=MAX_AREAS, description=f"a list of {_PLACES}")
    zones: tuple[ZoneTable, ...] = ()

    def altitude_of(self, number: int) -> float:
        """Metres above home for the vehicle at this place in the fleet, from 0."""
        return round(self.altitude_m + number * self.altitude_step_m, 2)
