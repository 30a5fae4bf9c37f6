import os
import re
from pathlib import Path

import pytest
from flying import ROOT, fly_logged, swarmrig_cli

import swarmrig
from swarmrig.tuples import made_from

pytestmark = pytest.mark.usefixtures("lasting_workers")

OWN = Path(__file__).with_name("own_code.py")
HIDDEN = {"mission": f"{OWN}:Hidden", "strategy": f"{OWN}:Snoop", "fleet": {"vehicles": 2}}
BEACONS = {"strategy": f"{OWN}:Snoop", "max_ticks": 8, "world": {"areas": []}, "fleet": {"vehicles": 3}}
EVERYTHING = HIDDEN | {"radio": {"model": f"{OWN}:Eastward"}, "watchers": [f"{OWN}:Spread"]}
IN_A_ROW = {"fleet.vehicles": [[0, 5, "N"], [5, 5, "N"], [29, 5, "N"]], "ground.position": [-900, 0]}


@pytest.mark.parametrize("mode", ["inproc", "lockstep", "realtime"])
def test_a_secret_reaches_no_briefing(mode, tmp_path):
    keys = {"params.folder": str(tmp_path), "ground.agent": f"{OWN}:Snoop", "seed": 7654321}
    summary = swarmrig.run(HIDDEN, keys, mode=mode, speed=5 if mode == "realtime" else None)
    assert summary.outcome == "complete"
    for node in ("uav1", "uav2", "ground"):
        told = (tmp_path / node).read_text()
        assert "'sight': 40" in told and ("is_scout" in told) == (node == "uav2")
        assert not re.search(rf"swordfish|\b{summary.target}\b|\b7654321\b", told)


def test_a_mission_a_link_model_and_a_watcher_give_the_same_in_both_modes():
    here, there = (swarmrig.run(EVERYTHING, mode=mode) for mode in ("inproc", "lockstep"))
    assert (here.digest, here.found_in, here.widest_m) == (there.digest, 3, there.widest_m)
    assert here.widest_m > 0


def test_a_mission_can_fail_a_run():
    assert swarmrig.run(HIDDEN, faults=["kill:uav2@2"]).outcome == "failed"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"hidden.sihgt": 3}, "hidden.sihgt is not a key; did you mean sight"),
        ({"hidden.sight": 2.5}, "hidden.sight has 2.5"),
        ({"hiden.sight": 3}, "hiden is not a key"),
        ({"formation.speed": 1}, r"\[formation\] has no effect"),
        ({"mission": f"{OWN}:Snoop"}, "no subclass of swarmrig.MissionRules"),
        ({"mission": "serch"}, "serch is no mission"),
        ({"watchers": [f"{OWN}:Hidden"]}, "no subclass of swarmrig.Watcher"),
        ({"radio.model": "nowhere.py:Model"}, "radio.model: there is no file"),
    ],
)
def test_a_mistake_in_naming_code_or_settings_is_refused(keys, message):
    with pytest.raises(swarmrig.BadInput, match=message):
        swarmrig.run(HIDDEN, keys)


@pytest.mark.parametrize("mode", ["inproc", "lockstep"])
@pytest.mark.parametrize(("how", "told"), [("raise", "KeyError: 'on purpose'"), ("hang", "within 1 s")])
@pytest.mark.parametrize("who", ["mission Faulty", "link model Eastward", "watcher Spread"])
def test_code_that_raises_or_hangs_ends_the_run_as_an_agents_does(who, how, told, mode, tmp_path):
    keys = {
        "mission Faulty": {"mission": f"{OWN}:Faulty", "faulty.how": how},
        "link model Eastward": {"radio.model": f"{OWN}:Eastward", "params.model": how},
        "watcher Spread": {"watchers": [f"{OWN}:Spread"], "params.watcher": how},
    }[who]
    summary = swarmrig.run(BEACONS, keys | {"step_timeout_s": 1}, mode=mode, out=tmp_path)
    assert summary.outcome == "error" and summary.error.startswith(f"the {who} failed in tick 4")
    assert told in summary.error and "in misbehave" in summary.error
    assert swarmrig.load_run(tmp_path).summary.error == summary.error


def test_a_mission_that_cannot_start_leaves_a_recording_and_a_row(tmp_path):
    keys = {"mission": f"{OWN}:Stillborn"}
    assert "on purpose" in swarmrig.run(BEACONS, keys, out=tmp_path).error
    assert swarmrig.load_run(tmp_path).summary.outcome == "error"
    assert [row["outcome"] for row in swarmrig.sweep(BEACONS, seeds=1, overrides=keys)] == ["error"]


def test_a_figure_cannot_hide_one_of_the_rigs():
    summary = swarmrig.run(BEACONS, {"watchers": [f"{OWN}:Spread"], "params.watcher": "clash"})
    assert summary.ticks == 8 and "ticks, a name that is in use" in summary.error


def test_a_link_model_gives_the_chances_and_the_range_bounds_what_it_is_asked():
    keys = {**IN_A_ROW, "radio.model": f"{OWN}:Eastward", "radio.range_m": 200, "params.farthest_m": 200}
    summary, log = fly_logged(BEACONS, overrides=keys | {"max_ticks": 1001, "params.share": 0.3})
    inboxes = [record.arrivals.inboxes() for record in log.records[1:]]
    heard = {(frame.sender, node) for each in inboxes for node, inbox in enumerate(each) for frame in inbox}
    assert heard == {("uav1", 1)} and 255 < summary.frames_delivered < 345
    assert "returned 1.5" in swarmrig.run(BEACONS, keys | {"params.share": 1.5}).error


def test_a_recording_runs_no_code_unless_it_is_trusted(tmp_path):
    swarmrig.run(EVERYTHING, out=tmp_path / "run")
    trace = tmp_path / "ran"
    environment = os.environ | {"OWN_CODE_TRACE": str(trace)}
    for name in ("a.png", "a.gif", "a.html", "a.jsonl", "a.csv"):
        assert swarmrig_cli("export", tmp_path / "run", "--out", tmp_path / name, env=environment).returncode == 0
    assert not trace.exists()
    swarmrig_cli("export", tmp_path / "run", "--out", tmp_path / "b.html", "--trust-code", env=environment)
    assert trace.exists()


def test_studies_measure_and_require_the_figures_of_missions_and_watchers():
    rows = swarmrig.sweep(EVERYTHING, {"params.share": [0.0, 1.0]}, seeds=2)
    assert [row["frames_delivered"] > 0 for row in rows] == [False, False, True, True]
    assert all(row["found_in"] == 3 and row["widest_m"] >= 0 for row in rows)
    assert "widest_m" in swarmrig.hunt(EVERYTHING, cases=5, require="widest_m < 0").failure


def test_what_an_agent_observed_is_what_a_recording_gives_back(tmp_path):
    faults = ["drift:uav1@3-6", "freeze:uav2@4-7", "kill:uav3@5-8", "restart:uav4@6"]
    _, log = fly_logged("standard", overrides={"world.cell_m": 7.77, "tick_s": 0.3}, faults=faults, out=tmp_path)
    assert [list(each.observations) for each in swarmrig.load_run(tmp_path).ticks()] == [
        list(each.observations) for each in log.records
    ]
    assert {abs(part) for seen in log.seen_by("uav1").values() for part in seen.velocity_mps} == {0, 25.9}


def test_the_tick_recordings_the_view_and_the_studies_name_no_mission():
    folders = ["sim", *(f"src/swarmrig/{name}" for name in ("recording", "view", "study", "messaging", "scenario"))]
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".js", ".css")]
    exempt = re.compile("sim/missions|reproduction|training|format1|migration")
    naming = [file for file in files if re.search(r"(?i)\b(survey|formation)", file.read_text())]
    assert len(files) > 100 and [file for file in naming if not exempt.search(str(file.relative_to(ROOT)))] == []


def test_a_named_tuple_made_in_bulk_cannot_be_short():
    with pytest.raises(TypeError, match="one for each field"):
        made_from(swarmrig.Frame, [("uav1",)])


def mission_with(folder, body):
    (folder / "own.py").write_text(f"from swarmrig import *\nclass Own(MissionRules):\n    {body}\n")
    return BEACONS | {"mission": f"{folder / 'own.py'}:Own"}


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("def outcomes(self): return 'failed'", "outcome"),
        ("def briefAll(self): return {}", "brief_all"),
        ("rankby = 'found'", "rank_by"),
        ("class settings: sight: int = 3", "Settings"),
    ],
)
def test_a_misspelt_name_of_the_rules_is_refused(body, meant, tmp_path):
    with pytest.raises(swarmrig.BadInput, match=f"would never be used; did you mean {meant}"):
        swarmrig.run(mission_with(tmp_path, body))


def test_a_helper_may_have_a_name_like_one_of_the_rules(tmp_path):
    body = "def sensed(self): return 2\n    def figures(self): return {name: self.sensed() for name in 'ab'}"
    assert swarmrig.run(mission_with(tmp_path, body)).b == 2


def test_a_setting_needs_no_type_if_it_has_a_default(tmp_path):
    body = "class Settings: doors = 3\n    def figures(self): return {'doors': self.settings.doors}"
    assert swarmrig.run(mission_with(tmp_path, body), {"own.doors": 4}).doors == 4


def test_the_default_charts_fill_the_room_that_a_mission_leaves(tmp_path):
    scenario = mission_with(tmp_path, "def measures(self): return [Measure('Doors', '', 'open', 'doors')]")
    measures = swarmrig.prepare(swarmrig.load_scenario(scenario)).profile.measures
    assert [measure.name for measure in measures] == ["Doors", "Delivered", "Linked to ground"]


def test_a_running_figure_that_the_view_would_hide_is_an_error(tmp_path):
    scenario = mission_with(tmp_path, "def progress(self): return {'delivered': 1}")
    assert "delivered, which the view counts itself" in swarmrig.run(scenario, out=tmp_path / "run").error


def test_a_mission_with_nothing_to_plan_says_so():
    assert "nothing to plan" in swarmrig_cli("plan", "hexagon").stderr
