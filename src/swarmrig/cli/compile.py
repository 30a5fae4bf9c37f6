"""`swarmrig compile`."""

from swarmrig.broker import channel
from swarmrig.core.compiled import accelerate
from swarmrig.formats.loading import load_scenario
from swarmrig.formats.preparing import prepare
from swarmrig.groundstation import planner


def command() -> None:
    """Compile the Numba kernels and cache them on disk. Without this, the first run after an install does it."""
    accelerate()
    prepare(load_scenario("standard"))  # drawing a world takes the path search
    channel.warm_up()
    planner.warm_up()
