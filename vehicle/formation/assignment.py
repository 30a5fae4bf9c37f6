"""Who takes which slot.

The cost is the sum of the squared path lengths. That keeps both the total and the longest flight short, and it is what
rules out deadlock: where one vehicle stands on another's shortest path, or two meet head on, swapping their slots is
always cheaper.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import DIAGONAL, Cell, State, octile
from swarmrig.navigation.navigator import navigator_for

Floats = NDArray[np.float64]


def travel_costs(airspace: Airspace, cells: Sequence[Cell], slots: Sequence[Cell]) -> Floats:
    """A row for each cell. Where no path leads, as from a false position fix, open sky stands in."""
    if not airspace.no_fly:
        gaps = np.abs(np.array(cells)[:, None] - np.array(slots)[None])
        return (gaps.max(axis=2) + (DIAGONAL - 1) * gaps.min(axis=2)) ** 2
    distance = navigator_for(airspace, "rotor").distance
    lengths = np.array([[distance(State(cell, "N"), slot) for slot in slots] for cell in cells])
    for row, column in np.argwhere(np.isinf(lengths)):
        lengths[row, column] = octile(cells[row], slots[column])
    return lengths**2


def cheapest(costs: Floats) -> list[int]:
    """The column for each row of a square table, with the least total: the Hungarian method, by shortest paths."""
    size = len(costs)
    prices, holders, columns = np.zeros(size), [-1] * size, [-1] * size
    for newcomer in range(size):
        reach, via, settled = costs[newcomer] - prices, np.full(size, newcomer), np.zeros(size, np.bool_)
        while True:
            column = int(np.where(settled, np.inf, reach).argmin())
            if (row := holders[column]) < 0:
                break
            settled[column] = True
            onward = costs[row] - prices
            onward += reach[column] - onward[column]
            shorter = (onward < reach) & ~settled
            reach[shorter], via[shorter] = onward[shorter], row
        prices[settled] += reach[settled] - reach[column]
        while column >= 0:
            row = holders[column] = int(via[column])
            columns[row], column = column, columns[row]
    return columns
