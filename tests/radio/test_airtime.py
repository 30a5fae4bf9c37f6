import math
from pathlib import Path

import pytest
from airwaves import Bench

from swarmrig.api.faults import Fault
from swarmrig.broker.radio.settings import Radio

PAIR = [(0, 0), (1, 0)]


def heard_by_ground(bench, ticks, *frames):
    return sum(len(bench.step(*frames)["ground"]) for _ in range(ticks))


@pytest.mark.parametrize(
    ("spreading_factor", "khz", "size", "ms"),
    [  # from the test suites of signetlabdei/lorawan and lora-rs/lora-rs
        *[(7, 125, 10, 41.216), (8, 125, 10, 72.192), (12, 125, 50, 2301.952), (7, 250, 38, 41.088)],
        *[(7, 125, 38, 82.176), (8, 125, 38, 143.872), (8, 125, 39, 154.112), (9, 125, 38, 267.264)],
        *[(10, 125, 38, 493.568), (11, 125, 38, 1069.056), (12, 125, 38, 1974.272)],
    ],
)
def test_the_11_lora_airtimes_are_met(spreading_factor, khz, size, ms):
    radio = Radio(spreading_factor=spreading_factor, bandwidth_khz=khz).resolved(Path())
    assert 1000 * radio.airtime_s(size) == pytest.approx(ms, abs=1e-6)


def test_frames_leave_in_order_at_the_bit_rate_and_a_full_queue_drops_the_newest():
    bench = Bench(PAIR, bit_rate_bps=80, overhead_bytes=14, queue_frames=3, medium="private")
    bench.step(*(("uav1", bytes([number])) for number in range(4)))  # 1.5 ticks each
    assert [[frame.payload[0] for frame in bench.step()["ground"]] for _ in range(6)] == [[], [0], [1], [], [2], []]
    assert bench.dropped == {"queue": 1}


def test_a_frame_is_offered_at_a_random_moment_and_is_a_tick_late_only_if_it_runs_over():
    bench = Bench(PAIR, bit_rate_bps=8000, medium="aloha")  # a tenth of a tick
    late = [
        not bench.step(("uav1", bytes(100)))["ground"] + bench.step()["ground"] and bool(bench.step()["ground"])
        for _ in range(500)
    ]
    assert sum(late) == pytest.approx(50, abs=20)
    assert bench.channel.figures()["radio_delay_ms"] == pytest.approx(100)


def test_a_duty_cycle_caps_the_time_on_the_air():
    heard = heard_by_ground(Bench(PAIR, profile="lora"), 1000, ("uav1", bytes(38)))
    assert 0.0095 < heard * 0.082176 / 1000 <= 0.0101


@pytest.mark.parametrize("size", [1, 38, 200])
def test_a_node_that_keeps_to_its_briefed_budget_loses_nothing_to_the_queue(size):
    bench = Bench(PAIR, profile="lora", queue_frames=2, fading="none")
    per_tick, overhead = Radio(profile="lora").resolved(Path()).airtime_budget(1.0)
    credit = sent = heard = 0
    for _ in range(1000):
        count, credit = divmod(credit + per_tick, size + overhead)
        sent += count
        heard += heard_by_ground(bench, 1, *[("uav1", bytes(size))] * int(count))
    assert heard >= sent - 1 > 20
    assert not bench.dropped


def test_neighbours_share_the_medium_fairly_and_distant_senders_do_not():
    def heard_from(cells, medium):
        bench = Bench(cells, bit_rate_bps=1600, medium=medium)  # room for two frames a tick
        frames = [(name, bytes(100)) for name in ("uav1", "uav2") for _ in range(4)]
        senders = [frame.sender for _ in range(200) for frame in bench.step(*frames)["ground"]]
        return senders.count("uav1"), senders.count("uav2")

    together = [(0, 0), (1, 0), (2, 0)]
    assert heard_from(together, "private") == (398, 398)
    assert heard_from(together, "shared") == pytest.approx((195, 195), rel=0.1)
    assert heard_from([(0, 0), (40, 0), (2, 0)], "shared") == pytest.approx((380, 0), rel=0.02)


def test_senders_that_cannot_hear_each_other_collide_between_them():
    frames = ("uav1", bytes(40), "ground"), ("uav2", bytes(40), "ground")
    hidden, near = (Bench([(-x, 0), (x, 0), (0, 0)], bit_rate_bps=1600) for x in (10, 5))
    assert heard_by_ground(hidden, 200, *frames) < 280 < 390 < heard_by_ground(near, 200, *frames)
    assert set(hidden.dropped) == {"collision"}


@pytest.mark.parametrize("load", [0.25, 1.0])
def test_aloha_carries_what_theory_says_so_that_more_talk_delivers_less(load):
    senders = 50
    bench = Bench([(0, 0)] * (senders + 1), bit_rate_bps=80 * senders / load, medium="aloha")
    heard = heard_by_ground(bench, 61, *((name, bytes(10), "ground") for name in bench.mission.nodes[:-1]))
    assert heard / (60 * senders) == pytest.approx(math.exp(-2 * load), abs=0.03)


def test_a_queue_dies_with_its_node():
    bench = Bench(PAIR, bit_rate_bps=80)
    bench.step(*[("uav1", bytes(25))] * 3)
    bench.channel.set_faults([Fault("kill", 2, node="uav1")])
    bench.step()
    bench.channel.set_faults([])
    bench.step(("uav1", b"new"))
    assert [frame.payload for _ in range(10) for frame in bench.step()["ground"]] == [b"new"]
    assert bench.dropped == {"dead": 3}


def test_the_mediums_budget_is_what_a_crowd_gets_through_it():
    keys = {"bit_rate_bps": 8000, "duty_cycle": 0.5}
    bench = Bench([(0, 0)] * 7, **keys)
    heard = heard_by_ground(bench, 101, *[(name, bytes(100)) for name in bench.mission.nodes[:-1]] * 4)
    assert heard == pytest.approx(Radio(**keys).resolved(Path()).medium_budget(1.0), rel=0.06)
    assert Radio(**keys, medium="private").resolved(Path()).medium_budget(1.0) is None
