"""`swarmrig bundle`: a folder with what a board needs to fly, and no more. It holds no key, so it suits every board."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import swarmrig
from swarmrig.api.harness import agent_class
from swarmrig.api.user_code import file_of
from swarmrig.cli.options import ScenarioArgument, SetOption, scenario_from
from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.text import read_text
from swarmrig.node.onboard_log import LOG_SUFFIX
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.setup import Setup
from swarmrig.sim.processes.keyring import is_keyring
from swarmrig.study.sources import code_of, files_in, module_home

_PACKAGE = Path(swarmrig.__file__).parent
_TEMPLATES = Path(__file__).with_name("board")
_FLYING_PARTS = (
    *("__init__.py", "caches.py", "errors.py", "streams.py", "tuples.py", "configs/__init__.py", "configs/weights"),
    *("api", "core", "files", "messaging", "navigation", "node", "vehicle"),
)
_LEFT_BEHIND = (
    *(
        "navigation/compiled.py",
        "navigation/jit.py",
        "files/table.py",
        "files/toml_reading.py",
        "files/toml_writing.py",
        "navigation/reach.py",
    ),  # they need Numba or pydantic
    *("vehicle/autopilot/stand_in.py", "vehicle/autopilot/simulator.py", "vehicle/autopilot/rehearsing.py"),
)
_FOR_THE_FIELD = ["pymavlink>=2.4.41", "cryptography>=43"]
_GLIBC = "manylinux2014", "manylinux_2_28"  # Raspberry Pi OS has had 2.28 or later since 2019


class Machine(StrEnum):
    """A board's processor."""

    aarch64 = "aarch64"
    x86_64 = "x86_64"


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")] = Path("swarmrig-bundle"),
    wheels: Annotated[
        Machine | None, typer.Option(help="Add the dependencies for this processor, for a board with no internet.")
    ] = None,
    python: Annotated[str, typer.Option(help="The board's Python version, for --wheels.")] = "3.11",
    field: Annotated[bool, typer.Option("--field", help="Add what a real autopilot and a mesh need.")] = False,
) -> None:
    """Pack what a board needs to fly the scenario's strategy: the code, its requirements and an install script."""
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", python):
        raise BadInput(f"--python is {python}; accepted: 3.11 or later, such as 3.13")
    setup = prepare(scenario_from(source, settings))
    node = next(iter(setup.scenario.fleet.all_external), setup.mission.nodes[0])
    reference = setup.agent_reference(node)
    agent_class(reference, node)  # a mistake in it is better found here than on the board
    contents = dict(_contents(setup, reference))
    claim_folder(out)
    try:
        _write(out, contents, reference, field)
        if wheels:
            _download(out, wheels, python)
    except BaseException:
        shutil.rmtree(out)  # it was empty, and half a bundle is no use
        raise
    print(f"Made {out}. Copy it to the board with that board's join file, and there run:")
    print(f"  cd {shlex.quote(out.absolute().name)} && ./install.sh && ./fly JOIN_FILE")


def _contents(setup: Setup, reference: str) -> Iterator[tuple[Path, Path]]:
    """Each file's place in the bundle, and where it is now."""
    for part in _FLYING_PARTS:
        for file in files_in(_PACKAGE / part):
            if str(place := file.relative_to(_PACKAGE)) not in _LEFT_BEHIND:
                yield "swarmrig" / place, file
    own = [*code_of(reference), *(file for path in setup.scenario.include for file in files_in(Path(path)))]
    home = module_home(reference)
    if home:
        own += files_in(home)
    own = [Path(os.path.normpath(file)) for file in own if not _holds_keys(file)]
    if own:
        root = Path(os.path.commonpath([file.parent for file in (*own, *[home] * bool(home)) if file]))
        yield from (("agent" / file.relative_to(root), file) for file in own)


def _holds_keys(file: Path) -> bool:
    """A folder under `include`, or an agent's package, may have keys or a flight's logs in it."""
    return file.name.endswith((".join.json", LOG_SUFFIX)) or is_keyring(file.parent)


def _write(out: Path, contents: dict[Path, Path], reference: str, field: bool) -> None:
    for place, file in contents.items():
        (out / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, out / place)
    for template in files_in(_TEMPLATES):
        shutil.copyfile(template, out / template.name)
    (out / "requirements.txt").write_text(_requirements(reference, field), encoding="utf-8")
    places = {file: place for place, file in contents.items()}
    named, home = file_of(reference), module_home(reference)
    if named:
        choice = f"agent={shlex.quote(str(places[Path(os.path.normpath(named))]))}"
    elif home:
        first = files_in(home)[0]
        choice = f"path={shlex.quote(str(places[first].parents[len(first.relative_to(home.parent).parts) - 1]))}"
    else:
        choice = "# A built-in strategy needs neither."
    script = (out / "fly").read_text(encoding="utf-8").replace("# CHOICE", choice)
    (out / "fly").write_text(script, encoding="utf-8")
    for name in ("fly", "install.sh"):
        (out / name).chmod(0o755)


def _requirements(reference: str, field: bool) -> str:
    """Our four and the field's two, then those in a requirements.txt beside the user's agent."""
    lines = read_text(_TEMPLATES / "requirements.txt").splitlines() + _FOR_THE_FIELD * field
    home = file_of(reference) or module_home(reference)
    if home and (theirs := home.with_name("requirements.txt")).is_file():
        # The bundle holds Swarmrig already, and pip would add everything that the emulator needs.
        lines += [line for line in read_text(theirs).splitlines() if not re.match(r"(?i)\s*swarmrig\b(?![-.]\w)", line)]
    return "\n".join(lines) + "\n"


def _download(out: Path, machine: Machine, python: str) -> None:
    platforms = (f"--platform={glibc}_{machine}" for glibc in _GLIBC)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"]
    wanted = [*platforms, f"--python-version={python}", "--requirement=requirements.txt", "--dest=wheels"]
    if subprocess.run([*pip, *wanted], cwd=out, check=False).returncode:
        raise RigFailure(f"pip could not get the wheels for Python {python} on {machine}")
