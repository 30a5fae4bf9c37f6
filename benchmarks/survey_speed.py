"""What the survey agents cost in time: a run, and a step on a board.

A run is of the standard world in `inproc`, and its figure is the mean processor time over 30 seeds. A step is timed as
a board takes it: each vehicle of five runs is given its inputs again, without Numba or a teammate's caches.
"""

import time
from statistics import fmean, quantiles
from unittest.mock import patch

from _markdown import table

import swarmrig
from swarmrig.api.harness import agent_class
from swarmrig.caches import release_now_and_then
from swarmrig.navigation.distance_fields import ENGINE, SearchEngine
from swarmrig.navigation.navigator import navigator_for
from swarmrig.navigation.tours import TOUR_ENGINE, TourEngine
from swarmrig.sim.inproc import LocalNodes, local_channel
from swarmrig.sim.simulation import Simulation


def steps_ms(strategy, seed):
    setup = swarmrig.prepare(swarmrig.load_scenario("standard", {"strategy": strategy, "seed": seed}))
    nodes, simulation, turns = LocalNodes(setup), Simulation(setup, local_channel(setup)), []
    while simulation.outcome is None:
        turns.append(simulation.observe(nodes.rearrange))
        simulation.apply(nodes.decide(turns[-1]))
    with patch.multiple(ENGINE, **vars(SearchEngine())), patch.multiple(TOUR_ENGINE, **vars(TourEngine())):
        for node, name in enumerate(setup.mission.nodes[:-1]):
            navigator_for.cache_clear()
            release_now_and_then(0)
            agent = agent_class(setup.agent_reference(name), name)(setup.briefing(name))
            for turn in turns:
                began = time.process_time()
                agent.step(turn.observations[node], turn.inboxes[node])
                yield 1000 * (time.process_time() - began)


def row(strategy):
    steps, began = [ms for seed in range(1, 6) for ms in steps_ms(strategy, seed)], time.process_time()
    for seed in range(11, 41):
        swarmrig.run("standard", {"strategy": strategy, "seed": seed})
    run_ms, ranks = (time.process_time() - began) / 30 * 1000, quantiles(steps, n=100)
    return [f"`{strategy}`", f"{run_ms:.0f}", *(f"{ms:.2f}" for ms in (ranks[49], fmean(steps), ranks[-1], max(steps)))]


if __name__ == "__main__":
    strategies = "hybrid", "team-q", "cbba", "sectors", "macs", "greedy", "feature-q"
    table(["ms", "a run", "a step's median", "mean", "99th percentile", "longest"], map(row, strategies))
