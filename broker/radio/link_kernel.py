"""The compiled model of one link: what stands in its way, how strong it is, and what chance does to a frame on it.

`site` is a `Site` as a plain tuple, or None. With None, Numba compiles none of the branches that need one. The callers'
caches do not notice a change here or in `propagation`: delete `__pycache__` after one.
"""

import math
from typing import Any

from swarmrig.api.frame import LEVELS_PER_DB, TOP_LEVEL
from swarmrig.broker.radio.draws import BURST, FADING, LOSS, TRACE, Key, in_burst, keyed, normal, uniform
from swarmrig.broker.radio.records import CLEAR, Floats, Record, Records, Site, borrowing, inlined
from swarmrig.broker.radio.traffic import REASON
from swarmrig.navigation import propagation
from swarmrig.navigation.propagation import (
    BLOCKED_DB,
    antenna,
    diffraction_db,
    ground_m,
    open_loss_db,
    samples,
    walls_between,
)

_FORMULAS: list[Any] = [antenna, diffraction_db, ground_m, open_loss_db, samples, walls_between]
for _formula in (*_FORMULAS, propagation.horizons, propagation.bullington_db, propagation.is_wall):
    borrowing(_formula)

TABLE, LOSS_TRACE, WALLS, HEIGHTS, CACHE, ANTENNAS, JAMMERS = range(len(Site._fields))
RANGE, LOST, PARTITION, BLACKOUT, WEAK, BLOCKED, JAMMED = map(
    REASON.__getitem__, ("range", "loss", "partition", "blackout", "weak_signal", "blocked", "jammed")
)
USABLE = 0.5
"""A link counts as a path if at least this share of frames is strong enough."""
NEPERS_PER_DB = math.log(10) / 10
_USABLE_FADING_DB = -10 * math.log10(-math.log(USABLE))


@inlined
def _gap2(a: Record, b: Record) -> float:
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z)


@inlined
def obstacle(rules: Record, a: Record, b: Record) -> int:
    """Why nothing at all gets from a to b in this tick, or CLEAR."""
    gap2, ground = _gap2(a, b), a.ground | b.ground
    reach2 = rules.reach2[ground]
    if a.reach_rank or b.reach_rank:
        reach2 = a.reach2 if a.reach_rank > b.reach_rank else b.reach2
    if gap2 > reach2 or gap2 > rules.faded2[ground]:
        return RANGE
    if a.side != b.side:
        return PARTITION
    return BLACKOUT if a.blacked_out or b.blacked_out else CLEAR


@borrowing
def open_margin_db(rules: Record, a: Record, b: Record, antennas: Records, headroom_db: float) -> float:
    """a's mean signal above b's sensitivity, shadow included. -inf if it is short by more than the headroom without."""
    here, there = antennas[a.number], antennas[b.number]
    metres, gain_db = rules.cell_m * math.sqrt(_gap2(a, b)), here.height_gain_db + there.height_gain_db
    margin = here.tx_dbm - there.sensitivity_dbm + (a.ground | b.ground) * rules.ground_gain_db
    margin -= open_loss_db(rules, metres, here.grounded * there.grounded, gain_db)
    if margin < -headroom_db:
        return -math.inf
    return margin + rules.shadowing_db * normal(here.patch + there.patch) if rules.shadowing_db else margin


@borrowing
def obstruction_db(rules: Record, a: Record, b: Record, site: Any) -> float:
    """What walls, buildings and hills take. BLOCKED_DB or more if they block the link."""
    loss_db = 0.0
    if rules.line_of_sight or rules.wall_loss_db:
        shift, enough = rules.margin, 1 if rules.line_of_sight else site[WALLS].size
        crossed = walls_between(
            site[WALLS], round(a.x) + shift, round(a.y) + shift, round(b.x) + shift, round(b.y) + shift, enough
        )
        loss_db = crossed * (BLOCKED_DB if rules.line_of_sight else rules.wall_loss_db)
    if not rules.step_m or loss_db >= BLOCKED_DB:
        return loss_db
    here, there = site[ANTENNAS][a.number], site[ANTENNAS][b.number]
    if here.spot > there.spot:  # so that the last bit does not depend on which way was asked for first
        here, there = there, here
    key = here.spot + there.spot
    cached = site[CACHE][int(uniform(key, 0) * len(site[CACHE]))]
    if cached.key != key:
        from_a = here.spot_east_m, here.spot_north_m, here.spot_height_m
        to_b = there.spot_east_m, there.spot_north_m, there.spot_height_m
        count = int(samples(rules, math.hypot(to_b[0] - from_a[0], to_b[1] - from_a[1])))
        cached.key, cached.loss_db = key, diffraction_db(rules, rules, site[HEIGHTS], site[WALLS], from_a, to_b, count)
    return loss_db + cached.loss_db


@borrowing
def tabled(rules: Record, a: Record, b: Record, table: Floats) -> float:
    """The chance that a delivery table or a link model gives this link."""
    if not len(table):
        return 1.0
    at = float(a.number * rules.pair_stride + b.number) if rules.pair_stride else rules.cell_m * math.sqrt(_gap2(a, b))
    low, high = 0, len(table) - 1
    if at <= table[low, 0] or at >= table[high, 0]:
        return table[low if at <= table[low, 0] else high, 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table[middle, 0] <= at else (low, middle)
    return table[low, 1] + (table[high, 1] - table[low, 1]) * (at - table[low, 0]) / (table[high, 0] - table[low, 0])


@borrowing
def _strength(rules: Record, a: Record, b: Record, site: Any) -> tuple[int, float]:
    """Why an open link carries nothing, or CLEAR; and its margin in dB, or its chance where there is no power."""
    if not rules.has_power:
        return (BLOCKED if obstruction_db(rules, a, b, site) >= BLOCKED_DB else CLEAR), tabled(rules, a, b, site[TABLE])
    margin = open_margin_db(rules, a, b, site[ANTENNAS], rules.headroom_db)
    if margin == -math.inf:
        return RANGE, margin
    loss_db = obstruction_db(rules, a, b, site)
    return (BLOCKED if loss_db >= BLOCKED_DB else CLEAR), margin - loss_db


@borrowing
def is_usable(rules: Record, a: Record, b: Record, site: Any) -> bool:
    if _loss(a, b) >= 1 or _gap2(a, b) > rules.usable2[a.ground | b.ground] or obstacle(rules, a, b) != CLEAR:
        return False
    if site is None:
        return True
    reason, strength = _strength(rules, a, b, site)
    least = site[ANTENNAS][b.number].jam_db + rules.rayleigh * _USABLE_FADING_DB if rules.has_power else USABLE
    return reason == CLEAR and strength >= least


@inlined
def _loss(a: Record, b: Record) -> float:
    return a.loss if a.loss_rank > b.loss_rank else b.loss


@inlined
def fade(key: Key) -> float:
    """Rayleigh fading, as a factor of the power."""
    return -math.log(uniform(key, FADING) + 1e-300)


@inlined
def delivered_at(signal_dbm: float) -> int:
    """The fate of a frame that arrives with this power."""
    return CLEAR - min(max(math.floor(signal_dbm * LEVELS_PER_DB + 0.5) + TOP_LEVEL // 2, 0), TOP_LEVEL)


@inlined
def is_lost(rules: Record, a: Record, b: Record, tick: int, key: Key, site: Any) -> bool:
    """Whether a frame that was strong enough falls to `loss`, a burst or the trace."""
    if site is not None:
        trace = site[LOSS_TRACE]
        if len(trace) and trace[(int(uniform(keyed(a.key, b.key), TRACE) * len(trace)) + tick) % len(trace)]:
            return True
    if rules.burst_ticks:
        return in_burst(keyed(keyed(a.key, b.key), BURST), tick, _loss(a, b), rules.burst_ticks)
    return _loss(a, b) > 0 and uniform(key, LOSS) < _loss(a, b)


@borrowing
def fate(rules: Record, a: Record, b: Record, tick: int, frame: Key, site: Any) -> int:
    """What becomes of one frame from a at b while nobody else sends: a reason for a drop, or CLEAR or less."""
    outcome = obstacle(rules, a, b)
    if outcome != CLEAR:
        return outcome
    key = keyed(frame, b.key)
    if site is not None:
        outcome, strength = _strength(rules, a, b, site)
        if outcome != CLEAR:
            return outcome
        if rules.has_power:
            there = site[ANTENNAS][b.number]
            margin = strength + math.log(fade(key)) / NEPERS_PER_DB if rules.rayleigh else strength
            if margin < there.jam_db:
                return WEAK if margin < 0 else JAMMED
            outcome = delivered_at(there.sensitivity_dbm + margin)
        elif uniform(key, FADING) >= strength:
            return WEAK
    return LOST if is_lost(rules, a, b, tick, key, site) else outcome


@borrowing
def _mount(rules: Record, node: Record, up_m: float, site: Any) -> None:
    own, spot_m = site[ANTENNAS][node.number], rules.cell_m / rules.spots_per_cell
    if not node.on_grid:
        up_m -= ground_m(rules, site[HEIGHTS], node.x * rules.cell_m, node.y * rules.cell_m)
    own.height_m, own.grounded, own.height_gain_db = antenna(rules, up_m, node.ground == 1)
    scale = rules.patches_per_cell
    own.patch = keyed(keyed(rules.shadow_key, math.floor(node.x * scale)), math.floor(node.y * scale))
    east, north = math.floor(node.x * rules.spots_per_cell + 0.5), math.floor(node.y * rules.spots_per_cell + 0.5)
    halves = math.floor(2 * own.height_m + 0.5)
    own.spot_east_m, own.spot_north_m, own.spot_height_m = east * spot_m, north * spot_m, halves / 2
    own.spot = keyed(keyed(keyed(rules.shadow_key, halves), east), north)


@borrowing
def mount_antennas(rules: Record, nodes: Records, positions: Floats, site: Any) -> None:
    """Work out once for each node what all of its links need, and the noise that the jammers make there."""
    if site is None:
        return
    antennas, jammers = site[ANTENNAS], site[JAMMERS]
    for j in range(len(jammers)):
        _mount(rules, jammers[j], antennas[jammers[j].number].height_m, site)
    for n in range(len(nodes)):
        _mount(rules, nodes[n], positions[n, 2], site)
        jamming = 0.0
        for j in range(len(jammers)):
            margin = open_margin_db(rules, jammers[j], nodes[n], antennas, math.inf)
            jamming += math.exp(NEPERS_PER_DB * (margin - obstruction_db(rules, jammers[j], nodes[n], site)))
        antennas[n].jam_db = math.log(1 + jamming / rules.noise) / NEPERS_PER_DB
