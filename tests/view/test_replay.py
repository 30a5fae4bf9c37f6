from pathlib import Path

import pytest
import typer
from flying import swarmrig_cli

import swarmrig
from swarmrig import AgentFailure, BadInput
from swarmrig.cli.replay import command
from swarmrig.view.replay import replay

MOVE = "        return Decision(move,"


def changed(talker, folder, line):
    """A copy of the agent with one more line before it returns."""
    source = Path(talker.rpartition(":")[0]).read_text()
    assert MOVE in source
    (folder / "changed.py").write_text(source.replace(MOVE, f"        {line}\n{MOVE}"))
    return f"{folder / 'changed.py'}:Talker"


def test_unchanged_code_decides_the_same_even_after_a_restart(recorded):
    run = swarmrig.load_run(recorded)
    assert [replay(run, name) for name in ("uav1", "uav2", "ground")] == [(n, None, None) for n in (40, 20, 40)]


@pytest.mark.parametrize("scenario", ["healing", "faults/reboot"])
def test_built_in_agents_replay_exactly(scenario, tmp_path):
    swarmrig.run(scenario, {"max_ticks": 90}, out=tmp_path)
    run = swarmrig.load_run(tmp_path)
    for name in run.setup.mission.nodes:
        steps, difference, _ = replay(run, name)
        assert steps
        assert difference is None


def test_changed_code_is_caught_at_its_first_difference(recorded, talker, tmp_path, capsys):
    agent = changed(talker, tmp_path, "move = None if observation.tick >= 17 else move")
    with pytest.raises(typer.Exit) as ending:
        command(recorded, "uav3", agent)
    assert ending.value.exit_code == 1
    assert "uav3 first decides differently in tick 17" in capsys.readouterr().out


def test_a_crash_comes_back_and_its_fix_is_confirmed(talker, tmp_path):
    agent = changed(talker, tmp_path, "assert (self.briefing.name, observation.tick) != ('uav2', 6)")
    assert swarmrig.run({"strategy": agent}, out=tmp_path / "run").outcome == "error"
    run = swarmrig.load_run(tmp_path / "run")
    with pytest.raises(AgentFailure, match="uav2 failed in tick 6"):
        replay(run, "uav2")
    assert replay(run, "uav2", talker) == (5, None, 6)
    debugged = swarmrig_cli(
        "replay", tmp_path / "run", "--node", "uav2", "--pdb", input="p observation.tick * 111\nq\n"
    )
    assert (debugged.returncode, "666" in debugged.stdout) == (3, True)


def test_the_debugger_stops_in_the_step_asked_for(recorded):
    result = swarmrig_cli("replay", recorded, "--node", "uav1", "--break-at", 7, input="p observation.tick * 111\nc\n")
    assert (result.returncode, "777" in result.stdout) == (0, True)


def test_an_unknown_node_is_refused(recorded):
    with pytest.raises(BadInput, match="did you mean uav3"):
        replay(swarmrig.load_run(recorded), "UAV3")


@pytest.mark.parametrize("order", ["velocity_mps=(SPEED, 0)", "path_m=[(100, 20 * SPEED)]"])
def test_a_changed_path_or_velocity_is_a_difference(order, tmp_path):
    for speed in (3, 4):
        step = f"def step(self, observation, inbox): return Decision({order.replace('SPEED', str(speed))})"
        (tmp_path / f"at{speed}.py").write_text(f"from swarmrig import *\nclass Own(Agent):\n    {step}\n")
    keys = {"strategy": f"{tmp_path}/at3.py:Own", "fleet.airframe": "quadcopter", "fleet.vehicles": 1, "max_ticks": 3}
    swarmrig.run("standard", keys, out=tmp_path / "run")
    run = swarmrig.load_run(tmp_path / "run")
    assert replay(run, "uav1") == (3, None, None)
    assert replay(run, "uav1", f"{tmp_path}/at4.py:Own").difference.parts == [order.partition("=")[0]]
