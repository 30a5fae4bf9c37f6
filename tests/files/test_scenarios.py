import math
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmrig import BadInput, load_scenario, prepare
from swarmrig.api.faults import Fault
from swarmrig.files.toml_reading import parse_setting
from swarmrig.scenario.limits import MAX_TICKS
from swarmrig.scenario.movingai import read_map

RING = [[x, y] for x in (4, 5, 6) for y in (4, 5, 6) if (x, y) != (5, 5)]
MAP = "type octile\nheight 2\nwidth 3\nmap\n@..\n..T\n"


def setup_of(overrides=None, faults=()):
    return prepare(load_scenario("standard", overrides, faults))


def test_an_empty_scenario_is_the_standard_world():
    setup = setup_of()
    mission = setup.mission
    assert (mission.size, mission.margin, mission.ground) == ((30, 30), 3, (15, 15))
    assert (len(set(mission.areas)), len(mission.no_fly), len(setup.starts)) == (26, 50, 5)


def test_a_seed_gives_one_world_whatever_the_strategy_radio_faults_or_fleet_size():
    plain = setup_of({"seed": 7})
    other = setup_of({"seed": 7, "strategy": "greedy", "radio.loss": 1, "fleet.vehicles": 9}, ["kill:random@5..40"])
    assert (other.mission.areas, other.mission.no_fly) == (plain.mission.areas, plain.mission.no_fly)
    assert list(other.starts.items())[:5] == list(plain.starts.items())
    assert setup_of({"seed": 8}).mission.areas != plain.mission.areas


def test_listed_areas_get_no_random_no_fly_cells_unless_asked():
    assert setup_of({"world.areas": [[1, 1]]}).mission.no_fly == set()
    assert len(setup_of({"world.areas": [[1, 1]], "world.no_fly": 9}).mission.no_fly) == 9


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(0, 130), st.sampled_from(["rotor", "fixed-wing"]), st.sampled_from([1, 3]))
def test_in_a_generated_world_every_vehicle_can_reach_every_area(seed, no_fly, motion, margin):
    setup = setup_of({"seed": seed, "world.no_fly": no_fly, "fleet.motion": motion, "world.margin": margin})
    navigator = setup.briefing("uav1").navigator
    assert all(navigator.distance(start, area) < 1e6 for start in setup.starts.values() for area in setup.mission.areas)


def test_a_resolved_scenario_resolves_to_itself_by_way_of_its_file(tmp_path):
    faults = ["kill:random@5..40-50..60", "drift:uav2@3", "new_area@9", "partition@4-8", "corrupt@2"]
    setup = setup_of({"radio.range_m": float("inf"), "params.Own": {"note": "a [\n] b", "deep": [[1], []]}}, faults)
    (tmp_path / "again.toml").write_text(setup.scenario.to_toml())
    again = prepare(load_scenario(tmp_path / "again.toml"))
    assert (again.mission, again.starts, again.faults) == (setup.mission, setup.starts, setup.faults)
    assert again.scenario.to_plain() == setup.scenario.to_plain()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[radio]\nloss = 20", r"radio\.loss has 20; accepted: a share from 0 to 1"),
        ("[radio]\nloss = true", r"radio\.loss has True"),
        ("[radio]\nrange_m = -5", r"radio\.range_m has -5; accepted: metres"),
        ("[radio]\nrange_m = nan", r"radio\.range_m has nan"),
        ("[radio]\nlos = 0.1", r"radio\.los is not a key; did you mean loss\?"),
        ("[radio]\nrange = 100", r"did you mean range_m\?"),
        ("loss = 0.1", r"did you mean radio\.loss\?"),
        ("[raido]\nloss = 0.1", r"did you mean radio\?"),
        ("radio = 3", r"written \[radio\]"),
        ('strategy = "hybird"', r"did you mean hybrid\?"),
        ('strategy = "gone.py:Agent"', r"strategy: there is no file .*gone\.py"),
        ("seed = ", "not valid TOML.*line 1"),
        ("[radio]\nloss = 0,5", "line 2.*decimals with a point"),
        ("strategy = \u201cgreedy\u201d", "straight quotes"),
        ("strategy = greedy", "put text in quotes"),
        ('[world]\nmap = "C:\\maps\\town.map"', "a path with /"),
        ("[radio]\nseed = 4", r"did you mean seed\? It goes above the first \[table\]"),
        ('[faults]\nkind = "broker"', r"each written \[\[faults\]\]"),
        ("format = 3", "upgrade Swarmrig"),
        ("[world]\nsize = [100000, 5]", "each 1 to 2,048"),
        ("[world]\nareas = 2000", "too few for 2000 areas"),
        ("[world]\nno_fly = 2000", "do not fit"),
        ("[world]\nareas = [[1, 2], [3]]", r"world\.areas\[2\]"),
        ("[world]\nareas = [[30, 2]]", r"\[30, 2\] is outside the world"),
        ("[world]\nareas = [[2, 2]]\nno_fly = [[2, 2]]", "is a no-fly cell"),
        (f"[world]\nareas = [[5, 5]]\nno_fly = {RING}", r"the area at \[5, 5\] is walled in"),
        ('[world]\nno_fly = [[2, 2]]\n[fleet]\nvehicles = [[2, 2, "N"]]', "uav1 starts at .* inside a no-fly cell"),
        ('[world]\nareas = []\n[fleet]\nvehicles = [[32, 32, "NE"]]', "uav1 .* is trapped"),
        ('[fleet]\nvehicles = [[2, 2, "up"]]', r"fleet\.vehicles\[1\] has 'up'"),
        ('[fleet]\nmotion = ["rotor"]', "1 values for 5 vehicles"),
        ('[[faults]]\nkind = "kil"\nat = 1', r"faults\[1\]\.kind has 'kil'; accepted: kill"),
        ('[[faults]]\nkind = "kill"\nat = 0\nnode = "uav1"', "a tick from 1 to"),
        ('[[faults]]\nkind = "kill"\nat = 1', "kill needs node"),
        (f'[[faults]]\nkind = "broker"\nat = {10**23}', "a tick from 1 to"),
        (f"[params]\nbig = {10**23}", "params: only numbers"),
        ("[fleet]\nendurance_ticks = {uav9 = 3}", "endurance_ticks: uav9 is no vehicle"),
        ("[radio]\nloss = 0.9\nburst_ticks = 3", "burst_ticks of 9 or more, or a loss of 0.75 or less"),
        ('strategy = "macs"\n[world]\nsize = [2000, 2000]\nareas = 5996', "5,996 areas and 5 vehicles .* 6,000 in all"),
        (
            'strategy = "macs"\n[world]\nsize = [99, 99]\nareas = 2000\n[ground]\nplanner = "macs-thesis"',
            "too many for macs-thesis",
        ),
        ("[world]\nsize = [10, 10]\nno_fly = 50", "no flyable world"),
        ('[[faults]]\nkind = "kill"\nat = 1\nnode = "uav6"', "uav6 is no node"),
        ('[[faults]]\nkind = "kill"\nat = 5\nuntil = 5\nnode = "uav1"', "until must come after at"),
        ('[[faults]]\nkind = "broker"\nat = 5\nloss = 1', "broker takes no loss"),
    ],
)
def test_a_mistake_gets_one_message_with_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text + "\n")
    with pytest.raises(BadInput, match=message) as refusal:
        prepare(load_scenario(tmp_path / "mine.toml"))
    assert "mine.toml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "windows.toml").write_bytes(b"\xef\xbb\xbfseed = 4\r\n[radio]\r\nloss = 0.5\r\n")
    scenario = load_scenario(tmp_path / "windows.toml")
    assert (scenario.seed, scenario.radio.loss) == (4, 0.5)


def test_an_override_is_a_toml_value_or_a_bare_word():
    texts = ["strategy=greedy", "radio.range_m=inf", "world.size=[12, 14]", "faults.1.at=7", "params.cbba.bundle=3"]
    scenario = load_scenario({"faults": [{"kind": "broker", "at": 1}]}, dict(map(parse_setting, texts)))
    assert (scenario.strategy, scenario.radio.range_m, scenario.world.size) == ("greedy", float("inf"), (12, 14))
    assert (scenario.faults[0].at, scenario.params) == (7, {"cbba": {"bundle": 3}})
    assert parse_setting("params.gain=.5") == ("params.gain", 0.5)
    with pytest.raises(BadInput, match=r"--set radio\.loss"):
        load_scenario("standard", {"radio.loss": 2})


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("kill:uav1@10", Fault("kill", 10, node="uav1")),
        ("freeze:ground@10-30", Fault("freeze", 10, 30, "ground")),
        ("partition:uav1+uav2@3-9", Fault("partition", 3, 9, nodes=("uav1", "uav2"))),
        ("blackout:0,1,10,11@5", Fault("blackout", 5, region=(0, 1, 10, 11))),
        ("degrade@5-20,loss=0.9,range_m=50", Fault("degrade", 5, 20, loss=0.9, range_m=50)),
        ("drift:uav3@2,offset=[1,-2]", Fault("drift", 2, node="uav3", offset=(1, -2))),
        ("new_area:3,4@6", Fault("new_area", 6, cell=(3, 4))),
        ("new_no_fly:3,4+3,5@6", Fault("new_no_fly", 6, cells=((3, 4), (3, 5)))),
    ],
)
def test_a_short_form_stands_for_its_table(text, fault):
    assert setup_of({"world.areas": []}, [text]).faults == (fault,)


def test_a_random_node_and_tick_are_drawn_from_the_seed():
    drawn = [setup_of({"seed": seed}, ["kill:random@5..8"]).faults[0] for seed in (*range(40), 0)]
    assert {fault.at for fault in drawn} == {5, 6, 7, 8}
    assert {fault.node for fault in drawn} == {f"uav{n}" for n in range(1, 6)}
    assert drawn[0] == drawn[-1]


def test_random_faults_of_one_kind_strike_different_vehicles_while_there_are_any():
    for seed in range(5):
        faults = setup_of({"seed": seed}, [*["kill:random@3"] * 4, "kill:uav2@9", "kill:random@20"]).faults
        assert sorted(fault.node for fault in faults[:5]) == ["uav1", "uav2", "uav3", "uav4", "uav5"]


def test_options_may_be_in_any_letter_case_but_for_the_users_own_keys():
    overrides = dict(
        map(parse_setting, ["Radio.Loss=0.5", "radio.range_m=9", "fleet.return_home=True", "Params.Own.K=1"])
    )
    scenario = setup_of(overrides, ["KILL:UAV1@3"]).scenario
    assert (scenario.radio.loss, scenario.radio.range_m, scenario.fleet.return_home) == (0.5, 9, True)
    assert (scenario.params, scenario.faults[0].node) == ({"Own": {"K": 1}}, "uav1")


@pytest.mark.parametrize("vehicles", [1, 8])
def test_a_battery_given_by_name_fits_any_fleet(vehicles):
    first, *others = prepare(load_scenario("faults/battery", {"fleet.vehicles": vehicles})).mission.fleet
    assert first.endurance_ticks == 12
    assert [vehicle.endurance_ticks for vehicle in others] == [MAX_TICKS] * (vehicles - 1)


def test_a_small_grid_gets_as_many_of_the_standard_no_fly_cells_as_leave_room_to_fly():
    small, larger = (setup_of({"world.size": [side, side]}).mission for side in (8, 20))
    assert len(small.areas) == 26
    assert 0 < len(small.no_fly) < len(larger.no_fly) == 50


def test_a_formation_that_starts_at_the_ground_station_takes_the_cells_round_it():
    keys = {"strategy": "formation", "fleet.motion": "rotor", "fleet.start": "ground"}
    cells = {start.cell for start in setup_of(keys).starts.values()}
    assert cells == {(15, 15), (14, 15), (16, 15), (15, 14), (15, 16)}


def test_with_return_home_an_area_with_no_way_back_is_refused_and_none_is_drawn():
    lane = [[x, y] for x in range(4) for y in range(12) if y != 5]  # a fixed-wing can leave it, but never turn in it
    world = {"size": [16, 12], "margin": 0, "no_fly": [*lane, [0, 5]], "areas": [[10, 5]]}
    keys = {"world": world, "fleet.vehicles": [[1, 5, "E"]]}
    assert setup_of(keys).mission.areas == ((10, 5),)
    with pytest.raises(BadInput, match=r"\[10, 5\] is walled in: no vehicle can reach it and come home"):
        setup_of(keys | {"fleet.return_home": True})

    for seed in range(12):
        world = {"size": [22, 6], "margin": 1, "no_fly": 30, "areas": 3}
        setup = setup_of(
            {"seed": seed, "world": world, "fleet": {"vehicles": 1, "start": "ground", "return_home": True}}
        )
        start, navigator = setup.starts["uav1"], setup.briefing("uav1").navigator
        assert all(
            navigator.distance(navigator.path(start, area)[-1], start.cell) < math.inf
            for area in setup.mission.areas
            if area != start.cell
        )


def test_minutes_on_the_earth_count_a_diagonal_at_its_length():
    plain, placed = load_scenario({"tick_s": 2}), load_scenario({"tick_s": 2, "world": {"origin": [47, 8]}})
    assert (plain.minutes(30, 42.0), placed.minutes(30, 42.0), placed.minutes(60, 42.0)) == (1, 1.4, 2)


def test_measurements_are_found_beside_their_scenario_whatever_their_name(tmp_path):
    (tmp_path / "field").write_text("distance_m,delivery\n0,1\n")
    (tmp_path / "mine.toml").write_text('[radio]\ndelivery_table = "field"\n')
    assert prepare(load_scenario(tmp_path / "mine.toml")).scenario.radio.delivery_table == ((0, 1),)


def test_a_map_is_found_beside_its_scenario_with_its_first_row_to_the_north(tmp_path):
    (tmp_path / "town.map").write_bytes(MAP.replace("\n", "\r\n").encode() + b"\r\n")
    (tmp_path / "town.toml").write_text('[world]\nmap = "town.map"\nareas = 1\n[fleet]\nmotion = "rotor"\n')
    setup = prepare(load_scenario(tmp_path / "town.toml"))
    assert (setup.mission.size, setup.mission.margin, setup.mission.no_fly) == ((3, 2), 0, {(0, 1), (2, 0)})
    assert "map" not in tomllib.loads(setup.scenario.to_toml())["world"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAP[:-4], "cut off: it has 1 rows, but its height is 2"),
        (MAP[:-2], "line 6: the row has 2 cells"),
        (MAP[:20], "cut off before its first row"),
        (MAP.replace("T", "?"), "'\\?' is no cell"),
        (MAP.replace("2", "99999999"), "accepted: 1 to 2,048"),
    ],
)
def test_a_broken_map_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "town.map").write_text(text)
    with pytest.raises(BadInput, match=message):
        read_map(tmp_path / "town.map")


@given(st.integers(0, len(MAP)), st.integers(0, 3), st.binary(max_size=4))
def test_a_damaged_map_is_read_or_refused(tmp_path_factory, at, cut, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.map"
    path.write_bytes(MAP[:at].encode() + noise + MAP[at + cut :].encode())
    try:
        (width, height), blocked = read_map(path)
    except BadInput as refusal:
        assert "damaged.map" in str(refusal)
    else:
        assert all(0 <= x < width and 0 <= y < height for x, y in blocked)
