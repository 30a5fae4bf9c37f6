"""The truth of a run: where every node is, how it moves and what it observes."""
