"""The survey strategies, and what they share with their ground stations."""
