"""Whom a node can plan for, and when it should: the part of trading that vehicles and the ground station share.

A crew is the vehicles of which there is fresh news. Those outside it keep their shares, so no plan leaves an area
without an owner, and a plan that is never heard costs little.
"""

import math
from collections.abc import Iterable
from itertools import islice

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import URGENT_COPIES, Gossip
from swarmrig.messaging.messages import NO_AREA
from swarmrig.navigation.grid import Cell
from swarmrig.vehicle.survey.routes import muster_ticks
from swarmrig.vehicle.survey.shares import Shares
from swarmrig.vehicle.survey.silence import Silences

# These were chosen on seeds 1,001 to 1,060 of the standard world.
_FRESH_TIMEOUTS = 0.5
_LAGS_TO_TRADE = 8
_FEW_RELAYS = 3  # more teammates than this repeat a plan often enough
_CLAIM_SPACINGS, _CLAIM_SHARE = 3, 0.75  # how far, and how much of a fair share, a vehicle without a sector claims
_AREAS_SEEN = 40
_MOST_OF_FLEET = 0.7  # a crew this large takes on every unowned area, as few others are left to
_USUAL_PLAN_BYTES = 210  # thrice its length, as its pieces take turns with other news


class Crew:
    """The teammates that a plan would reach, and the areas that are nobody's."""

    def __init__(self, briefing: Briefing, gossip: Gossip, shares: Shares, most: int) -> None:
        self._briefing, self.shares, self._most = briefing, shares, most
        self._gossip, self._peers, self._chart = gossip, gossip.peers, gossip.chart
        self.members: list[int] = []
        """Nearest first, and without this node."""
        self._unowned: tuple[object, list[Cell]] = None, []
        self._silences = Silences(briefing, gossip.peers, self._course)
        self.can_trade = True
        """Whether the shares will last long enough for a trade to be heard, answered and of use."""
        self._met_at = 1
        self._plan_frames = max(1.0, _USUAL_PLAN_BYTES / gossip.spare_bytes)
        self._passed_over = briefing.mission.stationary_numbers | {self._peers.ground}

    @property
    def fresh_ticks(self) -> float:
        return _FRESH_TIMEOUTS * self._peers.timeout

    @property
    def lag_ticks(self) -> float:
        """How long a plan takes to reach a neighbour."""
        return self._peers.gap_ticks * self._plan_frames + self._briefing.latency_ticks

    def update(self) -> None:
        """Also voids the shares of teammates that are lost, or that speak and never answer."""
        peers, shares, members, void = self._peers, self.shares, [], []
        now, timeout, fresh = peers.now, peers.timeout, self.fresh_ticks
        for node, seen in peers.latest.items():
            if node in self._passed_over:
                continue
            if self._silences.is_lost(node):
                void.append(node)
            elif now - seen.tick > timeout:
                continue
            elif seen.orders < (planned := shares.of(node).tick) and seen.tick > planned + 2 * timeout:
                void.append(node)
            elif now - seen.tick <= fresh and seen.orders <= planned:
                members.append((math.dist(seen[2:4], peers.here), node))
        longest = max(len(shares.of(node).stops) for node in (peers.me, *(node for _, node in members)))
        ticks = max(longest, 1) * self._chart.spacing * self._briefing.ticks_per_cell
        has_time = ticks > _LAGS_TO_TRADE * (self.lag_ticks - 1) or self._briefing.mission.objective == "distance"
        self.can_trade = has_time and not shares.is_crowded
        if not self.can_trade:
            members = []
        before, self.members = self.members, [node for _, node in sorted(members)[: self._most]]
        if not set(self.members).issubset(before):
            self._met_at = now
        shares.set_void(frozenset(void + self._absent()))

    def copies(self) -> int:
        """How often to send this tick's frame: more than once at a meeting, and until a plan is answered."""
        peers, shares = self._peers, self.shares
        is_urgent = peers.now <= max(self._met_at, shares.of(peers.me).tick) + 1
        is_urgent = is_urgent or any(peers.latest[node].orders < shares.of(node).tick for node in self.members)
        return URGENT_COPIES if is_urgent and len(self.members) <= _FEW_RELAYS else 1

    def _course(self, node: int) -> list[Cell]:
        """One with no goal is holding, whatever its share."""
        return [] if self._peers.latest[node].goal == NO_AREA else self.shares.course(node)

    def _absent(self) -> list[int]:
        """For the least distance, vehicles first gather by the ground station. These have never come."""
        peers, mission = self._peers, self._briefing.mission
        if mission.objective != "distance" or not self.shares.has_sectors or not peers.unheard():
            return []
        if peers.now < muster_ticks(self._gossip) or not (peers.me == peers.ground or peers.ground in peers.latest):
            return []
        return [node for node in self.shares.latest if node != peers.me and node not in peers.latest]

    def unowned(self, cells: Iterable[tuple[Cell, int]]) -> list[Cell]:
        """The open areas in nobody's share that vehicles at these cells, with so many stops each, should take on."""
        chart, shares = self._chart, self.shares
        if shares.is_crowded:
            return []
        if shares.has_sectors or len(self.members) >= _MOST_OF_FLEET * shares.flying:
            if self._unowned[0] != (version := (shares.version, chart.area_count)):
                self._unowned = version, [area for area in chart.open_areas() if area not in shares.owners]
            return [area for area in self._unowned[1] if chart.is_open(area)]
        found: dict[Cell, None] = {}
        reach, fair = _CLAIM_SPACINGS * chart.spacing, max(1, math.ceil(shares.fair_count * _CLAIM_SHARE))
        for cell, held in cells:
            if held < fair:
                near = (area for area in islice(chart.by_distance(cell), _AREAS_SEEN) if math.dist(cell, area) <= reach)
                free = (area for area in near if area not in shares.owners and area not in found)
                found.update(dict.fromkeys(list(islice(free, fair - held))))
        return list(found)
