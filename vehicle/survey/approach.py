"""The heading on which a fixed-wing should cross its goal, given where it will fly next."""

import math
from collections.abc import Sequence

from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, Cell, Heading, Pose, State
from swarmrig.navigation.navigator import Navigator
from swarmrig.navigation.open_sky import open_sky

_DEAD_END = 1e6  # finite, so that it can be weighted


def onward_legs(navigator: Navigator, goal: Cell, area: Cell) -> list[float]:
    """The flight from the goal on to another area, for each heading at the goal."""
    return [min(navigator.distance(State(goal, heading), area), _DEAD_END) for heading in HEADINGS]


def best_approach(navigator: Navigator, here: Pose, goal: Cell, later: Sequence[float]) -> Heading | None:
    """The heading with the least sum of the flight to the goal and its own `later` cost. None where any will do."""
    if navigator.motion == "rotor" or min(later) == max(later):
        return None
    heading, shortest = HEADING_NUMBER[here.heading], navigator.distance(here, goal)
    bounds = (max(shortest, open_sky("fixed-wing", here.cell, heading, goal, arrive)) for arrive in range(8))
    best, least = None, math.inf
    # Each heading costs a search, so they are tried by their lower bounds until none can be better.
    for bound, arrive in sorted((bound + later[arrive], arrive) for arrive, bound in enumerate(bounds)):
        if bound >= least:
            break
        if (total := navigator.distance(here, goal, HEADINGS[arrive]) + later[arrive]) < least:
            best, least = HEADINGS[arrive], total
    return best
