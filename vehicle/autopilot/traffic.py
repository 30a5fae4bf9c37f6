"""Keeps an aircraft clear of the others, from the tracks that they send. No I/O; times are seconds of flight.

Each aircraft claims a line on the ground, from where it is to where it is going, over a band of heights. One that its
board steers claims the heights between its own and its level, so two that are level never meet. One that a pilot or a
failsafe has may go up or down at any moment, and claims every height. Nobody flies or climbs into a claim. Where two
overlap already, or one aircraft lingers over another, the one that can be steered moves aside, or else the higher.

Places on the ground are complex numbers, east + north * 1j.
"""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from swarmrig.navigation.grid import Vector
from swarmrig.node.reports import Track

_BERTH_M, _TOO_NEAR_M = 8.0, 5.0  # to plan for, and to act on: just within the step between two pads
_LOWEST_ASIDE_M = 5.0  # below this it stays over the ground that its pilot chose
_LOOK_AHEAD_S, _OWN_LOOK_AHEAD_S = 4.0, 2.0
_CHOICE_S = 1.0
_LINGER_S, _SLOW_MPS, _TURNING_MPS = 2.0, 1.0, 4.0
_SILENT_S, _FORGET_S, _LISTEN_S = 3.0, 20.0, 2.0  # by the link's clock
_STEPS = [cmath.rect(length, turn * math.pi / 8) for length in (2, 4, 6, 9, 13, 18, 24) for turn in range(16)]


class Claim(NamedTuple):
    """The air that another aircraft is in, or may soon be in."""

    name: str
    start: complex
    end: complex
    low_m: float
    high_m: float
    track: Track | None = None
    """None if it is no longer fresh."""

    def reaches(self, low_m: float, high_m: float, gap_m: float) -> bool:
        """Whether it comes within `gap_m` of these heights."""
        return self.low_m - gap_m < high_m and low_m < self.high_m + gap_m

    def gap_m(self, start: complex, end: complex) -> float:
        """From a line on the ground."""
        a, b, c, d = start, end, self.start, self.end
        if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
            return 0.0
        return min(_off_line(a, c, d), _off_line(b, c, d), _off_line(c, a, b), _off_line(d, a, b))


class Clearance(NamedTuple):
    """How much of what an aircraft wants it may do."""

    place: complex
    may_climb: bool = True
    """Or sink."""
    blocker: str | None = None
    gives_way: bool = False
    """It has to leave where it is, and does not just stop or go round."""


class Traffic:
    """What one vehicle knows of the others."""

    def __init__(
        self,
        name: str,
        pads_m: dict[str, tuple[float, float]],
        level_gap_m: float,
        is_free: Callable[[complex, complex], bool],
        speed: float = 1.0,
    ) -> None:
        """`is_free` tells if a line keeps to the airspace. `speed` is the flight's seconds in one of the link's."""
        self._name, self._level_gap_m, self._is_free, self._speed = name, level_gap_m, is_free, speed
        self._order = {other: number for number, other in enumerate(pads_m)}
        self._pads = {other: complex(*pad) for other, pad in pads_m.items() if other != name}
        self._tracks: dict[str, tuple[float, Track]] = {}
        self._listening_since = math.inf
        self._near_since: dict[str, float] = {}
        self._detour: complex | None = None
        self._chosen_at = -math.inf

    def hear(self, name: str, track: Track, at: float) -> None:
        self._tracks[name] = at, track

    def listen(self, now: float) -> None:
        """The link is up, so a vehicle that stays unheard from now on is not there."""
        self._listening_since = min(self._listening_since, now)

    def positions_m(self, now: float) -> list[Vector]:
        """Of the others that are aloft and have been heard of late."""
        fresh = (track for at, track in self._tracks.values() if now - at <= _SILENT_S * self._speed)
        return [track.position_m for track in fresh if track.control != "parked"]

    def clear(self, position_m: Vector, velocity_mps: Vector, wanted_m: Vector, now: float) -> Clearance:
        here, wanted, height_m = complex(*position_m[:2]), complex(*wanted_m[:2]), position_m[2]
        velocity, (low_m, high_m) = complex(*velocity_mps[:2]), sorted((height_m, wanted_m[2]))
        claims = [claim for claim in self._claims(now) if claim.gap_m(here, wanted) < 4 * _BERTH_M]
        in_band = [claim for claim in claims if claim.reaches(low_m, high_m, self._level_gap_m)]
        in_column = [claim.name for claim in in_band if claim.gap_m(here, here) < _TOO_NEAR_M and self._is_known(claim)]
        obstacle = next(iter(in_column), None) or self._unheard_between(low_m, high_m, now)
        lingering = self._lingering(claims, here, velocity, wanted, now)
        threats = [claim for claim in claims if claim.name in in_column or claim in lingering]
        threats = [claim for claim in threats if self._must_give_way(claim, height_m)]
        if threats and height_m >= _LOWEST_ASIDE_M:
            place = self._aside(here, wanted, in_band, [*in_band, *_slow(claims)], now)
            return Clearance(place, not obstacle, threats[0].name, gives_way=True)
        ahead = here + velocity * _OWN_LOOK_AHEAD_S
        blockers = [claim for claim in in_band if not _keeps_off(claim, here, wanted)]
        if abs(velocity) > _TURNING_MPS and abs(ahead - here) < abs(wanted - here):
            blockers += [claim for claim in in_band if not _keeps_off(claim, here, ahead, _TOO_NEAR_M)]
        if not blockers:
            self._detour = None
            return Clearance(wanted, not obstacle, obstacle)
        return Clearance(self._round(here, velocity, wanted, in_band, now), not obstacle, blockers[0].name)

    def is_open(self, start: complex, end: complex, height_m: float, now: float) -> bool:
        """Whether level flight along a line keeps clear of everyone."""
        claims = (claim for claim in self._claims(now) if claim.reaches(height_m, height_m, self._level_gap_m))
        return all(_keeps_off(claim, start, end) for claim in claims)

    def _claims(self, now: float) -> Iterator[Claim]:
        for name, pad in self._pads.items():
            if name not in self._tracks:
                yield Claim(name, pad, pad, -math.inf, math.inf)
                continue
            at, track = self._tracks[name]
            control, (east, north, up), velocity_mps, goal_m = track
            place, fresh = complex(east, north), track if now - at <= _SILENT_S * self._speed else None
            if control == "steered":
                yield Claim(name, place, complex(*goal_m[:2]), min(up, goal_m[2]), max(up, goal_m[2]), fresh)
            elif control == "parked" and fresh:
                yield Claim(name, place, place, -math.inf, -math.inf, fresh)
            else:
                reach = complex(*velocity_mps[:2]) * (_LOOK_AHEAD_S + min(now - at, _SILENT_S))
                yield Claim(name, place, place + reach, -math.inf, math.inf, fresh)

    def _is_known(self, claim: Claim) -> bool:
        """One that was never heard may be at its pad, but it is not where this aircraft already is."""
        return claim.name in self._tracks

    def _unheard_between(self, low_m: float, high_m: float, now: float) -> str | None:
        """One that may be flying across these heights, and whose place is not known."""
        for name in self._pads:
            if name not in self._tracks:
                if now - self._listening_since < _LISTEN_S * self._speed:
                    return name
                continue
            at, track = self._tracks[name]
            is_between = low_m - self._level_gap_m < track.goal_m[2] < high_m + self._level_gap_m
            if track.control == "steered" and is_between and _SILENT_S < (now - at) / self._speed < _FORGET_S:
                return name
        return None

    def _lingering(
        self, claims: Sequence[Claim], here: complex, velocity: complex, wanted: complex, now: float
    ) -> list[Claim]:
        """Those that it has been hovering above or below, or would be if it went back to where it wants to hold."""
        near = [claim for claim in _slow(claims) if abs(claim.start - wanted) < _TOO_NEAR_M]
        since = self._near_since
        self._near_since = {
            claim.name: since.get(claim.name, now)
            for claim in near
            if claim.name in since or (abs(claim.start - here) < _TOO_NEAR_M and abs(velocity) < _SLOW_MPS)
        }
        return [claim for claim in near if now - self._near_since.get(claim.name, now) >= _LINGER_S]

    def _must_give_way(self, claim: Claim, height_m: float) -> bool:
        if not claim.track:
            return claim.high_m == math.inf  # nothing says that it has left
        if claim.track.control != "steered":
            return True
        above_m = height_m - claim.track.position_m[2]
        return above_m > 0 if abs(above_m) > 1 else self._order[self._name] > self._order[claim.name]

    def _aside(
        self, here: complex, wanted: complex, solid: Sequence[Claim], shunned: Sequence[Claim], now: float
    ) -> complex:
        """The nearest place that is clear of everyone, or failing that the clearest."""

        def cost(place: complex) -> float:
            short_m = max(_BERTH_M - min(claim.gap_m(place, place) for claim in shunned), 0)
            return 100 * short_m + abs(place - here) + abs(place - wanted) / 2 - 4 * (place == self._detour)

        return self._choose(here, solid, cost, now)

    def _round(self, here: complex, velocity: complex, wanted: complex, solid: Sequence[Claim], now: float) -> complex:
        """A place from which the way is clear, or else as near as it may go. It slows down before it turns."""

        def cost(place: complex) -> float:
            is_way_on = all(_keeps_off(claim, place, wanted) for claim in solid) and self._is_free(place, wanted)
            left_m = abs(wanted - place)
            return (abs(place - here) + left_m if is_way_on else 1000 + left_m) - 2 * (place == self._detour)

        if abs(velocity) > _TURNING_MPS and self._detour is None:
            stops = (here + velocity * _OWN_LOOK_AHEAD_S * tenths / 10 for tenths in range(10, 0, -1))
            return next((stop for stop in stops if self._may_fly(here, stop, solid)), here)
        return self._choose(here, solid, cost, now)

    def _choose(self, here: complex, solid: Sequence[Claim], cost: Callable[[complex], float], now: float) -> complex:
        """The search is costly, so its answer stands for a while. It is tried again first, to keep the target still."""
        last = [] if self._detour is None else [self._detour]
        if last and now - self._chosen_at < _CHOICE_S and self._may_fly(here, last[0], solid):
            return last[0]
        places = sorted([*last, here, *(here + step for step in _STEPS)], key=cost)
        self._detour = next(place for place in places if place == here or self._may_fly(here, place, solid))
        self._chosen_at = now
        return self._detour

    def _may_fly(self, start: complex, end: complex, solid: Sequence[Claim]) -> bool:
        return all(_keeps_off(claim, start, end) for claim in solid) and self._is_free(start, end)


def _slow(claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.track and math.hypot(*claim.track.velocity_mps[:2]) < _SLOW_MPS]


def _keeps_off(claim: Claim, start: complex, end: complex, berth_m: float = _BERTH_M) -> bool:
    """From within the berth, a line may lead anywhere but nearer."""
    return claim.gap_m(start, end) >= min(berth_m, claim.gap_m(start, start)) - 0.5


def _off_line(point: complex, start: complex, end: complex) -> float:
    along = ((point - start) / (end - start)).real if abs(end - start) > 1e-6 else 0
    return abs(point - start - min(max(along, 0), 1) * (end - start))


def _side(start: complex, end: complex, point: complex) -> float:
    return ((point - start) * (end - start).conjugate()).imag
