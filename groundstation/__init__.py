"""The route planner and the ground station's agents."""
