"""Plan on a plain matrix of distances."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from swarmrig.api.mission import Objective
from swarmrig.errors import BadInput, suggest
from swarmrig.groundstation.limits import check_size
from swarmrig.groundstation.planner.effort import THOROUGH_ITERATIONS, Effort, Progress
from swarmrig.groundstation.planner.kernels.units import NO_WAY, TOO_LONG
from swarmrig.groundstation.planner.leg_lengths import Floats
from swarmrig.groundstation.planner.macs import solve
from swarmrig.groundstation.planner.problem import LegTable, Problem
from swarmrig.groundstation.planner.result import MatrixPlan


def plan_matrix(
    distances: ArrayLike,
    starts: Sequence[int] = (0,),
    *,
    return_home: bool = True,
    objective: Objective = "distance",
    limits: float | Sequence[float] = math.inf,
    seconds: float | None = None,
    iterations: int | None = None,
    seed: int = 1,
    progress: Progress | None = None,
) -> MatrixPlan:
    """Routes through every place, for one vehicle at each of `starts`. By default, a travelling salesman's tour.

    `distances[a][b]` is from a to b, need not be symmetric, and is infinite where there is no way. `limits` is the
    longest route allowed, for all vehicles or for each.
    """
    effort = Effort(seconds, THOROUGH_ITERATIONS if seconds is None and iterations is None else iterations, progress)
    matrix, longest = _checked(distances, starts, limits)
    if objective not in ("distance", "makespan"):
        raise BadInput(f"{objective} is no objective; {suggest(objective, ['distance', 'makespan'])}")
    places = sorted(set(range(len(matrix))).difference(starts))
    check_size(len(places), len(starts))
    sites = [*places, *starts]
    legs = matrix[np.ix_(sites, sites)]
    np.fill_diagonal(legs, 0.0)
    if not return_home:
        legs[:, len(places) :] = 0.0

    # A power of two keeps whole numbers exact. Other legs are rounded up, so that a limit is never passed.
    exponent = math.frexp(TOO_LONG / 4 / len(sites) / (legs.max(where=legs < math.inf, initial=0.0) or 1.0))[1]
    table = LegTable(1, len(sites))
    table.pairs["base"][0] = np.minimum(np.ceil(np.ldexp(legs, exponent)), NO_WAY)
    most = np.minimum(np.ldexp(longest, exponent), NO_WAY).astype(np.int64)
    plain = np.zeros(len(starts), np.int64)
    problem = Problem(table, plain, plain.astype(bool), most, -1, -1, 1.0, 0, objective == "makespan")

    routes, left = [[start] for start in starts], []
    if places:
        solution = solve(problem, effort, seed, [[] for _ in starts])
        left = [places[area] for area in solution.left]
        for route, stops in zip(routes, solution.routes, strict=True):
            route += [places[area] for area, _ in stops]
            route += route[:1] if stops and return_home else []
    lengths = [math.fsum(matrix[a, b] for a, b in pairwise(route)) for route in routes]
    return MatrixPlan(routes, lengths, sorted(left), effort.spent())


def _checked(distances: ArrayLike, starts: Sequence[int], limits: float | Sequence[float]) -> tuple[Floats, Floats]:
    try:
        matrix, longest = np.asarray(distances, np.float64), np.asarray(limits, np.float64)
    except (TypeError, ValueError) as error:
        raise BadInput(f"distances must be a square table of numbers, and limits numbers ({error})") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise BadInput(
            f"distances has the shape {matrix.shape}; give a square table, a row and a column for each place"
        )
    if not (matrix >= 0).all():
        a, b = np.argwhere(~(matrix >= 0))[0]
        raise BadInput(f"distances[{a}][{b}] is {matrix[a, b]}; accepted: 0 or more, or inf where there is no way")
    if (
        np.ndim(starts) != 1
        or np.asarray(starts).dtype.kind not in "iu"
        or not 0 <= min(starts) <= max(starts) < len(matrix)
    ):
        raise BadInput(f"starts is {starts}; give a list with a place from 0 to {len(matrix) - 1} for each vehicle")
    if longest.shape not in ((), (len(starts),)) or not (longest >= 0).all():
        raise BadInput(f"limits is {limits}; give a length of 0 or more, or one for each of the {len(starts)} vehicles")
    return matrix, np.broadcast_to(longest, len(starts))
