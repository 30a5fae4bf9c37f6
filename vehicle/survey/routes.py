"""The ground station's routes, as bulletins about each vehicle. Everyone hears them, so all know who has what."""

from collections.abc import Iterable
from typing import NamedTuple

from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, Cell, State

ROUTES = 0
"""Their topic. The value is the tick by which the route should be flown, then 8 x area + heading for each stop."""
HOMES = -1
"""The topic on which a vehicle that must return says where to."""
_MUSTER_SPACINGS = 3  # on the standard world, the flight from a corner into the ground station's range and more


class Route(NamedTuple):
    """The stops that the ground station has given one vehicle."""

    issued: int = 0
    due: int = 0
    stops: tuple[State, ...] = ()
    """Those still open, each with the heading to arrive on."""

    @property
    def cells(self) -> list[Cell]:
        return [stop.cell for stop in self.stops]


class Orders:
    """Every vehicle's latest route, as far as this node has heard."""

    def __init__(self, gossip: Gossip) -> None:
        self._gossip, self._bulletins = gossip, gossip.bulletins(ROUTES)
        self._read: dict[int, tuple[tuple[int, int, int], Route]] = {}

    def issue(self, node: int, stops: Iterable[State], due: int) -> None:
        number = self._gossip.chart.number
        self._gossip.post([due, *(8 * number(cell) + HEADING_NUMBER[heading] for cell, heading in stops)], ROUTES, node)

    def route(self, node: int) -> Route:
        """What is left of a vehicle's latest route. One that has never had any gets an empty one, issued at tick 0."""
        chart = self._gossip.chart
        if (bulletin := self._bulletins.get(node)) is None:
            return Route()
        version = bulletin.tick, chart.area_count, chart.open_count
        if node not in self._read or self._read[node][0] != version:
            is_sound = type(bulletin.value) is tuple and set(map(type, bulletin.value)) == {int}
            due, *codes = bulletin.value if is_sound else (0,)
            stops = [(chart.cell(code // 8), HEADINGS[code % 8]) for code in codes]
            left = tuple(State(cell, heading) for cell, heading in stops if cell and chart.is_open(cell))
            self._read[node] = version, Route(bulletin.tick, due, left)
        return self._read[node][1]

    def routes(self) -> dict[int, Route]:
        """The routes that have stops left."""
        ground = self._gossip.peers.ground
        return {node: route for node in self._bulletins if node != ground and (route := self.route(node)).stops}


def home_of(gossip: Gossip, node: int) -> Cell | None:
    """Where a vehicle must end, if it must and has said where."""
    bulletin = gossip.bulletins(HOMES).get(node)
    home = bulletin.value if bulletin else None
    return home if type(home) is tuple and [*map(type, home)] == [int, int] else None


def muster_ticks(gossip: Gossip) -> float:
    """How long vehicles that start out of contact have to get into it, before the plan is made without them."""
    briefing = gossip.briefing
    flight_ticks = briefing.takeoff_ticks + _MUSTER_SPACINGS * gossip.chart.spacing * briefing.ticks_per_cell
    return flight_ticks + gossip.peers.timeout
