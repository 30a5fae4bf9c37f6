import math

import numpy as np
import pytest
from scipy import stats

from swarmrig import BadInput, load_scenario
from swarmrig.study.design import design
from swarmrig.study.paired import paired_tests
from swarmrig.study.requirement import Requirement
from swarmrig.study.results import Results
from swarmrig.study.statistics import finner, friedman, mean_of, share_of


@pytest.mark.parametrize("rivals", [3, 6])
def test_friedman_matches_scipy_with_ties_and_incomplete_runs(rivals):
    scores = np.random.default_rng(rivals).integers(0, 6, (rivals, 25)) + np.arange(rivals)[:, None] // 2.0
    scores[scores > 5] = np.inf
    expected, ours = stats.friedmanchisquare(*scores), friedman(scores)
    assert (ours.statistic, ours.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert ours.mean_ranks == pytest.approx(stats.rankdata(scores, axis=0).mean(axis=1))


def test_pairwise_p_value_is_that_of_the_thesis_table_4_1():
    """With MACS always first, Greedy ahead of Feature-Q in 60 worlds of 100 gives the published 0.157."""
    scores = np.array([[2] * 60 + [3] * 40, [3] * 60 + [2] * 40, [1] * 100], float)
    pairs = friedman(scores).pairs
    assert round(pairs[0, 1], 3) == 0.157
    assert max(pairs[0, 2], pairs[1, 2]) < 1e-15


def test_finner_follows_its_formula_and_never_falls():
    corrected = finner(np.array([0.04, 0.01, 0.011, 1.0]))
    assert corrected == pytest.approx([1 - 0.96 ** (4 / 3), 1 - 0.99**4, 1 - 0.99**4, 1])


def test_intervals_match_scipy():
    values = np.random.default_rng(1).normal(100, 20, 12)
    assert mean_of(np.append(values, np.nan))[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    for hits in (0, 7, 20):
        assert share_of(hits, 20)[1:] == pytest.approx(stats.binomtest(hits, 20).proportion_ci(method="wilson"))


def results_of(*costs):
    """A setting for each list. None is a run that timed out having cost nothing."""
    plan = design(load_scenario(), {"radio.latency_ticks": range(len(costs))}, range(len(costs[0])))
    runs = [
        (number, seed, {"outcome": "timeout" if cost is None else "complete", "cost": cost or 0, "ticks": cost or 0})
        for number, own in enumerate(costs)
        for seed, cost in enumerate(own)
    ]
    return Results(plan, runs)


def test_an_incomplete_run_ranks_last_and_is_in_no_mean():
    results = results_of([None, None, 100], [500, 500, 500], [None] * 3)
    assert [mean.value for mean in results.estimates("cost")][:2] == [100, 500]
    assert math.isnan(results.estimates("cost")[2].value)
    assert paired_tests(results)[""][0][:5] == (0, 1, 1, 2, 0)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("cost <= 1000", False),
        ("cost >= 0", False),
        ("completion >= 75% and cost = 20", True),
        ("completion > 0.75", False),
        ("median(cost) <= 20", True),
        ("p75(cost) < 30", False),
        ("max(cost) < 1e9", False),
        ("completion >= 0 and max(cost) <= 30", True),
    ],
)
def test_an_incomplete_run_never_helps_to_meet_a_requirement(text, holds):
    assert Requirement(text).holds(results_of([10, None, 20, 30]), np.arange(4)[None]).item() == holds


@pytest.mark.parametrize("text", ["cost", "cost <= cheap", "completion >= 95", "sum(cost) < 3", "a < 1 or b < 2", ""])
def test_a_requirement_that_is_unclear_is_refused(text):
    with pytest.raises(BadInput, match="--require"):
        Requirement(text)
