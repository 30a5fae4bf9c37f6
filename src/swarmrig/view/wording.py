"""Faults, events and runs in words."""

import math

from swarmrig.api.agent import Decision
from swarmrig.api.faults import Fault
from swarmrig.api.mission import GROUND
from swarmrig.api.registry import SILENT
from swarmrig.api.user_code import class_name
from swarmrig.api.world import Event
from swarmrig.navigation.grid import Heading
from swarmrig.scenario.setup import Setup, group_strategies
from swarmrig.wording import counted

ALARMING = frozenset(["fault", "repeat_visit", "collision", "near_miss", "battery_flat", "crashed"])
"""The kinds of event that are shown as warnings."""

_VERBS = {
    "killed": "was killed",
    "battery_flat": "ran out of battery",
    "frozen": "froze",
    "new_area": "new area at",
    "new_no_fly": "new no-fly cell at",
}


def fault_words(fault: Fault) -> str:
    subject = fault.node or ", ".join(fault.nodes)
    parts = [
        fault.loss is not None and f"loss {100 * fault.loss:.10g}%",
        fault.range_m is not None
        and ("range unlimited" if math.isinf(fault.range_m) else f"range {fault.range_m:.10g} m"),
        fault.probability is not None and f"{100 * fault.probability:.10g}% of frames",
        fault.speed_mps is not None and f"{fault.speed_mps:g} m/s",
        fault.from_deg is not None and f"from {fault.from_deg:g}°",
        fault.gust_mps is not None and f"gusts {fault.gust_mps:g} m/s",
        fault.power_dbm is not None and f"of {fault.power_dbm:g} dBm",
        fault.position_m and "at {:g} m east, {:g} m north".format(*fault.position_m),
        fault.offset and f"by {fault.offset}",
        fault.region and f"from {fault.region[:2]} to {fault.region[2:]}",
        fault.cell and f"at {fault.cell}",
        fault.cells and counted(len(fault.cells), "cell"),
    ]
    kind = "broker down" if fault.kind == "broker" else fault.kind.replace("_", " ")
    return " ".join(str(part) for part in (kind, subject, *parts) if part)


def fault_remark(fault: Fault, setup: Setup) -> str:
    """What a user might not expect of a fault, to follow its words."""
    is_unheard = fault.kind == "new_area" and setup.agent_reference(GROUND) == SILENT
    return "; no agent will hear of it, as only the ground station is told and this one is silent" * is_unheard


def event_words(event: Event, fault: Fault | None, setup: Setup) -> str:
    if fault:
        return ("over: " if event.kind == "fault_over" else "") + fault_words(fault) + fault_remark(fault, setup)
    if event.words:
        return event.words
    verb = _VERBS.get(event.kind, event.kind.replace("_", " "))
    return " ".join(str(part) for part in (event.node, verb, event.cell) if part)


def command_words(move: Heading | None, rest: Decision | None) -> str:
    if rest and rest.path_m:
        return f"fly a path of {counted(len(rest.path_m), 'point')}"
    if rest and rest.velocity_mps:
        return f"fly at {math.hypot(*rest.velocity_mps):.1f} m/s"
    return f"move {move}" if move else "hold"


def strategy_name(setup: Setup) -> str:
    return " + ".join(dict.fromkeys(map(class_name, group_strategies(setup.scenario))))


def run_words(setup: Setup) -> str:
    mission = setup.mission
    areas = [counted(len(mission.areas), "area")] * bool(mission.areas)
    size = "{} by {} cells".format(*mission.size)
    return " · ".join([counted(len(mission.fleet), "vehicle"), *areas, size, f"seed {setup.scenario.seed}"])
