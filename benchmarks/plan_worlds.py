"""Plans beside PyVRP and OR-Tools, which get ten times as long and their table of legs for nothing.

With no arguments: the worlds in benchmarks/worlds, against their best known lengths, then fresh worlds of other kinds.
"""

import argparse
import csv
from pathlib import Path
from random import Random
from statistics import mean

from _planning import AUDIT, audit, from_cold, setup_of, verdict
from _route_peers import Survey

from swarmrig.groundstation.planner import warm_up
from swarmrig.scenario.layout import lay_out

WORLDS = Path(__file__).parent / "worlds"
SECONDS = {30: 0.1, 60: 0.5, 100: 2.0}
TARGET_GAP = {30: 0.001, 60: 0.0075, 100: 0.01}
FRESH_SEEDS = {30: (901, 902, 903), 60: (904,), 100: (905,)}
KINDS = {
    "scattered": {},
    "clustered": {},
    "rotors": {"fleet__motion": "rotor"},
    "1 vehicle": {"fleet__vehicles": 1},
    "50 vehicles": {"fleet__vehicles": 50},
}


def compare(label, setups, seconds, best=None):
    """Prints a row of mean gaps to `best`, or else to the shortest of the three. Returns ours."""
    ours, peers = [from_cold(setup, seconds=seconds) for setup in setups], []
    for setup, made in zip(setups, ours, strict=True):
        audit(setup, made)
        survey = Survey(setup.mission, setup.starts)
        peers.append((survey.by_pyvrp(10 * seconds), survey.by_ortools(10 * seconds)))
    rows = [(made.distance, *theirs) for made, theirs in zip(ours, peers, strict=True)]
    best = best or list(map(min, rows))
    gaps = [mean(row[solver] / least - 1 for row, least in zip(rows, best, strict=True)) for solver in range(3)]
    off = max(abs(made.seconds / seconds - 1) for made in ours)
    met = gaps[0] <= min(gaps[1:]) + 1e-5 and off <= 0.1  # the peers' legs are rounded to five places
    figures = "".join(f"{gap:10.2%}" for gap in gaps)
    print(f"{label:22}{len(setups):7}{seconds:7} s{figures}{off:13.1%}  {verdict(met)}", flush=True)
    return gaps[0]


def fresh(kind, side, seed):
    keys = {"world__size": [side, side], "world__areas": 26 * side**2 // 900, "world__no_fly": side**2 // 18}
    setup = setup_of(seed=seed, **keys, **KINDS[kind])
    if kind != "clustered":
        return setup
    rng, spare = Random(seed), lay_out(setup.scenario, ["fixed-wing"] * len(setup.starts)).spare_cells()
    centres = rng.sample(spare, side // 15 + 1)
    near = [(x, y) for x, y in spare if any(max(abs(x - a), abs(y - b)) <= 5 for a, b in centres)]
    return setup_of(setup.scenario, world__areas=rng.sample(near, keys["world__areas"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, nargs="*", choices=SECONDS, default=[30, 60, 100], metavar="SIDE")
    parser.add_argument("--fresh", type=int, nargs="*", choices=SECONDS, default=[30, 60], metavar="SIDE")
    options = parser.parse_args()
    warm_up()
    with (WORLDS / "best.csv").open() as file:
        best = {row["world"]: float(row["best_distance"]) for row in csv.DictReader(file)}
    print(
        f"{'mean gap':22}{'worlds':>7}{'our time':>9}{'Swarmrig':>10}{'PyVRP':>10}{'OR-Tools':>10}{'time off by':>13}"
    )
    for side in options.stored:
        names = [name for name in best if name.startswith(f"w{side}_")]
        setups = [setup_of(str(WORLDS / name)) for name in names]
        gap = compare(f"{side} x {side}, stored", setups, SECONDS[side], [best[name] for name in names])
        print(f"    target: at most {TARGET_GAP[side]:.2%} above the best known: {verdict(gap <= TARGET_GAP[side])}")
    for side in options.fresh:
        for kind in KINDS:
            compare(f"{side} x {side}, {kind}", [fresh(kind, side, seed) for seed in FRESH_SEEDS[side]], SECONDS[side])
    print("Every plan passed the outside audit." if AUDIT.exists() else "The outside audit is not here: skipped.")


if __name__ == "__main__":
    main()
