"""Plan a mission."""

import math
import time
from collections.abc import Callable, Iterable, Mapping

from swarmrig.core.airspace import Airspace
from swarmrig.core.compiled import accelerate
from swarmrig.core.grid import Cell, State
from swarmrig.core.mission import Mission
from swarmrig.core.navigator import navigator_for
from swarmrig.groundstation.planner.result import Plan


def plan(
    mission: Mission,
    starts: Mapping[str, State],
    *,
    areas: Iterable[Cell] | None = None,
    airspace: Airspace | None = None,
    batteries: Mapping[str, int] | None = None,
    homes: Mapping[str, Cell] | None = None,
    previous: Plan | None = None,
    planner: str = "macs",
    seconds: float | None = None,
    iterations: int | None = None,
    seed: int = 1,
    progress: Callable[[float, float], None] | None = None,
) -> Plan:
    """Routes for the vehicles named in `starts`: the shortest leg from any route's end is added, again and again."""
    began = time.perf_counter()
    airspace = airspace or mission.airspace
    motions = {vehicle.name: vehicle.motion for vehicle in mission.fleet if vehicle.name in starts}
    homes = {name: (homes or {}).get(name, starts[name].cell) for name in motions if mission.return_home}
    navigators = {name: navigator_for(airspace, motion) for name, motion in motions.items()}
    ends, moves, distance = dict(starts), dict.fromkeys(motions, 0), 0.0
    routes: dict[str, tuple[State, ...]] = dict.fromkeys(motions, ())
    waiting = set(mission.areas if areas is None else areas)
    while waiting and motions:
        length, name, area = min(
            (navigator.distance(ends[name], area), name, area)
            for name, navigator in navigators.items()
            for area in waiting
        )
        if length == math.inf:
            break
        path = navigators[name].path(ends[name], area)
        ends[name] = path[-1] if path else ends[name]
        routes[name] += (ends[name],)
        moves[name] += len(path)
        distance += length
        waiting.remove(area)
    left = dict.fromkeys(sorted(waiting), "no vehicle can reach it")
    spent = time.perf_counter() - began
    return Plan(routes, distance, max(moves.values(), default=0), left, spent, dict(starts), homes, motions, airspace)


def warm_up() -> None:
    """Compile or load every kernel."""
    accelerate()
