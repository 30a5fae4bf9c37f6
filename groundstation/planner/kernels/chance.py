"""Random draws, and the two rules of an ant colony system that both planners follow."""

import numpy as np

from swarmrig.groundstation.planner.kernels.jit import Array, Record, inline

_MULTIPLIER = 6364136223846793005  # Knuth's 64-bit linear congruential generator, of which only the top bits are used


@inline
def uniform(dice: Record) -> float:
    dice.state = dice.state * np.uint64(_MULTIPLIER) + np.uint64(1)
    return np.int64(dice.state >> np.uint64(11)) * 2.0**-53


@inline
def below(dice: Record, count: int) -> int:
    return int(uniform(dice) * count)


@inline
def shuffle(dice: Record, items: Array, count: int) -> None:
    for place in range(1, count):
        other = below(dice, place + 1)
        items[place], items[other] = items[other], items[place]


@inline
def choose(dice: Record, sums: Array, count: int, exploit: bool) -> int:
    """The most appealing choice, or one drawn in proportion to its appeal. `sums` are the appeals' running totals."""
    chosen, most = 0, sums[0]
    if exploit:
        for place in range(1, count):
            if sums[place] - sums[place - 1] > most:
                chosen, most = place, sums[place] - sums[place - 1]
        return chosen
    drawn = uniform(dice) * sums[count - 1]
    for place in range(count - 1):
        chosen += sums[place] <= drawn
    return chosen


@inline
def blend(pheromone: float, towards: float, rate: float) -> float:
    return pheromone + rate * (towards - pheromone)
