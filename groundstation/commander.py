"""The ground station that plans. It knows only what the radio has told it.

It commands the vehicles that are in touch and that answer. One that is out of touch keeps its route, which nobody else
is given, until it stays silent where it should have been heard or the whole plan is overdue. A new plan is made when
there is a vehicle or an area that the last one did not have, and only the routes that changed are sent.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from swarmrig.core.agent import Belief
from swarmrig.core.briefing import Briefing
from swarmrig.core.grid import Cell, State, after
from swarmrig.core.messages import Sighting
from swarmrig.core.orders import HOMES, Orders, muster_ticks
from swarmrig.groundstation.planner import Plan, plan
from swarmrig.groundstation.station import ListeningStation

_AREAS_AT_ONCE = 2000
"""More are left for a later plan, which bounds the time and the airtime that one takes."""
_WI = 1
_NEAR = 1
_OVERDUE = 0.5
_FRESH = 0.6


class PlanningStation(ListeningStation):
    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.orders = Orders(self.gossip)
        self._fleet = briefing.mission.fleet
        self._plan_ticks = int(briefing.params.get("plan_ticks", 0))
        self._listening_since: int | None = None
        self._plan: Plan | None = None
        self._crew: set[int] = set()
        self._pool: set[Cell] = set()
        self._navigator = self.chart.navigator
        """With `_crew` and `_pool`, what the last plan was made from."""
        self._next_plan_at = 0.0
        self._pending: tuple[int, dict[int, tuple[tuple[State, ...], int]]] | None = None
        """Routes that are still being worked out, in the world's time, and the tick at which they will be ready."""
        self._unanswered_since: dict[int, int] = {}

    def direct(self, tick: int) -> None:
        if self._pending is None and tick >= self._next_plan_at and self.chart.open_count and self._has_listened(tick):
            self._review(tick)
        if self._pending and tick >= self._pending[0]:
            for node, (stops, due) in self._pending[1].items():
                self.orders.issue(node, stops, due)
                self._unanswered_since.setdefault(node, tick)
            self._pending = None

    def belief(self) -> Belief:
        return super().belief() | {"note": f"its last plan was for {len(self._crew)} of {len(self._fleet)} vehicles"}

    def to_share_out(self, tick: int, crew: set[int], areas: set[Cell]) -> set[Cell]:
        """Those of the unreserved areas that the crew should be given now."""
        return areas

    def _has_listened(self, tick: int) -> bool:
        """The first plan waits until every vehicle has been heard, or there has been time for that."""
        if self._listening_since is None:
            self._listening_since = tick
        all_heard = len(self.peers.latest) == len(self._fleet)
        return all_heard or tick - self._listening_since >= self.peers.timeout / 2

    def _review(self, tick: int) -> None:
        crew = {node for node in self.peers.latest if self._can_command(node)}
        if not crew:
            return
        reserved, withdrawn = self._commitments(tick, crew)
        pool = self.to_share_out(tick, crew, set(self.chart.open_areas()) - reserved)
        if len(pool) > _AREAS_AT_ONCE:
            pool = self._near(crew, pool, math.inf, _AREAS_AT_ONCE // len(crew) + 1)
        routes = {node: ((), tick) for node in withdrawn}
        is_planned = {cell for node in crew for cell in self.orders.route(node).cells}.union(self._left_out()) >= pool
        if not (is_planned and crew <= self._crew and self._navigator is self.chart.navigator):
            routes |= self._new_routes(tick, crew, pool)
            self._next_plan_at = tick + self._plan_ticks + self.peers.gap_ticks + len(pool) / 20
        if routes:
            self._pending = tick + self._plan_ticks, routes

    def _left_out(self) -> Iterable[Cell]:
        return self._plan.left if self._plan else ()

    def _can_command(self, node: int) -> bool:
        """It has been heard of late, and has not gone on speaking for long without a sign of having heard a route."""
        peers, seen = self.peers, self.peers.latest[node]
        if seen.orders >= self.orders.route(node).issued or seen.orders >= self._unanswered_since.get(node, math.inf):
            self._unanswered_since.pop(node, None)
        is_deaf = seen.tick > self._unanswered_since.get(node, math.inf) + 2 * peers.timeout
        return peers.age(node) <= _FRESH * peers.timeout and not is_deaf and not peers.is_lost(node)

    def _commitments(self, tick: int, crew: set[int]) -> tuple[set[Cell], list[int]]:
        """The areas that vehicles outside the crew are still expected to visit, and whose routes are to be withdrawn."""
        peers, routes = self.peers, self.orders.routes()
        deadline = max((route.due for route in routes.values()), default=0) + _OVERDUE * peers.timeout
        reserved: set[Cell] = set()
        withdrawn = []
        for node, route in routes.items():
            if node not in crew:
                is_deaf = node in self._unanswered_since and peers.age(node) <= 1 + 2 * peers.gap_ticks
                if is_deaf or tick > deadline or peers.is_lost(node, route.cells):
                    withdrawn.append(node)
                    self._crew.discard(node)
                else:
                    reserved.update(route.cells)
        for node, seen in peers.latest.items():
            if node not in crew and not seen.orders and peers.age(node) <= 2 * peers.timeout:
                reserved.update(stop.cell for stop in self._own_goals(seen))
        return reserved, withdrawn

    def _new_routes(self, tick: int, crew: set[int], pool: set[Cell]) -> dict[int, tuple[tuple[State, ...], int]]:
        names, mission = self.briefing.mission.nodes, self.briefing.mission
        arrivals = {node: self._when_told(tick, node) for node in sorted(crew)}
        passed = {stop.cell for _, _, stops in arrivals.values() for stop in stops}
        current = {names[node]: self.orders.route(node).stops for node in arrivals}
        self._plan = plan(
            mission,
            {names[node]: state for node, (state, _, _) in arrivals.items()},
            areas=sorted(pool - passed),
            airspace=self.chart.navigator.airspace,
            batteries={
                names[node]: endurance - told_at + 1
                for node, (_, told_at, _) in arrivals.items()
                if (endurance := self._fleet[node].endurance_ticks)
            },
            homes=self._homes(crew),
            previous=self._plan and replace(self._plan, routes=current),
            planner=self.briefing.params.get("planner", "macs"),
            seed=self.briefing.rng.getrandbits(31),
        )
        self._crew, self._pool, self._navigator = crew, pool, self.chart.navigator
        routes = {}
        for node, (state, told_at, before) in arrivals.items():
            later = self._plan.routes[names[node]]
            if (stops := (*before, *later)) != current[names[node]] or not self.orders.route(node).issued:
                routes[node] = stops, told_at + _flight_ticks(state, later)
        return routes

    def _when_told(self, tick: int, node: int) -> tuple[State, int, tuple[State, ...]]:
        """Where a vehicle will be when a new route reaches it, the tick of that, and the stops that it will have made."""
        seen = self.peers.latest[node]
        told_at = tick + self._plan_ticks + round(max(self.peers.gap_ticks, tick - seen.tick))
        navigator = self.chart.navigator.for_motion(self._fleet[node].motion)
        route = self.orders.route(node)
        stops = [*(route.stops if seen.orders or route.stops else self._own_goals(seen))]
        state, made = seen.state, []
        for _ in range(told_at - seen.tick - 1):
            if stops and state.cell == stops[0].cell:
                made.append(stops.pop(0))
            if not stops or not (
                move := navigator.next_move(state, stops[0].cell, stops[0].heading if seen.orders else None)
            ):
                break
            state = State(after(state.cell, move), move)
        return state, told_at, tuple(made)

    def _own_goals(self, seen: Sighting) -> list[State]:
        cells = (self.chart.cell(seen.goal),)
        return [State(cell, seen.state.heading) for cell in cells if cell and self.chart.is_open(cell)]

    def _homes(self, crew: set[int]) -> dict[str, Cell]:
        told = {node: bulletin.value for node, bulletin in self.gossip.bulletins(HOMES).items() if node in crew}
        sound = {node: home for node, home in told.items() if type(home) is tuple and [*map(type, home)] == [int, int]}
        return {self._fleet[node].name: home for node, home in sound.items()}

    def _near(self, crew: set[int], areas: set[Cell], radius: float, most: int) -> set[Cell]:
        """Those of the areas that are among the nearest to a vehicle of the crew."""
        near: set[Cell] = set()
        for node in crew:
            cell = self.peers.latest[node].cell
            nearest = islice(filter(areas.__contains__, self.chart.by_distance(cell)), most)
            near.update(area for area in nearest if math.dist(cell, area) <= radius)
        return near


class MusteringStation(PlanningStation):
    """For vehicles that work by themselves when out of touch: it leaves far areas to those that it has yet to hear."""

    def to_share_out(self, tick: int, crew: set[int], areas: set[Cell]) -> set[Cell]:
        unheard = len(self._fleet) - len(self.peers.latest)
        if not unheard or (tick > muster_ticks(self.gossip) and unheard <= 8):
            return areas
        if tick < self._widen_at:
            return areas & self._pool
        self._widen_at = tick + _WI * self.chart.spacing
        return areas & self._pool | self._near(crew, areas, _NEAR * self.chart.spacing, 8)

    _widen_at = 0.0


def _flight_ticks(start: State, stops: Iterable[State]) -> int:
    """By the open sky, with a tick for each stop's no-fly cells."""
    from swarmrig.core.grid import HEADING_NUMBER
    from swarmrig.core.open_sky import open_sky

    ticks = 0.0
    for stop in stops:
        ticks += open_sky("fixed-wing", start.cell, HEADING_NUMBER[start.heading], stop.cell) / 1.15 + 1
        start = stop
    return round(ticks)
