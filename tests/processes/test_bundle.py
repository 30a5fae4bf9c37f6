import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import distribution, version

import pytest
from flying import ROOT, need, swarmrig_cli
from swarming import fly

from swarmrig import load_scenario
from swarmrig.sim.processes.keyring import Keyring, Listen
from swarmrig.sim.rehearsal import free_listen

AGENT = """
from pathlib import Path
from swarmrig import Agent, Decision, Packet
from helper import choose

class Mine(Agent):
    def step(self, observation, inbox):
        word = (Path(__file__).parent / "../data/word.txt").read_bytes()
        return Decision(choose(observation, inbox), [Packet(word)])
"""


def flies_as_a_native(scenario, bundle, python, folder, **environment):
    """Whether the swarm gives the same digest with the bundle's vehicle in it as without."""
    listen = free_listen()
    join_file = Keyring(folder / "keys", listen, ["uav2"]).path_of("uav2")
    (folder / "python").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, python))} "$@"\n')
    (folder / "python").chmod(0o755)
    environment = {"PATH": os.environ["PATH"], "PYTHON": folder / "python", **environment}
    with subprocess.Popen([bundle / "fly", join_file], env=environment, cwd="/") as board:
        try:
            seated = load_scenario(scenario, {"fleet.external": ["uav2"]})
            summary = fly(seated, listen=f"127.0.0.1:{listen.port}", keys=folder / "keys", wait_s=180)
            assert (summary.outcome, summary.get("error"), board.wait(60)) == ("complete", None, 0)
        finally:
            board.kill()
    return summary.digest == fly(scenario, "inproc").digest


def test_a_bundle_flies_a_users_agent_with_nothing_but_the_light_dependencies(tmp_path):
    files = {
        "my code/mine.py": AGENT,
        "my code/helper.py": "def choose(observation, inbox):\n    return observation.safe_moves[-len(inbox) % 2]\n",
        "my code/unrelated.py": "",
        "my code/requirements.txt": "swarmrig>=0.1\npyserial\n",
        "data/word.txt": "hello",
        "data/uav1.join.json": "a secret",
        "data/flight/uav1.1.swarmlog": "a secret",
        "s.toml": 'strategy = "my code/mine.py:Mine"\ninclude = ["data"]\nmax_ticks = 5\nworld.areas = []\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    Keyring(tmp_path / "data" / "keys", Listen(), ["uav2"])
    bundle, light = tmp_path / "the bundle", tmp_path / "light"
    assert swarmrig_cli("bundle", tmp_path / "s.toml", "--out", bundle).returncode == 0

    packed = {str(path.relative_to(bundle)) for path in bundle.rglob("*") if path.is_file()}
    assert {name for name in packed if not name.startswith("swarmrig/")} == {
        *("fly", "install.sh", "swarmrig-node.service", "requirements.txt"),
        *("agent/my code/mine.py", "agent/my code/helper.py", "agent/data/word.txt"),
    }
    assert {name.split("/")[1] for name in packed if name.startswith("swarmrig/")} == {
        *("__init__.py", "caches.py", "errors.py", "streams.py", "tuples.py"),
        *("api", "configs", "core", "files", "messaging", "navigation", "node", "vehicle"),
    }
    wanted = [line.split("<")[0].split(">")[0] for line in (bundle / "requirements.txt").read_text().split()]
    assert wanted == [f"aiomqtt=={version('aiomqtt')}", "msgpack", "numpy", "pyzmq", "pyserial"]
    again = swarmrig_cli("bundle", "--out", bundle)
    assert again.returncode == 2 and "not empty" in again.stderr

    light.mkdir()
    for package in map(distribution, ["aiomqtt", *wanted[1:4], "paho-mqtt"]):
        for top in {file.parts[0] for file in package.files} - {".."}:
            (light / top).symlink_to(package.locate_file(top))
    assert flies_as_a_native(tmp_path / "s.toml", bundle, [sys.executable, "-S"], tmp_path, PYTHONPATH=light)


def arm_python():
    """Debian's arm64 Python under QEMU, fetched once into an ignored folder: its command, and its version."""
    need(shutil.which("apt-get") and shutil.which("dpkg"), "the Arm root comes from apt")
    home = ROOT / ".arm"
    if not (home / "ready").exists():
        shutil.rmtree(home, ignore_errors=True)
        native = subprocess.run(["dpkg", "--print-architecture"], capture_output=True, text=True).stdout.strip()
        unpack_packages(home / "root", "arm64", "python3", "libstdc++6")
        unpack_packages(home / "qemu", native, "qemu-user-static")
        (home / "ready").touch()
    qemu = next(path for path in sorted(home.glob("qemu/usr/bin/qemu-aarch64*"), key=str) if path.is_file())
    python = next(home.glob("root/usr/bin/python3.[0-9][0-9]"))
    return [qemu, "-L", home / "root", python], python.name.removeprefix("python")


def unpack_packages(folder, architecture, *packages):
    """With apt's state kept apart, so that it needs no root and changes nothing on this machine."""
    state = folder.with_suffix(".apt")
    for part in "lists/partial", "archives/partial":
        (state / part).mkdir(parents=True)
    (state / "status").touch()
    settings = {"APT::Architecture": architecture, "APT::Architectures": architecture, "Debug::NoLocking": 1}
    settings |= {"Dir::State::Lists": state / "lists", "Dir::State::status": state / "status", "Dir::Cache": state}
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "--download-only", "--no-install-recommends", "install", *packages], check=True)
    for archive in state.glob("archives/*.deb"):
        subprocess.run(["dpkg", "-x", archive, folder], check=True)
    shutil.rmtree(state)


@pytest.mark.arm
def test_a_bundle_on_an_emulated_arm64_python_gives_the_digest_of_a_native_run(tmp_path):
    python, version = arm_python()
    bundle, site = tmp_path / "bundle", tmp_path / "site"
    made = swarmrig_cli("bundle", "--out", bundle, "--wheels", "aarch64", "--python", version)
    assert made.returncode == 0, made.stderr
    for wheel in (bundle / "wheels").iterdir():
        shutil.unpack_archive(wheel, site, "zip")
    asked = subprocess.run([*python, "-c", "import os; print(os.uname().machine)"], capture_output=True, text=True)
    assert asked.stdout == "aarch64\n", asked.stderr
    scenario = {"fleet": {"vehicles": 6}, "faults": [{"kind": "kill", "node": "uav1", "at": 5}]}
    assert flies_as_a_native(scenario, bundle, python, tmp_path, PYTHONPATH=site)
    fleet = {"vehicles": 3, "airframe": "quadcopter", "battery_wh": 9, "return_home": True, "gps_noise_m": 1}
    windy = {
        "tick_s": 2,
        "world": {"size": [14, 14], "areas": 8, "no_fly": 14},
        "wind": {"speed_mps": 6, "gust_mps": 3},
    }
    assert flies_as_a_native(windy | {"fleet": fleet}, bundle, python, tmp_path, PYTHONPATH=site)
