"""The paired tests of a sweep: each pair of rivals in each setting, by the exact sign test on its own seeds.

The sign test needs only to know who won a seed, so it stays exact with ties and with runs that never finished. Holm's
correction is over the whole study, so that the chance of naming any false winner in it is at most 5%.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from swarmrig.study.results import Results
from swarmrig.study.statistics import CONFIDENCE, Estimate, mean_of

ALPHA = round(1 - CONFIDENCE, 6)
MOST_PAIRS = 20_000
_POWER = 0.8


class PairTest(NamedTuple):
    """Two settings that differ only in the compared key, by their numbers. The counts are seeds, seen from `first`."""

    first: int
    second: int
    wins: int
    losses: int
    ties: int
    difference: Estimate
    """The first's figure less the second's, over the seeds in which both have one."""
    both: int
    """How many seeds those are."""
    p: float
    p_holm: float = 1.0

    @property
    def is_clear(self) -> bool:
        return self.p_holm < ALPHA

    def seen_from(self, number: int) -> "PairTest":
        if number == self.first:
            return self
        value, low, high = self.difference
        swapped = self._replace(first=self.second, second=self.first, wins=self.losses, losses=self.wins)
        return swapped._replace(difference=Estimate(0 - value, 0 - high, 0 - low))


def pair_count(results: Results) -> int:
    key = results.design.rivals
    return sum(math.comb(len(numbers), 2) for numbers in results.groups([key]).values()) if key else 0


def paired_tests(results: Results) -> dict[str, list[PairTest]]:
    """By the name of what the rivals have in common. There are none in a study of more than `MOST_PAIRS`."""
    if not 0 < pair_count(results) <= MOST_PAIRS:
        return {}
    groups = results.groups([results.design.rivals or ""])
    tests = {title: list(_tests(results, numbers)) for title, numbers in groups.items()}
    corrected = iter(holm([test.p for own in tests.values() for test in own]))
    return {title: [test._replace(p_holm=next(corrected)) for test in own] for title, own in tests.items() if own}


def _tests(results: Results, numbers: Sequence[int]) -> Iterator[PairTest]:
    scores, values = results.scores[list(numbers)], results.ranked_values[list(numbers)]
    for a, b in combinations(range(len(numbers)), 2):
        seeds = np.flatnonzero(~np.isnan(scores[a]) & ~np.isnan(scores[b]))
        if results.repeats_one_run[numbers[a]] and results.repeats_one_run[numbers[b]]:
            seeds = seeds[:1]  # the same two runs again are no further evidence
        wins, losses = (int((scores[x, seeds] < scores[y, seeds]).sum()) for x, y in ((a, b), (b, a)))
        differences = values[a, seeds] - values[b, seeds]
        counts, both = (wins, losses, len(seeds) - wins - losses), int((~np.isnan(differences)).sum())
        yield PairTest(numbers[a], numbers[b], *counts, mean_of(differences), both, sign_test(wins, losses))


def sign_test(wins: int, losses: int) -> float:
    """Two-sided, from the binomial distribution itself."""
    return min(float(f"{2 * bdtr(min(wins, losses), wins + losses, 0.5):.12g}"), 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(corrected, 1).tolist())


def seeds_to_settle(test: PairTest, pairs: int) -> int | None:
    """How many seeds would show a lead of this size four times in five, in a study of so many pairs."""
    if test.wins == test.losses:
        return None
    decided, quantile = test.wins + test.losses, NormalDist().inv_cdf
    share = (max(test.wins, test.losses) + 1) / (decided + 2)  # a few seeds overstate a lead
    spread = quantile(1 - ALPHA / pairs / 2) / 2 + quantile(_POWER) * math.sqrt(share * (1 - share))
    needed = (spread / (share - 0.5)) ** 2 + 1 / (share - 0.5)  # the last term allows for the test's being exact
    seeds = max(needed * (decided + test.ties) / decided, 1.5 * (decided + test.ties))
    step = 5 * 10 ** max(int(math.log10(seeds)) - 1, 0)
    return int(math.ceil(seeds / step) * step)
