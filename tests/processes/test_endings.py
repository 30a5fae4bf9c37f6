"""However a run ends, it says why, leaves a recording that opens, and leaves nothing else."""

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from swarming import AtTicks, chatter, family, fly, is_gone, until

from swarmrig import BadInput, load_run
from swarmrig.scenario.schema import toml_text


@pytest.fixture
def scratch(monkeypatch):
    """The temporary folder of this test's runs, which must be left empty."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield folder
        until(lambda: not list(Path(folder).iterdir()))


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        ("stumble", ["misfits.py", "in stumble", "ValueError: a stone in the road"]),
        ("spin", ["did not return within 2 s", "in spin", "time.sleep(60)"]),
        ("vanish", ["its process exited with status 0"]),
    ],
)
def test_a_failing_agent_is_named_with_its_tick(deed, words, tmp_path, scratch):
    seen = {}
    scenario = chatter("Misfit", vehicles=2, params={"deed": deed}, step_timeout_s=2.0 if deed == "spin" else 60.0)
    summary = fly(scenario, out=tmp_path, watchers=[AtTicks(lambda _: seen.update(family()))])
    assert summary.outcome == load_run(tmp_path).summary.outcome == "error"
    assert summary.error.startswith("uav2 failed in tick 3: ")
    assert [word for word in words if word not in summary.error] == []
    assert "asyncio" not in summary.error
    assert len(seen) >= 6 and all(map(is_gone, seen.values()))


def test_an_agent_that_refuses_its_params_is_bad_input(scratch):
    with pytest.raises(BadInput, match="I would rather not"):
        fly(chatter("Misfit", vehicles=1, params={"deed": "refuse"}))


@pytest.mark.parametrize(
    ("title", "number", "message"),
    [
        ("swarmrig broker", signal.SIGKILL, "broker failed in tick 3: its process was ended by signal 9"),
        ("forkserver", signal.SIGKILL, "the fork server has died"),
        ("swarmrig radio", signal.SIGSTOP, "radio failed in tick 3: its process was stopped from outside"),
    ],
)
def test_a_signal_from_outside_breaks_the_run_by_name(title, number, message, scratch):
    seen = {}

    def strike(record):
        if record.tick == 2:
            seen.update(family())
            (struck := next(process for own, process in seen.items() if title in own)).send_signal(number)
            if title == "swarmrig broker":  # or a node could be the first to tell of it
                until(lambda: not struck.is_running())

    summary = fly(chatter(vehicles=2, step_timeout_s=2.0), watchers=[AtTicks(strike)])
    assert summary.outcome == "error" and message in summary.error
    until(lambda: all(map(is_gone, seen.values())))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_launcher_leaves_no_process_not_even_a_frozen_one(number, tmp_path, scratch):
    (tmp_path / "long.toml").write_text(toml_text(chatter(vehicles=2, ticks=100_000)))
    command = [sys.executable, "-m", "swarmrig", "run", "long.toml", "--fault=freeze:uav1@3", "--out=run", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as launcher:
        try:
            frozen = until(lambda: family(launcher.pid).get("swarmrig node uav1"))
            until(lambda: frozen.status() == psutil.STATUS_STOPPED)
            seen = family(launcher.pid)
            launcher.send_signal(number)
            printed, complaints = launcher.communicate(timeout=60)
        finally:
            launcher.kill()
    until(lambda: all(map(is_gone, seen.values())))
    assert complaints == b""
    assert load_run(tmp_path / "run").summary.outcome == "interrupted"
    if number == signal.SIGINT:
        assert (launcher.returncode, json.loads(printed)["outcome"]) == (130, "interrupted")
