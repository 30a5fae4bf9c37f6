"""The jobs that a hunt gives its workers, and what counts as a failure."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from swarmrig.api.faults import Fault, FaultKind
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import State
from swarmrig.scenario.fault_table import FaultTable
from swarmrig.scenario.setup import Setup
from swarmrig.study.hunting.fairness import Baseline, Fairness
from swarmrig.study.hunting.schedules import draw_schedule
from swarmrig.study.requirement import Requirement
from swarmrig.study.trial import Row, Trial, brief
from swarmrig.study.worker_job import fly_setup, prepare_afresh


class Failure(NamedTuple):
    """How a run failed."""

    kind: str
    """Two runs fail in the same way if this is equal."""
    detail: str


class DrawOptions(NamedTuple):
    """How a hunt draws its schedules of faults."""

    baseline: Baseline
    kinds: Sequence[FaultKind]
    most_faults: int


def failure_of(row: Row, requirement: Requirement) -> Failure | None:
    if row["outcome"] == "error":
        problem = brief(row["error"]).partition(": ")[2].removeprefix("its code raised ")
        return Failure("error: " + re.sub(r"\d+", "", re.split(r":| is | returned ", problem)[0]), row["error"])
    if flaw := row.get("flaw"):
        return Failure(flaw.partition(" (")[0], flaw)
    if row["refused_moves"]:
        return Failure("illegal move", f"the sim refused illegal moves (refused_moves = {row['refused_moves']})")
    if row["outcome"] != "complete":
        areas = ", with {areas_visited} of {areas_total} areas visited and {areas_reported} reported"
        progress = areas.format_map(row) if row.get("areas_total") and "areas_reported" in row else ""
        progress += f" (vehicles lost: {row['vehicles_lost']})" if row.get("vehicles_lost") else ""
        return Failure(row["outcome"], f"{row['outcome']} after {row['ticks']} ticks{progress}")
    for clause in requirement.clauses:
        if clause.is_broken_by(row):
            return Failure(clause.text, f"{clause.name} = {row[clause.name]:g}, which breaks {clause.text}")
    return None


class Drawn(NamedTuple):
    """What a case's seed drew. It names no file, so it means the same on any machine."""

    areas: Any
    no_fly: Any
    starts: Sequence[State]
    faults: tuple[FaultTable, ...]
    max_ticks: int

    def written_into(self, trial: Trial) -> Trial:
        """The user's own keys, with each cell, start and fault listed, so that any one can be taken out."""
        scenario = trial.scenario
        is_random = not isinstance(scenario.world.areas, tuple) or isinstance(scenario.world.no_fly, int)
        from_elsewhere = scenario.world.map or (scenario.site and not is_random)
        world = {"areas": self.areas} | ({} if from_elsewhere else {"no_fly": self.no_fly})
        return trial.changed(
            world=scenario.world.model_copy(update=world),
            fleet=scenario.fleet.with_starts(self.starts),
            faults=self.faults,
            max_ticks=self.max_ticks,
        )


def draw_case(trial: Trial, options: DrawOptions | None) -> Drawn:
    """Without `options`, it has only the scenario's own faults."""
    setup = _drawn(prepare_afresh(trial), options)
    scenario, world = setup.scenario, setup.scenario.world
    return Drawn(world.areas, world.no_fly, list(setup.starts.values()), scenario.faults, scenario.max_ticks)


def own_faults(trial: Trial) -> Sequence[Fault]:
    return prepare_afresh(trial).faults


def fly_case(case: tuple[Trial, DrawOptions]) -> tuple[Sequence[Fault], Row]:
    """The faults that were added to the scenario's own, and how the run went."""
    trial, options = case
    calm = prepare_afresh(trial)
    setup = _drawn(calm, options)
    return [fault for fault in setup.faults if fault not in calm.faults], fly_setup(setup, trial.agent)


def fly_if_fair(candidate: tuple[Trial, Baseline]) -> Row | None:
    """None for a scenario that cannot be flown, or in which the mission is no longer sure to be possible."""
    trial, baseline = candidate
    try:
        setup = prepare_afresh(trial)
        fairness = Fairness(setup, baseline)
        if (setup.faults and not fairness.allows(setup.faults)) or _lacks_herald(fairness):
            return None
        return fly_setup(setup, trial.agent)
    except BadInput:
        return None


def _lacks_herald(fairness: Fairness) -> bool:
    added = set(fairness.setup.faults).difference(fairness.baseline.own_faults)
    return any(fault.cell for fault in added) and not fairness.can_announce


def _drawn(setup: Setup, options: DrawOptions | None) -> Setup:
    if options is None:
        return setup
    fairness = Fairness(setup, options.baseline._replace(own_faults=setup.faults))
    faults = draw_schedule(fairness, options.kinds, options.most_faults)
    changes = {"faults": tuple(map(FaultTable.of, faults))}
    deadline = {"max_ticks": fairness.deadline(faults)} if len(faults) > len(setup.faults) else {}
    return setup.changed(**changes, **deadline)
