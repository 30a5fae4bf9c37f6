import json

import pytest
import tomli_w
from flying import swarmrig_cli

from swarmrig import BadInput, load_scenario, prepare
from swarmrig.study.limit import limit

pytestmark = pytest.mark.usefixtures("lasting_workers")


def search(scenario, require="completion >= 0.9", **keys):
    return limit(scenario, **{"key": "params.x", "require": require, "low": 0, "high": 1, "seeds": 3} | keys)


def patchy(small, **params):
    return small("Patchy", areas=prepare(load_scenario(small())).mission.areas, **params)


def test_the_command_finds_a_threshold_that_the_agent_has_by_construction(small, tmp_path):
    (tmp_path / "s.toml").write_text(tomli_w.dumps(small("Threshold", works=[[0, 0.617]])))
    options = "--key params.x --from 0 --to 1 --seeds 4 --out found --json --require completion>=90%"
    answer = json.loads(swarmrig_cli("limit", "s.toml", *options.split(), cwd=tmp_path).stdout)
    assert (answer["holds_at"], answer["fails_at"], answer["interval"]) == (0.61, 0.62, [0.61, 0.62])
    assert "holds up to params.x = 0.61" in (tmp_path / "found" / "report.html").read_text()


def test_a_whole_number_that_must_be_high_enough_is_found(small):
    answer = search(small("Threshold", x=1, works=[[37, 99]]), high=99)
    assert (answer.holds_at, answer.fails_at) == (37, 36)


def test_the_interval_of_a_noisy_metric_is_as_wide_as_its_noise(small):
    """Two vehicles' sum has a deviation of 0.14, so over 30 seeds x is known to about 0.025 either way."""
    low, high = search(small("Threshold", works=[[0, 1]]), "noisy <= 0.8", seeds=30).interval
    assert low < 0.4 < high
    assert 0.03 <= high - low <= 0.1


@pytest.mark.parametrize(
    ("works", "finding"),
    [([[0, 1]], "always holds"), ([], "never holds"), ([[0, 0.3], [0.7, 1]], "not monotonic")],
)
def test_it_says_when_there_is_no_single_limit(small, works, finding):
    answer = search(small("Threshold", works=works))
    assert (answer.finding, answer.value) == (finding, None)
    assert "no single limit" in str(answer)


def test_a_sure_failure_is_never_outvoted_by_noisy_ones(small):
    """Up to 0.4 it fails on one seed of three, and from 0.95 on all."""
    answer = search(patchy(small))
    assert [point["holds"] for point in answer.points] == [False] * 4 + [True] * 4 + [False]
    assert (answer.finding, answer.value) == ("too noisy", None)


def test_losses_that_the_bursts_cannot_add_up_to_are_passed_over(small):
    keys = {"key": "Radio.Loss", "low": None, "high": None, "overrides": {"radio.burst_ticks": 5}}
    answer = search(small(), **keys)
    assert answer.finding == "always holds"
    assert "3 good runs of 3 still leave room for 56.1% of bad ones; showing it takes 35 seeds" in str(answer)
    assert "0.88 could not be flown: the scenario: radio.burst_ticks is 5" in str(answer)


def test_the_search_closes_in_on_refused_values_from_both_sides(small):
    answer = search(small("Threshold", works=[[0, 0.7]], refuses=[0.615, 0.835]))
    assert (answer.holds_at, answer.fails_at) == (0.61, 0.84)
    assert (min(answer.refused), max(answer.refused)) == (0.62, 0.83)


def test_a_scenario_that_is_refused_at_every_value_is_bad_input(small):
    with pytest.raises(BadInput, match="x is out of bounds"):
        search(small("Threshold", works=[], refuses=[0, 1]))


def test_a_metric_may_be_named_like_a_field_of_the_answer(small):
    last = search(small("Reporting"), "value <= 1").points[-1]
    assert (last["value"], last["mean(value)"]) == (1, 2)


def test_a_run_whose_process_died_breaks_a_requirement_on_a_figure_that_it_lacks(small):
    answer = search(patchy(small, dies=True), "areas_visited >= 0", high=0.9, step=0.1)
    assert (answer.holds_at, answer.fails_at) == (0.5, 0.4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"require": "cots < 3"}, "did you mean cost"),
        ({"key": "radio.lose", "low": None}, "did you mean loss"),
        ({"key": "params.cbba.bundle_sise", "overrides": {"strategy": "cbba"}}, "did you mean bundle_size"),
        ({}, "no agent read it"),
        ({"overrides": {"seed": 7}}, "--first-seed"),
        ({"low": None}, "--from and --to"),
        ({"low": 2}, "less than --to"),
        ({"key": "radio.loss", "high": 2}, "share from 0 to 1"),
    ],
)
def test_bad_input_is_named_and_leaves_no_folder(small, tmp_path, keys, message):
    with pytest.raises(BadInput, match=message):
        search(small(), **keys, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_misspelt_requirement_is_refused_before_the_search(small):
    with pytest.raises(BadInput, match="no run has a figure latency"):
        search(small(), "latency < 3", progress=lambda *_: pytest.fail("the search began"))


@pytest.mark.parametrize("require", ["areas_visited >= 95%", "vehicles_lost <= 20%", "distance >= 50%"])
def test_a_percentage_of_what_is_no_share_is_refused(small, require):
    with pytest.raises(BadInput, match="is no share"):
        search(small("Threshold", works=[[0, 1]]), require, seeds=1, workers=1)


def test_a_requirement_that_is_met_by_giving_up_says_so(small):
    answer = search(small("Threshold", works=[[0, 0.9]]), "vehicles_lost == 0", seeds=2, workers=1)
    assert answer.finding == "always holds"
    assert "At 1 it holds although 2 runs did not complete" in str(answer)
