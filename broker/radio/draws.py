"""Random draws without a generator: each is a hash of its key, so it can be made in any order or not at all.

They are compiled into their callers, whose caches do not notice a change here: delete `__pycache__` after one.
"""

import math

import numpy as np

from swarmrig.broker.radio.records import borrowing

Key = np.uint64
LOSS, FADING, BURST, TRACE, JITTER, DUPLICATE, CORRUPT, AIRTIME, BACKOFF, BIT_ERRORS, ACK = range(1, 12)
"""Purposes."""


@borrowing
def keyed(key: Key, part: int | Key) -> Key:
    """A new key from a key and one more part of a draw's identity. The scrambling is SplitMix64's."""
    bits = key + np.uint64(part) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@borrowing
def uniform(key: Key, part: int) -> float:
    """At least 0 and less than 1."""
    return np.int64(keyed(key, part) >> np.uint64(11)) * 2.0**-53


@borrowing
def normal(key: Key) -> float:
    return math.sqrt(-2 * math.log(1 - uniform(key, 1))) * math.cos(2 * math.pi * uniform(key, 2))


@borrowing
def in_burst(link: Key, tick: int, loss: float, burst_ticks: float) -> bool:
    """Whether a link's Gilbert-Elliott chain is in its bad state, found without keeping or replaying the chain.

    A two-state chain is the same as one that now and then forgets its state and draws a new one, and otherwise keeps
    it (or, for bursts shorter than chance gives, flips it). So only the last such moment matters. Time is cut into
    blocks that hold about one of them, and each block's moments are laid out from its end by geometric gaps.
    """
    if loss <= 0 or loss >= 1:
        return loss >= 1
    recover = 1 / burst_ticks
    if recover * loss > 1 - loss:  # so much loss leaves no room for bursts this short
        recover = (1 - loss) / loss
    memory = 1 - recover / (1 - loss)
    forget = 1 - abs(memory) + 1e-12
    block_ticks = int(1 / forget) + 1
    per_tick = math.log(abs(memory) * (1 - 1e-12) + 1e-300)
    block = tick // block_ticks
    moment, key = (block + 1) * block_ticks, keyed(link, block)
    while True:
        key = keyed(key, 0)
        moment -= 1 + int(math.log(1 - uniform(key, 1)) / per_tick)
        if moment < block * block_ticks:
            block -= 1
            moment, key = (block + 1) * block_ticks, keyed(link, block)
        elif moment <= tick:
            break
    if memory >= 0:
        return uniform(key, 2) < loss
    return (uniform(key, 2) < (1 - recover) / forget) != ((tick - moment) % 2 == 1)
