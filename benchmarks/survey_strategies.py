"""The tables of docs/strategies.md. Arguments: the tables to make, each as NAME or NAME=SEEDS. The default is all."""

import math
import sys
from random import Random
from statistics import fmean

from _surveys import RADIOS, fly, mean, scaled

from swarmrig.study.paired import sign_test

BAD_RADIO = RADIOS["160 m, loss 0.5"]
ALL = ["hybrid", "team-q", "cbba", "sectors", "macs", "greedy"]
WRITTEN = {"planned": 1.0, "distance": -1.0, "keep": 0.3, "claimed": -4.0, "lead": 0.7, "swept": -1.0}
WRITTEN |= {"stale": 1.5, "unheard": 1.5, "unowned": 1.0, "behind": -0.5}
"""Fly the share as planned. Then help where the owner is late or long silent, and no teammate is nearer."""


def clustered(seed):
    rng, areas = Random(seed), set()
    middles = [(rng.randrange(4, 26), rng.randrange(4, 26)) for _ in range(3)]
    while len(areas) < 26:
        areas.add(tuple(at + rng.randint(-4, 4) for at in rng.choice(middles)))
    return {"world.areas": sorted(map(list, areas))}


def maze(seed):
    """Corridors two cells wide, carved by a random walk that backs out of dead ends."""
    rng, trail, carved = Random(seed), [(0, 0)], {(0, 0)}
    walls = {(x, y) for x in range(29) for y in range(29) if x % 3 == 2 or y % 3 == 2}
    while trail:
        x, y = trail[-1]
        onward = [
            (a, b) for a, b in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)) if 0 <= min(a, b) <= max(a, b) < 10
        ]
        if not (onward := [room for room in onward if room not in carved]):
            trail.pop()
            continue
        a, b = rng.choice(onward)
        walls -= {
            (i, j) for i in range(3 * min(x, a), 3 * max(x, a) + 2) for j in range(3 * min(y, b), 3 * max(y, b) + 2)
        }
        carved.add((a, b))
        trail.append((a, b))
    world = {"size": [29, 29], "margin": 0, "no_fly": sorted(map(list, walls))}
    return {**{f"world.{key}": value for key, value in world.items()}, "fleet.motion": "rotor", "max_ticks": 1500}


CONDITIONS = {
    **{name: {"radio.profile": name} for name in ("wifi", "esp-now", "sik", "lora")},
    "star": {"radio.topology": "star"},
    **{f"latency {ticks}": {"radio.latency_ticks": ticks} for ticks in (5, 30)},
    "MTU 32": {"radio.mtu_bytes": 32},
    "a shared base": {"fleet.start": "ground"},
    "clustered areas": clustered,
    "a maze": maze,
    "`reported`": {"complete_when": "reported"},
    **{f"a fleet of {count}": {"fleet.vehicles": count} for count in (1, 20, 100)},
}
BATTERIES = {
    "40 ticks": {"fleet.endurance_ticks": 40},
    "60 ticks, home": {"fleet.endurance_ticks": 60, "fleet.return_home": True},
    "150 ticks, home, lora": {"fleet.endurance_ticks": 150, "fleet.return_home": True, "radio.profile": "lora"},
    "100 ticks, home, latency 30": {"fleet.endurance_ticks": 100, "fleet.return_home": True, "radio.latency_ticks": 30},
}


def table(cases, strategies, seeds, figure="ticks", **keys):
    print("| |", " | ".join(f"`{name}`" for name in strategies), "|")
    for case, overrides in cases.items():
        each = overrides if callable(overrides) else {**overrides, **keys}
        cells = (mean(fly(name, each, range(1, seeds + 1)), figure) for name in strategies)
        print(f"| {case} |", " | ".join(cells), "|", flush=True)


def radios(strategies, seeds, **options):
    table(RADIOS, strategies, seeds, **options)
    table({"20 vehicles, 60 x 60": scaled(4)}, strategies, math.ceil(0.15 * seeds), **options)


def learning(seeds):
    for strategy, keys in (("team-q", RADIOS["240 m, loss 0.3"]), ("hybrid", BAD_RADIO)):

        def ticks(params, strategy=strategy, keys=keys):
            return [run.ticks for run in fly(strategy, {**keys, "params": params}, range(1, seeds + 1))]

        learnt = ticks({})
        for name, weights in (("blank", {}), ("written", WRITTEN)):
            others = ticks({"weights": {"format": 2, "strategy": "team-q", "learners": [weights]}})
            wins, losses = (sum(map(test, learnt, others)) for test in (int.__lt__, int.__gt__))
            print(
                f"{strategy}: learnt {fmean(learnt):.1f}, {name} {fmean(others):.1f}; "
                f"{wins} wins, {losses} losses, p = {sign_test(wins, losses):.2g}",
                flush=True,
            )


TABLES = {
    "ours": (200, lambda seeds: radios(ALL[:2], seeds)),
    "rivals": (30, lambda seeds: radios(ALL[2:], seeds)),
    "conditions": (10, lambda seeds: table(CONDITIONS, ALL, seeds)),
    "batteries": (10, lambda seeds: table(BATTERIES, ALL, seeds)),
    "distance": (30, lambda seeds: radios(ALL[:3], seeds, figure="cost", objective="distance")),
    "learning": (100, learning),
}

if __name__ == "__main__":
    for name, _, seeds in (word.partition("=") for word in sys.argv[1:] or TABLES):
        usual, make = TABLES[name]
        print(f"{name}, from seed 1 to {seeds or usual}")
        make(int(seeds or usual))
