"""The ground station of `hybrid`. It plans with MACS for the vehicles that it hears, over the areas that are theirs."""

from dataclasses import replace

from swarmrig.api.agent import Belief
from swarmrig.api.briefing import Briefing
from swarmrig.groundstation.budgets import budgets
from swarmrig.groundstation.forecast import Forecast, forecast_of
from swarmrig.groundstation.planner import Plan, plan, warm_up
from swarmrig.groundstation.station import ListeningStation
from swarmrig.navigation.grid import HEADINGS, Cell, Heading, State
from swarmrig.navigation.open_sky import bearing
from swarmrig.vehicle.survey.crew import Crew
from swarmrig.vehicle.survey.routes import home_of
from swarmrig.vehicle.survey.shares import Shares

_LARGEST_CREW = 24
_REPLAN_SPACINGS = 2  # a vehicle that comes back sooner than this with its route is no newcomer
_FEW_AREAS = 6  # one vehicle orders this many as well by itself
_AREAS_AT_ONCE = 400
"""The ends of longer shares stay as they are, which bounds the time and the airtime that a plan takes."""
_AREAS_PER_TICK = 20
"""A plan for more areas is followed by a longer pause, which bounds the planning in a tick."""


class HybridStation(ListeningStation):
    """A ground station that joins in the vehicles' trading, with a better planner than theirs."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.shares = Shares(briefing, self.gossip)
        self._crew = Crew(briefing, self.gossip, self.shares, _LARGEST_CREW)
        self._groups = briefing.params.get("groups")
        self._plan_ticks = int(briefing.params.get("plan_ticks", 0))
        self._planner = briefing.params.get("planner", "macs")
        warm_up(self._planner)  # a first compilation is then not taken for a slow tick
        self._plan: Plan | None = None
        self._planned_for: set[int] = set()
        self._navigator = self.chart.navigator
        self._next_plan_at = 0.0
        self._pending: tuple[int, dict[int, list[Cell]], dict[Cell, Heading]] | None = None
        """A plan that is still being worked out, in the world's time, and the tick at which it will be ready."""

    def direct(self, tick: int) -> None:
        self.shares.listen()
        self._crew.update()
        if self._pending is None and tick >= self._next_plan_at and self.chart.open_count:
            self._review(tick)
        if self._pending and tick >= self._pending[0]:
            self.shares.announce(*self._pending[1:])
            self._pending = None
        self.gossip.copies = self._crew.copies()

    def belief(self) -> Belief:
        fleet = len(self.briefing.mission.fleet)
        return super().belief() | {"note": f"its last plan was for {len(self._planned_for)} of {fleet} vehicles"}

    def _review(self, tick: int) -> None:
        """A plan is due for a newcomer, a long share that is partly flown, new no-fly cells or an unowned area."""
        fleet, peers = self.briefing.mission.fleet, self.peers
        crew = sorted(node for node in self._crew.members if not self._groups or fleet[node].group in self._groups)
        if not crew:
            return
        stops = {node: self.shares.stops(node) for node in crew}
        unowned = self._crew.unowned((peers.latest[node].cell, len(stops[node])) for node in crew)
        window = _AREAS_AT_ONCE // len(crew)
        is_news = any(self._needs_route(tick, node, len(stops[node]), window) for node in crew)
        has_new_work = not set(unowned).issubset(self._plan.left if self._plan else ())
        if is_news or has_new_work or self._navigator is not self.chart.navigator:
            unowned = unowned[:_AREAS_AT_ONCE]
            count = len(unowned) + sum(min(len(each), window) for each in stops.values())
            self._next_plan_at = tick + self._plan_ticks + self._crew.lag_ticks + count / _AREAS_PER_TICK
            self._planned_for, self._navigator = set(crew), self.chart.navigator
            if unowned or count > (1 if len(crew) > 1 else _FEW_AREAS):
                self._make_plan(tick, stops, unowned, window)

    def _needs_route(self, tick: int, node: int, stops_left: int, window: int) -> bool:
        share = self.shares.of(node)
        if len(share.stops) > window and len(share.stops) - stops_left > window / 2:
            return True
        recent = tick - _REPLAN_SPACINGS * self.chart.spacing * self.briefing.ticks_per_cell
        return node not in self._planned_for and (share.author != self.peers.ground or share.tick < recent)

    def _make_plan(self, tick: int, stops: dict[int, list[Cell]], unowned: list[Cell], window: int) -> None:
        mission, names = self.briefing.mission, self.briefing.mission.nodes
        forecasts = {node: self._forecast(tick, node) for node in stops}
        made = {node: [stop.cell for stop in each.made if stop.cell in stops[node]] for node, each in forecasts.items()}
        ahead = {node: [area for area in stops[node] if area not in made[node]] for node in stops}
        areas = sorted({*unowned, *(area for each in ahead.values() for area in each[:window])})
        current = {names[node]: tuple(State(area, "N") for area in each[:window]) for node, each in ahead.items()}
        self._plan = plan(
            mission if len(mission.areas) <= _AREAS_AT_ONCE else replace(mission, areas=()),
            {names[node]: each.state for node, each in forecasts.items()},
            areas=areas,
            airspace=self.chart.navigator.airspace,
            **budgets(self.briefing, {node: each.tick for node, each in forecasts.items()}),
            homes={names[node]: home for node in stops if (home := home_of(self.gossip, node))},
            previous=self._plan and replace(self._plan, routes=current),
            planner=self._planner,
            seed=self.briefing.rng.getrandbits(31),
        )
        routes = {node: self._plan.routes[names[node]] for node in stops}
        tours = {node: [*made[node], *(stop.cell for stop in routes[node]), *ahead[node][window:]] for node in stops}
        headings = {  # past the window, a vehicle crosses each area along its way
            area: HEADINGS[bearing(tour[max(place - 1, 0)], tour[min(place + 1, len(tour) - 1)])]
            for tour in tours.values()
            for place, area in enumerate(tour)
        }
        headings |= {stop.cell: stop.heading for node in stops for stop in (*forecasts[node].made, *routes[node])}
        self._pending = tick + self._plan_ticks, tours, headings

    def _forecast(self, tick: int, node: int) -> Forecast:
        headings = self.shares.of(node).headings
        course = [(area, headings.get(area)) for area in self.shares.course(node)]
        return forecast_of(self.briefing, self.gossip, node, course, tick + self._plan_ticks)
