"""Random draws, and the two rules of an ant colony system (Dorigo and Gambardella 1997) that both planners follow."""

import numpy as np

from swarmrig.groundstation.planner.kernels.jit import Array, Record, inline

_MULTIPLIER = 6364136223846793005  # Knuth's 64-bit linear congruential generator, of which only the top bits are used


@inline
def uniform(dice: Record) -> float:
    dice.state = dice.state * np.uint64(_MULTIPLIER) + np.uint64(1)
    return np.int64(dice.state >> np.uint64(11)) * 2.0**-53  # type: ignore[return-value]


@inline
def below(dice: Record, count: int) -> int:
    return int(uniform(dice) * count)


@inline
def shuffle(dice: Record, items: Array, count: int) -> None:
    for place in range(1, count):
        other = below(dice, place + 1)
        items[place], items[other] = items[other], items[place]


@inline
def choose(dice: Record, appeal: Array, count: int, total: float, q0: float) -> int:
    """The most appealing choice with probability `q0`, and otherwise one drawn in proportion to its appeal."""
    chosen = 0
    if uniform(dice) < q0:
        for place in range(count):
            if appeal[place] > appeal[chosen]:
                chosen = place
        return chosen
    rest = uniform(dice) * total
    for place in range(count - 1):
        rest -= appeal[place]
        chosen += rest >= 0
    return chosen


@inline
def blend(pheromone: float, towards: float, rate: float) -> float:
    return pheromone + rate * (towards - pheromone)
