"""What the page may ask of a live run."""

from typing import Annotated, Any, Literal

from pydantic import Field

from swarmrig.files.table import Positive, Table


class ViewCommand(Table):
    """One request from the page to a live run."""

    do: Literal["look", "pause", "resume", "step", "speed", "fault"]
    """`look` changes nothing. It says that a page is open, and will want the run's last ticks."""
    speed: Annotated[Positive, Field(ge=0.001)] | None = None
    """None is unpaced."""
    fault: dict[str, Any] = Field(default_factory=dict)
    """A `[[faults]]` table without `at`: it takes effect in the next tick. A `range_m` of None lifts the limit."""
