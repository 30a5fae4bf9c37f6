"""The local search: ruin a neighbourhood, perhaps join the loose ends another way, and put the areas back.

The ruin takes out strings of neighbouring areas, and each goes back where it costs least. Joining the ends anew adds
what that lacks on long routes: two vehicles trade their tails, or a stretch is flown the other way round.
"""

import math
from typing import NamedTuple

import numpy as np

from swarmrig.groundstation.planner.kernels.chance import below, shuffle, uniform
from swarmrig.groundstation.planner.kernels.jit import NO, ONE, ZERO, Array, Record, helper, inline, wide
from swarmrig.groundstation.planner.kernels.tours import (
    NOWHERE,
    Tours,
    commit,
    cut,
    leg,
    paste,
    price_of_detour,
    score,
    undo,
    write_down,
)

# Chosen on generated worlds of 26 to 289 areas. Half as many strings, or half as long, cost about 0.3%.
_MOST_STRINGS, _LONGEST_STRING = 4, 12
_MOST_PICKED_UP = 8  # areas in no route that a trial tries again to fit in
_NEIGHBOURS_TRIED = 8
_BLINK = 0.01  # the chance of overlooking a place, so that rebuilding is not always the same
_REJOIN, _REJOIN_TWICE = 0.7, 0.3
_REJOIN_SLACK = 1.5  # in typical legs


class Nearby(NamedTuple):
    """For each site, the sites that are nearest to it."""

    areas: Array
    """Each area's candidate list: the other areas, nearest first."""
    starts: Array
    """Each area's two nearest vehicles."""


@helper
def insert(tours: Tours, nearby: Nearby, loose: Array, place: int, gaps: Array, everywhere: bool) -> None:
    """Put a loose area where it costs least: by a near area, in a gap, or first or last on one of three routes.

    With `everywhere`, all other places are tried if those will not do.
    """
    stops, tally, number = tours.stops, tours.tally, loose[place]
    area, candidates = stops[number], nearby.areas[number]
    best, lowest, seen, spot = -1, math.inf, 0, 0
    near = 2 * len(candidates)
    # One loop over three kinds of place, since each copy of the pricing takes a second to compile.
    while spot < near + 6 + len(gaps):
        if spot < near:
            origin = candidates[spot >> 1]
            if stops[origin].route == NOWHERE:
                spot += 2
                continue
            if spot & 1:
                origin, seen = stops[origin].prev, seen + 1
                if seen == _NEIGHBOURS_TRIED:
                    spot = near - 1
        elif spot < near + 6:
            which = (spot - near) >> 1
            origin = (
                nearby.starts[number, which] if which < 2 else np.uint32(tally.areas + below(tally, tally.vehicles))
            )
            if spot & 1:
                origin = stops[origin + tally.vehicles].prev
        else:
            origin = gaps[spot - near - 6]
        spot += 1
        if stops[origin].route != NOWHERE:
            price = price_of_detour(tours, stops[origin], area, lowest)
            if price < lowest and (everywhere or uniform(tally) > _BLINK):
                best, lowest = wide(origin), price
    if everywhere and (best < 0 or not seen):
        for anywhere in range(tally.areas + tally.vehicles):
            if stops[anywhere].route != NOWHERE:
                price = price_of_detour(tours, stops[anywhere], area, lowest)
                if price < lowest:
                    best, lowest = anywhere, price
    if best >= 0:
        paste(tours, best, loose, place, ONE, ONE)


@inline
def _ruin(tours: Tours, nearby: Nearby, seed: int, loose: Array, gaps: Array) -> tuple[int, int]:
    """Take out a few strings of areas round the seed. Returns how many areas are loose, and how many gaps there are."""
    stops, tally = tours.stops, tours.tally
    strings, count, made = 1 + below(tally, _MOST_STRINGS), ZERO, 0
    longest = 1 + below(tally, _LONGEST_STRING)
    for rank in range(-1, nearby.areas.shape[1]):
        area = seed if rank < 0 else wide(nearby.areas[seed, rank])
        if stops[area].route == NOWHERE:
            if not stops[area].touched and count < _MOST_PICKED_UP:
                loose[count] = area
                count += 1
            continue
        first, last = wide(stops[area].prev), wide(stops[area].next)
        length = below(tally, longest)
        behind = below(tally, length + 1)
        for step in range(length):
            if step < behind and first < tally.areas:
                first = wide(stops[first].prev)
            elif last < tally.areas:
                last = wide(stops[last].next)
        count = cut(tours, first, last, loose, count)
        paste(tours, first, loose, ZERO, ZERO, ONE)
        gaps[made] = first
        made += 1
        if made == strings:
            break
    return count, made


@helper
def _rejoin(tours: Tours, one: int, other: int, spare: Array) -> bool:
    """Cross the legs that leave two stops, unless that looks far longer."""
    stops, tally = tours.stops, tours.tally
    a, b = stops[one], stops[other]
    if one == other or a.route == NOWHERE or b.route == NOWHERE:
        return False
    route, after_a, after_b = stops[a.route], stops[a.next], stops[b.next]
    allowed = leg(tours, route, a, after_a).base + leg(tours, stops[b.route], b, after_b).base
    allowed += int(_REJOIN_SLACK * tally.scale * uniform(tally))
    if a.route != b.route:
        if leg(tours, route, a, after_b).base + leg(tours, stops[b.route], b, after_a).base > allowed:
            return False
        middle = cut(tours, one, a.route + tally.vehicles, spare, ZERO)
        count = cut(tours, other, b.route + tally.vehicles, spare, middle)
        paste(tours, one, spare, middle, count - middle, ONE)
        paste(tours, other, spare, ZERO, middle, ONE)
        return True
    from_one, from_other = one, other
    while from_one != other and from_other != one:
        if stops[from_one].next != NOWHERE:
            from_one = wide(stops[from_one].next)
        if stops[from_other].next != NOWHERE:
            from_other = wide(stops[from_other].next)
    if from_one != other:
        one, a, b, after_a, after_b = other, b, a, after_b, after_a
    if leg(tours, route, a, b).base + leg(tours, route, after_a, after_b).base > allowed:
        return False
    count = cut(tours, one, wide(b.next), spare, ZERO)
    paste(tours, one, spare, count - 1, count, -ONE)
    return True


@inline
def bar_at(tally: Record, heat: float) -> float:
    """The highest score that may take the present one's place, as in simulated annealing."""
    return score(tally) - heat * math.log(1.0 - uniform(tally))


@inline
def clears(tally: Record, left: int, bar: float) -> bool:
    return not tally.broken and (tally.left < left or (tally.left == left and score(tally) <= bar))


@helper
def note_if_best(tours: Tours, best: Array) -> None:
    """Fewest areas left first, then the makespan if that is the objective, then the total length."""
    tally, span = tours.tally, 0
    if tally.target < math.inf:
        for start in range(tally.areas, tally.areas + tally.vehicles):
            span = max(span, tours.stops[start].total & tally.load_mask)
    if (tally.left, span, tally.total) < (tally.best_left, tally.best_span, tally.best_total):
        tally.best_left, tally.best_span, tally.best_total = tally.left, span, tally.total
        write_down(tours, best)


@helper
def anneal(tours: Tours, nearby: Nearby, seeds: Array, steps: int, heat: float, best: Array, scratch: Array) -> None:
    """Make trials round each of `seeds` in turn, keeping a worse one with a chance that grows with `heat`."""
    stops, tally = tours.stops, tours.tally
    loose, spare, gaps = scratch[0], scratch[1], scratch[2]
    offset = below(tally, len(seeds))
    for step in range(steps):
        left, bar = tally.left, bar_at(tally, heat)
        seed = wide(seeds[(offset + step * len(seeds) // steps) % len(seeds)])
        count, made = _ruin(tours, nearby, seed, loose, gaps)
        if made and uniform(tally) < _REJOIN:
            start = nearby.starts[seed, below(tally, 2)]
            gaps[made], gaps[made + 1] = start, stops[start + tally.vehicles].prev
            for _ in range(2):
                one, other = gaps[below(tally, made)], gaps[below(tally, made + 2)]
                if _rejoin(tours, wide(one), wide(other), spare) and uniform(tally) > _REJOIN_TWICE:
                    break
        shuffle(tally, loose, count)
        for place in range(count):
            if tally.left - (count - place) >= left and score(tally) > bar:
                break
            insert(tours, nearby, loose, place, gaps[:made], NO)
        if clears(tally, left, bar):
            commit(tours)
            note_if_best(tours, best)
        else:
            undo(tours)
