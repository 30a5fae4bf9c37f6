"""The scenario file's tables and their defaults, which together are the standard world."""

import json
from typing import Annotated, Any, Literal, Self

import msgpack
from pydantic import AfterValidator, Field, PrivateAttr, field_validator, model_validator

from swarmrig.api.mission import Completion, Objective
from swarmrig.api.strategies import STRATEGIES
from swarmrig.broker.radio.settings import Radio
from swarmrig.errors import suggest
from swarmrig.files.table import Point, Positive, Table, Whole
from swarmrig.files.toml_writing import toml_text
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.grid import Heading, Motion, Rules
from swarmrig.scenario import limits
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.formation import FormationTable
from swarmrig.scenario.site import MAX_SITE_M, Degrees, SiteTable

SCENARIO_FORMAT = 1
_DEGREE_M = 111_000


def _count(least: int, most: int) -> Any:
    return Field(ge=least, le=most, description=f"a whole number from {least} to {most:,}")


def _agent_reference(text: str) -> str:
    source, _, name = text.rpartition(":")
    if not name.isidentifier() or not (source.endswith(".py") or all(map(str.isidentifier, source.split(".")))):
        raise ValueError(f'{text} is not written "file.py:Class" or "package.module:Class"')
    return text


def _strategy(text: str) -> str:
    if text in STRATEGIES:
        return text
    if ":" in text or text.endswith(".py"):
        return _agent_reference(text)
    raise ValueError(f"{text} is no strategy; {suggest(text, [*STRATEGIES, 'file.py:Class'])}")


_Side = Annotated[Whole, _count(1, limits.MAX_SIDE_CELLS)]
_Endurance = Annotated[Whole, _count(1, limits.MAX_TICKS)]


class WorldTable(Table):
    size: tuple[_Side, _Side] = Field(
        default=(30, 30), description=f"[width, height], each 1 to {limits.MAX_SIDE_CELLS:,}"
    )
    areas: (
        Annotated[Whole, _count(0, limits.MAX_AREAS)]
        | Annotated[tuple[Point, ...], Field(max_length=limits.MAX_AREAS)]
        | None
    ) = Field(default=None, description=f"a count or a list of [x, y], up to {limits.MAX_AREAS:,}")
    no_fly: Annotated[Whole, Field(ge=0)] | tuple[Point, ...] | None = Field(
        default=None, description="a count or a list of [x, y]"
    )
    cell_m: Positive = Field(default=20.0, description="metres, more than 0")
    margin: Annotated[Whole, _count(0, limits.MAX_MARGIN_CELLS)] | None = None
    rules: Rules = "strict"
    map: str | None = None
    origin: Degrees | None = Field(default=None, description="[latitude, longitude] of cell [0, 0], in degrees")

    @property
    def earth(self) -> EarthGrid | None:
        """Where the cells are, if the world sits on the Earth."""
        return EarthGrid(self.origin, self.cell_m) if self.origin else None


class FleetTable(Table):
    vehicles: (
        Annotated[Whole, _count(1, limits.MAX_VEHICLES)]
        | Annotated[tuple[tuple[Whole, Whole, Heading], ...], Field(min_length=1, max_length=limits.MAX_VEHICLES)]
    ) = Field(default=5, description=f'a count from 1 to {limits.MAX_VEHICLES:,}, or a list such as [[4, 7, "NE"]]')
    motion: Motion | tuple[Motion, ...] = Field(
        default="fixed-wing", description="fixed-wing or rotor, or a list with one for each vehicle"
    )
    endurance_ticks: _Endurance | tuple[_Endurance, ...] | dict[str, _Endurance] | None = Field(
        default=None,
        description=f"ticks from 1 to {limits.MAX_TICKS:,}, a list with one for each vehicle, or {{uav1 = 30}}",
    )
    start: Literal["random", "ground"] = "random"
    return_home: bool = Field(default=False, strict=True, description="true, false")
    external: tuple[str, ...] = Field(default=(), description='a list of vehicles, such as ["uav6"]')

    @property
    def count(self) -> int:
        return self.vehicles if isinstance(self.vehicles, int) else len(self.vehicles)


class GroundTable(Table):
    planner: Literal["macs", "macs-thesis"] = "macs"
    plan_ticks: Annotated[Whole, _count(0, limits.MAX_TICKS)] = 0
    position: Point | None = Field(default=None, description="[x, y]")
    agent: Annotated[str, AfterValidator(_agent_reference)] | None = None


class Scenario(Table):
    """A scenario as it was written. `prepare` draws whatever it leaves to the seed."""

    format: Whole = SCENARIO_FORMAT
    seed: Annotated[Whole, _count(0, 2**63 - 1)] = 1
    strategy: Annotated[str, AfterValidator(_strategy)] = "hybrid"
    include: tuple[str, ...] = Field(default=(), description="a list of the files that the user's agent needs")
    objective: Objective = "distance"
    complete_when: Completion = "visited"
    max_ticks: Annotated[Whole, _count(1, limits.MAX_TICKS)] = 2000
    tick_s: Annotated[Positive, Field(le=3600)] = Field(
        default=1.0, description="seconds, more than 0 and at most 3,600"
    )
    step_timeout_s: float = Field(default=15.0, strict=True, gt=0, description="seconds, more than 0, or inf")
    world: WorldTable = Field(default_factory=WorldTable)
    fleet: FleetTable = Field(default_factory=FleetTable)
    ground: GroundTable = Field(default_factory=GroundTable)
    radio: Radio = Field(default_factory=Radio)
    formation: FormationTable | None = None
    site: SiteTable | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    faults: Annotated[tuple[FaultTable, ...], Field(max_length=limits.MAX_FAULTS)] = ()

    _source: str = PrivateAttr("the scenario")

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != SCENARIO_FORMAT:
            raise ValueError(f"this Swarmrig reads format {SCENARIO_FORMAT}, not {version}; upgrade Swarmrig")
        return version

    @field_validator("params")
    @classmethod
    def _can_travel(cls, params: dict[str, Any]) -> dict[str, Any]:
        try:
            msgpack.packb(plain := json.loads(json.dumps(params)))
        except (TypeError, OverflowError) as error:
            raise ValueError(f"only numbers, text, true, false, lists and tables fit here ({error})") from None
        return plain

    @model_validator(mode="after")
    def _sits_on_the_earth(self) -> Self:
        world, site = self.world, self.site
        if site and not world.origin:
            raise ValueError("[site] needs world.origin, the [latitude, longitude] of cell [0, 0]")
        if site and site.imported_cell_m not in (None, world.cell_m):
            raise ValueError(
                f"world.cell_m is {world.cell_m:g}, but the site's areas were laid out on cells of "
                f"{site.imported_cell_m:g} m and would move; import it again with --cell-m {world.cell_m:g}"
            )
        side_m = (max(world.size) + 2 * (world.margin or 0)) * world.cell_m
        if world.origin and side_m > 2 * MAX_SITE_M:
            raise ValueError(f"a world with an origin is at most {2 * MAX_SITE_M // 1000} km wide; lower world.cell_m")
        if world.origin and abs(world.origin[0]) + 1.5 * side_m / _DEGREE_M > 89.5:
            raise ValueError("world.origin: a world this wide would come too near a pole, where north turns about")
        return self

    def minutes(self, ticks: int, longest_flight: float) -> float:
        """How long a flight lasts. On the Earth, vehicles have a speed, at which a diagonal outlasts its tick."""
        return max(ticks, longest_flight if self.world.origin else 0) * self.tick_s / 60

    @property
    def source(self) -> str:
        """The file or built-in name that it came from, for messages."""
        return self._source

    def to_plain(self) -> dict[str, Any]:
        """The keys that were given, as TOML could hold them."""
        return self.model_dump(exclude_unset=True, exclude_none=True)

    def to_toml(self) -> str:
        return toml_text(self.to_plain())
