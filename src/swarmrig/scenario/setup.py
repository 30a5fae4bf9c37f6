"""A scenario with nothing left to chance, and what the sim and each node are given from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from swarmrig.api.briefing import Briefing, frozen
from swarmrig.api.faults import Fault
from swarmrig.api.mission import GROUND, Mission, Vehicle
from swarmrig.api.strategies import SILENT, STRATEGIES
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import Cell, Heading, State
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.schema import FleetTable, Scenario
from swarmrig.streams import derive

_BUILT_IN_PATIENCE_S = 900  # a first call may compile the planner, and a large plan takes its time


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    """Resolved: it lists every cell, start and fault, and it resolves to itself."""

    @cached_property
    def mission(self) -> Mission:
        scenario, world = self.scenario, self.scenario.world
        return Mission(
            size=world.size,
            margin=cast(int, world.margin),
            rules=world.rules,
            areas=cast(tuple[Cell, ...], world.areas),
            no_fly=frozenset(cast(tuple[Cell, ...], world.no_fly)),
            ground=cast(Cell, scenario.ground.position),
            fleet=fleet_of(scenario.fleet),
            cell_m=world.cell_m,
            complete_when=scenario.complete_when,
            return_home=scenario.fleet.return_home,
            objective=scenario.objective,
            formation=frozen(scenario.formation.model_dump(exclude_none=True)) if scenario.formation else None,
        )

    @cached_property
    def starts(self) -> Mapping[str, State]:
        listed = cast(Sequence[tuple[int, int, Heading]], self.scenario.fleet.vehicles)
        return {name: State((x, y), heading) for name, (x, y, heading) in zip(self.mission.nodes, listed, strict=False)}

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(Fault(**fault.model_dump(exclude_none=True)) for fault in self.scenario.faults)

    def with_faults(self, faults: Iterable[Fault]) -> "Setup":
        """This setup with more faults, such as those that were added in flight."""
        tables = (*self.scenario.faults, *map(FaultTable.of, faults))
        return Setup(self.scenario.model_copy(update={"faults": tables}))

    def agent_reference(self, node: str) -> str:
        strategy = self.scenario.strategy
        vehicle, ground = STRATEGIES.get(strategy, (strategy, SILENT))
        return (self.scenario.ground.agent or ground) if node == GROUND else vehicle

    def patience_s(self, node: str) -> float:
        """How long this node's agent may take over one call before the run ends with an error."""
        built_in = self.agent_reference(node).startswith("swarmrig.")
        return max(self.scenario.step_timeout_s, _BUILT_IN_PATIENCE_S * built_in)

    def briefing(self, node: str, born: int = 0) -> Briefing:
        """`born` is the tick of a restart, which gives the node a fresh random stream."""
        scenario = self.scenario
        params = self._params
        if node == GROUND:
            params = frozen({**params, "planner": scenario.ground.planner, "plan_ticks": scenario.ground.plan_ticks})
        home = self.mission.ground if node == GROUND else self.starts[node].cell
        rng_seed = int.from_bytes(derive(scenario.seed, "agent", node, born))
        return Briefing(node, self.mission, home, params, rng_seed, **self._told_to_all)

    @cached_property
    def _told_to_all(self) -> dict[str, Any]:
        scenario, radio = self.scenario, self.scenario.radio
        bytes_per_tick, frame_overhead_bytes = radio.airtime_budget(scenario.tick_s)
        return {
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
    def _params(self) -> Mapping[str, Any]:
        """The common keys, overlaid by the table named after this strategy (for a user's, after its class)."""
        params, own = self.scenario.params, self.scenario.strategy.rpartition(":")[2]
        tables = {key for key in (*STRATEGIES, own) if isinstance(params.get(key), dict)}
        common = {key: value for key, value in params.items() if key not in tables}
        return frozen(common | (params[own] if own in tables else {}))


def fleet_of(table: FleetTable) -> tuple[Vehicle, ...]:
    def each(value: Any, key: str) -> tuple[Any, ...]:
        if not isinstance(value, tuple):
            return (value,) * table.count
        if len(value) != table.count:
            raise BadInput(f"fleet.{key} lists {len(value)} values for {table.count} vehicles; give one, or one each")
        return value

    names = (f"uav{number}" for number in range(1, table.count + 1))
    return tuple(map(Vehicle, names, each(table.motion, "motion"), each(table.endurance_ticks, "endurance_ticks")))
