"""A small search for the tours of a few vehicles. It runs as it stands on a board, and `compiled` hands it to Numba.

Each round takes some areas out and puts each back where it adds least. Sites are numbered: the areas, then the
vehicles. A tour is a chain through `after`, from its vehicle's site to END. A leg's length depends on the bearing of
the leg before it, which stands for a fixed-wing's turn.
"""

from typing import Any

Buffer = Any  # a memoryview in plain Python, where it indexes faster than numpy; an array in Numba

END, LOOSE = -1, -2
BEARINGS = 9
"""Bearing 0 is for a vehicle that turns on the spot, and 1 to 8 are the headings."""
_MOST_MOVED = 7
_OVER_LIMIT = 20.0  # how many times over a length counts beyond the limit
_LONG_TOUR = 400.0  # a tour of this length costs double, so that a short total does not all fall to one vehicle
_WARMTH = 0.04  # by what share a first round may make the tours worse


def tour_cost(length: float, limit: float, soonest: bool) -> float:
    """The eighth power stands for the longest tour, and still rewards shortening the others."""
    if length > limit:
        length += _OVER_LIMIT * (length - limit)
    square = length * length
    return square * square * square * square if soonest else length + square / _LONG_TOUR


def measure(
    legs: Buffer, bearings: Buffer, ends: Buffer, limits: Buffer, after: Buffer, lengths: Buffer, soonest: bool
) -> float:
    """Fill in each tour's length, and return the cost of all. A vehicle's bearing to itself is its heading."""
    sites, total = len(after), 0.0
    for vehicle in range(len(lengths)):
        site = sites - len(lengths) + vehicle
        bearing, length = bearings[site * sites + site], 0.0
        turns = 1 if bearing else 0
        while after[site] != END:
            leg = site * sites + after[site]
            length += legs[leg * BEARINGS + bearing]
            site, bearing = after[site], bearings[leg] * turns
        lengths[vehicle] = length + ends[vehicle * sites + site]
        total += tour_cost(lengths[vehicle], limits[vehicle], soonest)
    return total


def insert(
    legs: Buffer,
    bearings: Buffer,
    ends: Buffer,
    limits: Buffer,
    after: Buffer,
    lengths: Buffer,
    soonest: bool,
    area: int,
) -> None:
    sites = len(after)
    least, best_vehicle, best_site, best_added = 1e300, 0, sites - len(lengths), 0.0
    for vehicle in range(len(lengths)):
        site = place = sites - len(lengths) + vehicle
        bearing, shortest = bearings[site * sites + site], 1e300
        turns = 1 if bearing else 0
        while site != END:
            following, there = after[site], site * sites + area
            added = legs[there * BEARINGS + bearing]
            if following == END:
                added += ends[vehicle * sites + area] - ends[vehicle * sites + site]
            else:
                onward, direct = area * sites + following, site * sites + following
                added += legs[onward * BEARINGS + bearings[there] * turns] - legs[direct * BEARINGS + bearing]
                bearing = bearings[direct] * turns
                if turns and after[following] != END:
                    beyond = (following * sites + after[following]) * BEARINGS
                    added += legs[beyond + bearings[onward]] - legs[beyond + bearing]
            if added < shortest:
                shortest, place = added, site
            site = following
        length, limit = lengths[vehicle], limits[vehicle]
        rise = tour_cost(length + shortest, limit, soonest) - tour_cost(length, limit, soonest)
        if rise < least:
            least, best_vehicle, best_site, best_added = rise, vehicle, place, shortest
    after[area], after[best_site] = after[best_site], area
    lengths[best_vehicle] += best_added


def draw(state: Buffer, count: int) -> int:
    """A number below `count`, from Park and Miller's generator."""
    state[0] = state[0] * 48271 % 2147483647
    return state[0] % count


def take_out(after: Buffer, vehicles: int, nearest: Buffer, loose: Buffer, state: Buffer) -> int:
    """Unchain the areas round one of them, or two whole tours. Lists them in `loose`, and returns how many."""
    areas, count = len(after) - vehicles, 0
    if vehicles > 1 and draw(state, 4) == 0:
        for _ in range(2):
            site = after[areas + draw(state, vehicles)]
            while site != END and loose[areas + site] == 0:
                loose[areas + site] = 1
                site = after[site]
    else:
        first = draw(state, areas) * areas
        for place in range(min(areas, 2 + draw(state, _MOST_MOVED - 1))):
            loose[areas + nearest[first + place]] = 1
    for vehicle in range(vehicles):
        last = areas + vehicle
        while after[last] != END:
            following = after[last]
            if loose[areas + following]:
                after[last], loose[areas + following] = after[following], 0
                place = draw(state, count + 1)
                loose[count] = loose[place]
                loose[place] = following
                count += 1
            else:
                last = following
    return count


def improve(
    legs: Buffer,
    bearings: Buffer,
    ends: Buffer,
    limits: Buffer,
    nearest: Buffer,
    best: Buffer,
    kept: Buffer,
    after: Buffer,
    loose: Buffer,
    lengths: Buffer,
    state: Buffer,
    soonest: bool,
    rounds: int,
) -> tuple[float, float]:
    """Chain in the LOOSE areas of `best`, and improve it. Returns its cost before the improving, and after.

    `nearest` has a row for each area, of all areas by their distance. `loose` is zeros, twice as long as the areas.
    """
    vehicles = len(lengths)
    measure(legs, bearings, ends, limits, best, lengths, soonest)
    for area in range(len(best) - vehicles):
        if best[area] == LOOSE:
            insert(legs, bearings, ends, limits, best, lengths, soonest, area)
    first = least = held = measure(legs, bearings, ends, limits, best, lengths, soonest)
    copy(best, kept)
    for done in range(rounds):
        copy(kept, after)
        count = take_out(after, vehicles, nearest, loose, state)
        measure(legs, bearings, ends, limits, after, lengths, soonest)
        for place in range(count):
            insert(legs, bearings, ends, limits, after, lengths, soonest, loose[place])
        cost = measure(legs, bearings, ends, limits, after, lengths, soonest)
        if cost <= held * (1 + _WARMTH * (8 if soonest else 1) * (1 - done / rounds)):
            held = cost
            copy(after, kept)
            if cost < least:
                least = cost
                copy(after, best)
    measure(legs, bearings, ends, limits, best, lengths, soonest)
    return first, least


def copy(source: Buffer, target: Buffer) -> None:
    for place in range(len(source)):
        target[place] = source[place]


HELPERS = tour_cost, measure, insert, draw, take_out, copy
