"""A fleet's routes as linked lists that always know their length on the best headings, and can be changed on trial.

Stops are numbered: the areas, then each vehicle's start, then each vehicle's end. No heading is ever fixed. Instead a
stop holds the shortest flight to it (`before`) and onward from it (`after`) for each heading, less the least of them.
A change dies out of those vectors within a few stops, so it costs little however long the route is, and the effect of
an insertion on the whole route is exact.
"""

from typing import NamedTuple

import numpy as np

from swarmrig.groundstation.planner.kernels.jit import ONE, ZERO, Array, Record, helper, inline, wide
from swarmrig.groundstation.planner.kernels.units import TOO_LONG
from swarmrig.groundstation.planner.kernels.vectors import backward, forward, joined, keep

NOWHERE = 2**32 - 1
"""The route of an area that is in none."""

# A route that is over the makespan's target pays this many times the excess, and more for each typical leg of it.
# On the min-max cases, a pressure of 10 left the longest route 0.8% too long, and 3 left it 11% too long.
_PRESSURE, _PRESSURE_GROWTH = 40.0, 2.0

PAIR = np.dtype([("base", "i8"), ("block", "u4")])
"""The leg between two sites is `base` plus an entry of that block. Block 0 is all zeros."""
BLOCK = np.dtype([("extra", "i8", 64)])
STOP = np.dtype(
    [
        ("before", "i8", 8),
        ("after", "i8", 8),
        ("step", "i8"),  # what the shortest flight here adds to the shortest flight to the stop before
        ("next", "u4"),
        ("prev", "u4"),
        ("route", "u4"),  # the start of its route
        ("row", "u4"),
        ("column", "u4"),
        ("touched", "u4"),
        # The rest describes a route, and is kept at its start.
        ("total", "i8"),
        ("limit", "i8"),
        ("table", "u4"),  # where this kind of vehicle's pairs begin
        ("turns", "u4"),
        ("padding", "i8"),  # to three cache lines
    ]
)
_SUMS = [("total", "i8"), ("pressure", "f8"), ("left", "i8"), ("broken", "i8")]
TALLY = np.dtype(
    [
        *_SUMS,
        *((f"saved_{name}", kind) for name, kind in _SUMS),
        ("touched", "i8"),
        ("areas", "i8"),
        ("vehicles", "i8"),
        ("limit_mask", "i8"),  # the bits of a total that limits are about
        ("load_mask", "i8"),  # and those that the makespan is about
        ("load_unit", "f8"),  # the length of one unit of load
        ("scale", "f8"),  # a typical leg
        ("target", "f8"),  # for the makespan, the load above which a route is pressed; otherwise infinity
        ("trials", "i8"),  # in a pass of the local search
        ("walks", "i8"),  # of the ants, in an iteration
        ("deposit", "f8"),
        ("state", "u8"),  # of the random draws
        ("best_left", "i8"),
        ("best_span", "i8"),
        ("best_total", "i8"),
    ]
)


class Tours(NamedTuple):
    """A fleet's routes, as the arrays that the kernels change."""

    stops: Array
    saved: Array
    """Each touched stop as it was before the trial."""
    journal: Array
    pairs: Array
    blocks: Array
    tally: Record


@inline
def leg(tours: Tours, route: Record, origin: Record, goal: Record) -> Record:
    return tours.pairs[np.uint32(route.table + origin.row + goal.column)]


@inline
def is_broken(tally: Record, route: Record, total: int) -> bool:
    return (total >= TOO_LONG) | (total & tally.limit_mask > route.limit)


@inline
def pressure(tally: Record, total: int) -> float:
    """What a route pays, beyond its length, for holding up the makespan."""
    excess = max((total & tally.load_mask) - tally.target, 0.0) * tally.load_unit
    return excess * (_PRESSURE + _PRESSURE_GROWTH * excess / tally.scale)


@inline
def score(tally: Record) -> float:
    return tally.total + tally.pressure


@inline
def count_in(tally: Record, route: Record, sign: int) -> None:
    tally.total += sign * route.total
    tally.broken += sign * is_broken(tally, route, route.total)
    if route.total < TOO_LONG:
        tally.pressure += sign * pressure(tally, route.total)


@inline
def _touch(tours: Tours, number: int) -> Record:
    stop = tours.stops[number]
    if not stop.touched:
        tours.saved[number] = stop
        stop.touched = 1
        tours.journal[np.uint32(tours.tally.touched)] = number
        tours.tally.touched += 1
    return stop


@inline
def commit(tours: Tours) -> None:
    tally = tours.tally
    for place in range(tally.touched):
        tours.stops[tours.journal[place]].touched = 0
    tally.touched, tally.saved_left, tally.saved_broken = 0, tally.left, tally.broken
    tally.saved_total, tally.saved_pressure = tally.total, tally.pressure


@inline
def undo(tours: Tours) -> None:
    tally = tours.tally
    for place in range(tally.touched):
        tours.stops[tours.journal[place]] = tours.saved[tours.journal[place]]
    tally.touched, tally.left, tally.broken = 0, tally.saved_left, tally.saved_broken
    tally.total, tally.pressure = tally.saved_total, tally.saved_pressure


@helper
def cut(tours: Tours, first: int, last: int, out: Array, place: int) -> int:
    """Move the areas strictly between two stops to `out`, from `place` on, and return the next free place.

    The route's length is wrong until something, if only nothing, is pasted after `first`.
    """
    origin, goal = _touch(tours, first), _touch(tours, last)
    while origin.next != last:
        out[place] = origin.next
        place += 1
        stop = _touch(tours, origin.next)
        goal.step += stop.step
        origin.next, stop.route = stop.next, NOWHERE
        tours.tally.left += 1
    goal.prev = first
    return place


@helper
def paste(tours: Tours, first: int, areas: Array, place: int, count: int, stride: int) -> None:
    """Put `count` areas after a stop, and bring the route's vectors and length up to date."""
    stops, tally = tours.stops, tours.tally
    start = stops[first].route
    route, last, here = _touch(tours, start), stops[first].next, first
    for _ in range(count):
        stop = _touch(tours, areas[place])
        stop.route, stop.prev, stop.step = start, here, 0
        _touch(tours, here).next = areas[place]
        here = areas[place]
        place += stride
    _touch(tours, here).next, _touch(tours, last).prev = last, here
    tally.left -= count

    count_in(tally, route, -1)
    stop, changed, to_go = stops[first], 0, count + 1
    while (to_go > 0 or changed) and stop.next != NOWHERE:
        following = _touch(tours, stop.next)
        pair = leg(tours, route, stop, following)
        step = pair.base
        if route.turns:
            kept = keep(following.before, forward(stop.before, tours.blocks[pair.block].extra))
            step, changed = step + (kept >> 1), kept & 1
        route.total += step - following.step
        following.step, stop, to_go = step, following, to_go - 1
    count_in(tally, route, 1)

    stop, changed, to_go = stops[last], 0, count + 1
    while route.turns and (to_go > 0 or changed) and stop.prev != NOWHERE:
        earlier = _touch(tours, stop.prev)
        block = tours.blocks[leg(tours, route, earlier, stop).block]
        changed = keep(earlier.after, backward(block.extra, stop.after)) & 1
        stop, to_go = earlier, to_go - 1


@inline
def price_of_detour(tours: Tours, origin: Record, area: Record, to_beat: float) -> float:
    """What the score gains if an area comes after `origin`; infinity if that is no better, or breaks a limit."""
    tally, route, goal = tours.tally, tours.stops[origin.route], tours.stops[origin.next]
    there, back = leg(tours, route, origin, area), leg(tours, route, area, goal)
    added = there.base + back.base - goal.step
    if route.turns:
        added -= joined(goal.before, goal.after)
    if added >= to_beat:
        return np.inf
    if route.turns:
        arrived = forward(origin.before, tours.blocks[there.block].extra)
        added += joined(forward(arrived, tours.blocks[back.block].extra), goal.after)
    if is_broken(tally, route, route.total + added):
        return np.inf
    return added + pressure(tally, route.total + added) - pressure(tally, route.total)


@helper
def write_down(tours: Tours, order: Array) -> None:
    """The routes as one list: the areas that are in none, then each start followed by its areas."""
    stops, tally, place = tours.stops, tours.tally, 0
    for area in range(tally.areas if tally.left else 0):
        if stops[area].route == NOWHERE:
            order[place] = area
            place += 1
    for start in range(tally.areas, tally.areas + tally.vehicles):
        stop = start
        while stops[stop].next != NOWHERE:
            order[place], stop = stop, stops[stop].next
            place += 1


@helper
def lay_out(tours: Tours, order: Array, spare: Array) -> None:
    """Replace the routes by a list such as `write_down` makes. A route that breaks its limit loses its last areas."""
    stops, tally = tours.stops, tours.tally
    tally.total, tally.pressure, tally.left, tally.broken = 0, 0.0, tally.areas, 0
    for area in range(tally.areas):
        stops[area].route = NOWHERE
    stop = len(order)
    for place in range(len(order) - 1, -1, -1):
        start = wide(order[place])
        if start >= tally.areas:
            route, end = stops[start], start + tally.vehicles
            route.next, route.total, stops[end].step = end, 0, 0
            paste(tours, start, order, place + 1, stop - place - 1, ONE)
            while is_broken(tally, route, route.total) and route.next != end:
                kept = wide(stops[stops[end].prev].prev)
                cut(tours, kept, end, spare, ZERO)
                paste(tours, kept, spare, ZERO, ZERO, ONE)
            stop = place
    commit(tours)
