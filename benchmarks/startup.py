"""How soon `swarmrig run` starts and ends as real processes, and how much memory it takes.

Each time is from the command to its summary, on the standard world. The first run after a plain `pip install` has to
compile its kernels, and is stood in for by a run with an empty Numba cache. Memory is the most that all processes held
between them, with shared pages counted once. It is weighed in a run of its own, since weighing takes time.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
from _markdown import table

from swarmrig.broker.servers import find_mosquitto

MANY = 100


def run(vehicles, broker, weigh=False, cold=False):
    """Seconds in all, seconds outside the ticks, and the most megabytes that all processes held between them."""
    command = [sys.executable, "-m", "swarmrig", "run", f"--vehicles={vehicles}", f"--broker={broker}", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        began, most = time.perf_counter(), 0
        env = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        with psutil.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as launcher:
            while weigh and launcher.poll() is None:
                with suppress(psutil.Error):
                    most = max(most, sum(each.memory_full_info().pss for each in [launcher, *launcher.children(True)]))
                time.sleep(0.2)
            summary = json.load(launcher.stdout)
        seconds = time.perf_counter() - began
    assert summary["outcome"] == "complete", summary
    return seconds, seconds - summary["loop_seconds"], most / 1e6


def times(brokers):
    run(6, brokers[0])  # fills the usual cache
    yield "6, the first run after installing", brokers[0], run(6, brokers[0], cold=True)
    for broker in brokers:
        yield "6, the median of three runs", broker, sorted(run(6, broker) for _ in range(3))[1]
    yield MANY, brokers[0], run(MANY, brokers[0])


def main():
    brokers = ["mosquitto"] * bool(find_mosquitto()) + ["embedded"]
    rows = ((case, broker, f"{whole:.1f}", f"{outside:.1f}") for case, broker, (whole, outside, _) in times(brokers))
    table(["vehicles", "broker", "seconds in all", "of which starting and stopping"], rows)
    if sys.platform == "linux":
        print(f"A run of {MANY} vehicles on {brokers[0]} holds {run(MANY, brokers[0], weigh=True)[2]:,.0f} MB.")


if __name__ == "__main__":
    main()
