import json
import shlex
from statistics import fmean

import numpy as np
import pytest
from flying import swarmrig_cli

import swarmrig
from swarmrig import HEADINGS, BadInput, Observation
from swarmrig.navigation.grid import after
from swarmrig.study.training import fly_with_oracle, practice, team_q, train_feature_q, train_team_q
from swarmrig.study.training.feature_q import tables_of
from swarmrig.study.training.q_kernel import describe_state
from swarmrig.vehicle.survey import team_features
from swarmrig.vehicle.survey.feature_q import FeatureQ
from swarmrig.vehicle.survey.weights import shipped

TINY = {"world.size": [12, 12], "world.areas": 5, "world.no_fly": 6, "fleet.vehicles": 2}


def setup_of(**overrides):
    return swarmrig.prepare(swarmrig.load_scenario("standard", overrides))


def mean_cost(**overrides):
    return fmean(fly_with_oracle(setup_of(seed=seed, **overrides)).cost for seed in range(1, 5))


def test_the_command_in_the_shipped_feature_q_weights_remakes_them(tmp_path):
    stored = shipped("feature-q")
    made = swarmrig_cli(*shlex.split(stored["command"])[1:], "--json", cwd=tmp_path)
    assert json.loads(made.stdout)["learners"] == [pytest.approx(each, abs=1e-5) for each in stored["learners"]]
    again = swarmrig_cli("train", "feature-q", cwd=tmp_path)
    assert (again.returncode, "exists already" in again.stderr) == (2, True)
    own = {"strategy": "feature-q", "params.weights": str(tmp_path / "feature-q.toml")}
    assert swarmrig.run("standard", own).digest == swarmrig.run("standard", {"strategy": "feature-q"}).digest


def test_the_trainer_sees_the_features_that_the_vehicle_sees():
    setup = setup_of(**TINY)
    tables, mission, agent, row = tables_of(setup), setup.mission, FeatureQ(setup.briefing("uav1")), np.zeros(5)
    for start in setup.starts.values():
        for move in mission.airspace.safe_moves(start, "fixed-wing"):
            state = 8 * mission.airspace.index(after(start.cell, move)) + HEADINGS.index(move)
            describe_state(state, tables.to_areas, tables.to_no_fly, np.ones(5, bool), False, row)
            assert agent.features(Observation(1, *start, (), (), False), move, mission.areas) == pytest.approx(row)


def test_learnt_weights_fly_far_better_than_none():
    learnt, untaught = (train_feature_q(overrides=TINY, steps=20_000, learning_rate=rate) for rate in (0.1, 0))
    costs = [mean_cost(strategy="feature-q", **TINY, **{"params.weights": each}) for each in (learnt, untaught)]
    assert costs[0] < costs[1] / 2


def test_the_oracle_needs_no_radio():
    assert mean_cost(strategy="greedy", **{"radio.loss": 1}) == mean_cost(strategy="greedy", **{"radio.loss": 0})


def test_team_q_learns_from_blank_weights_to_fly_far_sooner():
    world = {"world.size": [16, 16], "world.areas": 12, "world.no_fly": 0, "fleet.vehicles": 2, "fleet.motion": "rotor"}
    learnt = train_team_q(overrides=world, rounds=3, missions=30)
    assert learnt["learners"][0]["detour"] < 0
    assert max(map(abs, learnt["learners"][0].values())) < 5  # in ticks; a short training must not diverge

    def ticks(weights):
        keys = {**world, "strategy": "team-q", "params.weights": weights}
        return fmean(swarmrig.run("standard", {**keys, "seed": seed}).ticks for seed in range(1, 9))

    assert ticks(learnt) < 0.9 * ticks({**learnt, "learners": [{}]})


def test_features_that_a_long_training_never_sees_do_not_make_it_diverge():
    width = len(team_features.FEATURES) + practice.STATE_FIGURES
    row = np.eye(width)[-1:]
    weights = team_q._learn(np.ones(width), [practice.Choice(row, 0, -30.0, True)] * 30_000)
    assert weights[-1] == pytest.approx(-30, abs=0.1) and np.abs(weights[: len(team_features.FEATURES)]).max() < 0.1


def test_team_q_training_gives_the_same_weights_on_workers():
    here, there = (train_team_q(overrides=TINY, rounds=1, missions=3, workers=workers) for workers in (1, 2))
    assert here == there


def test_weights_for_the_features_of_format_1_still_steer():
    def flown(**learner):
        weights = {"format": 1, "strategy": "team-q", "learners": [{"hold": -3.0, **learner}]}
        return swarmrig.run("standard", {"strategy": "team-q", "params.weights": weights})

    near, far = flown(distance=-1.0, foreign=-2.0), flown(distance=1.0)
    assert near.outcome == "complete"
    assert near.ticks < 0.7 * far.ticks


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "reads formats 1 and 2, not 3"),
        ({"strategy": "feature-q"}, "these are for feature-q"),
        ({"learners": []}, "one or more"),
        ({"learners": [{"distanse": -1}]}, "did you mean distance"),
        ({"learners": [{"distance": "far"}]}, "a finite number"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(change, message):
    with pytest.raises(BadInput, match=message):
        swarmrig.run("standard", {"strategy": "team-q", "params.weights": {**shipped("team-q"), **change}})
