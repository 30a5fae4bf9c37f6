"""What the thesis's experiments share: its world, the workers, and the ways of getting one world's cost."""

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from swarmrig.groundstation.planner import ThesisSettings, plan
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.study.report.wording import with_interval
from swarmrig.study.statistics import Floats, mean_of
from swarmrig.study.sweep import Progress
from swarmrig.study.training import fly_with_oracle, train_feature_q
from swarmrig.study.worker_job import fly_setup
from swarmrig.study.workers import Workers, as_finished

THESIS_RULES = {"world.rules": "thesis", "objective": "distance"}
THESIS_WORLD = {**THESIS_RULES, "radio.range_m": math.inf, "radio.loss": 0.0}
ALGORITHMS = ("Greedy", "Feature-Q", "MACS")


class Method(NamedTuple):
    """How a world is solved: by a plan, by a flight in which visits are known at once, or by one over the radio."""

    by: Literal["plan", "oracle", "radio"]
    keys: Mapping[str, Any] = {}
    planner: str | ThesisSettings = "macs-thesis"


@dataclass
class ExperimentRunner:
    """Flies the papers' experiments on a pool of workers."""

    workers: Workers
    folder: Path
    quick: bool
    progress: Progress

    def worlds(self, wanted: int) -> int:
        return 2 if self.quick else wanted

    def train(self, **settings: float) -> "Future[dict[str, Any]]":
        return self.workers.submit(_trained, settings)

    @cached_property
    def strategies(self) -> dict[str, dict[str, Any]]:
        """The scenario keys of the thesis's three algorithms. Feature-Q is trained afresh, with its best values."""
        flown = {"strategy": "greedy"}, feature_q(self.train().result())
        return dict(zip(ALGORITHMS, (*flown, {"strategy": "macs", "ground.planner": "macs-thesis"}), strict=True))

    def costs(self, stage: str, ways: Iterable[Method], worlds: int, keys: Mapping[str, Any] | None = None) -> Floats:
        """A row for each way and a column for each world. Infinity where the mission was not completed."""
        listed = list(ways)
        costs = np.empty((len(listed), worlds))
        jobs = (
            ((number, world), way._replace(keys={**(keys or {}), **way.keys, "seed": world + 1}))
            for world in range(worlds)
            for number, way in enumerate(listed)
        )
        for done, (place, job) in enumerate(as_finished(self.workers, _cost, jobs), 1):
            costs[place] = job.result()
            self.progress(stage, done, costs.size)
        return costs

    def save(self, picture: Figure, name: str) -> Path:
        picture.savefig(path := self.folder / f"{name}.png", dpi=90)
        return path


def feature_q(weights: Mapping[str, Any]) -> dict[str, Any]:
    return {"strategy": "feature-q", "params.weights": {key: item for key, item in weights.items() if key != "curve"}}


def grid(side: int) -> dict[str, Any]:
    """A square world as densely filled as the standard one."""
    share = side**2 / 30**2
    return {"world.size": [side, side], "world.areas": round(26 * share), "world.no_fly": round(50 * share)}


def complete(costs: Floats) -> Floats:
    return costs[np.isfinite(costs)]


def mean_cost(costs: Floats) -> str:
    done = complete(costs)
    return with_interval(mean_of(done)) + (f" ({len(done)} complete)" if len(done) < len(costs) else "")


def _trained(settings: Mapping[str, Any]) -> dict[str, Any]:
    return train_feature_q("standard", THESIS_RULES, **settings)


def _cost(way: Method) -> float:
    setup = prepare(load_scenario("standard", {**THESIS_WORLD, **way.keys}))
    if way.by == "plan":
        planned = plan(setup.mission, setup.starts, planner=way.planner, seed=setup.scenario.seed)
        return math.inf if planned.left else planned.cost
    summary = fly_with_oracle(setup) if way.by == "oracle" else fly_setup(setup, None)
    return summary["cost"] if summary["outcome"] == "complete" else math.inf
