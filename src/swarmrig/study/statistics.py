"""Confidence intervals, and for `reproduce` the test of Bergwerff's thesis: Friedman's, with Finner's correction.

The pairwise step and the correction are those of García, Fernández, Luengo and Herrera (2010).
"""

import math
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, stdtrit  # scipy.stats would add most of a second to every study

Floats = NDArray[np.float64]

CONFIDENCE = 0.95
_UPPER = (1 + CONFIDENCE) / 2


class Estimate(NamedTuple):
    """NaN where the runs are too few to say."""

    value: float
    low: float
    high: float


def mean_of(values: Floats) -> Estimate:
    """With Student's interval. NaN stands for a run that has no such figure."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else math.nan, math.nan, math.nan)
    mean = float(values.mean())
    reach = float(stdtrit(len(values) - 1, _UPPER) * values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, mean - reach, mean + reach)


def share_of(hits: int, tries: int) -> Estimate:
    """With Wilson's interval, which stays honest at 0 and at 100%."""
    if not tries:
        return Estimate(math.nan, math.nan, math.nan)
    z = NormalDist().inv_cdf(_UPPER)
    middle = (hits + z * z / 2) / (tries + z * z)
    reach = z * math.sqrt(hits * (tries - hits) / tries + z * z / 4) / (tries + z * z)
    share = hits / tries
    return Estimate(share, min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share))


def seeds_to_show(share: float) -> int:
    """The fewest runs whose interval can lie wholly above this share, if every one of them is good."""
    return math.ceil(NormalDist().inv_cdf(_UPPER) ** 2 * share / (1 - share))


class Comparison(NamedTuple):
    """The result of a paired test between rivals."""

    mean_ranks: Floats
    """1 is the best."""
    statistic: float
    p: float
    pairs: dict[tuple[int, int], float]
    """The corrected p-value that two rivals differ, the lower number first."""


def friedman(scores: Floats) -> Comparison:
    """`scores` has a row for each rival and a column for each seed. Lower is better, and infinity ranks last."""
    rivals, seeds = scores.shape
    ranks = np.array([(scores < own).sum(axis=0) + ((scores == own).sum(axis=0) + 1) / 2 for own in scores])
    centred = ranks - (rivals + 1) / 2
    spread = float((centred**2).sum())  # this form allows for ties
    statistic = (rivals - 1) * float((centred.sum(axis=1) ** 2).sum()) / spread if spread else 0.0
    mean_ranks, error = ranks.mean(axis=1), math.sqrt(rivals * (rivals + 1) / (6 * seeds))
    pairs = list(combinations(range(rivals), 2))
    raw = [math.erfc(abs(mean_ranks[a] - mean_ranks[b]) / error / math.sqrt(2)) for a, b in pairs]
    corrected = dict(zip(pairs, finner(np.array(raw)).tolist(), strict=True))
    return Comparison(mean_ranks, statistic, float(chdtrc(rivals - 1, statistic)), corrected)


def finner(p_values: Floats) -> Floats:
    order = np.argsort(p_values)
    with np.errstate(divide="ignore"):
        stepped = -np.expm1(np.log1p(-p_values[order]) * len(order) / np.arange(1, len(order) + 1))
    corrected = np.empty_like(stepped)
    corrected[order] = np.maximum.accumulate(stepped)
    return corrected
