"""What a real airframe asks of a scenario: cells to turn in, a wind that it can beat, and ground that it can clear."""

from collections.abc import Sequence

import numpy as np

from swarmrig.api.mission import Vehicle
from swarmrig.errors import BadInput
from swarmrig.navigation.airframe import Wind
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.terrain import Terrain
from swarmrig.scenario.airframes import wind_from
from swarmrig.scenario.schema import Scenario

_CLIFF_SLOPE = 1.5  # no lookahead keeps a height above ground that is steeper
_SAMPLES = np.linspace(-0.5, 0.5, 5)


def winds_of(scenario: Scenario) -> list[Wind]:
    """The scenario's own, then each fault's."""
    own = scenario.wind.model_dump()
    given = (fault.model_dump(include=set(own), exclude_none=True) for fault in scenario.faults if fault.kind == "wind")
    return [wind_from(**own | keys) for keys in ({}, *given)]


def check_airworthy(scenario: Scenario, fleet: Sequence[Vehicle]) -> None:
    world, winds = scenario.world, winds_of(scenario)
    frames = dict.fromkeys(vehicle.airframe for vehicle in fleet if vehicle.airframe)
    if not frames and any(wind.strongest_mps for wind in winds):
        raise BadInput('wind would have no effect on the grid airframe; set fleet.airframe = "quadcopter"')
    if frames and world.rules == "thesis":
        raise BadInput('world.rules = "thesis" lets vehicles into no-fly cells, and is for the grid airframe alone')
    for vehicle in fleet:
        if vehicle.airframe and vehicle.level_m > (ceiling_m := vehicle.airframe.ceiling_m):
            raise BadInput(f"{vehicle.name} would fly at {vehicle.level_m:g} m, above its ceiling of {ceiling_m:g} m")
    for frame in frames:
        if not frame.holds_against(winds[0]):
            raise BadInput(
                f"wind: {winds[0].strongest_mps:g} m/s with its gusts leaves no headway to an airframe whose top "
                f"airspeed is {frame.max_airspeed_mps:g} m/s; only a wind fault may be that strong"
            )
        least = max(frame.least_cell_m(wind) for wind in winds if frame.holds_against(wind))
        if world.cell_m < least:
            again = f"import the site again with --cell-m {least:g}" if scenario.site else f"world.cell_m = {least:g}"
            raise BadInput(f"world.cell_m is too small for this airframe to turn in; {least:g} m would do: {again}")


def ground_out_of_reach(terrain: Terrain, airspace: Airspace, cell_m: float, fleet: Sequence[Vehicle]) -> list[Cell]:
    """The cells with a cliff, or with ground so high that some vehicle's level there is above its ceiling."""
    limits = [each.airframe.ceiling_m - each.level_m - terrain.elevation_m for each in fleet if each.airframe]
    if not limits:
        return []
    xs, ys = (np.arange(side) - airspace.margin for side in (airspace.width, airspace.height))
    low, high = np.full(airspace.free.shape, np.inf), np.full(airspace.free.shape, -np.inf)
    for north in _SAMPLES:
        for east in _SAMPLES:
            heights = terrain.height_at((xs + east) * cell_m, (ys[:, None] + north) * cell_m)
            low, high = np.minimum(low, heights), np.maximum(high, heights)
    rows, columns = np.nonzero((high > min(limits)) | (high - low > _CLIFF_SLOPE * cell_m * np.sqrt(2)))
    return list(zip(xs[columns].tolist(), ys[rows].tolist(), strict=True))
