"""What the survey benchmarks share: the radios of the comparison, and flying and summing up a set of seeds."""

import math
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from statistics import fmean

import swarmrig

MOST_AREAS = 20_000  # that a scenario takes
KILL = {"kind": "kill", "node": "uav1", "at": 10}
RADIOS = {
    "perfect": {"radio.range_m": math.inf, "radio.loss": 0},
    "240 m, loss 0.3": {"radio.loss": 0.3},
    "the same, uav1 killed at tick 10": {"radio.loss": 0.3, "faults": [KILL]},
    "160 m, loss 0.5": {"radio.range_m": 160, "radio.loss": 0.5},
    "loss 1": {"radio.loss": 1},
}


def scaled(times):
    """The standard world with so many times the cells, areas, no-fly cells and vehicles."""
    side = round(30 * times**0.5)
    return {
        "world.size": [side, side],
        "world.areas": min(26 * times, MOST_AREAS),
        "world.no_fly": 50 * times,
        "fleet.vehicles": 5 * times,
    }


@cache
def workers():
    """A process for each core."""
    return ProcessPoolExecutor(mp_context=get_context("spawn"))


def fly(strategy, keys, seeds):
    """The summary of each seed. `keys` may be a function of the seed."""
    each = keys if callable(keys) else lambda _: keys
    runs = [{"max_ticks": 400, **each(seed), "strategy": strategy, "seed": seed} for seed in seeds]
    return list(workers().map(partial(swarmrig.run, "standard"), runs))


def mean(runs, figure="ticks"):
    """Over the complete runs, with their count if that is not all."""
    done = [run[figure] for run in runs if run.outcome == "complete"]
    count = "" if len(done) == len(runs) else f" ({len(done)} of {len(runs)})"
    return f"{fmean(done):.1f}{count}" if done else "none"
