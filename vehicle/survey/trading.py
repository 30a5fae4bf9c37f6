"""Trading: a vehicle plans anew the shares of itself and the teammates near it, and announces any clear gain."""

import math
from typing import NamedTuple

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import HEADING_NUMBER, Cell
from swarmrig.navigation.open_sky import bearing
from swarmrig.navigation.tours import Tourer, plan_tours
from swarmrig.vehicle.survey.crew import Crew
from swarmrig.vehicle.survey.routes import home_of
from swarmrig.vehicle.survey.shares import Shares

_MATES = 5
_AREAS_AT_ONCE = 36
# These were chosen on seeds 1,001 to 1,060 of the standard world.
_ROUNDS_PER_AREA = 6
_REVIEW_SPACINGS = 1.2
_LEAST_GAIN = 0.025  # on a perfect radio; it is up to four times that where a plan may be lost
_GROUND_LAGS = 2
_USABLE_BATTERY = 0.85  # the rest is for what open sky does not show


class Outset(NamedTuple):
    """A vehicle at the moment when a plan will reach it."""

    cell: Cell
    heading: int
    wait: float
    """The moves until then."""
    made: list[Cell]
    stops: list[Cell]
    """What will be left of its share."""


class Trader:
    """Decides when a vehicle plans, and makes the plan."""

    def __init__(self, briefing: Briefing, gossip: Gossip, shares: Shares, ground_plans: bool) -> None:
        self._briefing, self._mission, self._shares, self._ground_plans = (
            briefing,
            briefing.mission,
            shares,
            ground_plans,
        )
        self._gossip, self._peers, self._chart = gossip, gossip.peers, gossip.chart
        self.crew = Crew(briefing, gossip, shares, _MATES)
        self._pace = briefing.ticks_per_cell
        self._reviewed: dict[int, float] = {}
        """When each vehicle's share was last looked at together with this one's."""
        self._wanted_since: int | None = None
        self._claims_at = 0.0

    def review(self, here: Observation, stops: list[Cell]) -> None:
        """Plan, if that is due and it is this vehicle's turn. `stops` is its own share, in the order of flight."""
        peers, shares, tick = self._peers, self._shares, here.tick
        self.crew.update()
        members, mine = self.crew.members, shares.of(peers.me)
        every = _REVIEW_SPACINGS * self._chart.spacing * self._pace + 2 * (self.crew.lag_ticks - 1)
        is_due = not self._reviewed and not mine.tick and bool(stops)
        for node in members:
            theirs = shares.of(node)
            is_joint = theirs[:2] == mine[:2]
            if not (is_joint and mine.author == peers.ground):
                is_due |= tick - max(self._reviewed.get(node, -math.inf), mine.tick if is_joint else -math.inf) > every
        if len(stops) > _AREAS_AT_ONCE and mine.author != peers.ground:
            is_due |= tick - self._reviewed.get(peers.me, 0) > 4 * every
        is_claiming = tick >= self._claims_at and (
            len(stops) < 2 or (shares.has_sectors and (bool(members) or not shares.void))
        )
        has_unowned = is_claiming and bool(self.crew.unowned([(here.cell, len(stops))]))
        if is_claiming and not shares.has_sectors and not has_unowned:
            self._claims_at = tick + 2 * self._pace
        if not (is_due or has_unowned):
            self._wanted_since = None
            return
        if self._wanted_since is None or (self._wanted_since <= mine.tick):
            self._wanted_since = tick
        if tick - self._wanted_since >= self._turn_ticks():
            self._wanted_since, self._claims_at = None, tick + 2 * self.crew.lag_ticks
            self._reviewed |= dict.fromkeys([peers.me, *members], tick)
            self._plan(here, stops)

    def give_up(self, stops: list[Cell]) -> None:
        """Keep only these stops, so that teammates can take on what this vehicle cannot reach."""
        self._shares.announce({self._peers.me: stops})

    def _turn_ticks(self) -> float:
        """Plans made at once would undo each other, so the ground station goes first and then the lowest number."""
        peers = self._peers
        rank = sum(node < peers.me for node in self.crew.members)
        ticks = rank * self.crew.lag_ticks
        if (
            self._ground_plans
            and self._shares.has_sectors
            and peers.age(peers.ground) <= self.crew.fresh_ticks
            and self.crew.members
        ):
            ticks += peers.age(peers.ground) + _GROUND_LAGS * self.crew.lag_ticks
        return int(ticks)

    def _plan(self, here: Observation, stops: list[Cell]) -> None:
        peers, shares, mission = self._peers, self._shares, self._mission
        starts = {peers.me: Outset(here.cell, HEADING_NUMBER[here.heading], 0.0, [], stops)}
        starts |= {node: self._forecast(node) for node in self.crew.members}
        unowned = self.crew.unowned((start.cell, len(start.stops)) for start in starts.values())
        unowned = sorted(unowned, key=lambda area: math.dist(here.cell, area))[: _AREAS_AT_ONCE // 2]
        window = self._window([len(start.stops) for start in starts.values()], _AREAS_AT_ONCE - len(unowned))
        vehicles = [self._tourer(node, start, window) for node, start in starts.items()]
        if not (count := len(unowned) + sum(len(vehicle.stops) for vehicle in vehicles)):
            return
        soonest = mission.objective == "makespan"
        tours = plan_tours(
            self._chart.navigator,
            vehicles,
            unowned,
            soonest=soonest,
            in_moves=soonest and self._briefing.airframe is None,
            rounds=_ROUNDS_PER_AREA * count,
            seed=self._briefing.rng.getrandbits(31),
        )
        if unowned or tours.gain > _LEAST_GAIN * min(peers.gap_ticks, 2) ** 2:
            pairs = zip(starts.items(), tours.stops, strict=True)
            shares.announce({node: [*start.made, *tour, *start.stops[window:]] for (node, start), tour in pairs})

    def _forecast(self, node: int) -> Outset:
        peers, seen, stops = self._peers, self._peers.latest[node], self._shares.stops(node)
        delay = peers.age(node)
        if delay <= self._pace or not (course := self._shares.course(node)):
            return Outset(seen.cell, seen.heading_number, 0.0, [], stops)
        cell, passed, _ = peers.predict(node, course, peers.now + delay)
        made = [area for area in course[:passed] if area in stops]
        heading = seen.heading_number if cell == seen.cell else bearing([seen.cell, *course][passed], cell)
        return Outset(cell, heading, delay / self._pace, made, [area for area in stops if area not in made])

    def _tourer(self, node: int, start: Outset, window: int) -> Tourer:
        """The end of a share that is longer than the window stays as it is."""
        stops, rest = start.stops[:window], start.stops[window:]
        mission, peers, vehicle = self._mission, self._peers, self._mission.fleet[node]
        end, radius = home_of(self._gossip, node), 0.0
        if rest:
            end = rest[0]
        elif end is None and mission.complete_when == "reported" and mission.objective == "makespan":
            end, radius = mission.ground, peers.reach
        is_limited = vehicle.endurance_ticks and not mission.recharges
        limit = _USABLE_BATTERY * ((vehicle.endurance_ticks or 0) - peers.now) / self._pace if is_limited else math.inf
        turning = None if vehicle.motion == "rotor" else start.heading
        return Tourer(start.cell, turning, stops, start.wait + len(rest) * self._chart.spacing, end, radius, limit)

    @staticmethod
    def _window(counts: list[int], room: int) -> int:
        """How many of each vehicle's next stops can be planned at once."""
        window = min(max(counts), room)
        while sum(min(count, window) for count in counts) > room:
            window -= 1
        return window
