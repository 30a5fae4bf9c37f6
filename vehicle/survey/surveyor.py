"""What every built-in survey vehicle does in a tick. A strategy adds only `steer`."""

from collections.abc import Iterator, Sequence

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.grid import Cell, Heading, State, after, moves_between
from swarmrig.vehicle.survey.flight_locator import FlightLocator
from swarmrig.vehicle.survey.flight_returns import FlightReturns
from swarmrig.vehicle.survey.locator import Locator
from swarmrig.vehicle.survey.narration import describe
from swarmrig.vehicle.survey.path_ahead import PathAhead
from swarmrig.vehicle.survey.return_policy import ReturnPolicy

_STALL_SPACINGS = 6  # few legs of a plan are longer


class Surveyor(Agent):
    """The base of the survey vehicles: it gossips, reports and gets home, and leaves `steer` to a subclass."""

    shares_position = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.gossip = Gossip(briefing, positions=self.shares_position)
        self.chart, self.peers = self.gossip.chart, self.gossip.peers
        self.returns = (FlightReturns if briefing.airframe else ReturnPolicy)(briefing, self.gossip)
        self.goals: Sequence[Cell] = ()
        """The areas that it will fly to next. `steer` keeps this up, and leaves it empty when it has no work."""
        self.following = "its own choice"
        self.orders_tick = 0
        self.heard: Sequence[tuple[int, Message]] = ()
        """This tick's messages, each with its sender's number."""
        self.quiet_ticks = 0
        """Since the chart last changed."""
        self._locator = (FlightLocator if briefing.airframe else Locator)(briefing, self.chart)
        self._ahead = PathAhead(briefing.mission) if briefing.airframe and briefing.motion == "rotor" else None
        self._last_cell = briefing.home
        self._counts = (0, 0)
        self._doubted: Sequence[Cell] = ()

    @property
    def is_stalled(self) -> bool:
        """Whether nothing has been visited for so long that no teammate's word should be trusted."""
        flight_ticks = _STALL_SPACINGS * self.chart.spacing * self.briefing.ticks_per_cell + self.briefing.takeoff_ticks
        return self.quiet_ticks > flight_ticks + 2 * self.peers.timeout + self.returns.homing_ticks

    def steer(self, here: Observation) -> Heading | None:
        """This tick's move. `here` is the observation, with any drift taken out."""
        raise NotImplementedError(f"{type(self).__name__} needs a steer(self, here) method")

    def head_for(self, here: Observation, cell: Cell | None) -> Heading | None:
        """The move towards a place that is not the first of `goals`. A multirotor then flies straight there."""
        self.returns.destination = cell
        return self.chart.navigator.next_move(here, cell)

    def aside(self) -> bytes | None:
        """Bytes for the neighbours, to go with this tick's gossip."""
        return None

    def may_idle_away(self) -> bool:
        """Whether it reports or goes home when it has no work."""
        return True

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        chart, returns = self.chart, self.returns
        self.heard = self.gossip.listen(observation, inbox)
        known = len(chart.visited)
        here = self._locator.correct(observation)
        self.peers.here, self._doubted = here.cell, self._locator.doubted()
        is_lost, returns.destination = bool(self._doubted) or self._locator.needs_landmark, None
        if isinstance(returns, FlightReturns):
            here = self._as_on_the_grid(here)._replace(battery_ticks=returns.moves_left(here))
        if len(chart.visited) > known:
            returns.note_visit(here.tick)
        counts = chart.area_count, len(chart.visited)
        self.quiet_ticks, self._counts = self.quiet_ticks + 1 if counts == self._counts else 0, counts
        move = self.steer(here)
        if self.goals:
            returns.note_work(here)
        elif is_lost:
            move = self.head_for(here, self._landmark(here))
        elif move is None and self.may_idle_away():
            move = returns.idle_move(here)
        move = returns.guard(here, move)
        self._locator.moved(move)
        send = self.gossip.speak(here, move, self.goals, orders=self.orders_tick, aside=self.aside)
        if self._ahead and isinstance(self._locator, FlightLocator):
            path = self._ahead.through(here, self._stops(here, move), chart.navigator, self._locator.error_m)
            return Decision(send=send, path_m=path)
        return Decision(move, send)

    def is_wanted(self, area: Cell) -> bool:
        return self.chart.is_open(area) and area not in self._doubted

    def wanted_areas(self, here: Observation) -> Iterator[Cell]:
        """The open areas, nearest first as the crow flies."""
        areas = self.chart.by_distance(here.cell)
        return (area for area in areas if area not in self._doubted) if self._doubted else areas

    def areas_in_reach(self, here: Observation) -> Iterator[Cell]:
        return (area for area in self.wanted_areas(here) if self.returns.can_afford(here, area))

    def belief(self) -> Belief:
        belief = self.gossip.belief() | Belief(route=list(self.goals), following=self.following)
        if self.returns.doing:
            belief["note"] = self.returns.doing
        return belief

    def describe(self, payload: bytes) -> str | None:
        return describe(self.briefing, payload)

    def _as_on_the_grid(self, here: Observation) -> Observation:
        """Off the grid, a vehicle enters an area's cell before it is over the area."""
        if not self.chart.is_open(here.cell):
            self._last_cell = here.cell
        elif not self._ahead:
            self._doubted = [here.cell]  # its guidance will not miss the middle
        elif moves_between(self._last_cell, here.cell) <= 2:
            moves = self.chart.navigator.airspace.legal_moves(State(self._last_cell, here.heading), "rotor")
            return here._replace(cell=self._last_cell, legal_moves=moves, safe_moves=moves)
        return here

    def _stops(self, here: Observation, move: Heading | None) -> Sequence[Cell]:
        """The places to which the move is the first step."""
        if move is None:
            return [here.cell] if self.chart.is_open(here.cell) else []
        onto, distance = State(after(here.cell, move), move), self.chart.navigator.distance
        stops = [self.returns.destination] if self.returns.destination else self.goals[:2]
        return stops if stops and distance(onto, stops[0]) < distance(here, stops[0]) else [onto.cell]

    def _landmark(self, here: Observation) -> Cell | None:
        """Another area, visited or not, to fly over: it will show whether the position fix can be trusted."""
        areas = {*self.chart.visited, *self.chart.open_areas()}.difference(self._doubted)
        return self.chart.navigator.nearest(here, areas)
