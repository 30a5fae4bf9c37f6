"""What a search vehicle leaves to its teammates: their routes while they live, and their sectors if they are silent."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import Floats, Lattice, left_by_a_pass
from swarmrig.vehicle.search.messages import OFF_DUTY, ROUTE, TIMEOUTS_OF_SILENCE, orders_for, unpacked_route

_TRUST = 0.85  # that a teammate sweeps what it means to
_IN_ITS_SECTOR = 0.7
_SURE_SHARE = 0.8  # of the longest link seen; the rest allows for error in a predicted place
_TIMEOUTS_OF_NEWS = 16  # one that was last heard of longer ago may have swept much of its share since


class Team:
    """One vehicle's view of the others."""

    def __init__(self, briefing: Briefing, lattice: Lattice, gossip: Gossip, metres_per_tick: float) -> None:
        mission = briefing.mission
        self._mission, self._lattice, self._gossip, self._peers = mission, lattice, gossip, gossip.peers
        self._flying = [number for number, vehicle in enumerate(mission.fleet) if not vehicle.stationary]
        self._steps_per_tick = metres_per_tick / lattice.step_m
        self._left_by_a_claim = 1 - _TRUST * (1 - left_by_a_pass(mission.task["miss"]))
        self._given_up: dict[int, int] = {}
        self._is_sure = False

    def lost(self) -> list[int]:
        """Those that are off duty, or that stay silent where they should be heard. Newer news of one undoes that."""
        peers = self._peers
        for node, seen in peers.latest.items():
            is_overdue = node != peers.ground and peers.age(node) > TIMEOUTS_OF_SILENCE * peers.timeout
            if seen.orders == OFF_DUTY or (
                is_overdue and self._given_up.get(node) != seen.tick and self._is_missed(node)
            ):
                self._given_up[node] = seen.tick
        return [node for node, tick in self._given_up.items() if peers.latest[node].tick == tick]

    def can_share_out_a_loss(self) -> bool:
        """Whether some are lost and the rest are in touch. Apart, several would leave their routes for the same one."""
        peers, lost = self._peers, self.lost()
        others = [node for node in self._flying if node != peers.me and node not in lost]
        is_fresh = any(peers.age(node) < _TIMEOUTS_OF_NEWS * peers.timeout for node in lost)
        is_together = all(peers.age(node) <= TIMEOUTS_OF_SILENCE * peers.timeout for node in others)
        self._is_sure |= is_fresh and is_together
        return bool(lost) and self._is_sure and is_together

    def next_out_of_touch(self) -> Place | None:
        """Where the next teammate by number is likely to be, of those that are still on duty and out of touch."""
        peers, lost = self._peers, self.lost()
        for node in sorted(self._flying, key=lambda node: node < peers.me):
            if node in peers.latest and node not in lost and not peers.in_touch(node):
                return self._whereabouts(node, peers.age(node))
        return None

    def discount(self, values: Floats, by_sector: bool) -> None:
        """Lower what the others are likely to sweep, or to have swept unheard."""
        lost, silent = self.lost(), []
        for place, node in enumerate(self._flying):
            if node == self._peers.me or node in lost:
                continue
            if route := self._route_of(node):
                self.claim(values, route)
            if by_sector and not (route and self._peers.in_touch(node)):
                silent.append(place)
        if silent:
            base = self._mission.position_m(self._mission.ground)[:2]
            values[np.isin(_sectors(self._lattice, base, len(self._flying)), silent)] *= _IN_ITS_SECTOR

    def claim(self, values: Floats, route: Sequence[Place]) -> None:
        values[self._lattice.nearest(*np.array(route).reshape(-1, 2).T)] *= self._left_by_a_claim

    def _route_of(self, node: int) -> Sequence[Place]:
        """What was ahead of it when it was last heard of."""
        seen, radius_m = self._peers.latest.get(node), self._lattice.radius_m
        if own := self._gossip.bulletins(ROUTE).get(node):
            route = unpacked_route(own.value, radius_m)
            return route[seen.orders :] if seen and seen.tick >= own.tick else route
        return orders_for(self._gossip, node, radius_m)[seen.orders if seen else 0 :]

    def _whereabouts(self, node: int, ticks: float) -> Place:
        """So many ticks after it was last heard of."""
        route = [self._mission.position_m(self._peers.latest[node].cell)[:2], *self._route_of(node)]
        return route[min(int(ticks * self._steps_per_tick), len(route) - 1)]

    def _is_missed(self, node: int) -> bool:
        peers, cell_m = self._peers, self._mission.cell_m
        listeners = [peers.here, *(seen.cell for seen in peers.latest.values() if peers.age(seen.node) <= 2)]
        for ticks in (peers.age(node), peers.age(node) - 2 * peers.timeout):
            east, north = self._whereabouts(node, ticks)
            if all(math.dist((east / cell_m, north / cell_m), each) > _SURE_SHARE * peers.reach for each in listeners):
                return False
        return True


@lru_cache(maxsize=4)
def _sectors(lattice: Lattice, base_m: Place, count: int) -> NDArray[np.intp]:
    """Each cell's slice round the base, of equal probability. A diamond's angles are the same on any processor."""
    east, north = lattice.east_m - base_m[0], lattice.north_m - base_m[1]
    across = east / np.maximum(abs(east) + abs(north), 1e-9)
    order = np.argsort(np.where(north >= 0, 1 - across, 3 + across), kind="stable")
    sectors, totals = np.zeros(len(order), np.intp), lattice.mass[order].cumsum()
    sectors[order] = np.minimum(totals / totals[-1] * count, count - 1)
    return sectors
