"""Greedy, the baseline of Bergwerff's thesis (Algorithm 1): the nearest area that is not known to be visited."""

import math

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.api.registry import LISTENER
from swarmrig.navigation.grid import Heading
from swarmrig.vehicle.survey.surveyor import Surveyor


class Greedy(Surveyor):
    """A vehicle that flies to the nearest open area. They share only visits, so those that meet fly on as a train."""

    station = LISTENER
    shares_position = False

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._chosen_among: object = None

    def steer(self, here: Observation) -> Heading | None:
        chart = self.chart
        # Along a shortest path the nearest area stays the nearest, so only news calls for another look.
        among = chart.area_count, chart.navigator
        if among != self._chosen_among or not (self.goals and self.is_wanted(self.goals[0])):
            self._chosen_among, self.goals = among, self._nearest(here)
        if not self.goals:
            return None
        if (move := chart.navigator.next_move(here, self.goals[0])) is None:
            self._chosen_among = None
        return move

    def _nearest(self, here: Observation) -> list[tuple[int, int]]:
        best, shortest = [], math.inf
        for area in self.wanted_areas(here):
            if math.dist(here.cell, area) > shortest:
                break
            if (length := self.chart.navigator.distance(here, area)) < shortest and self.returns.can_afford(here, area):
                best, shortest = [area], length
        return best
