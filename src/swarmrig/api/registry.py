"""The built-in strategies and missions by name. Each is a reference, so that it is imported only when flown."""

from typing import NamedTuple

SILENT = "swarmrig.api.agent:Silent"
_PLANNER = "swarmrig.groundstation.planning_station:PlanningStation"
_HYBRID = "swarmrig.groundstation.planning_station:HybridStation"
_LISTENER = "swarmrig.groundstation.station:ListeningStation"


class Strategy(NamedTuple):
    """The agent of each vehicle, and that of the ground station."""

    vehicle: str
    ground: str


STRATEGIES = {
    "greedy": Strategy("swarmrig.vehicle.survey.greedy:Greedy", _LISTENER),
    "feature-q": Strategy("swarmrig.vehicle.survey.feature_q:FeatureQ", _LISTENER),
    "macs": Strategy("swarmrig.vehicle.survey.follower:Follower", _PLANNER),
    "hybrid": Strategy("swarmrig.vehicle.survey.hybrid:Hybrid", _HYBRID),
    "team-q": Strategy("swarmrig.vehicle.survey.team_q:TeamQ", _LISTENER),
    "cbba": Strategy("swarmrig.vehicle.survey.cbba:Cbba", "swarmrig.groundstation.bid_relay:BidRelay"),
    "formation": Strategy("swarmrig.vehicle.formation.agent:Formation", SILENT),
}


RELAY = "swarmrig.vehicle.relay:Relay"
"""What a stationary group runs unless it names a strategy."""
PASSIVE_STATIONS = SILENT, _LISTENER
"""The ground stations that give no orders."""


class BuiltInMission(NamedTuple):
    """A mission's rules, and the strategy that flies it unless the scenario names another."""

    rules: str
    strategy: str


MISSIONS = {
    "survey": BuiltInMission("swarmrig.sim.missions.survey:SurveyRules", "hybrid"),
    "formation": BuiltInMission("swarmrig.sim.missions.formation.rules:FormationRules", "formation"),
}
DEFAULT_MISSION = "survey"
