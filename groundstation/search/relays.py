"""Keeps a search in contact with its base, by a chain of vehicles that hover as relays.

The posts that a relay may take form a tree, with the base at its root and a link along each branch. The chain is one
path in that tree. It changes by a post at a time, at its tip, so that no vehicle is cut off on the way.
"""

import math
from collections.abc import Sequence

import numpy as np

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.lines import cell_of, is_free
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import Floats, lattice_of
from swarmrig.navigation.sweep_walks import DEPTH, heading_of
from swarmrig.vehicle.search.messages import CHAIN, OFF_DUTY, TIMEOUTS_OF_SILENCE
from swarmrig.vehicle.search.radio_coverage import BASE, Chain, RadioCoverage
from swarmrig.vehicle.search.swept_map import SweptMap

Path = tuple[int, ...]
"""The cells of a chain's posts, from the base outwards."""

_MOST_POSTS = 80
_LEAST_NEW_SHARE = 0.08  # of a post's coverage
_HORIZON_STEPS = 2 * DEPTH
_REVIEW_STEPS = 3


class RelayPlanner:
    """Chooses the chain under which the vehicles that are left to sweep gather probability fastest."""

    def __init__(self, briefing: Briefing, gossip: Gossip, vehicles: Sequence[int]) -> None:
        self._mission, self._gossip, self._vehicles = briefing.mission, gossip, vehicles
        self._lattice = lattice = lattice_of(briefing.mission)
        self._coverage = RadioCoverage(briefing, lattice)
        self._swept = SweptMap(lattice, gossip, briefing.mission.task["miss"])
        self._step_ticks = briefing.ticks_per_cell * lattice.step_m / briefing.mission.cell_m
        self._paths: list[Path] = []
        self._wanted: Path = ()
        self._chain: Chain | None = None
        self._review_at = 0.0
        self._relayed_at: dict[int, int] = {}
        """When each stationary node was last heard to pass on the ground's own frames."""

    def update(self, tick: int, heard: Sequence[tuple[int, Message]]) -> None:
        self._swept.hear(heard)
        peers, chain = self._gossip.peers, self._chain or Chain()
        silence = TIMEOUTS_OF_SILENCE * peers.timeout
        for sender, message in heard:
            if sender in self._mission.stationary_numbers and peers.ground in (seen.node for seen in message.sightings):
                self._relayed_at[sender] = tick
        stationary = tuple(sorted(node for node, at in self._relayed_at.items() if tick - at <= silence))
        if stationary != self._coverage.stationary:
            self._coverage.stationary, self._paths, self._review_at = stationary, [], tick
        places = {
            node: self._mission.position_m(peers.latest[node].cell)[:2]
            for node in self._vehicles
            if peers.age(node) <= silence and peers.latest[node].orders != OFF_DUTY
        }
        if tick >= self._review_at:
            self._review_at = tick + _REVIEW_STEPS * self._step_ticks
            self._paths = self._paths or self._tree()
            values, now = self._swept.values(), tuple(cell for _, cell in chain.posts)
            possible = [path for path in self._paths if len(path) < max(len(places), 1)]
            self._wanted = max(possible, key=lambda path: self._rate(path, now, values, len(places) - len(path)))
        if (changed := self._next(chain, places)._replace(stationary=stationary)) != self._chain:
            self._chain = changed
            self._gossip.post(changed, CHAIN)

    def _next(self, chain: Chain, places: dict[int, Place]) -> Chain:
        lattice, posts, manned = self._lattice, tuple(chain.posts), chain.manned
        near_m = max(lattice.step_m / 2, 2 * self._mission.cell_m)
        for number, (node, cell) in enumerate(posts):
            if node not in places:
                return Chain(posts[:number], number, number)
            manned += number == manned and math.dist(places[node], lattice.place(cell)) <= near_m
        cells, relays = tuple(cell for _, cell in posts), dict(posts)
        kept, free = _shared(cells, self._wanted), [node for node in places if node not in relays]
        if kept < len(posts):
            inner = self._coverage.round(cells[:-1])
            if manned < len(posts) or all(inner[lattice.entry(places[node])] for node in free):
                posts = posts[:-1]
        elif manned == len(posts) < len(self._wanted) and len(free) > 1:
            post = self._wanted[len(posts)]
            posts += ((min(free, key=lambda node: math.dist(places[node], lattice.place(post))), post),)
        return Chain(posts, min(manned, len(posts)), min(manned, kept))

    def _rate(self, path: Path, now: Path, values: Floats, sweepers: int) -> float:
        best = np.sort(values[self._coverage.round(path)])[::-1][: max(sweepers, 1) * _HORIZON_STEPS]
        shared, moved_m = _shared(path, now), 0.0
        for posts in (path, now):
            stops = [self._coverage.place(post) for post in (BASE, *posts)[shared:]]
            moved_m += sum(map(math.dist, stops, stops[1:]))
        return float(best.sum()) / (_HORIZON_STEPS + moved_m / self._lattice.step_m)

    def _tree(self) -> list[Path]:
        """Level by level, the posts that cover the most that none before them has."""
        coverage, mass = self._coverage, self._lattice.mass
        unreached = (mass + mass.max() * 1e-3) * self._lattice.inside  # a chain may have to cross empty ground
        unreached[coverage.of(BASE)] = 0
        paths: list[Path] = [()]
        level, levels = paths[:], len(self._vehicles) - 1
        for _ in range(levels):
            options, level = [(*path, post) for path in level for post in self._outposts(path)], []
            while options and len(level) < max(_MOST_POSTS // levels, 8):
                best = max(options, key=lambda path: unreached[coverage.of(path[-1])].sum())
                options.remove(best)
                if np.count_nonzero(unreached[cells := coverage.of(best[-1])]) > _LEAST_NEW_SHARE * len(cells):
                    level.append(best)
                    unreached[cells] = 0
            paths += level
        return paths

    def _outposts(self, path: Path) -> list[int]:
        """In each of six directions from a chain's tip, the farthest cell in its coverage and the highest."""
        mission, tip = self._mission, path[-1] if path else BASE
        east, north = self._coverage.place(tip)
        best: dict[tuple[int, bool], tuple[float, int]] = {}
        for cell in self._coverage.of(tip).tolist():
            place = self._lattice.place(cell)
            if is_free(mission.airspace.free, mission.margin, *(cell_of(each, mission.cell_m) for each in place)):
                heading = heading_of(place[0] - east, place[1] - north)
                merits = {False: math.dist(place, (east, north))}
                merits |= {True: mission.terrain.height_at(*place)} if mission.terrain else {}
                for by_height, merit in merits.items():
                    best[heading, by_height] = max(best.get((heading, by_height), (merit, cell)), (merit, cell))
        return sorted({cell for _, cell in best.values()})


def _shared(first: Path, second: Path) -> int:
    """How many posts two chains have in common, from the base."""
    return next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )
