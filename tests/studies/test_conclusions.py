"""What a sweep concludes, and what it must not."""

import csv
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tomli_w
from flying import swarmrig_cli
from scipy import stats

from swarmrig import BadInput, load_scenario, sweep
from swarmrig.study.design import design
from swarmrig.study.findings import cautions, headline
from swarmrig.study.paired import holm, paired_tests, seeds_to_settle, sign_test
from swarmrig.study.report.figures import mean_in_words
from swarmrig.study.results import Results
from swarmrig.study.sweep import plan_study

pytestmark = pytest.mark.usefixtures("lasting_workers")

RIVALS = ["hybrid", "cbba", "greedy"]


@cache
def design_of(rivals, settings):
    losses = {"radio.loss": [n / 10 for n in range(settings)]} if settings > 1 else {}
    return design(load_scenario(), losses | {"strategy": RIVALS[:rivals]}, range(1))


def results_of(*rows, settings=1, rank_by=None):
    """A list for each setting and rival: of ticks, None for a timeout, or a row's figures."""
    plan = replace(design_of(len(rows) // settings, settings), seeds=range(len(rows[0])), rank_by=rank_by)
    runs = (
        (number, seed, {"outcome": "complete" if run else "timeout"} | (run if type(run) is dict else {"ticks": run}))
        for number, own in enumerate(rows)
        for seed, run in enumerate(own)
    )
    return Results(plan, runs)


def told(results):
    return " ".join(headline(results, paired_tests(results)))


def test_the_sign_test_is_scipys_exact_one_and_holm_follows_its_formula():
    assert sign_test(4, 0) == 0.125
    for wins, losses in [(8, 0), (3, 3), (21, 9), (1, 0), (450, 550)]:
        assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert holm([0.04, 0.01, 0.011, 0.9]) == pytest.approx([0.08, 0.04, 0.04, 0.9])


def test_a_pairs_p_value_does_not_depend_on_who_else_flies():
    hybrid, cbba, greedy = range(30, 38), range(40, 56, 2), range(60, 68)
    two, three = results_of(hybrid, cbba), results_of(hybrid, cbba, greedy)
    alone, among = paired_tests(two)[""][0], paired_tests(three)[""][0]
    assert (alone.wins, alone.losses, alone.p, among.p, among.p_holm) == (8, 0, 2 / 256, 2 / 256, 6 / 256)
    assert alone.difference[1:] == pytest.approx(stats.ttest_rel(hybrid, cbba).confidence_interval())
    assert "strategy = hybrid beats every rival" in told(three)


@pytest.mark.parametrize("seeds", [4, 8, 30])
def test_identical_strategies_name_a_winner_in_at_most_one_study_of_twenty(seeds):
    """Each world has its own difficulty, ticks tie, and some runs time out."""
    rng, named = np.random.default_rng(seeds), 0
    for study in range(1000):
        rivals, settings = [(2, 1), (3, 1), (2, 4)][study % 3]
        ticks = rng.poisson(rng.uniform(20, 60, seeds), (rivals * settings, seeds))
        rows = np.where(rng.random(ticks.shape) < 0.05, None, ticks).tolist()
        named += "beats every rival" in told(results_of(*rows, settings=settings))
    assert named <= 50


def test_a_close_call_says_how_many_seeds_would_settle_it():
    results = results_of([1] * 4, [2] * 4)
    seeds = seeds_to_settle(paired_tests(results)[""][0], 1)
    assert f"about {seeds} seeds" in told(results) and "fewer than 6 seeds" in told(results)
    assert sum(stats.binom.pmf(n, seeds, 5 / 6) for n in range(seeds + 1) if sign_test(n, seeds - n) < 0.05) >= 0.8


@pytest.mark.parametrize(
    ("odd_one", "caveat"),
    [
        (None, "completes fewer runs"),
        (500, "mean ticks of hybrid is worse"),
        ({"ticks": 9, "vehicles_lost": 1}, "loses"),
    ],
)
def test_a_winner_of_most_seeds_is_not_named_without_its_faults(odd_one, caveat):
    text = told(results_of([10] * 11 + [odd_one], [11] * 12))
    assert "hybrid beats every rival" in text and caveat in text.partition("But")[2]


def test_a_rival_that_lacks_the_figure_does_not_lose_by_it():
    results = results_of([{"delay": 1}] * 9, [{"delay": None}] * 9, rank_by="delay")
    assert "no seed gives both" in told(results)


def test_one_run_flown_many_times_is_one_case():
    results = results_of([{"ticks": 1, "digest": "a"}] * 30, [{"ticks": 2, "digest": "b"}] * 30)
    assert paired_tests(results)[""][0].p == 1
    assert "one case, not 30" in cautions(results)[0]


def test_a_mean_says_how_many_runs_and_cases_are_in_it():
    results = results_of([{"delay": 2, "delay_count": 20}, {"delay": None, "delay_count": 0}, None])
    assert mean_in_words(results, "delay", 0) == "2 (1 run, of 10.0 cases a run)"


def test_a_grid_flies_round_an_impossible_cell_and_writes_what_a_paper_needs(small, tmp_path):
    (tmp_path / "s.toml").write_text(tomli_w.dumps(small() | {"params": {"bundle_size": 2}}))
    options = "--vary strategy=greedy,cbba --vary radio.loss=0.2,0.9 --vary radio.burst_ticks=none,3 --seeds 2"
    done = swarmrig_cli("sweep", "s.toml", *options.split(), "--out=out", "--workers=1", "--json", cwd=tmp_path)
    answer, out = json.loads(done.stdout), tmp_path / "out"
    assert (done.returncode, answer["runs"], len(answer["refused"])) == (0, 12, 2)
    assert "lowest ticks" in answer["finding"][0]
    tests = list(csv.DictReader((out / "tests.csv").read_text().splitlines()))
    assert [(row["first"], row["second"]) for row in tests] == [("greedy", "cbba")] * 3
    assert tests[0].keys() >= {"wins", "losses", "difference", "low", "high", "p", "p_holm", "radio.loss"}
    flown = [int(row["ticks"]) for row in csv.DictReader((out / "results.csv").read_text().splitlines())]
    assert float(next(csv.DictReader((out / "figures/ticks.csv").read_text().splitlines()))["mean"]) == np.mean(
        flown[:2]
    )
    assert (out / "figures/ticks.pdf").read_bytes().startswith(b"%PDF") and (out / "figures/ticks.svg").exists()
    report = (out / "report.html").read_text()
    assert all(text in report for text in ("BidRelay", "ListeningStation", "could not be flown", "less areas visited"))


def test_a_parameter_that_no_agent_reads_is_refused_and_one_with_no_effect_is_told(small, caplog):
    with pytest.raises(BadInput, match=r"params\.hwo was varied, but no agent read it in any run; did you mean how"):
        sweep(small("Breaking", how="not"), {"params.hwo": [1, 2]}, seeds=1, workers=1)
    sweep(small("Breaking"), {"params.how": ["not", "never"]}, seeds=1, workers=1)
    assert "params.how changes no digest" in caplog.text


def test_a_winner_is_not_named_without_its_collisions():
    text = told(results_of([{"ticks": 1, "collisions": 2}] * 8, [{"ticks": 2, "collisions": 0}] * 8))
    assert "But hybrid has more collisions than cbba: 16 against 0" in text


def test_two_equal_leaders_are_still_said_to_beat_the_third():
    assert "hybrid does beat greedy" in told(results_of([1] * 9, [1] * 9, [2] * 9))


def test_a_study_says_how_many_runs_had_ended_before_their_fault():
    plan = design(load_scenario(faults=["kill:uav1@10"]), {"faults.1.at": [5, 20]}, range(3))
    runs = [(n, seed, {"outcome": "complete", "ticks": 19 + seed}) for n in range(2) for seed in range(3)]
    assert cautions(Results(plan, runs)) == [
        "Fault 1 (kill) never struck in 1 of its 6 runs, as they had ended before it."
    ]


def test_naming_the_missions_own_figure_keeps_its_direction(tmp_path):
    code = "from swarmrig import MissionRules\nclass Own(MissionRules):\n    rank_by = '-found'\n"
    (tmp_path / "own.py").write_text(code)
    scenario = {"mission": f"{tmp_path / 'own.py'}:Own", "strategy": "greedy"}
    ranked = [plan_study(scenario, {"seeds": 1, "rank_by": name}).rank_by for name in (None, "found", "ticks")]
    assert ranked == ["-found", "-found", "ticks"]


@pytest.mark.parametrize("table", ["", "Seeker."])
def test_a_watcher_may_read_a_parameter_and_hides_no_misspelt_one(small, tmp_path, table):
    (tmp_path / "w.py").write_text(
        "from swarmrig import Watcher\n"
        "class Own(Watcher):\n"
        "    def start(self, setup):\n"
        "        self.near = setup.scenario.params.get('Seeker', setup.scenario.params).get('near_m', 0)\n"
        "    def figures(self):\n"
        "        return {'near': self.near}\n"
    )
    scenario = small() | {"watchers": [f"{tmp_path / 'w.py'}:Own"]}
    assert [row["near"] for row in sweep(scenario, {f"params.{table}near_m": [1, 2]}, seeds=1, workers=1)] == [1, 2]
    with pytest.raises(BadInput, match="did you mean near_m"):
        sweep(scenario, {f"params.{table}neer_m": [1, 2]}, seeds=1, workers=1)


def test_a_broken_run_excuses_an_unread_parameter_only_if_its_whole_setting_broke():
    plan = design(load_scenario(), {"radio.loss": [0, 0.5]}, range(1, 3))
    good, broken = {"outcome": "complete", "params": {"hwo": False}}, {"outcome": "error", "error": "it raised"}
    runs = [(0, 1, good), (0, 2, good), (1, 1, broken)]
    assert Results(plan, [*runs, (1, 2, good)]).unread_parameters == ["hwo"]
    assert Results(plan, [*runs, (1, 2, broken)]).unread_parameters == []


def test_a_study_in_which_every_run_broke_ranks_nothing():
    plan = design(load_scenario(), {"radio.loss": [0, 0.5]}, range(1, 2))
    results = Results(plan, [(number, 1, {"outcome": "error", "error": "it raised"}) for number in (0, 1)])
    assert headline(results, paired_tests(results)) == []
