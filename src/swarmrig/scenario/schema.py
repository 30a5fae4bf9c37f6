"""The scenario file's tables and their defaults, which together are the standard world."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from swarmrig.api.mission import Completion, Objective
from swarmrig.api.registry import DEFAULT_MISSION, MISSIONS
from swarmrig.api.user_code import class_name
from swarmrig.broker.radio.settings import Radio
from swarmrig.files.table import Point, Positive, Table, Whole
from swarmrig.files.toml_writing import toml_text
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.grid import Rules
from swarmrig.scenario import limits
from swarmrig.scenario.airframes import GRID, WindTable
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.fields import FreeTable, MissionName, Reference, StrategyName, count
from swarmrig.scenario.fleet import FleetTable
from swarmrig.scenario.migration import SCENARIO_FORMAT, migrated
from swarmrig.scenario.site import MAX_SITE_M, Degrees, SiteTable
from swarmrig.scenario.terrain_table import TerrainTable

_DEGREE_M = 111_000


_Side = Annotated[Whole, count(1, limits.MAX_SIDE_CELLS)]


class WorldTable(Table):
    """The site: its grid, areas and no-fly cells."""

    size: tuple[_Side, _Side] = Field(
        default=(30, 30), description=f"[width, height], each 1 to {limits.MAX_SIDE_CELLS:,}"
    )
    areas: (
        Annotated[Whole, count(0, limits.MAX_AREAS)]
        | Annotated[tuple[Point, ...], Field(max_length=limits.MAX_AREAS)]
        | None
    ) = Field(default=None, description=f"a count or a list of [x, y], up to {limits.MAX_AREAS:,}")
    no_fly: Annotated[Whole, Field(ge=0)] | tuple[Point, ...] | None = Field(
        default=None, description="a count or a list of [x, y]"
    )
    cell_m: Positive = Field(default=20.0, description="metres, more than 0")
    margin: Annotated[Whole, count(0, limits.MAX_MARGIN_CELLS)] | None = None
    rules: Rules = "strict"
    map: str | None = None
    origin: Degrees | None = Field(default=None, description="[latitude, longitude] of cell [0, 0], in degrees")
    terrain: str | Annotated[tuple[str, ...], Field(min_length=1, max_length=16)] | TerrainTable | None = Field(
        default=None, description="a file, a list of files, or a table with spacing_m, corner_m and heights_m"
    )
    terrain_unit: Literal["m", "ft"] | None = None

    @property
    def earth(self) -> EarthGrid | None:
        """Where the cells are, if the world sits on the Earth."""
        return EarthGrid(self.origin, self.cell_m) if self.origin else None


class GroundTable(Table):
    """The ground station: where it stands, and how it plans."""

    planner: Literal["macs", "macs-thesis"] = "macs"
    plan_ticks: Annotated[Whole, count(0, limits.MAX_TICKS)] = 0
    position: Point | None = Field(default=None, description="[x, y]")
    agent: Reference | None = None


class Scenario(Table):
    """A scenario as it was written. `prepare` draws whatever it leaves to the seed."""

    format: Whole = SCENARIO_FORMAT
    seed: Annotated[Whole, count(0, 2**63 - 1)] = 1
    mission: MissionName | None = None
    strategy: StrategyName = MISSIONS[DEFAULT_MISSION].strategy
    watchers: tuple[Reference, ...] = Field(default=(), description='a list such as ["file.py:Class"]')
    include: tuple[str, ...] = Field(default=(), description="a list of the files that the user's agent needs")
    objective: Objective = "makespan"
    complete_when: Completion = "visited"
    max_ticks: Annotated[Whole, count(1, limits.MAX_TICKS)] = 2000
    tick_s: Annotated[Positive, Field(le=3600)] = Field(
        default=1.0, description="seconds, more than 0 and at most 3,600"
    )
    step_timeout_s: float = Field(default=15.0, strict=True, gt=0, description="seconds, more than 0, or inf")
    world: WorldTable = Field(default_factory=WorldTable)
    fleet: FleetTable = Field(default_factory=FleetTable)
    wind: WindTable = Field(default_factory=WindTable)
    ground: GroundTable = Field(default_factory=GroundTable)
    radio: Radio = Field(default_factory=Radio)
    site: SiteTable | None = None
    params: FreeTable = Field(default_factory=dict)
    faults: Annotated[tuple[FaultTable, ...], Field(max_length=limits.MAX_FAULTS)] = ()

    mission_tables: dict[str, FreeTable] = Field(default_factory=dict, exclude=True)
    """The mission's own table, by its name. A file has it at the top, and the mission's rules check its keys."""
    _source: str = PrivateAttr("the scenario")
    _unchecked_params: frozenset[str] = PrivateAttr(frozenset())

    @model_validator(mode="before")
    @classmethod
    def _gathers_the_missions_table(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        keys = dict(migrated(given))
        own = class_name(str(keys.get("mission", ""))).lower()
        if own in cls.model_fields:
            raise ValueError(f"mission: its table would be [{own}], which is taken; give the class another name")
        names = [key for key in keys if str(key).lower() in (own, *MISSIONS)]
        if "mission_tables" in keys or len({name.lower() for name in names}) < len(names):
            raise ValueError("a mission's table is given once, under the mission's own name")
        tables = {name.lower(): keys.pop(name) for name in names}
        return keys | {"mission_tables": tables}

    @model_validator(mode="after")
    def _has_one_mission(self) -> Self:
        if others := self.mission_tables.keys() - {self.mission_name}:
            raise ValueError(f"[{min(others)}] has no effect, as the mission is {self.mission_name}; remove one")
        if "strategy" not in self.model_fields_set and self.mission_key in MISSIONS:
            vars(self)["strategy"] = MISSIONS[self.mission_key].strategy  # still a default, so it follows the mission
        return self

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != SCENARIO_FORMAT:
            raise ValueError(f"this Swarmrig reads formats 1 to {SCENARIO_FORMAT}, not {version}; upgrade Swarmrig")
        return version

    @model_validator(mode="after")
    def _sits_on_the_earth(self) -> Self:
        world, site = self.world, self.site
        if site and not world.origin:
            raise ValueError("[site] needs world.origin, the [latitude, longitude] of cell [0, 0]")
        if isinstance(world.terrain, str | tuple) and not world.origin:
            raise ValueError("a file of terrain needs world.origin, the [latitude, longitude] of cell [0, 0]")
        if world.terrain_unit and not isinstance(world.terrain, str | tuple):
            raise ValueError("world.terrain_unit would have no effect: it needs a file in world.terrain")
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
        """How long a flight lasts. On the Earth, a diagonal move of the grid airframe outlasts its tick."""
        is_stretched = self.world.origin and set(self.fleet.each("airframe")) == {GRID}
        return max(ticks, longest_flight if is_stretched else 0) * self.tick_s / 60

    @property
    def mission_key(self) -> str:
        """`mission`, or else the built-in one that has a table here or shares its name with the strategy."""
        implied = (name for name in (*self.mission_tables, self.strategy) if name in MISSIONS)
        return self.mission or next(implied, DEFAULT_MISSION)

    @property
    def mission_name(self) -> str:
        return class_name(self.mission_key).lower()

    @property
    def references(self) -> dict[str, str]:
        """Every class that the scenario names as `source:Class`, by its key."""
        named = {
            "strategy": self.strategy,
            "ground.agent": self.ground.agent,
            "mission": self.mission,
            "radio.model": self.radio.model,
            **{f"watchers[{place}]": watcher for place, watcher in enumerate(self.watchers, 1)},
            **{f"fleet.groups[{place}].strategy": group.strategy for place, group in enumerate(self.fleet.groups, 1)},
        }
        return {key: text for key, text in named.items() if text and ":" in text}

    @property
    def source(self) -> str:
        """The file or built-in name that it came from, for messages."""
        return self._source

    @property
    def unchecked_params(self) -> frozenset[str]:
        """The keys of `[params]` that came from a format 1 file, which may hold some that nothing reads."""
        return self._unchecked_params

    def to_plain(self) -> dict[str, Any]:
        """The keys that were given, as TOML could hold them."""
        return self.model_dump(exclude_unset=True, exclude_none=True) | self.mission_tables

    def to_toml(self) -> str:
        return toml_text(self.to_plain())
