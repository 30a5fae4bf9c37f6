"""The split of the areas into sectors. Every node works out the same one from its briefing, so it needs no talk."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from swarmrig.api.mission import Mission
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, Motion
from swarmrig.navigation.navigator import navigator_for
from swarmrig.navigation.tours import Tourer, plan_tours

_MOST_BALANCED = 128  # areas; more are only halved, as balancing them would keep a board from starting
_ROUNDS = 300


def sectors(mission: Mission) -> dict[int, tuple[Cell, ...]]:
    """Each flying vehicle's areas, by its number. The caller must not change the result."""
    flying = tuple((number, each.motion) for number, each in enumerate(mission.fleet) if not each.stationary)
    return _sectors(mission.airspace, mission.areas, flying, mission.return_home)


def start_spread(size: tuple[int, int]) -> float:
    """The root-mean-square distance of a random start from the middle of the grid."""
    return math.hypot(*size) / math.sqrt(12)


@lru_cache(maxsize=2)
def _sectors(
    airspace: Airspace, areas: tuple[Cell, ...], flying: tuple[tuple[int, Motion], ...], returns: bool
) -> dict[int, tuple[Cell, ...]]:
    """Nobody knows where the others start, so the tours are balanced as if each began somewhere at random."""
    if not flying:
        return {}
    shares: Sequence[Sequence[Cell]] = _halved(sorted(areas), len(flying))
    if len(flying) < len(areas) <= _MOST_BALANCED and len(flying) > 1:
        middle, spread = (airspace.size[0] // 2, airspace.size[1] // 2), start_spread(airspace.size)
        vehicles = [
            Tourer(middle, None if motion == "rotor" else 0, share, end=middle if returns else None, spread=spread)
            for (_, motion), share in zip(flying, shares, strict=True)
        ]
        navigator = navigator_for(airspace, "rotor")
        shares = plan_tours(navigator, vehicles, (), soonest=True, in_moves=True, rounds=_ROUNDS).stops
    return {number: tuple(share) for (number, _), share in zip(flying, shares, strict=True)}


def _halved(areas: list[Cell], parts: int) -> list[list[Cell]]:
    """Cut across the longer side, again and again."""
    if parts == 1 or not areas:
        return [_nearest_first(areas), *([] for _ in range(parts - 1))]
    xs, ys = zip(*areas, strict=True)
    ordered = sorted(areas) if max(xs) - min(xs) >= max(ys) - min(ys) else sorted(areas, key=lambda cell: cell[::-1])
    cut = round(len(areas) * (parts // 2) / parts)
    return _halved(ordered[:cut], parts // 2) + _halved(ordered[cut:], parts - parts // 2)


def _nearest_first(areas: list[Cell]) -> list[Cell]:
    """A chain from the area that lies furthest out."""
    if not areas:
        return []
    places = np.array(areas)
    gaps, left, chain = np.abs(places * len(areas) - places.sum(axis=0)).max(axis=1) * -1, np.zeros(len(areas), int), []
    for _ in areas:
        chain.append(nearest := int((gaps + left).argmin()))
        left[nearest], gaps = 1 << 40, ((places - places[nearest]) ** 2).sum(axis=1)
    return [areas[place] for place in chain]
