"""The peer table: the latest news of each teammate, how long a silence is too long, and where a silent one is."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.messages import Sighting
from swarmrig.navigation.flight_cost import takeoff_ticks, ticks_per_cell
from swarmrig.navigation.grid import Cell

_TABLE_SIZE = 48
"""In a larger fleet a vehicle keeps to the distance within which it can expect this many, so its work is bounded."""
_GAPS_OF_SILENCE = 3.5  # with the 3 ticks added, a live neighbour is this quiet once in 1,000 times at a loss of 0.5
_SURE_SHARE = 0.85  # of the longest link seen; the rest allows for error in a predicted position
_MANY = 8
_TURN_TICKS = 1  # what a leg takes, on average, beyond the straight line


class Guess(NamedTuple):
    """Where a teammate has got to, if it kept to what it said."""

    cell: Cell
    passed: int
    """How many of its stops are behind it."""
    spare_ticks: int
    """How long ago it reached the last one."""


class Peers:
    """The latest news of each teammate. Nodes go by their numbers, which are their places in `mission.nodes`."""

    def __init__(self, briefing: Briefing, gap_ticks: float, keeps_all: bool = False) -> None:
        mission = briefing.mission
        self.me, self.ground = mission.node_number[briefing.name], len(mission.fleet)
        self.latest: dict[int, Sighting] = {}
        self.now, self.here = 0, briefing.home
        self.reach = 0.0
        """The longest distance over which a frame has been heard."""
        self.gap_ticks = gap_ticks
        """The running mean of the time between two frames from one neighbour. Loss and scarce airtime both raise it."""
        self.gaps_unknown = 1.0
        """The share of that mean which is still its first guess."""
        self._fleet, self._latency = mission.fleet, briefing.latency_ticks
        self._briefing, self._paces = briefing, {self.ground: (1.0, 0)}
        self._stationary = mission.stationary_numbers
        self._heard_at: dict[int, int] = {}
        self._given_up: dict[int, int] = {}
        self._horizon = math.inf
        if self.me != self.ground and self.ground > _TABLE_SIZE and not keeps_all:
            self._horizon = math.sqrt(_TABLE_SIZE * math.prod(mission.size) / self.ground / math.pi)

    @property
    def timeout(self) -> float:
        """The ticks of silence after which a teammate is out of touch."""
        return 3 + _GAPS_OF_SILENCE * self.gap_ticks + 2 * self._latency

    def age(self, node: int) -> float:
        """The ticks since the latest news of a node was sent."""
        return self.now - self.latest[node].tick if node in self.latest else math.inf

    def in_touch(self, node: int) -> bool:
        return self.age(node) <= self.timeout

    def unheard(self) -> int:
        """Of how many other vehicles that fly there has never been news."""
        others = self.ground - len(self.latest) + (self.ground in self.latest) - (self.me != self.ground)
        return others - sum(node != self.me and node not in self.latest for node in self._stationary)

    def are_many_unheard(self) -> bool:
        return self.unheard() > _MANY

    def is_of_interest(self, node: int) -> bool:
        """Whether this node keeps and passes on what is said about another."""
        return self._horizon == math.inf or node in self.latest or node in (self.me, self.ground)

    def neighbours(self) -> int:
        """How many nodes have been heard directly of late."""
        since = self.now - self.timeout
        return len([tick for tick in self._heard_at.values() if tick >= since])

    def hear(self, sender: int, sightings: Sequence[Sighting]) -> list[Sighting]:
        """Take in one frame's sightings, and return those that were news."""
        now, latest, news = self.now, self.latest, []
        if gap := now - self._heard_at.get(sender, now):
            self.gap_ticks += (min(gap, 4 * self.gap_ticks) - self.gap_ticks) / 16  # longer gaps are absences
            self.gaps_unknown *= 15 / 16
        self._heard_at[sender] = now
        for sighting in sightings:
            node = sighting[0]
            if (known := latest.get(node)) is None:
                if node == self.me or (node != self.ground and math.dist(sighting[2:4], self.here) > self._horizon):
                    continue
            elif known[1] >= sighting[1]:
                continue
            if sighting[1] <= now:
                latest[node] = sighting
                news.append(sighting)
                if node == sender and now - sighting[1] <= 1 + self._latency:
                    self.reach = max(self.reach, math.dist(sighting[2:4], self.here))
        return news

    def predict(self, node: int, stops: Iterable[Cell], tick: float | None = None) -> Guess:
        """Where a teammate that flies by these stops is at the start of a tick, by default this one."""
        sighting = self.latest[node]
        (x, y), passed = sighting.cell, 0
        pace, aloft_from = self._pace(node)
        ticks = max(0, int(((self.now if tick is None else tick) - max(sighting.tick, aloft_from) - 1) / pace))
        for stop in stops:
            dx, dy = stop[0] - x, stop[1] - y
            if ticks < (leg := max(abs(dx), abs(dy)) + _TURN_TICKS):
                return Guess((x + round(dx * ticks / leg), y + round(dy * ticks / leg)), passed, 0)
            (x, y), passed, ticks = stop, passed + 1, ticks - leg
        return Guess((x, y), passed, int(ticks * pace))

    def _pace(self, node: int) -> tuple[float, int]:
        """A teammate's ticks for a move, and the tick before which it cannot have set off."""
        if node not in self._paces:
            mission, tick_s, own = self._briefing.mission, self._briefing.tick_s, self._fleet[node]
            pace = ticks_per_cell(own.airframe, mission.cell_m, tick_s, mission.wind)
            self._paces[node] = pace, takeoff_ticks(own.airframe, own.level_m, tick_s)
        return self._paces[node]

    def is_lost(self, node: int, stops: Sequence[Cell] = ()) -> bool:
        """Whether a vehicle's battery is flat, or it has been silent for the timeout where it should have been heard.

        That stands until there is newer news of it.
        """
        if node != self.ground and self._briefing.mission.is_flat(node, self.now):
            return True
        if (sighting := self.latest.get(node)) is None or self.now - sighting.tick <= self.timeout:
            return False
        if self._given_up.get(node) != sighting.tick:
            listeners = [self.here, *(each.cell for each in self.latest.values() if self.age(each.node) <= 2)]
            for tick in (self.now, self.now - self.timeout * 2 / 3):
                cell = self.predict(node, stops, tick).cell
                if all(math.dist(cell, listener) > _SURE_SHARE * self.reach for listener in listeners):
                    return False
            self._given_up[node] = sighting.tick
        return True
