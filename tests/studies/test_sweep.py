import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas
import psutil
import pytest
import tomli_w
from flying import ROOT, need, swarmrig_cli
from swarming import is_gone, until

from swarmrig import BadInput
from swarmrig.study.sweep import sweep

pytestmark = pytest.mark.usefixtures("lasting_workers")

RUNS = 120


def results(folder):
    with (folder / "results.csv").open(newline="") as file:
        return [row | {"loop_seconds": ""} for row in csv.DictReader(file)]


def journalled(folder):
    journal = folder / "runs.jsonl"
    return journal.read_text().count("\n") if journal.exists() else 0


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, command)], **options))
    stack.callback(process.kill)
    return process


def kill_and_see_all_below_it_end(process):
    below = psutil.Process(process.pid).children(recursive=True)
    assert len(below) >= 2
    process.kill()
    process.wait()
    until(lambda: all(map(is_gone, below)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A study whose agent has a module and a data file beside it, and the results of flying it on one worker."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "mine").mkdir()
    shutil.copy(Path(__file__).with_name("study_agents.py"), folder / "mine")
    (folder / "mine" / "number.txt").write_text("21")
    (folder / "mine" / "tally.py").write_text("steps = []\n")
    (folder / "mine" / "agent.py").write_text(
        "import pathlib, study_agents, tally\n"
        "NUMBER = int(pathlib.Path(__file__).with_name('number.txt').read_text())\n"
        f"pathlib.Path('{folder}/flown from').write_text(tally.__file__)\n"
        "class Mine(study_agents.Gated):\n"
        "    def step(self, observation, inbox):\n"
        "        tally.steps.append(1)\n"
        "        decision = super().step(observation, inbox)\n"
        "        decision.metrics = {'number': NUMBER, 'steps': len(tally.steps)}\n"
        "        return decision\n"
    )
    (folder / "mine" / "world.toml").write_text(
        'strategy = "agent.py:Mine"\ninclude = ["number.txt"]\nstep_timeout_s = inf\n'
        f'params.gate = "{folder}/gate"\nworld = {{size = [20, 5], areas = 3, no_fly = 0}}\nfleet.motion = "rotor"\n'
    )
    (folder / "study.toml").write_text('scenario = "mine/world.toml"\nseeds = 60\n[vary]\nfleet.vehicles = [1, 2]\n')
    done = swarmrig_cli("sweep", "study.toml", "--out", "one", "--workers", 1, "--json", cwd=folder)
    assert json.loads(done.stdout)["outcomes"] == {
        "complete": RUNS,
        "timeout": 0,
        "lost": 0,
        "failed": 0,
        "error": 0,
    }, done.stderr
    return folder


def test_results_have_a_row_per_run_with_the_users_metrics(study):
    rows = results(study / "one")
    assert [(row["fleet.vehicles"], row["seed"]) for row in rows] == [(n, str(s)) for n in "12" for s in range(1, 61)]
    assert {(row["fleet.vehicles"], row["number"]) for row in rows} == {("1", "21.0"), ("2", "42.0")}
    assert all(float(row["steps"]) == int(row["ticks"]) for row in rows[:60]), "a module kept state between runs"


def test_a_sweep_killed_on_two_workers_resumes_to_the_same_results(study):
    command = "swarmrig", "sweep", study / "study.toml", "--out", study / "two", "--workers", 2
    (study / "gate").touch()
    with ExitStack() as stack:
        stack.callback((study / "gate").unlink)
        process = start(stack, *command)
        until(lambda: journalled(study / "two") >= 2)
        assert "in use" in swarmrig_cli(*command[1:]).stderr
        kill_and_see_all_below_it_end(process)
    with (study / "two" / "runs.jsonl").open("a") as journal:
        journal.write('{"setting": "cut off')
    assert 2 <= json.loads(swarmrig_cli(*command[1:], "--json").stdout)["resumed"] < RUNS
    assert results(study / "two") == results(study / "one")


def test_dask_gives_the_same_results_from_a_copy_of_the_users_files_and_with_a_worker_killed(study, tmp_path):
    distributed = pytest.importorskip("distributed")
    quiet = {"cwd": tmp_path, "stderr": subprocess.DEVNULL}
    (study / "gate").touch()
    with ExitStack() as stack:
        stack.callback((study / "gate").unlink, missing_ok=True)
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None))
        worker = "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny", "--nthreads", 1
        local = "--host", "127.0.0.1", "--no-dashboard", "--local-directory", tmp_path
        workers = [start(stack, *worker, *local, **quiet) for _ in range(2)]
        cluster.wait_for_workers(2)
        out = study / "dask"
        process = start(stack, "swarmrig", "sweep", study / "study.toml", "--out", out, "--cluster", worker[1])
        until(lambda: journalled(out) >= 2 and len(psutil.Process(workers[0].pid).children(recursive=True)) >= 2)
        kill_and_see_all_below_it_end(workers[0])
        (study / "gate").unlink()
        assert process.wait() == 0
    assert results(out) == results(study / "one")
    assert (study / "flown from").read_text().startswith(str(tmp_path))


@pytest.mark.parametrize("changed", ["agent.py", "tally.py", "number.txt", "world.toml"])
def test_resuming_is_refused_after_a_change_and_nothing_is_lost(study, changed):
    path, before = study / "mine" / changed, (study / "one" / "results.csv").read_bytes()
    text = path.read_text()
    path.write_text(text + ("radio.loss = 0.5" if changed == "world.toml" else " "))
    try:
        with pytest.raises(BadInput, match="have changed since"):
            sweep(study / "study.toml", out=study / "one")
    finally:
        path.write_text(text)
    assert (study / "one" / "results.csv").read_bytes() == before


def test_a_dask_worker_whose_pool_has_ended_starts_another(small):
    distributed = pytest.importorskip("distributed")
    from swarmrig.study.workers.cluster import _POOLS

    local = {"processes": False, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, protocol="tcp", **local) as cluster:
        for _ in range(2):
            (row,) = sweep(small(), seeds=1, cluster=cluster.scheduler_address)
            assert row["outcome"] == "complete"
            _POOLS[cluster.workers[0].id].__exit__()


def test_a_study_can_grow_but_not_shrink(study, tmp_path):
    shutil.copytree(study / "one", tmp_path / "copy")
    for fewer in ({"seeds": 59}, {"vary": {"fleet.vehicles": [1]}}):
        with pytest.raises(BadInput, match="must not mix"):
            sweep(study / "study.toml", out=tmp_path / "copy", **fewer)
    assert len(sweep(study / "study.toml", seeds=61, out=tmp_path / "copy")) == journalled(tmp_path / "copy") == 122


def test_the_reports_command_flies_a_row_again_as_processes(study):
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need(shutil.which("chromium"), "no Chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((study / "one" / "report.html").as_uri())
        assert page.locator("section:has(h3:text-is('number')) svg").is_visible()
        page.click("summary:text('fleet.vehicles = 2')")
        page.click("details:nth-of-type(2) button:text-is('7')")
        page.set_viewport_size({"width": 360, "height": 640})
        boxes = [each.bounding_box() for each in page.locator("svg text, #tests ~ * td, #settings td").all()]
        assert min(box["height"] for box in boxes) >= 10
        assert max(box["x"] + box["width"] for box in boxes) <= 360
        command = shlex.split(page.inner_text("details:nth-of-type(2) .command"))
    assert len(requests) == 1
    again = swarmrig_cli(*command[1:], "--no-record", "--json")
    assert "lockstep" in command
    assert json.loads(again.stdout)["digest"] == results(study / "one")[66]["digest"], again.stderr


def test_an_agent_that_crashes_or_hangs_costs_its_own_row_only(small, tmp_path):
    ways = {
        "not": "",
        "raise": "its code raised ValueError: =1+1",
        "exit": "exited with status 7",
        "segfault": "ended by signal 11",
        "hang": "did not return within 1 s",
        "hang in C": "did not return within step_timeout_s",
        "=not<b>$x^$": "",
    }
    scenario = small("Breaking") | {"step_timeout_s": 1.0}
    rows = sweep(scenario, {"params.how": list(ways)}, seeds=1, out=tmp_path, workers=2)
    for row, words in zip(rows, ways.values(), strict=True):
        assert row["outcome"] == ("error" if words else "complete")
        assert not words or (row["error"].startswith("uav2 failed in tick 2") and words in row["error"])
    assert results(tmp_path)[-1]["params.how"] == "'=not<b>$x^$"
    report = (tmp_path / "report.html").read_text()
    assert "<script>window" not in report and "not<b>" not in report and "not&lt;b&gt;$x^$</text>" in report


def test_a_worker_that_hangs_in_c_ends_with_its_study(small, tmp_path):
    (tmp_path / "s.toml").write_text(tomli_w.dumps(small("Breaking", how="hang in C", mark=str(tmp_path / "mark"))))
    with ExitStack() as stack:
        process = start(stack, "swarmrig", "sweep", "s.toml", "--seeds", 1, "--set", "step_timeout_s=inf", cwd=tmp_path)
        until((tmp_path / "mark").exists)
        kill_and_see_all_below_it_end(process)


def test_ctrl_c_keeps_the_rows_so_far(study):
    (study / "gate").touch()
    with ExitStack() as stack:
        stack.callback((study / "gate").unlink)
        process = start(stack, "swarmrig", "sweep", study / "study.toml", "--out", study / "cut")
        until(lambda: journalled(study / "cut") >= 2)
        os.kill(process.pid, signal.SIGTERM)
        assert process.wait() == 130
    assert len(results(study / "cut")) >= 2


def test_a_script_without_a_main_guard_can_sweep_its_own_class(small, tmp_path):
    (tmp_path / "script.py").write_text(
        "import swarmrig\nprint('once')\n"
        "class Idle(swarmrig.Agent):\n"
        "    def step(self, observation, inbox): return swarmrig.Decision(metrics={'cost': 1})\n"
        f"rows = swarmrig.sweep({small()}, {{'strategy': ['greedy', Idle]}}, seeds=1)\n"
        "print([(row['strategy'], row['outcome'], row['metrics.cost']) for row in rows])\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "once\n[('greedy', 'complete', None), ('Idle', 'timeout', 2.0)]\n"


def test_cases_set_keys_together_and_rows_suit_pandas(small):
    cases = {"few": {"world.areas": 1}, "many": {"world.areas": 6, "faults": [{"kind": "new_area", "at": 1}]}}
    table = pandas.DataFrame(sweep(small(), seeds=2, cases=cases, workers=1))
    assert table.groupby("case").areas_total.mean().to_dict() == {"few": 1, "many": 7}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"vary": {"radio.los": [0]}}, "--vary radio.los.*did you mean loss"),
        ({"vary": {"radio.loss": [0, 30]}}, "a share from 0 to 1"),
        ({"vary": {"radio.loss": [0, 0.0]}}, "twice"),
        ({"vary": {"radio.loss": 0.5}}, "a list of values"),
        ({"vary": {"seed": [1, 2]}}, "--first-seed"),
        ({"vary": {"SEED": [1, 2]}}, "--first-seed"),
        ({"vary": {"radio.loss": [0, 1], "Radio.Loss": [0.5]}}, "radio.loss twice"),
        ({"vary": {"params.a": range(200), "params.b": range(200)}}, "too many"),
        ({"overrides": {"seed": 7}}, "--first-seed"),
        ({"overrides": {"radio.loss": 0.1}, "vary": {"radio.loss": [0, 1]}}, "no effect"),
        ({"vary": {"radio.loss": ["none", 1]}}, "a share from 0 to 1"),
        ({"vary": {"params.cbba.bundle_size": [1, 2]}}, "no strategy that flies"),
        ({"vary": {"strategy": ["greedy", "cbba"], "params.bundle_sise": [1, 2]}}, "no parameter of"),
        ({"vary": {"strategy": ["greedy", "gone.py:Gone"], "radio.loss": [0, 1]}}, "no file"),
        ({"seeds": 0}, "seeds has 0"),
        ({"vary": {"world.areas": [3, 500]}}, "too few for 500 areas"),
    ],
)
def test_bad_input_is_named_and_leaves_no_folder(small, tmp_path, keys, message):
    with pytest.raises(BadInput, match=message):
        sweep(small(), **{"seeds": 3} | keys, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_metric_named_like_a_key_or_a_formations_figure_keeps_a_column_of_its_own(small):
    names = ["params.x", "collisions", "flaw", "cost", "metrics.cost"]
    (row,) = sweep(small("Reporting", names=names), {"params.x": [50]}, seeds=1)
    assert [row[f"metrics.{name}"] for name in names] == [100] * len(names)
    assert (row["params.x"], "collisions" in row) == (50, False)


def test_words_and_lists_can_be_varied_together(small, tmp_path):
    (tmp_path / "s.toml").write_text(tomli_w.dumps(small("Breaking")))
    swarmrig_cli("sweep", "s.toml", "--vary", "params.how=auto,[1,2]", "--seeds", 1, "--out", "out", cwd=tmp_path)
    assert list(pandas.read_csv(tmp_path / "out" / "results.csv")["params.how"]) == ["auto", "[1, 2]"]


def test_a_mission_file_can_be_swept():
    rows = sweep(ROOT / "examples/lake-shore/sightings.csv", {"strategy": ["greedy"]}, seeds=1)
    assert [row["areas_total"] for row in rows] == [3]


def test_a_folder_with_other_things_in_it_is_left_alone(small, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(BadInput, match="not empty"):
        sweep(small(), seeds=1, out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
