"""A formation flight: its settings, its figures and track, and the rules that judge it."""
