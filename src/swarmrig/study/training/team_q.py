"""Training team-q on whole missions, flown by the real agents over the real channel.

A vehicle's own reward cannot show the waste that matters here, which is two of them flying to one area, so the weights
are moved by the team's score: an evolution strategy (Salimans and others, 2017) with mirrored trials on one world and
Adam's steps. The score is the mission's cost plus a charge for each tick, which is what makes holding cost something.
"""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.errors import BadInput, RigFailure
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.schema import Scenario
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions
from swarmrig.streams import stream
from swarmrig.study.training.worlds import practice_world
from swarmrig.vehicle.survey.team_q import FEATURES
from swarmrig.vehicle.survey.weights import WEIGHTS_FORMAT

Weights = NDArray[np.float64]

ROUNDS = 50
TICK_CHARGE = 0.5
_START = {"distance": -1.0, "keep": 0.3, "claimed": -4.0, "lined_up": -0.5, "behind": -0.5, "foreign": -1.5}
_START |= {"foreign_stale": -1.0, "hold": -3.0, "hold_waited": -0.3, "hold_listening": 2.0, "onward_own": -0.7}
"""The rule that learning starts from: the nearest area, unless it looks like a teammate's."""
_NOISE = np.array([0.0 if name == "distance" else 0.15 if name.startswith("onward") else 0.4 for name in FEATURES])
"""Distance keeps its weight, which fixes the scale of the others."""
_STEP = 0.3  # of the noise, falling to nothing over the run
_LARGEST_GAP = 40.0  # between two mirrored trials; a larger one is mostly luck
_WORLDS_PER_ROUND, _PAIRS_PER_WORLD = 20, 2
_CHECK_WORLDS, _CHECKS = 50, 5
_RADIOS = ((np.inf, 0.0), (400.0, 0.2), (240.0, 0.2), (240.0, 0.4), (160.0, 0.3), (160.0, 0.5), (120.0, 0.6))
_FAULTS = ("", "", "", "", "kill:random@3..30", "kill:random@3..30", "freeze:random@3..20-25..40", "partition@3..20-40")


def train_team_q(
    scenario: ScenarioSource = "standard",
    overrides: Mapping[str, Any] | None = None,
    *,
    rounds: int = ROUNDS,
    tick_charge: float = TICK_CHARGE,
    seed: int = 1,
    workers: int = 1,
    progress: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Weights, the learning curve and each feature's worth. A round is 80 missions; `progress` is told of each."""
    if not 0 <= tick_charge < np.inf:
        raise BadInput(f"the tick charge is {tick_charge}; accepted: 0 or more")
    fly = partial(_fly, load_scenario(scenario, overrides))
    weights = np.array([_START.get(name, 0.0) for name in FEATURES])
    rng, momentum, energy, curve = np.random.default_rng(seed), 0 * weights, 0 * weights, []
    pool = ProcessPoolExecutor(workers, get_context("spawn")) if workers > 1 else None
    with pool or nullcontext():
        each: Callable[..., Iterable[Weights]] = pool.map if pool else map

        def check(trials: list[Weights]) -> Weights:
            """The mean cost and ticks of each trial, on worlds that are never learnt from."""
            worlds = [("check", number) for number in range(min(_CHECK_WORLDS, 2 * rounds))]
            return np.mean(list(each(fly, worlds, [trials] * len(worlds))), axis=0)

        for done in range(rounds + 1):
            if done % max(1, rounds // _CHECKS) == 0 or done == rounds:
                cost, ticks = check([weights])[0].round(1).tolist()
                curve.append(
                    {"missions": done * _WORLDS_PER_ROUND * _PAIRS_PER_WORLD * 2, "cost": cost, "ticks": ticks}
                )
            if done == rounds:
                break
            nudges = rng.standard_normal((_WORLDS_PER_ROUND, _PAIRS_PER_WORLD, len(weights)))
            trials = [[weights + sign * _NOISE * nudge for nudge in own for sign in (1, -1)] for own in nudges]
            worlds = [(seed, done, number) for number in range(_WORLDS_PER_ROUND)]
            scores = np.array(list(each(fly, worlds, trials))) @ (1, tick_charge)
            gaps = np.clip(scores[:, ::2] - scores[:, 1::2], -_LARGEST_GAP, _LARGEST_GAP)
            slope = (gaps[..., None] * nudges).mean(axis=(0, 1))
            momentum, energy = 0.7 * momentum + 0.3 * slope, energy + (slope**2 - energy) / min(done + 1, 20)
            weights = weights - _STEP * (1 - done / rounds) * _NOISE * momentum / np.sqrt(energy + 1e-9)
            if progress:
                progress()
        weights = weights.round(3)
        whole, *lacking = check([weights, *(weights * (1 - np.eye(len(weights))))]) @ (1, tick_charge)
    return _table(weights) | {
        "curve": curve,
        "worth": {name: round(float(score - whole), 1) for name, score in zip(FEATURES, lacking, strict=True)},
    }


def _table(weights: Weights) -> dict[str, Any]:
    learner = dict(zip(FEATURES, weights.tolist(), strict=True))
    return {"format": WEIGHTS_FORMAT, "strategy": "team-q", "learners": [learner]}


def _fly(scenario: Scenario, key: tuple[int | str, ...], trials: list[Weights]) -> Weights:
    """The cost and ticks of each trial, on the one world, radio and fault that the key stands for."""
    rng = stream(0, "conditions", *key)
    range_m, loss = rng.choice(_RADIOS)
    radio = {} if scenario.radio.model_fields_set else {"radio.range_m": range_m, "radio.loss": loss}
    faults = [] if scenario.faults or scenario.fleet.count < 2 else list(filter(None, [rng.choice(_FAULTS)]))
    resolved = practice_world(scenario, key, {"strategy": "team-q", "params": {}, **radio}, faults)
    results = []
    for weights in trials:
        summary = launch(resolved.changed(params={"weights": _table(weights)}), RunOptions("inproc"))
        if summary.outcome == "error":
            raise RigFailure(summary.error)
        results.append((summary.cost, summary.ticks if summary.outcome == "complete" else resolved.scenario.max_ticks))
    return np.array(results)
