"""From a scenario as it was written to one with nothing left to chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmrig.api.faults import Fault
from swarmrig.api.mission import GROUND
from swarmrig.api.strategies import STRATEGIES, agent_file
from swarmrig.errors import BadInput, suggest
from swarmrig.groundstation.limits import check_size
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.formation import FormationTable
from swarmrig.scenario.layout import Layout, area_count, check_on_grid, lay_out
from swarmrig.scenario.limits import MAX_TICKS
from swarmrig.scenario.schema import SCENARIO_FORMAT, Scenario
from swarmrig.scenario.setup import Setup, fleet_of
from swarmrig.scenario.weights import inline_weights
from swarmrig.streams import stream

_PLANNED_STRATEGIES = ("macs", "hybrid")


def prepare(scenario: Scenario) -> Setup:
    """Draw what the scenario leaves to its seed, and refuse it if it cannot be flown."""
    try:
        return Setup(_resolved(scenario))
    except BadInput as error:
        raise BadInput(f"{scenario.source}: {error}") from None


def _resolved(scenario: Scenario) -> Scenario:
    fleet = fleet_of(scenario.fleet)
    names = [vehicle.name for vehicle in fleet]
    _check_names(scenario.fleet.external, names, "fleet.external")
    if isinstance(endurance := scenario.fleet.endurance_ticks, dict):
        _check_names(endurance, names, "fleet.endurance_ticks")
        endurance = tuple(endurance.get(name, MAX_TICKS) for name in names)
    _check_files(scenario)
    _check_plannable(scenario)
    layout = lay_out(scenario, [vehicle.motion for vehicle in fleet])
    airspace = layout.airspace
    formation = scenario.formation or (FormationTable() if scenario.strategy == "formation" else None)
    world = {
        "size": airspace.size,
        "margin": airspace.margin,
        "areas": layout.areas,
        "no_fly": tuple(sorted(airspace.no_fly)),
        "map": None,
    }
    starts = tuple((*start.cell, start.heading) for start in layout.starts)
    changes = {
        "format": SCENARIO_FORMAT,
        "world": _spelt_out(scenario.world, world),
        "fleet": _spelt_out(scenario.fleet, {"vehicles": starts, "endurance_ticks": endurance}),
        "ground": _spelt_out(scenario.ground, {"position": layout.ground}),
        "radio": scenario.radio.resolved(Path()),
        "formation": formation and formation.resolved(airspace, layout.motions, layout.starts),
        "params": inline_weights(scenario.params) if scenario.strategy in STRATEGIES else scenario.params,
        "faults": tuple(map(FaultTable.of, _drawn_faults(scenario, (*names, GROUND), layout))),
    }
    return _spelt_out(scenario, changes)


def _spelt_out(table: Any, changes: Mapping[str, Any]) -> Any:
    """A copy in which defaults count as given, so that a stored scenario keeps its meaning if one of them changes."""
    return table.model_copy(update=dict(table) | dict(changes))


def _check_names(given: Iterable[str], names: Sequence[str], key: str) -> None:
    for name in given:
        if name not in names:
            raise BadInput(f"{key}: {name} is no vehicle; {suggest(name, names)}")


def _check_files(scenario: Scenario) -> None:
    named = [("strategy", agent_file(scenario.strategy)), ("ground.agent", agent_file(scenario.ground.agent or ""))]
    for key, path in (*named, *(("include", Path(text)) for text in scenario.include)):
        if path and not path.exists():
            raise BadInput(f"{key}: there is no file {path}")


def _check_plannable(scenario: Scenario) -> None:
    if scenario.strategy in _PLANNED_STRATEGIES and not scenario.ground.agent:
        areas = area_count(scenario) + sum(fault.kind == "new_area" for fault in scenario.faults)
        try:
            check_size(areas, scenario.fleet.count, scenario.ground.planner)
        except BadInput as error:
            raise BadInput(f"world.areas: {error}, or a strategy that needs no plan, such as greedy") from None


def _drawn_faults(scenario: Scenario, nodes: Sequence[str], layout: Layout) -> list[Fault]:
    faults, so_far, areas = [], Counter[str](), set(layout.areas)
    areas_to_come = {table.cell for table in scenario.faults}
    drawing = any(table.kind == "new_area" and not table.cell for table in scenario.faults)
    spare = [cell for cell in layout.spare_cells() if cell not in areas_to_come] if drawing else []
    taken = defaultdict[str, set[str | None]](set)
    for table in scenario.faults:
        taken[table.kind].add(table.node)
    for number, table in enumerate(scenario.faults, 1):
        key = f"faults[{number}]"
        if table.kind == "new_area" and scenario.strategy == "formation":
            raise BadInput(f"{key}: new_area is for surveys; a formation flies to formation.waypoints")
        so_far[table.kind] += 1
        try:
            rng = stream(scenario.seed, "fault", table.kind, so_far[table.kind])
            fault = table.drawn(rng, nodes, spare, taken[table.kind])
        except BadInput as error:
            raise BadInput(f"{key}: {error}") from None
        check_on_grid(fault.cells, layout.airspace.size, key, layout.airspace.margin)
        if fault.cell:
            layout.check_area(fault.cell, key)
            if fault.cell in areas:
                raise BadInput(f"{key}: {list(fault.cell)} is an area already")
            areas.add(fault.cell)
            if not table.cell:
                spare.remove(fault.cell)
        taken[fault.kind].add(fault.node)
        faults.append(fault)
    return faults
