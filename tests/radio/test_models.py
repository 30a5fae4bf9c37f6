import csv
import math
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from airwaves import Bench

from swarmrig.api.faults import Fault
from swarmrig.api.links import open_signal_dbm
from swarmrig.broker.radio.delivery_curve import delivery
from swarmrig.broker.radio.settings import Radio

FRIIS = {"model": "friis", "tx_dbm": 0, "sensitivity_dbm": -80, "frequency_mhz": 2385.6726}  # 40 dB at 1 m: to 100 m


def dbm(watts):
    return 10 * math.log10(1000 * watts)


def after(losses, lost):
    return losses[1:][losses[:-1] == lost].mean()


def test_the_15_ns3_vectors_are_met(shared):
    rows = list(csv.DictReader((shared / "data/links/ns3_propagation_vectors.csv").read_text().splitlines()))
    assert len(rows) == 15
    for row in rows:
        keys = {
            "model": row["model"].replace("_", "-"),
            "tx_dbm": dbm(float(row["tx_w"])),
            "frequency_mhz": 2398.339664,
        }
        if row["model"] == "two_ray":
            keys["ground_height_m"] = 1.5 + float(row["rx_z_m"])
        for sign, hearers in ((-1, {"ground"}), (1, set())):
            threshold = dbm(float(row["expected_rx_w"]) + sign * float(row["tolerance_w"]))
            bench = Bench([(0, 0), (1, 0)], cell_m=float(row["rx_x_m"]), sensitivity_dbm=threshold, **keys)
            assert bench.hearers("uav1") == hearers, row


@pytest.mark.parametrize(
    ("loss", "burst_ticks", "mean_burst"),
    [(0.2, None, 1.25), (0.2, 5, 5), (0.5, 12, 12), (0.1, 1, 1), (0.4, 1.2, 1.2), (0.9, 9, 9)],
)
def test_mean_loss_and_burst_length_match_their_settings(loss, burst_ticks, mean_burst):
    bench = Bench([(0, 0)] * 41, loss=loss, burst_ticks=burst_ticks)
    links = np.array([[not inbox for inbox in bench.step(("ground", b"")).values()][:-1] for _ in range(3001)])[1:].T
    bursts = [len(list(run)) for link in links for lost, run in groupby(link.tolist()) if lost]
    assert links.mean() == pytest.approx(loss, rel=0.04)
    assert np.mean(bursts) == pytest.approx(mean_burst, rel=0.04)
    assert abs(np.corrcoef(links[:20].ravel(), links[20:].ravel())[0, 1]) < 0.04


def test_bursts_grow_where_a_fault_raises_the_loss_past_what_they_can_add_up_to():
    bench = Bench([(0, 0)] * 2, loss=0.2, burst_ticks=2, faults=[Fault("degrade", 1, loss=0.9)])
    assert bench.losses(3000).mean() == pytest.approx(0.9, abs=0.02)


def test_a_burst_model_fitted_to_the_sigfox_trace_repeats_its_memory(shared):
    runs = Radio(loss_trace="derived_sigfox_packets.csv").resolved(shared / "data/links").loss_trace
    bursts = [lost for _, lost in runs if lost]
    fitted = {"loss": sum(bursts) / sum(map(sum, runs)), "burst_ticks": float(np.mean(bursts))}
    losses = Bench([(0, 0), (0, 0)], **fitted).losses(40_000)
    assert after(losses, True) == pytest.approx(0.25, abs=0.015)
    assert after(losses, False) == pytest.approx(0.08, abs=0.004)


@pytest.mark.parametrize("radio", [{"loss": 0.4, "burst_ticks": 6}, {"loss_trace": [[5, 3], [2, 6]]}])
def test_outages_follow_time_and_not_traffic(radio):
    steady = Bench([(0, 0), (0, 0)], **radio).losses(200)
    bench, heard = Bench([(0, 0), (0, 0)], **radio), []
    for tick in range(201):
        heard.append(len(bench.step(*[("uav1", b"")] * (3 * (tick % 4 == 0)))["ground"]))
    assert heard[1::4] == [0 if lost else 3 for lost in steady[::4]]
    assert set(heard[1::4]) == {0, 3}


def test_a_link_replays_a_trace_round_and_round():
    losses = "".join(".x"[lost] for lost in Bench([(0, 0), (0, 0)], loss_trace=[[3, 1], [1, 2]]).losses(14).tolist())
    assert losses in "...x.xx" * 3


def test_a_table_is_interpolated_and_ends_at_its_last_row():
    radio = Radio(delivery_table=[[100, 1], [200, 0.5], [400, 0.1]])
    assert delivery(radio, 50, 9, with_ground=False) == pytest.approx(
        [1, 1, 1, 0.75, 0.5, 0.4, 0.3, 0.2, 0.1, 0], abs=0.025
    )


def test_fading_and_shadowing_follow_their_distributions_and_combine_with_bursts():
    margins_db = [20 * math.log10(100 / metres) for metres in (50, 100, 150)]
    rayleigh = [math.exp(-(10 ** (-margin / 10))) for margin in margins_db]
    for keys, expected in (
        ({"fading": "rayleigh"}, rayleigh),
        ({"shadowing_db": 6}, [(1 + math.erf(margin / 6 / math.sqrt(2))) / 2 for margin in margins_db]),
        ({"fading": "rayleigh", "loss": 0.5, "burst_ticks": 9}, [share / 2 for share in rayleigh]),
    ):
        assert delivery(Radio(**FRIIS, **keys), 50, 3, with_ground=False)[1:] == pytest.approx(expected, abs=0.025)


def test_a_shadow_is_the_same_both_ways_and_stays_while_nobody_moves():
    outcomes = set()
    for seed in range(12):
        bench = Bench([(0, 0), (5, 0)], seed=seed, shadowing_db=8, **FRIIS)
        outcomes.add(frozenset([*bench.losses(5).tolist(), *bench.losses(5, "ground", "uav1").tolist()]))
    assert outcomes == {frozenset([True]), frozenset([False])}


def test_each_wall_weakens_the_signal_and_the_ground_stations_gain_strengthens_it():
    def heard(walls, **keys):
        return Bench([(0, 0), (5, 0)], cell_m=10.0, no_fly=walls, wall_loss_db=4, **FRIIS, **keys).hearers("uav1")

    assert heard([(2, 0)]) == heard([(2, 0), (3, 0)], ground_gain_db=3) == {"ground"}  # 6 dB to spare in the open
    assert heard([(2, 0), (3, 0)]) == set()


@pytest.mark.parametrize(
    ("profile", "step_m", "measured"),
    [
        ("esp-now", 50, {100: 1, 150: 0.995, 200: 0.92, 250: 0.81, 300: 0.47}),  # the roots of round-trip shares
        ("lora", 570, {570: 1, 1140: 1, 1710: 0.7, 2280: 0.61, 2850: 0.44}),
        ("sik", 500, {500: 0.9, 1000: 0.5, 2000: 0}),
    ],
)
def test_on_the_ground_a_profile_reaches_as_far_as_its_sources_say(profile, step_m, measured):
    shares = delivery(
        Radio(profile=profile, **{"tx_dbm": 22} if profile == "lora" else {}),
        step_m,
        max(measured) // step_m,
        with_ground=False,
    )
    assert {metres: shares[metres // step_m] for metres in measured} == pytest.approx(measured, abs=0.13)


def test_the_wifi_profile_gives_the_measured_signal_within_its_spread():
    budget = Radio(profile="wifi", tx_dbm=20).resolved(Path()).budget()
    for metres, median_dbm, spread_db in ((5, -49, 8.5), (10, -53, 3.4), (15, -56, 3.3), (20, -63, 3.0)):
        assert open_signal_dbm(budget, metres, 1.5, 1.5, False) == pytest.approx(median_dbm, abs=spread_db)
