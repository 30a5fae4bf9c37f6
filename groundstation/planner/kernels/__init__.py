"""The planner's hot loops, compiled by Numba. They take arrays, allocate nothing and read no clock."""
