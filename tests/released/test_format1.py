"""What the first release stored still opens. The files beside this one were written by that release."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from flying import ROOT

import swarmrig
from swarmrig.cli.export import command as export
from swarmrig.view.replay import replay

HERE = Path(__file__).parent
DIGESTS = json.loads((HERE / "digests.json").read_text())
FAULTS = [
    [],
    ["kill:uav1@5-12", "drift:uav2@3-20", "new_area@8", "new_no_fly:10,10+11,10@6"],
    ["partition@3-15", "restart:ground@9", "freeze:uav3@4-9", "degrade:uav2@2-30,range_m=100.0"],
]
KEYS = {
    "0": {},
    "1": {"fleet.return_home": True, "fleet.endurance_ticks": 70, "complete_when": "reported", "world.cell_m": 17.3},
    "3": {"radio.line_of_sight": True, "world.rules": "thesis", "fleet.motion": "rotor"},
}


@pytest.mark.parametrize("case", DIGESTS)
def test_a_users_agent_on_the_grid_and_the_range_radio_gives_its_released_digest(case):
    name, faults, keys = case.split()
    strategy = f"{ROOT}/examples/{name.lower()}.py:{name}"
    overrides = {"strategy": strategy, "seed": int(faults) + 3, "max_ticks": 150, **KEYS[keys]}
    assert swarmrig.run("standard", overrides, faults=FAULTS[int(faults)]).digest == DIGESTS[case]


@pytest.mark.parametrize("run", ["survey", "formation"])
@pytest.mark.parametrize("table", ["ticks", "events"])
def test_a_recording_gives_the_tables_that_it_gave(run, table, capsys):
    export(HERE / run, "csv", table=table)
    exported = capsys.readouterr().out
    before = list(csv.DictReader(io.StringIO((HERE / f"{run}.{table}.csv").read_text())))
    assert [{key: row[key] for key in before[0]} for row in csv.DictReader(io.StringIO(exported))] == before


@pytest.mark.parametrize("run", ["survey", "formation", "field"])
def test_a_recording_has_its_summary_its_shapes_and_a_picture(run, tmp_path):
    recording, summary = swarmrig.load_run(HERE / run), json.loads((HERE / run / "summary.json").read_text())
    assert {key: value for key, value in summary.items() if key != "folder"}.items() <= recording.summary.items()
    assert next(recording.ticks()).drawn
    for name in ("run.png", "run.html", "run.jsonl"):
        export(HERE / run, out=tmp_path / name)
        assert (tmp_path / name).stat().st_size > 1000


def test_an_on_board_log_replays():
    verdict = replay(swarmrig.load_run(HERE / "field"), "uav1")
    assert verdict.steps > 3 and verdict.difference is None


@pytest.mark.parametrize("run", ["survey", "formation"])
def test_a_stored_scenario_is_the_same_world(run):
    setup = swarmrig.prepare(swarmrig.load_scenario(HERE / run / "scenario.toml"))
    assert setup.mission == swarmrig.load_run(HERE / run).setup.mission and setup.mission.name == run
    assert setup.mission.objective == "distance"


def test_a_stored_scenario_may_name_a_class_that_has_moved():
    stored = {
        "format": 1,
        "strategy": "swarmrig.vehicle.greedy:Greedy",
        "ground": {"agent": "swarmrig.core.agent:Silent"},
    }
    assert swarmrig.run(stored).outcome == "complete"


def test_a_stored_scenario_keeps_its_objective_its_silent_station_and_parameters_that_nothing_reads():
    stored = {"format": 1, "strategy": "swarmrig.vehicle.cbba:Cbba", "params": {"note": "mine"}}
    setup = swarmrig.prepare(swarmrig.load_scenario(stored))
    assert (setup.mission.objective, setup.agent_reference("ground")) == ("distance", "swarmrig.api.agent:Silent")
    assert setup.scenario.params == {}
    assert swarmrig.load_scenario().objective == "makespan"
    with pytest.raises(swarmrig.BadInput, match="did you mean bundle_size"):
        swarmrig.prepare(swarmrig.load_scenario(stored, {"params.bundle_sise": 3}))


def test_weights_fly():
    assert swarmrig.run("standard", {"strategy": "feature-q", "params.weights": HERE / "weights.toml"}).ticks > 0


def test_a_finished_study_opens_but_takes_no_more_rows(tmp_path):
    folder = shutil.copytree(HERE / "study", tmp_path / "study")
    study = {"vary": {"radio.loss": [0, 0.5]}, "overrides": {"strategy": "greedy"}, "out": folder}
    stored = [row["digest"] for row in csv.DictReader(io.StringIO((folder / "results.csv").read_text()))]
    assert [row["digest"] for row in swarmrig.sweep(seeds=2, **study)] == stored
    assert (folder / "report.html").is_file()
    assert swarmrig.load_scenario(folder / "scenario.toml").objective == "distance"
    with pytest.raises(swarmrig.BadInput, match="another version"):
        swarmrig.sweep(seeds=3, **study)
