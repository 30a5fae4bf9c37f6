"""How long sweeps and hunts take from the command line.

Both have a worker for each core. A sweep flies the standard world, and its time includes starting and writing the
report. Its memory is the most that all of its processes held together. A hunt finds and shrinks one of the flaws that
are planted in `examples/flawed`.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from _markdown import table

FLAWED = Path(__file__).resolve().parents[1] / "examples" / "flawed"
SWEEPS = ("hybrid", 100), ("hybrid", 1000)


def timed(*arguments):
    """The command's JSON, its seconds, and the most memory that it and its workers held together, in MB."""
    with tempfile.TemporaryDirectory() as folder:
        began, peak = time.perf_counter(), 0
        command = [sys.executable, "-m", "swarmrig", *map(str, arguments), "--json"]
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.25)
        return json.load(process.stdout), time.perf_counter() - began, peak >> 20


def sweeps():
    for strategy, seeds in SWEEPS:
        done, seconds, peak = timed("sweep", "--set", f"strategy={strategy}", "--seeds", seeds)
        yield f"`{strategy}`", f"{seeds:,}", f"{done['outcomes']['complete']:,}", f"{seconds:.1f}", peak


def hunts():
    for scenario in sorted(FLAWED.glob("*.toml")):
        found, seconds, _ = timed("hunt", scenario)
        kinds = ", ".join(f"`{fault['kind']}`" for fault in found["faults"])
        yield f"`{scenario.stem}`", found["cases"], found["faults_at_first"], kinds, f"{seconds:.1f}"


def main():
    timed("sweep", "--seeds", 1)  # compiles whatever is not compiled yet
    table(["sweep of", "runs", "complete", "seconds", "MB"], sweeps())
    table(["hunt in", "first failing case", "its faults", "shrunk to", "seconds"], hunts())


if __name__ == "__main__":
    main()
