"""What the ants and their pheromone are worth: mean lengths in the same time with each taken away."""

from statistics import mean
from unittest.mock import patch

import numpy as np
from _planning import from_cold, setup_of

from swarmrig.groundstation.planner import macs, plan_matrix, warm_up

SECONDS, SEEDS = 1.0, range(1, 5)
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

if __name__ == "__main__":
    warm_up()
    for case, measure in CASES.items():
        means = {}
        for variant, constants in VARIANTS.items():
            with patch.multiple(macs, **constants):
                means[variant] = mean(map(measure, SEEDS))
        whole = means.pop("as it is")
        print(
            f"{case}: {whole:.1f}", *(f"{name} {length / whole - 1:+.2%}" for name, length in means.items()), sep="; "
        )
