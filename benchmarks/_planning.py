"""What the planner's benchmarks share."""

import json
import subprocess
import sys
import tempfile

from _data import DATA

from swarmrig.cli.plan import plain_plan
from swarmrig.groundstation.planner import plan
from swarmrig.groundstation.planner.legs import forget_tables
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

AUDIT = DATA.parent / "tools" / "audit.py"
"""A checker of plans that shares no code with the product. It is used where it is present."""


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
