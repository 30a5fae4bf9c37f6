"""A stored scenario of an older format, as the newest format would say the same."""

from collections.abc import Mapping
from typing import Any

from swarmrig.api.registry import SILENT

SCENARIO_FORMAT = 2
_MOVED_IN_2 = {
    **{
        f"swarmrig.vehicle.{name}:": f"swarmrig.vehicle.survey.{name}:"
        for name in ("cbba", "feature_q", "follower", "greedy", "hybrid", "team_q")
    },
    "swarmrig.groundstation.commander:Mustering": "swarmrig.groundstation.hybrid_station:Hybrid",
    "swarmrig.groundstation.commander:": "swarmrig.groundstation.planning_station:",
    "swarmrig.core.agent:": "swarmrig.api.agent:",
}


def migrated(keys: Mapping[str, Any]) -> Mapping[str, Any]:
    """Keys without a `format` were written by hand, and mean what today's manual says."""
    if keys.get("format") != 1:
        return keys
    newer = {"objective": "distance", **keys, "format": SCENARIO_FORMAT}
    if "strategy" in keys:
        newer["strategy"] = _moved(keys["strategy"])
    if isinstance(ground := keys.get("ground"), Mapping) and "agent" in ground:
        newer["ground"] = {**ground, "agent": _moved(ground["agent"])}
    if newer.get("strategy") != keys.get("strategy") and isinstance(ground := newer.get("ground", {}), Mapping):
        newer["ground"] = {"agent": SILENT, **ground}  # a strategy that was named as a class had no station
    return newer


def unchecked_params(keys: Mapping[str, Any]) -> frozenset[str]:
    params = keys.get("params")
    return frozenset(params if keys.get("format") == 1 and isinstance(params, Mapping) else ())


def _moved(reference: Any) -> Any:
    moves = (each for each in _MOVED_IN_2.items() if str(reference).startswith(each[0]))
    return next((reference.replace(*move) for move in moves), reference)
