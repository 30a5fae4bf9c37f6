"""A node's own copy of the mission, and its form as plain data for the way to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from random import Random
from types import MappingProxyType
from typing import Any, Literal

from swarmrig.api.links import LinkPredictor
from swarmrig.api.mission import GROUND, Mission, Vehicle
from swarmrig.navigation.airframe import Airframe, Wind
from swarmrig.navigation.flight_cost import takeoff_ticks, ticks_per_cell
from swarmrig.navigation.grid import Cell, Motion
from swarmrig.navigation.navigator import Navigator, navigator_for
from swarmrig.navigation.propagation import LinkBudget
from swarmrig.navigation.terrain import Terrain


@dataclass(frozen=True)
class Briefing:
    """All that one node is told before the flight."""

    name: str
    mission: Mission
    home: Cell
    """Where this node started, and where `mission.return_home` wants it back."""
    params: Mapping[str, Any]
    rng_seed: int
    key: bytes = field(repr=False)
    """The swarm's shared secret, for tagging frames."""
    tick_s: float = 1.0
    mtu_bytes: int = 250
    frames_per_tick: int = 4
    latency_ticks: int = 0
    bytes_per_tick: float | None = None
    """What the radio's bit rate and duty cycle let one node send in the long run. None where airtime is free."""
    frame_overhead_bytes: float = 0.0
    """What each frame takes from `bytes_per_tick` beyond its payload."""
    medium_bytes_per_tick: float | None = None
    """What all nodes within earshot can send together. None where they do not get in each other's way."""
    fix_can_drift: bool = True
    """False in the field, where `on_area` comes from the same fix as `cell`."""
    task: Mapping[str, Any] = field(default_factory=dict)
    """What the mission's rules tell this node alone. What they tell everyone is `mission.task`."""
    radio: LinkBudget = field(default=LinkBudget())
    """The figures of this node's radio, from which `links` predicts."""
    topology: Literal["mesh", "star"] = "mesh"
    """On a star, vehicles hear each other only while both are in the ground station's range."""

    @cached_property
    def links(self) -> LinkPredictor:
        """Predicts the links between radios like this node's own."""
        return LinkPredictor(self.radio, self.mission)

    @cached_property
    def rng(self) -> Random:
        return Random(self.rng_seed)

    @cached_property
    def motion(self) -> Motion:
        """This vehicle's motion. For the ground station, the first vehicle's."""
        return self.mission.fleet[0 if self.name == GROUND else self.mission.node_number[self.name]].motion

    @cached_property
    def airframe(self) -> Airframe | None:
        """None on the grid, and for the ground station."""
        return None if self.name == GROUND else self.mission.fleet[self.mission.node_number[self.name]].airframe

    @cached_property
    def ticks_per_cell(self) -> float:
        """What a cell of a route takes, with its share of turns. For the ground station, the slowest vehicle's."""
        frames = {vehicle.airframe for vehicle in self._own_vehicles if not vehicle.stationary} or {None}
        return max(ticks_per_cell(frame, self.mission.cell_m, self.tick_s, self.mission.wind) for frame in frames)

    @cached_property
    def takeoff_ticks(self) -> int:
        """How long it climbs before it sets off. For the ground station, the longest in the fleet."""
        return max(takeoff_ticks(each.airframe, each.level_m, self.tick_s) for each in self._own_vehicles)

    @property
    def _own_vehicles(self) -> tuple[Vehicle, ...]:
        fleet = self.mission.fleet
        return fleet if self.name == GROUND else (fleet[self.mission.node_number[self.name]],)

    @cached_property
    def navigator(self) -> Navigator:
        return navigator_for(self.mission.airspace, self.motion)

    def to_plain(self) -> dict[str, Any]:
        """Data that msgpack and JSON can carry."""
        mission = _shallow(self.mission) | {"no_fly": sorted(self.mission.no_fly)}
        mission["terrain"] = self.mission.terrain and self.mission.terrain.to_plain()
        return _thawed(_shallow(self) | {"mission": mission, "key": self.key.hex()})

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Briefing":
        own = dict(frozen(plain))
        mission = dict(own["mission"])
        mission |= {"no_fly": frozenset(mission["no_fly"]), "fleet": tuple(map(Vehicle.from_plain, mission["fleet"]))}
        mission["wind"] = Wind(*mission.get("wind", ()))
        mission["terrain"] = mission["terrain"] and Terrain.from_plain(mission["terrain"])
        own |= {"mission": Mission(**mission), "key": bytes.fromhex(own["key"])}
        own["radio"] = LinkBudget(*own.get("radio", ()))
        return cls(**own)


def frozen(value: Any) -> Any:
    """A read-only copy, so that agents in one process cannot talk through what they were all given."""
    if isinstance(value, Mapping):
        return MappingProxyType({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def _thawed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _thawed(item) for key, item in value.items()}
    return list(map(_thawed, value)) if isinstance(value, list | tuple) else value


def _shallow(instance: Any) -> dict[str, Any]:
    return {each.name: getattr(instance, each.name) for each in fields(instance)}
