"""What every built-in survey vehicle does in a tick. A strategy adds only `steer`."""

from collections.abc import Iterator, Sequence

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.grid import Cell, Heading
from swarmrig.vehicle.survey.locator import Locator
from swarmrig.vehicle.survey.narration import describe
from swarmrig.vehicle.survey.return_policy import ReturnPolicy

_STALL_SPACINGS = 6  # few legs of a plan are longer


class Surveyor(Agent):
    """The base of the survey vehicles: it gossips, reports and gets home, and leaves `steer` to a subclass."""

    shares_position = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.gossip = Gossip(briefing, positions=self.shares_position)
        self.chart, self.peers = self.gossip.chart, self.gossip.peers
        self.returns = ReturnPolicy(briefing, self.gossip)
        self.goals: Sequence[Cell] = ()
        """The areas that it will fly to next. `steer` keeps this up, and leaves it empty when it has no work."""
        self.following = "its own choice"
        self.orders_tick = 0
        self.heard: Sequence[tuple[int, Message]] = ()
        """This tick's messages, each with its sender's number."""
        self.quiet_ticks = 0
        """Since the chart last changed."""
        self._locator = Locator(briefing, self.chart)
        self._counts = (0, 0)
        self._doubted: Sequence[Cell] = ()

    @property
    def is_stalled(self) -> bool:
        """Whether nothing has been visited for so long that no teammate's word should be trusted."""
        return self.quiet_ticks > _STALL_SPACINGS * self.chart.spacing + 2 * self.peers.timeout

    def steer(self, here: Observation) -> Heading | None:
        """This tick's move. `here` is the observation, with any drift taken out."""
        raise NotImplementedError(f"{type(self).__name__} needs a steer(self, here) method")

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
        if len(chart.visited) > known:
            returns.note_visit(here.tick)
        counts = chart.area_count, len(chart.visited)
        self.quiet_ticks, self._counts = self.quiet_ticks + 1 if counts == self._counts else 0, counts
        move = self.steer(here)
        if self.goals:
            returns.note_work(here)
        elif self._doubted:
            move = chart.navigator.next_move(here, self._landmark(here))
        elif move is None and self.may_idle_away():
            move = returns.idle_move(here)
        move = returns.guard(here, move)
        self._locator.moved(move)
        return Decision(move, self.gossip.speak(here, move, self.goals, orders=self.orders_tick, aside=self.aside))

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

    def _landmark(self, here: Observation) -> Cell | None:
        """Another area, visited or not, to fly over: it will show whether the position fix can be trusted."""
        areas = {*self.chart.visited, *self.chart.open_areas()}.difference(self._doubted)
        return self.chart.navigator.nearest(here, areas)
