import math

import numpy as np
import pytest
from airwaves import Bench
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import breadth_first_order

from swarmrig.api.faults import Fault
from swarmrig.broker.radio.traffic import DROP_REASONS, EVERYONE

RADIOS = [
    {"loss": 0.4},
    {"loss": 0.3, "burst_ticks": 4, "jitter_ticks": 2},
    {"loss_trace": [[3, 1], [1, 2]], "latency_ticks": 1},
    {"delivery_table": [[0, 1], [300, 0.2]], "line_of_sight": True},
    {"profile": "wifi", "wall_loss_db": 6},
    {"profile": "esp-now", "topology": "star"},
    {"bit_rate_bps": 400, "medium": "aloha", "queue_frames": 2},
    {"bit_rate_bps": 400, "ground_range_m": 400},
]
NOISE = [Fault("duplicate", 1, probability=0.3), Fault("corrupt", 1, probability=0.3)]


def test_a_frame_reaches_exactly_as_far_as_the_range():
    assert Bench([(0, 0), (12, 0), (12, 1), (-8, -8), (9, 9)]).hearers("uav1") == {"uav2", "uav4"}
    assert Bench([(0, 0), (3, 0)], cell_m=0.1, range_m=0.3).hearers("uav1") == {"ground"}
    assert Bench([(0, 0), (0, 0), (0, 1)], range_m=0).hearers("uav1") == {"uav2"}


@pytest.mark.parametrize(("nodes", "range_m"), [(7, 900), (300, 30), (300, 250), (60, math.inf)])
def test_inboxes_and_ground_contact_match_a_check_of_every_pair(nodes, range_m):
    cells = np.random.default_rng(nodes).integers(-3, 150, (nodes, 2))
    bench = Bench(cells, range_m=range_m)
    names = bench.mission.nodes
    in_range = 20 * np.linalg.norm(cells[:, None] - cells, axis=2) <= range_m
    np.fill_diagonal(in_range, False)
    bench.step(*((name, b"") for name in names))
    heard = [[frame.sender for frame in inbox] for inbox in bench.step().values()]
    assert heard == [[names[sender] for sender in row.nonzero()[0]] for row in in_range]
    assert bench.dropped.get("range", 0) == nodes * (nodes - 1) - in_range.sum()
    connected = len(breadth_first_order(in_range, nodes - 1, return_predecessors=False)) - 1
    assert bench.channel.figures()["ground_contact"] == round(connected / (nodes - 1), 6)


def test_an_addressed_frame_reaches_its_addressee_alone():
    bench = Bench([(0, 0), (1, 0), (30, 0), (2, 0)])
    assert bench.hearers("uav1", "ground") == {"ground"}
    assert bench.hearers("uav1", "uav3") == bench.hearers("uav1", "uav1") == set()
    assert bench.dropped == {"range": 2}


def test_a_frame_arrives_one_tick_after_its_latency():
    bench = Bench([(0, 0), (1, 0)], latency_ticks=3)
    bench.step(("uav1", b"late"))
    assert [bench.step()["ground"] for _ in range(5)] == [[], [], [], [("uav1", b"late")], []]


def test_frames_over_the_mtu_or_the_budget_are_dropped_and_counted():
    bench = Bench([(0, 0), (1, 0), (2, 0)], mtu_bytes=3, frames_per_tick=2)
    bench.step(*(("uav1", payload) for payload in (b"abcd", b"abc", b"b", b"c")), ("uav2", b"d"))
    assert [frame.payload for frame in bench.step()["ground"]] == [b"abc", b"b", b"d"]
    assert [(serial, to, DROP_REASONS[why]) for serial, to, why in bench.drops] == [
        (0, EVERYONE, "mtu"),
        (3, EVERYONE, "frames_per_tick"),
    ]


def test_only_jitter_lets_frames_overtake_and_an_inbox_stays_in_order():
    def arrivals(jitter_ticks):
        bench = Bench([(0, 0), (1, 0), (2, 0)], latency_ticks=1, jitter_ticks=jitter_ticks)
        sent = [[(f"uav{s}", bytes([tick, s, n])) for s in (1, 2) for n in (0, 1)] for tick in range(1, 100)]
        inboxes = [[frame.payload for frame in bench.step(*frames)["ground"]] for frames in [*sent, *[[]] * 6]]
        assert all(inbox == sorted(inbox) for inbox in inboxes)
        delays = {tick - payload[0] for tick, inbox in enumerate(inboxes, 1) for payload in inbox}
        return [payload for inbox in inboxes for payload in inbox], delays

    (steady, steady_delays), (jittered, delays) = arrivals(0), arrivals(3)
    assert steady == sorted(jittered) != jittered
    assert (steady_delays, delays) == ({2}, {2, 3, 4, 5})


def test_a_stronger_ground_radio_works_both_ways_and_for_no_other_link():
    bench = Bench([(20, 0), (35, 0), (0, 0)], ground_range_m=400)
    assert (bench.hearers("uav1"), bench.hearers("uav2"), bench.hearers("ground")) == ({"ground"}, set(), {"uav1"})


def test_a_star_joins_vehicles_only_by_way_of_the_ground_station():
    bench = Bench([(-12, 0), (12, 0), (13, 0), (0, 0)], topology="star")
    assert bench.hearers("uav2") == {"uav1", "ground"}
    assert bench.hearers("uav2", "uav1") == {"uav1"}
    assert bench.hearers("uav3") == set()
    assert bench.channel.figures()["ground_contact"] == pytest.approx(2 / 3)
    bench.channel.set_faults([Fault("kill", 1, node="ground")])
    assert bench.hearers("uav2") == set()


def test_a_frame_between_vehicles_in_a_star_must_survive_two_links():
    bench = Bench([(0, 0), (1, 0), (2, 0)], topology="star", loss=0.3)
    assert bench.losses(3000, receiver="uav2").mean() == pytest.approx(1 - 0.7**2, abs=0.03)


def test_no_fly_cells_block_the_line_of_sight_only_if_asked():
    cells, wall = [(0, 0), (4, 0), (0, 4), (4, 4), (3, 5)], [(2, 0), (1, 2)]
    assert Bench(cells, no_fly=wall).hearers("uav1") == {"uav2", "uav3", "uav4", "ground"}
    bench = Bench(cells, no_fly=wall, line_of_sight=True)
    assert bench.hearers("uav1") == {"uav3", "uav4"}
    bench.channel.set_faults([Fault("new_no_fly", 1, cells=((2, 1),))])  # closes a diagonal wall with (1, 2)
    assert bench.hearers("uav1") == {"uav3"}
    assert bench.dropped == {"blocked": 5}


@pytest.mark.parametrize("ground", [(-20, 5), (5, -90_000), (90_000, 5)])
def test_there_are_no_walls_outside_the_airspace(ground):
    walls = [(x, y) for x in range(30, 40) for y in range(10) if ground[0] < 0 or y != 5]
    assert Bench([(5, 5), ground], no_fly=walls, line_of_sight=True, range_m=math.inf).hearers("uav1") == {"ground"}


def test_the_line_of_sight_is_the_same_from_both_ends():
    rng = np.random.default_rng(1)
    bench = Bench(rng.integers(-3, 20, (60, 2)), no_fly=map(tuple, rng.integers(0, 20, (40, 2))), line_of_sight=True)
    bench.step(*((name, b"") for name in bench.mission.nodes))
    links = {(name, frame.sender) for name, inbox in bench.step().items() for frame in inbox}
    assert bench.dropped["blocked"] > 100 < len(links)
    assert links == {link[::-1] for link in links}


@pytest.mark.parametrize("radio", RADIOS, ids=str)
def test_a_far_away_silent_vehicle_changes_no_other_frames_fate(radio):
    def inboxes(names, cells, seed=1):
        bench = Bench(cells, names=names, faults=NOISE, seed=seed, **radio)
        talkers = ["uav1", "uav2", "uav3", "ground"]
        ticks = [bench.step(*((name, bytes([tick, n])) for name in talkers for n in (0, 1))) for tick in range(40)]
        return [[tick[name] for name in talkers] for tick in ticks]

    near = [(-3, -3), (2, 0), (0, 6), (4, 4)]
    alone = inboxes(["uav1", "uav2", "uav3"], near)
    assert inboxes(["far", "uav1", "uav2", "uav3"], [(42, 42), *near]) == alone
    assert inboxes(["uav1", "uav2", "uav3"], near, seed=2) != alone


@settings(max_examples=60)
@given(st.sampled_from(RADIOS), st.randoms(use_true_random=False))
def test_every_frame_is_delivered_or_counted_as_dropped_for_each_of_its_receivers(radio, rng):
    bench = Bench([(rng.randint(0, 25), rng.randint(0, 25)) for _ in range(5)], no_fly=[(9, 9)], mtu_bytes=20, **radio)
    names, due, delivered = bench.mission.nodes, [], 0
    for _ in range(6):
        kind = rng.choice(["kill", "freeze", "mute", "deaf", "broker", "partition", "blackout"])
        node = None if kind == "broker" else rng.choice(names)
        bench.channel.set_faults([Fault(kind, 1, node=node, nodes=names[:2], region=(0, 0, 9, 9))])
        frames = [(name, bytes(rng.randint(0, 22)), *rng.sample(names, rng.randint(0, 1))) for name in names[1:]] * 5
        frames.sort(key=lambda frame: names.index(frame[0]))
        due += [1 if frame[2:] else len(names) - 1 for frame in frames]
        delivered += sum(map(len, bench.step(*frames).values()))
    delivered += sum(len(inbox) for _ in range(45) for inbox in bench.step().values())
    unsent = [serial for serial, receiver, _ in bench.drops if receiver == EVERYONE]
    assert len(set(unsent)) == len(unsent)
    assert delivered + sum(bench.dropped.values()) == sum(due) - sum(due[serial] - 1 for serial in unsent)
