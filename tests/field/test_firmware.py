"""The safety rules against ArduPilot's own simulator, which `SWARMRIG_ARDUCOPTER` names. Each takes a minute or two."""

import json
import math
import os
from contextlib import ExitStack
from pathlib import Path
from random import Random

import pytest
from field_rig import RealCraft, Rig, begin
from flying import swarmrig_cli

from swarmrig.vehicle.autopilot.commander import Phase

PROGRAM = Path(os.environ.get("SWARMRIG_ARDUCOPTER", ""))
needs_simulator = pytest.mark.skipif(not PROGRAM.is_file(), reason="SWARMRIG_ARDUCOPTER names no arducopter")
WARM_UP_S = 240


@pytest.fixture
def fleet(tmp_path):
    with ExitStack() as stack:

        def fleet(homes, heights=(), parameters=(), **options):
            flight, heights = begin(tmp_path, homes, **options), heights or [10] * len(homes)
            return Rig(
                *(RealCraft(stack, flight, n, PROGRAM, parameters, hand_over_m=m) for n, m in enumerate(heights))
            )

        yield fleet


def test_the_simulator_is_not_started_where_it_cannot_be_kept_off_the_network(tmp_path):
    (program := tmp_path / "arducopter").write_text(f"#!/bin/sh\n: > {tmp_path}/started\n")
    program.chmod(0o755)
    ran = swarmrig_cli("rehearse", "--firmware", program, cwd=tmp_path, env=os.environ | {"PATH": str(tmp_path)})
    assert ran.returncode == 2 and "network namespace" in ran.stderr and not (tmp_path / "started").exists()


@needs_simulator
def test_a_rehearsal_flies_the_farm_within_90_seconds(shared, tmp_path):
    farm = shared / "data" / "flights" / "farm.toml"
    ran = swarmrig_cli("rehearse", farm, "--firmware", PROGRAM, "--json", cwd=tmp_path)
    summary = json.loads(ran.stdout)
    assert (summary["outcome"], summary["areas_visited"]) == ("complete", 12) and summary["seconds"] <= 90
    assert summary["least_separation_m"] >= 4 and summary["least_zone_distance_m"] > 2


@needs_simulator
def test_nobody_flies_through_a_column_in_which_another_climbs(fleet):
    first, second = (rig := fleet([(2, 2), (3, 2)], [18, 4])).fleet
    first.is_cleared = second.is_cleared = False
    rig.reach(Phase.HOLDING, WARM_UP_S)
    first.goal, first.is_cleared, second.is_cleared = (5, 2), True, True
    assert rig.run(60, lambda: first.is_over((5, 2)) and second.commander.phase == Phase.FLYING)
    print(f"least separation {rig.least_m:.1f} m")
    assert rig.least_m >= 4


@needs_simulator
@pytest.mark.parametrize("seed", range(20))
def test_hand_overs_in_any_order_and_from_any_heights(fleet, seed):
    """From a shared home, or from a row in which each has to pass the others."""
    rng = Random(seed)
    rig = fleet([(2, 2)] * 3 if seed % 2 else [(2, 2), (3, 2), (4, 2)], [rng.uniform(3, 33) for _ in range(3)])
    for craft, goal in zip(rig.fleet, [(5, 2), (rng.choice([1, 5]), 2), (0, 2)], strict=True):
        craft.may_hand_over, craft.goal = False, goal
    assert rig.run(WARM_UP_S, lambda: all(craft.vehicle.is_hovering for craft in rig.fleet))
    for craft in rng.sample(rig.fleet, 3):
        craft.may_hand_over = True
        rig.run(rng.uniform(0, 6))
    assert rig.run(
        90, lambda: all(craft.commander.state and craft.commander.state.cell == craft.goal for craft in rig.fleet)
    )
    print(f"least separation {rig.least_m:.1f} m")
    assert rig.least_m >= 4


@needs_simulator
def test_a_battery_failsafe_is_named_and_lands_clear_of_one_that_holds_over_its_pad(fleet):
    low, high = (rig := fleet([(2, 2), (4, 2)]).reach(Phase.FLYING, WARM_UP_S)).fleet
    low.goal, high.goal = (4, 2), (4, 4)
    assert rig.run(60, lambda: low.is_over((4, 2)) and high.is_over((4, 4)))
    high.vehicle.set_parameter("SIM_BATT_VOLTAGE", 10.4)
    assert rig.run(90, lambda: high.position[2] < 8)
    assert high.commander.doing == "not commanding: a failsafe has taken it (RTL): Battery Failsafe"
    print(f"least separation {rig.least_m:.1f} m")
    assert rig.least_m >= 4


@needs_simulator
def test_through_a_gps_glitch_it_stays_put_and_credits_nothing(fleet):
    (craft,) = (rig := fleet([(2, 5)]).reach(Phase.FLYING, WARM_UP_S)).fleet
    craft.vehicle.set_parameter("SIM_GPS_GLITCH_X", 18 / 111_200)  # which puts its estimate on the area at (2, 6)
    assert rig.run(4, lambda: craft.commander.phase == Phase.DOUBTING)
    craft.goal = 2, 6
    assert not rig.run(30, lambda: craft.commander.phase != Phase.DOUBTING)
    print(f"moved {math.dist(craft.position[:2], craft.pad):.1f} m: {craft.commander.doing}")
    assert craft.is_over((2, 5)) and not craft.commander.passed
    craft.vehicle.set_parameter("SIM_GPS_GLITCH_X", 0)
    assert rig.run(60, lambda: craft.commander.passed) and math.dist(craft.position[:2], (40, 120)) < 8


@needs_simulator
def test_a_fence_or_a_guided_option_that_stops_it_is_named(fleet):
    options = {"parameters": {"FENCE_TYPE": 2, "FENCE_RADIUS": 50}, "waived": ["fence", "guided"]}
    (craft,) = (rig := fleet([(2, 2)], **options).reach(Phase.FLYING, WARM_UP_S)).fleet
    craft.goal = 2, 8
    assert "FENCE_RADIUS is 50, which cuts the mission" in rig.reach(Phase.STALLED).fleet[0].preflight.suspects[0]
    craft.vehicle.set_parameter("FENCE_RADIUS", 500)
    rig.reach(Phase.FLYING)
    craft.vehicle.set_parameter("GUID_OPTIONS", 64)
    assert "GUID_OPTIONS is 64" in rig.reach(Phase.STALLED).fleet[0].preflight.suspects[0]


@needs_simulator
def test_a_parameter_that_the_simulator_lacks_is_named_before_take_off(tmp_path):
    options = "--set", "fleet.vehicles=1", "--set", "strategy=greedy", "--firmware", PROGRAM.absolute()
    ran = swarmrig_cli("rehearse", *options, "--param", "BATT_CAPACTY=9", "--param", "SIM_WIND_SPD=1", cwd=tmp_path)
    assert ran.returncode == 3 and ran.stderr.rstrip().endswith("has no BATT_CAPACTY")
