"""Algorithm 5 of Bergwerff's thesis (2016): a colony for each vehicle, whose ants choose their areas in turn."""

from swarmrig.groundstation.planner.kernels.chance import blend, choose
from swarmrig.groundstation.planner.kernels.jit import Array, kernel

FAINTEST = 1e-150
"""A floor for pheromone and nearness, so that their product never underflows."""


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
    appeal: Array,
    best: Array,
    record: Array,
) -> None:
    """One iteration: `ants` solutions, then the global update.

    The first three tables are by kind of vehicle, state (8 * site + heading) and area, and `trails` by colony, site and
    area. `best` lists each choice's colony, site and area; `record` is its number of areas and its length.
    """
    rho, alpha, q0, first_trail = rates
    colonies, areas = len(kinds), trails.shape[2]
    waiting, states, tour = scratch[0], scratch[1], scratch[2:]
    for _ in range(ants):
        for area in range(areas):
            waiting[area] = area
        for colony in range(colonies):
            states[colony] = 8 * (areas + colony)
        count, length, colony, idle = areas, 0.0, 0, 0
        while count and idle < colonies:
            kind, state = kinds[colony], states[colony]
            trail, near, total = trails[colony, state >> 3], nearness[kind, state], 0.0
            for place in range(count):
                appeal[place] = trail[waiting[place]] * near[waiting[place]]
                total += appeal[place]
            idle += 1
            if total > 0:
                place = choose(dice[0], appeal, count, total, q0)
                area, step = waiting[place], areas - count
                count, idle = count - 1, 0
                waiting[place] = waiting[count]
                tour[0, step], tour[1, step], tour[2, step] = colony, state >> 3, area
                trail[area] = blend(trail[area], first_trail, rho)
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
        trails[best[0, step], best[1, step], best[2, step]] += alpha / record[1]
