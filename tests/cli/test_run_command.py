import io
import json
import os
import subprocess
import sys

import pytest
from flying import NEAREST, swarmrig_cli
from rich.console import Console

import swarmrig
from swarmrig.broker.servers import choose_broker
from swarmrig.cli.main import COMMANDS
from swarmrig.cli.terminal import LiveMap

INPROC = ("run", "--mode", "inproc")
RUN = sys.executable, "-m", "swarmrig", "run"
CONTRACT = {
    *("outcome", "ticks", "cost", "distance", "areas_total", "areas_visited", "no_fly_entries", "refused_moves"),
    *("frames_sent", "frames_delivered", "frames_dropped", "bytes_sent", "digest", "loop_seconds"),
}


def test_json_output_is_the_summary_alone_even_if_an_agent_prints(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os\n"
        "from swarmrig import Agent, Decision\n"
        "class Noisy(Agent):\n"
        "    def step(self, observation, inbox):\n"
        "        print('chatter'), os.write(1, b'more chatter')\n"
        "        return Decision()\n"
    )
    ran = swarmrig_cli(*INPROC, "--json", "--set", "strategy=noisy.py:Noisy", "--set", "max_ticks=2", cwd=tmp_path)
    summary = json.loads(ran.stdout)
    assert (ran.returncode, summary["outcome"], ran.stderr.count("chatter")) == (1, "timeout", 20)
    assert summary.keys() >= CONTRACT
    assert summary == json.loads((tmp_path / summary["folder"] / "summary.json").read_text())


def test_a_complete_mission_exits_0_and_no_record_leaves_nothing(tmp_path):
    ran = swarmrig_cli(*INPROC, "--no-record", "-n", 6, "--set", f"strategy={NEAREST}", cwd=tmp_path)
    assert ran.returncode == 0
    assert "26 of 26 visited" in ran.stdout
    assert "vehicles lost" in ran.stdout and "distance less areas" in ran.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "radio.loss=20"], "radio.loss has 20"),
        (["standrad"], "did you mean standard?"),
        (["--fault", "explode:uav1@3"], "explode is no kind of fault"),
        (["--broker", "nonsense"], "--broker would have no effect"),
        (["--port", "8000"], "--port would have no effect"),
        (["--wait", "3"], "no effect"),
        (["--speed", "0"], "--speed is 0.0"),
        (["--set", "strategy=nowhere.at_all:Agent"], "no module nowhere.at_all"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(tmp_path, arguments, message):
    ran = swarmrig_cli(*INPROC, "--json", *arguments, cwd=tmp_path)
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert message in ran.stderr
    assert not list(tmp_path.glob("runs/*"))


def test_an_agent_file_that_cannot_be_run_exits_3_with_its_traceback(tmp_path):
    (tmp_path / "typo.py").write_text("import swarmrig\nswarmrig.Agnet\n")
    ran = swarmrig_cli(*INPROC, "--set", "strategy=typo.py:Mine", "--out", "run", cwd=tmp_path)
    assert ran.returncode == 3
    assert 'typo.py", line 2' in ran.stderr
    assert swarmrig.load_run(tmp_path / "run").summary.outcome == "error"


def test_every_command_has_help():
    asks = (f"app(['{name}', '--help'], 'swarmrig', standalone_mode=False)" for name in COMMANDS)
    asking = ";".join(["from swarmrig.cli.main import app", *asks])
    ran = subprocess.run([sys.executable, "-c", asking], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert [name for name in COMMANDS if f"swarmrig {name} " not in ran.stdout] == []


@pytest.mark.parametrize("side", [12, 200])
def test_the_live_map_fits_the_terminal_and_shows_the_fleet(side):
    console = Console(file=io.StringIO(), width=80, height=40, color_system=None)
    scenario = {"strategy": NEAREST, "max_ticks": 4, "world": {"size": [side, side], "no_fly": 5}}
    swarmrig.run(scenario, faults=["kill:uav2@4"], watchers=[LiveMap(console)])
    lines = console.file.getvalue().splitlines()
    assert len(lines) <= 40
    assert any("x2" in line for line in lines)
    assert "tick 4: uav2 killed" in lines


@pytest.mark.parametrize("more", [["--mode=inproc"], ["--mode=inproc", "--json"], ["--mode=lockstep"]])
def test_a_run_whose_reader_has_left_keeps_its_own_exit_status(tmp_path, more):
    (tmp_path / "loud.py").write_text(
        "import swarmrig\n"
        "class Loud(swarmrig.Agent):\n"
        "    def step(self, observation, inbox):\n"
        "        print('chatter', flush=True)\n"
        "        return swarmrig.Decision()\n"
    )
    reader, writer = os.pipe()
    os.close(reader)
    keys = "--set=strategy=loud.py:Loud", "--set=world.areas=0", "--set=max_ticks=2", "-n1", "--no-record"
    with os.fdopen(writer) as pipe:
        assert subprocess.run([*RUN, *keys, *more], cwd=tmp_path, stdout=pipe, check=False).returncode == 0


def test_too_few_file_descriptors_is_exit_3(tmp_path):
    limited = ["sh", "-c", 'ulimit -n 40; exec "$@"', "sh", *RUN, "-n40", "--set=strategy=greedy"]
    ran = subprocess.run(limited, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (ran.returncode, "ulimit -n" in ran.stderr) == (3, True)


def test_a_brokers_password_is_kept_out_of_the_title(tmp_path):
    """The scenario's mission looks at the title, and the run is refused before any broker is asked."""
    (tmp_path / "peek.py").write_text("import psutil\nprint('title:', *psutil.Process().cmdline())\n")
    ran = swarmrig_cli("run", "--set=mission=peek.py:Peek", "--broker=mqtt://me:s3cret@127.0.0.1:1", cwd=tmp_path)
    assert "me:***@127.0.0.1" in ran.stdout and "s3cret" not in ran.stdout + ran.stderr


def test_a_brokers_password_comes_from_the_environment_or_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMRIG_BROKER_PASSWORD", "one")
    assert [choose_broker(f"mqtt://{user}127.0.0.1").password for user in ("me@", "me:own@", "")] == [
        "one",
        "own",
        None,
    ]
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbftwo \r\n")
    monkeypatch.setenv("SWARMRIG_BROKER_PASSWORD_FILE", str(tmp_path / "secret"))
    assert choose_broker("mqtt://me@127.0.0.1").password == "two "


@pytest.mark.parametrize(("version", "chosen"), [("1.6.9", "embedded"), ("2.0.11", "mosquitto")])
def test_auto_passes_over_an_old_mosquitto(tmp_path, monkeypatch, version, chosen):
    (tmp_path / "mosquitto").write_text(f"#!/bin/sh\necho mosquitto version {version}\nexit 3\n")
    (tmp_path / "mosquitto").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose_broker("auto").name == chosen


@pytest.mark.parametrize(("arguments", "status"), [(["--out", "."], 2), (["--set", "strategy=typo.py:Mine"], 3)])
def test_a_run_that_never_starts_prints_no_address(tmp_path, arguments, status):
    (tmp_path / "typo.py").write_text("import swarmrig\nswarmrig.Agnet\n")
    ran = swarmrig_cli(*INPROC, "--view", *arguments, cwd=tmp_path)
    assert (ran.returncode, "http" in ran.stdout + ran.stderr) == (status, False)
