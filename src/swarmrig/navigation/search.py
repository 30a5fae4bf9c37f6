"""The one shortest-path search. It runs as it stands on a board, and `compiled` hands it to Numba.

It is Dijkstra's algorithm run backwards from a goal. There are only two step lengths, so two plain queues stay sorted
by themselves and no heap is needed.
"""

from typing import Any

from swarmrig.navigation.grid import DIAGONAL, DX, DY

Buffer = Any  # bytes and array.array in plain Python, where they index faster than numpy; any of the three in Numba


def spread(
    entries: Buffer,
    width: int,
    layers: int,
    field: Buffer,
    straight: Buffer,
    diagonal: Buffer,
    goals: int,
    limit: float,
) -> bool:
    """Fill `field` with each state's distance to the nearest goal, and say whether the search ran out before `limit`.

    A state is `cell * layers + heading number`, with 8 layers for a fixed-wing and 1 for a rotor. `field` comes in as
    0 at the goals and infinity elsewhere; values up to `limit` come out exact. The two queues are as long as `field`,
    and `straight` begins with the `goals` goal states.
    """
    straight_head, straight_tail, diagonal_head, diagonal_tail = 0, goals, 0, 0
    while straight_head < straight_tail or diagonal_head < diagonal_tail:
        if diagonal_head == diagonal_tail or (
            straight_head < straight_tail and field[straight[straight_head]] <= field[diagonal[diagonal_head]]
        ):
            state = straight[straight_head]
            straight_head += 1
        else:
            state = diagonal[diagonal_head]
            diagonal_head += 1
        distance = field[state]
        if distance > limit:
            return False
        if layers == 8:
            cell, first, last, turn = state >> 3, state & 7, state & 7, 1
        else:
            cell, first, last, turn = state, 0, 7, 0
        for move in range(first, last + 1):
            if not entries[cell] >> move & 1:
                continue
            origin = (cell - DX[move] - DY[move] * width) * layers
            further = distance + (DIAGONAL if move & 1 else 1.0)
            for heading in range(move - turn, move + turn + 1):
                before = origin + (heading & (layers - 1))
                if further < field[before]:
                    field[before] = further
                    if move & 1:
                        diagonal[diagonal_tail] = before
                        diagonal_tail += 1
                    else:
                        straight[straight_tail] = before
                        straight_tail += 1
    return True
