import tomllib

import pytest

from swarmrig import BadInput, load_scenario, prepare, run

SIX = {"strategy": "formation", "fleet": {"vehicles": 6, "motion": "rotor"}}
POCKET = [[x, y] for x in (4, 5, 6, 7) for y in (4, 5, 6) if (x, y) not in ((5, 5), (6, 5))]


@pytest.mark.parametrize("source", [SIX, "hexagon", "healing", "ring"])
def test_a_resolved_table_survives_toml_and_resolves_to_itself(source):
    setup = prepare(load_scenario(source))
    assert prepare(load_scenario(tomllib.loads(setup.scenario.to_toml()))).mission == setup.mission


def test_the_table_tells_nothing_of_the_starts():
    first, second = (prepare(load_scenario(SIX, {"seed": seed})) for seed in (1, 2))
    assert first.starts != second.starts
    assert first.mission.formation == second.mission.formation


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fleet.motion": "fixed-wing"}, 'fleet.motion: .* needs motion = "rotor"'),
        ({"fleet.vehicles": 2}, "3 to 100, not 2"),
        ({"fleet.vehicles": 101}, "3 to 100, not 101"),
        ({"fleet.vehicles": [[1, 1, "N"], [2, 2, "N"], [1, 1, "E"]]}, "uav3 starts at .1, 1., as uav1 does"),
        ({"fleet.vehicles": 40, "formation.radius": 2}, "too small to give 40 vehicles a cell each"),
        ({"formation.slots": [[0, 0], [1, 1]]}, "2 slots for 6 vehicles"),
        ({"formation.slots": [[0, 0], [0, 0]]}, "listed twice"),
        ({"formation.slots": [[0, 0]], "formation.radius": 3}, "slots and radius cannot both be given"),
        ({"formation.outline": [[0, 0], [5, 5]]}, "3 corners or more"),
        ({"formation.patterns": [[[0, 0]], [[1, 1]]]}, "two lists of 1 slots"),
        ({"formation.radius": 40}, "formation.centre: .* is outside the world"),
        ({"formation.waypoints": [[5, 5], [99, 5]]}, "formation.waypoints: .99, 5. is outside the world"),
        ({"formation.patterns": [[[0, 0], [99, 0]]]}, "the slot .114, 15. is outside the world"),
        ({"formation.speed": 2}, "from 0.01 to 1"),
        ({"formation.center": [5, 5]}, "did you mean centre"),
        ({"radio.mtu_bytes": 40}, "a formation of 6 needs 58 or more"),
        ({"world.areas": 3}, "world.areas is for surveys"),
        (
            {"world.no_fly": POCKET, "fleet.vehicles": [[5, 5, "N"], [9, 9, "N"], [9, 7, "N"]]},
            "uav1 starts at .5, 5., walled off",
        ),
    ],
)
def test_what_cannot_be_flown_is_refused_by_name(keys, message):
    with pytest.raises(BadInput, match=message):
        run(SIX, keys)
