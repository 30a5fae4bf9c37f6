"""The ground stations of a search, and its planner."""
