"""The compiled heart of a channel without airtime: who hears each frame of one tick. `medium` builds on its parts.

Vehicles are sorted into square bins as wide as their reach, on a grid that wraps round, so a sender looks at nine bins
however large the swarm. The ground station, whose radio may be stronger, is the last node and is always looked at.
No link keeps any state.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from swarmrig.broker.radio.draws import keyed
from swarmrig.broker.radio.link_kernel import RANGE, fate, is_usable, mount_antennas, obstacle
from swarmrig.broker.radio.records import CLEAR, Floats, Record, Records, allocating, borrowing, whole
from swarmrig.broker.radio.traffic import EVERYONE, Ints

CELL_PARTS = 2.0**20
"""Positions are rounded to this many parts of a cell, so that the middle of a cell is a whole number again."""


@allocating
def binned(rules: Record, nodes: Records, positions: Floats) -> tuple[int, Ints, Floats]:
    """Put the nodes at their positions. Returns the bins along a side, where each starts, and its members' rows."""
    vehicles, side = len(nodes) - 1, 4
    while side * side < vehicles:
        side *= 2
    starts, members = np.empty(side * side + 1, np.int32), np.empty((vehicles, 4))
    for each in range(len(starts)):
        starts[each] = 0
    scale = CELL_PARTS / rules.cell_m
    for n in range(vehicles + 1):
        nodes[n].x = math.floor(positions[n, 0] * scale + 0.5) / CELL_PARTS
        nodes[n].y = math.floor(positions[n, 1] * scale + 0.5) / CELL_PARTS
        nodes[n].z = math.floor(positions[n, 2] * scale + 0.5) / CELL_PARTS * rules.upright
    for n in range(vehicles):
        column, row = math.floor(nodes[n].x / rules.bin_cells), math.floor(nodes[n].y / rules.bin_cells)
        members[n, 3] = own = (row & side - 1) * side + (column & side - 1)
        starts[own] += 1
    for each in range(1, len(starts)):
        starts[each] += starts[each - 1]
    for n in range(vehicles):
        starts[int(members[n, 3])] -= 1
        slot = starts[int(members[n, 3])]
        members[slot, 0], members[slot, 1], members[slot, 2] = n, nodes[n].x, nodes[n].y
    return side, starts, members


@borrowing
def around(rules: Record, a: Record, everyone: bool, side: int, starts: Ints, members: Floats, found: Ints) -> int:
    """Fill `found` with the nodes that may be within a's reach, a among them, and return how many."""
    count, width = 0, rules.bin_cells
    if everyone:
        for count in range(len(found)):
            found[count] = count
        return len(found)
    x, y = a.x, a.y
    own_row, own_column = math.floor(y / width), math.floor(x / width)
    for row in range(own_row - 1, own_row + 2):
        for column in range(own_column - 1, own_column + 2):
            each = (row & side - 1) * side + (column & side - 1)
            for slot in range(starts[each], starts[each + 1]):
                found[count] = int(members[slot, 0])
                count += (members[slot, 1] - x) ** 2 + (members[slot, 2] - y) ** 2 <= width * width
    found[count] = len(found) - 1
    return count + 1


@allocating
def count_contact(
    rules: Record, nodes: Records, site: Any, side: int, starts: Ints, members: Floats, found: Ints
) -> None:
    """Search outwards from the ground station for the live vehicles whose frames could be relayed to it."""
    hub, live, head, tail = len(nodes) - 1, 0, 0, 1
    queue, waiting = np.empty(len(nodes), np.int32), np.empty(len(nodes), np.int32)
    for n in range(hub):
        live += nodes[n].live
        waiting[n] = nodes[n].cannot_send == CLEAR
    queue[0], waiting[hub] = hub, False
    while head < tail <= live and not (rules.star and head):
        b = nodes[queue[head]]
        head += 1
        for each in range(around(rules, b, b.ground == 1, side, starts, members, found) * (b.cannot_hear == CLEAR)):
            n = found[each]
            if waiting[n] and is_usable(rules, nodes[n], b, site):
                queue[tail], waiting[n] = n, False
                tail += 1
    rules.in_contact, rules.live = tail - 1, live


@borrowing
def add_up_contact(rules: Record, tick: int) -> None:
    if tick:
        rules.ticks_in_contact += rules.in_contact
        rules.ticks_live += rules.live


@allocating
def with_room(rows: Ints, used: int, more: int) -> Ints:
    larger = np.empty((2 * (used + more), 3), np.int32)
    for row in range(used):
        larger[row, 0], larger[row, 1], larger[row, 2] = rows[row, 0], rows[row, 1], rows[row, 2]
    return larger


@allocating
def sorted_out(rules: Record, fates: Ints, used: int, origins: Ints, node_count: int) -> tuple[Ints, Ints, Ints]:
    """From rows of frame, receiver and fate to inboxes and drops. With power, each pick's level follows the picks."""
    starts = np.empty(node_count + 1, np.int32)
    for n in range(node_count + 1):
        starts[n] = 0
    for row in range(used):
        starts[fates[row, 1]] += fates[row, 2] <= CLEAR
    for n in range(node_count):
        starts[n + 1] += starts[n]
    heard, has_power = whole(starts[node_count]), rules.has_power
    dropped = used - heard
    picks, drops = np.empty(heard * (1 + has_power), np.int32), np.empty((dropped, 3), np.int32)
    for row in range(used - 1, -1, -1):
        frame, receiver, outcome = fates[row, 0], fates[row, 1], fates[row, 2]
        if outcome <= CLEAR:
            starts[receiver] -= 1
            picks[starts[receiver]] = frame
            if has_power:
                picks[heard + starts[receiver]] = CLEAR - outcome
        else:
            dropped -= 1
            drops[dropped, 0], drops[dropped, 1], drops[dropped, 2] = origins[frame, 0], receiver, outcome
            rules.dropped[outcome] += 1
    return starts, picks, drops


@njit(cache=True, no_cfunc_wrapper=True)
def spread(
    tick: int, sent: Ints, positions: Floats, settings: Records, nodes: Records, site: Any
) -> tuple[Ints, Ints, Ints, Ints]:
    """The origins, starts and picks of a tick's `Arrivals`, and its drops.

    `sent` is every frame's sender, in order, then every frame's addressee, then every frame's serial number.
    """
    rules, frames, hub = settings[0], len(sent) // 3, nodes[len(nodes) - 1]
    side, starts, members = binned(rules, nodes, positions)
    found = np.empty(len(nodes), np.int32)
    mount_antennas(rules, nodes, positions, site)
    count_contact(rules, nodes, site, side, starts, members, found)
    add_up_contact(rules, tick)
    origins, fates = np.empty((frames, 3), np.int32), np.empty((16 * frames, 3), np.int32)
    used = number = whole(0)
    for frame in range(frames):
        sender, addressee = sent[frame], sent[frames + frame]
        origins[frame, 0], origins[frame, 1], origins[frame, 2] = sent[2 * frames + frame], sender, tick
        number = number + 1 if frame and sender == sent[frame - 1] else 0
        a, count = nodes[sender], whole(1)
        key = keyed(keyed(a.key, tick), number)
        if addressee == EVERYONE and a.cannot_send == CLEAR:
            count = around(rules, a, a.ground == 1 or rules.star, side, starts, members, found)
            rules.dropped[RANGE] += len(nodes) - count
        else:
            found[0] = addressee if a.cannot_send == CLEAR else EVERYONE
        if used + count > len(fates):
            fates = with_room(fates, used, count)
        is_repeated = rules.star and not a.ground
        uplink = fate(rules, a, hub, tick, key, site) if is_repeated else CLEAR
        for each in range(count):
            receiver, outcome, source = found[each], a.cannot_send, a
            if receiver == sender and addressee == EVERYONE:
                continue
            b = nodes[receiver]
            if outcome == CLEAR and is_repeated and not b.ground:
                outcome, source = uplink if uplink > CLEAR else refusal(hub), hub
            if outcome == CLEAR:
                outcome = RANGE if receiver == sender else fate(rules, source, b, tick, key, site)
            if outcome == RANGE and addressee == EVERYONE:
                rules.dropped[RANGE] += 1
            else:
                fates[used, 0], fates[used, 1], fates[used, 2] = frame, receiver, outcome
                used += 1
    inbox_starts, picks, drops = sorted_out(rules, fates, used, origins, len(nodes))
    return origins, inbox_starts, picks, drops


@njit(cache=True, no_cfunc_wrapper=True)
def open_pairs(positions: Floats, settings: Records, nodes: Records, most: int) -> Ints:
    """Rows that begin with a sender and a receiver that nothing but chance keeps apart. It gives up past `most`."""
    rules, found = settings[0], np.empty(len(nodes), np.int32)
    side, starts, members = binned(rules, nodes, positions)
    pairs, used = np.empty((0, 3), np.int32), 0
    for n in range(len(nodes)):
        count = around(rules, nodes[n], nodes[n].ground == 1, side, starts, members, found)
        if used + count > len(pairs):
            pairs = with_room(pairs, used, count)
        for other in np.sort(found[:count]):
            if other != n and obstacle(rules, nodes[n], nodes[other]) == CLEAR:
                pairs[used, 0], pairs[used, 1] = n, other
                used += 1
        if used > most:
            break
    return pairs[:used]


@borrowing
def refusal(node: Record) -> int:
    """Why a node passes nothing on and acknowledges nothing, or CLEAR."""
    return node.cannot_hear if node.cannot_hear != CLEAR else node.cannot_send
