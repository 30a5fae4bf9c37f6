import json
import shutil
from collections import Counter

import pytest
from flying import ROOT, scripted, swarmrig_cli

from swarmrig import Agent, BadInput, Decision, load_scenario, prepare, run
from swarmrig.api.faults import Fault
from swarmrig.scenario.fault_table import KINDS
from swarmrig.study.hunt import hunt
from swarmrig.study.hunting.cases import failure_of
from swarmrig.study.hunting.fairness import Baseline, Fairness
from swarmrig.study.hunting.schedules import draw_schedule
from swarmrig.study.requirement import Requirement

pytestmark = pytest.mark.usefixtures("lasting_workers")

CURES = {
    "one_ack": ("self.acknowledged |= set(received)", "self.acknowledged = set(received)"),
    "dead_teammate": (
        "(goal, _tick) in self.claims.items()",
        "(goal, t) in self.claims.items() if observation.tick - t < 10",
    ),
    "old_message": ("self.claims[name] = goal, now", "self.claims[name] = goal, tick"),
}


@pytest.mark.parametrize("name", CURES)
def test_each_planted_flaw_is_found_shrunk_and_fails_alike_as_processes_until_it_is_cured(name, tmp_path):
    shutil.copytree(ROOT / "examples" / "flawed", tmp_path / "flawed")
    hunted = swarmrig_cli(
        "hunt", f"flawed/{name}.toml", "--out", "cases/found.toml", "--workers=1", "--json", cwd=tmp_path
    )
    found = json.loads(hunted.stdout)
    assert (hunted.returncode, found["repeats"]) == (1, True)
    assert 1 <= len(found["faults"]) <= 2
    assert str(tmp_path) not in (tmp_path / found["file"]).read_text()

    flown = swarmrig_cli("run", found["file"], "--mode", "lockstep", "--no-record", "--json", cwd=tmp_path)
    assert (flown.returncode, json.loads(flown.stdout)["digest"]) == (1, found["row"]["digest"])

    agent = tmp_path / "flawed" / f"{name}.py"
    agent.write_text(agent.read_text().replace(*CURES[name]))
    assert run(tmp_path / found["file"]).outcome == "complete"


def test_a_sound_agent_passes_and_nothing_is_written(tmp_path):
    done = swarmrig_cli("hunt", "--set", "strategy=greedy", "--cases", 10, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert done.stdout.startswith("No failure in 10 cases")
    assert "fewer than 27.8% of such cases could have been missed" in done.stdout


def test_the_same_case_is_found_on_any_number_of_workers_and_a_requirement_can_break_it(small):
    one, two = (hunt(small(), require="ticks <= 14", kinds=["freeze"], workers=count) for count in (1, 2))
    assert one.scenario == two.scenario
    assert "breaks ticks <= 14" in one.failure
    assert (one.row["ticks"], {fault.kind for fault in one.scenario.faults}) == (15, {"freeze"})


def test_a_crash_of_the_process_is_a_failure_that_needs_no_fault(small):
    found = hunt(small("Breaking", how="exit"), workers=1)
    assert "exited with status 7" in found.failure
    assert found.scenario.faults == ()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"require": "violations == 0"}, "no run has a figure violations"),
        ({"require": "completion >= 90%"}, "about many runs"),
        ({"require": "p90(ticks) < 9"}, "about many runs"),
        ({"out": f"{__file__}/found.toml"}, "cannot make this file"),
        ({"overrides": {"seed": 7}}, "--first-seed"),
    ],
)
def test_bad_input_is_refused_before_the_search(small, keys, message):
    with pytest.raises(BadInput, match=message):
        hunt(small(), **keys, workers=1, progress=lambda *_: pytest.fail("the search began"))


def test_ctrl_c_while_shrinking_keeps_a_case_that_fails(small, tmp_path):
    def interrupt(stage, *_):
        if stage == "shrinking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        hunt(small(), require="ticks <= 14", kinds=["freeze"], workers=1, out=tmp_path, progress=interrupt)
    assert stop.value.result.is_minimal is False
    assert "format = 2" in (tmp_path / "failure.toml").read_text()
    assert run(tmp_path / "failure.toml").ticks == stop.value.result.row["ticks"] > 14


def test_a_cluster_finds_the_same_case(small):
    distributed = pytest.importorskip("distributed")
    from swarmrig.study.workers.cluster import _POOLS

    local = {"processes": False, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    keys = {"require": "ticks <= 14", "kinds": ["freeze"]}
    with distributed.LocalCluster(n_workers=1, protocol="tcp", **local) as cluster:
        there = hunt(small(), **keys, cluster=cluster.scheduler_address)
        _POOLS[cluster.workers[0].id].__exit__()
    assert there.scenario == hunt(small(), **keys, workers=1).scenario


def test_an_earlier_result_is_not_overwritten(small, tmp_path):
    (tmp_path / "case.toml").touch()
    with pytest.raises(BadInput, match="exists"):
        hunt(small(), out=tmp_path / "case.toml")


def fairness_of(scenario="standard", **keys):
    return Fairness(
        prepare(load_scenario(scenario, {key.replace("__", "."): v for key, v in keys.items()})), Baseline(50, True)
    )


def test_every_kind_is_drawn_and_a_vehicle_is_always_left():
    drawn = Counter()
    for seed in range(120):
        faults = draw_schedule(fairness_of(seed=seed, fleet__vehicles=2), list(KINDS), 12)
        drawn.update(fault.kind for fault in faults)
        stopped = {f.node for f in faults if f.kind == "freeze" and f.until is None}
        for kill in (f for f in faults if f.kind == "kill" and f.until is None):
            if not any(f.kind == "restart" and f.node == kill.node and f.at > kill.at for f in faults):
                stopped.add(kill.node)
        assert not {"uav1", "uav2"} <= stopped
    assert drawn.keys() == KINDS.keys() - {"jam", "wind"}  # which need a radio with power, and real airframes


NEW_AREA = Fault("new_area", 5, cell=(-1, -1))
WALLED = {"world__areas": [[0, 0], [9, 0]], "world__no_fly": [[5, y] for y in range(10)], "world__size": [10, 10]}
WALLED |= {"world__margin": 0, "fleet__motion": "rotor", "fleet__vehicles": [[1, 1, "N"], [8, 8, "N"]]}


@pytest.mark.parametrize(
    ("keys", "others", "fault"),
    [
        ({"complete_when": "reported"}, [], Fault("kill", 3, node="ground")),
        ({"complete_when": "reported"}, [], Fault("broker", 3)),
        ({}, [NEW_AREA], Fault("mute", 3, node="ground")),
        ({"fleet__return_home": True}, [], Fault("freeze", 3, node="uav1")),
        ({"fleet__endurance_ticks": 70}, [], Fault("kill", 3, node="uav1")),
        (WALLED, [], Fault("kill", 3, node="uav1")),
        ({"scenario": "hexagon"}, [], Fault("deaf", 3, node="uav1")),
    ],
)
def test_a_lasting_fault_that_could_make_the_mission_impossible_is_allowed_only_if_it_ends(keys, others, fault):
    fairness = fairness_of(**keys)
    assert not fairness.allows([*others, fault])
    assert fairness.allows([*others, Fault(fault.kind, fault.at, 10, fault.node)])


def test_faults_that_use_up_max_ticks_get_more_of_it():
    assert fairness_of(max_ticks=60).deadline([Fault("freeze", 1, 100, "uav1")]) > 150


def test_a_collision_fails_unless_a_fix_drifted_and_two_leaders_fail_once_they_have_had_time():
    class Quarrelsome(Agent):
        def step(self, observation, inbox):
            return Decision(leader=self.briefing.name)

    def kind(agent, *faults):
        fleet = {"vehicles": [[x, 0, "N"] for x in range(3)], "motion": "rotor"}
        summary = run({"max_ticks": 100, "fleet": fleet, "formation": {}}, agent=agent, faults=faults)
        return failure_of(summary, Requirement([])).kind

    assert kind(scripted(uav1="E")) == "vehicles collided"
    assert kind(scripted(uav1="E"), "drift:uav1@1-2") == "timeout"
    assert kind(Quarrelsome, "partition@1-60", "duplicate@99-100,probability=0") == "more than one leader"
    assert kind(Quarrelsome, "partition@1-90") == "timeout"


def test_a_lasting_fault_of_the_scenarios_own_does_not_stop_more_being_added(small):
    scenario = small() | {"faults": [{"kind": "drift", "node": "uav1", "at": 1}]}
    assert hunt(scenario, cases=3, kinds=["mute"], workers=1).faults_drawn.keys() == {"mute"}


def test_a_hunt_that_could_add_no_fault_does_not_pass(small):
    with pytest.raises(BadInput, match="nothing was tried"):
        hunt(small(), kinds=["new_area"], workers=1)


def own_mission(tmp_path, outcome, **keys):
    code = f"""
from swarmrig import Agent, Decision, MissionRules

class Own(MissionRules):
    areas = no_fly = work = 0

    def update(self):
        self.work += len(self.world.flying)

    def outcome(self):
        return "complete" if {outcome} else None

class Idle(Agent):
    def step(self, observation, inbox):
        return Decision()
"""
    (file := tmp_path / "own.py").write_text(code)
    return {"mission": f"{file}:Own", "strategy": f"{file}:Idle", "fleet": {"vehicles": 2}} | keys


def test_a_users_mission_that_ends_when_its_work_is_done_gets_time_for_its_faults(tmp_path):
    found = hunt(own_mission(tmp_path, "self.work >= 20", max_ticks=10), cases=8, kinds=["kill"], workers=1)
    assert found.failure is None and found.faults_drawn["kill"]


def test_a_fault_that_is_due_after_its_run_has_ended_is_not_counted_as_tried(tmp_path):
    scenario = own_mission(tmp_path, "self.world.tick == 1")
    setups = [prepare(load_scenario(scenario, {"seed": seed})) for seed in range(1, 9)]
    due = [fault.at for each in setups for fault in draw_schedule(Fairness(each, Baseline(1, True)), ["mute"], 6)]
    assert 0 < hunt(scenario, cases=8, kinds=["mute"], workers=1).faults_drawn["mute"] == due.count(1) < len(due)


def test_a_hunt_refuses_a_percentage_of_what_is_no_share(small):
    with pytest.raises(BadInput, match="ticks is no share"):
        hunt(small(), cases=1, require="ticks >= 50%", workers=1)
