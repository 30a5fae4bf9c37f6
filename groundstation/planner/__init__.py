"""The route planner."""

from swarmrig.groundstation.planner.missions import plan, warm_up
from swarmrig.groundstation.planner.result import Plan

__all__ = ["Plan", "plan", "warm_up"]
