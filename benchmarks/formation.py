"""Formation flight over many seeds: forming, speed, losing the leader, large fleets, and the process mode."""

import math
from itertools import permutations
from random import Random
from statistics import fmean

import numpy as np

import swarmrig

SEEDS = range(1, 201)
ROOMY = {"strategy": "formation", "fleet": {"vehicles": 6, "motion": "rotor"}, "radio": {"range_m": math.inf}}
WIDE = {"world.size": [30, 30], "formation.centre": [15, 15], "radio.range_m": math.inf}


class Shapes(swarmrig.Watcher):
    """The ticks in which the live vehicles came into the right shape."""

    def __init__(self):
        self.formed = []

    def watch(self, record):
        self.formed += [record.tick for event in record.events if event.kind == "formed"]


def forming():
    for loss in (0, 0.3, 0.6):
        runs = [swarmrig.run("hexagon", {"seed": seed, "radio.loss": loss}) for seed in SEEDS]
        formed = [run.ticks_to_form for run in runs if run.outcome == "complete"]
        print(
            f"hexagon, the paper's learner, loss {loss}: formed in {len(formed)} of {len(runs)} (target all), "
            f"{sum(run.collisions for run in runs)} collisions (target 0), "
            f"ticks {fmean(formed):.1f}, most {max(formed)}"
        )


def best_ticks(setup):
    """Of every assignment, the one whose longest straight flight is shortest."""
    mission = setup.mission
    slots = np.array(mission.formation["offsets"][6]) + mission.formation["centre"]
    flights = np.abs(np.array([start.cell for start in setup.starts.values()])[:, None] - slots).max(axis=2)
    return flights[range(6), list(permutations(range(6)))].max(axis=1).min()


def speed():
    cases = [
        ("hexagon", "hexagon", {}),
        ("hexagon on 30 x 30", "hexagon", WIDE),
        ("regular hexagon", ROOMY, {}),
        ("hexagon amid its starts", "hexagon", {"formation.centre": [4, 4]}),
    ]
    for name, source, keys in cases:
        trained = {**keys, "radio.loss": 0, "formation.tables": "trained"}
        scenarios = [swarmrig.load_scenario(source, {**trained, "seed": seed}) for seed in SEEDS]
        runs = [swarmrig.run(scenario) for scenario in scenarios]
        ticks = np.array([run.ticks for run in runs])
        best = np.array([best_ticks(swarmrig.prepare(scenario)) for scenario in scenarios])
        print(
            f"{name}, trained tables, no loss: {ticks.mean():.1f} ticks, flown straight {best.mean():.1f}; "
            f"within 1.25 times that plus 5 in {(ticks <= 1.25 * best + 5).sum()} of {len(ticks)} (target all), "
            f"at worst {(ticks - 1.25 * best - 5).max():+} ticks; {sum(run.collisions for run in runs)} collisions"
        )


def losing_the_leader():
    delays, arrived, collisions = [], 0, 0
    for seed in SEEDS:
        keys = {"seed": seed, "radio.loss": 0.3}
        unharmed = swarmrig.run("convoy", keys)
        at = Random(seed).randint(unharmed.ticks_to_form + 5, unharmed.ticks - 5)
        run = swarmrig.run("convoy", keys, faults=[f"kill:uav1@{at}"], watchers=[shapes := Shapes()])
        delays.append(min((tick - at for tick in shapes.formed if tick >= at), default=math.inf))
        arrived += run.outcome == "complete"
        collisions += run.collisions
    print(
        f"convoy, leader killed under way, loss 0.3: a pentagon within 25 ticks in "
        f"{fmean(delay <= 25 for delay in delays):.1%} (target 95%), "
        f"median {np.median(delays):.0f}, most {max(delays)}; "
        f"arrived in {arrived} of {len(delays)} (target all), {collisions} collisions"
    )


def large_fleets():
    for vehicles, side, radius in ((50, 56, 24), (100, 100, 48)):
        keys = {"fleet.vehicles": vehicles, "world.size": [side, side], "formation.radius": radius}
        runs = [swarmrig.run("ring", {**keys, "seed": seed}) for seed in SEEDS[:10]]
        print(
            f"ring of {vehicles}: formed in {sum(run.outcome == 'complete' for run in runs)} of {len(runs)} "
            f"(target all), {sum(run.collisions for run in runs)} collisions, ticks {fmean(r.ticks for r in runs):.0f}"
        )


def digests():
    for name in ("hexagon", "healing", "ring"):
        inproc, lockstep = (swarmrig.run(name, mode=mode) for mode in ("inproc", "lockstep"))
        print(f"{name} in lockstep: {lockstep.outcome}, same digest as inproc: {inproc.digest == lockstep.digest}")


if __name__ == "__main__":
    for check in (forming, speed, losing_the_leader, large_fleets, digests):
        check()
