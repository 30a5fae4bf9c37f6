"""What a worker does with a trial."""

import gc
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager

from swarmrig.api.agent import Agent
from swarmrig.api.guard import Guard
from swarmrig.api.mission import vehicle_name
from swarmrig.api.registry import SILENT
from swarmrig.api.watchdog import Watchdog
from swarmrig.errors import BadInput
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions
from swarmrig.study.parameter_reads import WatchedSetup
from swarmrig.study.trial import PARAMS, Row, Trial, row_of

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))


def fly(trial: Trial) -> Row:
    try:
        return fly_setup(prepare_afresh(trial), trial.agent)
    except BadInput as error:
        raise BadInput(f"{error} (seed {trial.scenario.seed})") from None


def prepare_afresh(trial: Trial) -> Setup:
    with _forgetting_users_modules():
        return prepare(trial.scenario, _unpickled(trial.agent, trial.scenario))


def fly_setup(setup: Setup, pickled_agent: bytes | None) -> Row:
    with _forgetting_users_modules():
        scenario = setup.scenario
        options = RunOptions("inproc", vehicle=_unpickled(pickled_agent, scenario))
        if not scenario.params:
            return row_of(launch(setup, options))
        watched = WatchedSetup.of(setup)
        row = row_of(launch(watched, options))
        names = sorted(name for name in watched.given | watched.read if isinstance(name, str))
        return row | {PARAMS: {name: name in watched.read for name in names}}


def _unpickled(agent: bytes | None, scenario: Scenario) -> type[Agent] | None:
    if not agent:
        return None
    with Watchdog():
        return Guard(vehicle_name(0), scenario.step_timeout_s).call(0, pickle.loads, agent)


@contextmanager
def _forgetting_users_modules() -> Iterator[None]:
    """What one run leaves in a module beside the agent must not reach the next, or rows would depend on the worker."""
    modules, path = set(sys.modules), sys.path.copy()
    try:
        yield
    finally:
        sys.path[:] = path
        for name in sys.modules.keys() - modules:
            file = getattr(sys.modules[name], "__file__", None) or ""
            installed = file.startswith(_LIBRARIES) or "-packages/" in file or name.partition(".")[0] == "swarmrig"
            if file.endswith(".py") and not installed:
                del sys.modules[name]


def warm_up() -> None:
    """Load the compiled kernels, once for all the workers that are forked after."""
    fly(Trial.of({"strategy": SILENT, "max_ticks": 2}, {}))
    gc.freeze()
