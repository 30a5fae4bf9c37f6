"""`swarmrig compile`."""

from swarmrig.groundstation.planner import warm_up
from swarmrig.sim.launch import run


def command() -> None:
    """Compile the Numba kernels and cache them on disk. Without this, the first run after an install does it."""
    warm_up()
    run("standard", {"max_ticks": 3, "strategy": "greedy"})
