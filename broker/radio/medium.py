"""The compiled part of `airtime`: within a tick, time runs on from event to event. All times are in ticks.

A node's frames are offered at a random moment of their tick. `medium_access` says when each goes on the air, and
`reception` what the receivers make of it. A sender's links are listed when it first needs them, and the list is kept
until a node moves or a fault changes. Where the model has no power, all usable links count as equally strong.

The cache does not notice a change in the kernels of other files: delete `__pycache__` after one.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from swarmrig.broker.radio.draws import ACK, AIRTIME, BACKOFF, BIT_ERRORS, FADING, Key, keyed, uniform
from swarmrig.broker.radio.kernel import add_up_contact, around, binned, count_contact, refusal, sorted_out
from swarmrig.broker.radio.link_kernel import (
    ANTENNAS,
    BLOCKED,
    JAMMED,
    LOST,
    NEPERS_PER_DB,
    RANGE,
    TABLE,
    USABLE,
    WEAK,
    delivered_at,
    fade,
    fate,
    is_lost,
    mount_antennas,
    obstacle,
    obstruction_db,
    open_margin_db,
    tabled,
)
from swarmrig.broker.radio.links import FADING_HEADROOM_DB, INTERFERENCE_DB
from swarmrig.broker.radio.medium_access import (
    CONTENDING,
    IDLE,
    NOBODY,
    SENDING,
    contend,
    draw_backoff,
    enqueue,
    sense,
    set_timer,
    take_up,
)
from swarmrig.broker.radio.reception import begin_hearing, end_hearing
from swarmrig.broker.radio.records import CLEAR, Floats, Record, Records, borrowing, inlined, whole
from swarmrig.broker.radio.traffic import EVERYONE, REASON, Ints
from swarmrig.navigation.propagation import BLOCKED_DB

LINK = np.dtype(
    [
        ("strength", "f8"),  # the mean power in units of the sensitivity, or the chance where the model has no power
        ("signal", "f8"),  # the power of the frame that is on the air
        ("to", "i4"),
        ("outcome", "i4"),  # why it delivers nothing, or else the fate of a frame that arrives without fading
    ]
)
SERIAL, SENDER, IS_LAST, FIRST_FATE = range(4)
"""The columns of a finished frame. It is not the last of its serial number if a repeat of it is still to come."""
COLLISION, QUEUE, DEAD = map(REASON.__getitem__, ("collision", "queue", "dead"))
_AUDIBLE, _FAINT = 2.0, 1e-6
_SLACK = 1e-9
"""Without it, rounding would push a frame that ends exactly with its tick into the next."""


@borrowing
def _list_links(rules: Record, air: Any, n: int, site: Any, bins: Any) -> None:
    medium, nodes, modems, _, _, links, _, _ = air
    side, starts, members, found = bins
    a, modem = nodes[n], modems[n]
    modem.first_link, modem.in_range = medium.links_used, 0
    headroom_db = rules.headroom_db + INTERFERENCE_DB * (not rules.rayleigh)
    for each in range(around(rules, a, a.ground == 1, side, starts, members, found) * (a.cannot_send == CLEAR)):
        b = nodes[found[each]]
        reason = obstacle(rules, a, b)
        if reason == RANGE or b.number == n:
            continue
        margin = open_margin_db(rules, a, b, site[ANTENNAS], headroom_db) if rules.has_power else 0.0
        if margin < -INTERFERENCE_DB:
            continue
        loss_db = obstruction_db(rules, a, b, site) if reason == CLEAR else math.inf
        if loss_db >= BLOCKED_DB:
            strength, reason = 0.0, BLOCKED if reason == CLEAR else reason
        elif rules.has_power:
            strength = math.exp(NEPERS_PER_DB * (margin - loss_db))
            reason = delivered_at(site[ANTENNAS][b.number].sensitivity_dbm + margin - loss_db)
        else:
            strength = tabled(rules, a, b, site[TABLE])
        link = links[medium.links_used]
        medium.links_used += 1
        if margin >= -FADING_HEADROOM_DB * rules.rayleigh:  # those in range go before those that only interfere
            first_beyond = links[modem.first_link + modem.in_range]
            link.strength, link.to, link = first_beyond.strength, first_beyond.to, first_beyond
            modem.in_range += 1
        link.strength, link.to, link.outcome = strength, b.number, reason
    modem.link_count = medium.links_used - modem.first_link


@borrowing
def _radiate(rules: Record, air: Any, n: int, now: float, is_new: bool) -> None:
    """Put a node's frame on the air. If it is not new, the nodes have moved under it, and their locks stand."""
    medium, nodes, modems, soonest, queues, links, _, _ = air
    modem = modems[n]
    key, common, fades = queues[n, modem.head].key, medium.common, rules.rayleigh
    for each in range(modem.first_link, modem.first_link + modem.link_count):
        link = links[each]
        signal, to = link.strength, whole(link.to)
        if not rules.has_power:
            signal = _AUDIBLE if signal >= USABLE else _FAINT * signal
        elif fades:
            signal *= fade(keyed(key, nodes[to].key))
        link.signal, there = signal, modems[to]
        if not common:
            continue
        if is_new:
            begin_hearing(rules, medium, there, n, signal, now)
            if (there.power >= 1) > there.busy:
                sense(medium, modems, soonest, to, now)
        else:
            there.power += signal
            there.signals += 1
            if there.locked == NOBODY - 1 - n and signal > 0:
                there.locked, there.signal = n, signal


@borrowing
def _rearrange(rules: Record, air: Any, now: float, site: Any, bins: Any) -> None:
    """Nodes have moved or faults have changed, so the frames on the air are laid out afresh."""
    medium, _, modems, soonest, _, _, _, _ = air
    for n in range(len(modems)):
        modem = modems[n]
        modem.power, modem.signals = 0.0, 0
        modem.least = math.exp(NEPERS_PER_DB * site[ANTENNAS][n].jam_db) if rules.has_power else 0.0
        modem.locked = NOBODY - 1 - modem.locked  # set aside, until its sender proves to be still in reach
    for n in range(len(modems)):
        if modems[n].phase == SENDING:
            _radiate(rules, air, n, now, np.bool_(False))
    for n in range(len(modems)):
        modem = modems[n]
        modem.locked = max(modem.locked, NOBODY)
        if modem.busy != (modem.power >= 1 or modem.phase == SENDING):
            sense(medium, modems, soonest, n, now)


@borrowing
def _open_record(medium: Record, finished: Ints, serial: int, sender: int) -> None:
    row = medium.finished
    finished[row, SERIAL], finished[row, SENDER] = serial, sender
    finished[row, IS_LAST], finished[row, FIRST_FATE] = True, medium.fates_used
    medium.finished += 1


@inlined
def _note(medium: Record, fates: Ints, receiver: int, outcome: int) -> None:
    fates[medium.fates_used, 0], fates[medium.fates_used, 1] = receiver, outcome
    medium.fates_used += 1


@borrowing
def _refuse(air: Any, serial: int, sender: int, reason: int) -> None:
    medium, _, _, _, _, _, finished, fates = air
    _open_record(medium, finished, serial, sender)
    _note(medium, fates, whole(EVERYONE), reason)


@borrowing
def _offer(rules: Record, air: Any, tick: int, sent: Ints, lengths: Floats) -> None:
    """Empty the queues of the dead, and queue the tick's new frames."""
    medium, nodes, modems, soonest, queues, _, _, _ = air
    for n in range(len(modems) * (rules.live < len(modems) - 1 or not nodes[len(nodes) - 1].live)):
        modem = modems[n]
        if modem.queued and not nodes[n].live:
            for place in range(modem.passed_on, modem.queued):
                frame = queues[n, (modem.head + place) % queues.shape[1]]
                _refuse(air, whole(frame.serial), whole(frame.sender), whole(DEAD))
            modem.queued, modem.attempt, modem.passed_on, modem.phase = 0, 0, False, IDLE
            set_timer(modems, soonest, n, math.inf)
    count, number = len(sent) // 4, whole(0)
    for each in range(count):
        n, serial = whole(sent[each]), whole(sent[2 * count + each])
        number = number + 1 if each and n == sent[each - 1] else 0
        modem, key = modems[n], keyed(nodes[n].key, tick)
        if modem.queued == queues.shape[1]:
            _refuse(air, serial, n, whole(QUEUE))
            continue
        frame = enqueue(modem, queues[n])
        frame.key, frame.length = keyed(key, number), lengths[sent[3 * count + each]]
        frame.serial, frame.sender, frame.addressee = serial, n, sent[count + each]
        # The middle of a star goes first, or its repeats would wait behind its own frames.
        frame.offered = tick + uniform(key, -AIRTIME) * (medium.common and not (rules.star and nodes[n].ground))
        if modem.phase == IDLE:
            set_timer(modems, soonest, n, take_up(medium, modem, frame, -1.0, 0.0))


@inlined
def _outcome(rules: Record, air: Any, n: int, key: Key, link: Record, was_locked: bool, tick: int, site: Any) -> int:
    """What became of a node's frame at the other end of one link."""
    medium, nodes, modems, _, _, _, _, _ = air
    there, b = modems[link.to], nodes[link.to]
    if link.outcome > CLEAR:
        return link.outcome
    if rules.has_power and link.signal < there.least:
        return WEAK if link.signal < 1 else JAMMED
    key = keyed(key, b.key)
    if not rules.has_power and uniform(key, FADING) >= link.strength:
        return WEAK
    if medium.common and not (
        was_locked and (there.errors < 1e-6 or uniform(key, BIT_ERRORS) < math.exp(-there.errors))
    ):
        return COLLISION
    if is_lost(rules, nodes[n], b, tick, key, site):
        return LOST
    if not rules.rayleigh:
        return link.outcome
    return delivered_at(site[ANTENNAS][link.to].sensitivity_dbm + math.log(link.signal) / NEPERS_PER_DB)


@borrowing
def _fall_silent(rules: Record, air: Any, n: int, target: int, now: float, tick: int, site: Any) -> int:
    """Take a node's frame off the air. Notes a broadcast's fates, and returns the fate at the `target` of any other."""
    medium, nodes, modems, soonest, queues, links, _, fates = air
    modem = modems[n]
    frame, at_target, first_fate = queues[n, modem.head], whole(RANGE), medium.fates_used
    key, origin, beyond = frame.key, frame.sender, modem.first_link + modem.in_range
    awaits_ack = target != EVERYONE and medium.retries > 0
    for each in range(modem.first_link, modem.first_link + modem.link_count):
        link = links[each]
        to = whole(link.to)
        there = modems[to]
        was_locked = medium.common and end_hearing(rules, medium, there, n, link.signal, now)
        if each < beyond:
            outcome = _outcome(rules, air, n, key, link, was_locked, tick, site)
            if was_locked and (awaits_ack or outcome == COLLISION):  # a broken frame may have been owed one too
                there.quiet_until = now + medium.ack
            if to != origin and target == EVERYONE:
                _note(medium, fates, to, outcome)
            elif to != origin and to == target:
                at_target = outcome
        if there.busy & (there.power < 1) & (there.phase != SENDING):
            sense(medium, modems, soonest, to, now)
    if target == EVERYONE and nodes[n].cannot_send == CLEAR:
        rules.dropped[RANGE] += len(modems) - 1 - (origin != n) - (medium.fates_used - first_fate)
    return at_target


@borrowing
def _repeat(rules: Record, air: Any, frame: Record, uplink: int, now: float) -> None:
    """A frame for other vehicles has reached the middle of a star, or has failed to."""
    medium, nodes, modems, soonest, queues, _, finished, fates = air
    hub = len(nodes) - 1
    modem, reason = modems[hub], uplink if uplink > CLEAR else refusal(nodes[hub])
    if frame.addressee == EVERYONE and uplink == RANGE:
        rules.dropped[RANGE] += hub
        return
    if frame.addressee == EVERYONE:
        _note(medium, fates, hub, uplink)
    if reason == CLEAR and modem.queued < queues.shape[1]:
        copy = enqueue(modem, queues[hub])
        copy.key, copy.offered, copy.length = keyed(frame.key, nodes[hub].key), frame.offered, frame.length
        copy.serial, copy.sender, copy.addressee = frame.serial, frame.sender, frame.addressee
        finished[medium.finished - 1, IS_LAST] = False
        if modem.phase == IDLE:
            set_timer(modems, soonest, hub, take_up(medium, modem, copy, -1.0, now))
        return
    for to in range(hub):
        if to == frame.addressee or (frame.addressee == EVERYONE and to != frame.sender):
            _note(medium, fates, to, QUEUE if reason == CLEAR else reason)


@borrowing
def _finish(rules: Record, air: Any, n: int, now: float, tick: int, site: Any) -> None:
    """A frame's last bit has left. It is noted unless it is to be tried again, and the sender turns to what is next."""
    medium, nodes, modems, soonest, queues, _, finished, fates = air
    modem, a, hub, first_fate = modems[n], nodes[n], len(nodes) - 1, medium.fates_used
    frame = queues[n, modem.head]
    target = hub if rules.star and n != hub else whole(frame.addressee)
    _open_record(medium, finished, whole(frame.serial), whole(frame.sender))
    outcome, again = _fall_silent(rules, air, n, target, now, tick, site), False
    if target != EVERYONE and medium.retries and a.cannot_send == CLEAR:
        b, modem.quiet_until = nodes[target], now + medium.ack
        answers = outcome <= CLEAR and refusal(b) == CLEAR and a.cannot_hear == CLEAR
        acknowledged = answers and fate(rules, b, a, tick, keyed(frame.key, whole(ACK)), site) <= CLEAR
        again = not acknowledged and modem.attempt < medium.retries
    if modem.passed_on or (again and outcome > CLEAR):
        medium.finished -= 1
    elif a.cannot_send != CLEAR:
        _note(medium, fates, whole(EVERYONE), whole(a.cannot_send))
    elif target != frame.addressee:
        _repeat(rules, air, frame, outcome, now)
    elif target != EVERYONE:
        _note(medium, fates, target, outcome)
    for row in range(first_fate, medium.fates_used):
        if fates[row, 1] <= CLEAR and nodes[fates[row, 0]].cannot_hear == CLEAR:
            medium.deliveries += 1
            medium.delay += now + medium.grace - frame.offered
    modem.passed_on = again and (modem.passed_on or outcome <= CLEAR)
    modem.attempt, modem.phase, earliest = modem.attempt + 1 if again else 0, IDLE, now + medium.grace
    if modem.power < 1:
        sense(medium, modems, soonest, n, now)
    draw_backoff(medium, modem, frame, whole(1))
    if again:
        frame.key = keyed(frame.key, whole(BACKOFF))
        if not medium.listens:
            earliest += medium.ack + medium.common * frame.length * (1 << modem.attempt) * uniform(frame.key, BACKOFF)
    else:
        modem.head, modem.queued = (modem.head + 1) % queues.shape[1], modem.queued - 1
    moment = take_up(medium, modem, queues[n, modem.head], now, earliest) if modem.queued else math.inf
    set_timer(modems, soonest, n, moment)


@borrowing
def _play(rules: Record, air: Any, tick: int, has_changed: bool, site: Any, bins: Any) -> bool:
    """Play the tick's events. False if the lists need more room first; it can then be called again."""
    medium, nodes, modems, soonest, queues, links, finished, fates = air
    if has_changed:
        medium.links_used = 0
        for n in range(len(modems)):
            modems[n].link_count = -1
            if modems[n].phase == SENDING:
                if medium.links_used + len(nodes) > len(links):
                    return False
                _list_links(rules, air, n, site, bins)
        _rearrange(rules, air, float(tick), site, bins)
    medium.resuming = True
    while modems[soonest[1]].next_at <= tick + 1 + _SLACK:
        n = whole(soonest[1])
        modem = modems[n]
        now, frame = modem.next_at, queues[n, modem.head]
        if modem.phase == SENDING:
            if medium.fates_used + len(nodes) > len(fates) or medium.finished == len(finished):
                return False
            _finish(rules, air, n, now, tick, site)
        elif medium.listens and modem.phase != CONTENDING:
            set_timer(modems, soonest, n, contend(medium, modem, frame, now))
        else:
            if modem.link_count < 0:
                if medium.links_used + len(nodes) > len(links):
                    return False
                _list_links(rules, air, n, site, bins)
            modem.phase, modem.locked, modem.slots = SENDING, NOBODY, 0
            set_timer(modems, soonest, n, now + frame.length - medium.grace)
            if not modem.busy:
                sense(medium, modems, soonest, n, now)
            _radiate(rules, air, n, now, np.bool_(True))
    medium.resuming = False
    for n in range(len(modems)):
        modem = modems[n]
        if modem.busy:
            medium.busy += tick + 1 - modem.busy_from
            modem.busy_from = tick + 1
    medium.listened += len(modems) * (tick > 0)
    return True


@borrowing
def _in_order(air: Any, tick: int, places: Ints, origins: Ints, lasts: Ints, rows: Ints) -> None:
    """Lay out the finished frames by sender, and their fates as rows of frame, receiver and fate."""
    medium, _, _, _, _, _, finished, fates = air
    count, used = medium.finished, 0
    for n in range(len(places)):
        places[n] = 0
    for each in range(count):
        places[finished[each, SENDER] + 1] += 1
    for n in range(1, len(places)):
        places[n] += places[n - 1]
    for each in range(count):
        lasts[places[finished[each, SENDER]]] = each
        places[finished[each, SENDER]] += 1
    for frame in range(count):
        each = lasts[frame]
        origins[frame, 0], origins[frame, 1], origins[frame, 2] = finished[each, SERIAL], finished[each, SENDER], tick
        lasts[frame] = finished[each, SERIAL] if finished[each, IS_LAST] else -1
        end = finished[each + 1, FIRST_FATE] if each + 1 < count else medium.fates_used
        for row in range(finished[each, FIRST_FATE], end):
            rows[used, 0], rows[used, 1], rows[used, 2] = frame, fates[row, 0], fates[row, 1]
            used += 1
    medium.finished = medium.fates_used = 0


@njit(cache=True, no_cfunc_wrapper=True)
def take_turns(
    tick: int,
    sent: Ints,
    lengths: Floats,
    positions: Floats,
    has_changed: bool,
    settings: Records,
    state: Any,
    site: Any,
) -> tuple[bool, Ints, Ints, Ints, Ints, Ints]:
    """Queue the frames that were `sent`, and play the tick. `sent` is as for `spread`, with each frame's size after it.

    Returns whether the lists had room. If so, then come what `spread` returns, and the serial numbers of the frames
    whose payloads are no longer needed, with -1 for the others. If not, call it again with more room and no frames.
    """
    rules, medium, nodes = settings[0], state[0][0], state[1]
    air = medium, nodes, state[2], state[3], state[4], state[5], state[6], state[7]
    side, starts, members = binned(rules, nodes, positions)
    found, has_changed = np.empty(len(nodes), np.int32), has_changed and not medium.resuming
    if has_changed:
        mount_antennas(rules, nodes, positions, site)
        count_contact(rules, nodes, site, side, starts, members, found)
    _offer(rules, air, tick, sent, lengths)
    is_done = _play(rules, air, tick, has_changed, site, (side, starts, members, found))
    count, used = medium.finished * is_done, medium.fates_used * is_done
    origins, lasts, rows = np.empty((count, 3), np.int32), np.empty(count, np.int32), np.empty((used, 3), np.int32)
    if is_done:
        add_up_contact(rules, tick)
        _in_order(air, tick, np.empty(len(nodes) + 1, np.int32), origins, lasts, rows)
    inbox_starts, picks, drops = sorted_out(rules, rows, used, origins, len(nodes))
    return is_done, origins, inbox_starts, picks, drops, lasts
