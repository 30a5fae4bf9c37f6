"""Data that ships with the package: scenarios, studies, radio profiles and trained weights."""
