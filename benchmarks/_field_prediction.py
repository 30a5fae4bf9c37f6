"""How well the emulator's quadcopter predicts a rehearsal with ArduPilot's simulator, which SWARMRIG_ARDUCOPTER names.

Both times run from the first vehicle's reaching its level until the survey is done and the fleet hovers at home.
Arguments: a scenario with `return_home`, a wind speed, and a strategy. It takes as long as the flight,
so `make bench` leaves it out.
"""

import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np

import swarmrig


class Timer(swarmrig.Watcher):
    def start(self, setup):
        self._setup, self._first, self._last = setup, None, None

    def watch(self, record):
        positions, fleet = record.positions_m()[:-1], self._setup.mission.fleet
        if self._first is None and any(positions[:, 2] >= [vehicle.level_m - 1 for vehicle in fleet]):
            self._first = record.tick
        is_home = np.linalg.norm(positions[:, :2] - self._setup.pads_m, axis=1).max() < 1.5
        if self._last is None and is_home and record.progress["areas_visited"] == record.progress["areas_total"]:
            self._last = record.tick

    def figures(self):
        return {"level_to_done_s": (self._last - self._first) * self._setup.scenario.tick_s}


if len(sys.argv) < 4 or not (program := os.environ.get("SWARMRIG_ARDUCOPTER")):
    sys.exit(__doc__)
scenario, wind, strategy = sys.argv[1:]
settings = {"fleet.airframe": "quadcopter", "wind.speed_mps": float(wind), "strategy": strategy}
predicted = swarmrig.run(scenario, settings, watchers=[Timer()]).level_to_done_s
with TemporaryDirectory() as folder:
    options = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    command = [sys.executable, "-m", "swarmrig", "rehearse", scenario, *options, "--firmware", program, "--json"]
    flown = json.loads(subprocess.run([*command, "--out", f"{folder}/flight"], stdout=subprocess.PIPE).stdout)
print(f"{flown['outcome']}: flown in {flown['seconds']:g} s, predicted {predicted:g} s")
print(f"{flown['least_separation_m']} m between aircraft, {flown['least_zone_distance_m']} m from a zone")
