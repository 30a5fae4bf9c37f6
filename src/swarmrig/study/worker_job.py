"""What a worker does with a trial. The sim stops an agent that hangs in Python; the pulse covers the rest."""

import gc
import pickle
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from swarmrig.api.agent import Agent, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.api.mission import GROUND
from swarmrig.api.strategies import SILENT, load_agent
from swarmrig.errors import BadInput
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.setup import Setup
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions
from swarmrig.study.trial import Row, Trial, row_of
from swarmrig.study.workers.heartbeat import HEARTBEAT

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
_OWN_FRAME = re.compile(rf'  File "{re.escape(__file__)}".*\n(    .*\n)*')


def fly(trial: Trial) -> Row:
    try:
        return fly_setup(prepare(trial.scenario), trial.agent)
    except BadInput as error:
        raise BadInput(f"{error} (seed {trial.scenario.seed})") from None


def fly_setup(setup: Setup, pickled_agent: bytes | None) -> Row:
    ground_s, ground = setup.patience_s(GROUND), len(setup.mission.fleet)
    own_vehicles = pickled_agent or not setup.agent_reference("uav1").startswith("swarmrig.")
    suspect = ground if setup.scenario.ground.agent else -1
    options = RunOptions("inproc", vehicle=_pulsing(setup, pickled_agent, suspect) if own_vehicles else None)
    HEARTBEAT.beat(ground_s, 0, suspect)
    with _forgetting_users_modules():
        summary = launch(setup, options, between_ticks=lambda run: HEARTBEAT.beat(ground_s, run.tick + 1, suspect))
    if "error" in summary:
        summary["error"] = _OWN_FRAME.sub("", summary["error"])
    return row_of(summary)


def _pulsing(setup: Setup, pickled: bytes | None, suspect: int) -> type[Agent]:
    """The user's vehicle, with a beat before and after each call into its code."""
    own_s, ground_s = setup.scenario.step_timeout_s, setup.patience_s(GROUND)
    load = cache(lambda: pickle.loads(pickled) if pickled else load_agent(setup.scenario.strategy))

    class Pulsing(Agent):
        def __init__(self, briefing: Briefing) -> None:
            self._node, tick = briefing.mission.node_number[briefing.name], int(HEARTBEAT.slots[1])
            HEARTBEAT.beat(own_s, tick, self._node)
            self._agent = load()(briefing)
            HEARTBEAT.beat(ground_s, tick, suspect)

        def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
            HEARTBEAT.beat(own_s, observation.tick, self._node)
            decision = self._agent.step(observation, inbox)
            HEARTBEAT.beat(ground_s, observation.tick, suspect)
            return decision

    return Pulsing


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
