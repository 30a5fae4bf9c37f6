"""`swarmrig compile`."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from swarmrig.api.registry import SILENT
from swarmrig.broker.radio import channel
from swarmrig.groundstation import planner
from swarmrig.groundstation.search import planner as search_planner
from swarmrig.navigation.tours import Tourer, plan_tours
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.sim.launch import run


def command() -> None:
    """Compile the Numba kernels and cache them on disk. Without this, the first run after an install does it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # Numba compiles on one thread
        planners = pool.submit(_compile_planners)
        channel.warm_up()
        run("standard", {"strategy": SILENT, "fleet.airframe": "quadcopter", "max_ticks": 1})
        planners.result()


def _compile_planners() -> None:
    planner.warm_up()
    navigator = prepare(load_scenario("standard")).briefing("uav1").navigator
    plan_tours(navigator, [Tourer((0, 0), 0)], [(1, 1)], soonest=True, in_moves=True, rounds=1)
    search_planner.warm_up()
