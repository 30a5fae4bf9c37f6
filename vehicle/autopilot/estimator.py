"""Notices a position estimate that has moved while the aircraft has not.

An autopilot raises its alarm for a GPS glitch at once, but some ten seconds later it gives in, adopts the wrong
position and calls itself healthy. Its velocity stays right throughout. So the position is set beside the sum of the
velocities, and is doubted until the two agree again.
"""

import math
from collections import deque

from swarmrig.navigation.earth import EarthGrid, LatLon

_JUMP_M, _AGREEMENT_M = 6.0, 4.0
_LAG_S = 0.8  # on the move, a real estimator's position and velocity disagree by up to this much flight
_WINDOW_S = 10.0  # an estimator follows a small glitch within this, and its velocity's errors add up to little
_LONGEST_GAP_S = 3.0  # across a longer one the velocities say too little


class EstimatorWatch:
    """Dead reckoning beside one flight's position estimate."""

    def __init__(self) -> None:
        self.has_jumped = False
        self._earth: EarthGrid | None = None
        self._last: tuple[float, complex, complex] | None = None
        self._slip = 0j
        """All that the estimate has moved beyond what its velocity explains, as east + north * 1j."""
        self._pace_mps = 0.0
        """Its speed, which is forgotten by 1 m/s in each second."""
        self._slips: deque[tuple[float, complex]] = deque()

    def note(self, time_s: float, place: LatLon, velocity_mps: tuple[float, float], is_alarmed: bool) -> None:
        """`time_s` is the autopilot's own."""
        self._earth = self._earth or EarthGrid(place)
        position, velocity = complex(*self._earth.to_cells(place)), complex(*velocity_mps)
        before_s, was_at, was_going = self._last or (-math.inf, 0j, 0j)
        self._last = time_s, position, velocity
        self._pace_mps = max(abs(velocity), self._pace_mps - abs(time_s - before_s))
        if 0 < time_s - before_s <= _LONGEST_GAP_S:
            self._slip += position - was_at - (velocity + was_going) / 2 * (time_s - before_s)
        if not self._slips or not (is_alarmed or self.has_jumped):  # else keep what was last believed
            self._slips.append((time_s, self._slip))
        gap_m = abs(self._slip - self._slips[0][1])
        if self.has_jumped and gap_m <= _AGREEMENT_M and not is_alarmed:
            self._slips.clear()
        self.has_jumped = gap_m > (_AGREEMENT_M if self.has_jumped else _JUMP_M + _LAG_S * self._pace_mps)
        while len(self._slips) > 1 and self._slips[-1][0] - self._slips[0][0] > _WINDOW_S:
            self._slips.popleft()
