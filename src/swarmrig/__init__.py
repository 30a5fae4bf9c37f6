"""Swarmrig's public names. Each is imported on first use, so that a vehicle loads only what it flies with."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors and type checkers
    from swarmrig.api.agent import Agent, Belief, Decision, Frame, Notice, Observation, Packet
    from swarmrig.api.briefing import Briefing
    from swarmrig.api.detector import Detector
    from swarmrig.api.drawing import Measure, Shape
    from swarmrig.api.link_model import LinkModel
    from swarmrig.api.mission import Mission, Vehicle
    from swarmrig.api.rules import MissionRules, Needs
    from swarmrig.errors import AgentFailure, BadInput, RigFailure
    from swarmrig.geo.importing import ImportOptions, import_site
    from swarmrig.groundstation.planner import MatrixPlan, Plan, ThesisSettings, plan, plan_matrix
    from swarmrig.messaging.gossip import Gossip
    from swarmrig.messaging.tag import seal, unseal
    from swarmrig.navigation.grid import HEADINGS, STEPS, State
    from swarmrig.navigation.navigator import Navigator
    from swarmrig.recording.loading import load_run
    from swarmrig.recording.mcap_file import Recording
    from swarmrig.recording.record import Summary, Watcher
    from swarmrig.scenario.loading import load_scenario
    from swarmrig.scenario.preparing import prepare
    from swarmrig.sim.launch import run
    from swarmrig.study.environment import SwarmEnv
    from swarmrig.study.hunt import hunt
    from swarmrig.study.limit import limit
    from swarmrig.study.sweep import sweep
    from swarmrig.vehicle.formation.agent import Formation
    from swarmrig.vehicle.policy import PolicyAgent
    from swarmrig.vehicle.search.lawnmower import Lawnmower
    from swarmrig.vehicle.search.sweeper import Sweeper
    from swarmrig.vehicle.survey.cbba import Cbba
    from swarmrig.vehicle.survey.feature_q import FeatureQ
    from swarmrig.vehicle.survey.follower import Follower
    from swarmrig.vehicle.survey.greedy import Greedy
    from swarmrig.vehicle.survey.hybrid import Hybrid
    from swarmrig.vehicle.survey.sectors import Sectors
    from swarmrig.vehicle.survey.surveyor import Surveyor
    from swarmrig.vehicle.survey.team_q import TeamQ

_HOMES = {
    "api.agent": ["Agent", "Belief", "Decision", "Frame", "Notice", "Observation", "Packet"],
    "api.briefing": ["Briefing"],
    "errors": ["AgentFailure", "BadInput", "RigFailure"],
    "messaging.gossip": ["Gossip"],
    "navigation.grid": ["HEADINGS", "STEPS", "State"],
    "api.detector": ["Detector"],
    "api.drawing": ["Measure", "Shape"],
    "api.link_model": ["LinkModel"],
    "api.rules": ["MissionRules", "Needs"],
    "api.mission": ["Mission", "Vehicle"],
    "navigation.navigator": ["Navigator"],
    "messaging.tag": ["seal", "unseal"],
    "geo.importing": ["ImportOptions", "import_site"],
    "scenario.loading": ["load_scenario"],
    "scenario.preparing": ["prepare"],
    "recording.record": ["Summary", "Watcher"],
    "recording.mcap_file": ["Recording"],
    "recording.loading": ["load_run"],
    "groundstation.planner": ["MatrixPlan", "Plan", "ThesisSettings", "plan", "plan_matrix"],
    "sim.launch": ["run"],
    "study.environment": ["SwarmEnv"],
    "study.hunt": ["hunt"],
    "study.limit": ["limit"],
    "study.sweep": ["sweep"],
    "vehicle.formation.agent": ["Formation"],
    "vehicle.search.lawnmower": ["Lawnmower"],
    "vehicle.search.sweeper": ["Sweeper"],
    "vehicle.survey.cbba": ["Cbba"],
    "vehicle.survey.feature_q": ["FeatureQ"],
    "vehicle.survey.follower": ["Follower"],
    "vehicle.survey.greedy": ["Greedy"],
    "vehicle.survey.hybrid": ["Hybrid"],
    "vehicle.survey.sectors": ["Sectors"],
    "vehicle.survey.team_q": ["TeamQ"],
    "vehicle.policy": ["PolicyAgent"],
    "vehicle.survey.surveyor": ["Surveyor"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF.keys() - {"SwarmEnv"})  # which needs an extra


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'swarmrig' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"swarmrig.{_HOME_OF[name]}"), name)
    return value
