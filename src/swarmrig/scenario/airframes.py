"""An airframe's file or table, and the scenario's `[wind]` table."""

import math
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from swarmrig import configs
from swarmrig.errors import BadInput, suggest
from swarmrig.files.table import Number, Table
from swarmrig.files.toml_reading import read_toml, validated
from swarmrig.navigation.airframe import Airframe, Wind
from swarmrig.navigation.grid import Motion

GRID = "grid"
_HEAVIEST_LOAD = 3  # times its own mass; beyond that, scaling its power curve means nothing
_STEEPER_LEAN = 4 / 3  # about what 45 degrees gain on 30
_FOLDER = Path(configs.__file__).parent / "airframes"
USUAL_AIRFRAMES: dict[Motion, str] = {"rotor": "quadcopter", "fixed-wing": "aeroplane"}

Speed = Annotated[Number, Field(ge=0.1, le=100, description="metres a second, from 0.1 to 100")]
WindSpeed = Annotated[Number, Field(ge=0, le=100, description="metres a second, from 0 to 100")]
Bearing = Annotated[Number, Field(ge=0, le=360, description="degrees clockwise from north, 0 to 360")]
Mass = Annotated[Number, Field(ge=0, le=10_000, description="kilograms, from 0 to 10,000")]
_Size = Annotated[Number, Field(ge=0.01, le=100_000, description="a number from 0.01 to 100,000")]
_Watts = Annotated[Number, Field(ge=0, le=10**7, description="watts, 0 or more")]


class WindTable(Table):
    """The wind, which is the same all over the site."""

    speed_mps: WindSpeed = 0.0
    from_deg: Bearing = 0.0
    gust_mps: WindSpeed = 0.0


def wind_from(speed_mps: float, from_deg: float, gust_mps: float) -> Wind:
    east, north = (round(-speed_mps * part(math.radians(from_deg)), 6) + 0.0 for part in (math.sin, math.cos))
    return Wind(east, north, float(gust_mps))


class AirframeTable(Table):
    """One type of aircraft. A key that is left out is taken from the built-in airframe of the same kind."""

    kind: Motion
    mass_kg: _Size | None = None
    payload_kg: Mass | None = None
    speed_mps: Speed | None = None
    min_airspeed_mps: Speed | None = None
    max_airspeed_mps: Speed | None = None
    accel_mps2: _Size | None = None
    turn_radius_m: _Size | None = None
    climb_mps: Speed | None = None
    descent_mps: Speed | None = None
    landing_mps: Speed | None = None
    landing_height_m: _Size | None = None
    waypoint_radius_m: _Size | None = None
    settle_s: Annotated[Number, Field(ge=0, le=600, description="seconds, from 0 to 600")] | None = None
    ceiling_m: _Size | None = None
    profile_w: _Watts | None = None
    induced_w: _Watts | None = None
    parasite_w: _Watts | None = None
    tip_speed_mps: _Size | None = None
    induced_mps: _Size | None = None
    efficiency: Annotated[Number, Field(ge=0.01, le=1, description="a share from 0.01 to 1")] | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if extra := self.spelt_out().keys() - _keys_of(USUAL_AIRFRAMES[self.kind]).keys() - {"payload_kg"}:
            raise ValueError(f"{min(extra)} would have no effect on a {self.kind} airframe; remove it")
        return self

    def spelt_out(self) -> dict[str, Any]:
        return _keys_of(USUAL_AIRFRAMES[self.kind]) | self.model_dump(exclude_none=True)


def built_in_airframes() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def airframe_table(given: str | AirframeTable) -> AirframeTable:
    """From a built-in name, a file or a table, with every key."""
    if isinstance(given, str):
        if given in built_in_airframes():
            return AirframeTable(**_keys_of(given))
        if not Path(given).suffix:
            raise BadInput(f"fleet.airframe: {given} is no airframe; {suggest(given, [GRID, *built_in_airframes()])}")
        path = given
        given = validated(AirframeTable, read_toml(Path(path)), lambda _: path)
    return AirframeTable(**given.spelt_out())


def airframe_named(
    given: str | AirframeTable, speed_mps: float | None = None, payload_kg: float | None = None
) -> Airframe:
    """Raises `BadInput` for a speed that it cannot fly."""
    keys = airframe_table(given).model_dump(exclude_none=True)
    has_wings, own_payload_kg = keys.pop("kind") == "fixed-wing", keys.pop("payload_kg", 0.0)
    load = 1 + (own_payload_kg if payload_kg is None else payload_kg) / keys["mass_kg"]
    if load > _HEAVIEST_LOAD:
        raise BadInput(f"payload_kg: this airframe carries at most {(_HEAVIEST_LOAD - 1) * keys['mass_kg']:g} kg")
    keys["mass_kg"] *= load
    if has_wings:  # the bank that gives its turn radius stays the same at any speed
        keys["accel_mps2"] = keys["speed_mps"] ** 2 / keys.pop("turn_radius_m")
        keys["induced_w"] *= load * load
    else:  # by momentum theory
        keys["induced_w"] *= load * math.sqrt(load)
        keys["induced_mps"] *= math.sqrt(load)
    frame = Airframe(has_wings, **{key: float(value) for key, value in keys.items()})
    wanted, most = (speed_mps, top_speed_mps(frame)) if speed_mps else (frame.speed_mps, frame.max_airspeed_mps)
    if not frame.min_airspeed_mps <= wanted <= most:
        raise BadInput(
            f"{'fleet.' if speed_mps else 'fleet.airframe: '}speed_mps is {wanted:g}; accepted: the "
            f"airframe's range of airspeeds, {frame.min_airspeed_mps:g} to {most:g}"
        )
    return at_speed(frame, wanted)


def at_speed(frame: Airframe, speed_mps: float) -> Airframe:
    """With room for that speed among its airspeeds."""
    return frame._replace(speed_mps=float(speed_mps), max_airspeed_mps=max(float(speed_mps), frame.max_airspeed_mps))


def top_speed_mps(frame: Airframe) -> float:
    """The most that a fleet may ask for. A multirotor can be tuned to lean further than its airframe's file has it."""
    return frame.max_airspeed_mps if frame.has_wings else round(_STEEPER_LEAN * frame.max_airspeed_mps, 1)


@cache
def _keys_of(name: str) -> dict[str, Any]:
    return read_toml(_FOLDER / f"{name}.toml")
