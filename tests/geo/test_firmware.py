"""Exports against ArduPilot Copter's own simulator, whose path is taken from SWARMRIG_ARDUCOPTER."""

import os
from pathlib import Path

import numpy as np
import pytest
import shapely
from geo.geo_auto import PARAMETERS, Station
from geo.geo_samples import Field, exported, imported, route_in

from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.zone_cells import outline
from swarmrig.vehicle.autopilot.simulator import Simulator, SimulatorSettings

FILES = Path(__file__).parent / "files"
PROGRAM = os.environ.get("SWARMRIG_ARDUCOPTER")


def round_zone():
    return imported(
        FILES / "visit.csv", no_fly=[FILES / "round-zone.geojson"], speed_mps=7, overrides={"fleet.vehicles": 1}
    )[0].scenario


@pytest.mark.skipif(not PROGRAM, reason="SWARMRIG_ARDUCOPTER names no simulator")
@pytest.mark.parametrize(("site", "speed_mps"), [(round_zone, 7), (lambda: load_scenario("lake-shore"), 10)])
def test_ardupilot_takes_an_export_and_flies_it_at_its_speed_clear_of_the_zones(tmp_path, site, speed_mps):
    mission = exported(scenario := site(), "wpl", tmp_path / "out")[0]
    field = Field(*(pad := route_in(mission)[0]))
    # The simulator's own pilot stays on the ground, and never takes over.
    simulator = Simulator(SimulatorSettings(Path(PROGRAM), 1, pad, 20, PARAMETERS, hand_over_m=1e6))
    simulator.may_take_off = lambda: False
    with simulator:
        rows, breaches = Station(simulator.port, 1).fly(mission, mission.parent / "fence.txt")
    places = field.metres(rows[:, 1:3])
    track, speeds = (
        shapely.LineString(places),
        np.hypot(*(places[10:] - places[:-10]).T) / (rows[10:, 0] - rows[:-10, 0]),
    )
    assert breaches == 0
    assert shapely.distance(track, shapely.points(field.metres(route_in(mission)))).max() < 3
    assert np.hypot(*places[-1]) < 1
    assert np.percentile(speeds, 90) == pytest.approx(speed_mps, rel=0.05)
    for zone in scenario.site.zones:
        assert track.distance(shapely.transform(outline(zone), lambda xy: field.metres(xy[:, ::-1])).boundary) > 6
