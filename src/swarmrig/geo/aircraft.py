"""The aircraft that fly an imported site."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from swarmrig.geo.contents import Contents
from swarmrig.geo.report import ImportReport
from swarmrig.navigation.airframe import Airframe, Wind, clamp
from swarmrig.navigation.grid import Motion
from swarmrig.scenario.airframes import GRID, USUAL_AIRFRAMES, airframe_named, at_speed, top_speed_mps
from swarmrig.scenario.fleet import FleetTable
from swarmrig.wording import some

_LEAST_WING_CELL_M = 20.0  # a fixed-wing on the grid turns by 45 degrees in a cell, which none can do in less
_GRID_SPEED_MPS: dict[Motion, float] = {"rotor": 10.0, "fixed-wing": 18.0}


@dataclass(frozen=True)
class AircraftChoice:
    """What a site's fleet is made of."""

    frame: Airframe
    """For a fleet on the grid, its stand-in."""
    motion: Motion
    is_on_grid: bool
    is_vtol: bool
    keys: dict[str, Any]
    """For the scenario's `[fleet]`."""

    def least_cell_m(self, wind_mps: float) -> float:
        if self.is_on_grid:
            return _LEAST_WING_CELL_M if self.frame.has_wings else 1.0
        return self.frame.least_cell_m(Wind(wind_mps))

    def __str__(self) -> str:
        name = self.keys.get("airframe")
        kind = name if isinstance(name, str) else self.motion
        return f"{'VTOL ' * self.is_vtol}{kind} at {self.frame.speed_mps:g} m/s"


def stand_in(motion: Motion, speed_mps: float) -> Airframe:
    """The built-in airframe whose turns and climbs an export assumes for a vehicle on the grid."""
    return at_speed(airframe_named(USUAL_AIRFRAMES[motion]), speed_mps)


def chosen_aircraft(
    read: Sequence[Contents], asked: FleetTable, wanted_mps: float | None, report: ImportReport
) -> AircraftChoice:
    """What was asked for, or else the kind that the files are for, at the slowest speed that any of them gives."""
    stated = next((contents.motion for contents in read if contents.motion), None)
    motion: Motion = stated or "rotor"
    if "motion" in asked.model_fields_set:
        motion = "fixed-wing" if "fixed-wing" in asked.motion else "rotor"
    if "airframe" in asked.model_fields_set:
        given = asked.airframe
    else:  # only the grid mixes kinds without groups
        given = GRID if isinstance(asked.motion, tuple) else USUAL_AIRFRAMES[motion]
    usual = stand_in(motion, _GRID_SPEED_MPS[motion]) if given == GRID else airframe_named(given)
    if usual.has_wings or "motion" not in asked.model_fields_set:
        motion = usual.kind
    speeds = sorted({round(speed, 2) for contents in read for speed in contents.speeds_mps})
    speed_mps = asked.speed_mps or wanted_mps or usual.speed_mps
    if speeds and not (asked.speed_mps or wanted_mps) and stated in (None, motion):
        speed_mps = speeds[0] if given == GRID else clamp(speeds[0], usual.min_airspeed_mps, top_speed_mps(usual))
    if speeds and speeds != [speed_mps]:
        listed = some([f"{speed:g}" for speed in speeds])
        report.remark(f"the files fly at {listed} m/s, and this fleet at {speed_mps:g} m/s; see --speed-mps")
    keys: dict[str, Any] = {"motion": motion}
    if given != GRID:
        keys["airframe"] = given if isinstance(given, str) else given.model_dump(exclude_none=True)
        keys |= {"speed_mps": speed_mps} if speed_mps != usual.speed_mps else {}
    frame = stand_in(motion, speed_mps) if given == GRID else airframe_named(given, speed_mps)
    return AircraftChoice(frame, motion, given == GRID, frame.has_wings and any(each.is_vtol for each in read), keys)
