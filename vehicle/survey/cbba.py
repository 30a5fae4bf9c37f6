"""The consensus-based bundle algorithm (Choi, Brunet and How, 2009).

For the earliest end, a bid is the paper's time-discounted reward, written as the time at which one area would be worth
as much, so that the lowest wins. For the least distance it is the distance that an area adds to a path.

Bids can fall as a bundle grows, which the paper's proof of convergence forbids, so none is allowed below the one
before it. Bidding goes on in flight, and each area is crossed on the heading that is best for the rest of the path.
"""

import math
from itertools import islice

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.errors import BadInput
from swarmrig.messaging.gossip import URGENT_COPIES
from swarmrig.navigation.grid import MEAN_MOVE, Cell, Heading
from swarmrig.navigation.open_sky import open_sky
from swarmrig.vehicle.survey.approach import best_approach, onward_legs
from swarmrig.vehicle.survey.consensus import NO_BID, Bid, Consensus
from swarmrig.vehicle.survey.insertion import BundlePath
from swarmrig.vehicle.survey.surveyor import Surveyor

_DEFAULTS = {"makespan": (3, 0), "distance": (14, 6)}
"""The bundle size and the settling ticks. Those for the earliest end are from `benchmarks/survey_cbba.py`."""
_DISCOUNT = 0.95
_AREAS_SEEN = 40
_PRICE_STEPS = 4  # to a cell, which keeps most bids within one byte


class Cbba(Surveyor):
    """A vehicle that bids for a bundle of areas, and flies those that it wins."""

    station = "swarmrig.groundstation.bid_relay:BidRelay"
    parameters = ("bundle_size", "settle_ticks", "discount")

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        bundle_size, settle_ticks = _DEFAULTS[briefing.mission.objective]
        discount = briefing.params.get("discount", _DISCOUNT)
        if type(discount) is not float or not 0.5 <= discount < 1:
            raise BadInput(f"params.discount is {discount!r:.40}; accepted: from 0.5 to less than 1")
        self._discount = discount if briefing.mission.objective == "makespan" else None
        self._bundle_size = _whole_param(briefing, "bundle_size", bundle_size, least=1)
        self._settle_ticks = _whole_param(briefing, "settle_ticks", settle_ticks, least=0)
        self._consensus = Consensus(self.gossip)
        self._bundle: list[Cell] = []
        """In the order in which they were won. `_path` has the same areas in the order of flight."""
        self._path: list[Cell] = []
        self._built_from: object = None
        self._flown: list[Cell] = []
        self._arrive: Heading | None = None
        self._first_since = 0
        self.following = "its bundle"

    def aside(self) -> bytes:
        return self._consensus.say()

    def steer(self, here: Observation) -> Heading | None:
        changes = self._consensus.changes
        self._consensus.hear(self.heard)
        first = self._path[:1]
        self._release(here)
        if self._built_from != self._news():
            self._build(here)
            self._built_from = self._news()
        self.gossip.copies = URGENT_COPIES if self._consensus.changes != changes else 1
        if self._path[:1] != first and all(map(self.chart.is_open, first)):
            self._first_since = here.tick
        self.goals = self._path
        if not self._path and self.is_stalled:
            self.goals = list(islice(self.areas_in_reach(here), 1))
        elif here.tick < self._first_since + self._settle_ticks * self.peers.gap_ticks:
            return None  # a fresh claim may yet be outbid
        return self._fly(here, list(self.goals)) if self.goals else None

    def _news(self) -> object:
        return self._consensus.changes, self.chart.area_count, self.chart.open_count

    def _fly(self, here: Observation, stops: list[Cell]) -> Heading | None:
        navigator, motion, goal = self.chart.navigator, self.briefing.motion, stops[0]
        if stops != self._flown:
            later = BundlePath(motion, here, stops).after[1]
            for area in stops[1:2]:  # only the next leg is measured round the no-fly cells
                later += onward_legs(navigator, goal, area)
                later -= [open_sky(motion, goal, heading, area) for heading in range(8)]
            self._flown, self._arrive = stops, best_approach(navigator, here, goal, later.tolist())
        return navigator.next_move(here, goal, self._arrive) or navigator.next_move(here, goal)

    def _release(self, here: Observation) -> None:
        """Drop what is visited. Once outbid on an area, give up those won after it too, as their bids leant on it."""
        consensus, number, me = self._consensus, self.chart.number, self.peers.me
        kept, is_outbid = [], False
        for area in filter(self.is_wanted, self._bundle):
            is_held = consensus.bids.get(number(area), NO_BID).node == me
            is_outbid |= not is_held or (area == self._path[0] and not self.returns.can_afford(here, area))
            if not is_outbid:
                kept.append(area)
            elif is_held:
                consensus.set(number(area), NO_BID)
        self._bundle, self._path = kept, [area for area in self._path if area in kept]

    def _build(self, here: Observation) -> None:
        consensus, number, me = self._consensus, self.chart.number, self.peers.me
        areas = [area for area in islice(self.wanted_areas(here), _AREAS_SEEN) if area not in self._bundle]
        while len(self._bundle) < self._bundle_size:
            floor = consensus.bids[number(self._bundle[-1])].price if self._bundle else 0
            if not (areas := [area for area in areas if self._wins(Bid(floor, me), area)]):
                return
            path = BundlePath(self.briefing.motion, here, self._path)
            flown = here.tick / self.briefing.ticks_per_cell * MEAN_MOVE if self._discount else 0
            for (price, added, place), area in sorted(zip(path.insertions(areas, self._discount), areas, strict=True)):
                bid = Bid(max(floor, round((flown + price) * _PRICE_STEPS)), me)
                if self._wins(bid, area) and self._can_take(here, area, path.length + added):
                    self._bundle.append(area)
                    self._path.insert(place, area)
                    consensus.set(number(area), bid)
                    areas.remove(area)
                    break
            else:
                return

    def _wins(self, bid: Bid, area: Cell) -> bool:
        standing = self._consensus.bids.get(self.chart.number(area), NO_BID)
        return standing == NO_BID or bid < standing

    def _can_take(self, here: Observation, area: Cell, path_length: float) -> bool:
        """A path is bounded by the battery, at one cell a tick at the worst."""
        way_home = math.dist(area, self.briefing.home) * self.briefing.mission.return_home
        is_too_long = self._path and path_length + way_home > (here.battery_ticks or math.inf)
        return not is_too_long and self.returns.can_afford(here, area)


def _whole_param(briefing: Briefing, name: str, default: int, least: int) -> int:
    value = briefing.params.get(name, default)
    if type(value) is not int or not least <= value <= 1000:
        raise BadInput(f"params.{name} is {value!r:.40}; accepted: a whole number from {least} to 1,000")
    return value
