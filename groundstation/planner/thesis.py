"""`macs-thesis`: the planner of Bergwerff's thesis (2016), as printed.

The thesis does not give the first level of pheromone, so it is Dorigo and Gambardella's: one over the number of areas
times the length of nearest-neighbour routes. Nor does it know batteries or homes, so its routes are cut to fit them.
"""

import math
from dataclasses import dataclass

import numpy as np

from swarmrig.errors import BadInput
from swarmrig.groundstation.limits import check_size
from swarmrig.groundstation.planner.effort import Effort
from swarmrig.groundstation.planner.kernels.in_turn import FAINTEST, take_turns
from swarmrig.groundstation.planner.kernels.units import CELL, MOVES, NO_WAY, TOO_LONG
from swarmrig.groundstation.planner.leg_lengths import Ints, LegMeasurer
from swarmrig.groundstation.planner.task import (
    NO_BATTERY_LEFT,
    NO_ROUTE,
    UNREACHABLE,
    PlannedVehicle,
    Task,
    TaskSolution,
)
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, Motion, State
from swarmrig.streams import derive


@dataclass(frozen=True)
class ThesisSettings:
    """The six parameters of the thesis's section 4.2, at the values that it found best."""

    iterations: int = 500
    ant_factor: float = 10
    """Ants in each colony, per area."""
    beta: float = 10
    rho: float = 0.01
    alpha: float = 0.05
    q0: float = 0.005

    def __post_init__(self) -> None:
        shares = {"rho": (0, 1), "alpha": (0, 1), "q0": (0, 1)}
        for name, (least, most) in {"iterations": (1, 1e9), "ant_factor": (0, 1e6), "beta": (0, 50), **shares}.items():
            if not least <= getattr(self, name) <= most:
                raise BadInput(f"macs-thesis: {name} is {getattr(self, name)}; accepted: {least} to {most:,.0f}")


def by_thesis(task: Task, measurer: LegMeasurer, effort: Effort, seed: int, settings: ThesisSettings) -> TaskSolution:
    areas, colonies = len(task.areas), len(task.vehicles)
    check_size(areas, colonies, "macs-thesis")
    motions = sorted({vehicle.motion for vehicle in task.vehicles})
    kinds = np.array([motions.index(vehicle.motion) for vehicle in task.vehicles], np.int64)
    values, arrivals = map(np.stack, zip(*(_graph(task, measurer, motion) for motion in motions), strict=True))
    routes: list[list[int]] = [[] for _ in task.vehicles]
    for colony, _, area in _search(values, arrivals, kinds, effort, seed, settings) if areas else []:
        routes[colony].append(area)

    answer = TaskSolution([], [], {})
    for number, (vehicle, kind, route) in enumerate(zip(task.vehicles, kinds, routes, strict=True)):
        state, stops, totals = 8 * (areas + number), [], [0]
        for area in route:
            stops.append((area, int(arrivals[kind, state, area])))
            totals.append(totals[-1] + int(values[kind, state, area]))
            state = 8 * area + stops[-1][1]
        while (
            total := totals.pop() + _way_home(task, measurer, vehicle, stops)
        ) & MOVES > vehicle.battery or total >= TOO_LONG:
            answer.left[stops.pop()[0]] = NO_BATTERY_LEFT if total < TOO_LONG else NO_ROUTE
        answer.routes.append(stops)
        answer.totals.append(total)
    for area in set(range(areas)).difference(*routes):
        answer.left[area] = UNREACHABLE if values[:, 8 * areas :, area].min() >= TOO_LONG else NO_ROUTE
    return answer


def _graph(task: Task, measurer: LegMeasurer, motion: Motion) -> tuple[Ints, Ints]:
    """Algorithm 4: the shortest leg from each site on each heading to each area, and the heading that it arrives on.

    A start's legs are listed under heading 0.
    """
    cells = [*task.areas, *(vehicle.start.cell for vehicle in task.vehicles)]
    places, count = np.array([task.airspace.index(cell) for cell in cells], np.int64), len(task.areas)
    values, arrivals = np.full((len(cells), 8, count), NO_WAY), np.zeros((len(cells), 8, count), np.int64)
    for site in range(len(cells)):
        vehicle, source = task.vehicles[site - count] if site >= count else None, places[site : site + 1]
        if vehicle and vehicle.motion != motion:
            continue
        if motion == "rotor":
            values[site] = measurer.direct(source, places[:count], count)
        else:
            heading = np.array([HEADING_NUMBER[vehicle.start.heading]]) if vehicle else None
            legs = measurer.outbound(source, heading, places[None, :count], np.array([math.inf]), np.zeros((1, count)))[
                0
            ]
            values[site], arrivals[site] = legs.min(axis=2).T, legs.argmin(axis=2).T
    return values.reshape(8 * len(cells), count), arrivals.reshape(8 * len(cells), count)


def _search(
    values: Ints, arrivals: Ints, kinds: Ints, effort: Effort, seed: int, settings: ThesisSettings
) -> list[list[int]]:
    colonies, areas = len(kinds), values.shape[2]
    lengths = np.maximum(values / CELL, 1.0)
    rows, padding = -(-areas // 8), -areas % 8
    trails = np.ones((colonies, areas + colonies, rows, 8))
    dice = np.array([int.from_bytes(derive(seed, "thesis"))], np.uint64).view([("state", "u8")])
    scratch, best = np.zeros((4, areas + colonies), np.uint32), np.zeros((3, areas), np.uint32)
    waiting, sums, record = np.zeros((rows, 8)), np.zeros(8 * rows), np.zeros(2)

    def iterate(nearness: np.ndarray, ants: int, *rates: float) -> None:
        rates = tuple(map(float, rates))
        take_turns(lengths, nearness, arrivals, kinds, trails, dice, ants, rates, scratch, waiting, sums, best, record)

    def nearness_at(beta: float) -> np.ndarray:
        nearness = np.where(values < TOO_LONG, np.maximum(lengths**-beta, FAINTEST), 0.0)
        return np.pad(nearness, [(0, 0), (0, 0), (0, padding)]).reshape(*values.shape[:2], rows, 8)

    iterate(nearness_at(1.0), 1, 0, 0, 1, 1)  # one ant that always takes the nearest area
    trails[:] = first_trail = 1 / (areas * max(record[1], 1.0))
    record[:] = 0
    nearness, ants = nearness_at(float(settings.beta)), max(round(settings.ant_factor * areas), 1)
    iterations = int(effort.iterations or settings.iterations)
    for done in range(1, iterations + 1):
        iterate(nearness, ants, settings.rho, settings.alpha, settings.q0, first_trail)
        effort.report(share := max(done / iterations, effort.spent() / (effort.seconds or math.inf)))
        if share >= 1:
            break
    return best[:, : int(record[0])].T.tolist()


def _way_home(task: Task, measurer: LegMeasurer, vehicle: PlannedVehicle, stops: list[tuple[int, int]]) -> int:
    last = State(task.areas[stops[-1][0]], HEADINGS[stops[-1][1]]) if stops else vehicle.start
    return measurer.way_home(last, vehicle.motion, vehicle.home)
