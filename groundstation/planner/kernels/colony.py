"""One colony of the ant colony system.

In an iteration each vehicle's ant walks from its start, choosing among its candidate list by pheromone and nearness.
Stopping is one of the choices, so the vehicles take whatever shares suit them. The local search then repairs and
improves the routes where they differ from the colony's, and they replace the colony's unless they are much longer.
Those are improved all over, and lay the pheromone that the next ants follow.
"""

import math

import numpy as np

from swarmrig.groundstation.planner.kernels.chance import blend, choose, shuffle, uniform
from swarmrig.groundstation.planner.kernels.jit import Array, helper, inline, kernel
from swarmrig.groundstation.planner.kernels.local_search import ZERO, Nearby, anneal, insert, note_if_best
from swarmrig.groundstation.planner.kernels.tours import NOWHERE, Tours, commit, lay_out, leg, score, write_down

SCRATCH_ROWS = 9


@inline
def _lay_pheromone(trails: Array, order: Array, areas: int, rate: float) -> None:
    """The global update. A trail counts both ways, and the one from a stop to itself stands for ending there."""
    routed = False
    for place, stop in enumerate(order):
        routed |= stop >= areas
        if routed:
            onward = order[place + 1] if place + 1 < len(order) and order[place + 1] < areas else stop
            trails[stop, onward] = trails[onward, stop] = blend(trails[stop, onward], 1.0, rate)


@helper
def _walk(tours: Tours, nearby: Nearby, trails: Array, kept: Array, order: Array, scratch: Array, appeal: Array) -> None:
    """Send an ant for each vehicle, and list their routes in `order`."""
    stops, tally = tours.stops, tours.tally
    taken, walked, starts, choices = scratch[0], scratch[1], scratch[2], scratch[3]
    for area in range(tally.areas):
        taken[area] = 0
    for vehicle in range(tally.vehicles):
        starts[vehicle] = tally.areas + vehicle
    shuffle(tally, starts, tally.vehicles)
    q0 = max(1.0 - tally.P[10] / len(order), 0.0)
    count = 0
    for start in starts[: tally.vehicles]:
        here, route = start, stops[start]
        while True:
            walked[count], taken[here] = here, 1
            count += 1
            stop, candidates = stops[here], nearby.areas[here]
            explores = uniform(tally) >= q0
            floor = tally.P[11] if explores else tally.P[12]
            choices[0], appeal[0] = here, (floor + trails[here, here]) / 4
            found, total = 1, appeal[0]
            for rank in range(-1, len(candidates)):
                area = candidates[rank] if rank >= 0 else stop.next
                if area < tally.areas and not taken[area] and (rank < 0 or area != stop.next):
                    length = 1.0 + leg(tours, route, stop, stops[area]).base / tally.scale
                    choices[found], appeal[found] = area, (floor + trails[here, area]) / length**2
                    total += appeal[found]
                    found += 1
            onward = choices[choose(tally, appeal, found, total, 0.0 if explores else 1.0)]
            trails[here, onward] = trails[onward, here] = blend(trails[here, onward], 0.0, tally.P[13])
            if onward == here:
                break
            here = onward
    place = 0
    for area in kept:
        if not taken[area]:
            order[place] = area
            place += 1
    for step in range(count):
        order[place + step] = walked[step]


@helper
def _take_up(tours: Tours, nearby: Nearby, order: Array, scratch: Array, everywhere: bool) -> None:
    """Lay out the routes in `order`, and insert the areas that they leave."""
    lay_out(tours, order, scratch[0])
    for place, area in enumerate(order):
        if tours.stops[area].route == NOWHERE:
            insert(tours, nearby, order, place, order[:0], everywhere)
    commit(tours)


@kernel
def forage(
    stops: Array,
    saved: Array,
    pairs: Array,
    blocks: Array,
    tallies: Array,
    near_areas: Array,
    near_starts: Array,
    trails: Array,
    kept: Array,
    best: Array,
    scratch: Array,
    appeal: Array,
    heats: Array,
    trials: int,
) -> None:
    """Take up the routes in `kept`, run an iteration at each heat, and leave the routes reached there."""
    tally = tallies[0]
    tours, nearby = Tours(stops, saved, scratch[4], pairs, blocks, tally), Nearby(near_areas, near_starts)
    order, seeds, old_next, old_prev = scratch[5, : len(kept)], scratch[6], scratch[7], scratch[8]
    _take_up(tours, nearby, kept, scratch, np.bool_(len(heats) == 0))
    note_if_best(tours, best)
    write_down(tours, kept)
    for heat in heats:
        if tally.target < math.inf:
            tally.target = tally.best_span - tally.P[19] * tally.scale / tally.load_unit
            lay_out(tours, kept, scratch[0])
        for area in range(tally.areas):
            seeds[area] = area
        anneal(tours, nearby, seeds[: tally.areas], trials, heat, best, scratch)
        write_down(tours, kept)
        for _ in range(int(tally.P[14])):
            _lay_pheromone(trails, kept, tally.areas, tally.P[15])
            left, bar = tally.left, score(tally) - tally.P[18] * heat * math.log(1.0 - uniform(tally))
            for area in range(tally.areas):
                old_next[area], old_prev[area] = stops[area].next, stops[area].prev
            _walk(tours, nearby, trails, kept, order, scratch, appeal)
            _take_up(tours, nearby, order, scratch, np.bool_(False))
            fresh = ZERO
            for area in range(tally.areas):
                stop, old = stops[area], (old_next[area], old_prev[area])
                if (stop.next, stop.prev) != old and (stop.prev, stop.next) != old:
                    seeds[fresh] = area
                    fresh += 1
            anneal(tours, nearby, seeds[:fresh], min(int(tally.P[16] * fresh), trials), tally.P[17] * heat, best, scratch)
            tally.P[21] += 1
            tally.P[22] += fresh
            if not tally.broken and (tally.left < left or (tally.left == left and score(tally) <= bar)):
                write_down(tours, kept)
                tally.P[23] += fresh > 0
            else:
                lay_out(tours, kept, scratch[0])


@kernel
def trace(stops: Array, pairs: Array, blocks: Array, areas: int, headings: Array, lengths: Array) -> None:
    """The best heading on which to reach each stop, and the length of the leg that does."""
    for start in range(areas, (areas + len(stops)) // 2):
        route, stop, heading = stops[start], stops[start], 0
        while stop.next != NOWHERE:
            goal = stops[stop.next]
            pair = pairs[route.table + stop.row + goal.column]
            extras = blocks[pair.block].extra[8 * heading : 8 * heading + 8]
            heading = 0
            for other in range(8 if route.turns else 0):
                if extras[other] + goal.after[other] < extras[heading] + goal.after[heading]:
                    heading = other
            headings[stop.next], lengths[stop.next] = heading, pair.base + extras[heading]
            stop = goal
