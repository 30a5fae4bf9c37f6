"""The survey strategies on real airframes: whether they finish, keep out of no-fly cells, keep apart and get home.

Each world is flown with `return_home`, first without a limit and then with 1.3 times the battery that its plan needs.
Arguments: the number of standard worlds (10), the first seed, and the strategies.
"""

import sys
from itertools import product
from statistics import fmean

import numpy as np

import swarmrig
from swarmrig.groundstation.planner import plan
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

WORLDS, FIRST_SEED = (int(text) for text in [*sys.argv[1:3], *("10", "1")[len(sys.argv[1:3]) :]])
STRATEGIES = sys.argv[3:] or ["hybrid", "team-q", "cbba"]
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


def report(label, scenario, cases):
    needs = [need_wh(scenario, keys) for keys in cases]
    for strategy, spare in product(STRATEGIES, (None, 1.3)):
        runs = [
            swarmrig.run(
                scenario, keys | {"strategy": strategy, "fleet.battery_wh": spare and spare * need}, watchers=[Tracks()]
            )
            for keys, need in zip(cases, needs, strict=True)
        ]
        done = [run.seconds for run in runs if run.outcome == "complete"]
        left = [keys["seed"] for keys, run in zip(cases, runs, strict=True) if run.outcome != "complete"]
        print(
            f"{label:42} {strategy:7} battery {spare or 'any'}: "
            f"complete {len(done)}/{len(runs)} in {fmean(done or [0]):4.0f} s, "
            f"lost {sum(run.vehicles_lost for run in runs)}, "
            f"touches {sum(run.touches + run.no_fly_entries for run in runs)}, "
            f"least separation {min(run.least_separation_m or np.inf for run in runs):.1f} m",
            *(["not seeds", *left[:5]] if left else []),
            flush=True,
        )


def main():
    for (name, wind), (airframe, cell_m) in product(WINDS.items(), CELLS_M.items()):
        keys = wind | {"fleet.airframe": airframe, "fleet.return_home": True, "max_ticks": 1500}
        world = {"world.cell_m": cell_m, "radio.range_m": 12 * cell_m}
        cases = [
            keys
            | world
            | {"seed": seed, "fleet.start": ("ground", "random")[seed % 2], "wind.from_deg": 47 * seed % 360}
            for seed in range(FIRST_SEED, FIRST_SEED + WORLDS)
        ]
        report(f"standard, {airframe}, {name}", "standard", cases)
        if airframe == "quadcopter":
            report(f"lake-shore, {airframe}, {name}", "lake-shore", [keys | {"seed": FIRST_SEED}])


if __name__ == "__main__":
    main()
