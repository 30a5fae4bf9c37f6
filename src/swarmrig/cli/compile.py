"""`swarmrig compile`."""

from swarmrig.broker.radio import channel
from swarmrig.groundstation import planner
from swarmrig.groundstation.search import planner as search_planner
from swarmrig.navigation.compiled import accelerate
from swarmrig.navigation.tours import Tourer, plan_tours
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare


def command() -> None:
    """Compile the Numba kernels and cache them on disk. Without this, the first run after an install does it."""
    accelerate()
    setup = prepare(load_scenario("standard"))  # drawing a world takes the path search
    plan_tours(setup.briefing("uav1").navigator, [Tourer((0, 0), 0)], [(1, 1)], soonest=True, in_moves=True, rounds=1)
    channel.warm_up()
    planner.warm_up()
    search_planner.warm_up()
