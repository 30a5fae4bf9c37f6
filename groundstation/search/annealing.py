"""Simulated annealing of a fleet's sweeps over the lattice.

A cell pays its probability once, times a weight that falls with the step in which it is first crossed. A change that
makes a route longer delays all that follows; that is charged at the route's price of a step, which is worked out now
and then, so that judging a change takes a constant time. A `slot` is a vehicle and a step in one number.
"""

import math
from typing import NamedTuple

import numpy as np

from swarmrig.groundstation.planner.kernels.chance import below, uniform
from swarmrig.groundstation.planner.kernels.jit import ONE, ZERO, Array, Record, helper, inline, kernel
from swarmrig.navigation.sweep_lattice import Lattice

_STEP_BITS = 10
_STEP_MASK = (1 << _STEP_BITS) - 1
_LONGEST_CUT = 7
SPARE_STEPS = 12
"""The end of each route, which is worth next to nothing and takes up changes in length."""
_TURN_COSTS = (0.0, 0.06, 0.3, 1.0, 0.3, 0.06)  # in steps, by the change of heading
_HOTTEST, _COLDEST, _EARLY_COOLING = 0.2, 0.005, 0.08  # as shares of a step's price
_EARLY_SHARE = 0.22


class _Sweeps(NamedTuple):
    routes: Array
    prices: Array
    """What a delay of one step costs the rest of a route."""
    mass: Array
    weights: Array
    inside: Array
    visits: Array
    slots: Array
    """For each cell, the exclusive or of its visits' slots: with one visit, the slot itself."""
    offsets: Array
    headings: Array
    """By the difference of two cells' numbers, counted from the middle. -1 unless they are neighbours."""
    turn_costs: Array
    fresh: Array
    """The cells that a change would put in."""


def annealed(lattice: Lattice, routes: Array, moves: int) -> Array:
    """`routes` has a row of cells for each vehicle, from its start on."""
    routes, width, steps = routes.copy(), lattice.width, routes.shape[1]
    headings = np.full(2 * width + 3, -1)
    headings[lattice.offsets + width + 1] = range(6)
    # A search may be called off at any time, so its first third counts most.
    flown = np.arange(steps + 1) / steps
    weights = 1 - flown**2.5 + 0.8 * np.maximum(1 - 3 * flown, 0)
    visits, slots = np.zeros((2, len(lattice.mass)), np.int64)
    tables = lattice.offsets, headings, np.array(_TURN_COSTS) * lattice.turn_weight, np.zeros(steps, np.int64)
    sweeps = _Sweeps(routes, np.zeros(routes.shape), lattice.mass, weights, lattice.inside, visits, slots, *tables)
    _anneal(sweeps, np.ones(1, np.uint64).view([("state", "u8")]), moves)
    return routes


@kernel
def _anneal(sweeps: _Sweeps, dices: Array, moves: int) -> None:
    dice, (vehicles, steps) = dices[0], sweeps.routes.shape
    for vehicle in range(vehicles):
        _count(sweeps, vehicle, ZERO, steps, ONE)
    rounds = moves // (vehicles * steps) + 1
    for done in range(rounds):
        heat = _HOTTEST + (_COLDEST - _HOTTEST) * done / rounds
        for vehicle in range(vehicles):
            _price(sweeps, vehicle)
        for _ in range(vehicles * steps):
            vehicle, share = below(dice, vehicles), uniform(dice)
            step = int(share * (0.4 + 0.6 * share) * (steps - SPARE_STEPS))
            # Heat would tangle the early steps, for which the beam search has done well.
            own_heat = heat * sweeps.prices[vehicle, step + 1] * (_EARLY_COOLING if step < _EARLY_SHARE * steps else 1)
            if uniform(dice) < 0.2:
                _try_reversal(sweeps, dice, vehicle, step, own_heat)
            else:
                _try_detour(sweeps, dice, vehicle, step, own_heat)


@inline
def _try_reversal(sweeps: _Sweeps, dice: Record, vehicle: int, step: int, heat: float) -> None:
    """Fly a stretch backwards, where the route passes beside itself."""
    routes, weights = sweeps.routes, sweeps.weights
    beside = routes[vehicle, step] + sweeps.offsets[below(dice, 6)]
    last = sweeps.slots[beside] & _STEP_MASK
    if sweeps.visits[beside] != 1 or sweeps.slots[beside] >> _STEP_BITS != vehicle:
        return
    if (
        not step + 1 < last < routes.shape[1] - 3
        or _heading(sweeps, routes[vehicle, step + 1], routes[vehicle, last + 1]) < 0
    ):
        return
    gain = 0.0
    for old in range(step + 1, last + 1):
        cell = sweeps.fresh[last - old] = routes[vehicle, old]
        gain += sweeps.mass[cell] * (weights[step + 1 + last - old] - weights[old]) / sweeps.visits[cell]
    gain += sweeps.prices[vehicle, step + 1] * _turns_saved(sweeps, vehicle, step, last - step, last - step)
    if _accepts(dice, gain, heat):
        _splice(sweeps, vehicle, step, last - step, last - step)


@inline
def _try_detour(sweeps: _Sweeps, dice: Record, vehicle: int, step: int, heat: float) -> None:
    """Put a random way in place of a few steps. A teammate that loses a cell to it cuts that corner, if it can."""
    routes, visits, slots, weights = sweeps.routes, sweeps.visits, sweeps.slots, sweeps.weights
    cut = below(dice, 3 if uniform(dice) < 0.5 else _LONGEST_CUT + 1)
    put = cut + below(dice, 3) - 1
    if put < 0 or not _draw_way(sweeps, dice, vehicle, step, cut, put):
        return
    gain = (cut - put) * sweeps.prices[vehicle, step + cut + 1]
    gain += sweeps.prices[vehicle, step + 1] * _turns_saved(sweeps, vehicle, step, cut, put)
    for old in range(step + 1, step + cut + 1):
        _count(sweeps, vehicle, old, old + 1, -ONE)
        gain -= _added(sweeps, routes[vehicle, old], old)
    loser = corner = -1
    for place in range(put):
        cell, new = sweeps.fresh[place], step + 1 + place
        other, at = slots[cell] >> _STEP_BITS, slots[cell] & _STEP_MASK
        is_a_teammates = visits[cell] == 1 and other != vehicle and 0 < at < routes.shape[1] - 4
        if loser < 0 and is_a_teammates and _heading(sweeps, routes[other, at - 1], routes[other, at + 1]) >= 0:
            loser, corner = other, at
            gain += sweeps.prices[other, at + 1] * (1 + _turns_saved(sweeps, other, at - 1, ONE, ZERO))
            gain += sweeps.mass[cell] * (weights[new] - weights[at])
        else:
            gain += _added(sweeps, cell, new)
        visits[cell] += 2  # a way that crosses itself is paid once
    for place in range(put):
        visits[sweeps.fresh[place]] -= 2
    _count(sweeps, vehicle, step + 1, step + cut + 1, ONE)
    if _accepts(dice, gain, heat):
        _splice(sweeps, vehicle, step, cut, put)
        if loser >= 0:
            _splice(sweeps, loser, corner - 1, ONE, ZERO)


@inline
def _draw_way(sweeps: _Sweeps, dice: Record, vehicle: int, step: int, cut: int, put: int) -> bool:
    cell, goal, own = sweeps.routes[vehicle, step], sweeps.routes[vehicle, step + cut + 1], vehicle << _STEP_BITS | step
    for place in range(put):
        first, chosen = below(dice, 6), -1
        for turn in range(first, first + 6):
            onward = cell + sweeps.offsets[turn - 6 if turn >= 6 else turn]
            if not (sweeps.inside[onward] and 0 < _steps_between(sweeps, onward, goal) <= put - place):
                continue
            if not (sweeps.visits[onward] and place) or own < sweeps.slots[onward] <= own + cut or uniform(dice) < 0.3:
                chosen = onward
                break
        if chosen < 0:
            return False
        cell = sweeps.fresh[place] = chosen
    return bool(_heading(sweeps, cell, goal) >= 0)


@inline
def _accepts(dice: Record, gain: float, heat: float) -> bool:
    return gain > -8 * heat and gain > heat * math.log(1 - uniform(dice))


@inline
def _added(sweeps: _Sweeps, cell: int, step: int) -> float:
    """What one more visit to a cell would bring."""
    if sweeps.visits[cell] > 1:
        return 0.0
    earned = sweeps.weights[sweeps.slots[cell] & _STEP_MASK] if sweeps.visits[cell] else 0.0
    return float(sweeps.mass[cell] * max(sweeps.weights[step] - earned, 0.0))


@inline
def _turns_saved(sweeps: _Sweeps, vehicle: int, step: int, cut: int, put: int) -> float:
    route, saved = sweeps.routes[vehicle], 0.0
    for old in range(max(step, 1), step + cut + 2):
        saved += _turn_cost(sweeps, route[old - 1], route[old], route[old + 1])
    before, cell = route[max(step - 1, 0)], route[step]
    for place in range(put + 2):
        onward = sweeps.fresh[place] if place < put else route[step + cut + 1 + place - put]
        saved -= _turn_cost(sweeps, before, cell, onward) if step or place else 0.0
        before, cell = cell, onward
    return saved


@inline
def _turn_cost(sweeps: _Sweeps, before: int, cell: int, onward: int) -> float:
    return float(sweeps.turn_costs[abs(_heading(sweeps, cell, onward) - _heading(sweeps, before, cell)) % 6])


@inline
def _heading(sweeps: _Sweeps, cell: int, onward: int) -> int:
    place = onward - cell + len(sweeps.headings) // 2
    return int(sweeps.headings[place]) if 0 <= place < len(sweeps.headings) else -1


@inline
def _steps_between(sweeps: _Sweeps, cell: int, goal: int) -> int:
    width = sweeps.offsets[2]
    rows = math.floor((goal - cell) / (width + 0.5) + 0.5)
    along = goal - cell - rows * width
    return int(max(abs(rows), abs(along), abs(along - rows)))


@inline
def _count(sweeps: _Sweeps, vehicle: int, first: int, end: int, change: int) -> None:
    for step in range(first, end):
        sweeps.visits[sweeps.routes[vehicle, step]] += change
        sweeps.slots[sweeps.routes[vehicle, step]] ^= vehicle << _STEP_BITS | step


@helper
def _price(sweeps: _Sweeps, vehicle: int) -> None:
    price = 0.0
    for step in range(sweeps.routes.shape[1] - 1, -1, -1):
        cell = sweeps.routes[vehicle, step]
        price += sweeps.mass[cell] * (sweeps.weights[step] - sweeps.weights[step + 1]) / sweeps.visits[cell]
        sweeps.prices[vehicle, step] = price


@helper
def _splice(sweeps: _Sweeps, vehicle: int, step: int, cut: int, put: int) -> None:
    """The route keeps its length: its end falls off, or it steps back once."""
    route, steps = sweeps.routes[vehicle], sweeps.routes.shape[1]
    end = step + cut + 1 if cut == put else steps
    _count(sweeps, vehicle, step + 1, end, -ONE)
    if put > cut:
        for later in range(steps - 1, step + put, -1):
            route[later] = route[later - 1]
    elif put < cut:
        for later in range(step + put + 1, steps):
            route[later] = route[later + 1] if later + 1 < steps else route[later - 2]
    for place in range(put):
        route[step + 1 + place] = sweeps.fresh[place]
    _count(sweeps, vehicle, step + 1, end, ONE)
