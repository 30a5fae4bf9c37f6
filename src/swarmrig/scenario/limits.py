"""The largest input that is accepted. Each limit is well above real use, and past it the refusal is quick."""

MAX_SIDE_CELLS = 2048
MAX_MARGIN_CELLS = 64
MAX_VEHICLES = 20_000
MAX_AREAS = 20_000
MAX_TICKS = 10_000_000
MAX_FAULTS = 50_000
