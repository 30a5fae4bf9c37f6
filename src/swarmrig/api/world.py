"""The truth of a run, as a mission's rules see it. No agent is ever handed any of this."""

from collections.abc import Sequence, Set
from typing import NamedTuple, Protocol

from swarmrig.api.faults import Fault
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, Vector


class Event(NamedTuple):
    """Something that happened in a tick."""

    kind: str
    """`fault` and `fault_over`; `killed`, `battery_flat`, `crashed`, `near_miss`,
    `restarted`, `frozen` and `thawed` with a node;
    `new_area` and `new_no_fly` with a cell; or whatever the mission's rules note."""
    node: str | None = None
    cell: Cell | None = None
    fault: int | None = None
    """The fault's place in the run's list: the scenario's own, then those added in flight."""
    words: str | None = None
    """A sentence for the view. Without one it shows the node, the kind and the cell."""


class TrueVehicle(Protocol):
    """One vehicle as it really is."""

    number: int
    name: str
    home: Cell
    cell: Cell
    stationary: bool
    must_return: bool
    distance: float
    """In cells."""
    no_fly_entries: int

    @property
    def position_m(self) -> Vector: ...

    @property
    def is_aloft(self) -> bool: ...

    @property
    def is_home(self) -> bool:
        """Whether it is in its home cell. Off the grid it must have landed there."""

    @property
    def passed(self) -> Sequence[Cell]:
        """The cells that count as visited by it in this tick. Off the grid, the areas that it has flown over."""


class World(Protocol):
    """What a mission's rules may read of a run, and the two things that they may do to it."""

    tick: int
    airspace: Airspace

    @property
    def distance(self) -> float: ...

    @property
    def no_fly_entries(self) -> int: ...

    @property
    def areas(self) -> Set[Cell]:
        """The briefed ones, and those that faults have added."""

    @property
    def fleet(self) -> Sequence[TrueVehicle]: ...

    @property
    def live(self) -> Sequence[TrueVehicle]:
        """Those that are not dead."""

    @property
    def flying(self) -> Sequence[TrueVehicle]:
        """The live ones that are not frozen."""

    @property
    def arrived(self) -> Sequence[TrueVehicle]:
        """Those that moved onto an area in this tick."""

    @property
    def faults(self) -> Sequence[Fault]:
        """All of the run's, past and to come."""

    @property
    def faults_pending(self) -> bool:
        """Whether some fault is still to begin or end."""

    @property
    def areas_pending(self) -> bool:
        """Whether a fault is still to add an area."""

    @property
    def has_lasted(self) -> bool:
        """Whether this is the tick `max_ticks`, and the fleet is not lost."""

    def note(self, kind: str, node: str | None = None, cell: Cell | None = None, words: str | None = None) -> None:
        """Add an event to the tick's record."""

    def recharge(self, vehicle: TrueVehicle) -> None:
        """Give a live vehicle its whole `endurance_ticks` and `battery_wh` again, from the next tick."""
