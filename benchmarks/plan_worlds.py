"""The planner's total distance, beside PyVRP and OR-Tools.

Each figure is a mean gap, and a negative one is shorter. For the worlds in `benchmarks/worlds` the gap is to the best
known distance, which is the proven optimum at 30 x 30. For fresh worlds of other kinds it is to the shortest of the
three.

The peers get ten times our time, and their tables of distances for nothing, while our time includes ours. We search on
two threads and each peer on one, so they get five times our CPU time. They are general solvers, with capacities, time
windows and much else that our planner lacks, and they see a fixed-wing's turns only as eight alternative nodes an area.
"""

import csv
from pathlib import Path
from random import Random
from statistics import mean

from _markdown import table
from _planning import AUDIT, audit, from_cold, setup_of
from _route_peers import Survey

from swarmrig.groundstation.planner import warm_up

WORLDS = Path(__file__).parent / "worlds"
SECONDS = {30: 0.1, 60: 0.5, 100: 2.0}
FRESH_SEEDS = 901, 902
KINDS = {
    "scattered": {},
    "clustered": {},
    "rotors": {"fleet__motion": "rotor"},
    "1 vehicle": {"fleet__vehicles": 1},
    "50 vehicles": {"fleet__vehicles": 50},
}


def compare(label, setups, seconds, best=None):
    """A row of mean gaps to `best`, or else to the shortest of the three."""
    ours, peers = [from_cold(setup, seconds=seconds) for setup in setups], []
    for setup, made in zip(setups, ours, strict=True):
        audit(setup, made)
        survey = Survey(setup.mission, setup.starts)
        peers.append((survey.by_pyvrp(10 * seconds), survey.by_ortools(10 * seconds)))
    rows = [(made.distance, *theirs) for made, theirs in zip(ours, peers, strict=True)]
    best = best or list(map(min, rows))
    gaps = [mean(row[solver] / least - 1 for row, least in zip(rows, best, strict=True)) for solver in range(3)]
    off = max(abs(made.seconds / seconds - 1) for made in ours)
    return label, len(setups), seconds, f"{off:.0%}", *(f"{gap:z.2%}" for gap in gaps)


def fresh(kind, side, seed):
    keys = {"world__size": [side, side], "world__areas": 26 * side**2 // 900, "world__no_fly": side**2 // 18}
    if kind != "clustered":
        return setup_of(seed=seed, **keys, **KINDS[kind])
    dense = setup_of(seed=seed, **keys | {"world__areas": side**2 // 2})  # so that each cell here can be reached
    rng, spare = Random(seed), sorted(dense.mission.areas)
    centres = rng.sample(spare, side // 15 + 1)
    near = [(x, y) for x, y in spare if any(max(abs(x - a), abs(y - b)) <= 5 for a, b in centres)]
    return setup_of(dense.scenario, world__areas=rng.sample(near, keys["world__areas"]))


def rows():
    with (WORLDS / "best.csv").open() as file:
        best = {row["world"]: float(row["best_distance"]) for row in csv.DictReader(file)}
    for side, seconds in SECONDS.items():
        names = [name for name in best if name.startswith(f"w{side}_")]
        setups = [setup_of(str(WORLDS / name)) for name in names]
        label = f"{side} x {side}, {len(setups[0].mission.areas)} areas"
        yield compare(label, setups, seconds, [best[name] for name in names])
    for kind in KINDS:
        yield compare(f"fresh 30 x 30, {kind}", [fresh(kind, 30, seed) for seed in FRESH_SEEDS], SECONDS[30])


def main():
    warm_up()
    table(["worlds", "how many", "our seconds", "kept to within", "Swarmrig", "PyVRP", "OR-Tools"], rows())
    if AUDIT.exists():
        print("Each of our plans passed a checker that shares no code with Swarmrig.")


if __name__ == "__main__":
    main()
