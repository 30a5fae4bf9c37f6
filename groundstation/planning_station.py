"""The ground station that plans. It knows only what the radio has told it.

It commands the vehicles that are in touch and that answer. One that is out of touch keeps its route, which nobody else
is given, until it stays silent where it should have been heard or the whole plan is overdue. A new plan is made when
there is a vehicle or an area that the last one did not have, and only the routes that changed are sent.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from swarmrig.api.agent import Belief
from swarmrig.api.briefing import Briefing
from swarmrig.groundstation.budgets import budgets
from swarmrig.groundstation.planner import Plan, plan, warm_up
from swarmrig.groundstation.station import ListeningStation
from swarmrig.messaging.messages import Sighting
from swarmrig.navigation.grid import Cell, State, after
from swarmrig.vehicle.survey.routes import HOMES, Orders, muster_ticks

_AREAS_AT_ONCE = 2000
"""More are left for a later plan, which bounds the time and the airtime that one takes."""
# These were chosen on seeds 1,001 to 1,040 of the standard world. Times are in the peer table's timeouts, and lengths
# in the chart's spacings.
_FRESH = 0.6
_OVERDUE = 0.5
_NEAR, _NEAR_AREAS = 1.0, 8
_FEW_ABSENT = 4
_LONG_ROUTE = 7.0
_FAIR_SHARES = 1.2
_TICK_PRICE = 0.4
"""The extra distance that is accepted to shorten the longest route by a tick, while some vehicle is out of touch."""
_AREAS_PER_TICK = 20
"""A plan for more areas is followed by a longer pause, which bounds the planning in a tick."""

Routes = dict[int, tuple[tuple[State, ...], int]]
"""For each vehicle, its stops and the tick by which it should have made them."""


class Forecast(NamedTuple):
    """A vehicle at the moment when a new route will reach it."""

    state: State
    tick: int
    made: tuple[State, ...]
    """The stops that it will have made by then."""


class PlanningStation(ListeningStation):
    """A ground station that plans routes with MACS and sends them to the vehicles that it hears."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.orders = Orders(self.gossip)
        self._fleet = briefing.mission.fleet
        groups = briefing.params.get("groups")
        self._own = {
            n for n, each in enumerate(self._fleet) if not each.stationary and (not groups or each.group in groups)
        }
        """The vehicles that take its routes. Other groups fly by themselves."""
        self._plan_ticks = int(briefing.params.get("plan_ticks", 0))
        self._planner = briefing.params.get("planner", "macs")
        warm_up(self._planner)  # a first compilation is then not taken for a slow tick, and overlaps the radio's
        self._listening_since: int | None = None
        self._plan: Plan | None = None
        self._crew: set[int] = set()
        self._pool: set[Cell] = set()
        self._navigator = self.chart.navigator
        """With `_crew` and `_pool`, what the last plan was made from."""
        self._next_plan_at = 0.0
        self._pending: tuple[int, Routes] | None = None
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
        return not self.peers.unheard() or tick - self._listening_since >= self.peers.timeout / 2

    def _review(self, tick: int) -> None:
        crew = {node for node in self.peers.latest if node in self._own and self._can_command(node)}
        if not crew:
            return
        reserved, withdrawn = self._commitments(tick, crew)
        pool = self.to_share_out(tick, crew, set(self.chart.open_areas()) - reserved)
        if len(pool) > _AREAS_AT_ONCE:
            pool = self._near(crew, pool, math.inf, _AREAS_AT_ONCE // len(crew) + 1)
        routes: Routes = dict.fromkeys(withdrawn, ((), tick))
        is_planned = {cell for node in crew for cell in self.orders.route(node).cells}.union(self._left_out()) >= pool
        if not (is_planned and crew <= self._crew and self._navigator is self.chart.navigator):
            routes |= self._new_routes(tick, crew, pool)
            self._next_plan_at = tick + self._plan_ticks + self.peers.gap_ticks + len(pool) / _AREAS_PER_TICK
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
        """The areas that vehicles outside the crew should still visit, and whose routes are to be withdrawn."""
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
            if node not in crew and node not in routes and peers.age(node) <= 2 * peers.timeout:
                reserved.update(stop.cell for stop in self._own_goals(seen))
        return reserved, withdrawn

    def _new_routes(self, tick: int, crew: set[int], pool: set[Cell]) -> Routes:
        names = self.briefing.mission.nodes
        forecasts = {node: self._forecast(tick, node) for node in sorted(crew)}
        current = {names[node]: self.orders.route(node).stops for node in forecasts}
        self._plan = self._solve(
            {names[node]: forecast.state for node, forecast in forecasts.items()},
            areas=sorted(pool - {stop.cell for forecast in forecasts.values() for stop in forecast.made}),
            airspace=self.chart.navigator.airspace,
            **budgets(self.briefing, {node: forecast.tick for node, forecast in forecasts.items()}),
            homes=self._homes(crew),
            previous=self._plan and replace(self._plan, routes=current),
            planner=self._planner,
            seed=self.briefing.rng.getrandbits(31),
        )
        self._crew, self._pool, self._navigator = crew, pool, self.chart.navigator
        routes = {}
        for node, forecast in forecasts.items():
            stops = (*forecast.made, *self._plan.routes[names[node]])
            if stops != current[names[node]] or not self.orders.route(node).issued:
                flight = self._plan.flights.get(names[node])
                ticks = flight.seconds / self.briefing.tick_s if flight else len(self._plan.paths[names[node]])
                routes[node] = stops, forecast.tick + math.ceil(ticks)
        return routes

    def _solve(self, starts: dict[str, State], **task: Any) -> Plan:
        """A loss out of touch shows only when the plan is overdue, so on such a radio one very long route is a risk."""
        mission = self.briefing.mission
        shortest = plan(mission, starts, **task)
        limit = round(max(_LONG_ROUTE * self.chart.spacing, _FAIR_SHARES * shortest.distance / len(starts)))
        is_risky = len(starts) < len(self._fleet) and shortest.makespan > limit
        if (
            not is_risky
            or self._planner != "macs"
            or mission.objective != "distance"
            or any(self._fleet[node].airframe for node in self._own)
        ):
            return shortest
        batteries = {name: min(limit, task["batteries"].get(name, limit)) for name in starts}
        task.update(batteries=batteries, previous=shortest)
        even = plan(mission, starts, **task)
        is_worth_it = even.distance - shortest.distance < _TICK_PRICE * (shortest.makespan - even.makespan)
        return even if is_worth_it and len(even.left) <= len(shortest.left) else shortest

    def _forecast(self, tick: int, node: int) -> Forecast:
        """A route is taken to need as long on its way out as the vehicle's news did on its way in."""
        seen, route = self.peers.latest[node], self.orders.route(node)
        told_at = tick + self._plan_ticks + round(max(self.peers.gap_ticks, tick - seen.tick))
        navigator = self.chart.navigator.for_motion(self._fleet[node].motion)
        state, stops, made = seen.state, list(route.stops or self._own_goals(seen)), []
        for _ in range(told_at - seen.tick - 1):
            if stops and state.cell == stops[0].cell:
                made.append(stops.pop(0))
            move = (
                navigator.next_move(state, stops[0].cell, stops[0].heading if route.stops else None) if stops else None
            )
            if move is None:
                break
            state = State(after(state.cell, move), move)
        return Forecast(state, told_at, tuple(made))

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


class HybridStation(PlanningStation):
    """For vehicles that work by themselves when out of touch: it leaves far areas to those that are absent.

    With only a few absent, that lasts until they have had time to come into contact.
    """

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._widen_at = 0.0

    def to_share_out(self, tick: int, crew: set[int], areas: set[Cell]) -> set[Cell]:
        peers = self.peers
        absent = peers.unheard() + sum(
            node not in crew and not peers.is_lost(node, self.orders.route(node).cells) for node in peers.latest
        )
        if absent <= _FEW_ABSENT and (not peers.unheard() or tick > muster_ticks(self.gossip)):
            return areas
        given = areas & self._pool
        if tick < self._widen_at:
            return given
        self._widen_at = tick + self.chart.spacing
        return given | self._near(crew, areas, _NEAR * self.chart.spacing, _NEAR_AREAS)
