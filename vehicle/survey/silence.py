"""Telling a teammate that is lost from one that is only out of range, by how often it should have been heard."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from swarmrig.api.briefing import Briefing
from swarmrig.api.mission import GROUND
from swarmrig.messaging.peers import Peers
from swarmrig.navigation.grid import Cell

# These were chosen on seeds 1,001 to 1,120 of the standard world.
_SURENESS = 4.0
"""Times the usual gap less half a tick: the frames that a live teammate misses in a row once in 50 times or so."""
_FEARED_GAP = 1.0  # added until the gaps are known, since early silences may only mean heavy loss
_WARINESS = 1.5  # each false alarm raises the sureness by this factor, as on a radio where range says little
_RELAY_TICKS, _RELAY_SHARE = 2, 0.5  # how late and how surely a teammate passes on what it hears
_MARGIN_CELLS, _STRAY_PER_CELL = 1.5, 0.1  # how far off a predicted position may be
_LINGER_CELLS = 4  # after its last stop, nobody can tell where a teammate is for longer than this takes
_CROWD, _CROWD_STRIDE = 24, 3


def hears_all_in_range(briefing: Briefing) -> bool:
    """On a star, a vehicle does not hear even a near teammate that is out of the ground station's range."""
    return briefing.topology == "mesh" or briefing.name == GROUND


@dataclass(slots=True)
class _Watch:
    """A silent teammate: when it was last heard, its course then, and the ticks in which it should have been heard."""

    heard_at: int
    course: Sequence[Cell]
    missed: float = 0.0
    is_over: bool = False
    is_lost: bool = False


class Silences:
    """Counts what each teammate has left unsaid. Ask about each once a tick."""

    def __init__(self, briefing: Briefing, peers: Peers, course_of: Callable[[int], Sequence[Cell]]) -> None:
        self._briefing, self._peers, self._course_of = briefing, peers, course_of
        self._can_tell = hears_all_in_range(briefing)
        self._stride = max(int(briefing.ticks_per_cell), _CROWD_STRIDE if len(briefing.mission.fleet) > _CROWD else 1)
        """A slow vehicle loses little by looking once in each cell of flight, and in a crowd news comes less often."""
        self._sureness = _SURENESS * self._stride
        self._watches: dict[int, _Watch] = {}
        self._relays: tuple[int, list[Cell]] = 0, []

    def is_lost(self, node: int) -> bool:
        """That stands until there is newer news of it."""
        peers, briefing, seen = self._peers, self._briefing, self._peers.latest[node]
        if briefing.mission.is_flat(node, peers.now):
            return True
        if (age := peers.now - seen.tick - 2 * briefing.latency_ticks) < 2 or not self._can_tell:
            return False
        if (watch := self._watches.get(node)) is None or watch.heard_at != seen.tick:
            self._sureness *= _WARINESS if watch and watch.is_lost else 1
            watch = self._watches[node] = _Watch(seen.tick, self._course_of(node))
        if not (watch.is_over or watch.is_lost or age % self._stride):
            cell, _, spare_ticks = peers.predict(node, watch.course)
            watch.missed += self._stride * self._audibility(cell, age)
            watch.is_over = bool(watch.course) and spare_ticks > _LINGER_CELLS * briefing.ticks_per_cell
            watch.is_lost = watch.missed >= self._sureness * (peers.gap_ticks + _FEARED_GAP * peers.gaps_unknown - 0.5)
        return watch.is_lost

    def _audibility(self, cell: Cell, age: int) -> float:
        """How surely news would have come from there, but for loss."""
        peers, briefing = self._peers, self._briefing
        sure = peers.reach - _MARGIN_CELLS - _STRAY_PER_CELL * age / briefing.ticks_per_cell
        if math.dist(cell, peers.here) <= sure:
            return 1.0
        if age <= 1 + _RELAY_TICKS or briefing.topology == "star":
            return 0.0
        if self._relays[0] != peers.now:
            since = peers.now - _RELAY_TICKS - briefing.latency_ticks
            self._relays = peers.now, [seen[2:4] for seen in peers.latest.values() if seen.tick >= since]
        return _RELAY_SHARE * any(math.dist(cell, relay) <= sure for relay in self._relays[1])
