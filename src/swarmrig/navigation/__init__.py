"""The grid, the airspace and the path search."""
