"""Team-Q: Feature-Q with the team features that Bergwerff's thesis leaves as future work. It needs no ground station.

Each vehicle starts with a sector and trades with those that it meets. Learnt values then choose its next area: the next
of its share or another on the way, and when its share is done, which teammate to help.
"""

import math
from collections.abc import Sequence
from itertools import islice
from operator import mul

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.api.registry import LISTENER
from swarmrig.navigation.grid import Cell, Heading
from swarmrig.vehicle.survey.routes import HOMES, muster_ticks
from swarmrig.vehicle.survey.shares import Shares
from swarmrig.vehicle.survey.team_features import FEATURES, Situation
from swarmrig.vehicle.survey.tour_flyer import TourFlyer
from swarmrig.vehicle.survey.trading import Trader
from swarmrig.vehicle.survey.weights import weights_for

_NEAREST = 3
_RETHINK_MOVES = 3
_FIRST_PLAN_TICKS = 2
_LISTENING_TIMEOUTS = 1.5
_DETOUR_SPACINGS = 0.8
_ALMOST_THERE = 3  # cells


class TeamQ(TourFlyer):
    """A vehicle that trades areas with its neighbours, and chooses the next by a weighted sum of team features."""

    station = LISTENER
    parameters = ("weights",)
    ground_plans = False

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        mission = briefing.mission
        self.weights = weights_for(briefing, "team-q", FEATURES)
        self.shares = Shares(briefing, self.gossip)
        self.trader = Trader(briefing, self.gossip, self.shares, self.ground_plans)
        if mission.return_home:
            self.gossip.post(briefing.home, HOMES)
        self._is_thrifty = mission.objective == "distance"
        self._must_come_back = mission.return_home or mission.complete_when == "reported"
        self._own: list[Cell] = []
        """What is left of its share, in the order of flight."""
        self._own_from: object = None
        self._goal: Cell | None = None
        self._chosen_from: object = None
        self._chosen_at = -math.inf
        self._gathered_at = 0
        self._insisting = self._has_been_blocked = self._has_begun = False

    def steer(self, here: Observation) -> Heading | None:
        self.shares.listen()
        self._note_share()
        self.trader.review(here, self._own)
        self._note_share()
        self.gossip.copies = self.trader.crew.copies()
        if self._goal and not self.is_wanted(self._goal):
            self._forget_goal()
        if self.is_stalled and not self._insisting and (nearest := next(self.areas_in_reach(here), None)):
            self._goal, self._insisting = nearest, True
        if self._insisting:
            self.following = "its own choice, as nothing has been visited for long"
            return self._fly(here, [])
        if self.shares.is_crowded:
            return self._take_nearest(here) or self.go_home(here)
        self._has_begun = self._has_begun or not self._awaits_plan(here)
        if not self._has_begun:
            return self._muster(here) if self._may_hold(here) else self._take_nearest(here)
        if self._own and not self._is_in_reach(here, self._own[0]):
            self.trader.give_up([area for area in self._own[1:] if self._is_in_reach(here, area)])
            self._note_share()
        own = [area for area in self._own if self.is_wanted(area)]
        move = self.work(here, own)
        self._has_been_blocked |= move is None and bool(own)
        return move if self.goals else self.go_home(here)

    def work(self, here: Observation, own: list[Cell]) -> Heading | None:
        """`own` is what is left of its share."""
        news = tuple(own) or (self.shares.version, self.chart.open_count)
        is_restless = not own and here.tick - self._chosen_at >= _RETHINK_MOVES * self.briefing.ticks_per_cell
        if news != self._chosen_from or is_restless:
            self._goal, self._chosen_at = self._choose(here, own), here.tick
            if self._goal and self._goal in own[1:]:
                rest = [area for area in self._own if area != self._goal]
                is_reversed = math.dist(self._goal, rest[-1]) < math.dist(self._goal, rest[0])
                self._own = [self._goal, *(rest[::-1] if is_reversed else rest)]
                own = [area for area in self._own if area in own]
            self._chosen_from = tuple(own) or news
        self.following = "its share" if self._goal in own else "its own choice"
        return self._fly(here, own)

    def pick(self, rows: Sequence[Sequence[float]]) -> int:
        """The place of the row with the highest value, at random among equals. The trainer puts its own here."""
        values = [sum(map(mul, self.weights, row)) for row in rows]
        return self.briefing.rng.choice([place for place, value in enumerate(values) if value == max(values)])

    def _note_share(self) -> None:
        shares, me = self.shares, self.peers.me
        if self._own_from != (news := (shares.version, self.chart.open_count)):
            stops, self._own_from = shares.stops(me), news
            is_same = self.orders_tick == shares.of(me).tick and (kept := set(stops)).issubset(self._own)
            self._own = [area for area in self._own if area in kept] if is_same else stops
            self.orders_tick = shares.of(me).tick

    def _forget_goal(self) -> None:
        self._goal, self._chosen_from, self._insisting = None, None, False

    def _may_hold(self, here: Observation) -> bool:
        """Holding saves distance, but neither time nor a battery that may not outlast the mission."""
        work_moves = self.chart.spacing * (4 + 2 * self.shares.fair_count)
        waiting_moves = muster_ticks(self.gossip) / self.briefing.ticks_per_cell
        return self._is_thrifty and (here.battery_ticks or math.inf) + here.tick > 2 * work_moves + waiting_moves

    def _awaits_plan(self, here: Observation) -> bool:
        """Whether a first plan may be on its way, so that it is too soon to make for a sector."""
        peers, shares, crew = self.peers, self.shares, self.trader.crew
        mine = shares.of(peers.me)
        if not self._may_hold(here):
            is_joint = mine.author != peers.me or any(shares.of(node)[:2] == mine[:2] for node in crew.members)
            may_come = bool(peers.latest) or (here.tick == 1 and crew.can_trade)
            return here.tick <= _FIRST_PLAN_TICKS and may_come and not (mine.tick and is_joint)
        if not shares.has_sectors or peers.are_many_unheard():
            return here.tick <= peers.timeout * _LISTENING_TIMEOUTS
        if peers.unheard():
            self._gathered_at = here.tick
        return here.tick <= min(self._gathered_at + peers.timeout, muster_ticks(self.gossip))

    def _take_nearest(self, here: Observation) -> Heading | None:
        self.following, self._chosen_from = "the nearest area", None
        self._goal = self.chart.navigator.nearest(here, islice(self.areas_in_reach(here), 2 * _NEAREST))
        return self._fly(here, [])

    def _muster(self, here: Observation) -> Heading | None:
        """Fly into the ground station's range by the areas on the way, so that one plan can take in the whole fleet."""
        peers, ground = self.peers, self.briefing.mission.ground
        self.following = "its own way to the others"
        if not self._must_gather(here):
            if self._goal and math.dist(here.cell, self._goal) > _ALMOST_THERE:
                self._goal = None
            return self._fly(here, [])
        if self._goal is None:
            self.goals = ()
            longest = math.dist(here.cell, ground) + _DETOUR_SPACINGS * self.chart.spacing
            taken = {self.chart.cell(seen.goal) for seen in peers.latest.values()}
            near = (area for area in islice(self.areas_in_reach(here), 2 * _NEAREST) if area not in taken)
            flights = sorted((self.chart.navigator.distance(here, area), area) for area in near)
            self._goal = next((area for length, area in flights if length + math.dist(area, ground) <= longest), None)
        return self._fly(here, []) if self._goal else self.head_for(here, ground)

    def _must_gather(self, here: Observation) -> bool:
        """Of vehicles that hear each other, only the nearest to the ground station goes, and relays for the rest."""
        peers, ground = self.peers, self.briefing.mission.ground
        if here.tick <= peers.timeout / 2 or peers.in_touch(peers.ground):
            return False
        own = math.dist(here.cell, ground), peers.me
        is_led = any((math.dist(peers.latest[node].cell, ground), node) < own for node in self.trader.crew.members)
        return self.shares.has_sectors and bool(peers.unheard()) and not is_led

    def _fly(self, here: Observation, own: list[Cell]) -> Heading | None:
        if self._goal is None:
            self.goals = ()
            return None
        move = self.fly_tour(here, [self._goal, *(area for area in own if area != self._goal)])
        if move is None or not self._is_in_reach(here, self._goal):
            self._has_been_blocked = True
            self._forget_goal()
        return move

    def _choose(self, here: Observation, own: list[Cell]) -> Cell | None:
        would_be_heard = self.trader.crew.can_trade and (self.peers.latest or not self.shares.has_sectors)
        if own and (self._is_thrifty or not would_be_heard):  # an owner must hear of a visit in time to gain by it
            return own[0]
        # Whether a flight to an area that is probably visited already has a price.
        is_patient = self._must_come_back or self._may_hold(here)
        if not own and is_patient and self.returns.is_calling:
            return None
        situation = Situation(self.briefing, self.gossip, self.trader.crew, here, own, self.wanted_areas(here))
        areas = situation.overdue(self._goal) if is_patient and not own else situation.choices(self._goal)
        areas = [area for area in dict.fromkeys(areas) if self._is_in_reach(here, area)]
        if len(areas) < 2:
            return next(iter(areas), None)
        return areas[self.pick([situation.row(area, self._goal) for area in areas])]

    def _is_in_reach(self, here: Observation, area: Cell) -> bool:
        """Until a battery or a wall gives cause for doubt, it spares the search."""
        return (here.battery_ticks is None and not self._has_been_blocked) or self.returns.can_afford(here, area)
