import math
from itertools import pairwise

import pytest
from flying import Log, fly_logged
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmrig
from swarmrig import Frame, Observation
from swarmrig.messaging.tag import seal, unseal
from swarmrig.recording.record import Status
from swarmrig.vehicle.formation.agent import Formation

HEXAGON = {(-1, 0), (0, 1), (1, 1), (2, 0), (1, -1), (0, -1)}


def fly(name, keys=None, faults=()):
    summary, log = fly_logged(name, overrides=keys, faults=faults)
    assert (summary.outcome, summary.collisions, summary.refused_moves) == ("complete", 0, 0), summary
    return summary, log


def cells(record, only=None):
    live = [node for node, status in enumerate(record.statuses[:-1]) if status != Status.DEAD]
    return {record.state(node).cell for node in only or live}


def leaders(record):
    return {decision.leader for decision in record.extras.values()}


def is_regular(corners):
    """To within the rounding of each corner to a cell, with sides of 4."""
    x, y = (sum(cell[axis] for cell in corners) / len(corners) for axis in (0, 1))
    ring = sorted(corners, key=lambda cell: math.atan2(cell[1] - y, cell[0] - x))
    radius = 2 / math.sin(math.pi / len(ring))
    sides_fit = all(abs(math.dist(*side) - 4) < 1.2 for side in pairwise([*ring, ring[0]]))
    return sides_fit and all(abs(math.dist(cell, (x, y)) - radius) < 0.7 for cell in ring)


@pytest.mark.parametrize(
    ("name", "gone"),
    [("hexagon", []), ("pentagon", [(2, 0)]), ("square", [(-1, 0), (2, 0)]), ("triangle", [(1, 1), (2, 0), (1, -1)])],
)
def test_the_papers_patterns_end_on_its_cells(name, gone):
    assert cells(fly(name)[1].records[-1]) == HEXAGON - set(gone)


@pytest.mark.parametrize("loss", [0, 0.3, 0.6])
def test_the_hexagon_forms_from_random_starts(loss):
    for seed in range(10):
        assert cells(fly("hexagon", {"seed": seed, "radio.loss": loss})[1].records[-1]) == HEXAGON


def test_a_larger_fleet_in_the_hexagons_world_makes_a_regular_polygon():
    corners = cells(fly("hexagon", {"fleet.vehicles": 8})[1].records[-1])
    assert corners == {(0, 4), (3, 3), (4, 0), (3, -3), (0, -4), (-3, -3), (-4, 0), (-3, 3)}


def test_a_drifting_vehicle_keeps_out_of_no_fly_cells_that_the_rules_would_let_it_enter():
    for offset in ([0, 2], [0, -2], [3, 3]):
        faults = [f"drift:uav{number}@100-190,offset={offset}" for number in range(1, 7)]
        assert fly("convoy", {"world.rules": "thesis"}, faults)[0].no_fly_entries == 0


def test_slots_go_to_whoever_is_nearest():
    starts = [[3 * x - 1, 3 * y, "N"] for x, y in sorted(HEXAGON)]
    summary, _ = fly("hexagon", {"fleet.vehicles": starts, "formation.tables": "trained", "radio.loss": 0})
    assert summary.distance < 6 * 4


def test_a_convoy_passes_its_waypoints_in_shape():
    _, log = fly("convoy")
    shapes = [cells(record) for record in log.records]
    middles = [tuple(sum(part) / 6 for part in zip(*shape, strict=True)) for shape in shapes if is_regular(shape)]
    assert middles.index((6, 6)) < middles.index((33, 6)) < middles.index((33, 23)) < middles.index((8, 23))


def test_a_killed_leader_is_replaced_and_the_rest_fly_on_as_a_pentagon():
    summary, log = fly("convoy", {"radio.loss": 0.3}, ["kill:uav1@50"])
    assert (summary.leader_changes, leaders(log.records[-1])) == (1, {"uav2"})
    assert not is_regular(cells(log.records[50]))
    assert is_regular(cells(log.records[75]))


def test_the_most_battery_leads_and_then_the_lowest_name():
    keys = {"fleet.vehicles": 10, "fleet.endurance_ticks": [500] * 8 + [900, 900]}
    assert leaders(fly("hexagon", keys)[1].records[-1]) == {"uav9"}


@pytest.mark.parametrize("kind", ["kill", "freeze", "mute", "deaf"])
def test_the_rest_close_up_round_a_silent_leader_and_open_when_it_returns(kind):
    _, log = fly("convoy", {"formation.waypoints": []}, [f"{kind}:uav1@40-100"])
    assert any(is_regular(cells(record, only=range(1, 6))) for record in log.records[50:100])
    assert len(cells(log.records[-1])) == 6 and is_regular(cells(log.records[-1]))


def test_both_sides_of_a_partition_fly_on_and_merge_under_one_leader():
    _, log = fly("convoy", {"world.no_fly": []}, ["partition:uav1+uav3+uav5@40-110"])
    assert leaders(log.records[100]) == {"uav1", "uav2"}
    assert min(x for x, _ in cells(log.records[109])) > max(x for x, _ in cells(log.records[40]))
    assert leaders(log.records[-1]) == {"uav1"}


def test_a_formation_makes_way_for_a_vehicle_that_died_on_one_of_its_slots():
    for number in range(1, 7):
        assert cells(fly("hexagon", faults=[f"kill:uav{number}@50-80"])[1].records[-1]) == HEXAGON


def test_a_vehicle_left_at_the_centre_finds_a_ring_that_is_beyond_its_range():
    keys = {"fleet.vehicles": 12, "formation.radius": 9, "world.size": [24, 24], "radio.range_m": 120}
    _, log = fly("ring", keys, ["partition:uav5@30-100"])
    assert len(leaders(log.records[100])) == 2 and len(leaders(log.records[-1])) == 1


def test_the_middle_of_a_solid_block_gets_filled():
    block = [[x, y] for x in range(4) for y in range(4)]
    _, log = fly("hexagon", {"fleet.vehicles": 16, "formation.slots": block})
    assert cells(log.records[-1]) == set(map(tuple, block))


def test_a_formation_files_through_a_gap_one_cell_wide():
    wall = [[15, y] for y in range(30) if y != 12]
    keys = {"world.margin": 0, "world.no_fly": wall, "formation.waypoints": [[30, 12]]}
    assert is_regular(cells(fly("convoy", keys)[1].records[-1]))


@pytest.mark.parametrize("rules", ["strict", "thesis"])
def test_a_slot_gives_way_to_a_new_no_fly_cell(rules):
    summary, log = fly("convoy", {"world.rules": rules}, ["new_no_fly:8,27@5"])
    assert summary.no_fly_entries == 0
    assert (8, 27) in cells(fly("convoy")[1].records[-1]) - cells(log.records[-1])


@pytest.mark.parametrize("faults", [[], ["freeze:uav1@4", "freeze:uav2@6"], ["drift:uav1@1", "drift:uav2@1"]])
def test_a_crowd_never_collides_without_a_radio(faults):
    summary = swarmrig.run("hexagon", {"fleet.vehicles": 20, "radio.loss": 1, "max_ticks": 100}, faults=faults)
    assert summary.distance > 200 and summary.collisions == 0


@pytest.mark.parametrize("vehicles", [50, 100])
def test_a_large_fleet_forms_a_ring_within_the_radios_limits(vehicles):
    _, log = fly("ring", {"fleet.vehicles": vehicles})
    assert all(abs(math.dist(cell, (28, 28)) - 24) < 0.71 for cell in cells(log.records[-1]))
    for record in log.records[1:]:
        assert max(map(len, record.offers.payloads)) <= 250
        assert max(map(record.offers.senders.count, record.awake)) <= 4


def test_beliefs_and_frames_can_be_shown():
    (log := Log()).wants_beliefs = True
    swarmrig.run("hexagon", watchers=[log])
    last = log.records[-1]
    assert {belief["slot"] for belief in last.beliefs.values()} == HEXAGON
    assert last.beliefs[1]["following"] == "uav1's order" and len(last.beliefs[1]["peers"]) == 5
    agent = Formation(swarmrig.prepare(swarmrig.load_scenario("hexagon")).briefing("uav3"))
    assert "a formation of 6 to [0, 0]" in agent.describe(last.offers.payloads[0])
    assert agent.describe(b"noise") is None


@pytest.fixture(scope="module")
def overheard():
    """A briefing, and a frame that uav1 sent under way."""
    briefing = swarmrig.prepare(swarmrig.load_scenario("convoy")).briefing
    return briefing, Frame("uav1", fly("convoy")[1].records[60].offers.payloads[0])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 72), st.integers(0, 255)), max_size=6), st.integers(0, 80), st.booleans())
def test_no_bytes_crash_an_agent_even_under_a_good_tag(overheard, edits, length, leads):
    briefing, frame = overheard
    agent = Formation(briefing("uav1" if leads else "uav2"))
    body = bytearray(unseal(agent.briefing.key, frame))
    for place, value in edits:
        body[place % len(body)] = value
    bodies = [bytes(body), bytes(body[:length])]
    inbox = [Frame("uav3", payload) for body in bodies for payload in (body, seal(agent.briefing.key, "uav3", body))]
    for tick in range(60, 72):
        decision = agent.step(Observation(tick, (9, 9), "N", ("N",), ("N",), False), inbox)
        assert decision.move in (None, "N") and agent.belief()["note"]
    assert all(isinstance(agent.describe(frame.payload), str | None) for frame in inbox)


def test_a_frame_with_a_bad_tag_is_not_believed(overheard):
    briefing, frame = overheard
    for payload, peers in ((frame.payload, 5), (frame.payload[:-1] + bytes([frame.payload[-1] ^ 1]), 0)):
        agent = Formation(briefing("uav2"))
        agent.step(Observation(61, (9, 9), "N", (), (), False), [Frame("uav1", payload)])
        assert len(agent.belief()["peers"]) == peers
