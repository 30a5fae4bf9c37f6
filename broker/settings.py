"""The scenario's `[radio]` table."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from swarmrig.core.table import Metres, Share, Table, Whole


class Radio(Table):
    range_m: Metres = 240.0
    loss: Share = 0.2
    latency_ticks: Annotated[Whole, Field(ge=0, le=10_000)] = 0
    mtu_bytes: Annotated[Whole, Field(ge=1, le=65_535)] = 250
    frames_per_tick: Annotated[Whole, Field(ge=1, le=256)] = 4

    def resolved(self, folder: Path) -> Self:
        """The same radio with everything that it names read in, so that a recording of it stands alone."""
        return self

    @property
    def hard_range_m(self) -> float:
        """The distance past which no frame is ever delivered. Infinity where there is none."""
        return self.range_m

    def airtime_budget(self, tick_s: float) -> tuple[float | None, float]:
        """A briefing's `bytes_per_tick` and `frame_overhead_bytes`."""
        return None, 0.0
