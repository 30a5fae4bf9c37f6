"""What the survey agents cost in time: a step, a standard run, and a very large mission."""

import time
from statistics import median, quantiles

import swarmrig
from swarmrig.api.registry import STRATEGIES
from swarmrig.api.user_code import load_class

TARGET_MS = {"greedy": 60, "hybrid": 180}
"""A run on one core, for 1,000 runs on two cores in 30 s and 90 s."""


def step_times(strategy):
    times = []

    class Timed(load_class(STRATEGIES[strategy], swarmrig.Agent)):
        def step(self, observation, inbox):
            began = time.perf_counter()
            decision = super().step(observation, inbox)
            times.append(time.perf_counter() - began)
            return decision

    for seed in range(1, 11):
        swarmrig.run("standard", {"strategy": strategy, "seed": seed}, agent=Timed)
    return times


def standard_runs():
    for strategy in ("greedy", "feature-q", "sectors", "macs", "hybrid", "team-q", "cbba"):
        times, began = step_times(strategy), time.process_time()
        for seed in range(11, 41):
            swarmrig.run("standard", {"strategy": strategy, "seed": seed})
        target = f" (target {TARGET_MS[strategy]})" if strategy in TARGET_MS else ""
        print(
            f"{strategy:10}step: median {1000 * median(times):.3f} ms (target 1), "
            f"99th percentile {1000 * quantiles(times, n=100)[-1]:.2f} ms; "
            f"run: {(time.process_time() - began) / 30 * 1000:.0f} ms{target}",
            flush=True,
        )


def large_mission():
    world = {"world.size": [256, 256], "world.areas": 2000, "world.no_fly": 3600, "fleet.vehicles": 1000}
    began = time.process_time()
    summary = swarmrig.run("standard", world, faults=[f"kill:uav{number}@10" for number in range(1, 1001, 3)])
    print(
        f"hybrid, 1,000 vehicles, 2,000 areas, a third killed: {summary.outcome} in {summary.ticks} ticks, "
        f"cost {summary.cost:.0f}, {time.process_time() - began:.0f} s (target 120)"
    )


if __name__ == "__main__":
    standard_runs()
    large_mission()
