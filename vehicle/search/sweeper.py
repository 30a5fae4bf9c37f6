"""The `search` strategy: the ground's plan while it is the best there is, and then the vehicle's own."""

from collections.abc import Sequence

import numpy as np

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.messages import Message
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import Floats, Mask
from swarmrig.navigation.sweep_walks import DEPTH, best_walk, heading_of, worth
from swarmrig.vehicle.search.messages import (
    CHAIN,
    LONGEST_WAIT_TICKS,
    ROUTE,
    TIMEOUTS_OF_SILENCE,
    ordered_waypoints,
    orders_for,
    packed_route,
)
from swarmrig.vehicle.search.radio_coverage import Chain, RadioCoverage
from swarmrig.vehicle.search.searcher import Searcher
from swarmrig.vehicle.search.swept_map import SweptMap
from swarmrig.vehicle.search.team import Team

_REVIEW_WAYPOINTS = DEPTH // 3
_WORTH_LEAVING = 1.25  # a walk of its own looks less far ahead than the ground's plan did
_SHIFT_RADII = 0.8


class Sweeper(Searcher):
    """Shares what it has swept, takes over what a lost teammate leaves, and sweeps again where a miss is likely."""

    station = "swarmrig.groundstation.search.station:SweepStation"

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        task = briefing.mission.task
        self._swept = SweptMap(self.lattice, self.gossip, task["miss"])
        self._team = Team(briefing, self.lattice, self.gossip, self.metres_per_tick)
        self._coverage = RadioCoverage(briefing, self.lattice) if task["keep_contact"] else None
        self._chain: Chain | None = Chain()
        """None while it is out of contact."""
        self._has_orders = ordered_waypoints(briefing) > 0
        """Whether it flies by the ground's plan, or still hopes to."""
        self._cells: list[int] = []
        """Those of its waypoints, when it has chosen them itself."""
        self._reviewed = self._crossed = 0
        self._recall_until: float | None = None

    def keep_up(self, observation: Observation, heard: Sequence[tuple[int, Message]]) -> None:
        self._swept.fly_to(observation.position_m[:2])
        for cell in self._cells[self._crossed : self.pilot.passed]:
            self._swept.cross(cell)  # even if its middle was out of reach, or it would be tried for ever
        self._crossed = self.pilot.passed
        self._swept.hear(heard)
        self._swept.post(observation.tick)

    def sweep(self, observation: Observation) -> None:
        if self._coverage:
            self._keep_contact(observation, self._coverage)
        elif self._has_orders:
            self._follow_orders(observation)
        elif self._is_due():
            self._plan(observation)

    def teammate_to_recall(self, tick: int) -> Place | None:
        """One that is out of range would sweep on until its battery is low. This gives up after one world's width."""
        mission = self.briefing.mission
        self._recall_until = self._recall_until or tick + max(mission.size) * mission.cell_m / self.metres_per_tick
        return self._team.next_out_of_touch() if tick < self._recall_until else None

    def _is_due(self) -> bool:
        return not self.pilot.left or self.pilot.passed >= self._reviewed + _REVIEW_WAYPOINTS

    def _follow_orders(self, observation: Observation) -> None:
        pilot, peers, briefing = self.pilot, self.gossip.peers, self.briefing
        self.note = "sweeping by the ground's plan"
        if pilot.left > 2 and not self._is_due():
            return
        self._reviewed = pilot.passed
        pilot.waypoints += orders_for(self.gossip, peers.me, self.lattice.radius_m)[len(pilot.waypoints) :]
        if not pilot.waypoints:
            patience = LONGEST_WAIT_TICKS if peers.in_touch(peers.ground) else briefing.takeoff_ticks + peers.timeout
            if observation.tick > patience:
                self._plan(observation)
        elif pilot.left <= 1:
            self._plan(observation)
        elif self._team.can_share_out_a_loss():
            ahead, values = pilot.waypoints[pilot.passed :], self._values()
            ordered = worth(values, self.lattice.nearest(*np.array(ahead[:DEPTH]).T).tolist())
            self._team.claim(values, ahead[DEPTH:])
            if worth(values, self._walk(observation, values)) > _WORTH_LEAVING * ordered:
                self._plan(observation)

    def _keep_contact(self, observation: Observation, coverage: RadioCoverage) -> None:
        peers, lattice = self.gossip.peers, self.lattice
        order = self.gossip.bulletins(CHAIN).get(peers.ground)
        is_cut_off = min(peers.age(peers.ground), observation.tick) > TIMEOUTS_OF_SILENCE * peers.timeout
        chain = None if is_cut_off else Chain(*order.value) if order else Chain()
        post = dict(chain.posts).get(peers.me) if chain else None
        self.note = "going back into contact" if chain is None else "relaying" if post is not None else self.note
        here, has_changed, self._chain = lattice.entry(observation.position_m), chain != self._chain, chain
        if not has_changed and (here == post or not self._is_due()):
            return
        posts, *counts, coverage.stationary = chain or Chain()
        manned, opened = (coverage.round([cell for _, cell in posts[:count]]) for count in counts)
        if chain and post is None and opened[here]:
            self._plan(observation, opened)
            return
        goals = opened if post is None else np.arange(len(opened)) == post
        way = lattice.way(here, goals, manned) if chain else []
        self._take(way or lattice.line(here, lattice.entry(self.base_m)) or [here], shifts=False)

    def _values(self) -> Floats:
        values = self._swept.values()
        self._team.discount(values, by_sector=not self._coverage)
        return values

    def _walk(self, observation: Observation, values: Floats, within: Mask | None = None) -> list[int]:
        start, (east, north, _) = self.lattice.entry(observation.position_m), observation.velocity_mps
        heading = heading_of(east, north) if east or north else self.gossip.peers.me % 6
        return best_walk(self.lattice, values, start, heading, within) or [start]

    def _plan(self, observation: Observation, within: Mask | None = None) -> None:
        self._take(self._walk(observation, self._values(), within), shifts=True, within=within)

    def _take(self, cells: list[int], shifts: bool, within: Mask | None = None) -> None:
        """Cells that have been swept are crossed off their middles, to cover what the passes before left out."""
        lattice, rng = self.lattice, self.briefing.rng
        east, north = (_SHIFT_RADII * lattice.radius_m * (2 * rng.random() - 1) for _ in range(2))
        route = []
        for cell in cells:
            is_shifted = (
                shifts and self._swept.passes[cell] and (within is None or within[cell + lattice.offsets].all())
            )
            middle = lattice.place(cell)
            route.append((middle[0] + east, middle[1] + north) if is_shifted else middle)
        self.pilot.follow(route)
        self.gossip.post(packed_route(route, lattice.radius_m), ROUTE)
        self._cells, self._has_orders, self._reviewed, self._crossed = cells, False, 0, 0
