"""The baseline of a search: the pattern of parallel lanes that teams fly today."""

import numpy as np

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.vehicle.search.searcher import Searcher

_SHIFTS = (0.0, 0.5, 0.25, -0.25)  # of a lane's width, in each pass over the strip


class Lawnmower(Searcher):
    """Mows its own strip of the search area, and starts again when it is done. It is silent until it has a find.

    The lanes run east and west, one swath apart, and only as far as the prior does. The strips are of equal length, and
    each is begun at its more likely end.
    """

    is_silent = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        lattice, fleet = self.lattice, briefing.mission.fleet
        lanes = np.split(cells := np.flatnonzero(lattice.mass), np.flatnonzero(np.diff(lattice.rows[cells])) + 1)
        whole = np.concatenate([np.arange(lane[0], lane[-1] + 1)[:: (-1) ** n] for n, lane in enumerate(lanes)])
        flying = [vehicle.name for vehicle in fleet if not vehicle.stationary]
        strip = np.array_split(whole, len(flying))[flying.index(briefing.name)] if len(whole) >= len(flying) else whole
        mass, half = lattice.mass[strip].tolist(), len(strip) // 2
        self._strip = strip.tolist()[:: 1 if sum(mass[:half]) >= sum(mass[len(strip) - half :]) else -1]
        self._passes = 0

    def sweep(self, observation: Observation) -> None:
        if not self.pilot.left:
            shift_m = self.lattice.row_m * _SHIFTS[self._passes % len(_SHIFTS)] * (-1) ** (self._passes // len(_SHIFTS))
            places = map(self.lattice.place, self._strip[:: (-1) ** self._passes])
            self.pilot.follow([(east + shift_m / 2, north + shift_m) for east, north in places])
            self._passes += 1
