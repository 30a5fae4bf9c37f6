"""The route planner. `plan` takes a mission and `plan_matrix` a table of distances."""

from swarmrig.groundstation.planner.effort import THOROUGH_ITERATIONS
from swarmrig.groundstation.planner.matrix import plan_matrix
from swarmrig.groundstation.planner.missions import plan, warm_up
from swarmrig.groundstation.planner.result import MatrixPlan, Plan
from swarmrig.groundstation.planner.thesis import ThesisSettings

__all__ = ["THOROUGH_ITERATIONS", "MatrixPlan", "Plan", "ThesisSettings", "plan", "plan_matrix", "warm_up"]
