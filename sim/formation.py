"""The referee of a formation flight."""

from collections.abc import Mapping, Sequence
from typing import Any

from swarmrig.core.grid import Cell
from swarmrig.formats.record import Event, Remark
from swarmrig.sim.world import World


class Referee:
    def __init__(self, world: World) -> None:
        self._world = world

    def nearby(self) -> Mapping[int, tuple[Cell, ...]]:
        """For each live vehicle, the true cells of the others within two cells."""
        raise NotImplementedError

    def may_return(self, node: int, returning: Sequence[int]) -> bool:
        """Whether a dead node can come back now, beside those that are already `returning` in this tick."""
        raise NotImplementedError

    def judge(self, tick: int, remarks: Sequence[Remark]) -> list[Event]:
        """Called for tick 0, and after each tick's moves."""
        raise NotImplementedError

    def is_done(self) -> bool:
        raise NotImplementedError

    def figures(self) -> dict[str, Any]:
        raise NotImplementedError
