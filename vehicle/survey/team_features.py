"""What team-q sees when it chooses its next area: a row of features for each of a few.

Lengths and times are in units of the chart's spacing, so that the same weights fit any size of world. Only the nearest
areas are looked at, so a choice costs the same in any size of mission.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import HEADING_NUMBER, MEAN_MOVE, Cell, moves_between
from swarmrig.navigation.open_sky import bearing, open_sky
from swarmrig.vehicle.survey.crew import Crew

WORKING_FEATURES = ("planned", "detour", "late_detour", "foreign", "neighbours", "strangers", "relief")
"""Those of a vehicle that has areas of its own left."""
HELPING_FEATURES = (
    "distance",
    "keep",
    "claimed",
    "lead",
    "swept",
    "stale",
    "unheard",
    "unowned",
    "behind",
    "to_ground",
    "remote",
    "unanswered",
    "cluster",
)
"""Those of one that has none."""
FEATURES = (*WORKING_FEATURES, *HELPING_FEATURES)

_TURN_MOVES = 1.5  # what a leg takes, on average, beyond the straight line
_FAR = 3.0
_TOUR_STOPS = 6
_GRACE_SPACINGS = 3
_NEAREST, _AREAS_SEEN, _OWNERS_SEEN = 3, 24, 6


class Situation:
    """The areas and teammates round a vehicle when it chooses."""

    def __init__(
        self,
        briefing: Briefing,
        gossip: Gossip,
        crew: Crew,
        here: Observation,
        own: Sequence[Cell],
        areas: Iterable[Cell],
    ) -> None:
        """`own` is what is left of its share, and `areas` are the open ones, nearest first."""
        self._briefing, self._chart, self._peers = briefing, gossip.chart, gossip.peers
        self._shares, self._crew, self._here, self._own = crew.shares, crew, here, own[:_TOUR_STOPS]
        self._unit, self._pace = gossip.chart.spacing, briefing.ticks_per_cell
        self._near = list(islice(areas, _NEAREST if own else _AREAS_SEEN))
        self._dues: dict[int, dict[Cell, float]] = {}
        self._own_length = self._length(self._own)

    def choices(self, goal: Cell | None) -> list[Cell]:
        """The areas worth weighing: the nearest, and its next two or else the nearest and the last of each owner."""
        if self._own:
            return [*self._own[:2], *self._near]
        free = [area for area in self._near if not self.is_claimed(area, math.dist(self._here.cell, area))]
        by_owner: dict[int | None, list[Cell]] = {}
        for area in free:
            by_owner.setdefault(self._shares.owners.get(area), []).append(area)
        ends = [end for own in islice(by_owner.values(), _OWNERS_SEEN) for end in (own[0], max(own, key=self.due))]
        return [*free[:_NEAREST], *ends, *(area for area in free if area == goal)]

    def overdue(self, goal: Cell | None) -> list[Cell]:
        """The areas that are still open well after all should have finished. The nearest vehicle goes first."""
        shares, here = self._shares, self._here
        owners = {owner for area in self._near if (owner := shares.owners.get(area)) is not None}
        end = max((due for node in owners for due in self.dues(node).values()), default=-math.inf)
        if not shares.has_sectors:
            end = max(end, 2 * shares.fair_count * self._unit - here.tick / self._pace)
        if self._briefing.mission.return_home:
            end += shares.flight_to_sector
        late = -end - self._peers.timeout / self._pace - _GRACE_SPACINGS * self._unit
        areas = (area for area in self._near if area == goal or math.dist(here.cell, area) < late)
        return [area for area in areas if not self.is_claimed(area, math.inf)][: 2 * _NEAREST]

    def row(self, area: Cell, goal: Cell | None) -> tuple[float, ...]:
        """`goal` is where it was bound until now."""
        peers, unit, owner = self._peers, self._unit, self._shares.owners.get(area)
        flight = self._length([area])
        is_foreign, is_unheard = owner != peers.me, owner not in peers.latest and owner not in (None, peers.me)
        due = self.due(area) if is_foreign else 0.0
        lead = max(0.0, min((due - flight) / unit, _FAR)) if owner is not None else 0.0
        if self._own:
            rest = [stop for stop in self._own if stop != area]
            detour = 0.0
            if area != self._own[0]:
                detour = min(self._length([area, *rest]), self._length([area, *rest[::-1]])) - self._own_length
            detour, load = min(detour / unit, _FAR), min(self._own_length / unit / _TOUR_STOPS, 1.5)
            working: tuple[float, ...] = area == self._own[0], detour, detour * load, is_foreign
            working += owner in self._crew.members, is_unheard, lead
            return *working, *[0.0] * len(HELPING_FEATURES)
        age = 0.0 if owner is None or is_unheard else peers.age(owner) / self._pace
        ground, cell = self._briefing.mission.ground, self._here.cell
        homeward = (math.dist(cell, ground) - math.dist(area, ground)) / unit
        gap = min((moves_between(peers.latest[node].cell, area) for node in self._crew.members), default=math.inf)
        return (
            *[0.0] * len(WORKING_FEATURES),
            min(flight / unit, 2 * _FAR) + flight / unit / 100,
            area == goal,
            self.is_claimed(area, flight),
            lead,
            owner is not None and due < flight,
            min(age / unit, 6.0) / 3,
            is_unheard,
            owner is None,
            max(0.0, min((moves_between(cell, area) - gap) / unit, _FAR)),
            0.0 if peers.in_touch(peers.ground) else max(-1.0, min(1.0, homeward)),
            min(math.dist(area, ground) / self._shares.flight_to_sector, 2.0),
            owner in peers.latest and peers.latest[owner].orders < self._shares.of(owner).tick,
            min(
                sum(
                    moves_between(area, other) <= unit
                    for other in self._near
                    if self._shares.owners.get(other) == owner
                ),
                4,
            )
            / 2,
        )

    def is_claimed(self, area: Cell, flight: float) -> bool:
        """Whether a teammate in touch will be there first."""
        peers, number = self._peers, self._chart.number(area)
        if self._shares.owners.get(area) in self._crew.members and self.due(area) <= flight:
            return True
        rivals = (seen for node in self._crew.members if (seen := peers.latest[node]).goal == number)
        mine = moves_between(self._here.cell, area), peers.me
        return any((moves_between(seen.cell, area), seen.node) < mine for seen in rivals)

    def due(self, area: Cell) -> float:
        """In how many moves its owner should be there: less than 0 if it should have been already."""
        if (owner := self._shares.owners.get(area)) is None:
            return 0.0
        return self.dues(owner).get(area, 0.0)

    def dues(self, node: int) -> dict[Cell, float]:
        if node not in self._dues:
            peers, share = self._peers, self._shares.of(node)
            if seen := peers.latest.get(node):
                course, moves = [seen.cell, *self._shares.course(node)], -peers.age(node) / self._pace
            else:
                began = max(share.tick, self._briefing.takeoff_ticks)
                course = [*share.stops[:1], *share.stops]
                moves = (began - peers.now) / self._pace + (self._unit if share.tick else self._shares.flight_to_sector)
            self._dues[node] = dues = {}
            for before, area in pairwise(course):
                dues[area] = moves = moves + moves_between(before, area) + _TURN_MOVES
        return self._dues[node]

    def _length(self, stops: Sequence[Cell]) -> float:
        """In moves, in open sky."""
        motion, cell, heading, total = self._briefing.motion, self._here.cell, HEADING_NUMBER[self._here.heading], 0.0
        for stop in stops:
            total += open_sky(motion, cell, heading, stop)
            cell, heading = stop, bearing(cell, stop)
        return total / MEAN_MOVE
