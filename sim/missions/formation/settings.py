"""The scenario's `[formation]` table."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from swarmrig.api.mission import Vehicle
from swarmrig.errors import BadInput
from swarmrig.files.table import Number, Point, Positive, Table, Whole
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.open_cells import is_open
from swarmrig.scenario.limits import MAX_SIDE_CELLS
from swarmrig.sim.missions.formation.figures import Figure, offsets, radius_for

LEAST_VEHICLES, MOST_VEHICLES = 3, 100
MOST_WAYPOINTS = 500
_ROOMY_SIDE = 4  # neighbours are then three cells apart even on a diagonal, and never wait for each other
_LEAST_DISTINCT = 0.85  # slots that round to one cell are parted; more than a few would spoil the shape


def _distinct(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
    for place, cell in enumerate(cells):
        if cell in cells[:place]:
            raise ValueError(f"{list(cell)} is listed twice")
    return cells


_Offset = Annotated[Whole, Field(ge=-MAX_SIDE_CELLS, le=MAX_SIDE_CELLS)]
_Offsets = Annotated[
    tuple[tuple[_Offset, _Offset], ...], Field(min_length=1, max_length=MOST_VEHICLES), AfterValidator(_distinct)
]
_OFFSETS = f"up to {MOST_VEHICLES} of [east, north], in whole cells from the centre"


class FormationTable(Table):
    """The shape, its journey, and how the built-in vehicles fly it."""

    centre: Point | None = Field(default=None, description="[x, y]")
    radius: Annotated[Positive, Field(le=MAX_SIDE_CELLS)] | None = Field(default=None, description="cells, more than 0")
    rotation_deg: Number | None = Field(default=None, description="degrees clockwise from north")
    outline: _Offsets | None = Field(default=None, description=f"a list of {_OFFSETS}")
    slots: _Offsets | None = Field(default=None, description=f"a list of {_OFFSETS}")
    patterns: tuple[_Offsets, ...] = Field(default=(), description=f"a list of lists, each of {_OFFSETS}")
    waypoints: tuple[Point, ...] = Field(
        default=(), max_length=MOST_WAYPOINTS, description=f"a list of up to {MOST_WAYPOINTS} of [x, y]"
    )
    speed: Annotated[Number, Field(ge=0.01, le=1)] = Field(default=0.5, description="cells a tick, from 0.01 to 1")
    tables: Literal["trained", "blank", "paper"] = "trained"
    silence_ticks: Whole = Field(default=8, ge=2, le=10_000, description="ticks, from 2 to 10,000")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = [key for key in ("slots", "outline", "radius", "rotation_deg") if getattr(self, key) is not None]
        if len(given) > 1 and given[0] != "radius":
            raise ValueError(f"{given[0]} and {given[1]} cannot both be given; keep one")
        if self.outline and len(self.outline) < 3:
            raise ValueError("outline needs 3 corners or more")
        sizes = [len(pattern) for pattern in self.patterns]
        if twice := [size for size in sizes if sizes.count(size) > 1]:
            raise ValueError(f"patterns has two lists of {twice[0]} slots; give one for each head count")
        return self

    def figure(self, fleet: int) -> Figure:
        return Figure(
            fleet, self.radius or 0, self.rotation_deg or 0, self.slots or (), self.outline or (), self.patterns
        )

    def resolved(self, airspace: Airspace, fleet: Sequence[Vehicle], starts: Sequence[State]) -> Self:
        """The table with every default filled in. Raises `BadInput` if this fleet cannot fly it in this world."""
        _check_fleet(airspace, fleet, [start.cell for start in starts])
        if self.slots and len(self.slots) < len(fleet):
            raise BadInput(f"formation.slots lists {len(self.slots)} slots for {len(fleet)} vehicles; give one each")
        middle = airspace.size[0] // 2, airspace.size[1] // 2
        centre = self.centre or (self.waypoints[0] if self.waypoints else middle)
        stops = dict.fromkeys(self.waypoints, "waypoints") | (
            {centre: "centre"} if self.centre or not self.waypoints else {}
        )
        room = min(_room(airspace, stop, key) for stop, key in stops.items())
        radius, rotation_deg = self.radius, self.rotation_deg
        if not self.slots and not self.outline:
            fitting = min(round(radius_for(len(fleet), _ROOMY_SIDE), 3), max(room, 1))
            radius, rotation_deg = float(radius or fitting), float(rotation_deg or 0)
        table = self.model_copy(update={"centre": centre, "radius": radius, "rotation_deg": rotation_deg})
        _check_fit(airspace, table.figure(len(fleet)), stops)
        return table


def _check_fleet(airspace: Airspace, fleet: Sequence[Vehicle], starts: Sequence[Cell]) -> None:
    if any(vehicle.stationary for vehicle in fleet):
        raise BadInput("fleet.groups: a stationary group cannot take a slot in a formation")
    if any(vehicle.motion == "fixed-wing" for vehicle in fleet):
        raise BadInput('fleet.motion: a fixed-wing cannot hover on a slot; a formation needs motion = "rotor"')
    if not LEAST_VEHICLES <= len(fleet) <= MOST_VEHICLES:
        raise BadInput(f"fleet.vehicles: a formation takes {LEAST_VEHICLES} to {MOST_VEHICLES}, not {len(fleet)}")
    for number, cell in enumerate(starts):
        where = f"fleet.vehicles: {fleet[number].name} starts at {list(cell)}"
        if (first := starts.index(cell)) < number:
            raise BadInput(f"{where}, as {fleet[first].name} does; in formation each needs a cell of its own")
        if not is_open(airspace, cell):
            raise BadInput(f"{where}, walled off from the largest part of the airspace, where the formation flies")


def _room(airspace: Airspace, stop: Cell, key: str) -> int:
    """The cells between a stop and the nearest edge."""
    margin, (width, height), (x, y) = airspace.margin, airspace.size, stop
    if stop not in airspace:
        spans = f"x from {-margin} to {width + margin - 1}, y from {-margin} to {height + margin - 1}"
        raise BadInput(f"formation.{key}: {list(stop)} is outside the world; accepted: {spans}")
    return margin + min(x, y, width - 1 - x, height - 1 - y)


def _check_fit(airspace: Airspace, shape: Figure, stops: dict[Cell, str]) -> None:
    cells = set(offsets(shape, shape.fleet))
    if len(cells) < _LEAST_DISTINCT * shape.fleet:
        cause = "outline" if shape.outline else f"radius of {shape.radius:g}"
        cure = "enlarge it, and world.size if need be"
        raise BadInput(f"formation: the {cause} is too small to give {shape.fleet} vehicles a cell each; {cure}")
    cells.update(*(pattern for pattern in shape.patterns if len(pattern) < shape.fleet))
    for (x, y), key in stops.items():
        if outside := sorted(cell for dx, dy in cells if (cell := (x + dx, y + dy)) not in airspace):
            problem = f"at {[x, y]} the slot {list(outside[0])} is outside the world"
            raise BadInput(f"formation.{key}: {problem}; move it, shrink the shape or enlarge world.size")
