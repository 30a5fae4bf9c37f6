"""Who is present, and who leads.

Every vehicle passes on the latest news that it has of each teammate. A teammate is present while that news keeps
getting newer, over however many hops. The leader is the best ranked of those present. So vehicles that agree on who is
present agree on the leader, and two groups that meet have one leader as soon as the news has crossed.

A link that works one way only would break that, so each vehicle checks its own. One that hears nobody stops giving news
of itself, and the others drop it. One that is not mentioned in what it hears leaves itself out.
"""

from collections.abc import Iterable, Sequence
from math import inf

from swarmrig.api.mission import Vehicle
from swarmrig.messaging.messages import Sighting
from swarmrig.navigation.grid import Cell

_MOST_PATIENCE = 3  # times the silence that the scenario allows


class Roster:
    """One vehicle's list of the teammates that are present."""

    def __init__(self, own: int, fleet: Sequence[Vehicle], silence_ticks: int, round_trip: int, born: int) -> None:
        self.own = own
        # Every battery runs down by one a tick, so the briefing's figures rank them for the whole flight.
        self._ranking = sorted(range(len(fleet)), key=lambda number: -(fleet[number].endurance_ticks or inf))
        self._silence = self._patience = silence_ticks
        self._round_trip, self._born = round_trip, born
        self._heard = [-1] * len(fleet)
        self.news_ticks: dict[int, int] = {}
        self.cells: dict[int, Cell] = {}
        """Where each vehicle that was ever heard of stood at the end of its tick in `news_ticks`."""
        self._renewed_at: dict[int, int] = {}
        self._dropped_at: dict[int, float] = {}
        self._contact_at = born + round_trip
        self._ticks_unmentioned = 0
        self.members: list[int] = []
        """Those present, the leader first. It is never empty after `update`."""
        self.hears_nobody = False

    def hear(self, tick: int, sightings: Iterable[Sighting]) -> None:
        self._contact_at = tick
        heard = self._heard
        for sighting in sightings:
            number, news_tick = sighting[0], sighting[1]
            if number >= len(heard) or not heard[number] < news_tick <= tick:
                continue
            heard[number] = news_tick
            if number == self.own:
                self._ticks_unmentioned = 0
                continue
            if number not in self._renewed_at and tick - self._dropped_at.get(number, -inf) <= self._silence:
                self._grow_patience()
            self.news_ticks[number], self.cells[number], self._renewed_at[number] = news_tick, sighting.cell, tick

    def update(self, tick: int, cell: Cell) -> None:
        """Call it once a tick, after the inbox."""
        self.cells[self.own], self.news_ticks[self.own] = cell, tick - 1
        for number in [number for number, at in self._renewed_at.items() if tick - at > self._patience]:
            del self._renewed_at[number]
            self._dropped_at[number] = tick
        self.hears_nobody = tick - self._contact_at > self._patience
        self._ticks_unmentioned = self._ticks_unmentioned + 1 if self._renewed_at else 0
        is_heard = self._ticks_unmentioned <= self._patience + self._round_trip
        self.members = [n for n in self._ranking if n in self._renewed_at or (n == self.own and is_heard)]

    def leader(self, tick: int) -> int | None:
        """None while a vehicle that has just started still listens for a better one."""
        first = self.members[0]
        has_listened = len(self.members) == len(self._ranking) or tick - self._born >= self._silence + self._round_trip
        return first if has_listened or (first != self.own and first == self._ranking[0]) else None

    def _grow_patience(self) -> None:
        """A teammate was given up too soon, so the radio is worse than was allowed for. One lapse counts once."""
        self._patience = min(self._patience + self._silence // 2, _MOST_PATIENCE * self._silence)
        self._dropped_at.clear()
