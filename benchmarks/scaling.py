"""The command line at its edges: how soon it answers, how it refuses what is past a limit, and how cost grows."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import swarmrig

CAP_BYTES = 2 << 30
TOO_MUCH = ["world.size=[100000,100000]", "fleet.vehicles=10000000", "world.areas=10000000", "max_ticks=100000000000"]
TOO_MUCH += ["radio.frames_per_tick=1000000"]


def command(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

    began = time.perf_counter()
    ran = subprocess.run([sys.executable, "-m", "swarmrig", *arguments], capture_output=True, preexec_fn=cap)
    return time.perf_counter() - began, ran.returncode


def refusals():
    print(f"swarmrig --help: {min(command('--help')[0] for _ in range(5)):.2f} s (target 0.3)")
    with tempfile.TemporaryDirectory() as folder:
        with (huge := Path(folder, "huge.toml")).open("wb") as file:
            file.truncate(10 << 30)
        cases = {setting: ["--set", setting] for setting in TOO_MUCH} | {"a 10 GB file": [str(huge)]}
        for name, arguments in cases.items():
            seconds, status = command("run", "--no-record", *arguments)
            print(f"{name}: exit {status} in {seconds:.2f} s, with memory capped at {CAP_BYTES >> 30} GB")


def growth():
    """Ten times the cells, areas, no-fly cells and vehicles at each step, so the density stays the same. 50 ticks."""
    print("strategy   side  vehicles  areas   seconds  times the last")
    for strategy in ("greedy", "team-q", "hybrid"):
        swarmrig.run("standard", {"strategy": strategy})
        last = None
        for scale, seeds in ((1, 20), (10, 3), (100, 1)):
            side = round(30 * scale**0.5)
            world = {"size": [side, side], "areas": 26 * scale, "no_fly": 50 * scale}
            began = time.perf_counter()
            for seed in range(501, 501 + seeds):
                scenario = {"seed": seed, "strategy": strategy, "world": world, "fleet": {"vehicles": 5 * scale}}
                summary = swarmrig.run(scenario | {"max_ticks": 50})
                assert summary.outcome in ("complete", "timeout"), summary
            seconds = (time.perf_counter() - began) / seeds
            times = f"{seconds / last:15.1f}" if last else ""
            print(f"{strategy:8} {side:6} {5 * scale:9} {26 * scale:6} {seconds:9.3f} {times}")
            last = seconds


if __name__ == "__main__":
    refusals()
    growth()
