"""The planner in flight, from a new process and at scale, and `macs-thesis` beside the thesis's own figure."""

import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean, median

from _planning import audit, data_folder, from_cold, setup_of, verdict

from swarmrig.groundstation.planner import THOROUGH_ITERATIONS, plan, warm_up

THESIS_COST = 124.1  # its Table 4.2


def after_a_loss(setup, first, tick=8):
    """The replan when the vehicle with the most areas is lost."""
    lost = max(first.routes, key=lambda name: len(first.routes[name]))
    starts = {name: path[: tick + 1][-1] for name, path in first.paths.items() if name != lost}
    seen = {state.cell for path in first.paths.values() for state in path[: tick + 1]}
    return plan(setup.mission, starts, areas=[a for a in setup.mission.areas if a not in seen], previous=first)


def in_flight():
    firsts, replans, gaps = [], [], []
    for seed in range(1, 51):
        setup = setup_of(seed=seed)
        first = from_cold(setup)
        firsts.append(1000 * first.seconds)
        replans.append(1000 * after_a_loss(setup, first).seconds)
        gaps.append(first.distance / from_cold(setup, iterations=200).distance - 1)
    print(f"standard world, first plan: {median(firsts):.1f} ms, {mean(gaps):.2%} longer than after 200 iterations")
    print(f"  replan: {median(replans):.1f} ms, worst {max(replans):.1f} (target 20): {verdict(max(replans) < 20)}")
    setup = setup_of(world__size=[256, 256], world__no_fly=3600, world__areas=2000, fleet__vehicles=1000)
    first = from_cold(setup)
    replan = after_a_loss(setup, first, tick=1)
    print(f"1,000 vehicles and 2,000 areas: first plan {first.seconds:.2f} s, replan {replan.seconds:.2f} s")


def from_a_new_process():
    began, command = time.perf_counter(), [sys.executable, "-m", "swarmrig", "plan", "--time", "0.1"]
    log = subprocess.check_output(command, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}, text=True)
    loaded, compiled = log.count("data loaded"), log.count("data saved")
    print(f"`swarmrig plan --time 0.1`: {time.perf_counter() - began:.2f} s in all; {loaded} kernels loaded, ", end="")
    print(f"{compiled} compiled (target 0): {verdict(loaded and not compiled)}")


def on_a_map(path, areas):
    setup = setup_of(world__map=str(path), world__areas=areas, fleet__vehicles=50)
    warm_up()
    made = from_cold(setup, iterations=THOROUGH_ITERATIONS)
    audit(setup, made)
    return made.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def at_scale(path):
    if not path.exists():
        print(f"Skipped: there is no {path}. Give the folder that holds maps/ with --data.")
        return
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for areas in (100, 250, 500, 1000):
            seconds, megabytes = pool.submit(on_a_map, path, areas).result()
            print(f"{path.name}, 50 vehicles, {areas:4} areas: {seconds:5.1f} s, {megabytes:.0f} MB", flush=True)
    print(f"  target: 1,000 areas in 20 s and 1 GB: {verdict(seconds < 20 and megabytes < 1000)}")


def as_in_the_thesis():
    plans = [from_cold(setup_of(seed=seed, world__rules="thesis"), planner="macs-thesis") for seed in range(1, 101)]
    cost, seconds = mean(made.cost for made in plans), mean(made.seconds for made in plans)
    print(f"macs-thesis on 100 worlds: mean cost {cost:.1f} in {seconds:.2f} s each ", end="")
    print(f"(target: within 5% of {THESIS_COST}): {verdict(abs(cost / THESIS_COST - 1) <= 0.05)}")


if __name__ == "__main__":
    data = data_folder(__doc__)
    warm_up()
    at_scale(data / "maps" / "Berlin_1_256.map")  # first, as a child's peak memory starts from its parent's
    in_flight()
    from_a_new_process()
    as_in_the_thesis()
