"""A search's sensor: a round footprint, a chance of a miss in each pass, and a second look that is sure."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from swarmrig.navigation.grid import Cell
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import distance_to_leg
from swarmrig.streams import stream


@dataclass(eq=False)
class Hidden:
    """A target, or something that looks like one."""

    place: Place
    is_target: bool
    seed: int
    passes: int = 0
    is_spotted: bool = False
    is_settled: bool = False
    """Some vehicle has confirmed it or cleared it."""

    def draws(self) -> Random:
        """Keyed by the pass and not by who flies it, so two strategies meet the same luck on one seed."""
        self.passes += 1
        return stream(self.seed, "pass", self.passes)


class Sensor:
    """Every vehicle's sensor. A pass lasts from when a thing enters a footprint until it leaves, however many ticks."""

    def __init__(self, hidden: Sequence[Hidden], radius_m: float, look_m: float, miss: float, can_err: bool) -> None:
        """Unless it `can_err`, whatever it spots is a target, and needs no second look from within `look_m`."""
        self._radius_m, self._look_m, self._miss, self._can_err = radius_m, look_m, miss, can_err
        self._bucket_m = 8 * radius_m
        self._buckets = defaultdict[tuple[int, ...], list[Hidden]](list)
        """All that can be seen from somewhere in each."""
        for each in hidden:
            corners = (self._bucket(each.place[0] + side, each.place[1] + side) for side in (-radius_m, radius_m))
            for key in _between(*corners):
                self._buckets[key].append(each)
        self._passing: dict[str, dict[Hidden, str | None]] = {}

    def forget(self, vehicle: str) -> None:
        self._passing.pop(vehicle, None)

    def sweep(self, vehicle: str, start: Place, end: Place) -> Iterator[tuple[Hidden, str]]:
        """What a vehicle learns on this leg, each with its verdict."""
        before, passing = self._passing.get(vehicle, {}), {}
        for each in self._near(start, end):
            if (metres := distance_to_leg(each.place, start, end)) > self._radius_m:
                continue
            verdict = said = before.get(each)
            if each.is_spotted and self._can_err and metres <= self._look_m:
                verdict = "confirmed" if each.is_target else "cleared"
            elif each not in before and each.draws().random() >= self._miss:
                verdict, each.is_spotted = "possible" if self._can_err else "confirmed", True
            if verdict and verdict != said:
                yield each, verdict
            if math.dist(each.place, end) <= self._radius_m:
                passing[each] = verdict
        self._passing[vehicle] = passing

    def _near(self, start: Place, end: Place) -> Sequence[Hidden]:
        first, last = self._bucket(*start), self._bucket(*end)
        if first == last:
            return self._buckets.get(first, ())
        return list(dict.fromkeys(each for key in _between(first, last) for each in self._buckets.get(key, ())))

    def _bucket(self, east_m: float, north_m: float) -> Cell:
        return int(east_m // self._bucket_m), int(north_m // self._bucket_m)


def _between(first: Cell, last: Cell) -> Iterator[tuple[int, ...]]:
    """The buckets of the rectangle that has these two at its corners."""
    return product(*(range(min(pair), max(pair) + 1) for pair in zip(first, last, strict=True)))
