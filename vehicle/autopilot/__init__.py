"""A vehicle in the field: its position comes from a MAVLink autopilot, and its moves go there as position targets."""
