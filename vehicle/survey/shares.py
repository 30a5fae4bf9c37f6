"""Who is to visit what. Each vehicle has a share of the areas: its sector at first, then what the last plan gave it.

Any node may plan for the vehicles round it. A plan is one bulletin, so a trade arrives whole or not at all. For each
vehicle the latest plan that names it stands, and an area that is in two shares belongs to the later.
"""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.chart import Chart
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, Cell, Heading
from swarmrig.vehicle.survey.split import sectors, start_spread

PLANS = -2
"""Their topic. The value has a list for each vehicle: its number, the tick of the plan, and a number for each stop.
That is the area's, or in the ground station's plans 8 x area + heading."""
_WORTH_THE_FLIGHT = 0.8
"""Sectors are used while the flight to one is at most this many times the tour of it."""
_CROWD = 0.5  # areas for each vehicle
_MOST_SECTORS = 48  # the size of the peer table

Headings = Mapping[Cell, Heading]


class Share(NamedTuple):
    """One vehicle's areas in order, and who planned that and when. A sector has the tick 0."""

    tick: int
    author: int
    stops: tuple[Cell, ...]
    headings: Headings = MappingProxyType({})


NO_SHARE = Share(0, -1, ())


class Shares:
    """Every vehicle's latest share, as far as this node has heard."""

    def __init__(self, briefing: Briefing, gossip: Gossip) -> None:
        mission = briefing.mission
        self._gossip, self._chart, self._peers = gossip, gossip.chart, gossip.peers
        self._plans, self._read = gossip.bulletins(PLANS), dict[int, int]()
        self.flying = flying = max(1, len(mission.fleet) - len(mission.stationary_numbers))
        self.fair_count = len(mission.areas) / flying
        self.is_crowded = self.fair_count < _CROWD and mission.objective == "makespan"
        """Whether vehicles so outnumber areas that each should just fly to its nearest: no plan would come in time."""
        self.flight_to_sector = start_spread(mission.size) * 1.2
        is_worth_it = self.flight_to_sector <= _WORTH_THE_FLIGHT * self.fair_count * gossip.chart.spacing
        self.has_sectors = flying <= _MOST_SECTORS and is_worth_it
        """Without them an area is nobody's until a vehicle comes near it."""
        self.latest = (
            {node: Share(0, node, stops) for node, stops in sectors(mission).items()} if self.has_sectors else {}
        )
        self.version = 0
        self.owners: dict[Cell, int] = {}
        self.void: frozenset[int] = frozenset()
        """The vehicles whose shares are taken to be nobody's."""
        self._area_count = self._chart.area_count
        self._changed()

    def of(self, node: int) -> Share:
        return self.latest.get(node, NO_SHARE)

    def stops(self, node: int) -> list[Cell]:
        """What is left of a vehicle's share."""
        owners, is_open = self.owners, self._chart.is_open
        return [area for area in self.of(node).stops if owners.get(area) == node and is_open(area)]

    def course(self, node: int) -> list[Cell]:
        """The areas that a teammate meant to fly to when it was last heard, some of which may be visited by now."""
        if (goal := self._chart.cell(self._peers.latest[node].goal)) is None:
            return self.stops(node)
        return [goal, *(area for area in self.of(node).stops if area != goal and self._chart.is_open(area))]

    def set_void(self, nodes: frozenset[int]) -> None:
        if nodes != self.void:
            self.void = nodes
            self._changed()

    def listen(self) -> None:
        """Take in the plans that have come."""
        if self._area_count != self._chart.area_count:  # a plan may have named an area that was not yet known
            self._area_count, self._read = self._chart.area_count, {}
        peers = self._peers
        fresh = [(author, plan) for author, plan in self._plans.items() if self._read.get(author) != plan.tick]
        for author, plan in fresh:
            self._read[author] = plan.tick
            for node, tick, stops, headings in read_plan(self._chart, plan.value, author == peers.ground):
                if node < peers.ground and tick <= peers.now and (tick, author) >= self.of(node)[:2]:
                    self.latest[node] = Share(tick, author, stops, headings)
        if fresh:
            self._changed()
            for author in self._plans.keys() - {share.author for share in self.latest.values() if share.tick}:
                self._gossip.withhold(PLANS, author)

    def announce(self, tours: Mapping[int, Sequence[Cell]], headings: Headings | None = None) -> None:
        """Give these vehicles new shares. Those of this node's earlier plans that still stand are repeated."""
        me, number = self._peers.me, self._chart.number
        shares = {node: share for node, share in self.latest.items() if share.author == me and share.tick}
        shares = {node: share._replace(stops=tuple(self.stops(node))) for node, share in shares.items()}
        shares = {node: share for node, share in shares.items() if share.stops or not self._has_answered(node)}
        shares |= {node: Share(self._peers.now, me, tuple(tour), headings or {}) for node, tour in tours.items()}

        def code(area: Cell, share: Share) -> int:
            return 8 * number(area) + HEADING_NUMBER[share.headings[area]] if me == self._peers.ground else number(area)

        value = [[node, share.tick, *(code(area, share) for area in share.stops)] for node, share in shares.items()]
        self._gossip.post(value, PLANS)
        self._read.pop(me, None)
        self.listen()

    def _has_answered(self, node: int) -> bool:
        seen = self._peers.latest.get(node)
        return seen is not None and seen.orders >= self.of(node).tick

    def _changed(self) -> None:
        self.version += 1
        in_order = sorted((share[:2], node) for node, share in self.latest.items() if node not in self.void)
        self.owners = {area: node for _, node in in_order for area in self.latest[node].stops}


def read_plan(chart: Chart, value: Any, by_ground: bool) -> Iterator[tuple[int, int, tuple[Cell, ...], Headings]]:
    """Each vehicle in a plan's bulletin, with the tick, its stops and their headings. Anything unsound is skipped."""
    for entry in value if type(value) is tuple else ():
        if type(entry) is tuple and len(entry) >= 2 and set(map(type, entry)) == {int} and entry[0] >= 0:
            node, tick, *codes = entry
            stops = {
                area: HEADINGS[code % 8] for code in codes if (area := chart.cell(code // 8 if by_ground else code))
            }
            yield node, tick, tuple(stops), stops if by_ground else {}
