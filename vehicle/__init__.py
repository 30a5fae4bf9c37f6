"""What flies: the onboard agents, their learners and the autopilot adapters."""
