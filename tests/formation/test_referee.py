import pytest
from flying import fly_logged, scripted

from swarmrig import Agent, Decision

LINE = [[0, 0], [1, 0], [2, 0]]
ROTORS = {"vehicles": 6, "motion": "rotor"}


def scenario(starts, max_ticks=6, **formation):
    return {
        "max_ticks": max_ticks,
        "fleet": {"vehicles": [[*cell, "N"] for cell in starts], "motion": "rotor"},
        "formation": {"centre": [20, 20], "slots": LINE, **formation},
    }


@pytest.mark.parametrize(
    ("moves", "collisions"),
    [
        ({"uav1": "E"}, 1),  # and staying together is no second one
        ({"uav1": "E", "uav2": "W"}, 1),
        ({"uav1": "NE", "uav2": "N", "uav3": "NW"}, 3),
        ({"uav1": "E", "uav2": "E", "uav3": "E"}, 0),
        ({"uav1": "NE", "uav2": "NW"}, 0),
    ],
)
def test_sharing_a_cell_or_swapping_is_a_collision_and_nothing_else_is(moves, collisions):
    summary, log = fly_logged(scenario(LINE), scripted(**moves))
    assert summary.collisions == len(log.events("collision")) == collisions


def test_a_frozen_vehicle_can_be_hit_and_a_dead_one_cannot():
    for kind, collisions in (("freeze", 1), ("kill", 0)):
        assert fly_logged(scenario(LINE), scripted(uav1="E"), faults=[f"{kind}:uav2@1"])[0].collisions == collisions


def test_vehicles_sense_the_live_ones_within_two_cells():
    _, log = fly_logged(scenario([[5, 5], [7, 3], [8, 5]]), scripted(), faults=["kill:uav2@2"])
    assert log.seen_by("uav1")[1].nearby == ((7, 3),)
    assert log.seen_by("uav2")[1].nearby == ((5, 5), (8, 5))
    assert log.seen_by("uav1")[2].nearby == ()


def test_a_killed_vehicle_comes_back_only_once_its_cell_is_clear():
    summary, log = fly_logged(scenario(LINE), scripted(uav1="E - - N"), faults=["kill:uav2@1-3"])
    assert log.events("restarted") == [(5, "uav2")]
    assert summary.collisions == 0


def test_the_shape_counts_only_at_the_last_waypoint_and_after_the_last_fault():
    march = scripted(**dict.fromkeys(("uav1", "uav2", "uav3"), "N N"))
    journey = scenario(LINE, centre=[0, 0], waypoints=[[0, 2]])
    summary, _ = fly_logged(journey, march)
    assert (summary.outcome, summary.ticks, summary.ticks_to_form, summary.formation_error) == ("complete", 2, 0, 0)
    assert fly_logged(journey, march, faults=["mute:uav1@3-5"])[0].ticks == 5
    summary, _ = fly_logged(journey, scripted())
    assert (summary.outcome, summary.formation_error) == ("timeout", 2)


def test_a_round_trip_is_not_complete_before_it_has_left():
    summary, _ = fly_logged(scenario(LINE, centre=[0, 0], waypoints=[[0, 20], [0, 0]]), scripted())
    assert summary.outcome == "timeout"


@pytest.mark.parametrize(
    ("formation", "least_ticks"),
    [
        ({"slots": [[10 + 3 * n, 8] for n in range(6)], "waypoints": [[0, 0], [0, 15], [0, 0]]}, 60),
        ({"radius": 9, "waypoints": [[10, 10], [18, 10], [10, 10]]}, 32),
        ({"waypoints": [[8, 8], [20, 8], [8, 8], [20, 8]]}, 72),
    ],
)
def test_a_round_trip_is_flown_in_full_however_large_the_shape(formation, least_ticks):
    summary, _ = fly_logged({"strategy": "formation", "fleet": ROTORS, "formation": formation})
    assert summary.outcome == "complete" and summary.ticks >= least_ticks


def test_a_round_trip_counts_though_it_was_flown_apart_from_the_start():
    trip = {"strategy": "formation", "fleet": ROTORS, "formation": {"waypoints": [[8, 8], [20, 8], [8, 8]]}}
    summary, _ = fly_logged(trip, overrides={"max_ticks": 300}, faults=["partition:uav1+uav2+uav3@1-150"])
    assert summary.outcome == "complete" and summary.ticks_to_form > 150


def test_rival_leaders_show_in_the_summary():
    class Quarrelsome(Agent):
        def step(self, observation, inbox):
            return Decision(leader={1: "uav1", 2: "uav2"}.get(observation.tick, self.briefing.name))

    summary, _ = fly_logged(scenario(LINE), Quarrelsome)
    assert (summary.leader_changes, summary.leaders, summary.split_ticks) == (1, 3, 4)
