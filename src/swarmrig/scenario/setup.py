"""A scenario with nothing left to chance, and what the sim and each node are given from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from swarmrig.api.briefing import Briefing, frozen
from swarmrig.api.faults import Fault
from swarmrig.api.guard import patience_for
from swarmrig.api.mission import GROUND, Mission, vehicle_name
from swarmrig.api.registry import PASSIVE_STATIONS, RELAY, SILENT, STRATEGIES
from swarmrig.api.rules_guard import MissionProfile
from swarmrig.api.user_code import class_name
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import Cell, State
from swarmrig.navigation.pads import pads_m
from swarmrig.navigation.propagation import LinkBudget
from swarmrig.scenario.airframes import wind_from
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.site import SiteTable
from swarmrig.scenario.terrain_table import TerrainTable
from swarmrig.streams import derive


@dataclass(frozen=True)
class Setup:
    """A scenario that is ready to fly, and what its mission's rules have said of themselves."""

    scenario: Scenario
    """Resolved: it lists every cell, start and fault, and it resolves to itself."""
    profile: MissionProfile

    @cached_property
    def mission(self) -> Mission:
        return mission_of(self.scenario, frozen(self.profile.task), self.profile.recharges)

    @cached_property
    def starts(self) -> Mapping[str, State]:
        return starts_of(self.scenario)

    @cached_property
    def pads_m(self) -> list[tuple[float, float]]:
        """East and north of the place on which each vehicle stands."""
        mission = self.mission
        try:
            return pads_m([start.cell for start in self.starts.values()], mission.airspace, mission.cell_m)
        except ValueError as error:
            raise BadInput(f"fleet.vehicles: there is no room for so many pads round {list(error.args[0])}") from None

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(Fault(**fault.model_dump(exclude_none=True)) for fault in self.scenario.faults)

    def changed(self, **keys: Any) -> "Setup":
        """With other values for keys of the scenario that need no resolving."""
        return Setup(self.scenario.model_copy(update=keys), self.profile)

    def with_faults(self, faults: Iterable[Fault]) -> "Setup":
        """This setup with more faults, such as those that were added in flight."""
        return self.changed(faults=(*self.scenario.faults, *map(FaultTable.of, faults)))

    def agent_reference(self, node: str) -> str:
        if node == GROUND:
            return self._station
        strategy = self._strategies[self._group_of(node)]
        return STRATEGIES.get(strategy, strategy)

    def follows_scenario(self, node: str) -> bool:
        """Whether this node flies the scenario's own `strategy`, for which a class can stand in."""
        return node != GROUND and group_strategies(self.scenario)[self._group_of(node)] == self.scenario.strategy

    def patience_s(self, node: str) -> float:
        """How long this node's agent may take over one call before the run ends with an error."""
        return patience_for(self.agent_reference(node), self.scenario.step_timeout_s)

    def briefing(self, node: str, born: int = 0) -> Briefing:
        """`born` is the tick of a restart, which gives the node a fresh random stream."""
        scenario = self.scenario
        if node == GROUND:
            mission, home, params = self.mission, self.mission.ground, self._ground_params
        else:
            vehicle = self.mission.fleet[self.mission.node_number[node]]
            mission = self._without_return if vehicle.stays_out else self.mission
            home, params = self.starts[node].cell, self._params[vehicle.group]
        rng_seed, task = int.from_bytes(derive(scenario.seed, "agent", node, born)), self.profile.tasks.get(node, {})
        radio = self._budgets[-1 if node == GROUND else self._group_of(node)]
        return Briefing(node, mission, home, params, rng_seed, task=frozen(task), radio=radio, **self._told_to_all)

    def _group_of(self, node: str) -> int:
        return self.mission.fleet[self.mission.node_number[node]].group

    @cached_property
    def _strategies(self) -> list[str]:
        return group_strategies(self.scenario)

    @cached_property
    def _group_stations(self) -> list[str]:
        return [self.profile.stations.get(strategy, SILENT) for strategy in self._strategies]

    @cached_property
    def _station(self) -> str:
        return ground_agent(self.scenario, self._group_stations)

    @cached_property
    def _without_return(self) -> Mission:
        return replace(self.mission, return_home=False)

    @cached_property
    def _budgets(self) -> list[LinkBudget]:
        """For each group, and last for the ground station."""
        radio = self.scenario.radio
        return [*(radio.budget(group.radio) for group in self.scenario.fleet.groups), radio.budget()]

    @cached_property
    def _told_to_all(self) -> dict[str, Any]:
        scenario, radio = self.scenario, self.scenario.radio
        bytes_per_tick, frame_overhead_bytes = radio.airtime_budget(scenario.tick_s)
        return {
            "topology": radio.topology,
            "key": derive(scenario.seed, "key", size=16),
            "tick_s": scenario.tick_s,
            "mtu_bytes": radio.mtu_bytes,
            "frames_per_tick": radio.frames_per_tick,
            "latency_ticks": radio.latency_ticks,
            "bytes_per_tick": bytes_per_tick,
            "frame_overhead_bytes": frame_overhead_bytes,
            "medium_bytes_per_tick": radio.medium_budget(scenario.tick_s),
        }

    @cached_property
    def _params(self) -> list[Mapping[str, Any]]:
        """For each group: the common keys, then the table named after its strategy or class, then its own."""
        params, own = self.scenario.params, list(map(class_name, group_strategies(self.scenario)))
        tables = own_tables(self.scenario)
        common = {key: value for key, value in params.items() if key not in tables}
        given = [group.params for group in self.scenario.fleet.groups] or [{}]
        return [frozen(common | tables.get(name, {}) | keys) for name, keys in zip(own, given, strict=True)]

    @cached_property
    def _ground_params(self) -> Mapping[str, Any]:
        """Those of the first group whose station this is. `groups` lists all such groups, if there are others."""
        ground = self.scenario.ground
        own = [place for place, station in enumerate(self._group_stations) if station == self._station]
        keys = {"planner": ground.planner, "plan_ticks": ground.plan_ticks}
        groups = {"groups": own} if 0 < len(own) < len(self._strategies) else {}
        return frozen({**self._params[own[0] if own else 0], **keys, **groups})


def mission_of(scenario: Scenario, task: Mapping[str, Any], recharges: bool) -> Mission:
    """For a resolved scenario."""
    world, ground = scenario.world, cast(Cell, scenario.ground.position)
    table = cast(TerrainTable | None, world.terrain)
    return Mission(
        size=world.size,
        margin=cast(int, world.margin),
        rules=world.rules,
        areas=cast(tuple[Cell, ...], world.areas),
        no_fly=frozenset(cast(tuple[Cell, ...], world.no_fly)),
        ground=ground,
        fleet=scenario.fleet.members(scenario.site),
        cell_m=world.cell_m,
        complete_when=scenario.complete_when,
        return_home=any(scenario.fleet.each("return_home")),
        objective=scenario.objective,
        altitude_m=(scenario.site or SiteTable()).altitude_m,
        name=scenario.mission_name,
        task=task,
        recharges=recharges,
        wind=wind_from(**scenario.wind.model_dump()),
        terrain=table.seen_from(ground[0] * world.cell_m, ground[1] * world.cell_m) if table else None,
    )


def starts_of(scenario: Scenario) -> dict[str, State]:
    return {vehicle_name(number): start for number, start in scenario.fleet.listed_starts().items()}


def group_strategies(scenario: Scenario) -> list[str]:
    """One for each group. A fleet without groups is one group."""
    own = [group.strategy or (RELAY if group.stationary else scenario.strategy) for group in scenario.fleet.groups]
    return own or [scenario.strategy]


def own_tables(scenario: Scenario) -> dict[str, dict[str, Any]]:
    """The tables in `[params]` that are each for one strategy."""
    names = *STRATEGIES, *map(class_name, group_strategies(scenario))
    return {name: scenario.params[name] for name in names if isinstance(scenario.params.get(name), dict)}


def ground_agent(scenario: Scenario, stations: Iterable[str]) -> str:
    """The one that the scenario names, or else the first of the groups' stations that does the most."""
    return scenario.ground.agent or min(stations, key=lambda station: (station in PASSIVE_STATIONS, station == SILENT))
