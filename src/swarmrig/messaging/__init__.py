"""Gossip, the peer table, piecewise transfer and tags, for agents on any mission."""
