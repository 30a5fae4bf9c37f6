"""The survey strategies on real airframes: whether they finish, keep out of no-fly cells, keep apart and get home.

The standard worlds of seeds 101 to 200 have cells of 20 m and ticks of 1 s for the `quadcopter`, 100 m and 2 s for the
`aeroplane`, and a range of 12 cells. Half start from the base. `lake-shore` is imported for each airframe: it is so
narrow that the `aeroplane` flies it at 13 m/s, on cells of 75 m, and leaves out what it cannot reach. Each world is
flown with `return_home`, first without a limit and then with 1.3 times the energy that its plan needs. With that the
reserve comes first, so vehicles may go home with areas left. A touch is a point of a track in a no-fly cell.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from _markdown import table
from _surveys import workers

import swarmrig
from swarmrig.groundstation.planner import plan
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

SEEDS = range(101, 201)
STRATEGIES = "hybrid", "team-q", "cbba"
LAKE_SHORE = Path(__file__).resolve().parents[1] / "examples" / "lake-shore"
CELLS_M = {"quadcopter": 20.0, "aeroplane": 100.0}
WINDS = {"calm": {}, "6 m/s, gusts of 3": {"wind.speed_mps": 6.0, "wind.gust_mps": 3.0}}


class Tracks(swarmrig.Watcher):
    """Counts the points in a no-fly cell, on straight lines between the positions of successive ticks."""

    def start(self, setup):
        self.mission, self.positions = setup.mission, []

    def watch(self, record):
        self.positions.append(record.positions_m()[:-1, :2])

    def figures(self):
        mission, ends = self.mission, np.array(self.positions)
        points = np.concatenate([ends[:-1] + share * np.diff(ends, axis=0) for share in np.linspace(0, 1, 9)])
        x, y = (np.rint(points.reshape(-1, 2) / mission.cell_m).astype(int) + mission.margin).T
        return {"touches": int((~mission.airspace.free[y, x]).sum())}


def need_wh(scenario, keys):
    setup = prepare(load_scenario(scenario, keys))
    return max(flight.energy_wh for flight in plan(setup.mission, setup.starts, seed=1).flights.values())


def fly(scenario, keys):
    return swarmrig.run(scenario, keys, watchers=[Tracks()])


def rows(label, scenario, cases):
    needs = list(workers().map(partial(need_wh, scenario), cases))
    for strategy in STRATEGIES:
        free = [keys | {"strategy": strategy} for keys in cases]
        tight = [
            keys | {"fleet.battery_wh": 1.3 * need, "max_ticks": 450} for keys, need in zip(free, needs, strict=True)
        ]
        runs = list(workers().map(partial(fly, scenario), free + tight))
        done = [run.outcome == "complete" for run in runs]
        yield [
            *(label, f"`{strategy}`", f"{sum(done[: len(free)])} of {len(free)}"),
            f"{fmean(run.seconds for run in runs[: len(free)]):.0f}",
            sum(done[len(free) :]),
            sum(run.vehicles_lost for run in runs),
            sum(run.touches + run.no_fly_entries for run in runs),
            f"{min(run.least_separation_m or np.inf for run in runs):.1f}",
        ]


def lake_shore(airframe, folder):
    files = "search.kml", "sightings.csv", "--no-fly", "zones.geojson", "--fence", "fence.geojson"
    options = "--vehicles=4", "--set=radio.range_m=600", f"--set=fleet.airframe={airframe}"
    cells = ["--speed-mps=13", "--cell-m=75", "--drop-blocked"] if airframe == "aeroplane" else ["--swath-m=60"]
    command = sys.executable, "-m", "swarmrig", "import", *files, *options, *cells, "--out", folder / f"{airframe}.toml"
    subprocess.run(command, cwd=LAKE_SHORE, check=True, capture_output=True)
    return command[-1]


def all_rows(folder):
    for airframe, cell_m in CELLS_M.items():
        site = lake_shore(airframe, folder)
        for name, wind in WINDS.items():
            keys = wind | {
                "fleet.airframe": airframe,
                "fleet.return_home": True,
            }
            world = keys | {"world.cell_m": cell_m, "radio.range_m": 12 * cell_m, "max_ticks": 700}
            world["tick_s"] = 2.0 if airframe == "aeroplane" else 1.0
            cases = [
                world | {"seed": seed, "fleet.start": ("ground", "random")[seed % 2], "wind.from_deg": 47 * seed % 360}
                for seed in SEEDS
            ]
            yield from rows(f"standard, `{airframe}`, {name}", "standard", cases)
            yield from rows(f"`lake-shore`, `{airframe}`, {name}", site, [keys])


if __name__ == "__main__":
    header = "", "", "complete", "mean seconds", "complete on the battery", "lost", "touches", "least separation, m"
    with tempfile.TemporaryDirectory() as scratch:
        table(header, all_rows(Path(scratch)))
