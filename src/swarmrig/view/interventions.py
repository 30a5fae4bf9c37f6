"""A user's request for a fault in a live run, and the answer that the page shows."""

import math
from dataclasses import replace
from random import Random
from typing import Any

from swarmrig.api.faults import Fault
from swarmrig.errors import BadInput
from swarmrig.files.toml_reading import validated
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.sim.simulation import Simulation
from swarmrig.view.scenes import usable_m
from swarmrig.view.wording import fault_remark, fault_words

_LIVE_KINDS = ("kill", "restart", "new_area", "degrade")


class Interventions:
    """Adds the page's faults to a run, each for the next tick."""

    def __init__(self) -> None:
        self._notices = 0
        self._pending: list[Fault] = []

    def add(self, keys: dict[str, Any], simulation: Simulation) -> dict[str, Any]:
        """Returns the page's new state: a notice, and the faults that wait for the next tick."""
        try:
            fault = _fault(keys, simulation)
            simulation.add_faults(parts := _parts(fault))
            self._pending = [each for each in self._pending if each.at == fault.at] + parts
            words, refused = f"Tick {fault.at}: {fault_words(fault)}{_remark(fault, simulation)}", False
        except BadInput as error:
            words, refused = str(error).removeprefix(f"{keys.get('kind')}: "), True
        self._notices += 1
        notice = {"number": self._notices, "words": words, "refused": refused}
        return {"notice": notice, "pending": [_pending(fault, simulation) for fault in self._pending]}


def _fault(keys: dict[str, Any], simulation: Simulation) -> Fault:
    if keys.get("range_m", 0) is None:  # JSON has no infinity
        keys = keys | {"range_m": math.inf}
    table = validated(FaultTable, keys | {"at": simulation.tick + 1}, lambda _: str(keys.get("kind")))
    if table.kind not in _LIVE_KINDS:
        raise BadInput(f"{table.kind} cannot be added in flight; accepted: {', '.join(_LIVE_KINDS)}")
    reach_m = usable_m(simulation.setup, math.inf, with_ground=False)
    if reach_m is not None and reach_m < (table.range_m or 0) < math.inf:
        raise BadInput(
            f"this radio's signal gives out at {reach_m:g} m between vehicles, and a range can only shorten that; "
            "leave the range empty to lift a limit"
        )
    return table.drawn(Random(), simulation.setup.mission.nodes)


def _parts(fault: Fault) -> list[Fault]:
    """A loss and a range go apart, so that each is over once it is replaced."""
    if fault.loss is None or fault.range_m is None:
        return [fault]
    return [replace(fault, range_m=None), replace(fault, loss=None)]


def _remark(fault: Fault, simulation: Simulation) -> str:
    schedule, ground = simulation.schedule, len(simulation.setup.mission.fleet)
    if fault.cell and schedule.is_dead(ground, fault.at) and not schedule.is_due_back(ground, fault.at):
        return "; no agent will hear of it unless the ground station is restarted"
    return fault_remark(fault, simulation.setup)


def _pending(fault: Fault, simulation: Simulation) -> dict[str, Any]:
    document = {"at": fault.at, "kind": fault.kind, "node": fault.node, "cell": fault.cell, "words": fault_words(fault)}
    reach = {} if fault.loss is None else {"loss": fault.loss}
    limit = {} if fault.range_m is None else {"range_m": usable_m(simulation.setup, fault.range_m, with_ground=False)}
    return document | {"reach": {} if fault.node else reach | limit}
