"""`swarmrig run` as real processes: how soon it starts and ends, and how much memory it takes."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from swarmrig.broker.servers import find_mosquitto


def run(vehicles, broker, weigh=False):
    """Seconds in all, seconds outside the ticks, and the most megabytes that all processes held between them."""
    command = [sys.executable, "-m", "swarmrig", "run", f"--vehicles={vehicles}", f"--broker={broker}", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        began, most = time.perf_counter(), 0
        with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE) as launcher:
            while weigh and launcher.poll() is None:
                with suppress(psutil.Error):
                    most = max(most, sum(each.memory_full_info().pss for each in [launcher, *launcher.children(True)]))
            summary = json.load(launcher.stdout)
        seconds = time.perf_counter() - began
    assert summary["outcome"] == "complete", summary
    return seconds, seconds - summary["loop_seconds"], most / 1e6


def main():
    brokers = ["mosquitto"] * bool(find_mosquitto()) + ["embedded"]
    run(6, brokers[0])  # the first run may compile
    for broker in brokers:
        print(f"{broker}, 6 vehicles: {sorted(run(6, broker) for _ in range(3))[1][0]:.1f} s to the summary (target 5)")
    for broker in brokers:
        seconds, outside, _ = run(100, broker)
        print(
            f"{broker}, 100 vehicles: {outside:.1f} s to start and stop (target 5), {seconds:.1f} s in all", flush=True
        )
    if sys.platform == "linux":
        print(f"{brokers[0]}, 100 vehicles: {run(100, brokers[0], weigh=True)[2]:.0f} MB in all (target 2,000)")
    if "mosquitto" in brokers:
        print(f"mosquitto, 250 vehicles: complete in {run(250, 'mosquitto')[0]:.1f} s")


if __name__ == "__main__":
    main()
