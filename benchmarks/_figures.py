"""Runs the named benchmarks, or all of them, and writes their sections of docs/figures.md. `make bench` calls it."""

import ast
import datetime
import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import distributions
from pathlib import Path

import psutil

SCRIPTS = Path(__file__).resolve().parent
PAGE = SCRIPTS.parent / "docs" / "figures.md"
LIBRARIES = "swarmrig", "numpy", "numba", "gradysim", "pyvrp", "ortools"
HEAD = """# Figures

`make bench` writes this page, and `make bench ONLY=NAME` writes one section again. Each section has the method and the
output of `benchmarks/NAME.py`. Times change with the machine and its load, so compare them only within a section.
Reference data that the repository does not carry is read from the folder that `SWARMRIG_DATA` names.

The machine has {machine}.

"""


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    installed = {each.name.lower(): each.version for each in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed)
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}) and "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, with {platform.system()}, "
        f"Python {platform.python_version()}, {versions}"
    )


def names() -> list[str]:
    return sorted(script.stem for script in SCRIPTS.glob("[a-z]*.py"))


def section(name: str, figures: str) -> str:
    title, _, method = (ast.get_docstring(ast.parse((SCRIPTS / f"{name}.py").read_text())) or name).partition("\n")
    return re.sub(r"\n{3,}", "\n\n", f"## {name}\n\n**{title}**\n\n{method}\n\n{figures}\n\n")


def write(name: str = "", figures: str = "", *, new_head: bool = False) -> None:
    """Replaces one section. Each script gets a section, so that links to it hold before it has been run."""
    head, *parts = re.split(r"(?m)^(?=## \w+$)", PAGE.read_text() + "\n" if PAGE.exists() else "")
    sections, here = {part.split()[1]: part for part in parts}, machine()
    if new_head or not head:
        head = HEAD.format(machine=here)
    if name:
        sections[name] = section(name, figures + ("" if here in head else f" That machine had {here}."))
    body = (sections.get(each) or section(each, "This has not been run yet.") for each in names())
    PAGE.write_text((head + "".join(body)).rstrip() + "\n")


def measure(name: str) -> str | None:
    """What the script printed, which is shown as it comes, or None if it failed."""
    began, lines = time.monotonic(), []
    with subprocess.Popen([sys.executable, "-u", SCRIPTS / f"{name}.py"], stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    ran = f"The script ran on {datetime.date.today()} and took {time.monotonic() - began:.0f} s."
    return None if script.returncode else f"{''.join(lines)}\n\n{ran}"


def main(only: list[str]) -> str | None:
    """Returns what went wrong, which makes the exit status 1."""
    if unknown := set(only) - set(names()):
        return f"There is no benchmark {', '.join(sorted(unknown))}. There are: {', '.join(names())}."
    failed = []
    for name in only or names():
        print(f"\n## {name}\n", flush=True)
        if (figures := measure(name)) is None:
            failed.append(name)
        else:
            write(name, figures)
    if not only and not failed:  # only now is every section from this machine
        PAGE.write_text(re.sub(r" That machine had .*", "", PAGE.read_text()))
        write(new_head=True)
    return f"These failed, and keep their old sections: {', '.join(failed)}." if failed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
