"""What the planner's ants and their pheromone add to its local search.

Each variant gets one second on the same six seeds. The table says how much longer the result is with a part taken away,
with the 95% interval.
"""

from unittest.mock import patch

import numpy as np
from _markdown import table
from _planning import from_cold, setup_of

from swarmrig.groundstation.planner import macs, plan_matrix, warm_up
from swarmrig.study.report.wording import with_interval
from swarmrig.study.statistics import mean_of

SECONDS, SEEDS = 1.0, range(1, 7)
VARIANTS = {"as it is": {"WALKS": macs.WALKS}, "no pheromone": {"DEPOSIT": 0}, "local search alone": {"WALKS": 0}}


def survey(seed, **more):
    setup = setup_of(seed=seed, world__size=[100, 100], world__areas=289, world__no_fly=556, **more)
    return from_cold(setup, seconds=SECONDS)


def tour(seed):
    points = 100 * np.random.default_rng(seed).random((1000, 2))
    return plan_matrix(np.linalg.norm(points[:, None] - points, axis=2), seconds=SECONDS)


CASES = {
    "289 areas, distance": lambda seed: survey(seed).distance,
    "289 areas, makespan": lambda seed: survey(seed, objective="makespan").makespan,
    "a tour of 1,000 points": lambda seed: tour(seed).distance,
}


def lengths(measure, seed):
    """The variants take turns, so that a change in the machine's load falls on all of them."""
    for constants in VARIANTS.values():
        with patch.multiple(macs, **constants):
            yield measure(seed)


def rows():
    for case, measure in CASES.items():
        whole, *reduced = np.array([list(lengths(measure, seed)) for seed in SEEDS], float).T
        yield case, *(f"{with_interval(mean_of(100 * (each / whole - 1)))}%" for each in reduced)


if __name__ == "__main__":
    warm_up()
    table(["case", *list(VARIANTS)[1:]], rows())
