"""A run as an MCAP file with schemas, for Foxglove and Lichtblick."""
