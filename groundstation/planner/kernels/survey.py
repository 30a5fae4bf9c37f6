"""Leg lengths, read off the path search. It runs backwards, so on a map with every move flipped it runs forwards."""

import math

from swarmrig.groundstation.planner.kernels.jit import ZERO, Array, helper, inline, kernel
from swarmrig.groundstation.planner.kernels.units import NO_WAY, guessed, measured
from swarmrig.navigation.grid import DIAGONAL, DX, DY
from swarmrig.navigation.search import spread

_spread = helper(spread)
_DETOUR = 1.15  # what obstacles are taken to add to a leg too long to have been searched
_OVERSHOOT = 3.0  # how far past the search's limit a leg that it did not find is taken to end


@inline
def _wipe(field: Array, width: int, layers: int, cell: int, limit: float) -> None:
    """Undo a search. Only the square that it can have reached is touched."""
    height = len(field) // (width * layers)
    reach = int(min(limit + 2, width + height))
    x, y = cell % width, cell // width
    for row in range(max(y - reach, 0), min(y + reach + 1, height)):
        strip = field[(row * width + max(x - reach, 0)) * layers : (row * width + min(x + reach + 1, width)) * layers]
        for place in range(len(strip)):
            strip[place] = math.inf


@kernel
def without_turns(
    moves: Array, width: int, sources: Array, targets: Array, wanted: int, field: Array, queues: Array, out: Array
) -> None:
    """A rotor's legs from each source: measured to at least the `wanted` nearest targets, and guessed to the rest."""
    cells = len(moves)
    for row, source in enumerate(sources):
        limit = math.inf if wanted >= len(targets) else math.sqrt(0.5 * wanted * cells / len(targets))
        while True:
            field[source], queues[0, 0] = 0.0, source
            whole = _spread(moves, width, 1, field, queues[0], queues[1], 1, limit)
            found = 0
            for target in targets:
                found += field[target] <= limit
            if whole or found >= wanted:
                break
            _wipe(field[:cells], width, 1, source, limit)
            limit *= 1.5
        for column, target in enumerate(targets):
            if field[target] <= limit and field[target] < math.inf:
                out[row, column] = measured(field[target])
            elif whole:
                out[row, column] = NO_WAY
            else:
                dx, dy = abs(target % width - source % width), abs(target // width - source // width)
                out[row, column] = guessed(max(limit + _OVERSHOOT, _DETOUR * (max(dx, dy) + 0.4 * min(dx, dy))))
        _wipe(field[:cells], width, 1, source, math.inf if whole else limit)


@kernel
def with_turns(
    moves: Array,
    width: int,
    sources: Array,
    seeds: Array,
    limits: Array,
    targets: Array,
    arrivals: Array,
    guesses: Array,
    field: Array,
    queues: Array,
    out: Array,
) -> None:
    """A fixed-wing's legs, as `out[source, target, search, heading]`: measured up to the limit, and guessed beyond.

    Each source has a search for each set of headings in `seeds`. With `arrivals`, the moves that may enter each cell,
    the lanes are flipped and the legs arrive at the targets. With none, they leave the targets and end at the source.
    """
    for row, source in enumerate(sources):
        limit = limits[row]
        for search, seed in enumerate(seeds[row]):
            goals = ZERO
            for heading in range(8):
                if seed >> heading & 1:
                    field[8 * source + heading], queues[0, goals] = 0.0, 8 * source + heading
                    goals += 1
            whole = _spread(moves, width, 8, field, queues[0], queues[1], goals, limit)
            for column, target in enumerate(targets[row]):
                guess = guessed(max(guesses[row, column], min(limit, 1e5) + _OVERSHOOT))
                for heading in range(8):
                    if not len(arrivals):
                        length = field[8 * target + heading]
                    elif arrivals[target] >> heading & 1:
                        before = target - DX[heading] - DY[heading] * width
                        length = field[8 * before + (heading ^ 4)] + (DIAGONAL if heading & 1 else 1.0)
                    else:
                        out[row, column, search, heading] = NO_WAY
                        continue
                    if length == math.inf:
                        out[row, column, search, heading] = NO_WAY if whole else guess
                    else:
                        out[row, column, search, heading] = measured(length) if length <= limit else guess
            _wipe(field, width, 8, source, limit)


@kernel
def pick_nearest(lengths: Array, out: Array) -> None:
    """Fill each row of `out` with the columns of that row's shortest lengths: shortest first, then lowest first."""
    count = out.shape[1]
    for row in range(len(lengths) if count else 0):
        line, chosen = lengths[row], out[row]
        for column, length in enumerate(line):
            if column < count or length < line[chosen[count - 1]]:
                place = min(column, count - 1)
                while place and length < line[chosen[place - 1]]:
                    chosen[place] = chosen[place - 1]
                    place -= 1
                chosen[place] = column
