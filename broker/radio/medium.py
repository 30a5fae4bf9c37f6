"""The compiled part of `airtime`: within a tick, time runs on from event to event. All times are in ticks.

A node with new frames first tries at a random moment that still lets them all finish in the tick. On a shared medium
it waits while it can hear anyone; under ALOHA it does not listen. A frame collides at each node that hears another
during any part of it, or that is sending itself. To tell that, each node remembers when the last noise that it heard
ends, and when the last from any other sender does.

The cache does not notice a change in `kernel`: delete `__pycache__` after one.
"""

import math
from heapq import heappop, heappush

import numpy as np
from numba import njit
from numba.extending import register_jitable

from swarmrig.broker.radio.draws import AIRTIME, keyed, uniform
from swarmrig.broker.radio.kernel import (
    CLEAR,
    Bytes,
    Floats,
    Record,
    Records,
    around,
    binned,
    is_usable,
    obstacle,
    with_room,
)
from swarmrig.broker.radio.settings import BACKOFF_SHARE
from swarmrig.broker.radio.traffic import Ints

MODEM = np.dtype(
    [
        ("next_at", "f8"),  # the end of its frame on the air, or else its next try
        ("began", "f8"),
        ("rested", "f8"),
        ("noisy_until", "f8"),
        ("also_noisy_until", "f8"),  # from others than `noisiest`
        ("noisiest", "i4"),
        ("head", "i4"),  # its queue, as a stretch of its row of lengths, which wraps round
        ("queued", "i4"),
        ("sending", "?"),
        ("woken", "?"),
    ],
    align=True,
)
_END, _TRY = 0, 1
_SLACK = 1e-9
"""Without it, rounding would push a frame that ends exactly with its tick into the next."""


@register_jitable
def _chance(rules: Record, node: Record, moment: float) -> float:
    return uniform(keyed(node.key, math.floor(moment * 2**30)), AIRTIME) if rules.common_medium else 0.0


@register_jitable
def _enqueue(
    tick: int, senders: Ints, offered: Floats, rules: Record, nodes: Records, modems: Records, lengths: Floats
) -> None:
    for frame, sender in enumerate(senders):
        modem = modems[sender]
        if not modem.queued:
            modem.head, modem.sending, modem.woken = 0, False, True
        lengths[sender, (modem.head + modem.queued) % lengths.shape[1]] = offered[frame]
        modem.queued += 1
    for sender in senders:
        modem = modems[sender]
        if modem.woken:
            spare = 1 - lengths[sender, modem.queued - 1]
            for earlier in range(modem.queued - 1):
                spare -= lengths[sender, earlier] * (1 + BACKOFF_SHARE) / rules.duty_cycle
            modem.next_at = max(tick + max(spare, 0) * _chance(rules, nodes[sender], float(tick)), modem.rested)
            modem.woken = False


@register_jitable
def _heard_as(rules: Record, a: Record, hub: Record, table: Floats, walls: Bytes) -> Record:
    """An access point keeps order among all who hear it, so they are heard as far as it is."""
    if rules.star and a.cannot_send == CLEAR and hub.cannot_send == CLEAR and is_usable(rules, hub, a, table, walls):
        return hub
    return a


@register_jitable
def _hear(modem: Record, sender: int, until: float) -> None:
    if modem.noisiest != sender:
        modem.also_noisy_until = max(modem.also_noisy_until, min(modem.noisy_until, until))
    if until > modem.noisy_until:
        modem.noisy_until, modem.noisiest = until, sender


@njit(cache=True)
def take_turns(
    tick: int,
    senders: Ints,
    offered: Floats,
    modems: Records,
    lengths: Floats,
    positions: Floats,
    settings: Records,
    nodes: Records,
    table: Floats,
    walls: Bytes,
) -> Ints:
    """Queue frames of the `offered` lengths, and play the tick.

    Returns rows of a sender, the number of its frame among all that finish, and a node where that collided.
    Each frame's first row has CLEAR for a node.
    """
    rules, hub = settings[0], nodes[len(nodes) - 1]
    _enqueue(tick, senders, offered, rules, nodes, modems, lengths)
    side, starts, members = binned(rules, nodes, positions)
    found, rows, used, finished = np.empty(len(nodes), np.int32), np.empty((0, 3), np.int32), 0, 0
    events = [(tick + 1 + _SLACK, _TRY, -1)]
    for n in range(len(modems)):
        if modems[n].queued:
            heappush(events, (modems[n].next_at, _END if modems[n].sending else _TRY, n))
    while True:
        now, kind, n = heappop(events)
        if n < 0:
            return rows[:used]
        if kind == _TRY and now >= tick + 1 - _SLACK:
            continue
        modem, length = modems[n], lengths[n, modems[n].head]
        if kind == _TRY and rules.listens and modem.noisy_until > now:
            modem.next_at = modem.noisy_until + BACKOFF_SHARE * length * _chance(rules, nodes[n], modem.noisy_until)
            heappush(events, (modem.next_at, _TRY, n))
            continue
        a, count = _heard_as(rules, nodes[n], hub, table, walls), 0
        if rules.common_medium and a.cannot_send == CLEAR:
            count = around(rules, a, a.ground == 1, side, starts, members, found)
        if kind == _TRY:
            for each in found[:count]:
                if is_usable(rules, a, nodes[each], table, walls) or (each == n and not a.blacked_out):
                    _hear(modems[each], n, now + length)
            modem.sending, modem.began, modem.next_at = True, now, now + length
            modem.rested = now + length / rules.duty_cycle * (1 + BACKOFF_SHARE * _chance(rules, nodes[n], now))
        else:
            if used + count >= len(rows):
                rows = with_room(rows, used, count + 1)
            rows[used, 0], rows[used, 1], rows[used, 2] = n, finished, CLEAR
            used += 1
            for each in found[:count]:
                there = modems[each]
                noise = there.also_noisy_until if there.noisiest == n else there.noisy_until
                if noise > modem.began and obstacle(rules, a, nodes[each]) == CLEAR:
                    rows[used, 0], rows[used, 1], rows[used, 2] = n, finished, each
                    used += 1
            finished += 1
            modem.head, modem.queued = (modem.head + 1) % lengths.shape[1], modem.queued - 1
            modem.sending, modem.next_at = False, max(now, modem.rested)
        if modem.queued:
            heappush(events, (modem.next_at, _END if modem.sending else _TRY, n))
