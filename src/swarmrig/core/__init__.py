"""Holds `tag`, whose path the released example agents import."""
