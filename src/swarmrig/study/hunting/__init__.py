"""The parts of a hunt: what is still possible, random schedules, what counts as failure, and shrinking."""
