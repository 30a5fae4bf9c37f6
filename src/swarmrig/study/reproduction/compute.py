"""Chapter 5's claims on compute time, in seconds of one core."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from swarmrig.groundstation.planner import ThesisSettings, plan, warm_up
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.study.report.wording import figure
from swarmrig.study.reproduction.runner import THESIS_RULES, THESIS_WORLD, ExperimentRunner, grid
from swarmrig.study.reproduction.section import Section
from swarmrig.study.training import fly_with_oracle, train_feature_q

_SIDES = (30, 60, 100)


def begin_timing(runner: ExperimentRunner) -> Callable[[ExperimentRunner], list[Section]]:
    """The largest plan is the longest job of all, so it starts first. What is returned collects the figures."""
    sides = _SIDES[:1] if runner.quick else _SIDES
    training = runner.workers.submit(_training_seconds)
    jobs = {side: runner.workers.submit(_timed_world, side, runner.strategies) for side in reversed(sides)}

    def compute_time(_: ExperimentRunner) -> list[Section]:
        timings = [jobs[side].result() for side in sides]
        rows = [(name, claim, *(figure(own[name]) for own in timings)) for name, claim in _CLAIMS.items()]
        rows.append(("Feature-Q: training", "slow, but done once", figure(training.result()), *"-" * (len(sides) - 1)))
        text = "Seconds of one core, for one world of each size, as densely filled as the standard one."
        return [Section("Compute time", text, ("", "published", *(f"{side} x {side}" for side in sides)), rows)]

    return compute_time


_CLAIMS = {
    "MACS: in all": "under 300 at 100 x 100",
    "MACS: of which the graph": "about half",
    "Swarmrig's own planner": "-",
    "Greedy: a whole flight": "less than MACS",
    "Feature-Q: a whole flight": "scales better than MACS",
}


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _training_seconds() -> float:
    train_feature_q("standard", {"world.size": [9, 9], "world.areas": 2, "world.no_fly": 1}, steps=10)  # compiles
    return _seconds(lambda: train_feature_q("standard", THESIS_RULES))


def _timed_world(side: int, strategies: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    warm_up()
    greedy, feature_q = (
        prepare(load_scenario("standard", {**THESIS_WORLD, **grid(side), **strategies[name]}))
        for name in ("Greedy", "Feature-Q")
    )
    mission, starts = greedy.mission, greedy.starts
    works: list[Callable[[], object]] = [
        lambda: plan(mission, starts, planner="macs-thesis"),
        lambda: plan(mission, starts, planner=ThesisSettings(iterations=1, ant_factor=0)),
        lambda: plan(mission, starts),
        lambda: fly_with_oracle(greedy),
        lambda: fly_with_oracle(feature_q),
    ]
    return dict(zip(_CLAIMS, map(_seconds, works), strict=True))
