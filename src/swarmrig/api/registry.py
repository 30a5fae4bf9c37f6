"""The built-in strategies and missions by name. Each is a reference, so that it is imported only when flown."""

from typing import NamedTuple

SILENT = "swarmrig.api.agent:Silent"
LISTENER = "swarmrig.groundstation.station:ListeningStation"

STRATEGIES = {
    "greedy": "swarmrig.vehicle.survey.greedy:Greedy",
    "feature-q": "swarmrig.vehicle.survey.feature_q:FeatureQ",
    "sectors": "swarmrig.vehicle.survey.sectors:Sectors",
    "macs": "swarmrig.vehicle.survey.follower:Follower",
    "hybrid": "swarmrig.vehicle.survey.hybrid:Hybrid",
    "team-q": "swarmrig.vehicle.survey.team_q:TeamQ",
    "cbba": "swarmrig.vehicle.survey.cbba:Cbba",
    "formation": "swarmrig.vehicle.formation.agent:Formation",
    "search": "swarmrig.vehicle.search.sweeper:Sweeper",
    "lawnmower": "swarmrig.vehicle.search.lawnmower:Lawnmower",
}
"""Each class names its own ground station and parameters."""

RELAY = "swarmrig.vehicle.relay:Relay"
"""What a stationary group runs unless it names a strategy."""
PASSIVE_STATIONS = SILENT, LISTENER
"""The ground stations that give no orders."""


class BuiltInMission(NamedTuple):
    """A mission's rules, and the strategy that flies it unless the scenario names another."""

    rules: str
    strategy: str


MISSIONS = {
    "survey": BuiltInMission("swarmrig.sim.missions.survey:SurveyRules", "hybrid"),
    "formation": BuiltInMission("swarmrig.sim.missions.formation.rules:FormationRules", "formation"),
    "search": BuiltInMission("swarmrig.sim.missions.search.rules:SearchRules", "search"),
}
DEFAULT_MISSION = "survey"
