"""A scenario's tables, how they are loaded, and what is generated from their seed."""
