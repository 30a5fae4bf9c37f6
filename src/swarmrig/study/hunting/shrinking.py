"""From a case that fails to the smallest that fails in the same way.

Each pass proposes simpler scenarios, and the first that still fails is kept. The passes are repeated until none of
them finds one, so in the end no single fault, vehicle, area or no-fly cell can be taken out.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from swarmrig.api.mission import GROUND, vehicle_name
from swarmrig.errors import BadInput
from swarmrig.scenario.fleet import FleetTable
from swarmrig.scenario.loading import load_scenario
from swarmrig.study.hunting.cases import Failure, failure_of, fly_if_fair
from swarmrig.study.hunting.fairness import Baseline
from swarmrig.study.requirement import Requirement
from swarmrig.study.trial import Row, Trial, row_from
from swarmrig.study.workers import Workers, in_order

Keys = dict[str, Any]
Item = TypeVar("Item")


class Shrinker:
    """Looks for the smallest scenario that fails in the same way."""

    def __init__(self, workers: Workers, baseline: Baseline, requirement: Requirement, seconds: float) -> None:
        self._workers, self._baseline, self._requirement = workers, baseline, requirement
        self._deadline = time.monotonic() + seconds
        self._tried: set[int] = set()
        self._calm_failures: dict[int, bool] = {}
        self.is_cut_short = False

    def shrink(self, trial: Trial, failure: Failure, tried: Callable[[int], None]) -> Iterator[tuple[Trial, Row]]:
        """Each case that is smaller than the last."""
        passes = (_fewer_faults, _plainer_radio, _fewer_cells, _fewer_vehicles, _milder_faults)
        before = None
        while trial is not before:
            before = trial
            for simpler in passes:
                while smaller := self._first_to_fail(self._candidates(trial, simpler), failure.kind):
                    trial, row = smaller
                    yield trial, row
                    tried(len(self._tried))

    def _candidates(self, trial: Trial, simpler: Callable[[Keys], Iterator[Keys]]) -> Iterator[tuple[Trial, Baseline]]:
        for overrides in simpler(trial.scenario.to_plain()):
            if time.monotonic() > self._deadline:
                self.is_cut_short = True
                return
            try:
                candidate = trial._replace(scenario=load_scenario(trial.scenario, overrides))
            except BadInput:
                continue
            if _identity(candidate) not in self._tried:
                yield candidate, self._baseline

    def _first_to_fail(self, candidates: Iterator[tuple[Trial, Baseline]], kind: str) -> tuple[Trial, Row] | None:
        """A case with faults must need them. Otherwise a fleet cut down too far could pass for the flaw."""
        for (trial, _), job in in_order(self._workers, fly_if_fair, candidates, self._workers.width):
            self._tried.add(_identity(trial))
            row = row_from(job)
            if row and self._kind(row) == kind and not (trial.scenario.faults and self._fails_anyway(trial)):
                return trial, row
        return None

    def _fails_anyway(self, trial: Trial) -> bool:
        calm = trial.changed(faults=())
        if (identity := _identity(calm)) not in self._calm_failures:
            row = row_from(self._workers.submit(fly_if_fair, (calm, self._baseline)))
            self._calm_failures[identity] = not row or self._kind(row) is not None
        return self._calm_failures[identity]

    def _kind(self, row: Row) -> str | None:
        failure = failure_of(row, self._requirement)
        return failure.kind if failure else None


def _identity(trial: Trial) -> int:
    return hash(repr(trial.scenario.to_plain()))


def _without_some(items: Sequence[Item]) -> Iterator[list[Item]]:
    """All of them taken out, then each half, each quarter, and so on down to each single one."""
    size = len(items)
    while size:
        yield from ([*items[:start], *items[start + size :]] for start in range(0, len(items), size))
        size = (size + 1) // 2 if size > 1 else 0


def _fewer_faults(keys: Keys) -> Iterator[Keys]:
    return ({"faults": rest} for rest in _without_some(keys["faults"]))


def _plainer_radio(keys: Keys) -> Iterator[Keys]:
    """A perfect radio leaves nothing to chance, so the case survives the removal of other things."""
    perfect = {"range_m": float("inf"), "loss": 0.0}
    frames = {name: value for name, value in keys.get("radio", {}).items() if name in ("mtu_bytes", "frames_per_tick")}
    if "profile" not in keys.get("radio", {}):
        yield {"radio": frames | perfect}
    yield from ({f"radio.{name}": value} for name, value in perfect.items())


def _fewer_cells(keys: Keys) -> Iterator[Keys]:
    world = keys["world"]
    yield from ({"world.no_fly": rest} for rest in _without_some(world.get("no_fly", ())))
    yield from ({"world.areas": rest} for rest in _without_some(world["areas"]) if rest)


def _fewer_vehicles(keys: Keys) -> Iterator[Keys]:
    """Those after a vehicle that is taken out move up a name, in the faults too."""
    fleet, struck = FleetTable(**keys["fleet"]), {fault.get("node") for fault in keys["faults"]}
    for kept in _without_some(range(fleet.count)):
        names = {GROUND: GROUND} | {vehicle_name(old): vehicle_name(new) for new, old in enumerate(kept)}
        if kept and struck <= {None, *names}:
            yield {"fleet": fleet.keeping(kept), "faults": [_renamed(fault, names) for fault in keys["faults"]]}


def _renamed(fault: Keys, names: dict[str, str]) -> Keys:
    node = {"node": names[fault["node"]]} if "node" in fault else {}
    nodes = {"nodes": [names[name] for name in fault["nodes"] if name in names]} if "nodes" in fault else {}
    return fault | node | nodes


def _milder_faults(keys: Keys) -> Iterator[Keys]:
    for number, fault in enumerate(keys["faults"], 1):
        yield from ({f"faults.{number}": fault | change} for change in _milder(fault))


def _milder(fault: Keys) -> Iterator[Keys]:
    at, until = fault["at"], fault.get("until")
    if until:
        for ticks in _steps(until - at - 1):
            yield from ({"until": until - ticks}, {"at": at + ticks})
    for ticks in _steps(at - 1):
        yield {"at": at - ticks} | ({"until": until - ticks} if until else {})
    for key in ("cells", "nodes"):
        yield from ({key: rest} for rest in _without_some(fault.get(key, ())) if rest)


def _steps(most: int) -> Iterator[int]:
    """The whole way, half of it, a quarter, and so on."""
    return (most >> halvings for halvings in range(most.bit_length()))
