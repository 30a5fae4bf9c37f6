"""The scenario's `[fleet]` table and its `[[fleet.groups]]`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from swarmrig.api.mission import Vehicle, vehicle_name
from swarmrig.broker.radio.settings import GroupRadio
from swarmrig.errors import BadInput, suggest
from swarmrig.files.table import Number, Positive, Table, Whole
from swarmrig.navigation.airframe import Airframe
from swarmrig.navigation.grid import Heading, Motion, State
from swarmrig.scenario import limits
from swarmrig.scenario.airframes import (
    GRID,
    AirframeTable,
    Mass,
    Speed,
    airframe_named,
    airframe_table,
    built_in_airframes,
)
from swarmrig.scenario.fields import FreeTable, StrategyName, count
from swarmrig.scenario.site import SiteTable

_Endurance = Annotated[Whole, count(1, limits.MAX_TICKS)]
_Level = Annotated[Number, Field(ge=2, le=10_000)]
_Reach = Annotated[Number, Field(ge=0, le=1e6, description="metres, 0 or more")]
_MAX_GROUPS = 1000
_LEVELS = 15  # from 50 m in steps of 5 m up to the 120 m that most countries allow
_OFF_THE_GRID = "speed_mps", "payload_kg", "battery_wh", "level_m", "gps_noise_m"


class _VehicleKeys(Table):
    vehicles: (
        Annotated[Whole, count(1, limits.MAX_VEHICLES)]
        | Annotated[tuple[tuple[Whole, Whole, Heading], ...], Field(min_length=1, max_length=limits.MAX_VEHICLES)]
    ) = Field(default=5, description=f'a count from 1 to {limits.MAX_VEHICLES:,}, or a list such as [[4, 7, "NE"]]')
    motion: Motion | tuple[Motion, ...] = Field(
        default="fixed-wing", description="fixed-wing or rotor, or a list with one for each vehicle"
    )
    endurance_ticks: _Endurance | tuple[_Endurance, ...] | dict[str, _Endurance] | None = Field(
        default=None,
        description=f"ticks from 1 to {limits.MAX_TICKS:,}, a list with one for each vehicle, or {{uav1 = 30}}",
    )
    airframe: str | AirframeTable = Field(default=GRID, description="grid, quadcopter, aeroplane, a file or a table")
    speed_mps: Speed | None = None
    payload_kg: Mass | None = None
    battery_wh: Positive | tuple[Positive, ...] | None = Field(
        default=None, description="watt-hours, more than 0, or a list with one for each vehicle"
    )
    level_m: _Level | tuple[_Level, ...] | None = Field(
        default=None, description="metres above the ground from 2 to 10,000, or a list with one for each vehicle"
    )
    gps_noise_m: _Reach | None = None
    sensing_m: _Reach | None = None
    start: Literal["random", "ground"] = "random"
    return_home: bool = Field(default=False, strict=True, description="true, false")
    external: tuple[str, ...] = Field(default=(), description='a list of vehicles, such as ["uav6"]')

    @field_validator("airframe", mode="before")
    @classmethod
    def _names_the_key_at_fault(cls, given: Any) -> Any:
        return AirframeTable.model_validate(given) if isinstance(given, Mapping) else given

    @property
    def count(self) -> int:
        return self.vehicles if isinstance(self.vehicles, int) else len(self.vehicles)

    def _with_file_read(self) -> dict[str, Any]:
        is_built_in = self.airframe in (GRID, *built_in_airframes())
        return {} if is_built_in else {"airframe": airframe_table(self.airframe)}


class GroupTable(_VehicleKeys):
    """Vehicles that differ from the rest. A key that it leaves out is taken from `[fleet]` or from the scenario."""

    strategy: StrategyName | None = None
    params: FreeTable = Field(default_factory=dict)
    radio: GroupRadio | None = None
    stationary: bool = Field(default=False, strict=True, description="true, false")

    @model_validator(mode="after")
    def _says_how_many(self) -> Self:
        if "vehicles" not in self.model_fields_set:
            raise ValueError("a group needs vehicles, a count or a list of starts")
        return self


class FleetTable(_VehicleKeys):
    """The vehicles: how many, how they move and where they start."""

    groups: tuple[GroupTable, ...] = Field(default=(), max_length=_MAX_GROUPS)

    @model_validator(mode="after")
    def _has_one_count(self) -> Self:
        if self.groups and "vehicles" in self.model_fields_set:
            raise ValueError(
                "vehicles cannot go with [[fleet.groups]]; give each group its own, as in groups.1.vehicles"
            )
        if self.count > limits.MAX_VEHICLES:
            raise ValueError(f"the groups have {self.count:,} vehicles; accepted: {limits.MAX_VEHICLES:,} in all")
        return self

    @property
    def count(self) -> int:
        return sum(group.count for group in self.groups) or super().count

    @property
    def names(self) -> list[str]:
        return list(map(vehicle_name, range(self.count)))

    @property
    def all_external(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for table in (self, *self.groups) for name in table.external))

    def listed_starts(self) -> dict[int, State]:
        """By vehicle number, for those that are not left to the seed."""
        return {
            number: State((x, y), heading)
            for table, numbers in self._tables()
            if not isinstance(table.vehicles, int)
            for number, (x, y, heading) in zip(numbers, table.vehicles, strict=True)
        }

    def each(self, key: str) -> list[Any]:
        """A key's value for every vehicle."""
        values = _spread(getattr(self, key), range(self.count), f"fleet.{key}")
        for place, (table, numbers) in enumerate(self._tables() if self.groups else (), 1):
            if key in table.model_fields_set:
                values[numbers.start : numbers.stop] = _spread(
                    getattr(table, key), numbers, f"fleet.groups[{place}].{key}"
                )
        return values

    def members(self, site: SiteTable | None = None) -> tuple[Vehicle, ...]:
        names, returns = self.names, self.each("return_home")
        _check_names(self.all_external, names, "fleet.external")
        groups = [place for place, (_, numbers) in enumerate(self._tables()) for _ in numbers]
        stationary = [bool(self.groups) and self.groups[place].stationary for place in groups]
        stays_out = [not own for own in returns] if any(returns) else returns
        frames = [None if stands else frame for frame, stands in zip(self._airframes(), stationary, strict=True)]
        usual = (site or SiteTable()).altitude_of
        levels = [own or usual(n if site else n % _LEVELS) for n, own in enumerate(self.each("level_m"))]
        batteries = [frame and own for frame, own in zip(frames, self.each("battery_wh"), strict=True)]
        keys = self._motions(frames), self.each("endurance_ticks"), stationary, stays_out, groups
        return tuple(map(Vehicle, names, *keys, frames, batteries, levels))

    def _airframes(self) -> list[Airframe | None]:
        frames: list[Airframe | None] = []
        for table, numbers in self._tables():
            given, speed, payload = (
                getattr(table if key in table.model_fields_set else self, key)
                for key in ("airframe", "speed_mps", "payload_kg")
            )
            frames += [None if given == GRID else airframe_named(given, speed, payload)] * len(numbers)
        for table, numbers in [(self, range(self.count)), *self._tables()]:
            keys = [key for key in _OFF_THE_GRID if getattr(table, key)]
            if keys and not any(frames[numbers.start : numbers.stop]):
                raise BadInput(f'fleet.{keys[0]} would have no effect on the grid; set fleet.airframe = "quadcopter"')
        return frames

    def _motions(self, frames: Sequence[Airframe | None]) -> list[Motion]:
        """A multirotor can keep to a fixed-wing's moves if it is told to, but not the other way round."""
        given = [
            not {"motion"}.isdisjoint(self.model_fields_set | table.model_fields_set)
            for table, own in self._tables()
            for _ in own
        ]
        return [
            frame.kind if frame and (frame.has_wings or not is_given) else motion
            for frame, motion, is_given in zip(frames, self.each("motion"), given, strict=True)
        ]

    def with_starts(self, starts: Sequence[State]) -> Self:
        listed = tuple((*start.cell, start.heading) for start in starts)
        if not self.groups:
            return self.model_copy(update={"vehicles": listed})
        groups = (table.model_copy(update={"vehicles": listed[own.start : own.stop]}) for table, own in self._tables())
        return self.model_copy(update={"groups": tuple(groups)})

    def resolved(self, starts: Sequence[State]) -> Self:
        """With every start listed, and the defaults spelt out."""
        unused = "vehicles" if self.groups else "groups"
        keys = {key: value for key, value in self if key != unused} | self._with_file_read()
        if any(frames := self._airframes()):
            motions = self._motions(frames)
            keys["motion"] = motions[0] if len(set(motions)) == 1 else tuple(motions)
        if self.groups:
            keys["groups"] = tuple(group.model_copy(update=group._with_file_read()) for group in self.groups)
        return self.model_copy(update=keys).with_starts(starts)

    def keeping(self, kept: Sequence[int]) -> dict[str, Any]:
        """The keys of this fleet with only these vehicles, whose starts must be listed. They are named afresh."""

        def narrowed(table: _VehicleKeys, numbers: range) -> dict[str, Any]:
            keys = table.model_dump(exclude_unset=True, exclude_none=True, exclude={"groups", "external"})
            for key in keys.keys() & {"vehicles", "motion", "endurance_ticks", "battery_wh", "level_m"}:
                if isinstance(keys[key], tuple | dict):
                    values = _spread(keys[key], numbers, key)
                    keys[key] = [values[number - numbers.start] for number in kept if number in numbers]
            return keys

        groups = [keys for pair in (self._tables() if self.groups else ()) if (keys := narrowed(*pair))["vehicles"]]
        return narrowed(self, range(self.count)) | ({"groups": groups} if groups else {})

    def _tables(self) -> list[tuple[_VehicleKeys, range]]:
        """The groups, or the fleet itself if it has none, each with its vehicles' numbers."""
        tables: Sequence[_VehicleKeys] = self.groups or [self]
        ends = accumulate(table.count for table in tables)
        return [(table, range(end - table.count, end)) for table, end in zip(tables, ends, strict=True)]


def _spread(value: Any, numbers: range, key: str) -> list[Any]:
    """One value for all, a list with one each, or batteries by name."""
    if isinstance(value, dict):
        _check_names(value, names := list(map(vehicle_name, numbers)), key)
        return [value.get(name, limits.MAX_TICKS) for name in names]
    if not isinstance(value, tuple):
        return [value] * len(numbers)
    if len(value) != len(numbers):
        raise BadInput(f"{key} lists {len(value)} values for {len(numbers)} vehicles; give one, or one each")
    return list(value)


def _check_names(given: Iterable[str], names: Sequence[str], key: str) -> None:
    for name in given:
        if name not in names:
            raise BadInput(f"{key}: {name} is no vehicle; {suggest(name, names)}")
