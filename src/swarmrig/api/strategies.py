"""The built-in strategies, and how a reference such as `file.py:Class` becomes an agent class."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from swarmrig.api.agent import Agent
from swarmrig.errors import BadInput, suggest

SILENT = "swarmrig.api.agent:Silent"
_PLANNER = "swarmrig.groundstation.planning_station:PlanningStation"
_MUSTERER = "swarmrig.groundstation.planning_station:HybridStation"
_LISTENER = "swarmrig.groundstation.station:ListeningStation"


class Strategy(NamedTuple):
    vehicle: str
    ground: str


STRATEGIES = {
    "greedy": Strategy("swarmrig.vehicle.survey.greedy:Greedy", _LISTENER),
    "feature-q": Strategy("swarmrig.vehicle.survey.feature_q:FeatureQ", _LISTENER),
    "macs": Strategy("swarmrig.vehicle.survey.follower:Follower", _PLANNER),
    "hybrid": Strategy("swarmrig.vehicle.survey.hybrid:Hybrid", _MUSTERER),
    "team-q": Strategy("swarmrig.vehicle.survey.team_q:TeamQ", _LISTENER),
    "cbba": Strategy("swarmrig.vehicle.survey.cbba:Cbba", "swarmrig.groundstation.bid_relay:BidRelay"),
    "formation": Strategy("swarmrig.vehicle.formation.agent:Formation", SILENT),
}


def agent_file(reference: str) -> Path | None:
    """The file that a reference names, unless it names a module."""
    source = reference.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def reference_to(kind: type[Agent]) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def load_agent(reference: str) -> type[Agent]:
    """A file is run afresh on every call, so that nothing in it carries over from one run to the next."""
    source, _, name = reference.rpartition(":")
    module = _run_file(path) if (path := agent_file(reference)) else _import(source)
    agents = {key: value for key, value in vars(module).items() if isinstance(value, type) and issubclass(value, Agent)}
    if name not in agents:
        hint = suggest(name, agents.keys() - {"Agent"}) if agents.keys() - {"Agent"} else "it defines none"
        raise BadInput(f"{source} has no subclass of swarmrig.Agent named {name}; {hint}")
    return agents[name]


def _import(source: str) -> ModuleType:
    try:
        return import_module(source)
    except ModuleNotFoundError as error:
        if not f"{source}.".startswith(f"{error.name}."):
            raise
        raise BadInput(f"no module {source} is installed; for a file, write path/to/file.py:Class") from None


def _run_file(path: Path) -> ModuleType:
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import the files beside it
    module = sys.modules[f"swarmrig_agent_{path.stem}"] = ModuleType(f"swarmrig_agent_{path.stem}")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
