"""The rules of the built-in missions."""
