"""What the planner's benchmarks share."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from swarmrig.cli.plan import plain_plan
from swarmrig.groundstation.planner import plan
from swarmrig.groundstation.planner.legs import forget_tables
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

_BESIDE = Path(__file__).resolve().parents[2] / "shared"
AUDIT = _BESIDE / "tools" / "audit.py"
"""A checker of plans that shares no code with the product. It is used where it is present."""


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=_BESIDE / "data", help="holds tsplib/ and maps/ (Moving AI)")
    return parser.parse_args().data


def setup_of(source="standard", **keys):
    """`fleet__vehicles=3` sets fleet.vehicles. The objective is the one that the peers have, unless it is given."""
    keys = {"objective": "distance"} | keys
    return prepare(load_scenario(source, {key.replace("__", "."): value for key, value in keys.items()}))


def from_cold(setup, **options):
    """A plan that pays for all of its tables."""
    forget_tables()
    return plan(setup.mission, setup.starts, **options)


def audit(setup, made):
    if AUDIT.exists():
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as scenario:
            print(setup.scenario.to_toml(), file=scenario, flush=True)
            command, text = [sys.executable, AUDIT, "plan", scenario.name], json.dumps(plain_plan(made))
            subprocess.run(command, input=text, text=True, stdout=subprocess.DEVNULL, check=True)


def verdict(met):
    return "met" if met else "MISSED"
