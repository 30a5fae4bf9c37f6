"""Flying a scenario: the one door for the command line, for studies and for Python."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarmrig.api.agent import Agent
from swarmrig.api.user_code import reference_to
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.recording.mcap_file import Recorder, SummaryWriter, claim_folder
from swarmrig.recording.record import Summary, Watcher
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.setup import Setup
from swarmrig.sim.loop import BetweenTicks, Pace, fly
from swarmrig.sim.modes import KEYS_FOLDER, Mode, RunOptions, choose_backend
from swarmrig.sim.watchers import GuardedWatcher


def run(
    scenario: ScenarioSource = "standard",
    overrides: Mapping[str, Any] | None = None,
    *,
    faults: Iterable[str] = (),
    agent: type[Agent] | None = None,
    mode: Mode = "inproc",
    broker: str = "auto",
    speed: float | None = None,
    out: str | Path | None = None,
    listen: str | None = None,
    keys: str | Path = KEYS_FOLDER,
    wait_s: float | None = None,
    watchers: Sequence[Watcher] = (),
) -> Summary:
    """Fly a scenario and return its summary. With `out`, the run is recorded in that folder.

    `agent` is a class for the vehicles to fly in `inproc`, such as one from a notebook. Bad input raises `BadInput`.
    """
    if agent:
        overrides = {"strategy": reference_to(agent), **(overrides or {})}
    try:
        setup = prepare(load_scenario(scenario, overrides, faults), agent)
        watchers = [GuardedWatcher(watcher, setup.scenario.step_timeout_s) for watcher in watchers]
    except AgentFailure as failure:
        return Summary(outcome="error", ticks=0, error=str(failure))
    options = RunOptions(mode, broker, speed, agent, listen=listen, keys=Path(keys), wait_s=wait_s)
    return launch(setup, options, out=None if out is None else Path(out), record=out is not None, watchers=watchers)


def launch(
    setup: Setup,
    options: RunOptions,
    *,
    out: Path | None = None,
    record: bool = False,
    watchers: Sequence[Watcher] = (),
    between_ticks: BetweenTicks | None = None,
) -> Summary:
    """`record` without `out` makes a folder under runs/. The summary names it as `folder`.

    `between_ticks` takes over the pacing.
    """
    if options.speed is not None and not 0 < options.speed < math.inf:
        raise BadInput(f"--speed is {options.speed}; accepted: more than 0, where 1 is real time")
    if between_ticks is None and options.speed and options.mode != "realtime":
        between_ticks = Pace(options.speed)
    with_beliefs = record or bool(setup.scenario.watchers) or any(watcher.wants_beliefs for watcher in watchers)
    backend = choose_backend(setup, options, with_beliefs)
    if not (record or out):
        return fly(setup, backend, watchers, between_ticks)
    folder = claim_folder(out)
    try:
        return fly(setup, backend, [*[Recorder(folder)] * record, SummaryWriter(folder), *watchers], between_ticks)
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if the run was refused, and left it empty
