"""The shared medium against ns-3 and ALOHA, and what it tells agents and the summary."""

import copy
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from airwaves import Bench

import swarmrig
from swarmrig import Frame
from swarmrig.api.faults import Fault
from swarmrig.broker.radio.settings import GroupRadio
from swarmrig.errors import BadInput
from swarmrig.recording.loading import load_run

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import _aloha
import _ns3_cases

FRIIS = {"model": "friis", "tx_dbm": 0, "sensitivity_dbm": -80, "frequency_mhz": 2385.6726}  # 40 dB at 1 m: to 100 m
AIRTIME = [{}, {"bit_rate_bps": 1e6}]


def heard(bench, ticks, *frames, by="ground"):
    return [frame for _ in range(ticks) for frame in bench.step(*frames)[by]] + bench.step()[by]


@pytest.mark.parametrize("name", ["clique-n20-b200-100", "hidden-50", "hidden-nearfar-25", "scatter-n50-10hz-rayleigh"])
def test_wifi_delivers_as_ns3_does(name, shared):
    [case] = [case for case in _ns3_cases.read_cases(shared / "data/wifi/ns3-broadcast.csv") if case["case"] == name]
    delivery, delay_ms = _ns3_cases.accuracy(case)
    assert delivery == pytest.approx(float(case["delivery"]), abs=0.03)
    assert delay_ms == pytest.approx(float(case["mean_delay_ms"]), rel=0.1)


@pytest.mark.parametrize("period_s", [6, 5.66, 3])  # the duty cycle allows a frame every 5.66 s
def test_lora_without_capture_is_pure_aloha_up_to_its_duty_cycle_and_no_worse_beyond(period_s):
    sent = min(1, period_s / 5.6576)
    expected = sent * _aloha.pure_aloha(25, period_s / sent)
    assert _aloha.delivered(25, 6000, False, period_s) == pytest.approx(expected, abs=0.03)


def test_lora_captures_as_lorasim_does():
    assert _aloha.delivered(50, 6000, True) == pytest.approx(_aloha.WITH_CAPTURE[50], abs=0.03)


def test_weak_senders_drown_a_frame_together_that_none_of_them_would_alone():
    def share(others):  # each is 8 dB weaker at the ground station, and on the air nearly all the time
        bench = Bench([(2, 0), *[(-5, 0)] * others, (0, 0)], spreading_factor=7, medium="aloha", **FRIIS)
        noise = [(name, bytes(150)) for name in bench.mission.nodes[1:-1]] * 4
        return sum(frame.sender == "uav1" for frame in heard(bench, 50, ("uav1", b""), *noise)) / 50

    assert share(1) > 0.9 > 0.1 > share(3)


def test_an_addressed_frame_is_retried_until_it_is_acknowledged_and_arrives_once():
    def payloads(*addressee):
        bench = Bench([(0, 0), (1, 0)], bit_rate_bps=1e6, retries=2, loss=0.5)
        frames = [frame for n in range(1000) for frame in bench.step(("uav1", b"%d" % n, *addressee))["ground"]]
        frames += bench.step()["ground"] + bench.step()["ground"]
        assert len(frames) == len(set(frames)) == 1000 - bench.dropped["loss"]
        return len(frames) / 1000

    assert (payloads(), payloads("ground")) == pytest.approx((0.5, 1 - 0.5**3), abs=0.04)


def test_retries_to_a_dead_node_load_the_channel():
    def load(*faults):
        bench = Bench([(0, 0), (1, 0)], bit_rate_bps=80_000, retries=3, faults=faults)
        heard(bench, 50, ("uav1", bytes(100), "ground"))
        return bench.channel.figures()["channel_load"]

    assert (load(), load(Fault("kill", 1, node="ground"))) == pytest.approx((0.01, 0.04), rel=0.05)


def test_the_middle_of_a_star_repeats_a_frame_in_airtime_of_its_own():
    bench = Bench([(-10, 0), (10, 0), (0, 0)], bit_rate_bps=80_000, topology="star")
    assert [frame.sender for frame in heard(bench, 20, ("uav1", bytes(100)), by="uav2")][:19] == ["uav1"] * 19
    assert 15 < bench.channel.figures()["radio_delay_ms"] < 17  # 10 ms to the ground station, and 20 to the other
    assert not bench.dropped


@pytest.mark.parametrize("topology", ["mesh", "star"])
@pytest.mark.parametrize("medium", ["shared", "aloha", "private"])
@pytest.mark.parametrize(
    "model", [{"range_m": 120}, FRIIS | {"fading": "rayleigh", "shadowing_db": 4}], ids=["range", "power"]
)
def test_each_frame_is_accounted_for_at_each_receiver_through_overload_moves_and_faults(topology, medium, model):
    keys = {"bit_rate_bps": 8000, "retries": 2, "queue_frames": 6, "loss": 0.2, "duty_cycle": 0.5}
    bench, rng = Bench([(0, 0)] * 7, topology=topology, medium=medium, **keys, **model), np.random.default_rng(3)
    names, meant, heard_by = bench.mission.nodes, [], []
    for tick in range(1, 260):
        bench.places[:-1] = rng.integers(-5, 6, (6, 2)) if tick % 3 == 0 else bench.places[:-1]
        kinds = rng.choice(["kill", "mute", "deaf", "freeze"], 2) if tick < 120 and tick % 5 == 0 else ()
        if tick % 5 < 2:
            bench.channel.set_faults([Fault(kind, tick, node=rng.choice(names)) for kind in kinds])
        frames = []
        for name in np.repeat(names, rng.integers(0, 3, 7) * (tick < 120)).tolist():
            addressee = [rng.choice(names)] * int(rng.integers(2))
            frames.append((name, b"%d " % len(meant) + bytes(int(rng.integers(200))), *addressee))
            meant.append(1 if addressee else 6)
        heard_by += [(frame.payload.split()[0], name) for name, inbox in bench.step(*frames).items() for frame in inbox]
    unsent = [serial for serial, receiver, _ in bench.drops if receiver == -1]
    at_the_hub = {int(serial) for serial, name in heard_by if name == "ground"}
    at_the_hub |= {serial for serial, receiver, _ in bench.drops if receiver == 6}
    counted_once = sum(meant[serial] - 1 - (serial in at_the_hub) for serial in unsent)
    assert len(heard_by) == len(set(heard_by)) > 50
    assert len(heard_by) + sum(bench.dropped.values()) + counted_once == sum(meant)


def test_a_frame_that_outlasts_its_tick_follows_moving_nodes():
    def arrives(cell):
        bench = Bench([(0, 0), (1, 0)], bit_rate_bps=80, medium="aloha", **FRIIS)
        bench.step(("uav1", bytes(30)))
        bench.places[0] = cell
        return len(heard(bench, 5))

    assert (arrives((3, 0)), arrives((30, 0))) == (1, 0)


@pytest.mark.parametrize("airtime", AIRTIME)
@pytest.mark.parametrize("trouble", [{}, {"jitter_ticks": 2, "faults": [Fault("corrupt", 1, probability=0.5)]}])
def test_each_receiver_is_told_the_power_that_reached_it(airtime, trouble):
    bench = Bench([(0, 0), (1, 0), (4, 0)], **FRIIS, **airtime, **trouble)
    inboxes = [bench.step(("uav1", b"x")) for _ in range(9)]
    levels = {(name, frame.rssi_dbm) for each in inboxes for name, inbox in each.items() for frame in inbox}
    assert levels == {("uav2", -66.0), ("ground", -78.1)}
    assert heard(Bench([(0, 0), (1, 0)], **airtime), 2, ("uav1", b"x"))[0].rssi_dbm is None


def test_a_frame_with_a_strength_is_still_a_pair():
    frame = Frame("uav1", b"x", rssi_dbm=-71.26)
    sender, payload = frame
    assert frame == Frame(sender, payload) == ("uav1", b"x") and isinstance(frame, Frame)
    copies = copy.deepcopy(frame), pickle.loads(pickle.dumps(frame)), frame._replace(payload=b"y")
    assert [each.rssi_dbm for each in (*copies, Frame(sender, payload))] == [-71.3, -71.3, -71.3, None]


@pytest.mark.parametrize("airtime", AIRTIME)
def test_a_groups_power_counts_for_what_it_sends_and_its_sensitivity_for_what_it_hears(airtime):
    groups = [GroupRadio(tx_dbm=10), GroupRadio(sensitivity_dbm=-90), None]
    bench = Bench([(0, 0), (10, 0), (20, 0), (-10, 0)], groups=groups, **FRIIS, **airtime)  # 10 dB reach 316 m
    assert [bench.hearers(name) for name in ("uav1", "uav2", "uav3")] == [{"uav2", "ground"}, set(), {"uav2"}]


@pytest.mark.parametrize("airtime", AIRTIME)
def test_a_jammer_deafens_those_near_it_while_it_lasts(airtime):
    bench = Bench([(0, 0), (3, 0), (-3, 0)], **FRIIS, **airtime)
    bench.channel.set_faults([Fault("jam", 1, position_m=(70.0, 0.0), power_dbm=-10.0)])
    assert (bench.hearers("uav1"), bench.dropped) == ({"ground"}, {"jammed": 1})
    assert bench.hearers("uav2") == {"uav1"}
    bench.channel.set_faults([])
    assert bench.hearers("uav1") == {"uav2", "ground"}


@pytest.mark.parametrize(
    "keys",
    [
        {"faults": [{"kind": "jam", "at": 1, "position_m": [0, 0]}]},
        {"fleet": {"groups": [{"vehicles": 1, "radio": {"tx_dbm": 3}}]}},
    ],
)
def test_what_needs_power_is_refused_on_the_range_radio(keys):
    with pytest.raises(BadInput, match="would have no effect: it needs a radio with a profile"):
        swarmrig.run(keys)


@pytest.mark.parametrize("keys", [{"latency_ticks": 2, "jitter_ticks": 3}, {"bit_rate_bps": 300, "queue_frames": 5}])
def test_the_information_age_is_that_of_a_flood_over_the_frames_that_arrived(keys):
    bench = Bench([(8, 0), (16, 0), (24, 0), (0, 0)], loss=0.3, tick_s=2.0, **keys)
    names, rng, ages = bench.mission.nodes, np.random.default_rng(1), []
    known = {name: np.zeros(3, np.uint8) for name in names}
    for tick in range(1, 200):
        for name, inbox in zip(names, bench.channel.deliver(tick).inboxes(), strict=True):
            known[name] = np.max([known[name], *(np.frombuffer(each.payload[:3], np.uint8) for each in inbox)], axis=0)
        for number in range(3):
            known[names[number]][number] = tick
        ages.append(tick - known["ground"].mean())
        bench.send(tick, [(name, known[name].tobytes() + bytes(30)) for name in names[:3] if rng.random() < 0.7])
    assert bench.channel.figures()["information_age_s"] == pytest.approx(2 * np.mean(ages))
    assert np.mean(ages) > 3


def test_silence_ages_the_grounds_information_in_a_fleet_of_any_size():
    bench = Bench([(0, 0)] * 101)
    heard(bench, 8)
    assert bench.channel.figures()["information_age_s"] == 5


@pytest.mark.parametrize("profile", ["wifi", "esp-now", "sik", "lora"])
def test_both_modes_give_one_digest_under_a_jammer_and_a_recording_keeps_each_strength(profile, tmp_path):
    agent = f"{Path(__file__).with_name('talkers.py')}:Sounder"
    keys = {"strategy": agent, "fleet.vehicles": 2, "max_ticks": 12, "radio.profile": profile, "tick_s": 6.0}
    here, apart = (
        swarmrig.run("standard", keys, faults=["jam:300,300@4-8"], mode=mode, out=tmp_path / mode)
        for mode in ("inproc", "lockstep")
    )
    figures = "digest", "metrics", "frames_dropped", "information_age_s", "radio_delay_ms", "channel_load"
    assert [here[key] for key in figures] == [apart[key] for key in figures]
    assert here.frames_dropped["jammed"]
    inboxes = [record.arrivals.inboxes()[:-1] for record in load_run(tmp_path / "lockstep").ticks() if record.arrivals]
    total = sum(frame.rssi_dbm for each in inboxes for inbox in each for frame in inbox)
    assert total == pytest.approx(apart.metrics["total_dbm"]) and total < 0
