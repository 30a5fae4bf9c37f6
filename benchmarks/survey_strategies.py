"""Every survey strategy on good and bad radios. An argument, if given, is the first seed."""

import math

import numpy as np
from _surveys import RADIOS, figures, study

from swarmrig.study.statistics import friedman

BOUNDS = {"team-q": (128, 145, 160, 190), "hybrid": (106, 120, 138, 168), "cbba": (120,)}
RIVALS, OTHERS = ["hybrid", "team-q", "cbba"], ["macs", "greedy", "feature-q"]
BURSTS = {"240 m, loss 0.3 in bursts of 8": {"radio.loss": 0.3, "radio.burst_ticks": 8}}
LARGE = {
    "20 vehicles, 60 x 60": {"world.size": [60, 60], "world.areas": 104, "world.no_fly": 200, "fleet.vehicles": 20}
}


def compare(name, overrides, seeds, other_seeds, row=None, nodes=6):
    cases = {name: {**overrides, "max_ticks": 500}}
    rows = study(cases, RIVALS, seeds) | study(cases, OTHERS, other_seeds)
    print(name)
    for strategy in RIVALS + OTHERS:
        bound = dict(enumerate(BOUNDS.get(strategy, ()))).get(row)
        print(f"  {strategy:10}{figures(rows[name, strategy], nodes)}", f" (cost at most {bound})" if bound else "")
    costs = [[run["cost"] if run["outcome"] == "complete" else math.inf for run in rows[name, s]] for s in RIVALS[::2]]
    wins = int((np.array(costs[0]) < costs[1]).sum())
    print(f"  hybrid beats cbba on {wins} of {seeds} seeds, p = {friedman(np.array(costs)).p:.1g}", flush=True)


if __name__ == "__main__":
    for row, (name, overrides) in enumerate(RADIOS.items()):
        compare(name, overrides, 200, 50, row)
    compare(*BURSTS.popitem(), 50, 50)
    compare(*LARGE.popitem(), 10, 10, nodes=21)
