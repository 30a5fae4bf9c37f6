"""What every node shares: the grid, navigation, the mission and the agent API."""
