"""Flying the ground station's routes: all that a `macs` vehicle does."""

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.navigation.grid import Heading
from swarmrig.vehicle.survey.routes import HOMES, Orders
from swarmrig.vehicle.survey.surveyor import Surveyor


class Follower(Surveyor):
    """A vehicle that flies the ground station's routes, and holds without one."""

    station = "swarmrig.groundstation.planning_station:PlanningStation"

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.orders = Orders(self.gossip)
        if briefing.mission.return_home:
            self.gossip.post(briefing.home, HOMES)

    def steer(self, here: Observation) -> Heading | None:
        if (move := self.follow_route(here)) is None:
            self.goals, self.following = (), "no route"
        return move

    def may_idle_away(self) -> bool:
        return self.orders_tick > 0

    def follow_route(self, here: Observation) -> Heading | None:
        """The move towards the first stop that is open and within reach, or None if there is no such stop."""
        route, navigator = self.orders.route(self.peers.me), self.chart.navigator
        self.orders_tick = route.issued
        for place, (area, planned) in enumerate(route.stops):
            # The planned heading serves the next leg, so without one the shortest way in is better.
            is_last = place == len(route.stops) - 1 and not self.briefing.mission.return_home
            for arrive in (None,) if is_last else (planned, None):
                is_in_reach = self.is_wanted(area) and self.returns.can_afford(here, area, arrive)
                if is_in_reach and (move := navigator.next_move(here, area, arrive)):
                    self.goals, self.following = route.cells[place:], f"the route of tick {route.issued}"
                    return move
        return None
