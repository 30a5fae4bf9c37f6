"""How cost grows with the mission, and how soon input past a limit is refused.

Each world has ten times the cells, areas, no-fly cells and vehicles of the one before, so the density stays the same,
but the largest stops at the limit of 20,000 areas. A figure is the processor time of a whole run in `inproc`, cut off
at 50 ticks. The memory is the process's peak, which includes the smaller worlds. A refusal is timed from the command
line, with memory capped at 2 GB.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from _markdown import table
from _surveys import scaled

import swarmrig

CAP_BYTES = 2 << 30
SCALES = (1, 20), (10, 3), (100, 1), (1000, 1)
"""Each with its number of seeds."""
TOO_MUCH = ["world.size=[100000,100000]", "fleet.vehicles=10000000", "world.areas=10000000", "max_ticks=100000000000"]
TOO_MUCH += ["radio.frames_per_tick=1000000"]


def command(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

    began = time.perf_counter()
    ran = subprocess.run([sys.executable, "-m", "swarmrig", *arguments], capture_output=True, preexec_fn=cap)
    return time.perf_counter() - began, ran.returncode


def refusals():
    yield "`--help`", 0, f"{min(command('--help')[0] for _ in range(5)):.2f}"
    with tempfile.TemporaryDirectory() as folder:
        with (huge := Path(folder, "huge.toml")).open("wb") as file:
            file.truncate(10 << 30)
        cases = {f"`{setting}`": ["--set", setting] for setting in TOO_MUCH} | {"a 10 GB file": [str(huge)]}
        for name, arguments in cases.items():
            seconds, status = command("run", "--no-record", *arguments)
            yield name, status, f"{seconds:.2f}"


def growth():
    for strategy, scales in (("greedy", SCALES[:3]), ("team-q", SCALES[:3]), ("hybrid", SCALES)):
        swarmrig.run("standard", {"strategy": strategy})
        last = None
        for scale, seeds in scales:
            keys, began = scaled(scale) | {"strategy": strategy, "max_ticks": 50}, time.process_time()
            runs = [swarmrig.run("standard", keys | {"seed": seed}) for seed in range(501, 501 + seeds)]
            seconds, megabytes = (
                (time.process_time() - began) / seeds,
                resource.getrusage(resource.RUSAGE_SELF)[2] >> 10,
            )
            assert all(run.outcome in ("complete", "timeout") for run in runs), runs
            visited = f"{fmean(run.areas_visited / run.areas_total for run in runs):.0%}"
            times, last = f"{seconds / last:.1f}" if last else "", seconds
            yield (
                f"`{strategy}`",
                f"{5 * scale:,}",
                f"{keys['world.areas']:,}",
                visited,
                f"{seconds:.3g}",
                times,
                megabytes,
            )


if __name__ == "__main__":
    table(["command", "exit status", "seconds"], refusals())
    table(["strategy", "vehicles", "areas", "visited", "seconds", "times the last", "MB"], growth())
