"""A study in one HTML file that needs nothing else."""
