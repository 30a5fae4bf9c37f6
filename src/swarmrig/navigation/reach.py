"""Where flight can lead: the questions behind making a flyable world and refusing one that is not.

Answers are a set of headings for each cell, in the order of `Airspace.index`, and hold safe states only.
"""

from collections.abc import Collection, Iterable, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.airspace import Airspace, Masks
from swarmrig.navigation.distance_fields import LAYERS, search
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, Cell, Motion, State

_PIVOT_TRIES = 12
_WORTH_COMPILING_STATES = 60_000  # below this, plain Python is done before Numba has loaded


def leading_to(airspace: Airspace, motion: Motion, goals: Iterable[State]) -> Masks:
    """The states from which one of the goals can be reached."""
    layers = LAYERS[motion]
    seeds = {airspace.index(cell) * layers + HEADING_NUMBER[heading] % layers for cell, heading in goals}
    found = _flood(airspace, layers, seeds)
    headings = np.packbits(found, bitorder="little") if layers == 8 else found * np.uint8(255)
    return headings & airspace.routes.safe_headings(motion)


def reached_from(airspace: Airspace, motion: Motion, starts: Sequence[State]) -> Masks:
    """The states that one of the starts can reach. A path flown backwards is a path, so the same search serves."""
    if motion == "rotor":
        return leading_to(airspace, motion, starts) * airspace.free.ravel()
    moves, layers = airspace.routes, LAYERS[motion]
    seeds = {
        airspace.index(cell) * layers + (HEADING_NUMBER[heading] + 4 + turn) % 8
        for cell, heading in starts
        for turn in (-1, 0, 1)
    }
    backwards = _flood(airspace, layers, seeds).reshape(-1, 8)
    backwards[~airspace.free.ravel()] = False  # a no-fly cell can be left, but no path leads through one
    reached = np.zeros(len(backwards), np.uint8)
    for heading, offset in enumerate(moves.offsets):
        reached |= np.roll(backwards[:, (heading + 4) % 8], offset).view(np.uint8) << heading
    reached &= moves.entries.ravel()
    for cell, heading_name in starts:
        reached[airspace.index(cell)] |= 1 << HEADING_NUMBER[heading_name]
    return reached & moves.safe_headings(motion)


def holds(masks: Masks, airspace: Airspace, state: State) -> bool:
    return bool(masks[airspace.index(state.cell)] >> HEADING_NUMBER[state.heading] & 1)


def largest_region(airspace: Airspace, motion: Motion, among: Masks, rng: Random) -> Masks:
    """A set of states that can all reach each other: the largest found from a few of those `among`."""
    best, left = np.zeros_like(among), among * airspace.free.ravel()
    for _ in range(_PIVOT_TRIES):
        cells = np.flatnonzero(left)
        if len(cells) <= np.count_nonzero(best):
            break
        index = int(cells[rng.randrange(len(cells))])
        pivot = [State(airspace.cell(index), rng.choice([HEADINGS[h] for h in range(8) if left[index] >> h & 1]))]
        region = leading_to(airspace, motion, pivot) & reached_from(airspace, motion, pivot)
        left &= ~region
        if np.count_nonzero(region) > np.count_nonzero(best):
            best = region
        if 2 * np.count_nonzero(best) > np.count_nonzero(among):
            break
    return best


def cuts_off(
    before: Airspace, after: Airspace, motion: Motion, vehicles: Sequence[State], targets: Collection[Cell]
) -> bool:
    """Whether the change traps one of these vehicles, or parts one from a target that it could reach."""
    safe = after.routes.safe_headings(motion)
    if not all(state.cell not in after.no_fly - before.no_fly and holds(safe, after, state) for state in vehicles):
        return True
    indices = [after.index(cell) for cell in targets]
    left = list(vehicles)
    while left:
        vehicle = [left.pop()]
        reachable = reached_from(after, motion, vehicle)[indices] > 0
        if reachable.all():
            followers = leading_to(after, motion, vehicle)
            left = [state for state in left if not holds(followers, after, state)]
        elif reached_from(before, motion, vehicle)[indices][~reachable].any():
            return True
    return False


def _flood(airspace: Airspace, layers: int, goals: Iterable[int]) -> NDArray[np.bool_]:
    if airspace.free.size * layers > _WORTH_COMPILING_STATES:
        from swarmrig.navigation.compiled import accelerate

        accelerate()
    return np.isfinite(np.frombuffer(search(airspace.routes.entries, layers, sorted(goals))[0]))
