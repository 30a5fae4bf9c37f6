import json

import pytest
from flying import ROOT, audit, swarmrig_cli

WORLD = ROOT / "benchmarks" / "worlds" / "w30_00.toml"


@pytest.mark.parametrize("planner", ["macs", "macs-thesis"])
def test_the_outside_audit_passes_a_plan(shared, planner):
    done = swarmrig_cli("plan", WORLD, "--planner", planner, "--iterations", 60, "--set=objective=distance", "--json")
    assert done.returncode == 0, done.stderr
    distance = audit(shared, done.stdout, "plan", WORLD)["distance"]
    assert (distance == pytest.approx(123.569, abs=1e-3)) == (planner == "macs")  # the proven optimum


def test_areas_that_are_left_are_explained_drawn_and_fail_the_command(tmp_path):
    picture = tmp_path / "plan.svg"
    done = swarmrig_cli("plan", "--set", "fleet.endurance_ticks=6", "--time", 0.05, "--plot", picture)
    assert done.returncode == 1
    assert "beyond the range of every battery" in done.stdout
    assert "left out" in picture.read_text()

    again = swarmrig_cli("plan", "--plot", picture)
    assert again.returncode == 2
    assert "exists" in again.stderr
    assert "left out" in picture.read_text()


def test_a_world_with_no_areas_has_an_empty_plan():
    made = json.loads(swarmrig_cli("plan", "--set", "world.areas=0", "--json").stdout)
    assert (made["distance"], made["left"], len(made["paths"]["uav1"])) == (0, [], 1)


def test_a_bad_time_is_refused():
    done = swarmrig_cli("plan", "--time", -1)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
