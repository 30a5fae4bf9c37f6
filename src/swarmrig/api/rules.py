"""The base of every mission. Like an agent, it opens no socket and reads no clock."""

from collections.abc import Iterable, Mapping, Sequence, Set
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple

from swarmrig.api.agent import Decision
from swarmrig.api.drawing import DELIVERED, LINKED, LIVE, Measure, Shape
from swarmrig.api.mission import Mission
from swarmrig.api.world import Event, TrueVehicle, World
from swarmrig.navigation.grid import Cell, State

Verdict = Literal["complete", "failed"]
COUNT_SUFFIX = "_count"
"""Beside a mean named `delay`, the figure `delay_count` says how many cases it is the mean of."""


class Needs(NamedTuple):
    """What a mission cannot do without, so that `hunt` draws only faults that leave it possible."""

    radio: bool = False
    """The radio and the ground station must come back from every fault."""
    ground: bool = True
    """The ground station plays a part, so it is worth striking."""
    open_sky: bool = False
    """New no-fly cells must not part the airspace."""
    extra_time: bool = False
    """It ends when its work is done, so faults earn it ticks past `max_ticks`."""
    shared_work: bool = True
    """A smaller fleet takes longer."""
    settling_ticks: int = 0
    """Some cases are kept flying for this long after their last fault."""
    whole_fleet: bool = False
    """Every vehicle must come back from every fault."""


class MissionRules:
    """What a fleet is to do, what it can sense, and how it is judged. Every method has a default.

    The rules live in the sim. Nothing of them reaches a node but what the two `brief` methods and `sense` return.
    They are built once to check a scenario and again for each run, with the same draws from `rng`.
    """

    Settings: ClassVar[type] = object
    """A class whose annotated attributes, with their defaults, are the keys of the mission's table."""
    areas: ClassVar[int] = 26
    no_fly: ClassVar[int] = 50
    """How many of each a world gets where the scenario does not say."""
    takes_new_areas: ClassVar[bool] = True
    one_level: ClassVar[bool] = False
    """The vehicles fly at one height, so each starts in a cell of its own and comes back only to an empty one."""
    sensing_cells: ClassVar[int] = 0
    """How far along each axis `observation.nearby` reaches."""
    recharges: ClassVar[bool] = False
    """Set it if the rules call `world.recharge`, or teammates take a vehicle for lost after its first battery."""
    rank_by: ClassVar[str | None] = None
    """The figure that studies rank by, with a minus sign in front if more is better."""

    world: World
    """Set before `start`."""
    tick_s: float
    """Set before `prepare`."""
    has_real_sensors: bool = False
    """Set before `start`. In the field, boards may sense for themselves, and what the rules drew is not there."""

    def __init__(self, settings: Any, mission: Mission, starts: Mapping[str, State], rng: Random) -> None:
        self.settings, self.mission, self.starts, self.rng = settings, mission, starts, rng

    # Before the flight

    @staticmethod
    def scenario_keys(settings: Any, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Values that the mission sets in its scenario, by `key` or `table.key`, before the world is laid out.

        `given` has the scenario's tables as the user gave them. This is the place to read a file: what goes into the
        mission's own table is recorded with the run. Asked again with its answer in place, it must change nothing.
        """
        return {}

    def prepare(self) -> None:
        """Draw what the mission needs from `rng`. Raise `BadInput` for settings that cannot be flown."""

    def brief_all(self) -> Mapping[str, Any]:
        """What every node reads as `briefing.mission.task`."""
        return {}

    def brief(self, node: str) -> Mapping[str, Any]:
        """What one node reads as `briefing.task`."""
        return {}

    def needs(self) -> Needs:
        return Needs()

    def measures(self) -> Sequence[Measure]:
        """The view's three charts. If there are fewer, the last of the default ones fill the room."""
        return LIVE, DELIVERED, LINKED

    def facts(self) -> Mapping[str, Any]:
        """More keys for the mission's line in a `jsonl` export."""
        return {}

    # In each tick, in this order

    def start(self) -> None:
        """Called once, in tick 0, before its `update`."""

    def after_faults(self, events: Sequence[Event]) -> None:
        """Called at the start of a tick in which faults or flat batteries have done something."""

    def sense(self) -> Mapping[str, Any]:
        """By node name, what it reads as `observation.sensed`: any value that MessagePack can carry."""
        return {}

    def hear(self, node: str, decision: Decision) -> None:
        """Called before the moves for each decision that holds more than a move and frames, such as a `report`."""

    def update(self) -> None:
        """Called after the moves."""

    def outcome(self) -> Verdict | None:
        """None lets the run go on. It then ends as `lost` without vehicles, or as `timeout` at `max_ticks`."""
        return "complete" if self.world.has_lasted else None

    def progress(self) -> Mapping[str, float]:
        """Running figures, which are recorded with every tick."""
        return {}

    def shapes(self) -> Iterable[Shape]:
        """All that the map should show now. Returning the same tuple as last time costs nothing."""
        return ()

    # When asked

    def plan(self, ticks: int) -> Mapping[str, Sequence[tuple[float, float]]] | None:
        """For `swarmrig plan`: each vehicle's track in metres east and north, from home to home within these ticks.

        There is no `world`. None leaves it to the route planner, which visits the areas.
        """
        return None

    def places_needed(self) -> Set[Cell]:
        """The cells that vehicles may yet have to fly to. New no-fly cells wait while they would wall one in."""
        return self.world.areas

    def reward(self, vehicle: TrueVehicle) -> float:
        """What a vehicle has earned since the start. `SwarmEnv` pays it the difference in each step."""
        return 0.0

    def figures(self) -> Mapping[str, float | None]:
        """The mission's part of the summary, and so of a study's columns."""
        return self.progress()

    def flaw(self) -> str | None:
        """What the swarm did wrong, whatever the outcome. `hunt` fails such a run. Put numbers in brackets."""
        return None
