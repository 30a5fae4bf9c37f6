"""Sectors: the baseline that needs no radio. Every vehicle splits the areas in the same way, and tours its own part."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from swarmrig.api.agent import Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Heading
from swarmrig.navigation.tours import Tourer, plan_tours
from swarmrig.vehicle.survey.split import sectors
from swarmrig.vehicle.survey.tour_flyer import TourFlyer

_AREAS_AT_ONCE = 40
_ROUNDS_PER_AREA = 10
_HELPING_AREAS = 6


class Sectors(TourFlyer):
    """A vehicle that neither sends nor listens. After its own sector it tours the others, in case one was lost."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._sector = list(sectors(briefing.mission).get(self.peers.me, ()))
        self._tour: list[Cell] = []
        self._longest = max(map(len, sectors(briefing.mission).values()), default=0)

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        return replace(super().step(observation, ()), send=())

    def may_idle_away(self) -> bool:
        return False

    def steer(self, here: Observation) -> Heading | None:
        self.goals = ()
        while self._tour or self._plan(here):
            if self.is_wanted(self._tour[0]) and self.returns.can_afford(here, self._tour[0]):
                return self.fly_tour(here, tuple(self._tour))
            del self._tour[0]
        return self.head_for(here, self.briefing.home) if self.briefing.mission.return_home else None

    def _plan(self, here: Observation) -> list[Cell]:
        mission = self.briefing.mission
        areas, self._sector = self._sector[:_AREAS_AT_ONCE], self._sector[_AREAS_AT_ONCE:]
        self.following = "its sector" if areas else "the others' sectors"
        if not areas and here.tick > self._helps_from():
            areas = list(islice(self.areas_in_reach(here), _HELPING_AREAS))
        if areas:
            heading = None if self.briefing.motion == "rotor" else HEADING_NUMBER[here.heading]
            end = self._sector[0] if self._sector else self.briefing.home if mission.return_home else None
            self._tour = plan_tours(
                self.chart.navigator,
                [Tourer(here.cell, heading, areas, end=end)],
                (),
                soonest=True,
                in_moves=mission.objective == "makespan",
                rounds=_ROUNDS_PER_AREA * len(areas),
            ).stops[0]
        return self._tour

    def _helps_from(self) -> float:
        """At once if only time counts. Otherwise it holds, or goes home, until all should have finished."""
        mission = self.briefing.mission
        if mission.objective == "makespan" and not mission.return_home:
            return 0
        moves = max(mission.size) * (1 + mission.return_home) + 1.5 * self._longest * self.chart.spacing
        return self.briefing.takeoff_ticks + moves * self.briefing.ticks_per_cell
