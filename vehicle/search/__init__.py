"""The vehicles of a search."""
