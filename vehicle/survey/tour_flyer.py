"""Flying a tour of areas, each on the heading that suits the next."""

from collections.abc import Sequence

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.navigation.grid import Cell, Heading
from swarmrig.vehicle.survey.approach import best_approach, onward_legs
from swarmrig.vehicle.survey.surveyor import Surveyor


class TourFlyer(Surveyor):
    """A survey vehicle that flies to areas in a given order."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._approach_for: Sequence[Cell] = ()
        self._arrive: Heading | None = None

    def fly_tour(self, here: Observation, stops: Sequence[Cell], arrive: Heading | None = None) -> Heading | None:
        """The move towards the first stop, or None if no path leads there. `arrive` is the heading, if it is given."""
        navigator, goal = self.chart.navigator, stops[0]
        ahead = [*stops[:2], *[self.briefing.home] * self.briefing.mission.return_home][:2]
        if arrive is None:
            if ahead != self._approach_for:
                self._approach_for, self._arrive = ahead, None
                if len(ahead) > 1 and navigator.motion != "rotor":
                    self._arrive = best_approach(navigator, here, goal, onward_legs(navigator, *ahead))
            arrive = self._arrive
        if arrive and here.battery_ticks is not None and not self.returns.can_afford(here, goal, arrive):
            arrive = None
        move = navigator.next_move(here, goal, arrive) or navigator.next_move(here, goal)
        self.goals = stops if move else ()
        return move

    def go_home(self, here: Observation) -> Heading | None:
        """For a vehicle whose part is done. None leaves it to hold, or to report first."""
        mission = self.briefing.mission
        if not mission.return_home or mission.complete_when == "reported" or self.returns.is_calling:
            return None
        self.returns.doing = "going home"
        return self.head_for(here, self.briefing.home)
