"""A search: hidden targets, a sensor that can miss them, and word that must reach the ground station."""
