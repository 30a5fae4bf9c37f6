"""Sections 4.3 to 4.5 of the thesis: Greedy, Feature-Q and MACS on the same worlds, by grid size and by fleet size."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from swarmrig.study.report.charts import COLOURS
from swarmrig.study.report.wording import p_value
from swarmrig.study.reproduction.runner import ALGORITHMS, ExperimentRunner, Method, complete, grid, mean_cost
from swarmrig.study.reproduction.section import Section
from swarmrig.study.statistics import Floats, friedman, mean_of

_PAIRS = list(combinations(range(3), 2))
_PAIR_NAMES = [f"{ALGORITHMS[one]} v {ALGORITHMS[other]}" for one, other in _PAIRS]

# As published: Table 4.2, and each pair's p-value from Tables 4.1, 4.3 and 4.4.
_COSTS = (225.3, 247.9, 124.1)
_STANDARD_P = (0.157, 0, 0)
_P_BY_SIDE = {
    15: (3.954e-9, 3.331e-14, 0),
    20: (0.5716, 0, 0),
    25: (0.1513, 0, 0),
    30: _STANDARD_P,
    45: (0.2254, 0, 0),
    60: (0.2757, 0, 0),
}
_P_BY_FLEET = {
    1: (1.603e-11, 0, 8.24e-13),
    2: (0.02831, 0, 0),
    3: (0.1299, 0, 0),
    4: (0.4795, 0, 0),
    5: _STANDARD_P,
    6: (0.03864, 0, 0),
    8: (1.697e-4, 0, 0),
    10: (9.908e-7, 6.661e-16, 0),
}


def comparisons(runner: ExperimentRunner) -> list[Section]:
    greedy, feature_q, macs = runner.strategies.values()
    ways = [
        Method("oracle", greedy),
        Method("oracle", feature_q),
        Method("plan"),
        Method("radio", greedy),
        Method("radio", feature_q),
    ]
    ours = [Method("radio", macs), Method("plan", planner="macs"), Method("radio", {"strategy": "macs"})]
    standard = runner.costs("Tables 4.1 and 4.2", [*ways, *ours], runner.worlds(100))

    def costs(stage: str, keys: Mapping[str, Any], worlds: int) -> Floats:
        return runner.costs(stage, ways, runner.worlds(worlds), keys)

    # The thesis's MACS takes time with the cube of the areas, so the two largest grids get fewer worlds.
    by_side = {
        side: standard[:5] if side == 30 else costs(f"{side} x {side}", grid(side), 100 if side < 30 else 20)
        for side in _P_BY_SIDE
        if side <= 30 or not runner.quick
    }
    by_fleet = {
        size: standard[:5] if size == 5 else costs(f"a fleet of {size}", {"fleet.vehicles": size}, 100)
        for size in _P_BY_FLEET
        if size in (1, 5, 10) or not runner.quick
    }
    return [
        *_baseline(standard),
        *_series(runner, ("Figure 4.3", "Table 4.3"), "grid size", by_side, _P_BY_SIDE),
        *_series(runner, ("Figure 4.4", "Table 4.4"), "fleet size", by_fleet, _P_BY_FLEET),
    ]


def _baseline(costs: Floats) -> list[Section]:
    at_once, by_radio, worlds = costs[:3], costs[3:6], costs.shape[1]
    tests = friedman(at_once).pairs, friedman(by_radio).pairs
    p_rows = [
        (name, f"{published:.3f}", *(p_value(test[pair]) for test in tests))
        for name, pair, published in zip(_PAIR_NAMES, _PAIRS, _STANDARD_P, strict=True)
    ]
    cost_rows: list[tuple[object, ...]] = [
        *zip(ALGORITHMS, _COSTS, map(mean_cost, at_once), map(mean_cost, by_radio), strict=True),
        ("Swarmrig's own planner", "-", mean_cost(costs[6]), mean_cost(costs[7])),
    ]
    columns = ("published", "visits known at once", "told by radio")
    cost_text = (
        f"Mean cost over {worlds} standard worlds under the thesis's rules, with 95% intervals. The radio is perfect, "
        "but a frame takes a tick. The planners' first figure is the plan's cost, and their second is its flight."
    )
    p_text = f"Friedman's test with Finner's correction, over the same {worlds} worlds."
    return [
        Section("Table 4.2: mean cost", cost_text, ("algorithm", *columns), cost_rows),
        Section("Table 4.1: p-values", p_text, ("pair", *columns), p_rows),
    ]


def _series(
    runner: ExperimentRunner,
    names: tuple[str, str],
    axis: str,
    costs: Mapping[int, Floats],
    published: Mapping[int, tuple[float, ...]],
) -> list[Section]:
    cost_rows = [(point, own.shape[1], *map(mean_cost, own)) for point, own in costs.items()]
    cost_header = (axis, "worlds", *ALGORITHMS, *(f"{name} by radio" for name in ALGORITHMS[:2]))
    p_rows = []
    for point, own in costs.items():
        test = friedman(own[:3])
        pairs = (f"{theirs:.3g} / {p_value(test.pairs[p])}" for p, theirs in zip(_PAIRS, published[point], strict=True))
        second = ALGORITHMS[int(test.mean_ranks[:2].argmin())] if test.pairs[0, 1] < 0.05 else "neither"
        p_rows.append((point, own.shape[1], *pairs, second))
    cost_text = "The thesis gives these costs only as a plot. Visits are known at once, but for the last two columns."
    p_text = "Published / here, with visits known at once. Each published value is from 100 worlds."
    p_header = (axis, "worlds", *_PAIR_NAMES, "better of the first two")
    return [
        Section(f"{names[0]}: cost by {axis}", cost_text, cost_header, cost_rows, [_curves(runner, axis, costs)]),
        Section(f"{names[1]}: p-values by {axis}", p_text, p_header, p_rows),
    ]


def _curves(runner: ExperimentRunner, axis: str, costs: Mapping[int, Floats]) -> Path:
    picture = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes, points = picture.subplots(), list(costs)
    for way in range(5):
        mean, low, high = np.array([mean_of(complete(own[way])) for own in costs.values()]).T
        name, colour = ALGORITHMS[way % 3], COLOURS[way % 3]
        if way < 3:
            axes.plot(points, mean, "o-", color=colour, markersize=4, label=name)
            axes.fill_between(points, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            axes.plot(points, mean, "--", color=colour, linewidth=1, label=f"{name}, told by radio")
    axes.set(xlabel=axis, ylabel="cost", xticks=points, ylim=(0, None))
    axes.grid(axis="y")
    picture.legend(loc="outside right upper")
    return runner.save(picture, f"thesis-{axis.replace(' ', '-')}")
