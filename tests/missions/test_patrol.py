import pytest
from flying import ROOT, swarmrig_cli
from pettingzoo.test import parallel_api_test

import swarmrig

pytestmark = pytest.mark.usefixtures("lasting_workers")

PATROL = ROOT / "examples" / "patrol.toml"
SHORT = {"max_ticks": 100}


def test_a_patrol_outlasts_its_batteries_and_beats_a_fleet_that_stays_at_home():
    flown, idle = swarmrig.run(PATROL), swarmrig.run(PATROL, {"strategy": "swarmrig.api.agent:Silent"})
    assert (flown.outcome, flown.ticks, idle.worst_age) == ("complete", 300, 300)
    assert flown.mean_age < idle.mean_age / 5 and flown.worst_age < 100


def test_it_gives_one_digest_and_replays_and_is_drawn(tmp_path):
    summary = swarmrig.run(PATROL, SHORT, faults=["kill:uav2@20-30"], mode="lockstep", out=tmp_path / "run")
    assert summary.digest == swarmrig.run(PATROL, SHORT, faults=["kill:uav2@20-30"]).digest
    assert summary.digest == swarmrig.run(tmp_path / "run" / "scenario.toml").digest
    assert "in all of its 90 steps" in swarmrig_cli("replay", tmp_path / "run", "--node", "uav2").stdout
    assert swarmrig_cli("export", tmp_path / "run", "--out", tmp_path / "run.png").returncode == 0


def test_it_is_swept_limited_and_hunted(tmp_path):
    rows = swarmrig.sweep(PATROL, {"fleet.vehicles": [1, 4]}, seeds=2, overrides=SHORT, out=tmp_path / "sweep")
    assert rows[0]["mean_age"] > rows[2]["mean_age"] and "mean_age" in (tmp_path / "sweep" / "report.html").read_text()
    found = swarmrig.limit(PATROL, key="fleet.vehicles", high=6, require="mean_age <= 15", seeds=4, overrides=SHORT)
    assert found.holds_at == found.fails_at + 1
    hunted = swarmrig.hunt(
        PATROL, cases=40, kinds=["kill"], require="mean_age <= 16", overrides=SHORT, shrink_seconds=0.5
    )
    assert "mean_age" in hunted.failure and hunted.scenario.faults


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_is_a_pettingzoo_environment_with_the_missions_reward():
    parallel_api_test(env := swarmrig.SwarmEnv(PATROL, SHORT), num_cycles=50)
    env.reset(seed=1)
    assert [env.step({})[1]["uav1"] for _ in range(3)] == [-0.25, -0.5, -0.75]
