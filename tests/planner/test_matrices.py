import math
from itertools import pairwise, permutations

import numpy as np
import pytest

from swarmrig import BadInput
from swarmrig.groundstation.planner import macs, plan_matrix


def scattered(count, seed=1):
    points = np.random.default_rng(seed).random((count, 2))
    return np.linalg.norm(points[:, None] - points, axis=2)


def length(matrix, route):
    return sum(matrix[a, b] for a, b in pairwise(route))


@pytest.mark.parametrize("objective", ["distance", "makespan"])
@pytest.mark.parametrize("closed", [True, False])
def test_an_asymmetric_matrix_with_two_depots_is_solved_exactly(closed, objective):
    matrix = np.random.default_rng(2).random((8, 8))
    np.fill_diagonal(matrix, 0)
    combine = sum if objective == "distance" else max
    best = min(
        combine([length(matrix, [3, *order[:cut], *[3] * closed]), length(matrix, [5, *order[cut:], *[5] * closed])])
        for order in permutations([0, 1, 2, 4, 6, 7])
        for cut in range(7)
    )
    made = plan_matrix(matrix, [3, 5], return_home=closed, objective=objective, iterations=50)
    assert getattr(made, objective) == pytest.approx(best)
    assert [route[0] for route in made.routes] == [3, 5]
    assert made.lengths == pytest.approx([length(matrix, route) for route in made.routes])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_points_on_a_circle_are_toured_in_order_at_any_scale(scale):
    points = np.exp(2j * np.pi * np.random.default_rng(1).permutation(60) / 60)
    made = plan_matrix(scale * abs(points[:, None] - points), iterations=20)
    assert made.distance / scale == pytest.approx(120 * math.sin(math.pi / 60))


def test_limits_hold_and_the_places_that_do_not_fit_are_listed():
    made = plan_matrix(scattered(40), [0, 0, 7], limits=[1.0, 1.5, 0.0], iterations=30)
    assert made.lengths[0] <= 1.0 < made.lengths[1] <= 1.5
    assert made.routes[2] == [7]
    assert sorted({*made.left, *(place for route in made.routes for place in route)}) == list(range(40))


def test_a_leg_with_no_way_is_never_used():
    matrix = scattered(12)
    matrix[:, 4] = matrix[0, 1:6] = math.inf
    made = plan_matrix(matrix, iterations=20)
    assert made.left == [4]
    assert made.distance < math.inf


def test_the_smallest_matrices():
    assert plan_matrix([[0]]).routes == [[0]]
    assert plan_matrix([[0, 2], [3, 0]], iterations=1).lengths == [5]
    assert plan_matrix(np.zeros((5, 5)), iterations=1).left == []


@pytest.mark.parametrize("without", ["WALKS", "DEPOSIT"])
def test_tours_are_longer_without_the_ants_or_their_pheromone(monkeypatch, without):
    def total():
        return sum(plan_matrix(scattered(400, seed), iterations=25).distance for seed in range(2))

    whole = total()
    monkeypatch.setattr(macs, without, 0)
    assert total() > 1.005 * whole


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"distances": [[0, 1]]}, "square"),
        ({"distances": [[0, 1], [1]]}, "square"),
        ({"distances": [[0, math.nan], [1, 0]]}, r"distances\[0\]\[1\] is nan"),
        ({"distances": [[0, 1], [-1, 0]]}, r"distances\[1\]\[0\]"),
        ({"starts": [2]}, "from 0 to 1"),
        ({"starts": []}, "from 0 to 1"),
        ({"starts": 2}, "give a list"),
        ({"limits": [1, 2]}, "each of the 1 vehicles"),
        ({"objective": "makespam"}, "did you mean makespan"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(BadInput, match=words):
        plan_matrix(**{"distances": [[0, 1], [1, 0]]} | arguments)
