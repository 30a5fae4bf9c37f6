"""What team-q sees when it chooses: a row of features for each nearby area, and one for holding.

Lengths and times are in units of the chart's spacing, so that the same weights fit any size of world. Only the nearest
areas and teammates are looked at, so a choice costs the same in any size of mission.
"""

import math
from collections.abc import Sequence
from math import dist
from typing import NamedTuple

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.caches import memo
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Sighting
from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Motion
from swarmrig.navigation.open_sky import bearing, open_sky

AREA_FEATURES = (
    *("distance", "keep", "claimed", "lined_up", "behind", "foreign", "foreign_stale", "swept", "unheard"),
    *("next_area", "tour", "no_fly", "spread", "to_ground"),
)
HOLD_FEATURES = ("hold", "hold_waited", "hold_listening", "hold_silence", "hold_backlog")

AREAS_SEEN = 18
_MATES_SEEN = 6
_TOUR_STOPS = 7
_MEAN_MOVE = 1.15  # cells a tick, over straight and diagonal moves
_FAR = 3.0
_NO_FLY_SIGHT = 3
_AROUND = sorted(
    ((x, y) for x in range(-_NO_FLY_SIGHT, _NO_FLY_SIGHT + 1) for y in range(-_NO_FLY_SIGHT, _NO_FLY_SIGHT + 1)),
    key=lambda offset: math.hypot(*offset),
)


class Mate(NamedTuple):
    """What a vehicle believes of one teammate."""

    sighting: Sighting
    motion: Motion
    stops: list[Cell]
    cell: Cell
    """Where it should be by now."""
    spare: float
    """For how long it has been doing what nobody was told of."""
    staleness: float
    """From 0, for fresh news, towards 1."""


class Situation:
    """The areas and teammates around a vehicle when it chooses."""

    def __init__(self, briefing: Briefing, gossip: Gossip, here: Observation, areas: Sequence[Cell]) -> None:
        """`areas` are the nearest that this vehicle may take."""
        self._briefing, self._chart, self._peers, self._here = briefing, gossip.chart, gossip.peers, here
        self._unit, self._heading = gossip.chart.spacing, HEADING_NUMBER[here.heading]
        self._claimed: set[Cell] = set()
        self._lined_up: set[Cell] = set()
        self.mates = self._nearest_mates()
        expected = min(len(briefing.mission.fleet) - 1, _MATES_SEEN)
        known = len(self._peers.latest) - (self._peers.ground in self._peers.latest)
        self._unheard = max(0, expected - known) / max(1, expected)
        self._silence = self._unheard + sum(mate.staleness for mate in self.mates) / max(1, expected)
        self._free = [area for area in areas if area not in self._claimed]
        self._owners = self._share_out()
        self.own = [area for area in self._free if self._owners[area] is None]

    @property
    def is_alone(self) -> bool:
        return not (self.mates or self._unheard)

    def is_taken(self, area: Cell) -> bool:
        return area in self._claimed

    def area_row(self, area: Cell, length: float, shortest: float, is_goal: bool) -> tuple[float, ...]:
        unit, here, peers, ground = self._unit, self._here, self._peers, self._briefing.mission.ground
        distance = (length - shortest) / unit + min(shortest / unit, _FAR)
        owner = self._owners.get(area)
        nearest_mate, swept = _FAR * unit, 0.0
        for mate in self.mates:
            gap = dist(mate.cell, area)
            nearest_mate = min(nearest_mate, gap)
            swept = max(swept, mate.spare / (mate.spare + gap + unit))
        elapsed = here.tick / (here.tick + 4 * unit)
        homeward = (dist(here.cell, ground) - dist(area, ground)) / unit
        return (
            distance,
            is_goal,
            area in self._claimed,
            area in self._lined_up,
            max(0.0, min(dist(here.cell, area), _FAR * unit) - nearest_mate) / unit if self.mates else 0.0,
            1 - owner.staleness if owner else 0.0,
            owner.staleness if owner else 0.0,
            swept,
            self._unheard * elapsed * distance,
            self._next_leg(area) / unit,
            self._tour(area) / unit,
            _hemmed_in(self._chart.navigator.airspace.no_fly, area),
            nearest_mate / unit - _FAR / 2 if self.mates else 0.0,
            0.0 if peers.in_touch(peers.ground) else max(-1.0, min(1.0, homeward)),
        )

    def hold_row(self, waited_ticks: int) -> tuple[float, ...]:
        backlog = self._chart.open_count / len(self._briefing.mission.fleet)
        listening = self._unheard * max(0.0, 1 - (self._here.tick - 1) / self._peers.timeout)
        return 1.0, waited_ticks / self._unit, listening, self._silence, backlog / (backlog + 4)

    def onward(self, goal: Cell) -> tuple[Cell | None, Cell | None]:
        """The nearest area to the goal among this vehicle's own, and among its teammates' unclaimed ones."""
        by_gap = sorted((dist(goal, area), area) for area in self._free if area != goal)
        own = next((area for _, area in by_gap if self._owners[area] is None), None)
        return own, next((area for _, area in by_gap if self._owners[area] is not None), None)

    def _nearest_mates(self) -> list[Mate]:
        """Also notes the areas that teammates will reach before this vehicle could."""
        peers, chart, here, fleet = self._peers, self._chart, self._here, self._briefing.mission.fleet
        mates: list[Mate] = []
        others = sorted((dist(seen[2:4], here.cell), seen) for seen in peers.latest.values() if seen[0] != peers.ground)
        for _, seen in others[: 4 * _MATES_SEEN]:
            stops = [cell for cell in (chart.cell(seen.goal), chart.cell(seen.then)) if cell]
            if peers.is_lost(seen.node, stops):
                continue
            flown, motion = here.tick - seen.tick - 1, fleet[seen.node].motion
            if stops:
                theirs = open_sky(motion, seen[2:4], seen.heading_number, stops[0]) - flown * _MEAN_MOVE
                mine = open_sky(self._briefing.motion, here.cell, self._heading, stops[0])
                if (theirs, seen.node) < (mine, peers.me):
                    self._claimed.add(stops[0])
                self._lined_up.update(stops[1:])
            if len(mates) < _MATES_SEEN:
                cell, _, spare = peers.predict(seen.node, stops) if flown else (seen.cell, 0, 0)
                late = max(0.0, flown - peers.timeout / 2)
                mates.append(Mate(seen, motion, stops, cell, spare if late else 0, late / (late + 2 * self._unit)))
        return mates

    def _share_out(self) -> dict[Cell, Mate | None]:
        """Grow a tree from each vehicle, by the shortest link to any area left. None marks this vehicle's own."""
        motion, cell, heading, me = self._briefing.motion, self._here.cell, self._heading, self._peers.me
        links = {area: (open_sky(motion, cell, heading, area), me) for area in self._free}
        for mate in self.mates:
            seen = mate.sighting
            root = mate.stops[0] if mate.stops and mate.stops[0] in self._claimed else None
            for area, link in links.items():
                if (length := dist(root or mate.cell, area)) <= link[0]:
                    length = length if root else open_sky(mate.motion, mate.cell, seen.heading_number, area)
                    links[area] = min(link, (length, seen.node))
        mates, owners = {mate.sighting.node: mate for mate in self.mates}, {}
        while links:
            joined = min(links, key=links.__getitem__)
            node = links.pop(joined)[1]
            owners[joined] = mates.get(node)
            for area, link in links.items():
                if (length := dist(joined, area)) < link[0]:
                    links[area] = length, node
        return owners

    def _next_leg(self, area: Cell) -> float:
        """The flight on to the next of its own areas, if it crosses this one in the direction that it came from."""
        heading, motion = bearing(self._here.cell, area), self._briefing.motion
        legs = [open_sky(motion, area, heading, other) for other in self.own[:_TOUR_STOPS] if other != area]
        return min(*legs, 2 * self._unit) if legs else 2 * self._unit

    def _tour(self, area: Cell) -> float:
        """How much longer it is to take the rest of its own areas, nearest first, from there than from here."""
        rest = [other for other in self.own[:_TOUR_STOPS] if other != area]
        return _chain(area, tuple(rest)) - _chain(self._here.cell, tuple(self.own[:_TOUR_STOPS]))


@memo(1024)
def _chain(start: Cell, stops: tuple[Cell, ...]) -> float:
    total, left = 0.0, list(stops)
    while left:
        length, start = min([(dist(start, stop), stop) for stop in left])
        left.remove(start)
        total += length
    return total


@memo(4096)
def _hemmed_in(no_fly: frozenset[Cell], area: Cell) -> float:
    """The closeness of the nearest no-fly cell, and of the next."""
    near = [1 / math.hypot(x, y) for x, y in _AROUND[1:] if (area[0] + x, area[1] + y) in no_fly]
    return sum(near[:2])
