"""Feature-Q (Bergwerff's thesis, Algorithm 3): a move is valued by a weighted sum of four features of where it leads.

As printed it cannot learn, so distances are divided by the grid's diagonal and there is a constant feature. Under
`strict` rules the distance to an area goes round no-fly cells, as the open-sky one can circle behind a wall for ever.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import islice
from operator import mul

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Heading, Motion, State, after
from swarmrig.navigation.open_sky import open_sky
from swarmrig.vehicle.survey.greedy import Greedy
from swarmrig.vehicle.survey.weights import weights_for

FEATURES = ("area_distance", "no_fly_distance", "on_area", "on_no_fly", "constant")

_NO_FLY_SIGHT = 12.0
"""A no-fly cell further than this counts as this far. In the thesis's world, one is nearly always nearer."""
_SHORTLIST = 6


class FeatureQ(Greedy):
    """A vehicle that values each move by learnt weights. If those lead it in circles, it flies as greedy."""

    parameters = ("weights",)

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._weights = weights_for(briefing, "feature-q", FEATURES)
        self._diagonal = math.hypot(*briefing.mission.size)

    def steer(self, here: Observation) -> Heading | None:
        if self.quiet_ticks > 2 * self._diagonal:
            self.following = "the shortest path, as its weights led nowhere"
            return super().steer(here)
        self.following, self._chosen_among = "its own choice", None
        areas = list(islice((area for area in self.wanted_areas(here) if self._is_in_reach(here, area)), _SHORTLIST))
        self.goals = areas[:1]
        if not areas:
            return None
        values = {move: sum(map(mul, self._weights, self.features(here, move, areas))) for move in here.safe_moves}
        return max(values, key=values.__getitem__, default=None)

    def features(self, here: Observation, move: Heading, areas: Sequence[Cell]) -> tuple[float, ...]:
        state, heading = State(after(here.cell, move), move), HEADING_NUMBER[move]
        navigator, motion = self.chart.navigator, self.briefing.motion
        if self.briefing.mission.rules == "strict":
            nearest = min(navigator.distance(state, area) for area in areas)
        else:
            nearest = min(open_sky(motion, state.cell, heading, area) for area in areas)
        no_fly = navigator.airspace.no_fly
        return (
            nearest / self._diagonal,
            no_fly_distance(no_fly, motion, state.cell, heading) / self._diagonal,
            self.chart.is_open(state.cell),
            state.cell in no_fly,
            1.0,
        )

    def _is_in_reach(self, here: Observation, area: Cell) -> bool:
        if self.briefing.mission.rules == "thesis" and here.battery_ticks is None:
            return True  # it may fly through no-fly cells, and the search that it saves is the point of its features
        return self.returns.can_afford(here, area)


def no_fly_distance(no_fly: frozenset[Cell], motion: Motion, cell: Cell, heading: int) -> float:
    x, y = cell
    return next((far for far, dx, dy in _outwards(motion, heading) if (x + dx, y + dy) in no_fly), _NO_FLY_SIGHT)


@cache
def _outwards(motion: Motion, heading: int) -> list[tuple[float, int, int]]:
    span = range(-int(_NO_FLY_SIGHT), int(_NO_FLY_SIGHT) + 1)
    offsets = sorted((open_sky(motion, (0, 0), heading, (dx, dy)), dx, dy) for dx in span for dy in span)
    return [offset for offset in offsets if offset[0] < _NO_FLY_SIGHT]
