"""The modes that a run can take, and the rig for each."""

import resource
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from swarmrig.api.agent import Agent
from swarmrig.errors import BadInput, RigFailure, suggest
from swarmrig.scenario.setup import Setup
from swarmrig.sim.backend import Backend

Mode = Literal["inproc", "lockstep", "realtime"]
MAX_PROCESS_VEHICLES = 1000  # some 10 GB of processes
_SPARE_DESCRIPTORS = 24
KEYS_FOLDER = Path("swarmrig-keys")
_WAIT_S = {"lockstep": 600.0, "realtime": 30.0}  # time to set a board up; time for one that is set up to boot


@dataclass(frozen=True)
class RunOptions:
    """How a scenario is to be run: the mode, the broker and the pace."""

    mode: Mode = "lockstep"
    broker: str = "auto"
    speed: float | None = None
    """1 is real time. None is as fast as it goes, or real time in `realtime`."""
    vehicle: type[Agent] | None = None
    """In `inproc`, a class that stands in for the scenario's strategy."""
    listen: str | None = None
    """HOST or HOST:PORT, at which the vehicles of `fleet.external` reach this host. None is loopback."""
    keys: Path = KEYS_FOLDER
    wait_s: float | None = None
    """How long an external vehicle is waited for: at the start, and in `lockstep` whenever it is out of reach."""


def choose_backend(setup: Setup, options: RunOptions, with_beliefs: bool) -> AbstractContextManager[Backend]:
    """Refuses options that do not fit at once. Nothing starts until the result is entered."""
    if options.mode not in get_args(Mode):
        raise BadInput(f"mode {options.mode} is unknown; {suggest(options.mode, get_args(Mode))}")
    if options.listen and (options.mode == "inproc" or not setup.scenario.fleet.all_external):
        raise BadInput(
            '--listen needs --mode lockstep or realtime, and an outside vehicle, such as fleet.external = ["uav2"]'
        )
    has_boards = options.mode != "inproc" and bool(setup.scenario.fleet.all_external)
    if not has_boards and (options.wait_s is not None or options.keys != KEYS_FOLDER):
        raise BadInput("--wait and --keys would have no effect: they are for fleet.external, in lockstep or realtime")
    if options.mode == "inproc" and options.broker != "auto":
        raise BadInput(
            "--broker would have no effect, as --mode inproc uses none; leave it out, or use --mode lockstep"
        )
    if options.mode != "inproc":
        return _processes(setup, options, with_beliefs)
    from swarmrig.sim.inproc import inproc_backend  # each mode's libraries are slow to import, and the other needs none

    return inproc_backend(setup, options.vehicle)


def _processes(setup: Setup, options: RunOptions, with_beliefs: bool) -> AbstractContextManager[Backend]:
    from swarmrig.broker.servers import BrokerProgram, choose_broker
    from swarmrig.sim.processes.backend import ExternalAccess, process_backend
    from swarmrig.sim.processes.brokers import NO_BROKER_FAULT

    if (count := len(setup.mission.fleet)) > MAX_PROCESS_VEHICLES:
        raise BadInput(
            f"{options.mode} flies up to {MAX_PROCESS_VEHICLES:,} vehicles, not {count:,}; use --mode inproc"
        )
    if (kind := options.vehicle) and (kind.__module__ == "__main__" or "." in kind.__qualname__):
        raise BadInput(f'another process cannot import {kind.__name__}; fly it inproc, or give it as "file.py:Class"')
    wait_s = _WAIT_S[options.mode] if options.wait_s is None else options.wait_s
    if not wait_s >= 0:
        raise BadInput(f"--wait is {wait_s}; accepted: seconds, 0 or more, or inf")
    broker, external = choose_broker(options.broker), setup.scenario.fleet.all_external
    if not isinstance(broker, BrokerProgram):
        if any(fault.kind == "broker" for fault in setup.faults):
            raise BadInput(NO_BROKER_FAULT)
        if external:
            raise BadInput("fleet.external needs an account for each node, and so a broker of the run's own, not a URL")
    _check_descriptors(len(setup.mission.nodes))
    access = ExternalAccess.of(external, options.listen, options.keys, wait_s) if external else None
    period_s = setup.scenario.tick_s / (options.speed or 1) if options.mode == "realtime" else None
    return process_backend(setup, broker, with_beliefs, period_s, access)


def _check_descriptors(nodes: int) -> None:
    """The sim holds one for each node, and ZeroMQ aborts the whole process if it is refused one."""
    needed = len(list(Path("/dev/fd").iterdir())) + nodes + _SPARE_DESCRIPTORS
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= most < needed:
        raise RigFailure(
            f"{nodes} processes need {needed} file descriptors, and the limit is {most}; "
            "raise it with ulimit -n, or use --mode inproc"
        )
