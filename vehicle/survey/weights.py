"""Learnt weights: the shipped ones, or the user's own from `params.weights`."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from swarmrig.api.briefing import Briefing
from swarmrig.errors import BadInput, suggest

WEIGHTS_FORMAT = 1


def weights_for(briefing: Briefing, strategy: str, features: Sequence[str]) -> tuple[float, ...]:
    """One weight for each feature. Where there are several learners, the vehicles take them in turn."""
    learners = _learners(briefing.params["weights"] if "weights" in briefing.params else shipped(strategy), strategy)
    learner = learners[briefing.mission.node_number[briefing.name] % len(learners)]
    if unknown := sorted(learner.keys() - set(features)):
        raise BadInput(f"params.weights: {unknown[0]} is no feature of {strategy}; {suggest(unknown[0], features)}")
    for name, weight in learner.items():
        if type(weight) not in (int, float) or not math.isfinite(weight):
            raise BadInput(f"params.weights: {name} is {weight!r:.40}; accepted: a finite number")
    return tuple(float(learner.get(name, 0)) for name in features)


@cache
def shipped(strategy: str) -> Mapping[str, Any]:
    return tomllib.loads((files("swarmrig.configs") / "weights" / f"{strategy}.toml").read_text(encoding="utf-8"))


def _learners(table: Any, strategy: str) -> Sequence[Mapping[str, Any]]:
    if not isinstance(table, Mapping) or "format" not in table:
        raise BadInput(f"params.weights: accepted: a file written by `swarmrig train {strategy}`, or its table")
    if table["format"] != WEIGHTS_FORMAT:
        raise BadInput(
            f"params.weights: this Swarmrig reads format {WEIGHTS_FORMAT}, not {table['format']!r}; upgrade it"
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
