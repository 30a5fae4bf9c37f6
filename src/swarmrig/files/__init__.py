"""Users' text, CSV and TOML files, read and written."""
