"""Hybrid: the ground station's routes while there are any, and team-q when there are none and it is out of touch."""

from itertools import islice
from math import dist

from swarmrig.core.agent import Observation
from swarmrig.core.briefing import Briefing
from swarmrig.core.grid import Cell, Heading
from swarmrig.core.orders import muster_ticks
from swarmrig.vehicle.follower import Follower
from swarmrig.vehicle.team_q import TeamQ

_MUSTER_SPACINGS = 4
"""A vehicle that starts this near the ground station, and cannot hear it, works its way towards it."""
_DETOUR_SPACINGS = 1
_DW = 0
_NG = 0
_GRACE = 2
_LISTEN = 0.5


class Hybrid(Follower, TeamQ):
    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._is_obeying = False
        self._unanswered_ticks = 0
        self._on_the_way: Cell | None = None

    def steer(self, here: Observation) -> Heading | None:
        if move := self.follow_route(here):
            self._is_obeying = True
            return move
        if self._is_obeying:
            self._is_obeying = False
            self.forget_goal()
        if not self.is_stalled:
            if self._awaits_orders(here):
                self.forget_goal()
                self.following = "the ground station, which has no route for it yet"
                return None
            if self._is_mustering(here):
                self.following = "its own way to the ground station"
                return self._work_towards_ground(here)
        self.following = "its own choice"
        return self.fly_by_weights(here, self._reserved(here.tick))

    def may_idle_away(self) -> bool:
        return True

    def _awaits_orders(self, here: Observation) -> bool:
        peers = self.peers
        if not peers.in_touch(peers.ground):
            return here.tick <= _LISTEN * peers.timeout
        if self.orders_tick:
            return True
        self._unanswered_ticks += 1
        return self._unanswered_ticks <= 3 * peers.timeout and not self.goals

    def _is_mustering(self, here: Observation) -> bool:
        near = dist(here.cell, self.briefing.mission.ground) <= _MUSTER_SPACINGS * self.chart.spacing
        return near and not self.orders_tick and here.tick <= muster_ticks(self.gossip) and self.may_hold(here)

    def _work_towards_ground(self, here: Observation) -> Heading | None:
        """Take the areas that lie on the way, so that the flight into contact is not wasted."""
        navigator, ground, peers = self.chart.navigator, self.briefing.mission.ground, self.peers
        if not (self.goals and self.is_wanted(self.goals[0])):
            if peers.in_touch(peers.ground):
                self.goals = ()
                return None
            taken = self._reserved(here.tick) | {self.chart.cell(seen.goal) for seen in peers.latest.values()}
            options = []
            for area in islice((area for area in self.wanted_areas(here) if area not in taken), 6):
                length = navigator.distance(here, area)
                detour = length + dist(area, ground) - dist(here.cell, ground)
                if detour <= _DETOUR_SPACINGS * self.chart.spacing and self.errands.can_afford(here, area):
                    options.append((length + detour * _DW, area))
            self.goals = [min(options)[1]] if options else ()
        if self.goals and any(
            seen.goal == self.chart.number(self.goals[0])
            and (dist(seen.cell, self.goals[0]), seen.node) < (dist(here.cell, self.goals[0]), peers.me)
            for seen in peers.latest.values()
        ):
            self.goals = ()
            return None
        if not self.goals and _NG:
            return None
        return navigator.next_move(here, self.goals[0] if self.goals else ground)

    def _reserved(self, tick: int) -> set[Cell]:
        """The areas on teammates' routes, until the whole plan is overdue."""
        routes = self.orders.routes()
        if tick > max((route.due for route in routes.values()), default=0) + _GRACE * self.peers.timeout:
            return set()
        others = {node: route.cells for node, route in routes.items() if node != self.peers.me}
        return {cell for node, cells in others.items() if not self.peers.is_lost(node, cells) for cell in cells}
