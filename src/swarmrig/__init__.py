"""Swarmrig's public names. Each is imported on first use, so that a vehicle loads only what it flies with."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors and type checkers
    from swarmrig.core.agent import Agent, Belief, Decision, Frame, Notice, Observation, Packet
    from swarmrig.core.briefing import Briefing
    from swarmrig.core.errors import AgentFailure, BadInput, RigFailure
    from swarmrig.core.gossip import Gossip
    from swarmrig.core.grid import HEADINGS, STEPS, State
    from swarmrig.core.mission import Mission, Vehicle
    from swarmrig.core.navigator import Navigator
    from swarmrig.core.tag import seal, unseal
    from swarmrig.formats.geo.importing import ImportOptions, import_site
    from swarmrig.formats.loading import load_scenario
    from swarmrig.formats.preparing import prepare
    from swarmrig.formats.record import Summary, Watcher
    from swarmrig.formats.recording import Recording, load_run
    from swarmrig.groundstation.planner import MatrixPlan, Plan, ThesisSettings, plan, plan_matrix
    from swarmrig.sim.launch import run
    from swarmrig.study.environment import SwarmEnv
    from swarmrig.study.hunt import hunt
    from swarmrig.study.limit import limit
    from swarmrig.study.sweep import sweep
    from swarmrig.vehicle.policy import PolicyAgent
    from swarmrig.vehicle.surveyor import Surveyor

_HOMES = {
    "core.agent": ["Agent", "Belief", "Decision", "Frame", "Notice", "Observation", "Packet"],
    "core.briefing": ["Briefing"],
    "core.errors": ["AgentFailure", "BadInput", "RigFailure"],
    "core.gossip": ["Gossip"],
    "core.grid": ["HEADINGS", "STEPS", "State"],
    "core.mission": ["Mission", "Vehicle"],
    "core.navigator": ["Navigator"],
    "core.tag": ["seal", "unseal"],
    "formats.geo.importing": ["ImportOptions", "import_site"],
    "formats.loading": ["load_scenario"],
    "formats.preparing": ["prepare"],
    "formats.record": ["Summary", "Watcher"],
    "formats.recording": ["Recording", "load_run"],
    "groundstation.planner": ["MatrixPlan", "Plan", "ThesisSettings", "plan", "plan_matrix"],
    "sim.launch": ["run"],
    "study.environment": ["SwarmEnv"],
    "study.hunt": ["hunt"],
    "study.limit": ["limit"],
    "study.sweep": ["sweep"],
    "vehicle.policy": ["PolicyAgent"],
    "vehicle.surveyor": ["Surveyor"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF.keys() - {"SwarmEnv"})  # which needs an extra


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'swarmrig' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"swarmrig.{_HOME_OF[name]}"), name)
    return value
