from pathlib import Path

import pytest


@pytest.fixture
def small():
    """A scenario that is over in a few ticks, for the agent of this name in study_agents.py."""

    def scenario(agent="Seeker", **params):
        return {
            "strategy": f"{Path(__file__).with_name('study_agents.py')}:{agent}",
            "max_ticks": 30,
            "world": {"size": [5, 5], "areas": 3, "no_fly": 0},
            "fleet": {"vehicles": 2, "motion": "rotor"},
            "params": params,
        }

    return scenario
