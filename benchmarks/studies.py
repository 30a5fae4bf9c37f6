"""Sweeps and hunts through the command line: time for 1,000 runs, memory over 10,000, and time to each planted flaw."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

FLAWED = Path(__file__).resolve().parents[1] / "examples" / "flawed"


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


def speed():
    timed("sweep", "--seeds", 1)  # compiles whatever is not compiled yet
    for strategy, target in (("greedy", 30), ("hybrid", 90)):
        done, seconds, _ = timed("sweep", "--set", f"strategy={strategy}", "--seeds", 1000)
        print(f"1,000 {strategy} runs: {seconds:.1f} s (target {target}), {done['outcomes']['complete']} complete")


def memory():
    for seeds in (1000, 10_000):
        _, seconds, peak = timed("sweep", "--set", "strategy=greedy", "--seeds", seeds)
        print(f"{seeds:,} greedy runs: {peak} MB at most in all processes (target: flat), {seconds:.0f} s")


def flaws():
    for scenario in sorted(FLAWED.glob("*.toml")):
        for first_seed in (1, 10_001, 20_001):
            found, seconds, _ = timed("hunt", scenario, "--first-seed", first_seed)
            kinds = [fault["kind"] for fault in found["faults"]]
            print(
                f"{scenario.stem}, from seed {first_seed}: case {found['cases']} in {seconds:.1f} s (target 60), "
                f"shrunk from {found['faults_at_first']} faults to {kinds} (target 2 at most)"
            )


if __name__ == "__main__":
    for part in (speed, memory, flaws):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
