"""From a scenario as it was written to one with nothing left to chance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmrig.core.errors import BadInput, suggest
from swarmrig.core.faults import Fault
from swarmrig.core.mission import GROUND
from swarmrig.core.strategies import STRATEGIES, agent_file
from swarmrig.core.streams import stream
from swarmrig.formats.fault_table import FaultTable
from swarmrig.formats.formation import FormationTable
from swarmrig.formats.layout import Layout, check_on_grid, lay_out
from swarmrig.formats.scenario import SCENARIO_FORMAT, Scenario
from swarmrig.formats.setup import Setup, fleet_of
from swarmrig.formats.weights import inline_weights


def prepare(scenario: Scenario) -> Setup:
    """Draw what the scenario leaves to its seed, and refuse it if it cannot be flown."""
    try:
        return Setup(_resolved(scenario))
    except BadInput as error:
        raise BadInput(f"{scenario.source}: {error}") from None


def _resolved(scenario: Scenario) -> Scenario:
    fleet = fleet_of(scenario.fleet)
    names = [vehicle.name for vehicle in fleet]
    for name in scenario.fleet.external:
        if name not in names:
            raise BadInput(f"fleet.external: {name} is no vehicle; {suggest(name, names)}")
    _check_files(scenario)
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
        "fleet": _spelt_out(scenario.fleet, {"vehicles": starts}),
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


def _check_files(scenario: Scenario) -> None:
    named = [("strategy", agent_file(scenario.strategy)), ("ground.agent", agent_file(scenario.ground.agent or ""))]
    for key, path in (*named, *(("include", Path(text)) for text in scenario.include)):
        if path and not path.exists():
            raise BadInput(f"{key}: there is no file {path}")


def _drawn_faults(scenario: Scenario, nodes: Sequence[str], layout: Layout) -> list[Fault]:
    faults, so_far, areas = [], Counter[str](), set(layout.areas)
    areas_to_come = {table.cell for table in scenario.faults}
    drawing = any(table.kind == "new_area" and not table.cell for table in scenario.faults)
    spare = [cell for cell in layout.spare_cells() if cell not in areas_to_come] if drawing else []
    for number, table in enumerate(scenario.faults, 1):
        key = f"faults[{number}]"
        so_far[table.kind] += 1
        try:
            fault = table.drawn(stream(scenario.seed, "fault", table.kind, so_far[table.kind]), nodes, spare)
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
        faults.append(fault)
    return faults
