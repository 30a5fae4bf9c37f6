"""The next stretch of a sweep, by beam search over the lattice. It runs on a board, and starts the ground's plan."""

import numpy as np

from swarmrig.navigation.sweep_lattice import Floats, Lattice, Mask

DEPTH = 24
"""The steps that a walk looks ahead."""

_WIDTH = 64
_TURNS = np.array([0, 1, -1, 2, -2, 3])
_KEPT_IN_A_TURN = np.array([1, 0.93, 0.93, 0.6, 0.6, 0.1])  # the swath overlaps itself, and a sharp turn is slow
_DISCOUNT = 0.98
_HEMMED_IN = 0.4  # the most that is added to the value of a cell whose neighbours are all swept
_SURE_OF_FAR = 0.5  # a rich spot may be small, so it has to promise twice as much


def best_walk(lattice: Lattice, values: Floats, start: int, heading: int, within: Mask | None = None) -> list[int]:
    """The cells after `start` that gather the most, or the way towards far ones if those are worth the flight.

    It keeps close to swept ground, and so leaves fewer slivers.
    """
    allowed = lattice.inside if within is None else within
    open_share = _round_each(lattice, values) / (_round_each(lattice, lattice.mass) + 1e-300)
    walk = _beam(lattice, values * (1 + _HEMMED_IN * (1 - open_share)), start, heading, allowed)
    values = values * allowed
    around = (values + _round_each(lattice, values)) / 7
    steps = lattice.metres_from(lattice.place(start)) / lattice.step_m
    rates = around * allowed * (steps > DEPTH / 2) * DEPTH / (DEPTH + steps)
    goal = int(rates.argmax())
    if _SURE_OF_FAR * rates[goal] <= worth(values, walk) / DEPTH:
        return walk
    if within is None:
        return lattice.line(start, goal)[:DEPTH]
    return lattice.way(start, np.arange(len(values)) == goal, within)[:DEPTH] or walk


def worth(values: Floats, cells: list[int]) -> float:
    return sum(values[sorted(set(cells))].tolist(), 0.0)


def heading_of(east: float, north: float) -> int:
    """The heading nearest to a direction."""
    along = [east, 0.5 * east + 0.866 * north, -0.5 * east + 0.866 * north]
    along += [-each for each in along]
    return along.index(max(along))


def _round_each(lattice: Lattice, values: Floats) -> Floats:
    """The sum over each cell's neighbours."""
    return sum((np.roll(values, offset) for offset in lattice.offsets.tolist()), np.zeros(len(values)))


def _beam(lattice: Lattice, values: Floats, start: int, heading: int, allowed: Mask) -> list[int]:
    """Of the walks that reach one cell on one heading only the best is kept, so that the beam stays wide."""
    walks, headings, scores, weight = np.full((1, 1), start), np.array([heading]), np.zeros(1), 1.0
    kept_in_a_turn = _KEPT_IN_A_TURN / (1 + (lattice.turn_weight - 1) * (1 - _KEPT_IN_A_TURN))
    for _ in range(DEPTH):
        turned = (headings[:, None] + _TURNS) % 6
        cells = walks[:, -1:] + lattice.offsets[turned]
        gains = values[cells] * kept_in_a_turn * ~(cells[:, :, None] == walks[:, None, :]).any(2)
        totals, cells, turned = (scores[:, None] + weight * gains).ravel(), cells.ravel(), turned.ravel()
        ranked = np.argsort(-totals, kind="stable")
        if not len(ranked := ranked[allowed[cells[ranked]]]):
            break
        kept = ranked[np.sort(np.unique(6 * cells[ranked] + turned[ranked], return_index=True)[1])[:_WIDTH]]
        walks = np.column_stack([walks[kept // len(_TURNS)], cells[kept]])
        headings, scores, weight = turned[kept], totals[kept], weight * _DISCOUNT
    walk: list[int] = walks[0, 1:].tolist()
    return walk
