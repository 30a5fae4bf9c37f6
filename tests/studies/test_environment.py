import pickle
import runpy

import numpy as np
import pytest
import supersuit
from flying import ROOT
from pettingzoo.test import parallel_api_test, parallel_seed_test

import swarmrig
from swarmrig import SwarmEnv
from swarmrig.api.agent import Silent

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


@pytest.mark.filterwarnings("error::UserWarning")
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
    assert total == pytest.approx(26 - 0.1 * (3 + 4 * flown.ticks))


def test_a_lost_vehicle_is_terminated_and_the_rest_are_truncated_when_time_runs_out():
    _, endings, summary = rollout(SwarmEnv("standard", {"max_ticks": 12, "faults": FAULTS}), 1, lambda _: 8)
    assert endings == {"uav1": (True, False)} | dict.fromkeys(["uav2", "uav3", "uav4", "uav5"], (False, True))
    assert summary.outcome == "timeout"
    assert rollout(SwarmEnv("standard", {"fleet.endurance_ticks": 3}), 1, lambda _: 8)[2].outcome == "lost"


def test_an_idle_fleet_earns_less_than_one_that_works_and_the_distance_objective_pays_the_cost():
    env, weights = SwarmEnv("standard", {"max_ticks": 100}), np.array([-0.1, -1.0, -0.01, 1.0, -1.0])
    best_action = runpy.run_path(EXAMPLE)["best_action"]
    assert rollout(env, 1, lambda _: 8)[0] < rollout(env, 1, lambda seen: best_action(weights, seen))[0] - 26
    total, _, summary = rollout(SwarmEnv("standard", {"objective": "distance", "max_ticks": 9}), 1, lambda _: 0)
    assert total == pytest.approx(-summary.cost)


def test_later_worlds_follow_from_the_seed_and_are_none_that_a_study_or_another_copy_flies():
    def worlds(seed):
        env = SwarmEnv()
        return [env.reset(seed=given)[1]["uav1"]["seed"] for given in (seed, None, None)]

    first, second, unseeded = worlds(1), worlds(2), [*worlds(None), *worlds(None)]
    assert first == worlds(1) and (first[0], second[0]) == (1, 2)
    later = {*first[1:], *second[1:], *unseeded}
    assert len(later) == 10 and min(later) > 2**62 + 10**7


def test_a_pickled_episode_goes_on_as_the_original_does():
    env = SwarmEnv(faults=["kill:uav1@3"], continuous=True, render_mode="rgb_array")
    env.reset(seed=5)
    start = env.state()
    for _ in range(5):
        env.step(dict.fromkeys(env.agents, (1.0, 0.0)))
    twin = pickle.loads(pickle.dumps(env))
    for each in (env, twin):
        each.step(dict.fromkeys(each.agents, (0.0, 1.0)))
    assert twin.agents == ["uav2", "uav3", "uav4", "uav5"]
    assert twin.simulation.summary().digest == env.simulation.summary().digest
    assert env.state_space.contains(start) and (twin.state() == env.state()).all() and (start != env.state()).any()
    assert start[25:].reshape(2, -1).sum(axis=1).tolist() == [
        50,
        26 - swarmrig.run({"seed": 5, "max_ticks": 1}, agent=Silent).areas_visited,
    ]
    assert env.render().shape == (468, 468, 3) and len(np.unique(env.render().reshape(-1, 3), axis=0)) == 5


def test_a_continuous_action_flies_in_its_direction():
    env = SwarmEnv({"fleet": {"vehicles": [[5, 5, "N"]], "motion": "rotor"}, "world": {"no_fly": 0}}, continuous=True)
    env.reset(seed=1)
    for action in ([0.9, 0.8], [0.1, 0.0], [-3, 0.2]):
        env.step({"uav1": np.array(action)})
    assert env.simulation.world.fleet[0].cell == (5, 6)
    with pytest.raises(swarmrig.BadInput, match="east and north"):
        env.step({"uav1": [np.nan, 0]})


def test_off_the_grid_a_continuous_action_is_a_share_of_the_cruising_speed():
    fleet = {"vehicles": [[5, 5, "N"]], "airframe": "quadcopter", "level_m": 10}
    env = SwarmEnv({"fleet": fleet, "world": {"no_fly": 0}}, continuous=True)
    env.reset(seed=1)
    track = []
    for _ in range(20):
        env.step({"uav1": np.array([0.3, 0.4], np.float32)})
        track.append(env.simulation.world.fleet[0].position_m)
    assert np.subtract(track[-1], track[-2]) == pytest.approx((3, 4, 0), abs=0.05)


def test_supersuits_usual_wrappers_take_it():
    env = SwarmEnv("standard", {"max_ticks": 6}, faults=["kill:uav1@3"], mask_in_info=True)
    for wrap in (
        supersuit.normalize_obs_v0,
        supersuit.flatten_v0,
        supersuit.pad_observations_v0,
        supersuit.black_death_v3,
    ):
        env = wrap(env)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(supersuit.frame_stack_v2(env, 2)), 2)
    first, _ = envs.reset(seed=1)
    for _ in range(8):
        observations, *_ = envs.step(np.full(10, 8))
    assert observations.shape == (10, 90) and (first[:5] != first[5:]).any()
