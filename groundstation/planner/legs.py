"""The table of legs for a mission, with no needless work in it.

A fixed-wing needs 64 lengths for a pair of areas, but good routes only join near neighbours. So each area's searches
stop just beyond its nearest few, and every other leg is a guess: a rotor's distance and something for turning. When
the best routes use a guess, it is measured. The area-to-area part depends on the map and the mission's areas alone,
so it is kept between plans, and is the same whether it was kept or not.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise

import numpy as np

from swarmrig.groundstation.planner.effort import Effort
from swarmrig.groundstation.planner.kernels.tours import BLOCK, PAIR
from swarmrig.groundstation.planner.kernels.units import CELL, GUESS, NO_WAY, TOO_LONG
from swarmrig.groundstation.planner.leg_lengths import Floats, Ints, LegMeasurer
from swarmrig.groundstation.planner.problem import LegTable, nearest
from swarmrig.groundstation.planner.task import Task
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Motion

_DIRECT = 96  # how many of the nearest areas get a rotor's distance round the obstacles
_TURNING = 3  # cells that a guess adds to a rotor's distance: more than a good leg takes, so that guesses do not tempt
_ABOUT_TURN = 9  # cells that it adds where the search has shown the headings to be awkward
_ROOM = 4  # cells that a search goes on beyond the last neighbour
_FULL_CIRCLE = 12.0  # the least that it goes, for areas so close that a vehicle must come round again
_ROWS_AT_ONCE = 256  # bounds the scratch memory
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 8, 32  # 4 cost 1% on scattered areas, and 16 up to 3% on dense clusters
_SECONDS_PER_CELL = 0.8e-6  # measured: what one more neighbour adds to the table's time, for each cell of the map
_VEHICLE_BLOCKS = 8192  # shared among the vehicles' starts, and again their homes: 4 MB


class _LegCache:
    """The legs between a mission's areas for one kind of vehicle. A row is measured when it is first needed."""

    def __init__(self, airspace: Airspace, motion: Motion, cells: tuple[Cell, ...], neighbours: int) -> None:
        self.number = {cell: number for number, cell in enumerate(cells)}
        self._places = np.array([airspace.index(cell) for cell in cells], np.int64)
        self._neighbours = min(neighbours, len(cells) - 1) if motion == "fixed-wing" else 0
        self._done = np.zeros(len(cells), np.bool_)
        self.pairs = np.zeros((len(cells), len(cells)), PAIR)
        self.blocks = np.zeros((len(cells), self._neighbours), BLOCK)

    def complete(self, measurer: LegMeasurer, needed: Ints, threads: bool) -> None:
        rows = needed[~self._done[needed]]
        if not threads or len(rows) < 2:
            self._measure_all(measurer, rows)
            return
        with ThreadPoolExecutor() as pool:
            other_half = pool.submit(self._measure_all, LegMeasurer(measurer.airspace), rows[1::2])
            self._measure_all(measurer, rows[::2])
            other_half.result()

    def _measure_all(self, measurer: LegMeasurer, rows: Ints) -> None:
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            self._measure(measurer, rows[first : first + _ROWS_AT_ONCE])

    def _measure(self, measurer: LegMeasurer, rows: Ints) -> None:
        pairs = np.zeros((len(rows), len(self._places)), PAIR)
        direct = pairs["base"] = measurer.direct(self._places[rows], self._places, _DIRECT)
        if self._neighbours:
            near = nearest(direct, self._neighbours + 1)[:, 1:]
            limits, guesses = _reach(direct, near, _ROOM, len(self._places) <= self._neighbours + 1)
            bases, self.blocks[rows] = _split(
                measurer.outbound(self._places[rows], None, self._places[near], limits, guesses)
            )
            pairs["base"] = _with_turning(direct, measurer.safe_headings[self._places] > 0)
            each = np.arange(len(rows))[:, None]
            pairs["base"][each, near] = bases
            pairs["block"][each, near] = 1 + rows[:, None] * self._neighbours + np.arange(self._neighbours)
        self.pairs[rows] = pairs
        self._done[rows] = True


_leg_cache = lru_cache(maxsize=4)(_LegCache)


def forget_tables() -> None:
    """Drop what is kept between plans, for a timing from cold."""
    _leg_cache.cache_clear()


def _affordable(airspace: Airspace, effort: Effort) -> int:
    """How many neighbours to measure, so that the table takes no more than about half of the time on one core."""
    if effort.seconds is None:
        return _FEWEST_NEIGHBOURS if effort.is_open else _MOST_NEIGHBOURS
    count = effort.seconds / 2 / (_SECONDS_PER_CELL * airspace.width * airspace.height) - _FEWEST_NEIGHBOURS
    return int(min(max(count, _FEWEST_NEIGHBOURS), _MOST_NEIGHBOURS))


def _reach(direct: Ints, near: Ints, room: int, everything: bool) -> tuple[Floats, Floats]:
    """How far each row's searches must go to find its near sites, and the guess for a leg that they do not find."""
    lengths = np.take_along_axis(direct, near, axis=1)
    cells = np.where(lengths < TOO_LONG, lengths / CELL, 0.0)
    limits = np.full(len(near), np.inf) if everything else np.maximum(cells.max(axis=1) + room, _FULL_CIRCLE)
    return limits, cells + _ABOUT_TURN


def _with_turning(direct: Ints, possible: np.ndarray | bool = True) -> Ints:
    return np.where((direct < TOO_LONG) & possible, direct + _TURNING * (CELL + 1) | GUESS, NO_WAY)


def _split(lengths: Ints) -> tuple[Ints, np.ndarray]:
    """Each leg's least length, and a block of what each pair of headings adds to that."""
    bases = lengths.min(axis=(2, 3))
    extras = np.empty((*bases.shape, 8, 8), np.int64)
    np.subtract(lengths, bases[:, :, None, None], out=extras)
    return bases, extras.reshape(*bases.shape, 64).view(BLOCK)[..., 0]


class MapTable(LegTable):
    """`known` are the task's areas and all others that a later task may have."""

    def __init__(self, task: Task, measurer: LegMeasurer, known: tuple[Cell, ...], effort: Effort) -> None:
        airspace, areas, neighbours = task.airspace, task.areas, _affordable(task.airspace, effort)
        _, motions, starts, _, homes, *_ = zip(*task.vehicles, strict=True)
        present = sorted(set(motions))  # a fixed-wing comes first, so that its blocks keep the cache's numbers
        super().__init__(len(present), len(areas) + len(starts))
        self.kinds = np.array([present.index(motion) for motion in motions], np.int64)
        self.turns = np.array([motion == "fixed-wing" for motion in motions])
        self._measurer, self._areas, self._neighbours = measurer, len(areas), neighbours
        self._origins = np.array([airspace.index(cell) for cell in (*areas, *(s.cell for s in starts))], np.int64)
        self._homes = np.array([airspace.index(cell) for cell in homes if cell], np.int64)
        self._headings = np.array([HEADING_NUMBER[start.heading] for start in starts], np.int64)
        self._idle = [measurer.way_home(vehicle.start, vehicle.motion, vehicle.home) for vehicle in task.vehicles]
        self._searched: dict[int, float] = {}
        for kind, motion in enumerate(present):
            cache = _leg_cache(airspace, motion, known, neighbours)
            rows = np.array([cache.number[area] for area in areas], np.int64)
            cache.complete(measurer, rows, threads=not effort.is_open)
            self.pairs[kind, : len(areas), : len(areas)] = cache.pairs.take(rows, 0).take(rows, 1)
            self.blocks = np.concatenate([self.blocks, cache.blocks.ravel()])
        for kind in range(len(present)):
            vehicles, share = np.flatnonzero(self.kinds == kind), max(_VEHICLE_BLOCKS // len(starts), neighbours)
            self._add_starts(kind, vehicles, share)
            if len(self._homes):
                self._add_homes(kind, vehicles, share)

    def _add_starts(self, kind: int, vehicles: Ints, share: int) -> None:
        count, measurer = self._areas, self._measurer
        sites, bases, places = count + vehicles, self.pairs["base"][kind], self._origins[:count]
        bases[count:, :count] = NO_WAY
        direct = bases[sites, :count] = measurer.direct(self._origins[sites], places, share)
        if self.turns[vehicles[0]]:
            bases[sites, :count] = _with_turning(direct, measurer.safe_headings[places] > 0)
            near = nearest(direct, share)
            reach = _reach(direct, near, _ABOUT_TURN, share >= count)
            lengths = measurer.outbound(self._origins[sites], self._headings[vehicles], places[near], *reach)
            self._store(sites[:, None], near, lengths)

    def _add_homes(self, kind: int, vehicles: Ints, share: int) -> None:
        count, turns = self._areas, self.turns[vehicles[0]]
        sites, bases = count + vehicles, self.pairs["base"][kind]
        direct = self._measurer.direct(self._homes[vehicles], self._origins, share + len(self._homes), inbound=True)
        bases[:, sites] = (_with_turning(direct) if turns else direct).T
        if turns:
            near = nearest(direct[:, :count], share)
            self._measure_homeward(vehicles, near, *_reach(direct, near, _ABOUT_TURN, share >= count))
        bases[sites, sites] = [self._idle[vehicle] for vehicle in vehicles]

    def _measure_homeward(self, vehicles: Ints, origins: Ints, limits: Floats, guesses: Floats) -> None:
        lengths = self._measurer.inbound(self._homes[vehicles], self._origins[origins], limits, guesses)
        self._store(origins, self._areas + vehicles[:, None], lengths)

    def _store(self, rows: Ints, columns: Ints, lengths: Ints) -> None:
        bases, blocks = _split(lengths)
        self.pairs["base"][0, rows, columns] = bases
        self.pairs["block"][0, rows, columns] = len(self.blocks) + np.arange(bases.size).reshape(bases.shape)
        self.blocks = np.concatenate([self.blocks, blocks.ravel()])

    def total(self, vehicle: int, route: list[tuple[int, int]]) -> int:
        """The length of a route of areas and arrival headings."""
        ends, total = (self._areas + vehicle, 0), 0
        for (origin, before), (goal, after) in pairwise([ends, *route, ends]):
            base, block = self.pairs[self.kinds[vehicle], origin, goal].item()
            total += base + int(self.blocks["extra"][block, 8 * before + after])
        return total

    def sharpen(self, vehicle: int, origin: int, goal: int, guess: int) -> None:
        if not self.turns[vehicle]:
            self._sharpen_direct(vehicle, origin, goal)
            return
        # A site's searches only ever widen, so that a leg once measured stays measured.
        key = -goal if goal >= self._areas else origin
        limit = self._searched[key] = max(self._searched.get(key, 0.0), 1.2 * guess / CELL + _ROOM)
        self._sharpen_turning(vehicle, origin, goal, np.array([limit]))

    def _sharpen_direct(self, vehicle: int, origin: int, goal: int) -> None:
        bases, count, places = self.pairs["base"][self.kinds[vehicle]], self._areas, self._origins
        if goal >= count:
            bases[:count, goal] = self._measurer.direct(self._homes[[vehicle]], places[:count], count, inbound=True)[0]
            return
        bases[origin, :count] = self._measurer.direct(places[[origin]], places[:count], count)[0]
        if bases[origin, goal] >= TOO_LONG:
            bases[:, goal] = self._measurer.direct(places[[goal]], places, len(places), inbound=True)[0]

    def _sharpen_turning(self, vehicle: int, origin: int, goal: int, limits: Floats) -> None:
        """The search is paid for, so the legs to the neighbours of its far end are taken from it too."""
        bases, count = self.pairs["base"][0], self._areas
        far = origin if goal >= count else goal
        around = nearest(bases[None, far, :count], self._neighbours)[0]
        sites = np.array([[far, *(site for site in around if site not in (origin, goal))]], np.int64)
        guesses = np.zeros(sites.shape)
        if goal >= count:
            self._measure_homeward(np.array([vehicle]), sites, limits, guesses)
            return
        headings = self._headings[[vehicle]] if origin >= count else None
        lengths = self._measurer.outbound(self._origins[[origin]], headings, self._origins[sites], limits, guesses)
        self._store(np.array([[origin]]), sites, lengths)
        if bases[origin, goal] >= TOO_LONG:
            self._rule_out(origin, headings, goal)

    def _rule_out(self, origin: int, headings: Ints | None, goal: int) -> None:
        """A leg has proved impossible. Find all others with one of its ends, rather than learn them one by one."""
        bases, places, whole = self.pairs["base"][0], self._origins[None], np.array([np.inf])
        onward = self._measurer.outbound(self._origins[[origin]], headings, places, whole, np.zeros(places.shape))
        bases[origin, np.flatnonzero(onward[0, : self._areas].min(axis=(1, 2)) >= TOO_LONG)] = NO_WAY
        inward = self._measurer.inbound(self._origins[[goal]], places, whole, np.zeros(places.shape))
        bases[inward[0].min(axis=(1, 2)) >= TOO_LONG, goal] = NO_WAY
