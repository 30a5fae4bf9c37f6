"""How soon each survey strategy finishes.

A figure is the mean of the ticks to finish on the standard world, unless its table or row says otherwise. Seeds count
up from 1, and nothing was tuned or learnt on them. A mean is over the complete runs, with their count in brackets where
that is not all. The large world has 20 vehicles, 104 areas and 200 no-fly cells on 60 x 60, with the default radio. A
row with 20 vehicles or more has at most 30 seeds, and the fleet of 100 has 10.
"""

from itertools import starmap
from random import Random
from statistics import fmean

from _markdown import table
from _surveys import RADIOS, fly, mean, scaled

from swarmrig.study.paired import sign_test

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


LARGE = {"the large world": scaled(4)}
MOST_SEEDS = {"the large world": 30, "a fleet of 20": 30, "a fleet of 100": 10}


def compare(title, cases, strategies, seeds, figure="ticks", **keys):
    def row(case, overrides):
        each, own = overrides if callable(overrides) else overrides | keys, min(seeds, MOST_SEEDS.get(case, seeds))
        return [case, *(mean(fly(name, each, range(1, own + 1)), figure) for name in strategies)]

    table([f"{title}, {seeds} seeds", *(f"`{name}`" for name in strategies)], starmap(row, cases.items()))


def learning(seeds):
    for strategy, radio in (("team-q", "240 m, loss 0.3"), ("hybrid", "160 m, loss 0.5")):

        def ticks(params, strategy=strategy, radio=radio):
            return [run.ticks for run in fly(strategy, {**RADIOS[radio], "params": params}, range(1, seeds + 1))]

        learnt = ticks({})
        for name, weights in (("blank weights", {}), ("the written rule", WRITTEN)):
            others = ticks({"weights": {"format": 2, "strategy": "team-q", "learners": [weights]}})
            wins, losses = (sum(map(test, learnt, others)) for test in (int.__lt__, int.__gt__))
            means = f"{fmean(learnt):.1f}", f"{fmean(others):.1f}"
            yield f"`{strategy}` at {radio}", name, *means, wins, losses, f"{sign_test(wins, losses):.2g}"


def main():
    compare("Radio", RADIOS | LARGE, ALL[:4], 200)
    compare("Condition", CONDITIONS, ALL, 30)
    compare("Battery", BATTERIES, ALL, 20)
    compare('Cost with `objective = "distance"`', RADIOS | LARGE, ALL[:2], 40, "cost", objective="distance")
    print("The written rule flies its share as planned, and then helps where the owner is late or long silent.")
    table(
        ["Learnt weights, 200 seeds", "against", "learnt", "the other", "wins", "losses", "sign test's p"],
        learning(200),
    )


if __name__ == "__main__":
    main()
