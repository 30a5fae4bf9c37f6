"""One vehicle's true state."""

from collections.abc import MutableSequence, Sequence

from swarmrig.api.mission import Mission
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, TURNS, Cell, State, Vector

STILL: Vector = (0.0, 0.0, 0.0)


class VehicleState:
    """One vehicle's true state. Its position is in the world's array, and `cell` is the grid's view of it."""

    __slots__ = (
        *("cell", "distance", "endurance", "heading", "home", "index", "last_tick", "metres", "motion", "must_return"),
        *("cell_m", "name", "no_fly_entries", "number", "safe_exits", "stationary", "turns", "up_m", "velocity_mps"),
    )
    safe_exits: bytes

    def __init__(self, number: int, mission: Mission, start: State, metres: MutableSequence[float]) -> None:
        told = mission.fleet[number]
        self.number, self.name, self.motion, self.stationary = number, told.name, told.motion, told.stationary
        self.must_return = mission.return_home and not told.stays_out
        self.endurance = self.last_tick = told.endurance_ticks
        """`last_tick` is the last for which the battery lasts."""
        self.home, self.index, self.cell_m = start.cell, mission.airspace.index(start.cell), mission.cell_m
        self.turns = (0,) * 8 if told.stationary else TURNS[told.motion]
        self.metres, self.up_m, self.velocity_mps = metres, mission.height_m(number), STILL
        self.no_fly_entries = 0
        self._start(start)

    def _start(self, start: State) -> None:
        self.cell, self.heading, self.distance = start.cell, HEADING_NUMBER[start.heading], 0.0

    @property
    def is_aloft(self) -> bool:
        return not self.stationary

    @property
    def is_home(self) -> bool:
        return self.cell == self.home

    @property
    def passed(self) -> Sequence[Cell]:
        return (self.cell,)

    @property
    def cells_taken(self) -> Sequence[Cell]:
        """Its cell, and that of a move which it has begun."""
        return (self.cell,)

    @property
    def position_m(self) -> Vector:
        east, north, up = self.metres[3 * self.number : 3 * self.number + 3]
        return east, north, up

    @property
    def state(self) -> State:
        return State(self.cell, HEADINGS[self.heading])
