"""The modes that a run can take, and the rig for each."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

from swarmrig.core.agent import Agent
from swarmrig.core.errors import BadInput
from swarmrig.formats.setup import Setup
from swarmrig.sim.inproc import inproc_rig
from swarmrig.sim.rig import Rig


@dataclass(frozen=True)
class RigOptions:
    mode: Literal["inproc", "lockstep", "realtime"] = "inproc"
    broker: str = "auto"
    speed: float | None = None
    """1 is real time. None is as fast as it goes."""
    vehicle: type[Agent] | None = None
    """In `inproc`, a class that stands in for the scenario's strategy."""


def choose_rig(setup: Setup, options: RigOptions, with_beliefs: bool) -> AbstractContextManager[Rig]:
    """Refuses options that do not fit at once. Nothing starts until the result is entered."""
    if options.mode != "inproc":
        raise BadInput(f"--mode {options.mode} is not built")
    return inproc_rig(setup, options.vehicle)
