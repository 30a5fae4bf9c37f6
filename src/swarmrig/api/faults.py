"""A fault as the sim and the radio see it, with its node and ticks already drawn."""

from dataclasses import dataclass
from typing import Literal

from swarmrig.navigation.grid import Cell

FaultKind = Literal[
    "kill",
    "restart",
    "freeze",
    "mute",
    "deaf",
    "drift",
    "partition",
    "blackout",
    "degrade",
    "duplicate",
    "corrupt",
    "broker",
    "new_area",
    "new_no_fly",
    "wind",
    "jam",
]


@dataclass(frozen=True)
class Fault:
    """One fault, in force from the start of tick `at` until the start of tick `until`."""

    kind: FaultKind
    at: int
    until: int | None = None
    node: str | None = None
    """For degrade, duplicate and corrupt it is optional, and narrows the fault to that node's links."""
    nodes: tuple[str, ...] = ()
    """partition: these hear only each other."""
    offset: Cell | None = None
    """drift: what is added to the position fix."""
    region: tuple[int, int, int, int] | None = None
    """blackout: west, south, east and north, all inside. A node in it neither sends nor hears."""
    loss: float | None = None
    range_m: float | None = None
    """degrade: these two stand in for the radio's own settings. The latest fault wins."""
    probability: float | None = None
    """duplicate, corrupt: the chance for each delivery."""
    cell: Cell | None = None
    """new_area."""
    cells: tuple[Cell, ...] = ()
    """new_no_fly."""
    speed_mps: float | None = None
    from_deg: float | None = None
    gust_mps: float | None = None
    """wind: these three stand in for the scenario's own. The latest fault wins."""
    position_m: tuple[float, ...] | None = None
    """jam: east and north, and the height above the ground if it is more than 1.5 m."""
    power_dbm: float | None = None
    """jam: the power of its noise within the radio's band."""
