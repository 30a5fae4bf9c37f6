"""A vehicle as a board runs it: its start, its memory over a long flight, and fifty of them on the wall clock.

One vehicle of a `hybrid` run joins from a new interpreter, over TLS and without Numba.
The start is the median of three.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
from _markdown import table
from _workload import beacon_scenario

import swarmrig
from swarmrig.broker.servers import reserved_port
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions

LONG_TICKS = 10_000
AS_ON_A_BOARD = {"OPENBLAS_NUM_THREADS": "1"}  # as the script of a bundle sets it


class Board(swarmrig.Watcher):
    """Starts a vehicle once the rest are up, and watches it."""

    def __init__(self, join_file):
        self.join_file, self.megabytes = join_file, {}

    def boot(self):
        self.booted = time.perf_counter()
        command = [sys.executable, "-m", "swarmrig.vehicle.join", self.join_file]
        self.process = psutil.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | AS_ON_A_BOARD)

    def watch(self, record):
        if record.tick == 0:
            self.start_s = time.perf_counter() - self.booted
        elif record.tick % 1000 == 0:
            self.megabytes[record.tick] = self.process.memory_info().rss / 1e6


def board_in(scenario):
    with tempfile.TemporaryDirectory() as folder:
        with reserved_port() as port:
            options = RunOptions(listen=f"127.0.0.1:{port}", keys=Path(folder))
        board = Board(Path(folder) / "uav1.join.json")
        threading.Timer(3.0, board.boot).start()
        setup = swarmrig.prepare(swarmrig.load_scenario(scenario, {"fleet.external": ["uav1"]}))
        summary = launch(setup, options, watchers=[board])
        assert summary.outcome == "complete", summary
        board.process.wait(timeout=10)
        return board


def start():
    times = [board_in("standard").start_s for _ in range(3)]
    print(f"It is briefed and subscribed after {statistics.median(times):.2f} s.")


def memory():
    new_areas = [{"kind": "new_area", "at": tick} for tick in range(1000, LONG_TICKS + 1, 1000)]
    board = board_in({"fleet": {"vehicles": 2}, "max_ticks": LONG_TICKS + 1000, "faults": new_areas})
    sizes = (f"{board.megabytes[tick]:.1f} MB at tick {tick:,}" for tick in (1000, 5000, LONG_TICKS))
    print(f"With a new area every 1,000 ticks, it holds {', '.join(sizes)}.")


def realtime():
    survey = {"fleet": {"vehicles": 50}, "world": {"size": [60, 60], "areas": 200}}
    for name, scenario in ("beacon", beacon_scenario(50, 75)), ("hybrid, 200 areas", survey):
        summary = swarmrig.run(scenario, {"tick_s": 0.2}, mode="realtime")
        yield name, summary.outcome, summary.ticks, f"{summary.late_share:.2%}", summary.lag_seconds


if __name__ == "__main__":
    start()
    memory()
    table(["50 vehicles at 5 ticks a second", "outcome", "ticks", "late moves", "seconds of lag"], realtime())
