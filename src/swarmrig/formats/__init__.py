"""Files in and out: scenarios, recordings, maps and mission files."""
