"""The search beside its baselines: what it sweeps, on a bad radio too, how soon word is back, and what contact costs.

Arguments are files of priors, such as SAREnv's; without one it flies the prior of `rescue` on flat ground.
SEEDS in the environment sets the paired seeds for each prior.
"""

import math
import os
import sys
import time
from itertools import pairwise
from statistics import fmean, median

import numpy as np

import swarmrig
from swarmrig.groundstation.search.planner import plan_sweeps, warm_up
from swarmrig.navigation.prior import Prior
from swarmrig.sim.missions.search.coverage import Coverage

RADIUS_M, VEHICLES = 33.137, 5
SEEDS = int(os.environ.get("SEEDS", "12"))
FLEET = {"mission": "search", "fleet.airframe": "quadcopter", "search.sensor_radius_m": RADIUS_M}
PERFECT, POOR = {"radio.range_m": math.inf, "radio.loss": 0}, {"radio.range_m": 600, "radio.loss": 0.3}


class Tracks(swarmrig.Watcher):
    def __init__(self):
        self.places = []

    def watch(self, record):
        self.places.append(record.positions_m()[:-1, :2])


def swept(prior, tracks, length_m):
    coverage = Coverage(prior, RADIUS_M)
    for track in map(np.asarray, tracks):
        flown = np.r_[0, np.hypot(*np.diff(track, axis=0).T).cumsum()]
        along = np.arange(0, min(flown[-1], length_m) + 1, 10)
        points = np.column_stack([np.interp(along, flown, part) for part in track.T])
        for start, end in pairwise(points):
            coverage.add(start, end)
    return coverage.swept


def sector_pattern(middle, outer_m):
    """Each vehicle takes a slice, and flies arcs across it, a swath further out each time."""
    radii = np.arange(2 * RADIUS_M, outer_m, 2 * RADIUS_M)[:, None]
    across = np.linspace(-1, 1, 100) * (-1) ** np.arange(len(radii))[:, None] * (math.pi / VEHICLES - 15 / radii)
    for number in range(VEHICLES):
        points = np.r_[0, (radii * np.exp(1j * (across + (2 * number + 1) * math.pi / VEHICLES))).ravel()]
        yield np.column_stack([points.real, points.imag]) + middle


def sweeping(site, lengths_m):
    keys = site | {"search.targets": 0, "search.miss": 0, "max_ticks": max(lengths_m) // 9}
    mission = swarmrig.prepare(swarmrig.load_scenario("standard", keys)).mission
    prior, began = Prior.from_plain(mission.task["prior"]), time.process_time()
    plan_sweeps(mission, mission.nodes[:-1], math.inf)
    plan_s = time.process_time() - began
    free = swarmrig.run("standard", keys | PERFECT, watchers=[tracks := Tracks()])
    middle, flown = mission.position_m(mission.ground)[:2], np.swapaxes(tracks.places, 0, 1)
    pattern = list(sector_pattern(middle, len(prior.chances) * prior.cell_m / 2))
    figures = {f"over sectors, {m} m": swept(prior, flown, m) / swept(prior, pattern, m) for m in lengths_m}
    kill = [f"kill:uav2@{keys['max_ticks'] // 3}"]
    poor, perfect = (swarmrig.run("standard", keys | radio, faults=kill) for radio in (POOR, PERFECT))
    kept = swarmrig.run("standard", keys | POOR | {"search.keep_contact": True})
    return figures | {
        "plan, CPU s": plan_s,
        "poor over perfect radio, with a kill": poor["probability_swept"] / perfect["probability_swept"],
        "keep_contact: contact": kept["ground_contact"],
        "keep_contact: share of the sweep": kept["probability_swept"] / free["probability_swept"],
    }


def reporting(site):
    """Unfinished runs count as the worst."""
    keys = site | POOR | {"search.miss": 0.2, "max_ticks": 4000}
    rows = swarmrig.sweep(vary={"strategy": ["search", "lawnmower"]}, overrides=keys, seeds=SEEDS)
    return {
        f"median s to report, {name}": median(
            row["seconds_to_report"] or math.inf for row in rows if row["strategy"] == name
        )
        for name in ("search", "lawnmower")
    }


def main():
    warm_up()
    own = {"search.prior": swarmrig.load_scenario("rescue").mission_tables["search"]["prior"], "world.size": [80, 80]}
    sites = {path: {"search.prior": path} for path in sys.argv[1:]} or {"rescue": own}
    lengths_m, rows = (5000, 20_000) if sys.argv[1:] else (1500, 5000), []
    for name, site in sites.items():
        rows.append(sweeping(FLEET | site, lengths_m) | (reporting(FLEET | site) if SEEDS else {}))
        print(name, *(f"{value:.3f}" for value in rows[-1].values()), flush=True)
    for key in rows[0]:
        print(f"{key:40}{fmean(row[key] for row in rows):10.3f}")


if __name__ == "__main__":
    main()
