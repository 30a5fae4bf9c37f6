"""Plan a mission: from names and cells to a task for a planner, and from its answer to a plan."""

from collections.abc import Iterable, Mapping

import numpy as np

from swarmrig.core.airspace import Airspace
from swarmrig.core.compiled import accelerate
from swarmrig.core.errors import BadInput, suggest
from swarmrig.core.grid import HEADINGS, Cell, State
from swarmrig.core.mission import Mission, Vehicle
from swarmrig.groundstation.limits import check_size
from swarmrig.groundstation.planner import task as reasons
from swarmrig.groundstation.planner.effort import Effort, Progress
from swarmrig.groundstation.planner.kernels.units import CELL, GUESS, MOVES, TOO_LONG, in_cells
from swarmrig.groundstation.planner.legs import MapTable
from swarmrig.groundstation.planner.macs import solve
from swarmrig.groundstation.planner.problem import Problem
from swarmrig.groundstation.planner.result import Plan
from swarmrig.groundstation.planner.ruler import Ruler
from swarmrig.groundstation.planner.task import Answer, Flyer, Task
from swarmrig.groundstation.planner.thesis import ThesisSettings, by_thesis

PLANNERS = ("macs", "macs-thesis")
_MEAN_MOVE = 1.2 * CELL  # halfway between a straight move and a diagonal one


def plan(
    mission: Mission,
    starts: Mapping[str, State],
    *,
    areas: Iterable[Cell] | None = None,
    airspace: Airspace | None = None,
    batteries: Mapping[str, int] | None = None,
    homes: Mapping[str, Cell] | None = None,
    previous: Plan | None = None,
    planner: str | ThesisSettings = "macs",
    seconds: float | None = None,
    iterations: int | None = None,
    seed: int = 1,
    progress: Progress | None = None,
) -> Plan:
    """Routes for the vehicles named in `starts`.

    `areas` and `airspace` default to the mission's, `batteries` (moves left) to the fleet's endurance, and `homes`,
    which count only if the mission has `return_home`, to the starts. The routes of a `previous` plan are kept unless
    there is something to gain. With neither `seconds` nor `iterations`, the search is short enough for use in flight
    and takes one thread. Without `seconds`, the same arguments always give the same plan.
    """
    effort = Effort(seconds, iterations, progress)
    if not isinstance(planner, ThesisSettings) and planner not in PLANNERS:
        raise BadInput(f"{planner} is no planner; {suggest(str(planner), PLANNERS)}")
    airspace = airspace or mission.airspace
    wanted = dict.fromkeys(mission.areas if areas is None else areas)
    fleet = _flyers(mission, starts, batteries or {}, homes or {})
    routes: dict[str, tuple[State, ...]] = dict.fromkeys((flyer.name for flyer in fleet), ())
    for flyer in fleet:
        if flyer.start.cell in wanted:
            del wanted[flyer.start.cell]
            routes[flyer.name] = (flyer.start,)
    ruler = Ruler(airspace)
    flyers = [flyer for flyer in fleet if _can_fly(flyer, airspace, ruler)]
    task = Task(airspace, sorted(area for area in wanted if area in airspace), flyers)
    left = {area: reasons.UNREACHABLE for area in wanted if area not in airspace}

    if not flyers:
        answer = Answer([], [], dict.fromkeys(range(len(task.areas)), reasons.NO_VEHICLE))
    elif planner == "macs":
        answer = _by_macs(mission, task, ruler, effort, seed, previous)
    else:
        answer = by_thesis(task, ruler, effort, seed, ThesisSettings() if isinstance(planner, str) else planner)
    for flyer, route in zip(flyers, answer.routes, strict=True):
        routes[flyer.name] += tuple(State(task.areas[area], HEADINGS[heading]) for area, heading in route)
    able = {flyer.name for flyer in flyers}
    return Plan(
        routes=routes,
        distance=sum(map(in_cells, answer.totals), 0.0),
        makespan=max((total & MOVES for total in answer.totals), default=0),
        left=dict(sorted((left | {task.areas[area]: why for area, why in answer.left.items()}).items())),
        stranded=tuple(name for name in routes if name not in able),
        seconds=effort.spent(),
        fleet=fleet,
        airspace=airspace,
    )


def _flyers(
    mission: Mission, starts: Mapping[str, State], batteries: Mapping[str, int], homes: Mapping[str, Cell]
) -> tuple[Flyer, ...]:
    names = mission.nodes[:-1]
    if unknown := sorted({*starts, *batteries, *homes}.difference(names)):
        raise BadInput(f"{unknown[0]} is no vehicle of this mission; {suggest(unknown[0], names)}")
    flyers = []
    for name, motion, endurance in mission.fleet:
        if name in starts:
            start, battery = State(*starts[name]), batteries.get(name, endurance)
            home = homes.get(name, start.cell) if mission.return_home else None
            flyers.append(Flyer(name, motion, start, MOVES if battery is None else min(max(battery, 0), MOVES), home))
    return tuple(flyers)


def _can_fly(flyer: Flyer, airspace: Airspace, ruler: Ruler) -> bool:
    if flyer.start.cell not in airspace or (flyer.home and flyer.home not in airspace):
        return False
    way_home = ruler.way_home(flyer.start, flyer.motion, flyer.home)
    return way_home < TOO_LONG and way_home & MOVES <= flyer.battery


def _by_macs(mission: Mission, task: Task, ruler: Ruler, effort: Effort, seed: int, previous: Plan | None) -> Answer:
    if not task.areas:
        totals = [ruler.way_home(flyer.start, flyer.motion, flyer.home) for flyer in task.flyers]
        return Answer([[] for _ in task.flyers], totals, {})
    known = tuple(sorted({*task.areas, *(area for area in mission.areas if area in task.airspace)}))
    check_size(len(known), len(task.flyers))
    table = MapTable(task, ruler, known, effort)
    batteries = np.array([flyer.battery for flyer in task.flyers], np.int64)
    problem = Problem(
        table, table.kinds, table.turns, batteries, MOVES, _MEAN_MOVE, GUESS, mission.objective == "makespan"
    )
    waiting = {area: number for number, area in enumerate(task.areas)}
    old_routes = previous.routes if previous else {}
    before = [
        [waiting.pop(stop.cell) for stop in old_routes.get(flyer.name, ()) if stop.cell in waiting]
        for flyer in task.flyers
    ]
    solution = solve(problem, effort, seed, before)
    return Answer(solution.routes, solution.totals, {area: _why_left(problem, area) for area in solution.left})


def _why_left(problem: Problem, area: int) -> str:
    bases, vehicles = problem.table.pairs["base"], problem.areas + np.arange(problem.vehicles)
    there = bases[problem.kinds, vehicles, area]
    alone = there + bases[problem.kinds, area, vehicles]
    if there.min() >= TOO_LONG:
        return reasons.UNREACHABLE
    possible = alone < TOO_LONG
    if not possible.any() or problem.limits[possible].max() == MOVES:
        return reasons.NO_ROUTE
    return reasons.NO_BATTERY_LEFT if (possible & (alone & MOVES <= problem.limits)).any() else reasons.OUT_OF_RANGE


def warm_up(planner: str | None = None) -> None:
    """Compile or load the kernels of one planner, or of both."""
    accelerate()
    mission = Mission((4, 4), 3, "strict", ((1, 1), (3, 2)), frozenset(), (0, 0), (Vehicle("uav1", "fixed-wing"),))
    for name in [planner] if planner else PLANNERS:
        plan(mission, {"uav1": State((0, 0), "N")}, planner=name, iterations=1).paths  # noqa: B018
