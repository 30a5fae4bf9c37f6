"""Search and rescue

Five quadcopters with a sensor radius of 33.1 m start from the middle of each prior. The four priors are invented, are
3.6 km wide, and played no part in tuning the planner. The *poor radio* has 600 m of range and loses 30% of its frames.

The *sector pattern* gives each vehicle a slice of the disc, which it sweeps outwards in arcs. The other sweeps last
2,200 s, and a kill comes a third of the way in. Hills block a link that has no line of sight. The times to report are
for one target, the poor radio and a miss rate of 0.2. Both strategies fly the same seeds, each prior has seeds of its
own, and a run that is unfinished after an hour counts as the worst.

`python benchmarks/search.py PRIOR...` measures the same on files of your own; see its `--help`.
"""

import argparse
import math
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from _markdown import table

import swarmrig
from swarmrig.groundstation.search.planner import plan_sweeps, warm_up
from swarmrig.navigation.prior import Prior
from swarmrig.sim.missions.search.coverage import Coverage

RADIUS_M, VEHICLES, PIXEL_M, TICKS = 33.137, 5, 30, 2200
FLEET = {"mission": "search", "fleet.airframe": "quadcopter", "search.sensor_radius_m": RADIUS_M}
SWEEP = {"search.targets": 0, "search.miss": 0, "max_ticks": TICKS}
PERFECT, POOR = {"radio.range_m": math.inf, "radio.loss": 0}, {"radio.range_m": 600, "radio.loss": 0.3}


def invented_priors(side=120):
    y, x = (np.mgrid[:side, :side] + 0.5) * 2 / side - 1
    near = np.exp(-2.5 * np.hypot(x, y))
    tracks = (y - 0.3 * np.sin(4 * x) - 0.1, x + 0.5 * y * y - 0.2, x + y + 0.6)
    woods = np.sin(7 * x + 2 * np.sin(5 * y)) * np.sin(6 * y + 1) > 0.35
    shore = y + 0.25 + 0.2 * np.sin(3 * x)
    return {
        "open ground": near,
        "paths": near * (1 + 4 * np.any(np.abs(tracks) < 0.018, axis=0)),
        "woods": near * (1 + 2 * woods),
        "shore": np.exp(-2 * np.hypot(x - 0.3, y - 0.1)) * (shore > 0) * (1 + 2 * (shore < 0.06)),
    }


def site_of(weights):
    prior = Prior(weights / weights.sum(), PIXEL_M, (0, 0)).to_plain()
    return {"search.prior": prior, "world.size": weights.shape, "world.cell_m": PIXEL_M}


def invented_hills():
    north, east = np.mgrid[-200:4000:100, -200:4000:100]
    heights = 90 * np.sin(east / 310 + 1) * np.sin(north / 370) + 200
    return {"world.terrain": {"spacing_m": 100, "corner_m": [-200, -200], "heights_m": heights.round(1).tolist()}}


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
        for start, end in pairwise(np.column_stack([np.interp(along, flown, part) for part in track.T])):
            coverage.add(start, end)
    return coverage.swept


def sector_pattern(middle, outer_m):
    radii = np.arange(2 * RADIUS_M, outer_m, 2 * RADIUS_M)[:, None]
    across = np.linspace(-1, 1, 100) * (-1) ** np.arange(len(radii))[:, None] * (math.pi / VEHICLES - 15 / radii)
    for number in range(VEHICLES):
        points = np.r_[0, (radii * np.exp(1j * (across + (2 * number + 1) * math.pi / VEHICLES))).ravel()]
        yield np.column_stack([points.real, points.imag]) + middle


def sweeping(keys, hills, victim):
    warm_up()
    mission = swarmrig.prepare(swarmrig.load_scenario("standard", keys)).mission
    prior, began = Prior.from_plain(mission.task["prior"]), time.process_time()
    plan_sweeps(mission, mission.nodes[:-1], math.inf)
    plan_s = time.process_time() - began
    free = swarmrig.run("standard", keys | PERFECT, watchers=[tracks := Tracks()])
    middle, flown = mission.position_m(mission.ground)[:2], np.swapaxes(tracks.places, 0, 1)
    pattern = list(sector_pattern(middle, len(prior.chances) * prior.cell_m / 2))
    gains = [swept(prior, flown, length_m) / swept(prior, pattern, length_m) for length_m in (5000, 20_000)]
    kill = [f"kill:uav{victim}@{TICKS // 3}"]
    poor, perfect = (swarmrig.run("standard", keys | radio, faults=kill) for radio in (POOR, PERFECT))
    row = [*gains, plan_s, poor["probability_swept"] / perfect["probability_swept"]]
    for ground in ({}, hills | {"radio.line_of_sight": True}):
        kept = swarmrig.run("standard", keys | POOR | ground | {"search.keep_contact": True})
        row += [kept["ground_contact"], kept["probability_swept"] / free["probability_swept"]]
    return row


def seconds_to_report(keys, seed):
    keys = keys | POOR | {"search.miss": 0.2, "max_ticks": 3600, "seed": seed}
    runs = (swarmrig.run("standard", keys | {"strategy": name}) for name in ("search", "lawnmower"))
    return [run["seconds_to_report"] or math.inf for run in runs]


def measure(number, site, hills, seeds):
    """One prior is one job, so that its plan is made once."""
    row = sweeping(FLEET | SWEEP | site, hills, victim=number % VEHICLES + 1)
    return row, [seconds_to_report(FLEET | site, number * seeds + seed + 1) for seed in range(seeds)]


def growth(side, vehicles):
    warm_up()
    keys = FLEET | SWEEP | POOR | {"fleet.vehicles": vehicles, "max_ticks": 300}
    swarmrig.run("standard", keys | {"max_ticks": 2, "fleet.vehicles": 1, "world.size": [5, 5]})  # loads the kernels
    began = time.process_time()
    swarmrig.run("standard", keys | site_of(invented_priors(side)["paths"]))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{side} x {side}", vehicles, f"{time.process_time() - began:.1f}", f"{megabytes:.0f}"


def print_sweeps(rows):
    print("The first two figures are the probability swept over that of the sector pattern, with a perfect radio.")
    print("The sweeps with `keep_contact` are on the poor radio, as shares of that with a perfect one on flat ground.")
    header = ["prior", "at 5 km a vehicle", "at 20 km", "plan, CPU s", "poor over perfect radio, with a kill"]
    header += ["`keep_contact`: contact", "sweep", "contact in hills", "sweep in hills"]
    forms = (".3f", ".3f", ".1f", *[".1%"] * 5)
    rows = rows | {"mean": np.mean(list(rows.values()), axis=0)}
    table(header, ([name, *map(format, row, forms)] for name, row in rows.items()))


def print_reports(pairs):
    def row(name, times):
        ours, theirs = np.median(times, axis=0)
        medians = (f"{each:,.0f}" if each < math.inf else "unfinished" for each in (ours, theirs))
        return name, len(times), *medians, f"{1 - ours / theirs:.1%}" if max(ours, theirs) < math.inf else ""

    pooled = np.concatenate(list(pairs.values()))
    header = ["prior", "seeds", "`search`, median s to report", "`lawnmower`", "saved"]
    table(header, [row(*each) for each in (pairs | {"all": pooled}).items()])
    ours, theirs = np.median(np.random.default_rng(1).choice(np.minimum(pooled, 1e6), (2000, len(pooled))), axis=1).T
    low, high = np.quantile(1 - ours / theirs, (0.025, 0.975))
    print(f"The 95% bootstrap interval of the share saved on all priors is {low:.0%} to {high:.0%}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("priors", nargs="*", help="square rasters with no coordinate system")
    parser.add_argument("--seeds", type=int, default=20, help="for each prior")
    parser.add_argument("--terrain", nargs=3, metavar=("FILE", "LATITUDE", "LONGITUDE"), help="and the world's origin")
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    sites = {Path(path).stem: {"search.prior": path} for path in options.priors}
    sites = sites or {name: site_of(weights) for name, weights in invented_priors().items()}
    hills = invented_hills()
    if options.terrain:
        hills = {"world.terrain": options.terrain[0], "world.origin": [*map(float, options.terrain[1:])]}
    with ProcessPoolExecutor(options.workers, max_tasks_per_child=1) as pool:  # each job's memory is its own
        jobs = {name: pool.submit(measure, n, sites[name], hills, options.seeds) for n, name in enumerate(sites)}
        sizes = [pool.submit(growth, *size) for size in ((660, 50), (330, 12), (165, 3)) if not options.priors]
        print_sweeps({name: job.result()[0] for name, job in jobs.items()})
        if options.seeds:
            print_reports({name: job.result()[1] for name, job in jobs.items()})
        if sizes:
            print("\nA larger search, with its plan and 300 s of flight on the poor radio, takes this much.")
            table(["prior, in pixels", "vehicles", "CPU s", "peak MB"], [job.result() for job in sizes[::-1]])


if __name__ == "__main__":
    main()
