"""How soon formations form and heal, and what their Q tables add.

Each case flies seeds 1 to 40, and a ring seed 1. `hexagon` is flown by the paper's learner unless the row says
otherwise. "Flown straight" is the longest flight under the best assignment of slots, which no fleet can beat. The
leader of `convoy` is killed in a random tick under way, at 30% loss. The plain rule takes the place of the trained
tables, and makes the safe move that ends nearest the aim.
"""

import math
from itertools import permutations
from random import Random
from statistics import fmean
from unittest.mock import patch

import numpy as np
from _markdown import table

import swarmrig
from swarmrig.study.report.wording import with_interval
from swarmrig.study.statistics import mean_of
from swarmrig.vehicle.formation.learner import Axis

SEEDS, RING_SEEDS = range(1, 41), [1]
RINGS = (50, 56, 24), (100, 100, 48)  # vehicles, the world's side and the radius
ROOMY = {"strategy": "formation", "fleet": {"vehicles": 6, "motion": "rotor"}, "radio": {"range_m": math.inf}}


class Shapes(swarmrig.Watcher):
    """The ticks in which the live vehicles came into the right shape."""

    def __init__(self):
        self.formed = []

    def watch(self, record):
        self.formed += [record.tick for event in record.events if event.kind == "formed"]


def flown(source, keys, seeds=None):
    return [swarmrig.run(source, keys | {"seed": seed}) for seed in seeds or SEEDS]


def tally(runs):
    complete = [run.ticks for run in runs if run.outcome == "complete"]
    return (
        f"{len(complete)} of {len(runs)}",
        sum(run.collisions for run in runs),
        f"{fmean(complete or [math.nan]):.1f}",
    )


def best_ticks(scenario):
    """Of every assignment, the one whose longest straight flight is shortest."""
    setup = swarmrig.prepare(scenario)
    slots = np.array(setup.mission.formation["offsets"][6]) + setup.mission.formation["centre"]
    flights = np.abs(np.array([start.cell for start in setup.starts.values()])[:, None] - slots).max(axis=2)
    return flights[range(6), list(permutations(range(6)))].max(axis=1).min()


def forming():
    for loss in (0, 0.3, 0.6):
        yield f"`hexagon` at {loss:.0%} loss", *tally(flown("hexagon", {"radio.loss": loss})), ""
    trained = {"radio.loss": 0, "formation.tables": "trained"}
    for name, source in (("`hexagon`", "hexagon"), ("a regular hexagon, with unlimited range", ROOMY)):
        best = fmean(best_ticks(swarmrig.load_scenario(source, trained | {"seed": seed})) for seed in SEEDS)
        yield f"{name}, by trained tables without loss", *tally(flown(source, trained)), f"{best:.1f}"
    for vehicles, side, radius in RINGS:
        keys = {"fleet.vehicles": vehicles, "world.size": [side, side], "formation.radius": radius}
        yield f"a ring of {vehicles}", *tally(flown("ring", keys, RING_SEEDS)), ""


def losing_the_leader():
    delays, runs = [], []
    for seed, unharmed in zip(SEEDS, flown("convoy", keys := {"radio.loss": 0.3}), strict=True):
        at, shapes = Random(seed).randint(unharmed.ticks_to_form + 5, unharmed.ticks - 5), Shapes()
        runs.append(swarmrig.run("convoy", keys | {"seed": seed}, faults=[f"kill:uav1@{at}"], watchers=[shapes]))
        delays.append(min((tick - at for tick in shapes.formed if tick >= at), default=math.inf))
    arrived, collisions, _ = tally(runs)
    print(f"Without its leader, `convoy` is a pentagon after {np.median(delays):.0f} ticks in the median,")
    print(f"and {max(delays)} at most. It arrives in {arrived} runs, with {collisions} collisions.")


def plain_regrets(_axis, offset):
    """The pilot adds those of the two axes, which makes the squared distance."""
    return {step: (offset - step) ** 2 for step in (-1, 0, 1)}


def beside_the_plain_rule():
    for scenario in ("hexagon", "convoy"):
        learnt = flown(scenario, trained := {"formation.tables": "trained"})
        with patch.object(Axis, "regrets", plain_regrets):
            plain = flown(scenario, trained)
        saved = np.array([rule.ticks - tables.ticks for tables, rule in zip(learnt, plain, strict=True)], float)
        yield f"`{scenario}`, trained tables", *tally(learnt), with_interval(mean_of(saved))
        yield f"`{scenario}`, plain rule", *tally(plain), ""


def main():
    columns = ["case", "complete", "collisions", "mean ticks"]
    table([*columns, "flown straight"], forming())
    losing_the_leader()
    table([*columns, "ticks saved, with the 95% interval"], beside_the_plain_rule())


if __name__ == "__main__":
    main()
