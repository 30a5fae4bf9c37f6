"""The compiled heart of the channel: who hears each frame of one tick.

Vehicles are sorted into square bins as wide as their reach, on a grid that wraps round, so a sender looks at nine bins
however large the swarm. The ground station, whose radio may be stronger, is the last node and is always looked at.
No link keeps any state. Settings and nodes come as records, because each argument costs time in every call.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from swarmrig.broker.radio.draws import BURST, FADING, LOSS, TRACE, Key, in_burst, keyed, normal, uniform
from swarmrig.broker.radio.traffic import DROP_REASONS, EVERYONE, REASON, Ints

Record = Any
Records = NDArray[np.void]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]

CLEAR = -1
"""In place of a reason for a drop: there is none."""
RANGE, LOST, PARTITION, BLACKOUT, WEAK, BLOCKED = map(
    REASON.__getitem__, ("range", "loss", "partition", "blackout", "weak_signal", "blocked")
)
USABLE = 0.5
"""A link counts as a path, and its sender as audible, if at least this share of frames is strong enough."""
CELL_PARTS = 2.0**20
"""Positions are rounded to this many parts of a cell, so that the middle of a cell is a whole number again."""
_NEPERS_PER_DB = math.log(10) / 10

NODE = np.dtype(
    [
        ("key", "u8"),
        ("x", "f8"),  # in cells, with fractions
        ("y", "f8"),
        ("loss", "f8"),
        ("reach2", "f8"),  # holds only where reach_rank is above 0
        ("loss_rank", "i4"),  # a link takes each setting from its end with the later fault
        ("reach_rank", "i4"),
        ("number", "i4"),
        ("side", "i4"),  # of the partitions
        ("cannot_send", "i1"),  # a reason, or CLEAR
        ("cannot_hear", "i1"),
        ("blacked_out", "?"),
        ("live", "?"),
        ("ground", "i1"),
    ],
    align=True,
)
RULES = np.dtype(
    [
        # Pairs hold for links between vehicles, and for links with the ground station. Lengths are in cells.
        ("reach2", "f8", 2),
        ("faded2", "f8", 2),  # past this the signal is too weak to be worth a draw
        ("usable2", "f8", 2),  # past this no shadow is light enough to make a link usable
        ("near_at_1m", "f8", 2),
        ("far_at_1m", "f8", 2),
        ("near_per_decade", "f8"),  # 0 without path loss
        ("cell_m", "f8"),
        ("shadowing_db", "f8"),
        ("patches_per_cell", "f8"),
        ("shadow_key", "u8"),
        ("wall_loss_db", "f8"),  # infinite where walls block
        ("burst_ticks", "f8"),  # 0 for independent loss
        ("duty_cycle", "f8"),
        ("bin_cells", "i8"),
        ("margin", "i8"),
        ("pair_stride", "i8"),  # with a link model, the table goes by sender times this plus receiver; else 0
        ("rayleigh", "?"),
        ("star", "?"),
        ("common_medium", "?"),
        ("listens", "?"),
        # The kernel's running totals.
        ("dropped", "i8", len(DROP_REASONS)),
        ("ticks_in_contact", "i8"),
        ("ticks_live", "i8"),
        ("in_contact", "i8"),
    ],
    align=True,
)


@register_jitable
def _wall(walls: Bytes, x: int, y: int) -> int:
    """The ground station may stand outside the airspace."""
    return walls[y, x] if 0 <= y < walls.shape[0] and 0 <= x < walls.shape[1] else 0


@register_jitable
def _walls_between(a: Record, b: Record, walls: Bytes, margin: int, enough: int) -> int:
    """The no-fly cells on the line between two cells' middles. A corner counts only if both cells beside it do."""
    from_x, from_y, to_x, to_y = round(a.x) + margin, round(a.y) + margin, round(b.x) + margin, round(b.y) + margin
    x, y, east, north = from_x, from_y, abs(to_x - from_x), abs(to_y - from_y)
    step_x, step_y = (1 if to_x > x else -1), (1 if to_y > y else -1)
    count, ahead = 0, east - north
    while (x != to_x or y != to_y) and count < enough:
        if x != from_x or y != from_y:
            count += _wall(walls, x, y)
        if ahead == 0:
            count += _wall(walls, x, y + step_y) & _wall(walls, x + step_x, y)
        across, up = ahead >= 0, ahead <= 0
        x, y = x + across * step_x, y + up * step_y
        ahead += 2 * (up * east - across * north)
    return count


@register_jitable
def _margin_db(rules: Record, a: Record, b: Record, metres: float) -> float:
    ground, decades = a.ground | b.ground, math.log10(metres) if metres > 1 else 0.0
    near, far = rules.near_at_1m[ground] - rules.near_per_decade * decades, rules.far_at_1m[ground] - 40 * decades
    margin = near if near < far else far
    if rules.shadowing_db:
        scale = rules.patches_per_cell
        here = keyed(keyed(rules.shadow_key, math.floor(a.x * scale)), math.floor(a.y * scale))
        there = keyed(keyed(rules.shadow_key, math.floor(b.x * scale)), math.floor(b.y * scale))
        margin += rules.shadowing_db * normal(here + there)
    return margin


@register_jitable
def _measured(table: Floats, metres: float) -> float:
    low, high = 0, len(table) - 1
    if metres <= table[low, 0] or metres >= table[high, 0]:
        return table[low if metres <= table[low, 0] else high, 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table[middle, 0] <= metres else (low, middle)
    return table[low, 1] + (table[high, 1] - table[low, 1]) * (metres - table[low, 0]) / (
        table[high, 0] - table[low, 0]
    )


@register_jitable
def obstacle(rules: Record, a: Record, b: Record) -> int:
    """Why nothing at all gets from a to b in this tick, or CLEAR."""
    gap2, ground = (a.x - b.x) ** 2 + (a.y - b.y) ** 2, a.ground | b.ground
    reach2 = rules.reach2[ground]
    if a.reach_rank or b.reach_rank:
        reach2 = a.reach2 if a.reach_rank > b.reach_rank else b.reach2
    if gap2 > reach2 or gap2 > rules.faded2[ground]:
        return RANGE
    if a.side != b.side:
        return PARTITION
    return BLACKOUT if a.blacked_out or b.blacked_out else CLEAR


@register_jitable
def _strength(rules: Record, a: Record, b: Record, table: Floats, walls: Bytes) -> float:
    """The chance that a frame from a is strong enough at b. Below 0 if a wall blocks it."""
    crossed = 0
    if rules.wall_loss_db:
        blocking = rules.wall_loss_db == math.inf
        crossed = _walls_between(a, b, walls, rules.margin, 1 if blocking else walls.size)
        if crossed and blocking:
            return -1.0
    if rules.pair_stride:
        return _measured(table, float(a.number * rules.pair_stride + b.number))
    metres = rules.cell_m * math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2)
    if not rules.near_per_decade:
        return _measured(table, metres) if len(table) else 1.0
    margin = _margin_db(rules, a, b, metres) - (crossed * rules.wall_loss_db if crossed else 0.0)
    return math.exp(-math.exp(-_NEPERS_PER_DB * margin)) if rules.rayleigh else 1.0 * (margin >= 0)


@register_jitable
def _uneven(rules: Record, table: Floats) -> bool:
    """Whether `_strength` is ever less than 1."""
    return rules.wall_loss_db > 0 or rules.near_per_decade > 0 or len(table) > 0


@register_jitable
def is_usable(rules: Record, a: Record, b: Record, table: Floats, walls: Bytes) -> bool:
    if (a.x - b.x) ** 2 + (a.y - b.y) ** 2 > rules.usable2[a.ground | b.ground] or obstacle(rules, a, b) != CLEAR:
        return False
    return not _uneven(rules, table) or _strength(rules, a, b, table, walls) >= USABLE


@register_jitable
def _loss(a: Record, b: Record) -> float:
    return a.loss if a.loss_rank > b.loss_rank else b.loss


@register_jitable
def _fate(rules: Record, a: Record, b: Record, tick: int, frame: Key, strength: float, trace: Bytes) -> int:
    """What chance does to one frame on an open link."""
    key = keyed(frame, b.key)
    if strength < 1 and uniform(key, FADING) >= strength:
        return BLOCKED if strength < 0 else WEAK
    if len(trace) and trace[(int(uniform(keyed(a.key, b.key), TRACE) * len(trace)) + tick) % len(trace)]:
        return LOST
    if rules.burst_ticks:
        return LOST if in_burst(keyed(keyed(a.key, b.key), BURST), tick, _loss(a, b), rules.burst_ticks) else CLEAR
    return LOST if uniform(key, LOSS) < _loss(a, b) else CLEAR


@register_jitable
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


@register_jitable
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


@register_jitable
def _count_contact(
    rules: Record, nodes: Records, table: Floats, walls: Bytes, side: int, starts: Ints, members: Floats, found: Ints
) -> int:
    """Search outwards from the ground station for the live vehicles whose frames could be relayed to it.

    Returns how many vehicles are live.
    """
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
            if waiting[n] and _loss(nodes[n], b) < 1 and is_usable(rules, nodes[n], b, table, walls):
                queue[tail], waiting[n] = n, False
                tail += 1
    rules.in_contact = tail - 1
    return live


@register_jitable
def with_room(rows: Ints, used: int, more: int) -> Ints:
    larger = np.empty((2 * (used + more), 3), np.int32)
    for row in range(used):
        larger[row, 0], larger[row, 1], larger[row, 2] = rows[row, 0], rows[row, 1], rows[row, 2]
    return larger


@register_jitable
def _sorted_out(rules: Record, fates: Ints, used: int, origins: Ints, node_count: int) -> tuple[Ints, Ints, Ints]:
    """From rows of frame, receiver and fate to inboxes and drops."""
    starts = np.empty(node_count + 1, np.int32)
    for n in range(node_count + 1):
        starts[n] = 0
    for row in range(used):
        starts[fates[row, 1]] += fates[row, 2] == CLEAR
    for n in range(node_count):
        starts[n + 1] += starts[n]
    dropped = used - starts[node_count]
    picks, drops = np.empty(np.int64(starts[node_count]), np.int32), np.empty((dropped, 3), np.int32)
    for row in range(used - 1, -1, -1):
        frame, receiver, fate = fates[row, 0], fates[row, 1], fates[row, 2]
        if fate == CLEAR:
            starts[receiver] -= 1
            picks[starts[receiver]] = frame
        else:
            dropped -= 1
            drops[dropped, 0], drops[dropped, 1], drops[dropped, 2] = origins[frame, 0], receiver, fate
            rules.dropped[fate] += 1
    return starts, picks, drops


@njit(cache=True)
def spread(
    tick: int,
    sent: Ints,
    positions: Floats,
    settings: Records,
    nodes: Records,
    table: Floats,
    walls: Bytes,
    trace: Bytes,
) -> tuple[Ints, Ints, Ints, Ints]:
    """The origins, starts and picks of a tick's `Arrivals`, and its drops.

    `sent` is every frame's sender, in order, then every frame's addressee, then every frame's serial number.
    """
    rules, frames, hub = settings[0], len(sent) // 3, nodes[len(nodes) - 1]
    side, starts, members = binned(rules, nodes, positions)
    found, uneven = np.empty(len(nodes), np.int32), _uneven(rules, table)
    live = _count_contact(rules, nodes, table, walls, side, starts, members, found)
    if tick:
        rules.ticks_in_contact += rules.in_contact
        rules.ticks_live += live
    origins, fates = np.empty((frames, 3), np.int32), np.empty((16 * frames, 3), np.int32)
    used = number = 0
    for frame in range(frames):
        sender, addressee = sent[frame], sent[frames + frame]
        origins[frame, 0], origins[frame, 1], origins[frame, 2] = sent[2 * frames + frame], sender, tick
        number = number + 1 if frame and sender == sent[frame - 1] else 0
        a, count = nodes[sender], 1
        key = keyed(keyed(a.key, tick), number)
        if addressee == EVERYONE and a.cannot_send == CLEAR:
            count = around(rules, a, a.ground == 1 or rules.star, side, starts, members, found)
            rules.dropped[RANGE] += len(nodes) - count
        else:
            found[0] = addressee if a.cannot_send == CLEAR else EVERYONE
        if used + count > len(fates):
            fates = with_room(fates, used, count)
        uplink = CLEAR
        if rules.star and not a.ground:
            uplink = obstacle(rules, a, hub)
            if uplink == CLEAR:
                uplink = _fate(rules, a, hub, tick, key, _strength(rules, a, hub, table, walls), trace)
        for each in range(count):
            receiver, fate, source = found[each], a.cannot_send, a
            if receiver == sender and addressee == EVERYONE:
                continue
            b = nodes[receiver]
            if fate == CLEAR and rules.star and not a.ground and not b.ground:
                fate, source = uplink if uplink != CLEAR else _refusal(hub), hub
            if fate == CLEAR:
                fate = RANGE if receiver == sender else obstacle(rules, source, b)
            if fate == CLEAR:
                strength = _strength(rules, source, b, table, walls) if uneven else 1.0
                fate = _fate(rules, source, b, tick, key, strength, trace)
            if fate == RANGE and addressee == EVERYONE:
                rules.dropped[RANGE] += 1
            else:
                fates[used, 0], fates[used, 1], fates[used, 2] = frame, receiver, fate
                used += 1
    inbox_starts, picks, drops = _sorted_out(rules, fates, used, origins, len(nodes))
    return origins, inbox_starts, picks, drops


@njit(cache=True)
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


@register_jitable
def _refusal(hub: Record) -> int:
    """Why the middle of a star passes nothing on, or CLEAR."""
    return hub.cannot_hear if hub.cannot_hear != CLEAR else hub.cannot_send
