"""The ground station of `macs`. It knows only what the radio has told it.

It commands the vehicles that are in touch and that answer. One that is out of touch keeps its route, which nobody else
is given, until it stays silent where it should have been heard or the whole plan is overdue. A new plan is made when
there is a vehicle or an area that the last one did not have, and only the routes that changed are sent.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from swarmrig.api.agent import Belief
from swarmrig.api.briefing import Briefing
from swarmrig.groundstation.budgets import budgets
from swarmrig.groundstation.forecast import Forecast, forecast_of
from swarmrig.groundstation.planner import Plan, plan, warm_up
from swarmrig.groundstation.station import ListeningStation
from swarmrig.messaging.messages import Sighting
from swarmrig.navigation.grid import Cell, State
from swarmrig.vehicle.survey.routes import Orders, home_of

_AREAS_AT_ONCE = 2000
"""More are left for a later plan, which bounds the time and the airtime that one takes."""
# These were chosen on seeds 1,001 to 1,040 of the standard world. Times are in the peer table's timeouts, and lengths
# in the chart's spacings.
_FRESH = 0.6
_OVERDUE = 0.5
_LONG_ROUTE = 7.0
_FAIR_SHARES = 1.2
_TICK_PRICE = 0.4
"""The extra distance that is accepted to shorten the longest route by a tick, while some vehicle is out of touch."""
_AREAS_PER_TICK = 20
"""A plan for more areas is followed by a longer pause, which bounds the planning in a tick."""

Routes = dict[int, tuple[tuple[State, ...], int]]
"""For each vehicle, its stops and the tick by which it should have made them."""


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
        self._navigator = self.chart.navigator
        """With `_crew`, what the last plan was made from."""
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
        pool = set(self.chart.open_areas()) - reserved
        if len(pool) > _AREAS_AT_ONCE:
            pool = self._near(crew, pool, _AREAS_AT_ONCE // len(crew) + 1)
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
                reserved.update(self._own_goals(seen))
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
            homes={names[node]: home for node in crew if (home := home_of(self.gossip, node))},
            previous=self._plan and replace(self._plan, routes=current),
            planner=self._planner,
            seed=self.briefing.rng.getrandbits(31),
        )
        self._crew, self._navigator = crew, self.chart.navigator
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
        stops = self.orders.route(node).stops
        course = stops or [(goal, None) for goal in self._own_goals(self.peers.latest[node])]
        return forecast_of(self.briefing, self.gossip, node, course, tick + self._plan_ticks)

    def _own_goals(self, seen: Sighting) -> list[Cell]:
        return [goal] if (goal := self.chart.cell(seen.goal)) and self.chart.is_open(goal) else []

    def _near(self, crew: set[int], areas: set[Cell], most: int) -> set[Cell]:
        """Those of the areas that are among the nearest to a vehicle of the crew."""
        near: set[Cell] = set()
        for node in crew:
            cell = self.peers.latest[node].cell
            near.update(islice(filter(areas.__contains__, self.chart.by_distance(cell)), most))
        return near
