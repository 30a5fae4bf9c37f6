"""How long the planner takes, in flight and on a city map.

A first plan pays for all of its tables of distances. A replan follows the loss of the vehicle with the most areas. The
standard world has 50 seeds. The city is the Moving AI map Berlin_1_256 with 50 vehicles, planned as `swarmrig plan`
does by default, in a new process.
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean, median

from _data import DATA
from _markdown import table
from _planning import audit, from_cold, setup_of

from swarmrig.groundstation.planner import THOROUGH_ITERATIONS, plan, warm_up

CITY, CITY_AREAS = DATA / "maps" / "Berlin_1_256.map", (100, 250, 500, 1000)
SEEDS = range(1, 51)


def after_a_loss(setup, first, tick=8):
    """The replan when the vehicle with the most areas is lost."""
    lost = max(first.routes, key=lambda name: len(first.routes[name]))
    starts = {name: path[: tick + 1][-1] for name, path in first.paths.items() if name != lost}
    seen = {state.cell for path in first.paths.values() for state in path[: tick + 1]}
    return plan(setup.mission, starts, areas=[a for a in setup.mission.areas if a not in seen], previous=first)


def in_flight():
    firsts, replans, gaps = [], [], []
    for seed in SEEDS:
        setup = setup_of(seed=seed)
        first = from_cold(setup)
        firsts.append(1000 * first.seconds)
        replans.append(1000 * after_a_loss(setup, first).seconds)
        gaps.append(first.distance / from_cold(setup, iterations=200).distance - 1)
    print(f"On the standard world, a first plan in flight takes {median(firsts):.1f} ms in the median.")
    print(f"It is {mean(gaps):.2%} longer on average than one of 200 iterations.")
    print(f"A replan takes {median(replans):.1f} ms in the median, and {max(replans):.1f} ms at worst.")
    setup = setup_of(world__size=[256, 256], world__no_fly=3600, world__areas=2000, fleet__vehicles=1000)
    first = from_cold(setup)
    replan = after_a_loss(setup, first, tick=1)
    print(f"With 1,000 vehicles and 2,000 areas, the two take {first.seconds:.2f} s and {replan.seconds:.2f} s.")


def on_a_map(path, areas):
    setup = setup_of(world__map=str(path), world__areas=areas, fleet__vehicles=50)
    warm_up()
    made = from_cold(setup, iterations=THOROUGH_ITERATIONS)
    audit(setup, made)
    return made.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_a_city():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for areas in CITY_AREAS:
            seconds, megabytes = pool.submit(on_a_map, CITY, areas).result()
            yield f"{areas:,}", f"{seconds:.1f}", f"{megabytes:.0f}"


def main():
    warm_up()
    if CITY.exists():  # first, as a child's peak memory starts from its parent's
        table(["areas in the city", "seconds", "MB"], in_a_city())
    else:
        print("The city is left out, since the reference data has no `maps/Berlin_1_256.map`.\n")
    in_flight()


if __name__ == "__main__":
    main()
