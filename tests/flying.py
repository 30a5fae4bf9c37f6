"""What tests in several folders share: the command line, the outside audit, and agents that follow a script."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import swarmrig
from swarmrig import Agent, Decision, Watcher

ROOT = Path(__file__).resolve().parents[1]
NEAREST = f"{ROOT / 'examples' / 'nearest.py'}:Nearest"


def need(found, why):
    """Skip without `found`, except in CI, which must have everything."""
    if not found:
        (pytest.fail if os.environ.get("SWARMRIG_FULL_TESTS") else pytest.skip)(why)
    return found


def swarmrig_cli(*arguments, **options):
    command = [sys.executable, "-m", "swarmrig", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def audit(shared, text, *arguments):
    """The outside checker's figures for an exported run, or for a plan with `"plan", scenario` as the arguments."""
    command = [sys.executable, shared / "tools" / "audit.py", *(arguments or ["run"])]
    checked = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stderr
    return json.loads(checked.stdout)


class Log(Watcher):
    """Keeps every tick's record."""

    def __init__(self):
        self.records = []

    def start(self, setup):
        self.names = setup.mission.nodes

    def watch(self, record):
        self.records.append(record)

    def seen_by(self, name):
        """The node's observations, by tick."""
        node = self.names.index(name)
        return {r.tick: r.observations[r.awake.index(node)] for r in self.records if node in r.awake}

    def events(self, kind):
        return [(r.tick, event.node or event.cell) for r in self.records for event in r.events if event.kind == kind]


def scripted(**moves):
    """An agent class whose vehicles each make the moves listed under their name, one a tick. `-` holds."""

    class Scripted(Agent):
        def step(self, observation, inbox):
            script = moves.get(self.briefing.name, "").split()[observation.tick - 1 :]
            return Decision(move=script[0] if script and script[0] != "-" else None)

    return Scripted


def fly_logged(scenario, agent=None, **options):
    log = Log()
    return swarmrig.run(scenario, agent=agent, watchers=[log], **options), log
