"""Lengths as integers that also count moves, so that one sum gives a route's length and its drain on the battery.

The low 20 bits are the number of moves. Above them is the length, with 338 for a straight move and 478 for a diagonal
one (the root of 2 to within 1 in 100,000). Both are even, which leaves a bit to mark a leg as only a guess.
"""

from swarmrig.groundstation.planner.kernels.jit import inline
from swarmrig.navigation.grid import DIAGONAL

MOVE_BITS = 20
MOVES = (1 << MOVE_BITS) - 1
GUESS = 1 << MOVE_BITS
_STRAIGHT, _SLANT = 338, 478
CELL = _STRAIGHT << MOVE_BITS
NO_WAY = 1 << 49
"""A leg that cannot be flown. It is over a million cells long, and 16,000 of them still add up without overflow."""
TOO_LONG = NO_WAY // 2

# A path's length is straights + slants * DIAGONAL, exactly. Only the slants leave a fraction, which gives them away.
_PLACES = 29
_SLANTS_PER_FRACTION = pow(int(DIAGONAL * 2**_PLACES), -1, 2**_PLACES)


@inline
def measured(length: float) -> int:
    """The value of a path that the search found."""
    fraction = int((length - int(length)) * 2**_PLACES)
    slants = fraction * _SLANTS_PER_FRACTION & (2**_PLACES - 1)
    straights = int(length - slants * DIAGONAL)
    return (straights * _STRAIGHT + slants * _SLANT << MOVE_BITS) + straights + slants


@inline
def guessed(length: float) -> int:
    return (int(length * _STRAIGHT) << MOVE_BITS | GUESS) + int(length)


def in_cells(value: int) -> float:
    """The exact length of a sum of measured values."""
    moves = value & MOVES
    slants = ((value >> MOVE_BITS) - moves * _STRAIGHT) // (_SLANT - _STRAIGHT)
    return moves - slants + slants * DIAGONAL
