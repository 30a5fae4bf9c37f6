"""One colony of the ant colony system.

The colony's routes lay pheromone, and older trails slowly fade. Each vehicle's ant then walks from its start. It mostly
follows the freshest trail; now and then, and wherever another ant has been first, it draws from its candidate list by
pheromone and nearness. Stopping is one of the choices, so the vehicles take whatever shares suit them. The local search
mends the ants' routes where they have left the trail, and they become the colony's unless they are much longer.
"""

import math

import numpy as np

from swarmrig.groundstation.planner.kernels.chance import blend, choose, shuffle, uniform
from swarmrig.groundstation.planner.kernels.jit import NO, Array, Record, helper, inline, kernel, wide
from swarmrig.groundstation.planner.kernels.local_search import Nearby, anneal, bar_at, clears, insert, note_if_best
from swarmrig.groundstation.planner.kernels.tours import NOWHERE, Tours, commit, lay_out, leg, write_down

SCRATCH_ROWS = 9

# Pheromone runs from 0 to 1, a fresh trail. These were chosen on the same worlds as the local search's constants.
_RHO, _ALPHA = 0.1, 0.02  # the rates of the local update, and of fading in the global one
_EXPLORATIONS = 3.0  # how often the ants leave a fresh trail in one walk: q0 is 1 less this over the number of stops
_BARE = 0.01  # the pull of a leg with no pheromone
_STOPPING = 0.05  # the nearness of ending a route
_LOOSE_END = 5.0  # off the trail, what favours an area from which a whole stretch can be followed
_TRIALS_PER_CHANGE = 4
_TARGET_LEGS, _TARGET_SHARE = 0.6, 0.01  # how far below the best makespan the routes are pressed


@inline
def _lay_pheromone(trails: Array, nearby: Nearby, order: Array, tally: Record) -> None:
    """The global update. A trail counts both ways, and the one from a stop to itself stands for ending there."""
    for stop in order:
        trails[stop, stop] = blend(trails[stop, stop], 0.0, _ALPHA)
        for area in nearby.areas[stop]:
            trails[stop, area] = blend(trails[stop, area], 0.0, _ALPHA)
    for place in range(tally.left, len(order)):
        stop = order[place]
        onward = order[place + 1] if place + 1 < len(order) and order[place + 1] < tally.areas else stop
        trails[stop, onward] = trails[onward, stop] = tally.deposit


@inline
def _next_stop(
    tours: Tours, nearby: Nearby, trails: Array, route: Record, here: int, taken: Array, choices: Array, sums: Array
) -> int:
    """Where an ant goes from `here`, which is `here` again if it stops."""
    stops, tally, stop = tours.stops, tours.tally, tours.stops[here]
    strongest = here
    for area in (stop.prev, stop.next):  # a fresh trail can only lead along the colony's routes
        if area < tally.areas and not taken[area] and trails[here, area] >= trails[here, strongest]:
            strongest = area
    on_trail = trails[here, strongest] == 1.0
    if on_trail and uniform(tally) * len(trails) > _EXPLORATIONS:
        return strongest
    choices[0], sums[0], count = here, (_BARE + trails[here, here]) * _STOPPING, 1
    for area in nearby.areas[here]:
        if not taken[area] and not (on_trail and area == strongest):
            other = stops[area]
            appeal = (_BARE + trails[here, area]) / (0.5 + leg(tours, route, stop, other).base / tally.scale) ** 2
            if not on_trail and (other.route == NOWHERE or taken[other.next] or taken[other.prev]):
                appeal *= _LOOSE_END
            choices[count], sums[count] = area, sums[count - 1] + appeal
            count += 1
    return choices[choose(tally, sums, wide(count), NO)]


@helper
def _walk(tours: Tours, nearby: Nearby, trails: Array, kept: Array, order: Array, scratch: Array, sums: Array) -> None:
    """Lay pheromone on the routes in `kept`, send an ant for each vehicle, and list their routes in `order`."""
    tally, taken, walked, starts = tours.tally, scratch[0], scratch[1], scratch[2]
    _lay_pheromone(trails, nearby, kept, tally)
    for stop in range(len(tours.stops)):
        taken[stop] = stop >= tally.areas
    for vehicle in range(tally.vehicles):
        starts[vehicle] = tally.areas + vehicle
    shuffle(tally, starts, tally.vehicles)
    count = 0
    for start in starts[: tally.vehicles]:
        here = start
        while True:
            walked[count], taken[here] = here, 1
            count += 1
            onward = _next_stop(tours, nearby, trails, tours.stops[start], here, taken, scratch[3], sums)
            trails[here, onward] = trails[onward, here] = blend(trails[here, onward], 0.0, _RHO)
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
    sums: Array,
    heats: Array,
) -> None:
    """Take up the routes in `kept`, run an iteration at each heat, and leave the routes reached there.

    An iteration is a pass of the local search over all routes, then several walks. With no heats, every place is tried
    for the areas that the routes leave.
    """
    tally = tallies[0]
    tours, nearby = Tours(stops, saved, scratch[4], pairs, blocks, tally), Nearby(near_areas, near_starts)
    order, seeds, old_next, old_prev = scratch[5, : len(kept)], scratch[6], scratch[7], scratch[8]
    _take_up(tours, nearby, kept, scratch, np.bool_(len(heats) == 0))
    note_if_best(tours, best)
    write_down(tours, kept)
    for heat in heats:
        if tally.target < math.inf:
            tally.target = (1 - _TARGET_SHARE) * tally.best_span - _TARGET_LEGS * tally.scale / tally.load_unit
            lay_out(tours, kept, scratch[0])
        count = 0
        for area in kept:  # along the routes, so that a trial finds the last one's legs in the processor's cache
            seeds[count] = area
            count += area < tally.areas
        anneal(tours, nearby, seeds[:count], tally.trials, heat, best, scratch)
        write_down(tours, kept)

        for _ in range(tally.walks):
            left, bar, count = tally.left, bar_at(tally, heat), 0
            for area in range(tally.areas):
                old_next[area], old_prev[area] = stops[area].next, stops[area].prev
            _walk(tours, nearby, trails, kept, order, scratch, sums)
            _take_up(tours, nearby, order, scratch, NO)
            for area in range(tally.areas):
                stop, old = stops[area], (old_next[area], old_prev[area])
                if (stop.next, stop.prev) != old and (stop.prev, stop.next) != old:
                    seeds[count] = area
                    count += 1
            trials = min(_TRIALS_PER_CHANGE * count, 3 * tally.trials)
            anneal(tours, nearby, seeds[:count], trials, heat / 2, best, scratch)
            if clears(tally, left, bar):
                write_down(tours, kept)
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
