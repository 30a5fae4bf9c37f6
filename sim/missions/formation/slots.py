"""The track of a formation's centre, and the cells that its vehicles should be on.

Vehicles are briefed with the track and the offsets. They place their slots round no-fly cells with code of their own,
so a mistake in theirs is not repeated here.
"""

from collections.abc import Container
from functools import lru_cache
from itertools import pairwise, product

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell, State, moves_between
from swarmrig.navigation.navigator import navigator_for
from swarmrig.navigation.open_cells import is_open
from swarmrig.sim.missions.formation.figures import Cells, line


@lru_cache(maxsize=8)
def track_through(airspace: Airspace, stops: Cells) -> Cells:
    """Neighbouring cells from the first stop to the last. One may be no-fly, as for a ring round a tower."""
    track: list[Cell] = []
    for start, end in pairwise(stops):
        leg = _straight(start, end)
        if not all(is_open(airspace, cell) for cell in leg):
            first, last = (_nearest_open(airspace, cell, set()) for cell in (start, end))
            path = navigator_for(airspace, "rotor").path(State(first, "N"), last)
            leg = [*_straight(start, first), *[first, *(state.cell for state in path)][:-1], *_straight(last, end)]
        track += leg
    return (*track, stops[-1])


def _straight(start: Cell, end: Cell) -> list[Cell]:
    return line(start, end, moves_between(start, end))


@lru_cache(maxsize=2048)
def slots_at(airspace: Airspace, offsets: Cells, centre: Cell) -> frozenset[Cell]:
    """A slot that is not open, or that an earlier one is on, moves to the nearest open cell that no slot wants."""
    wanted = [(centre[0] + east, centre[1] + north) for east, north in offsets]
    slots: set[Cell] = set()
    for cell in wanted:
        is_usable = cell not in slots and is_open(airspace, cell)
        slots.add(cell if is_usable else _nearest_open(airspace, cell, slots.union(wanted)))
    return frozenset(slots)


def _nearest_open(airspace: Airspace, cell: Cell, taken: Container[Cell]) -> Cell:
    """By moves, then in a straight line, then the most south-westerly. The cell itself if there is no room."""
    x, y = (
        min(max(part, -airspace.margin), side + airspace.margin - 1)
        for part, side in zip(cell, airspace.size, strict=True)
    )
    reach = 1
    while reach < 2 * max(airspace.width, airspace.height):
        window = product(range(x - reach, x + reach + 1), range(y - reach, y + reach + 1))
        if free := [near for near in window if near not in taken and is_open(airspace, near)]:
            return min(
                free, key=lambda near: (moves_between(near, (x, y)), (near[0] - x) ** 2 + (near[1] - y) ** 2, near)
            )
        reach *= 2
    return cell
