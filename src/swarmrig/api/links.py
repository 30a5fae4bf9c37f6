"""Predicts a link from the radio's figures and the terrain, with the channel's own formulas and none of its draws."""

import math
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmrig.api.mission import Mission
from swarmrig.navigation import propagation
from swarmrig.navigation.earth import Floats
from swarmrig.navigation.propagation import BLOCKED_DB, Landscape, LinkBudget

DEPENDABLE = 0.8
"""The share of frames that must be strong enough for a link to hold."""
_FARTHEST_M = 1e7


class LinkPredictor:
    """What a node can work out about a link before it tries it.

    A position is east, north and up, as in an observation. Give one, or an array with a row for each link. With
    `with_ground`, the second is the ground station. `loss`, faults, other traffic and a `LinkModel` are left out.
    """

    def __init__(self, budget: LinkBudget, mission: Mission) -> None:
        self.budget, self._mission, terrain = budget, mission, mission.terrain
        self.on_grid = not any(vehicle.airframe for vehicle in mission.fleet)
        """If so, distances are horizontal, and up counts from the ground below."""
        steps = [terrain.spacing_m] if terrain and (budget.has_power or budget.line_of_sight) else []
        step_m = min(steps + [mission.cell_m / 2] * (budget.building_height_m > 0), default=0.0)
        grid = (terrain.spacing_m, *terrain.corner_m) if terrain else (1.0, 0.0, 0.0)
        self.landscape = Landscape(*grid, mission.cell_m, mission.margin, step_m)
        self.heights = terrain.heights_m if terrain else np.zeros((2, 2))
        self.has_walls = bool(budget.line_of_sight or budget.wall_loss_db or budget.building_height_m)

    @cached_property
    def walls(self) -> NDArray[np.uint8]:
        return (~self._mission.airspace.free).astype(np.uint8) if self.has_walls else np.zeros((1, 1), np.uint8)

    def signal_dbm(self, senders_m: ArrayLike, receivers_m: ArrayLike, with_ground: bool = False) -> Floats | None:
        """The mean power that arrives, -inf where the link is blocked. None where the model has no power."""
        return self._signal(senders_m, receivers_m, with_ground)[1] if self.budget.has_power else None

    def delivery(self, senders_m: ArrayLike, receivers_m: ArrayLike, with_ground: bool = False) -> Floats:
        """The chance that a frame is strong enough."""
        metres, signal_dbm = self._signal(senders_m, receivers_m, with_ground)
        return chance(self.budget, metres, signal_dbm, with_ground) * (signal_dbm > -math.inf)

    def holds(self, senders_m: ArrayLike, receivers_m: ArrayLike, with_ground: bool = False) -> NDArray[np.bool_]:
        """Whether four frames in five are strong enough."""
        return self.delivery(senders_m, receivers_m, with_ground) >= DEPENDABLE

    def reach_m(
        self, height_a_m: float, height_b_m: float, with_ground: bool = False, share: float = DEPENDABLE
    ) -> float:
        """How far this share of frames is strong enough over flat, open ground, between these heights above it."""
        return reach_m(self.budget, height_a_m, height_b_m, with_ground, share)

    def _signal(self, senders_m: ArrayLike, receivers_m: ArrayLike, with_ground: bool) -> tuple[Floats, Floats]:
        budget, site, heights = self.budget, self.landscape, self.heights
        ends = np.broadcast_arrays(np.asarray(senders_m, np.float64), np.asarray(receivers_m, np.float64))
        a, b = (np.moveaxis(end, -1, 0) for end in ends)
        level_m = np.hypot(*(a - b)[:2])
        metres = level_m if self.on_grid else np.hypot(level_m, a[2] - b[2])
        above_a, above_b = (
            end[2] if self.on_grid else end[2] - propagation.ground_m(site, heights, *end[:2]) for end in (a, b)
        )
        loss_db = np.zeros(metres.shape)
        if site.step_m:
            from_a = *a[:2], propagation.antenna(budget, above_a, False)[0]
            to_b = *b[:2], propagation.antenna(budget, above_b, with_ground)[0]
            most = int(propagation.samples(site, level_m.max(initial=0)))
            loss_db += propagation.diffraction_db(budget, site, heights, self.walls, from_a, to_b, most)
        if wall_db := BLOCKED_DB if budget.line_of_sight else budget.wall_loss_db:
            cells = np.rint(np.concatenate([a[:2], b[:2]]).reshape(4, -1) / site.cell_m).astype(int) + site.margin
            crossed = [propagation.walls_between(self.walls, *link, self.walls.size) for link in cells.T.tolist()]  # type: ignore[call-arg]
            loss_db += wall_db * np.reshape(crossed, metres.shape)
        signal_dbm = open_signal_dbm(budget, metres, above_a, above_b, with_ground) - loss_db
        return metres, np.where(loss_db >= BLOCKED_DB, -math.inf, signal_dbm.round(3))[()]


def open_signal_dbm(budget: LinkBudget, metres: Any, height_a_m: Any, height_b_m: Any, with_ground: bool) -> Floats:
    """The mean power over flat, open ground, between nodes at these heights above it."""
    _, grounded_a, gain_a = propagation.antenna(budget, height_a_m, False)
    _, grounded_b, gain_b = propagation.antenna(budget, height_b_m, with_ground)
    loss_db: Floats = propagation.open_loss_db(budget, metres, grounded_a * grounded_b, gain_a + gain_b)
    return budget.tx_dbm + with_ground * budget.ground_gain_db - loss_db


@cache
def _shadows() -> Floats:
    """Equally likely, in deviations."""
    from statistics import NormalDist  # half a megabyte, which most boards never need

    return np.array([NormalDist().inv_cdf((n + 0.5) / 64) for n in range(64)])


def chance(budget: LinkBudget, metres: Floats, signal_dbm: Floats, with_ground: bool) -> Floats:
    """That a frame is strong enough on a link of this length and mean power."""
    share: Any = 1.0 * (metres <= (budget.ground_range_m if with_ground else budget.range_m) + 1e-9)
    if budget.delivery_table:
        distances, delivered = np.transpose(budget.delivery_table)
        share = share * np.interp(metres, distances, delivered, right=0)
    if not budget.has_power:
        return np.asarray(share)
    shadows_db = budget.shadowing_db * _shadows() if budget.shadowing_db else np.zeros(1)
    margins = np.clip(signal_dbm - budget.sensitivity_dbm, -300, 300)[..., None] + shadows_db
    strong = np.exp(-(10 ** (-margins / 10))) if budget.rayleigh else margins >= 0
    return np.round(share * strong.mean(axis=-1), 6)


@lru_cache(256)
def reach_m(budget: LinkBudget, height_a_m: float, height_b_m: float, with_ground: bool, share: float) -> float:
    """How far this share of frames is strong enough over flat, open ground. Infinity where there is no end."""
    limit_m = budget.ground_range_m if with_ground else budget.range_m
    if not budget.has_power:
        rows = budget.delivery_table or [(math.inf, 1.0)]
        return min(limit_m, max((metres for metres, delivered in rows if delivered >= share), default=0.0))
    near, far = 0.0, _FARTHEST_M
    for _ in range(6):  # each round narrows it down 64 times
        metres = np.linspace(near, far, 65)
        signal_dbm = open_signal_dbm(budget, metres, height_a_m, height_b_m, with_ground)
        last = min(max(int((chance(budget, metres, signal_dbm, with_ground) >= share).sum()) - 1, 0), 63)
        near, far = metres[last : last + 2].tolist()
    return round(near, 2)
