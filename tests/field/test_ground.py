import json
from contextlib import suppress
from random import Random

import pytest

from swarmrig import load_run, load_scenario
from swarmrig.broker.radio.relay import relayed
from swarmrig.errors import BadInput
from swarmrig.files.plain import pack, unpack
from swarmrig.groundstation.field import FleetClock
from swarmrig.navigation.grid import State
from swarmrig.node.onboard_log import LogEntry, OnboardLog
from swarmrig.node.reports import VehicleReport
from swarmrig.sim.field import FieldFlight, FieldOptions
from swarmrig.sim.rehearsal import free_listen
from swarmrig.vehicle.join import join

NODES = "uav1", "uav2", "uav3", "ground"


def begin(folder, overrides=None, faults=(), **options):
    scenario = load_scenario("standard", {"world.origin": [47, 8], "strategy": "greedy", **(overrides or {})}, faults)
    return FieldFlight.begin(scenario, FieldOptions(**options), free_listen(), folder)


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ({"waived": ["gravity"]}, "accepted: system-id"),
        ({"mesh_interface": "nowhere0"}, "this host has"),
        ({"overrides": {"world.rules": "thesis"}}, "strict"),
        ({"overrides": {"site.altitude_step_m": 0.5}}, "altitude_step_m"),
        ({"faults": ["kill:uav1@5"]}, "faults"),
        ({"arrival_m": 11}, "half a cell"),
        ({"autopilot": "tcp:localhost"}, "udpin:HOST:PORT"),
    ],
)
def test_what_cannot_be_flown_safely_is_refused_before_anything_is_made(tmp_path, flaw, words):
    with pytest.raises(BadInput, match=words):
        begin(tmp_path / "flight", **flaw)
    assert not (tmp_path / "flight").exists()


def test_a_world_with_no_place_on_the_earth_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"needs world\.origin"):
        FieldFlight.begin(load_scenario("standard"), FieldOptions(), free_listen(), tmp_path)


def test_a_flight_has_one_epoch_and_keys_of_its_own_which_resuming_keeps(tmp_path):
    first, second = begin(tmp_path / "a"), begin(tmp_path / "b")
    sorties = [first.field_config(node) for node in first.setup.mission.nodes]
    assert len({(field_config.epoch_s, field_config.briefing.key) for field_config in sorties}) == 1
    assert [field_config.aircraft.limits.altitude_m for field_config in sorties[:-1]] == [50, 55, 60, 65, 70]
    own = sorties[0]
    assert [own.tick_at(own.epoch_s + later_s) for later_s in (-0.5, 0.5, 60.5)] == [0, 1, 61]
    assert own.briefing.key not in (second.field_config("uav1").briefing.key, first.setup.briefing("uav1").key)
    assert first.keyring.join_files["uav1"].broker.password != second.keyring.join_files["uav1"].broker.password
    assert FieldFlight.resume(first.folder).field_config("uav1") == own


@pytest.mark.parametrize(
    ("change", "words"),
    [({"protocol": 1}, "field protocol 1"), ({"period_s": 0}, "damaged"), ({"aircraft": 3}, "damaged")],
)
def test_a_board_refuses_a_join_file_that_it_cannot_trust(tmp_path, change, words):
    path = begin(tmp_path).keyring.path_of("uav1")
    plain = json.loads(path.read_text())
    path.write_text(json.dumps(plain | {"field_config": plain["field_config"] | change}))
    with pytest.raises(BadInput, match=words):
        join(path)


def test_a_board_refuses_another_version_of_the_agent(tmp_path):
    (agent := tmp_path / "mine.py").write_text("from swarmrig import Agent\nclass Mine(Agent): pass\n")
    path = begin(tmp_path / "flight", {"strategy": f"{agent}:Mine"}).keyring.path_of("uav1")
    agent.write_text(agent.read_text() + "# changed\n")
    with pytest.raises(BadInput, match=r"copy of mine\.py"):
        join(path)


def test_a_board_refuses_another_version_of_a_module_beside_the_agent(tmp_path):
    (module := tmp_path / "field_tuning.py").write_text("GAIN = 1\n")
    (agent := tmp_path / "mine.py").write_text("import field_tuning, swarmrig\nclass Mine(swarmrig.Agent): pass\n")
    path = begin(tmp_path / "flight", {"strategy": f"{agent}:Mine"}).keyring.path_of("uav1")
    module.write_text("GAIN = 2\n")
    with pytest.raises(BadInput, match=r"copy of field_tuning\.py"):
        join(path)


def test_the_relay_passes_every_frame_to_whom_it_is_for_and_notes_to_the_ground_alone():
    batch = pack((7, [(None, b"all")] * 9 + [("uav3", b"x" * 999)], "note"))
    assert {node: unpack(data) for node, data in relayed("uav1", batch, NODES)} == {
        "uav2": ("uav1", 7, (b"all",) * 9, None, ()),
        "uav3": ("uav1", 7, (*(b"all",) * 9, b"x" * 999), None, ()),
        "ground": ("uav1", 7, (b"all",) * 9, "note", ()),
    }


@pytest.mark.parametrize(
    "batch", [b"", b"\xc1", pack(3), pack((1, [(None, "text")], None)), pack(("x", [(0, b"")], 0))]
)
def test_the_relay_passes_on_nothing_that_is_no_batch(batch):
    assert list(relayed("uav1", batch, NODES)) == []


def test_the_ground_takes_its_time_from_the_fleet_despite_delays_and_one_bad_clock():
    clock = FleetClock()
    for tick, delay_s in enumerate([0.4, 0.01, 2.0]):
        for name, error_s in {"uav1": 0, "uav2": 0, "uav3": 5000}.items():
            clock.note(name, 300 + tick + error_s, tick + delay_s)
    assert clock.offset_s == pytest.approx(300, abs=0.02)


def test_a_vehicle_flies_only_between_the_epoch_and_the_end_of_its_time(tmp_path):
    flight = begin(tmp_path, {"fleet.vehicles": 2, "fleet.endurance_ticks": [40, 900], "max_ticks": 60})
    for name, last in (("uav1", 40), ("uav2", 60)):
        why_not_in = flight.field_config(name).why_not_in
        assert [tick for tick in (None, *range(-5, 99)) if not why_not_in(tick)] == list(range(1, last + 1))


def test_a_damaged_log_opens_up_to_the_damage_or_is_refused(tmp_path):
    field_config = begin(tmp_path / "flight", {"world.areas": 2, "world.no_fly": 0}).field_config("uav1")
    onboard_log = OnboardLog(tmp_path, field_config)
    for tick in range(1, 21):
        onboard_log.write(
            LogEntry(tick, None, {"uav1": VehicleReport("flying", True, False, State((tick, 0), "E"), b"")})
        )
    onboard_log.close()
    whole, rng, lengths = onboard_log.path.read_bytes(), Random(1), set()
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= rng.randrange(1, 256)
        onboard_log.path.write_bytes(damaged)
        with suppress(BadInput):
            cells = [record.state(0).cell for record in load_run(onboard_log.path).ticks()][1:]
            assert cells == [(tick, 0) for tick in range(1, len(cells) + 1)]
            lengths.add(len(cells))
    assert len(lengths) > 10


def test_a_searchs_planner_is_compiled_before_the_flight_and_not_while_the_fleet_needs_the_ground(
    tmp_path, monkeypatch
):
    calls = []
    monkeypatch.setattr("swarmrig.groundstation.search.planner.warm_up", lambda: calls.append("warm_up"))
    scenario = load_scenario({"mission": "search", "world": {"origin": [47, 8], "size": [8, 8]}})
    flight = FieldFlight.begin(scenario, FieldOptions(), free_listen(), tmp_path)
    assert calls and flight.field_config("uav1").aircraft.needs_detector
