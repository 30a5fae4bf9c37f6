"""What the formation's Q tables add over the plain rule: make the safe move that ends nearest the aim."""

from statistics import fmean
from unittest.mock import patch

import numpy as np

import swarmrig
from swarmrig.study.paired import sign_test
from swarmrig.study.report.wording import p_value, with_interval
from swarmrig.study.statistics import mean_of
from swarmrig.vehicle.formation.learner import Axis

SEEDS = range(1, 101)


def plain_regrets(_axis, offset):
    """The pilot adds those of the two axes, which makes the squared distance."""
    return {step: (offset - step) ** 2 for step in (-1, 0, 1)}


def flown(scenario):
    return [swarmrig.run(scenario, {"seed": seed, "formation.tables": "trained"}) for seed in SEEDS]


if __name__ == "__main__":
    for scenario in ("hexagon", "convoy", "healing"):
        learnt = flown(scenario)
        with patch.object(Axis, "regrets", plain_regrets):
            plain = flown(scenario)
        for name, runs in (("Q tables", learnt), ("plain rule", plain)):
            print(
                f"{scenario}, {name}: {sum(run.outcome == 'complete' for run in runs)} of {len(runs)} complete, "
                f"{fmean(run.ticks for run in runs):.1f} ticks, {sum(run.collisions for run in runs)} collisions"
            )
        saved = np.array([rule.ticks - tables.ticks for tables, rule in zip(learnt, plain, strict=True)], float)
        wins, losses = int((saved > 0).sum()), int((saved < 0).sum())
        print(
            f"  the tables save {with_interval(mean_of(saved))} ticks: "
            f"{wins} wins, {losses} losses, p {p_value(sign_test(wins, losses), '= ')}"
        )
