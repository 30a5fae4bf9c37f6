import ast
import json
import subprocess
import sys
import venv
from pathlib import Path

import numpy
from flying import ROOT
from hatchling.builders.wheel import WheelBuilder

import swarmrig


def test_the_public_names_are_those_that_editors_are_shown():
    tree = ast.parse(Path(swarmrig.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    shown = {alias.name for node in imports if node.module.startswith("swarmrig.") for alias in node.names}
    assert shown == {*swarmrig.__all__, "SwarmEnv"}
    assert all(getattr(swarmrig, name) is not None for name in shown)


def test_a_wheel_installed_outside_the_checkout_flies_real_processes(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    (site,) = (tmp_path / "venv").glob("lib/*/site-packages")
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", wheel], check=True)
    (site / "libraries.pth").write_text(
        str(Path(numpy.__file__).parents[1])
    )  # borrowed, to keep the test off the network
    assert {path.name for path in site.iterdir() if path.is_dir() and path.suffix != ".dist-info"} == {"swarmrig"}

    command = [python.with_name("swarmrig"), "run", "--set", "strategy=feature-q", "--json"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout)["digest"] == swarmrig.run("standard", {"strategy": "feature-q"}).digest
