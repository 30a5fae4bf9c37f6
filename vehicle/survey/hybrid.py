"""Hybrid: the ground station's routes while there are any, and team-q where the ground station cannot help.

In order of preference a vehicle flies its route; holds for one, if it is in touch; works its way into contact, if it
has never been in it and the mission is young; or chooses by team-q among the areas that are on nobody's route.
"""

from itertools import islice
from math import dist

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.navigation.grid import Cell, Heading
from swarmrig.vehicle.survey.follower import Follower
from swarmrig.vehicle.survey.routes import muster_ticks
from swarmrig.vehicle.survey.team_q import TeamQ

# These were chosen on seeds 1,001 to 1,040 of the standard world. Times are in the peer table's timeouts, and lengths
# in the chart's spacings.
_LISTENING = 0.5
_ANSWER = 2.0
_OVERDUE = 2.0
"""Longer than the ground station's own, so that it acts first."""
_MUSTER_RADIUS = 4.0
_DETOUR = 0.8
_AREAS_TRIED = 6


class Hybrid(Follower, TeamQ):
    """A vehicle that flies the ground station's routes, and chooses for itself without one."""

    station = "swarmrig.groundstation.planning_station:HybridStation"

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._is_obeying = False
        self._unanswered_ticks = 0

    def steer(self, here: Observation) -> Heading | None:
        if move := self.follow_route(here):
            self._is_obeying, self._unanswered_ticks = True, 0
            return move
        if self._is_obeying:
            self._is_obeying = False
            self.forget_goal()
        reserved = self._reserved(here.tick)
        if not self.is_stalled:
            if self._awaits_orders(here, reserved):
                self.forget_goal()
                self.following = "the ground station, which has no route for it"
                return None
            if self._is_mustering(here):
                self.following = "its own way to the ground station"
                return self._work_towards_ground(here, reserved)
        self.following = "its own choice"
        return self.fly_by_weights(here, reserved)

    def may_idle_away(self) -> bool:
        return True

    def _awaits_orders(self, here: Observation, reserved: set[Cell]) -> bool:
        """The ground station gets some time to give out any area that is on no route. It may not hear this vehicle."""
        peers = self.peers
        if not peers.in_touch(peers.ground):
            return here.tick <= _LISTENING * peers.timeout
        is_due = not self.orders_tick or here.tick > muster_ticks(self.gossip)
        is_all_given = self.chart.open_count == len(reserved)
        self._unanswered_ticks = 0 if is_all_given else self._unanswered_ticks + is_due
        return is_all_given or (self._unanswered_ticks <= _ANSWER * peers.timeout and not self.goals)

    def _is_mustering(self, here: Observation) -> bool:
        if self.orders_tick or here.tick > muster_ticks(self.gossip) or self._unanswered_ticks > self.peers.timeout:
            return False
        is_near = dist(here.cell, self.briefing.mission.ground) <= _MUSTER_RADIUS * self.chart.spacing
        return is_near and self.may_hold(here) and not self.peers.are_many_unheard()

    def _work_towards_ground(self, here: Observation, reserved: set[Cell]) -> Heading | None:
        """Take the areas that lie on the way, so that the flight into contact is not wasted."""
        if self.goals and (not self.is_wanted(self.goals[0]) or self._is_beaten_to(here, self.goals[0])):
            self.goals = ()
        if not self.goals:
            if self.peers.in_touch(self.peers.ground):
                return None
            self.goals = self._on_the_way(here, reserved)
        return self.chart.navigator.next_move(here, self.goals[0] if self.goals else self.briefing.mission.ground)

    def _on_the_way(self, here: Observation, reserved: set[Cell]) -> list[Cell]:
        ground = self.briefing.mission.ground
        longest = dist(here.cell, ground) + _DETOUR * self.chart.spacing
        free = (a for a in self.areas_in_reach(here) if a not in reserved and not self._is_beaten_to(here, a))
        flights = sorted((self.chart.navigator.distance(here, area), area) for area in islice(free, _AREAS_TRIED))
        return [area for length, area in flights if length + dist(area, ground) <= longest][:1]

    def _is_beaten_to(self, here: Observation, area: Cell) -> bool:
        number, mine = self.chart.number(area), (dist(here.cell, area), self.peers.me)
        rivals = (seen for seen in self.peers.latest.values() if seen.goal == number)
        return any((dist(seen.cell, area), seen.node) < mine for seen in rivals)

    def _reserved(self, tick: int) -> set[Cell]:
        """The areas on teammates' routes. Those of one out of touch are free once the whole plan is overdue."""
        peers, routes = self.peers, self.orders.routes()
        is_overdue = tick > max((route.due for route in routes.values()), default=0) + _OVERDUE * peers.timeout
        reserved: set[Cell] = set()
        for node, route in routes.items():
            if node != peers.me and (peers.in_touch(node) or not is_overdue) and not peers.is_lost(node, route.cells):
                reserved.update(route.cells)
        return reserved
