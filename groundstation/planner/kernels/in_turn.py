"""Algorithm 5 of Bergwerff's thesis (2016): a colony for each vehicle, whose ants choose their areas in turn."""

from swarmrig.groundstation.planner.kernels.chance import blend, choose, uniform
from swarmrig.groundstation.planner.kernels.jit import Array, Record, inline, kernel
from swarmrig.groundstation.planner.kernels.vectors import lane_of, plus, times

FAINTEST = 1e-150
"""A floor for pheromone and nearness, so that their product never underflows."""


@inline
def _next_area(dice: Record, trail: Array, near: Array, waiting: Array, sums: Array, exploit: bool) -> int:
    """Equations 2.9 and 2.6; -1 if no area can be reached.

    The areas lie in rows of eight. Drawing a column by its total, then an area in it, gives each its exact chance.
    """
    total, rows = 0.0, len(waiting)
    if exploit:
        for area in range(8 * rows):
            sums[area] = total = total + trail.flat[area] * near.flat[area] * waiting.flat[area]
        return choose(dice, sums, 8 * rows, True) if total else -1
    columns = times(times(trail[0], near[0]), waiting[0])
    for row in range(1, rows):
        columns = plus(columns, times(times(trail[row], near[row]), waiting[row]))
    for column in range(8):
        sums[column] = total = total + lane_of(columns, column)
    if not total:
        return -1
    column, total = choose(dice, sums, 8, False) & 7, 0.0
    for row in range(rows):
        sums[row] = total = total + trail[row, column] * near[row, column] * waiting[row, column]
    return 8 * choose(dice, sums, rows, False) + column


@kernel
def take_turns(
    lengths: Array,
    nearness: Array,
    arrivals: Array,
    kinds: Array,
    trails: Array,
    dice: Array,
    ants: int,
    rates: tuple[float, float, float, float],
    scratch: Array,
    waiting: Array,
    sums: Array,
    best: Array,
    record: Array,
) -> None:
    """One iteration: `ants` solutions, then the global update.

    The first three tables are by kind of vehicle, state (8 * site + heading) and area, and `trails` by colony, site and
    area. `nearness`, `trails` and `waiting` hold their areas in rows of eight. `best` lists each choice's colony,
    site and area; `record` is its number of areas and its length.
    """
    rho, alpha, q0, first_trail = rates
    colonies, areas = len(kinds), lengths.shape[2]
    states, tour = scratch[0], scratch[1:]
    for _ in range(ants):
        for area in range(areas):
            waiting.flat[area] = 1.0
        for colony in range(colonies):
            states[colony] = 8 * (areas + colony)
        count, length, colony, idle = areas, 0.0, 0, 0
        while count and idle < colonies:
            kind, state = kinds[colony], states[colony]
            trail = trails[colony, state >> 3]
            area = _next_area(dice[0], trail, nearness[kind, state], waiting, sums, uniform(dice[0]) < q0)
            idle += 1
            if area >= 0:
                step, count, idle, waiting.flat[area] = areas - count, count - 1, 0, 0.0
                tour[0, step], tour[1, step], tour[2, step] = colony, state >> 3, area
                trail.flat[area] = blend(trail.flat[area], first_trail, rho)
                length += lengths[kind, state, area]
                states[colony] = 8 * area + arrivals[kind, state, area]
            colony = colony + 1 if colony + 1 < colonies else 0
        if areas - count > record[0] or (areas - count == record[0] and length < record[1]):
            record[0], record[1] = areas - count, length
            for step in range(areas - count):
                best[0, step], best[1, step], best[2, step] = tour[0, step], tour[1, step], tour[2, step]
    flat = trails.reshape(trails.size)
    for place in range(len(flat)):
        flat[place] = max(flat[place] * (1 - alpha), FAINTEST)
    for step in range(int(record[0])):
        trails[best[0, step], best[1, step]].flat[best[2, step]] += alpha / record[1]
