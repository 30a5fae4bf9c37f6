"""Plans are checked by flying them with the navigator, and small ones against trying every order and heading."""

import math
from dataclasses import replace
from itertools import pairwise, permutations, product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmrig import HEADINGS, BadInput, Mission, Navigator, State, Vehicle
from swarmrig.groundstation.planner import ThesisSettings, legs, macs, plan, plan_matrix, warm_up
from swarmrig.groundstation.planner import task as reasons
from swarmrig.groundstation.planner.kernels import colony, in_turn, survey
from swarmrig.navigation.grid import after
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare


def world(seed=1, **keys):
    setup = prepare(load_scenario("standard", {"seed": seed} | {key.replace("__", "."): v for key, v in keys.items()}))
    return setup.mission, dict(setup.starts)


def open_sky(areas, *fleet, no_fly=(), size=30, **more):
    vehicles = tuple(Vehicle(f"uav{number}", *vehicle) for number, vehicle in enumerate(fleet, 1))
    return Mission((size, size), 3, "strict", tuple(areas), frozenset(no_fly), (0, 0), vehicles, **more)


def check(made, mission, starts, areas=None, homes=None):
    """The plan is legal, keeps every limit, and says the truth about itself."""
    flown, routed = 0.0, [stop.cell for route in made.routes.values() for stop in route]
    assert sorted([*routed, *made.left]) == sorted(mission.areas if areas is None else areas)
    for name, motion, endurance, *_ in (vehicle for vehicle in mission.fleet if vehicle.name in starts):
        path = made.paths[name]
        assert path[0] == starts[name]
        assert len(path) - 1 <= (endurance or math.inf)
        for before, state in pairwise(path):
            assert state.heading in mission.airspace.route_moves(before, motion)
            assert state.cell == after(before.cell, state.heading)
            flown += math.dist(before.cell, state.cell)
        cells = iter(state.cell for state in path)
        assert all(stop.cell in cells for stop in made.routes[name])
        if mission.return_home and name not in made.stranded:
            assert path[-1].cell == (homes or {}).get(name, starts[name].cell)
    assert made.distance == pytest.approx(flown)
    assert made.makespan == max((len(path) - 1 for path in made.paths.values()), default=0)


def shortest_by_trial(mission, starts):
    def route_length(vehicle, areas):
        navigator, start = navigators[vehicle.motion], starts[vehicle.name]
        ends = {start: 0.0}
        for area in areas:
            arrivals = [State(area, heading) for heading in HEADINGS]
            ends = {to: min(so_far + navigator.distance(at, *to) for at, so_far in ends.items()) for to in arrivals}
        home = {at: navigator.distance(at, start.cell) if mission.return_home else 0 for at in ends}
        return min(so_far + home[at] for at, so_far in ends.items())

    navigators = {motion: Navigator(mission.airspace, motion) for motion in ("fixed-wing", "rotor")}
    first, second = mission.fleet
    return min(
        route_length(first, order[:cut]) + route_length(second, order[cut:])
        for order, cut in product(permutations(mission.areas), range(len(mission.areas) + 1))
    )


@pytest.mark.parametrize("home", [False, True])
@pytest.mark.parametrize("motion", ["fixed-wing", "rotor", ["fixed-wing", "rotor"]])
def test_small_plans_are_the_shortest_possible(motion, home):
    for seed in (1, 2):
        mission, starts = world(seed, world__areas=4, fleet__vehicles=2, fleet__motion=motion, fleet__return_home=home)
        made = plan(replace(mission, objective="distance"), starts, iterations=40)
        check(made, mission, starts)
        assert made.distance == pytest.approx(shortest_by_trial(mission, starts))


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from(["macs", "macs", "macs-thesis"]))
def test_no_plan_breaks_a_rule_or_a_limit_even_in_a_world_full_of_traps(seed, planner):
    rng = Random(seed)
    size = rng.choice([6, 14, 24])
    cells = rng.sample(list(product(range(size), repeat=2)), size * size)
    fleet = [
        (rng.choice(["fixed-wing", "rotor"]), rng.choice([None, rng.randint(1, 50)])) for _ in range(rng.randint(1, 4))
    ]
    no_fly = cells[: int(len(cells) * rng.choice([0, 0.1, 0.3]))]
    mission = replace(
        open_sky(rng.sample(cells, rng.randint(0, 4 * size)), *fleet, no_fly=no_fly, size=size),
        margin=rng.choice([0, 3]),
        rules=rng.choice(["strict", "thesis"]),
        return_home=rng.random() < 0.5,
        objective=rng.choice(["distance", "makespan"]),
    )
    starts = {vehicle.name: State(rng.choice(cells), rng.choice(HEADINGS)) for vehicle in mission.fleet}
    homes = {name: rng.choice(cells) for name in starts if rng.random() < 0.3}
    made = plan(mission, starts, homes=homes, planner=planner, iterations=None if planner == "macs" else 1)
    check(made, mission, starts, homes=homes)


@pytest.mark.parametrize("motion", ["fixed-wing", "rotor"])
def test_legs_between_far_clusters_are_measured_not_guessed(motion):
    rng = Random(3)
    areas = {(x + rng.randrange(14), y + rng.randrange(14)) for x, y in [(0, 0), (60, 5)] for _ in range(170)}
    mission = open_sky(sorted(areas), (motion,), no_fly=[(35, y) for y in range(-3, 60)], size=80, return_home=True)
    starts = {"uav1": State((20, 20), "W")}
    made = plan(mission, starts)
    check(made, mission, starts)
    assert not made.left


def test_the_makespan_objective_trades_distance_for_an_earlier_end():
    mission, starts = world(4)
    short, early = (plan(replace(mission, objective=goal), starts, iterations=60) for goal in ("distance", "makespan"))
    check(early, mission, starts)
    assert early.makespan < 0.8 * short.makespan
    assert early.distance > short.distance


@pytest.mark.parametrize("planner", ["macs", "macs-thesis"])
def test_a_battery_counts_moves_so_that_just_enough_is_enough(planner):
    starts = {"uav1": State((0, 0), "NE")}
    assert not plan(open_sky([(10, 10)], ("fixed-wing", 10)), starts, planner=planner).left
    assert list(plan(open_sky([(10, 10)], ("fixed-wing", 9)), starts, planner=planner).left) == [(10, 10)]


def test_areas_that_are_left_say_why():
    ring = [(20 + dx, 20 + dy) for dx, dy in product((-1, 0, 1), repeat=2) if dx or dy]
    mission = open_sky([(4, 10), (5, 10), (17, 10), (29, 29), (20, 20)], ("rotor", 8), no_fly=ring)
    assert plan(mission, {"uav1": State((10, 10), "N")}).left == {
        (17, 10): reasons.NO_BATTERY_LEFT,
        (20, 20): reasons.UNREACHABLE,
        (29, 29): reasons.OUT_OF_RANGE,
    }
    assert set(plan(mission, {}).left.values()) == {reasons.NO_VEHICLE}


def test_a_vehicle_that_cannot_get_home_is_given_nothing_to_fly():
    mission = open_sky([(21, 20)], ("rotor",), ("rotor",), return_home=True)
    starts = {"uav1": State((20, 20), "N"), "uav2": State((0, 0), "N")}
    made = plan(mission, starts, batteries={"uav1": 5}, homes={"uav1": (0, 0)})
    assert (made.stranded, made.paths["uav1"], made.left) == (("uav1",), [starts["uav1"]], {})


def test_replanning_along_the_way_changes_no_route():
    mission, starts = world(5)
    first = plan(mission, starts, iterations=200)
    for tick in (0, 3, 11):
        now = {name: path[min(tick, len(path) - 1)] for name, path in first.paths.items()}
        seen = {state.cell for path in first.paths.values() for state in path[: tick + 1]}
        again = plan(
            mission, now, areas=[area for area in mission.areas if area not in seen], previous=first, seed=tick
        )
        for name, route in first.routes.items():
            assert [stop.cell for stop in again.routes[name]] == [stop.cell for stop in route if stop.cell not in seen]


def test_a_replan_hands_on_a_lost_route_and_avoids_new_no_fly_cells():
    mission, starts = world(6)
    first = plan(mission, starts)
    del starts[max(first.routes, key=lambda name: len(first.routes[name]))]
    crossed = {path[len(path) // 2].cell for path in first.paths.values() if len(path) > 9} - set(mission.areas)
    airspace = mission.airspace.avoiding(crossed)
    again = plan(mission, starts, airspace=airspace, previous=first)
    check(again, replace(mission, no_fly=airspace.no_fly), starts)
    assert crossed
    assert not again.left


def test_kept_tables_change_no_result():
    mission, starts = world(7, world__size=[50, 50], world__areas=70)
    legs.forget_tables()
    cold = plan(mission, starts, areas=mission.areas[::3])
    legs.forget_tables()
    plan(mission, dict(list(starts.items())[:1]))
    assert plan(mission, starts, areas=mission.areas[::3]) == cold


def test_a_seed_and_iterations_give_one_plan_however_the_colonies_are_scheduled(monkeypatch):
    class AtOnce(macs.ThreadPoolExecutor):
        def submit(self, *call):
            future = super().submit(*call)
            future.result()
            return future

    mission, starts = world(8, world__size=[60, 60], world__areas=120)
    threaded = plan(mission, starts, iterations=10)
    monkeypatch.setattr(macs, "ThreadPoolExecutor", AtOnce)
    assert plan(mission, starts, iterations=10) == threaded
    assert plan(mission, starts, iterations=10, seed=2) != threaded


@pytest.mark.parametrize("planner", ["macs", "macs-thesis"])
def test_a_time_limit_too_short_for_any_search_still_gives_a_whole_plan(planner):
    mission, starts = world(9)
    shares = []
    made = plan(mission, starts, planner=planner, seconds=1e-6, progress=shares.append)
    check(made, mission, starts)
    assert (made.left, shares[-1]) == ({}, 1.0)


def test_the_thesis_ants_take_turns_and_arrive_on_the_shortest_path():
    mission, starts = world(10, world__rules="thesis")
    made = plan(mission, starts, planner=ThesisSettings(iterations=20))
    check(made, mission, starts)
    assert sorted(map(len, made.routes.values())) == [5, 5, 5, 5, 6]
    navigator = Navigator(mission.airspace, "fixed-wing")
    for name, route in made.routes.items():
        for origin, stop in pairwise([starts[name], *route]):
            assert navigator.distance(origin, *stop) == navigator.distance(origin, stop.cell)


def test_the_thesis_ants_learn_from_pheromone():
    def total(**more):
        return sum(plan(*world(seed), planner=ThesisSettings(60, 2, beta=2, **more)).distance for seed in range(4))

    assert total() < 0.9 * total(alpha=0)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"planner": "macs-tesis"}, "did you mean macs-thesis"),
        ({"seconds": math.nan}, "more than 0"),
        ({"iterations": 0}, "1 or more"),
        ({"batteries": {"uav9": 4}}, "uav9 is no vehicle"),
    ],
)
def test_bad_arguments_are_named(given, words):
    with pytest.raises(BadInput, match=words):
        plan(*world(), **given)


def test_too_large_a_mission_is_refused():
    mission = open_sky(product(range(80), repeat=2), ("rotor",), size=80)
    for planner in ("macs", "macs-thesis"):
        with pytest.raises(BadInput, match="too many"):
            plan(mission, {"uav1": State((0, 0), "N")}, planner=planner)


def test_a_replan_keeps_a_route_with_a_long_leg_that_needs_all_of_its_battery():
    mission = open_sky([(x, 0) for x in (*range(1, 13), 61)], ("fixed-wing",), size=64)
    starts = {"uav1": State((0, 0), "E")}
    first = plan(mission, starts)
    again = plan(mission, starts, batteries={"uav1": first.makespan}, previous=first)
    assert (first.makespan, again.routes) == (61, first.routes)


def test_no_kind_of_plan_needs_a_kernel_that_warming_up_does_not_compile():
    warm_up()
    for motion, planner, vehicles in product(["fixed-wing", "rotor"], ["macs", "macs-thesis"], [1, 3]):
        keys = {"fleet__motion": motion, "fleet__vehicles": vehicles, "fleet__return_home": True}
        plan(*world(world__areas=40, world__size=[70, 20], **keys), planner=planner, iterations=1)
    plan_matrix([[0, 1], [1, 0]], iterations=1)
    kernels = [survey.with_turns, survey.without_turns, survey.pick_nearest, colony.forage, colony.trace]
    assert [len(kernel.signatures) for kernel in (*kernels, in_turn.take_turns)] == [1] * 6
