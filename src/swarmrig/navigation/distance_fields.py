"""Distance fields: every state's distance to a goal, searched only as far out as someone has asked."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from swarmrig.navigation.airspace import Airspace, Masks
from swarmrig.navigation.grid import Cell, Motion
from swarmrig.navigation.search import spread

LAYERS: dict[Motion, int] = {"fixed-wing": 8, "rotor": 1}
_WHOLE_MAP_SHARE = 0.8  # a search that would cover more than this covers it all, and is never needed again


@dataclass
class SearchEngine:
    """What searches in this process, and how much it may keep. `compiled.accelerate` upgrades it."""

    spread: Callable[..., bool] = spread
    cache_bytes: int = 64 << 20
    is_slow: bool = True
    """Whether single distances should be tried by A* first."""


ENGINE = SearchEngine()


def search(entries: Masks, layers: int, goals: Sequence[int], limit: float = math.inf) -> tuple["array[float]", bool]:
    """The distances to the goal states over a window of a map, and whether they are exact beyond `limit` too."""
    states = entries.size * layers
    field = array("d", [math.inf]) * states
    straight, diagonal = array("i", [0]) * states, array("i", [0]) * states
    for place, goal in enumerate(goals):
        field[goal], straight[place] = 0.0, goal
    whole = ENGINE.spread(entries.tobytes(), entries.shape[1], layers, field, straight, diagonal, len(goals), limit)
    return field, whole


class DistanceField:
    """The distances to one cell, exact up to `limit`. It holds only the window that so short a path can touch."""

    __slots__ = ("distances", "height", "layers", "limit", "south", "west", "width")

    def __init__(self, airspace: Airspace, motion: Motion, goal: Cell, arrivals: Sequence[int], radius: int) -> None:
        column, row = goal[0] + airspace.margin, goal[1] + airspace.margin
        left, bottom = max(column - radius - 1, 0), max(row - radius - 1, 0)
        window = airspace.routes.entries[bottom : row + radius + 2, left : column + radius + 2]
        limit = float(radius)
        if window.size > _WHOLE_MAP_SHARE * airspace.width * airspace.height:
            left, bottom, window, limit = 0, 0, airspace.routes.entries, math.inf
        self.height, self.width = window.shape
        self.west, self.south = left - airspace.margin, bottom - airspace.margin
        self.layers = layers = LAYERS[motion]
        first = ((row - bottom) * self.width + column - left) * layers
        self.distances, whole = search(window, layers, sorted({first + h % layers for h in arrivals}), limit)
        self.limit = math.inf if whole else limit

    def at(self, x: int, y: int, heading: int) -> float:
        x -= self.west
        y -= self.south
        if 0 <= x < self.width and 0 <= y < self.height:
            return self.distances[(y * self.width + x) * self.layers + heading % self.layers]
        return math.inf
