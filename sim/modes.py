"""The modes that a run can take, and the rig for each."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, get_args

from swarmrig.core.agent import Agent
from swarmrig.core.errors import BadInput, suggest
from swarmrig.formats.setup import Setup
from swarmrig.sim.rig import Rig

Mode = Literal["inproc", "lockstep", "realtime"]
MAX_PROCESS_VEHICLES = 1000  # some 10 GB of processes


@dataclass(frozen=True)
class RigOptions:
    mode: Mode = "inproc"
    broker: str = "auto"
    speed: float | None = None
    """1 is real time. None is as fast as it goes."""
    vehicle: type[Agent] | None = None
    """In `inproc`, a class that stands in for the scenario's strategy."""


def choose_rig(setup: Setup, options: RigOptions, with_beliefs: bool) -> AbstractContextManager[Rig]:
    """Refuses options that do not fit at once. Nothing starts until the result is entered."""
    if options.mode not in get_args(Mode):
        raise BadInput(f"mode {options.mode} is unknown; {suggest(options.mode, get_args(Mode))}")
    if options.mode == "inproc":
        from swarmrig.sim.inproc import inproc_rig  # each mode's libraries are slow to import, and the other needs none

        return inproc_rig(setup, options.vehicle)
    from swarmrig.broker.servers import Server, choose_broker
    from swarmrig.sim.processes.brokerage import NO_BROKER_FAULT
    from swarmrig.sim.processes.rig import process_rig

    if options.mode == "realtime" or setup.scenario.fleet.external:
        raise BadInput("--mode realtime and fleet.external are not built")
    _check_fits_processes(setup, options)
    broker = choose_broker(options.broker)
    if not isinstance(broker, Server) and any(fault.kind == "broker" for fault in setup.faults):
        raise BadInput(NO_BROKER_FAULT)
    return process_rig(setup, broker, with_beliefs)


def _check_fits_processes(setup: Setup, options: RigOptions) -> None:
    if (count := len(setup.mission.fleet)) > MAX_PROCESS_VEHICLES:
        raise BadInput(
            f"{options.mode} flies up to {MAX_PROCESS_VEHICLES:,} vehicles, not {count:,}; use --mode inproc"
        )
    if (kind := options.vehicle) and (kind.__module__ == "__main__" or "." in kind.__qualname__):
        raise BadInput(f'another process cannot import {kind.__name__}; fly it inproc, or give it as "file.py:Class"')
