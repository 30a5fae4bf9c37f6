import csv
import random

import numpy as np
import pytest

from swarmrig import HEADINGS, State
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.compiled import accelerate
from swarmrig.navigation.navigator import Navigator
from swarmrig.navigation.open_sky import open_sky, open_sky_legs


def test_the_table_gives_all_of_figure_3_2(shared):
    with (shared / "papers" / "figure-3.2.csv").open() as file:
        figure = [[float(entry) for entry in row] for row in csv.reader(file)]
    ours = [[open_sky("fixed-wing", (0, 0), 0, (x, y)) for x in range(-7, 8)] for y in range(7, -8, -1)]
    assert [[round(length, 1 if length < 9.95 else 0) for length in row] for row in ours] == figure


@pytest.mark.parametrize("arrive", [None, 0, 3, 6])
@pytest.mark.parametrize("motion", ["fixed-wing", "rotor"])
def test_the_far_field_agrees_with_a_search(motion, arrive):
    accelerate()
    navigator, rng = Navigator(Airspace((1, 1), 45, "strict", frozenset()), motion), random.Random(1)
    for _ in range(3000):
        cell, heading = (rng.randint(-38, 38), rng.randint(-38, 38)), rng.randrange(8)
        searched = navigator.distance(
            State(cell, HEADINGS[heading]), (0, 0), None if arrive is None else HEADINGS[arrive]
        )
        assert open_sky(motion, cell, heading, (0, 0), arrive) == searched
        if arrive is not None and cell[0] % 8 == 0:
            assert open_sky_legs(motion, -np.array([cell]))[0, heading, arrive] == searched
