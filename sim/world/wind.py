"""The wind in a run: steady, changed by faults, and with gusts."""

import math
from collections.abc import Iterable

from swarmrig.api.faults import Fault
from swarmrig.scenario.airframes import WindTable, wind_from
from swarmrig.streams import stream

_GUST_S = 5.0
"""A new gust is drawn this often, and the wind changes evenly from one to the next."""


class Weather:
    """The wind at each moment. It is the same everywhere."""

    def __init__(self, table: WindTable, seed: int, foreseen_mps: float) -> None:
        """`foreseen_mps` is the strongest wind that the guidance leaves room for even before it blows."""
        self._keys, self._seed, self._foreseen_mps = table.model_dump(), seed, foreseen_mps
        self._gusts: dict[int, complex] = {}
        self.set_faults(())

    def set_faults(self, in_force: Iterable[Fault]) -> None:
        """For each key, the latest fault that gives it wins."""
        keys = dict(self._keys)
        for fault in in_force:
            keys |= {key: value for key in keys if (value := getattr(fault, key)) is not None}
        self.wind = wind_from(**keys)
        self._strongest_mps = max(self.wind.strongest_mps, self._foreseen_mps)

    def over(self, start_s: float, end_s: float) -> tuple[float, ...]:
        """East and north at these two times, and the strongest wind to allow for."""
        east, north, gust_mps = self.wind
        if not gust_mps:
            return east, north, east, north, self._strongest_mps
        return *self._at(start_s), *self._at(end_s), self._strongest_mps

    def _at(self, seconds: float) -> tuple[float, float]:
        east, north, gust_mps = self.wind
        number, share = divmod(seconds / _GUST_S, 1)
        gust = gust_mps * (self._gust(int(number)) * (1 - share) + self._gust(int(number) + 1) * share)
        return east + gust.real, north + gust.imag

    def _gust(self, number: int) -> complex:
        """Anywhere in the unit disc."""
        if number not in self._gusts:
            rng = stream(self._seed, "gust", number)
            size, angle = math.sqrt(rng.random()), math.tau * rng.random()
            self._gusts.pop(number - 3, None)
            self._gusts[number] = complex(round(size * math.cos(angle), 6), round(size * math.sin(angle), 6))
        return self._gusts[number]
