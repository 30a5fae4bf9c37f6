"""From a scenario as it was written to one with nothing left to chance."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmrig.api.agent import Agent
from swarmrig.api.faults import Fault
from swarmrig.api.mission import GROUND
from swarmrig.api.registry import MISSIONS, STRATEGIES
from swarmrig.api.rules import MissionRules
from swarmrig.api.user_code import class_name, file_of
from swarmrig.api.watchdog import Watchdog
from swarmrig.errors import BadInput, blaming
from swarmrig.groundstation.limits import check_size
from swarmrig.scenario.airworthiness import check_airworthy
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.fleet import FleetTable
from swarmrig.scenario.layout import Layout, area_count, check_on_grid, lay_out
from swarmrig.scenario.migration import SCENARIO_FORMAT
from swarmrig.scenario.missions import MissionClass
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup, group_strategies, mission_of, starts_of
from swarmrig.scenario.strategies import (
    Declaration,
    ParameterReaders,
    combining_of,
    declaration,
    declarations,
    own_stations,
)
from swarmrig.scenario.weights import inline_weights
from swarmrig.streams import stream

_PLANNING_STATIONS = "swarmrig.groundstation.planning_station:"


def prepare(scenario: Scenario, vehicle: type[Agent] | None = None) -> Setup:
    """Draw what the scenario leaves to its seed, and refuse it if it cannot be flown.

    This runs the files of the mission and the strategies. `vehicle` is a class that stands in for the strategy.
    """
    with blaming(scenario.source), Watchdog():
        return _prepared(scenario, vehicle)


def stored_setup(scenario: Scenario) -> Setup:
    """For a resolved scenario that was stored without its profile. Only built-in rules can be asked for one."""
    if scenario.mission_key not in MISSIONS:
        raise BadInput(f"this file names the mission {scenario.mission_key}, which its format cannot hold")
    built_in = {name: declaration(name) for name in group_strategies(scenario) if name in STRATEGIES}
    return _with_rules(scenario, MissionClass(scenario), built_in)


def checked_settings(scenario: Scenario) -> tuple[Scenario, type[MissionRules]]:
    """With the mission's table checked and in its usual spelling. It runs the mission's file, and draws nothing."""
    with blaming(scenario.source), Watchdog():
        loaded = MissionClass(scenario)
    tables = dict.fromkeys(scenario.mission_tables, loaded.settings.model_dump(mode="json", exclude_unset=True))
    return scenario.model_copy(update={"mission_tables": tables}), loaded.kind


def _prepared(scenario: Scenario, vehicle: type[Agent] | None) -> Setup:
    _check_files(scenario)
    radio = scenario.radio.resolved(Path())
    radio.check_has_power_for([group.radio for group in scenario.fleet.groups], [each.kind for each in scenario.faults])
    loaded = MissionClass(scenario)
    if (adapted := loaded.adapted()) is not scenario:
        scenario, loaded = adapted, MissionClass(adapted)
    fleet = scenario.fleet.members(scenario.site)
    check_airworthy(scenario, fleet)
    flying = declarations(scenario, vehicle)
    readers = ParameterReaders(scenario, flying)
    readers.check()
    if unread := readers.unread():  # of a format 1 file; what is stored now must pass the check
        scenario = scenario.model_copy(update={"params": {k: v for k, v in scenario.params.items() if k not in unread}})
    _check_plannable(scenario, loaded.kind, flying)
    layout = lay_out(scenario, fleet, loaded.kind)
    airspace, nodes = layout.airspace, (*(vehicle.name for vehicle in fleet), GROUND)
    world = {
        "size": airspace.size,
        "margin": airspace.margin,
        "areas": layout.areas,
        "no_fly": tuple(sorted(airspace.no_fly)),
        "map": None,
        "terrain": layout.terrain,
        "terrain_unit": None,
    }
    learners = [class_name(name) for name, each in flying.items() if each.has_built_in_weights]
    changes = {
        "format": SCENARIO_FORMAT,
        "mission": scenario.mission_key,
        "world": _spelt_out(scenario.world, world),
        "fleet": _with_weights(scenario.fleet.resolved(layout.starts), bool(learners)),
        "ground": _spelt_out(scenario.ground, {"position": layout.ground}),
        "radio": radio,
        "params": inline_weights(scenario.params, learners) if learners else scenario.params,
        "faults": tuple(map(FaultTable.of, _drawn_faults(scenario, nodes, layout, loaded.kind))),
    }
    setup = _with_rules(_spelt_out(scenario, changes), loaded, flying)
    combining = combining_of([*flying.values(), *own_stations(scenario, flying)])
    return Setup(setup.scenario, setup.profile._replace(combining=combining))


def _with_rules(scenario: Scenario, loaded: MissionClass, flying: Mapping[str, Declaration]) -> Setup:
    guarded = loaded.build(mission_of(scenario, {}, loaded.kind.recharges), starts_of(scenario))
    profile, table = guarded.profile(), guarded.rules.settings.model_dump(mode="json", exclude_none=True)
    profile = profile._replace(stations={name: each.station for name, each in flying.items()})
    return Setup(scenario, profile).changed(mission_tables={scenario.mission_name: table} if table else {})


def _with_weights(fleet: FleetTable, has_learners: bool) -> FleetTable:
    if not (fleet.groups and has_learners):
        return fleet
    groups = (
        group.model_copy(update={"params": inline_weights(group.params)}) if group.params else group
        for group in fleet.groups
    )
    return fleet.model_copy(update={"groups": tuple(groups)})


def _spelt_out(table: Any, changes: Mapping[str, Any]) -> Any:
    """A copy in which defaults count as given, so that a stored scenario keeps its meaning if one of them changes."""
    return table.model_copy(update=dict(table) | dict(changes))


def _check_files(scenario: Scenario) -> None:
    named = ((key, file_of(reference)) for key, reference in scenario.references.items())
    for key, path in (*named, *(("include", Path(text)) for text in scenario.include)):
        if path and not path.exists():
            raise BadInput(f"{key}: there is no file {path}")


def _check_plannable(scenario: Scenario, rules: type[MissionRules], flying: Mapping[str, Declaration]) -> None:
    if any(each.station.startswith(_PLANNING_STATIONS) for each in flying.values()) and not scenario.ground.agent:
        areas = area_count(scenario, rules) + sum(fault.kind == "new_area" for fault in scenario.faults)
        try:
            check_size(areas, scenario.fleet.count, scenario.ground.planner)
        except BadInput as error:
            raise BadInput(f"world.areas: {error}, or a strategy that needs no plan, such as greedy") from None


def _drawn_faults(scenario: Scenario, nodes: Sequence[str], layout: Layout, rules: type[MissionRules]) -> list[Fault]:
    faults, so_far, areas = [], Counter[str](), set(layout.areas)
    areas_to_come = {table.cell for table in scenario.faults}
    drawing = any(table.kind == "new_area" and not table.cell for table in scenario.faults)
    spare = [cell for cell in layout.spare_cells() if cell not in areas_to_come] if drawing else []
    taken = defaultdict[str, set[str | None]](set)
    for table in scenario.faults:
        taken[table.kind].add(table.node)
    for number, table in enumerate(scenario.faults, 1):
        key = f"faults[{number}]"
        if table.kind == "new_area" and not rules.takes_new_areas:
            raise BadInput(f"{key}: new_area is for missions with areas, and a {scenario.mission_name} takes none")
        so_far[table.kind] += 1
        with blaming(key):
            rng = stream(scenario.seed, "fault", table.kind, so_far[table.kind])
            fault = table.drawn(rng, nodes, spare, taken[table.kind])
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
