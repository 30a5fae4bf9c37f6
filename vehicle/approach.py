"""The heading on which a fixed-wing should cross its goal, given where it may fly next."""

import math
from collections.abc import Sequence

from swarmrig.core.grid import HEADING_NUMBER, HEADINGS, Cell, Heading, Pose
from swarmrig.core.navigator import Navigator
from swarmrig.core.open_sky import open_sky


def best_approach(navigator: Navigator, here: Pose, goal: Cell, onward: Sequence[tuple[float, Cell]]) -> Heading | None:
    """The least of the leg's length plus each onward leg's, by its weight. None where any heading will do."""
    if navigator.motion == "rotor" or not onward:
        return None
    heading, options = HEADING_NUMBER[here.heading], []
    for arrive in range(8):
        later = sum(weight * open_sky("fixed-wing", goal, arrive, area) for weight, area in onward)
        options.append((open_sky("fixed-wing", here.cell, heading, goal, arrive) + later, later, arrive))
    best, least = None, math.inf
    # Each heading costs a search, so they are tried by their open-sky bound until none can be better.
    for bound, later, arrive in sorted(options):
        if bound >= least:
            break
        if (total := navigator.distance(here, goal, HEADINGS[arrive]) + later) < least:
            best, least = HEADINGS[arrive], total
    return best
