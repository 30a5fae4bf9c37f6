"""When each node gets to send: its queue, its duty cycle and its backoff. All times are in ticks.

The backoff is that of 802.11. A node counts down a random number of slots while the medium is idle, and keeps the rest
while it is busy. It takes a fifth of a slot to notice another's start, so two whose counts end together collide.
"""

import math

import numpy as np

from swarmrig.broker.radio.draws import AIRTIME, BACKOFF, keyed, uniform
from swarmrig.broker.radio.records import Record, Records, borrowing, inlined, whole
from swarmrig.broker.radio.settings import GAP_SLOTS
from swarmrig.broker.radio.traffic import Ints

IDLE, WAITING, CONTENDING, SENDING = range(4)
"""A modem has no frame, has one whose time has not come, counts down for it, or has it on the air."""
NOBODY = -1
SENSING_SLOTS = 0.2
_WIDEST_WINDOW = 1024

FRAME = np.dtype(
    [("key", "u8"), ("offered", "f8"), ("length", "f8"), ("serial", "i4"), ("sender", "i4"), ("addressee", "i4")],
    align=True,
)
MODEM = np.dtype(
    [
        # What it hears. Powers are in units of its sensitivity.
        ("power", "f8"),  # of all frames on the air
        ("least", "f8"),  # that a frame needs over the noise alone
        ("signal", "f8"),  # of the frame that it is locked on to
        ("errors", "f8"),  # the bit errors to be expected in that frame so far
        ("counted_to", "f8"),
        ("locked_at", "f8"),
        ("signals", "i4"),
        ("locked", "i4"),  # on to this node, or NOBODY
        ("busy", "?"),
        ("phase", "i1"),
        ("passed_on", "?"),  # its first frame has arrived, and only the acknowledgement was lost
        # When it may send.
        ("slots", "i4"),
        ("next_at", "f8"),
        ("count_from", "f8"),
        ("quiet_until", "f8"),  # it leaves room for an acknowledgement
        ("busy_from", "f8"),
        ("rested", "f8"),  # when its duty cycle has paid for all that it sent
        # What it has to send.
        ("head", "i4"),  # its queue, as a stretch of its row of frames, which wraps round
        ("queued", "i4"),
        ("attempt", "i4"),
        ("link_count", "i4"),  # its stretch of the list of links, or -1 until that is needed
        ("in_range", "i4"),
        ("first_link", "i8"),
    ],
    align=True,
)
MEDIUM = np.dtype(
    [
        *((name, "f8") for name in ("slot", "ack", "grace", "duty_cycle", "bits_per_tick", "capture")),
        *((name, "i8") for name in ("contention_window", "retries")),
        ("listens", "?"),
        ("common", "?"),
        ("sharp", "?"),  # a frame survives by the capture ratio alone, not by the luck of its bits
        # The state of the kernel, and its running totals.
        ("resuming", "?"),
        *((name, "i8") for name in ("links_used", "fates_used", "finished", "deliveries")),
        *((name, "f8") for name in ("delay", "busy", "listened")),
    ],
    align=True,
)


@borrowing
def set_timer(modems: Records, soonest: Ints, n: int, moment: float) -> None:
    """`soonest` is a tournament: place p has the sooner of places 2p and 2p + 1. The nodes are its second half."""
    modems[n].next_at = moment
    place = (len(modems) + n) >> 1
    while place:
        left, right = soonest[2 * place], soonest[2 * place + 1]
        winner = right if modems[right].next_at < modems[left].next_at else left
        if winner == soonest[place] and winner != n:
            break
        soonest[place] = winner
        place >>= 1


@borrowing
def enqueue(modem: Record, queue: Records) -> Record:
    """The place for one more frame."""
    modem.queued += 1
    return queue[(modem.head + modem.queued - 1) % len(queue)]


@borrowing
def take_up(medium: Record, modem: Record, frame: Record, now: float, earliest: float) -> float:
    """Turn to the first frame of the queue, or to another try of it. Returns the time for the modem's timer.

    A duty cycle is a budget. While it is overdrawn, a frame goes at a random moment of the stretch of time that pays
    for it. A fixed rest after each frame would make the senders fall into step.
    """
    ready = max(frame.offered, earliest)
    if medium.duty_cycle < 1:
        due, rest = max(modem.rested, math.floor(frame.offered)), frame.length / medium.duty_cycle
        if due >= math.floor(frame.offered) + 1:
            ready = max(ready, due + medium.common * (rest - frame.length) * uniform(frame.key, AIRTIME))
        modem.rested = due + rest
    if ready > now or not medium.listens:
        modem.phase = WAITING
        return ready
    modem.phase = CONTENDING
    return countdown_end(medium, modem)


@inlined
def countdown_end(medium: Record, modem: Record) -> float:
    return math.inf if modem.busy else modem.count_from + modem.slots * medium.slot


@borrowing
def draw_backoff(medium: Record, modem: Record, frame: Record, purpose: int) -> None:
    window = min((medium.contention_window + 1) << modem.attempt, max(_WIDEST_WINDOW, medium.contention_window + 1))
    modem.slots = int(window * uniform(keyed(frame.key, BACKOFF), purpose))


@borrowing
def contend(medium: Record, modem: Record, frame: Record, now: float) -> float:
    """A frame's time has come. It needs no backoff if the medium is idle and the last one has run out."""
    modem.phase = CONTENDING
    if modem.busy:
        if not modem.slots:
            draw_backoff(medium, modem, frame, whole(0))
    elif not modem.slots or countdown_end(medium, modem) <= now:
        modem.slots, modem.count_from = 0, max(modem.count_from, now + GAP_SLOTS * medium.slot)
    return countdown_end(medium, modem)


@inlined
def sense(medium: Record, modems: Records, soonest: Ints, n: int, now: float) -> None:
    """The medium has turned busy or idle at a node."""
    modem = modems[n]
    modem.busy = not modem.busy
    if modem.busy:
        modem.busy_from, noticed = now, now + SENSING_SLOTS * medium.slot
        if modem.phase == CONTENDING and modem.next_at <= noticed:
            return
        if modem.slots and noticed > modem.count_from:
            modem.slots -= int(min((noticed - modem.count_from) / medium.slot, modem.slots))
    else:
        medium.busy += now - modem.busy_from
        modem.count_from = max(now, modem.quiet_until) + GAP_SLOTS * medium.slot
    if modem.phase == CONTENDING:
        set_timer(modems, soonest, n, countdown_end(medium, modem))
