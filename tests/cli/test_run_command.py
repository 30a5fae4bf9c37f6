import io
import json

import pytest
from flying import NEAREST, swarmrig_cli
from rich.console import Console

import swarmrig
from swarmrig.cli.main import COMMANDS
from swarmrig.cli.terminal import LiveMap

INPROC = ("run", "--mode", "inproc")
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
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "radio.loss=20"], "radio.loss has 20"),
        (["standrad"], "did you mean standard?"),
        (["--fault", "explode:uav1@3"], "explode is no kind of fault"),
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


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    ran = swarmrig_cli(command, "--help")
    assert (ran.returncode, ran.stderr) == (0, "")
    assert f"swarmrig {command}" in ran.stdout


@pytest.mark.parametrize("side", [12, 200])
def test_the_live_map_fits_the_terminal_and_shows_the_fleet(side):
    console = Console(file=io.StringIO(), width=80, height=40, color_system=None)
    scenario = {"strategy": NEAREST, "max_ticks": 4, "world": {"size": [side, side], "no_fly": 5}}
    swarmrig.run(scenario, faults=["kill:uav2@4"], watchers=[LiveMap(console)])
    lines = console.file.getvalue().splitlines()
    assert len(lines) <= 40
    assert any("x2" in line for line in lines)
    assert "tick 4: uav2 killed" in lines
