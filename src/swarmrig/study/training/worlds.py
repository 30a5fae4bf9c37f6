"""The worlds that learners practise on."""

from collections.abc import Iterable, Mapping
from typing import Any

from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.streams import derive

_FIRST_SEED = 1 << 40
"""Far above the seeds that studies count up from 1, so no score is taken on a world that was learnt from."""


def practice_world(
    scenario: Scenario, key: tuple[int | str, ...], overrides: Mapping[str, Any], faults: Iterable[str] = ()
) -> Setup:
    """The scenario, with the world that the key stands for."""
    seed = _FIRST_SEED + int.from_bytes(derive(0, "practice", *key, size=5))
    return prepare(load_scenario(scenario, {**overrides, "seed": seed}, faults))
