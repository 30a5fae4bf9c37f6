import runpy

import numpy as np
import pytest
from flying import ROOT
from pettingzoo.test import parallel_api_test, parallel_seed_test

import swarmrig
from swarmrig import SwarmEnv

EXAMPLE = ROOT / "examples" / "learnt_policy.py"
FAULTS = [
    {"kind": "kill", "node": "uav1", "at": 4},
    {"kind": "kill", "node": "uav2", "at": 3, "until": 9},
    {"kind": "freeze", "node": "uav3", "at": 5, "until": 8},
]


def rollout(env, seed, policy):
    senses, _ = env.reset(seed=seed)
    total, endings = 0.0, {}
    while env.agents:
        assert all(env.observation_space(name).contains(senses[name]) for name in env.agents)
        senses, rewards, terminated, truncated, infos = env.step({name: policy(senses[name]) for name in env.agents})
        total += sum(rewards.values())
        endings |= {name: (terminated[name], truncated[name]) for name in rewards}
    return total, endings, next(iter(infos.values()))["summary"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("faults", [[], FAULTS])
def test_it_passes_pettingzoos_api_and_seed_tests(faults):
    def make():
        return SwarmEnv("standard", {"max_ticks": 30, "faults": faults})

    parallel_api_test(make(), num_cycles=40)
    parallel_seed_test(make, num_cycles=40)


def test_a_policy_flies_the_same_in_the_environment_and_as_real_processes():
    weights, overrides = [-0.1, -1.0, -0.01, 1.0, -1.0], {"faults": FAULTS, "max_ticks": 150}
    best_action = runpy.run_path(EXAMPLE)["best_action"]
    total, _, summary = rollout(SwarmEnv("standard", overrides), 4, lambda seen: best_action(np.array(weights), seen))
    overrides |= {"seed": 4, "strategy": f"{EXAMPLE}:Linear", "params.weights": weights}
    flown = swarmrig.run("standard", overrides, mode="lockstep")
    assert (summary.outcome, summary.digest) == ("complete", flown.digest)
    assert total == pytest.approx(-flown.cost)


def test_a_lost_vehicle_is_terminated_and_the_rest_are_truncated_when_time_runs_out():
    _, endings, summary = rollout(SwarmEnv("standard", {"max_ticks": 12, "faults": FAULTS}), 1, lambda _: 8)
    assert endings == {"uav1": (True, False)} | dict.fromkeys(["uav2", "uav3", "uav4", "uav5"], (False, True))
    assert summary.outcome == "timeout"
    assert rollout(SwarmEnv("standard", {"fleet.endurance_ticks": 3}), 1, lambda _: 8)[2].outcome == "lost"
