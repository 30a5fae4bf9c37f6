"""The multiple ant colony system: colonies search side by side, and compare their best routes after each round.

Only at the end of a round do they share anything or does the table change, so the result of a given seed and number
of iterations does not depend on how the threads were scheduled, or on whether there were any.
"""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.groundstation.planner.effort import Effort
from swarmrig.groundstation.planner.kernels.colony import SCRATCH_ROWS, forage, trace
from swarmrig.groundstation.planner.kernels.tours import NOWHERE, STOP, TALLY
from swarmrig.groundstation.planner.kernels.units import NO_WAY, TOO_LONG
from swarmrig.groundstation.planner.problem import Problem, nearest
from swarmrig.streams import derive

Order = NDArray[np.uint32]

WALKS, DEPOSIT = 6, 1.0  # benchmarks/plan_ants.py sets each to 0, to show what ants and pheromone are worth
_COLONIES = 2
_ROUNDS = 8  # from halfway on, every colony takes up the leader's routes after each
_CANDIDATES = 24
_HOT, _COLD = 0.4, 0.02  # in typical legs, at the first iteration and the last
_FIRST_ITERATIONS, _REPLAN_ITERATIONS = 10, 4  # in flight: within about 0.2% of the best on 26 areas
_AREAS_PER_CALL = 60  # about a millisecond between looks at the clock
_NEARLY = 0.95
_WORTHWHILE = 0.01  # the share that a replan must gain to change the routes


class Solution(NamedTuple):
    """The best routes that a search has found."""

    rank: tuple[int, int, int]
    """Areas left, the makespan if that is the objective, and the total length."""
    left: list[int]
    routes: list[list[tuple[int, int]]]
    """Each vehicle's areas and arrival headings."""
    totals: list[int]


class _Layout:
    """What all colonies share and none changes: the candidate lists, and the stops before any route is laid."""

    def __init__(self, problem: Problem) -> None:
        areas, vehicles = problem.areas, problem.vehicles
        sites = areas + vehicles
        lengths = problem.table.pairs["base"][:, :, :areas].min(axis=0)
        np.fill_diagonal(lengths, 2 * NO_WAY)
        near = nearest(lengths, min(_CANDIDATES, max(areas - 1, 0)))
        self.near_areas = near.astype(np.uint32)
        self.near_starts = np.ascontiguousarray((areas + nearest(lengths[areas:].T, 2)[:, [0, -1]]).astype(np.uint32))
        self.from_start = lengths[areas:].min(axis=0)
        typical = np.take_along_axis(lengths[:areas], near[:areas, :3], axis=1)
        typical = typical[typical < TOO_LONG]
        self.scale = max(int(typical.sum()) / max(typical.size, 1), problem.load_unit)
        self.stops = stops = np.zeros(sites + vehicles, STOP)
        numbers, starts, ends = np.arange(sites), stops[areas:sites], stops[sites:]
        stops["column"][:sites], stops["row"][:sites], ends["column"] = numbers, numbers * sites, numbers[areas:]
        starts["route"] = ends["route"] = numbers[areas:]
        starts["prev"] = ends["next"] = NOWHERE
        starts["limit"], starts["table"], starts["turns"] = problem.limits, problem.kinds * sites**2, problem.turns


class _Colony:
    def __init__(self, problem: Problem, layout: _Layout, seed: int, order: Order) -> None:
        self.problem, self.layout = problem, layout
        self.stops, self.saved = layout.stops.copy(), np.empty_like(layout.stops)
        self.kept, self.best = order.copy(), order.copy()
        self.trails = np.zeros((len(order), len(order)), np.float32)
        self.scratch = np.zeros((SCRATCH_ROWS, len(self.stops) + 64), np.uint32)
        self.sums = np.zeros(_CANDIDATES + 2)
        self.tallies: NDArray[Any] = np.zeros(1, TALLY)
        self.tally = tally = self.tallies[0]
        tally["areas"], tally["vehicles"], tally["state"] = problem.areas, problem.vehicles, seed
        tally["load_mask"], tally["load_unit"], tally["scale"] = problem.load_mask, problem.load_unit, layout.scale
        tally["limit_mask"] = problem.limit_mask
        tally["target"] = 0.0 if problem.makespan else math.inf
        tally["trials"], tally["walks"], tally["deposit"] = int(0.6 * problem.areas) + 6, WALKS, DEPOSIT
        self.done = 0
        self.forget_best()

    @property
    def rank(self) -> tuple[int, int, int]:
        return int(self.tally["best_left"]), int(self.tally["best_span"]), int(self.tally["best_total"])

    def forget_best(self) -> None:
        self.tally["best_left"] = len(self.stops)

    def run(self, shares: Sequence[float] | NDArray[np.float64], order: Order | None = None) -> None:
        """Iterate once for each share, which says how far through the whole search that iteration is."""
        heats = self.layout.scale * _HOT * (_COLD / _HOT) ** np.asarray(shares, np.float64)
        self.done += len(heats)
        table, layout = self.problem.table, self.layout
        forage(
            *(self.stops, self.saved, table.pairs.ravel(), table.blocks, self.tallies),
            *(layout.near_areas, layout.near_starts, self.trails, self.kept if order is None else order, self.best),
            *(self.scratch, self.sums, heats),
        )

    def settle(self, order: Order, deadline: float = math.inf) -> Solution | None:
        """Make these routes true: measure every guess in them, and mend what that breaks. None if time runs out."""
        problem, order = self.problem, order.copy()
        headings, lengths = np.zeros((2, len(self.stops)), np.int64)
        while True:
            self.forget_best()
            self.run([], order)
            lengths[:] = 0
            trace(self.stops, problem.table.pairs.ravel(), problem.table.blocks, problem.areas, headings, lengths)
            guessed = np.flatnonzero(lengths & problem.guess_mask).tolist()
            if not guessed:
                break
            for number in guessed:
                if time.perf_counter() > deadline:
                    return None
                stop = self.stops[number]
                vehicle = int(stop["route"]) - problem.areas
                problem.table.sharpen(vehicle, int(stop["prev"]), int(stop["column"]), int(lengths[number]))
        routes: list[list[tuple[int, int]]] = [[] for _ in range(problem.vehicles)]
        left, routed = np.split(order, [self.rank[0]])
        for number, heading in zip(routed.tolist(), headings[routed].tolist(), strict=True):
            if number >= problem.areas:
                route = routes[number - problem.areas]
            else:
                route.append((number, heading))
        return Solution(self.rank, left.tolist(), routes, self.stops["total"][problem.areas : len(order)].tolist())

    def measure(self, order: Order) -> None:
        """Measure the guesses in these routes as if there were no limits, since a guess may be all that breaks one."""
        self.stops["limit"] = TOO_LONG
        self.settle(order)
        self.stops["limit"] = self.layout.stops["limit"]


class _Search:
    """The judge is a colony that never searches: it settles the others' best routes."""

    def __init__(self, problem: Problem, effort: Effort, seed: int, previous: list[list[int]]) -> None:
        layout = _Layout(problem)
        order = _first_order(layout, previous)
        self.judge, *self.colonies = (
            _Colony(problem, layout, int.from_bytes(derive(seed, "colony", number)), order)
            for number in range(1 + (1 if effort.is_open else _COLONIES))
        )
        self.effort, self.stopped = effort, False
        self.settling = 0.0  # seconds held back for the last comparison
        quick = _REPLAN_ITERATIONS if any(previous) else _FIRST_ITERATIONS
        self.iterations = quick if effort.is_open else effort.iterations or math.inf
        self.rounds = 1 if effort.is_open else int(min(_ROUNDS, self.iterations))
        if problem.is_limited:
            self.judge.measure(order)
        self.incumbent = self.judge.settle(order) if any(previous) else None
        for colony in self.colonies:
            colony.run([])
        self.began, self.judged_at = time.perf_counter(), 0

    def run(self) -> Solution:
        champion, round_ = self.incumbent, 0
        with ThreadPoolExecutor() as pool:
            try:
                # The last round is repeated if it held back more time for measuring than that took.
                while round_ < self.rounds or not self._is_spent():
                    round_ = min(round_ + 1, self.rounds)
                    others = [pool.submit(self._work, colony, round_) for colony in self.colonies[1:]]
                    self._work(self.colonies[0], round_)
                    for other in others:
                        other.result()
                    champion = self._compare(champion, round_)
            finally:
                self.stopped = True
        self.effort.report(1.0)
        assert champion
        return champion

    def _is_spent(self) -> bool:
        out_of_time = self.effort.spent() > _NEARLY * (self.effort.seconds or math.inf)
        return out_of_time or self.colonies[0].done >= self.iterations

    def _work(self, colony: _Colony, round_: int) -> None:
        span, until = max(self.effort.deadline - self.settling - self.began, 1e-9), round_ / self.rounds
        while not self.stopped:
            share = max(colony.done / self.iterations, (time.perf_counter() - self.began) / span)
            if share >= until:
                return
            count = max(_AREAS_PER_CALL // colony.problem.areas, 1)
            shares = share + np.arange(1, count + 1) / self.iterations
            colony.run(shares[: max(np.count_nonzero(shares <= until), 1)])
            if colony is self.colonies[0]:
                self.effort.report(share)

    def _compare(self, champion: Solution | None, round_: int) -> Solution | None:
        began, done = time.perf_counter(), sum(colony.done for colony in self.colonies)
        if champion and done == self.judged_at:
            self.settling /= 2
            return champion
        self.judged_at = done
        leader = min(self.colonies, key=lambda colony: colony.rank)
        found = self.judge.settle(leader.best, self.effort.deadline if champion else math.inf)
        for colony in self.colonies:
            colony.forget_best()  # it may have rested on a guess that has now been measured
            if 2 * round_ >= self.rounds:
                colony.kept[:] = leader.kept
        self.settling = 2 * (time.perf_counter() - began)
        return found if found and (not champion or found.rank < champion.rank) else champion


def solve(problem: Problem, effort: Effort, seed: int, previous: list[list[int]]) -> Solution:
    """The best routes found, for a problem with at least one area. `previous` lists each vehicle's areas so far."""
    search = _Search(problem, effort, seed, previous)
    found = search.run()
    return _steadied(found, search.incumbent) if search.incumbent else found


def _first_order(layout: _Layout, routes: list[list[int]]) -> Order:
    """These routes, and before them the other areas: the nearest first, since batteries may not last for all."""
    areas = len(layout.from_start)
    routed = [stop for vehicle, route in enumerate(routes) for stop in (areas + vehicle, *route)]
    loose = np.array(sorted(set(range(areas)).difference(routed)), np.int64)
    return np.concatenate([loose[np.argsort(layout.from_start[loose], kind="stable")], routed]).astype(np.uint32)


def _steadied(found: Solution, old: Solution) -> Solution:
    """The old routes wherever the new ones gain too little to be worth sending."""
    measure = 1 if old.rank[1] > found.rank[1] else 2
    if found.rank[0] == old.rank[0] and found.rank[measure] > (1 - _WORTHWHILE) * old.rank[measure]:
        return old
    for vehicle, (route, before) in enumerate(zip(found.routes, old.routes, strict=True)):
        if found.totals[vehicle] == old.totals[vehicle] and dict(route).keys() == dict(before).keys():
            found.routes[vehicle] = before
    return found
