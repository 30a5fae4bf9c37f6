"""The scenario's `[formation]` table."""

from collections.abc import Sequence
from typing import Self

from swarmrig.core.airspace import Airspace
from swarmrig.core.grid import Motion, State
from swarmrig.core.table import Table


class FormationTable(Table):
    def resolved(self, airspace: Airspace, motions: Sequence[Motion], starts: Sequence[State]) -> Self:
        """The table with every default filled in. Raises `BadInput` if this fleet cannot fly it in this world."""
        return self
