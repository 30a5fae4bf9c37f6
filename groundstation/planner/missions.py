"""Plan a mission: from names and cells to a task for a planner, and from its answer to a plan."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

import numpy as np

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.errors import BadInput, suggest
from swarmrig.groundstation.limits import check_size
from swarmrig.groundstation.planner import task as reasons
from swarmrig.groundstation.planner.effort import Effort, Progress
from swarmrig.groundstation.planner.fleet import planned_fleet
from swarmrig.groundstation.planner.flight_legs import FlightTable
from swarmrig.groundstation.planner.kernels.units import CELL, GUESS, MOVES, TOO_LONG, in_cells
from swarmrig.groundstation.planner.leg_lengths import LegMeasurer
from swarmrig.groundstation.planner.legs import MapTable
from swarmrig.groundstation.planner.macs import solve
from swarmrig.groundstation.planner.matrix import plan_matrix
from swarmrig.groundstation.planner.problem import Problem
from swarmrig.groundstation.planner.result import Plan
from swarmrig.groundstation.planner.task import PlannedVehicle, Task, TaskSolution
from swarmrig.groundstation.planner.thesis import ThesisSettings, by_thesis
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.compiled import accelerate
from swarmrig.navigation.grid import HEADINGS, Cell, State
from swarmrig.navigation.jit import announce_compiling, compiling_beside

PLANNERS = ("macs", "macs-thesis")
_MEAN_MOVE = 1.2 * CELL  # halfway between a straight move and a diagonal one


def plan(
    mission: Mission,
    starts: Mapping[str, State],
    *,
    areas: Iterable[Cell] | None = None,
    airspace: Airspace | None = None,
    batteries: Mapping[str, int] | None = None,
    energies_wh: Mapping[str, float] | None = None,
    aloft: Collection[str] = (),
    tick_s: float = 1.0,
    homes: Mapping[str, Cell] | None = None,
    previous: Plan | None = None,
    planner: str | ThesisSettings = "macs",
    seconds: float | None = None,
    iterations: int | None = None,
    seed: int = 1,
    progress: Progress | None = None,
) -> Plan:
    """Routes for the vehicles named in `starts`.

    `areas` and `airspace` default to the mission's, `batteries` (ticks left) to the fleet's endurance, and `homes`,
    which count only if the mission has `return_home`, to the starts. A real airframe takes off with a full battery,
    unless `aloft` names it and `energies_wh` says what it has left. The routes of a `previous` plan are kept unless
    there is something to gain. With neither `seconds` nor `iterations`, the search is short enough for use in flight
    and takes one thread. Without `seconds`, the same arguments always give the same plan.
    """
    effort = Effort(seconds, iterations, progress)
    if not isinstance(planner, ThesisSettings) and planner not in PLANNERS:
        raise BadInput(f"{planner} is no planner; {suggest(str(planner), PLANNERS)}")
    airspace = airspace or mission.airspace
    wanted = dict.fromkeys(mission.areas if areas is None else areas)
    fleet = planned_fleet(mission, starts, batteries or {}, energies_wh or {}, aloft, homes or {}, tick_s)
    routes: dict[str, tuple[State, ...]] = dict.fromkeys((vehicle.name for vehicle in fleet), ())
    for vehicle in fleet:
        if vehicle.start.cell in wanted:
            del wanted[vehicle.start.cell]
            routes[vehicle.name] = (vehicle.start,)
    measurer = LegMeasurer(airspace)
    vehicles = [vehicle for vehicle in fleet if _can_fly(vehicle, airspace, measurer)]
    task = Task(airspace, sorted(area for area in wanted if area in airspace), vehicles)
    left = {area: reasons.UNREACHABLE for area in wanted if area not in airspace}

    if not vehicles:
        answer = TaskSolution([], [], dict.fromkeys(range(len(task.areas)), reasons.NO_VEHICLE))
    elif planner == "macs":
        answer = _by_macs(mission, task, measurer, effort, seed, previous)
    else:
        answer = by_thesis(task, measurer, effort, seed, ThesisSettings() if isinstance(planner, str) else planner)
    for vehicle, route in zip(vehicles, answer.routes, strict=True):
        routes[vehicle.name] += tuple(State(task.areas[area], HEADINGS[heading]) for area, heading in route)
    able = {vehicle.name for vehicle in vehicles}
    return Plan(
        routes=routes,
        distance=sum(map(in_cells, answer.totals), 0.0),
        makespan=max((total & MOVES for total in answer.totals), default=0),
        left=dict(sorted((left | {task.areas[area]: why for area, why in answer.left.items()}).items())),
        stranded=tuple(name for name in routes if name not in able),
        seconds=effort.spent(),
        fleet=fleet,
        airspace=airspace,
        mission=mission,
    )


def _can_fly(vehicle: PlannedVehicle, airspace: Airspace, measurer: LegMeasurer) -> bool:
    if vehicle.start.cell not in airspace or (vehicle.home and vehicle.home not in airspace):
        return False
    way_home = measurer.way_home(vehicle.start, vehicle.motion, vehicle.home)
    return way_home < TOO_LONG and way_home & MOVES <= vehicle.battery


def _by_macs(
    mission: Mission, task: Task, measurer: LegMeasurer, effort: Effort, seed: int, previous: Plan | None
) -> TaskSolution:
    if not task.areas:
        totals = [measurer.way_home(vehicle.start, vehicle.motion, vehicle.home) for vehicle in task.vehicles]
        return TaskSolution([[] for _ in task.vehicles], totals, {})
    known = tuple(sorted({*task.areas, *(area for area in mission.areas if area in task.airspace)}))
    check_size(len(known), len(task.vehicles))
    table = MapTable(task, measurer, known, effort)
    if all(vehicle.airframe for vehicle in task.vehicles):
        problem = FlightTable(table, task, mission).problem()
    else:
        batteries, for_time = np.array([v.battery for v in task.vehicles], np.int64), mission.objective == "makespan"
        problem = Problem(table, table.kinds, table.turns, batteries, MOVES, MOVES, _MEAN_MOVE, GUESS, for_time)
    waiting = {area: number for number, area in enumerate(task.areas)}
    old_routes = previous.routes if previous else {}
    before = [
        [waiting.pop(stop.cell) for stop in old_routes.get(vehicle.name, ()) if stop.cell in waiting]
        for vehicle in task.vehicles
    ]
    solution = solve(problem, effort, seed, before)
    totals = [table.total(vehicle, route) for vehicle, route in enumerate(solution.routes)]
    return TaskSolution(solution.routes, totals, {area: _why_left(problem, area) for area in solution.left})


def _why_left(problem: Problem, area: int) -> str:
    bases, vehicles = problem.table.pairs["base"], problem.areas + np.arange(problem.vehicles)
    there = bases[problem.kinds, vehicles, area]
    alone = there + bases[problem.kinds, area, vehicles]
    if there.min() >= TOO_LONG:
        return reasons.UNREACHABLE
    possible = alone < TOO_LONG
    if not possible.any() or problem.limits[possible].max() >= (TOO_LONG - 1) & problem.limit_mask:
        return reasons.NO_ROUTE
    affordable = possible & (alone & problem.limit_mask <= problem.limits)
    return reasons.NO_BATTERY_LEFT if affordable.any() else reasons.OUT_OF_RANGE


def _measure_legs() -> None:
    measurer = LegMeasurer(Airspace((4, 4), 3, "strict", frozenset()))
    measurer.way_home(State((0, 0), "N"), "rotor", (1, 1))
    measurer.way_home(State((0, 0), "N"), "fixed-wing", (1, 1))


@cache
def warm_up(planner: str | None = None) -> None:
    """Compile or load the kernels of one planner, or of both."""
    accelerate()
    mission = Mission((4, 4), 3, "strict", ((1, 1), (3, 2)), frozenset(), (0, 0), (Vehicle("uav1", "fixed-wing"),))
    with announce_compiling("the planner"):
        if planner != "macs-thesis":
            with compiling_beside(_measure_legs):
                plan_matrix([[0, 1], [1, 0]], iterations=1)
        for name in [planner] if planner else PLANNERS:
            plan(mission, {"uav1": State((0, 0), "N")}, planner=name, iterations=1).paths  # noqa: B018
