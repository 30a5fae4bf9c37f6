import csv
import math
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from swarmrig import HEADINGS, STEPS, Navigator, State
from swarmrig.navigation import compiled, search
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.distance_fields import ENGINE
from swarmrig.navigation.reach import holds, reached_from
from swarmrig.scenario.movingai import read_map

MAPS = ["Berlin_1_256", "Paris_1_256", "maze-128-128-2", "random-32-32-10", "random-64-64-20", "warehouse-10-20-10-2-1"]


@pytest.fixture(autouse=True)
def engine(monkeypatch):
    monkeypatch.setattr(ENGINE, "spread", compiled.spread)
    monkeypatch.setattr(ENGINE, "cache_bytes", 8 << 20)
    monkeypatch.setattr(ENGINE, "is_slow", False)


def test_open_sky_gives_the_thesis_figure_3_2(shared):
    navigator = Navigator(Airspace((15, 15), 8, "strict", frozenset()), "fixed-wing")
    rows = list(csv.reader((shared / "papers" / "figure-3.2.csv").read_text().splitlines()))
    printed = {(x, 14 - y): float(text) for y, row in enumerate(rows) for x, text in enumerate(row)}
    found = {cell: navigator.distance(State((7, 7), "N"), cell) for cell in printed}
    assert len(printed) == 225
    assert {cell: round(length, 1 if length < 10 else 0) for cell, length in found.items()} == printed


@pytest.mark.parametrize("name", MAPS)
def test_a_rotor_gives_every_optimal_length_of_a_benchmark_map(shared, name):
    size, blocked = read_map(shared / "data" / "maps" / f"{name}.map")
    navigator = Navigator(Airspace(size, 0, "strict", frozenset(blocked)), "rotor")
    _, *rows = (shared / "data" / "maps" / f"{name}-random-1.scen").read_text().splitlines()
    assert len(rows) > 400
    for row in rows:
        *_, x, y, goal_x, goal_y, optimal = row.split("\t")
        start, goal = (int(x), size[1] - 1 - int(y)), (int(goal_x), size[1] - 1 - int(goal_y))
        assert navigator.distance(State(start, "N"), goal) == pytest.approx(float(optimal), abs=1e-6)


def obvious_graph(airspace, motion):
    """Every state, the moves between them written out from the rules, and which states can fly on for ever."""
    sides = [range(-airspace.margin, side + airspace.margin) for side in airspace.size]
    number = {State((x, y), h): n for n, (x, y, h) in enumerate(product(*sides, HEADINGS))}
    graph = np.zeros((len(number),) * 2)
    for (state, n), move in product(number.items(), HEADINGS):
        (x, y), (dx, dy) = state.cell, STEPS[move]
        touched = {(x + dx, y + dy)} | ({(x + dx, y), (x, y + dy)} if airspace.rules == "strict" else set())
        turn = (HEADINGS.index(move) - HEADINGS.index(state.heading)) % 8
        onward = State((x + dx, y + dy), move)
        if onward in number and not touched & airspace.no_fly and (motion == "rotor" or turn in (0, 1, 7)):
            graph[n, number[onward]] = math.hypot(dx, dy)
    graph = csr_matrix(graph)
    _, parts = connected_components(graph, connection="strong")
    on_a_loop = np.bincount(parts)[parts] > 1
    lengths = dijkstra(graph)
    return number, lengths, np.isfinite(lengths[:, on_a_loop]).any(axis=1)


cells = st.tuples(st.integers(0, 7), st.integers(0, 6))
airspaces = st.builds(
    Airspace,
    st.just((8, 7)),
    st.integers(0, 1),
    st.sampled_from(["strict", "thesis"]),
    st.frozensets(cells, max_size=9),
)


@settings(max_examples=25)
@given(airspaces, st.sampled_from(["fixed-wing", "rotor"]), cells, cells, st.sampled_from(HEADINGS))
def test_distances_dead_ends_and_reach_agree_with_an_obvious_search(airspace, motion, goal, origin, heading):
    number, lengths, safe = obvious_graph(airspace, motion)
    navigator = Navigator(airspace, motion)
    arrivals = [number[State(goal, h)] for h in HEADINGS if safe[number[State(goal, h)]]]
    for state, n in number.items():
        assert bool(airspace.route_moves(state, motion)) == safe[n]
        if safe[n] and goal not in airspace.no_fly:
            assert navigator.distance(state, goal) == pytest.approx(lengths[n, arrivals].min(initial=math.inf))
    if motion == "fixed-wing" and origin not in airspace.no_fly:
        start = State(origin, heading)
        reached = reached_from(airspace, motion, [start])
        expected = np.isfinite(lengths[number[start]]) & safe
        assert [holds(reached, airspace, state) for state in number] == expected.tolist()


def test_answers_depend_neither_on_the_cache_nor_on_compiling(monkeypatch):
    wall = frozenset((30, y) for y in range(5, 60))
    airspace = Airspace((64, 64), 3, "strict", wall)
    start, goals = State((28, 30), "S"), [(33, 30), (26, 31), (10, 60)]

    def answers():
        navigator = Navigator(airspace, "fixed-wing")
        return [navigator.path(start, goal, "W") for goal in goals], navigator.nearest(start, goals)

    expected = answers()
    monkeypatch.setattr(ENGINE, "spread", search.spread)
    assert answers() == expected
    monkeypatch.setattr(ENGINE, "spread", compiled.spread)
    monkeypatch.setattr(ENGINE, "cache_bytes", 1)
    assert answers() == expected
    assert [path[-1] for path in expected[0]] == [State(goal, "W") for goal in goals]
    assert expected[1] == (26, 31)


@pytest.mark.parametrize("rules", ["strict", "thesis"])
@pytest.mark.parametrize("motion", ["fixed-wing", "rotor"])
@pytest.mark.parametrize("blocked", [30, 130])
def test_a_board_finds_by_a_star_what_the_fields_hold(monkeypatch, rules, motion, blocked):
    rng, cells = random.Random(blocked), [(x, y) for x in range(24) for y in range(24)]
    airspace = Airspace((24, 24), 1, rules, frozenset(rng.sample(cells, blocked)))
    goals = [(cell, rng.choice([None, *HEADINGS])) for cell in rng.sample(cells, 25)]
    asked = [(State(rng.choice(cells), rng.choice(HEADINGS)), *goal) for goal in goals * 4]

    def answers():
        navigator = Navigator(airspace, motion)
        return [(navigator.distance(*each), navigator.path(*each)) for each in asked]

    expected = answers()
    monkeypatch.setattr(ENGINE, "is_slow", True)
    assert answers() == expected


def test_a_release_keeps_the_fields_in_use_and_lets_go_of_the_rest(monkeypatch):
    navigator, start = Navigator(Airspace((9, 9), 0, "strict", frozenset()), "rotor"), State((0, 0), "N")
    searches = []
    monkeypatch.setattr(ENGINE, "spread", lambda *arguments: searches.append(1) or compiled.spread(*arguments))
    assert navigator.distance(start, (0, 5)) == navigator.distance(start, (5, 0)) == 5
    for _ in range(3):
        navigator.release()
        assert navigator.distance(start, (0, 5)) == 5
    assert len(searches) == 2
    assert navigator.distance(start, (5, 0)) == 5
    assert len(searches) == 3


def test_there_is_no_move_at_the_goal_or_towards_one_that_is_walled_in():
    ring = frozenset((x, y) for x in (4, 5, 6) for y in (4, 5, 6)) - {(5, 5)}
    navigator, start = Navigator(Airspace((12, 12), 3, "strict", ring), "rotor"), State((0, 0), "N")
    assert navigator.distance(start, (5, 5)) == navigator.distance(start, (99, 99)) == math.inf
    assert navigator.next_move(start, (5, 5)) is None
    assert navigator.next_move(start, (0, 0)) is None
    assert navigator.nearest(start, [(5, 5), (11, 11)]) == (11, 11)
    assert navigator.nearest(start, []) is None


def test_a_navigator_can_learn_of_new_no_fly_cells():
    navigator, start = Navigator(Airspace((9, 9), 0, "strict", frozenset()), "rotor"), State((0, 4), "E")
    assert navigator.avoiding([(4, 4)]).distance(start, (8, 4)) == pytest.approx(6 + 2 * math.sqrt(2))
    assert navigator.distance(start, (8, 4)) == 8
