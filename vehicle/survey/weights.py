"""Learnt weights: the shipped ones, or the user's own from `params.weights`."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from swarmrig import configs
from swarmrig.api.briefing import Briefing
from swarmrig.errors import BadInput, suggest

WEIGHTS_FORMAT = 2
_FROM_FORMAT_1: Mapping[str, Mapping[str, float]] = {
    "distance": {"distance": 1, "detour": 1},
    "tour": {"detour": 1},
    "foreign": {"foreign": 1, "stale": -1},
    "foreign_stale": {"stale": 1},
    **{name: {name: 1} for name in ("keep", "claimed", "behind", "swept", "to_ground")},
    **{name: {} for name in ("lined_up", "unheard", "next_area", "no_fly", "spread", "onward_own", "onward_other")},
    **{name: {} for name in ("hold", "hold_waited", "hold_listening", "hold_silence", "hold_backlog")},
}
"""What each of team-q's features in format 1 adds to today's. Trading now does the work of those that add nothing."""


def weights_for(briefing: Briefing, strategy: str, features: Sequence[str]) -> tuple[float, ...]:
    """One weight for each feature. Where there are several learners, the vehicles take them in turn."""
    table = briefing.params["weights"] if "weights" in briefing.params else shipped(strategy)
    learners = _learners(table, strategy)
    learner = learners[briefing.mission.node_number[briefing.name] % len(learners)]
    is_old = strategy == "team-q" and table["format"] == 1
    if unknown := sorted(learner.keys() - set(names := list(_FROM_FORMAT_1) if is_old else features)):
        raise BadInput(f"params.weights: {unknown[0]} is no feature of {strategy}; {suggest(unknown[0], names)}")
    for name, weight in learner.items():
        if type(weight) not in (int, float) or not math.isfinite(weight):
            raise BadInput(f"params.weights: {name} is {weight!r:.40}; accepted: a finite number")
    if is_old:
        return tuple(
            sum(weight * _FROM_FORMAT_1[old].get(name, 0.0) for old, weight in learner.items()) for name in features
        )
    return tuple(float(learner.get(name, 0)) for name in features)


@cache
def shipped(strategy: str) -> Mapping[str, Any]:
    return tomllib.loads((Path(configs.__file__).parent / "weights" / f"{strategy}.toml").read_text(encoding="utf-8"))


def _learners(table: Any, strategy: str) -> Sequence[Mapping[str, Any]]:
    if not isinstance(table, Mapping) or "format" not in table:
        raise BadInput(f"params.weights: accepted: a file written by `swarmrig train {strategy}`, or its table")
    if table["format"] not in (1, WEIGHTS_FORMAT):
        raise BadInput(
            f"params.weights: this Swarmrig reads formats 1 and {WEIGHTS_FORMAT}, not {table['format']!r}; upgrade it"
        )
    if table.get("strategy") != strategy:
        raise BadInput(
            f"params.weights: these are for {table.get('strategy')}, and {strategy} is flying; "
            f"to give them to one strategy alone, put them under [params.{table.get('strategy')}]"
        )
    learners = table.get("learners")
    if not isinstance(learners, list | tuple) or not learners or not all(isinstance(x, Mapping) for x in learners):
        raise BadInput("params.weights: it needs one or more [[learners]] tables, each with a weight for each feature")
    return learners
