"""The world, its faults, the drivers that run it and the process supervisor."""
