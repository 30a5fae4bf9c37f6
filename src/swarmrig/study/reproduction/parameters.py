"""Sections 4.1 and 4.2 of the thesis: one parameter at a time, with the others at its defaults."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from swarmrig.errors import BadInput
from swarmrig.groundstation.planner import ThesisSettings
from swarmrig.study.report.wording import p_value
from swarmrig.study.reproduction.runner import ExperimentRunner, Method, complete, feature_q, mean_cost
from swarmrig.study.reproduction.section import Section
from swarmrig.study.statistics import Floats, friedman


class _Parameter(NamedTuple):
    default: float
    best: float
    """As published. The thesis shows the other values that it tried only in its plots, so those are ours."""
    values: Sequence[Any]


_FEATURE_Q = {
    "learning_rate": _Parameter(0.05, 0.1, (0.001, 0.01, 0.05, 0.1, 0.3)),
    "exploration": _Parameter(0.05, 0.01, (0.001, 0.01, 0.05, 0.1, 0.5)),
    "discount": _Parameter(0.01, 0.1, (0.001, 0.01, 0.1, 0.5, 0.9)),
}
_MACS = {
    "iterations": _Parameter(500, 500, (10, 50, 100, 500, 1000)),
    "rho": _Parameter(0.05, 0.01, (0.001, 0.01, 0.05, 0.1, 0.5)),
    "beta": _Parameter(5, 10, (1, 2, 5, 10, 20)),
    "ant_factor": _Parameter(5, 10, (1, 2, 5, 10, 20)),
    "alpha": _Parameter(0.1, 0.05, (0.01, 0.05, 0.1, 0.3, 0.5)),
    "q0": _Parameter(0.01, 0.005, (0.001, 0.005, 0.01, 0.1, 0.5)),
}
_HEADER = ("parameter", "best, published", "cost there", "best here", "cost there", "Friedman p")


def feature_q_parameters(runner: ExperimentRunner) -> list[Section]:
    worlds, defaults = runner.worlds(50), {name: parameter.default for name, parameter in _FEATURE_Q.items()}
    parameters, costs = _tried(runner, _FEATURE_Q), {}
    for name, parameter in parameters.items():
        costs[name] = np.full((len(parameter.values), worlds), math.inf)
        for number, training in enumerate([runner.train(**defaults | {name: value}) for value in parameter.values]):
            try:
                way = Method("oracle", feature_q(training.result()))
            except BadInput:  # the weights diverged, so there is nothing to fly
                continue
            costs[name][number] = runner.costs(f"Feature-Q's {name}", [way], worlds)
    text = f"Each value is trained for 50,000 steps and then flies {worlds} worlds, with visits known at once."
    picture = _boxes(runner, parameters, costs, "thesis-feature-q-parameters")
    return [Section("Figure 4.1: Feature-Q's parameters", text, _HEADER, _rows(parameters, costs), [picture])]


def macs_parameters(runner: ExperimentRunner) -> list[Section]:
    defaults: dict[str, Any] = {name: parameter.default for name, parameter in _MACS.items()}
    worlds, usual, costs = runner.worlds(20), ThesisSettings(**defaults), {}
    parameters = _tried(runner, _MACS)
    for name, parameter in parameters.items():
        ways = (Method("plan", planner=replace(usual, **{name: value})) for value in parameter.values)
        costs[name] = runner.costs(f"MACS's {name}", ways, worlds)
    text = (
        f"Each value plans the same {worlds} worlds. For iterations and ant_factor the published value is the one "
        "past which the thesis saw little gain."
    )
    picture = _boxes(runner, parameters, costs, "thesis-macs-parameters")
    return [Section("Figure 4.2: MACS's parameters", text, _HEADER, _rows(parameters, costs), [picture])]


def _tried(runner: ExperimentRunner, parameters: Mapping[str, _Parameter]) -> Mapping[str, _Parameter]:
    if not runner.quick:
        return parameters
    return {name: own._replace(values=(own.values[0], own.best)) for name, own in parameters.items()}


def _rows(parameters: Mapping[str, _Parameter], costs: Mapping[str, Floats]) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for name, (_, published, values) in parameters.items():
        own, best = costs[name], int(costs[name].mean(axis=1).argmin())
        at_published = mean_cost(own[values.index(published)])
        rows.append((name, published, at_published, values[best], mean_cost(own[best]), p_value(friedman(own).p)))
    return rows


def _boxes(
    runner: ExperimentRunner, parameters: Mapping[str, _Parameter], costs: Mapping[str, Floats], name: str
) -> Path:
    down = len(parameters) // 3
    picture = Figure(figsize=(9, 2.6 * down), layout="constrained")
    for place, (label, parameter) in enumerate(parameters.items(), 1):
        axes = picture.add_subplot(down, 3, place)
        labels = [f"{value:g}" for value in parameter.values]
        drawn = axes.boxplot(list(map(complete, costs[label])), tick_labels=labels, patch_artist=True, sym=".")
        for value, box, median in zip(parameter.values, drawn["boxes"], drawn["medians"], strict=True):
            box.set_facecolor("#9ecae9" if value == parameter.best else "w")
            median.set_color("k")
        axes.set(xlabel=label, ylabel="cost" * (place % 3 == 1))
    picture.suptitle("The shaded box is the thesis's choice", size="medium")
    return runner.save(picture, name)
