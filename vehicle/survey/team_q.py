"""Team-Q: Feature-Q with the features and the cascade that Bergwerff's thesis leaves as future work.

One linear valuer picks an area, or holding. A second picks the heading on which to cross that area, and the navigator
flies there. It needs no ground station.
"""

import math
from collections.abc import Container, Iterator
from itertools import islice, takewhile
from operator import mul

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.api.registry import LISTENER
from swarmrig.navigation.grid import Cell, Heading
from swarmrig.vehicle.survey.approach import best_approach, onward_legs
from swarmrig.vehicle.survey.surveyor import Surveyor
from swarmrig.vehicle.survey.team_features import AREA_FEATURES, AREAS_SEEN, HOLD_FEATURES, Situation
from swarmrig.vehicle.survey.weights import weights_for

APPROACH_FEATURES = ("onward_own", "onward_other")
FEATURES = (*AREA_FEATURES, *HOLD_FEATURES, *APPROACH_FEATURES)

_CHOICES = 5
_RETHINK_TICKS = 3
_OWN_SPACINGS = 3
_WIDENING = 0.2  # cells a tick: far slower than flight, so that nearer vehicles get there first


class TeamQ(Surveyor):
    """A vehicle that chooses its next area by a weighted sum of team features."""

    station = LISTENER
    parameters = ("weights",)

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        weights = iter(weights_for(briefing, "team-q", FEATURES))
        self._area_weights = tuple(islice(weights, len(AREA_FEATURES)))
        self._hold_weights = tuple(islice(weights, len(HOLD_FEATURES)))
        self._approach_weights = tuple(weights)
        self._arrive: Heading | None = None
        self._chosen_at = -_RETHINK_TICKS
        self._idle_ticks = self._all_idle_ticks = 0
        self._insisting = False

    def steer(self, here: Observation) -> Heading | None:
        return self.fly_by_weights(here)

    def fly_by_weights(self, here: Observation, reserved: Container[Cell] = ()) -> Heading | None:
        """`reserved` are areas to leave to others."""
        if self.goals and not self.is_wanted(self.goals[0]):
            self.forget_goal()
        if not self._insisting and (here.tick - self._chosen_at >= _RETHINK_TICKS or self._is_contested()):
            self._chosen_at = here.tick
            if self.is_stalled:
                self._insist(here)
            else:
                self._choose(here, (area for area in self.wanted_areas(here) if area not in reserved))
        self._idle_ticks = 0 if self.goals else self._idle_ticks + 1
        if not self.goals:
            self._all_idle_ticks += 1
            return None
        if (move := self.chart.navigator.next_move(here, self.goals[0], self._arrive)) is None:
            self.forget_goal()
        return move

    def wanted_areas(self, here: Observation) -> Iterator[Cell]:
        """With many teammates unheard of, far areas are surely nearer to one of them, until it has idled for long."""
        areas = super().wanted_areas(here)
        if not self.peers.are_many_unheard():
            return areas
        radius = _OWN_SPACINGS * self.chart.spacing + self._all_idle_ticks * _WIDENING
        return takewhile(lambda area: math.dist(here.cell, area) <= radius, areas)

    def forget_goal(self) -> None:
        self.goals, self._insisting, self._chosen_at = (), False, -_RETHINK_TICKS

    def may_hold(self, here: Observation) -> bool:
        """Holding saves distance, but neither time nor a battery that may not outlast the mission."""
        mission = self.briefing.mission
        work_ticks = self.chart.spacing * (4 + 2 * self.chart.open_count / len(mission.fleet))
        return mission.objective == "distance" and (here.battery_ticks or math.inf) > 2 * work_ticks

    def _is_contested(self) -> bool:
        """Whether a neighbour has just said that it has the same goal."""
        if not self.goals:
            return False
        goal, latest = self.chart.number(self.goals[0]), self.peers.latest
        return any(sender in latest and latest[sender].goal == goal for sender, _ in self.heard)

    def _insist(self, here: Observation) -> None:
        self.goals = list(islice(self.areas_in_reach(here), 1))
        self._insisting, self._arrive = bool(self.goals), None

    def _choose(self, here: Observation, nearest_first: Iterator[Cell]) -> None:
        navigator, goal = self.chart.navigator, self.goals[0] if self.goals else None
        if not (areas := list(islice(nearest_first, AREAS_SEEN))):
            self.goals = ()
            return
        situation = Situation(self.briefing, self.gossip, here, areas)
        choices = self._choices(here, areas, situation, goal)
        shortest = min(choices.values(), default=0.0)
        best, value = None, -math.inf
        if not situation.is_alone and self.may_hold(here):
            value = sum(map(mul, self._hold_weights, situation.hold_row(min(self._idle_ticks, self.quiet_ticks))))
        elif not situation.is_alone:
            choices = {area: length for area, length in choices.items() if not situation.is_taken(area)}
        for area, length in choices.items():
            row = situation.area_row(area, length, shortest, area == goal)
            if (worth := sum(map(mul, self._area_weights, row))) > value:
                best, value = area, worth
        if best is None:
            self.goals = ()
            return
        own, other = situation.onward(best)
        goals = [best, own] if own else [best]
        if goals != self.goals:
            later = [0.0] * 8
            for weight, next_area in zip(self._approach_weights, (own, other), strict=True):
                if next_area and weight:
                    legs = onward_legs(navigator, best, next_area)
                    later = [cost - weight * leg for cost, leg in zip(later, legs, strict=True)]
            self.goals, self._arrive = goals, best_approach(navigator, here, best, later)
            if not self.returns.can_afford(here, best, self._arrive):
                self._arrive = None

    def _choices(self, here: Observation, areas: list[Cell], seen: Situation, goal: Cell | None) -> dict[Cell, float]:
        """The few areas worth weighing, with the flight to each: the nearest, the nearest of its own, and its goal."""
        affordable = (area for area in areas if self.returns.can_afford(here, area))
        choices = list(islice(affordable, _CHOICES))
        for area in (*seen.own[:2], goal):
            if area and area not in choices and area in areas and self.returns.can_afford(here, area):
                choices.append(area)
        return {area: self.chart.navigator.distance(here, area) for area in choices}
