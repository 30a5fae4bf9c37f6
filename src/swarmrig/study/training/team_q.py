"""Training team-q by Q-learning from blank weights. The reward is -1 for each tick until the whole mission ends.

Each round flies some missions with the weights so far, and then replays the choices of the later half of all rounds
through the temporal-difference update that trains `feature-q`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from statistics import fmean
from typing import Any

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.scenario.loading import ScenarioSource
from swarmrig.study.training.practice import STATE_FIGURES, Choice, Floats, practise
from swarmrig.study.training.q_kernel import learn_choices
from swarmrig.study.trial import Trial
from swarmrig.study.workers.starting import start_workers
from swarmrig.vehicle.survey.team_features import FEATURES
from swarmrig.vehicle.survey.weights import WEIGHTS_FORMAT

ROUNDS, MISSIONS = 30, 80
_FADING = 0.6  # lambda
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 0.4, 0.15
"""In ticks: a choice that is valued this much lower is 2.7 times less likely."""
_LEARNING_RATE = 0.0005
_LEAST_UPDATES = 300_000  # in a round, so that a short memory is replayed until the weights settle
_RIDGE = 0.001  # for figures of the state that never vary
_PRIOR = 5.0
"""Each feature gets one made-up choice in which this much of it was worth nothing, so a rare one stays small."""


def train_team_q(
    scenario: ScenarioSource = "standard",
    overrides: Mapping[str, Any] | None = None,
    *,
    rounds: int = ROUNDS,
    missions: int = MISSIONS,
    tick_charge: float | None = None,
    seed: int = 1,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Weights and the learning curve, after `rounds` of so many `missions`. `progress` is told of each round.

    With a `tick_charge`, which is what a tick costs in cells flown, the reward counts the fleet's distance too.
    """
    if tick_charge is not None and not 0 <= tick_charge < np.inf:
        raise BadInput(f"the tick charge is {tick_charge}; accepted: 0 or more")
    if min(rounds, missions) < 1:
        raise BadInput(f"{rounds} rounds of {missions} missions teach nothing; accepted: 1 or more of each")
    trial, weights = Trial.of(scenario, overrides or {}), np.zeros(len(FEATURES) + STATE_FIGURES)
    memory: list[list[Choice]] = []
    curve = []
    is_here = workers in (None, 1) and cluster is None
    with nullcontext() if is_here else start_workers([trial], workers, cluster) as pool:
        for done in range(rounds):
            temperature = _FIRST_TEMPERATURE + (_LAST_TEMPERATURE - _FIRST_TEMPERATURE) * done / rounds
            jobs = [
                (trial, (seed, done, n), weights[: len(FEATURES)], temperature, tick_charge) for n in range(missions)
            ]
            if pool:
                flown = [future.result() for future in [pool.submit(practise, *job) for job in jobs]]
            else:
                flown = [practise(*job) for job in jobs]
            cost, ticks = (round(fmean(getattr(each, name) for each in flown), 1) for name in ("cost", "ticks"))
            curve.append({"missions": done * missions, "cost": cost, "ticks": ticks})
            memory = [*memory, [choice for each in flown for choice in each.choices]][-(done // 2 + 1) :]
            if choices := [choice for own in memory for choice in own]:
                weights = _learn(weights, choices)
            if progress:
                progress()
    if not weights.any():
        raise BadInput(
            f"{trial.scenario.source}: nothing was learnt, as no mission both had a choice and was completed"
        )
    learner = dict(zip(FEATURES, weights.round(3).tolist(), strict=False))
    return {"format": WEIGHTS_FORMAT, "strategy": "team-q", "curve": curve, "learners": [learner]}


def _learn(weights: Floats, choices: Sequence[Choice]) -> Floats:
    """The updates are made on features that are uncorrelated and of one size, or a single rate would suit none."""
    choices = [*choices, *(Choice(row[None], 0, 0.0, True) for row in _PRIOR * np.eye(len(FEATURES), len(weights)))]
    rows = np.concatenate([choice.rows for choice in choices])
    firsts = np.cumsum([0, *(len(choice.rows) for choice in choices)])
    _, taken, rewards, is_last = zip(*choices, strict=True)
    chosen = firsts[:-1] + taken
    scale = np.linalg.cholesky(rows[chosen].T @ rows[chosen] / len(chosen) + _RIDGE * np.eye(len(weights)))
    replay = rows @ np.linalg.inv(scale).T, firsts, chosen, np.array(rewards, np.float64), np.array(is_last)
    scaled = scale.T @ weights
    for _ in range(1 + _LEAST_UPDATES // len(chosen)):
        mean = learn_choices(scaled, *replay, _FADING, _LEARNING_RATE)
    return np.linalg.solve(scale.T, mean)
