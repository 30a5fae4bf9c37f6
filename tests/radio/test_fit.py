"""`swarmrig radio --fit` and `--map`."""

import json
import math
import tomllib
from pathlib import Path

import numpy as np
import pytest
from flying import swarmrig_cli
from pymavlink.dialects.v20 import common as mav

import swarmrig
from swarmrig.broker.radio import flight_logs
from swarmrig.broker.radio.fitting import fit
from swarmrig.broker.radio.settings import Radio
from swarmrig.errors import BadInput
from swarmrig.recording.link_log import recorded_links
from swarmrig.recording.loading import load_run

RANGE = Radio().resolved(Path())
KNOWN = {"model": "log-distance", "tx_dbm": 0, "sensitivity_dbm": -95, "exponent": 2.6, "system_loss_db": 0}


def fitted(tmp_path, header, rows, base=RANGE):
    (path := tmp_path / "flight.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return fit(flight_logs.read_csv(path), base, path.name)


def test_the_flying_wings_exponent_is_recovered_and_the_saved_radio_flies(shared, tmp_path):
    log, out = shared / "data/links/derived_flying_wing_rssi.csv", tmp_path / "wing.png"
    shown = json.loads(
        swarmrig_cli("radio", "--fit", log, "--set", "radio.profile=lora", "--out", out, "--json").stdout
    )
    assert shown["exponent"] == pytest.approx(2.22, abs=0.1)
    assert 600 < shown["trusted_to_m"] < 660 and out.read_bytes().startswith(b"\x89PNG")
    assert tomllib.loads((tmp_path / "wing.toml").read_text())["radio"] == shown["radio"]
    assert swarmrig.run(tmp_path / "wing.toml", {"max_ticks": 5, "strategy": "greedy"}).frames_delivered


@pytest.mark.parametrize("rayleigh", [False, True])
def test_known_figures_are_recovered_though_the_weak_frames_are_missing(rayleigh, tmp_path):
    rng = np.random.default_rng(1)
    metres, power_dbm = rng.uniform(40, 900, 3000).round(1), rng.choice([10, 20], 3000)
    dbm = (
        20 - 45 - 27 * np.log10(metres) + rng.normal(0, 4, 3000) + rayleigh * 10 * np.log10(rng.exponential(size=3000))
    )
    heard = dbm > -100
    rows = zip(metres[heard], (dbm + power_dbm - 20).round(1)[heard], power_dbm[heard], strict=True)
    keys = fitted(tmp_path, "Distance (m),RSSI,tx_dbm", rows).keys
    assert np.polyfit(np.log10(metres[heard]), dbm[heard], 1)[0] > -24  # a plain line is far off
    assert keys["exponent"] == pytest.approx(2.7, abs=0.12)
    assert (keys["shadowing_db"], keys["system_loss_db"]) == pytest.approx((4, 45 - 40.05), abs=2)
    assert keys["fading"] == ("rayleigh" if rayleigh else "none")


@pytest.mark.parametrize("when_lost", ["", 0, -128, "NaN"])
def test_a_log_of_every_packet_gives_the_sensitivity_too(when_lost, tmp_path):
    rng = np.random.default_rng(1)
    metres = rng.uniform(40, 900, 5000).round()
    dbm = (-25 - 25 * np.log10(metres) + rng.normal(0, 3, 5000)).round(1)
    rows = [(m, level if level >= -92 else when_lost, int(level >= -92)) for m, level in zip(metres, dbm, strict=True)]
    found = fitted(tmp_path, "distance_m,rssi_dbm,received", rows)
    assert found.keys["sensitivity_dbm"] == pytest.approx(-92, abs=0.4) and not found.assumed


@pytest.mark.parametrize("misread_dbm", [0, -200])
def test_a_few_misreadings_do_not_move_the_fit(misread_dbm, tmp_path):
    metres = np.linspace(40, 3000, 1000).round()
    dbm = (-30 - 26 * np.log10(metres) + np.random.default_rng(4).normal(0, 5, 1000)).round()
    rows = np.column_stack([metres, dbm])[dbm > -115]
    clean = fitted(tmp_path, "distance_m,rssi_dbm", rows).keys
    rows[300:303, 1] = misread_dbm
    found = fitted(tmp_path, "distance_m,rssi_dbm", rows)
    for key in ("exponent", "shadowing_db", "sensitivity_dbm"):
        assert found.keys[key] == pytest.approx(clean[key], rel=0.03)
    assert f"such as {misread_dbm} dBm" in found.assumed[0]


def test_near_strengths_count_where_the_far_ones_are_too_few(tmp_path):
    found = fitted(tmp_path, "distance_m,rssi_dbm", [(10, -50), (100, -70), (1000, -90)])
    assert (found.keys["exponent"], found.near_m) == pytest.approx((2, 10), abs=0.02)


def test_delivery_alone_gives_the_exponent_and_the_steady_loss(tmp_path):
    rows = [(m, 500, round(450 * math.exp(-((m / 600) ** 2.4)))) for m in range(50, 1000, 50)]
    keys = fitted(tmp_path, "distance_m,sent,received", rows).keys
    assert (keys["exponent"], keys["loss"]) == pytest.approx((2.4, 0.1), abs=0.02)


def test_a_recording_gives_back_the_radio_that_made_it(tmp_path):
    radio = KNOWN | {"fading": "rayleigh", "loss": 0.2}
    strategy = f"{Path(__file__).parents[2] / 'examples' / 'beacon.py'}:Beacon"
    swarmrig.run(
        {"strategy": strategy, "radio": radio, "max_ticks": 150, "fleet": {"vehicles": 20}, "world": {"areas": []}},
        out=tmp_path,
    )
    keys = fit(recorded_links(load_run(tmp_path)), Radio(model="friis", tx_dbm=0).resolved(Path()), "run").keys
    assert keys["exponent"] == pytest.approx(2.6, abs=0.15) and keys["loss"] == pytest.approx(0.2, abs=0.05)
    assert keys["sensitivity_dbm"] == pytest.approx(-95, abs=0.5) and keys["fading"] == "rayleigh"


def test_a_field_recording_is_read_and_refused_if_nobody_flew_far():
    log = recorded_links(load_run(Path(__file__).parents[1] / "released" / "field"))
    _, sent, received = log.deliveries.sum(axis=0)
    assert 0.8 * sent < received <= sent
    with pytest.raises(BadInput, match="3 distances or more"):
        fit(log, RANGE, "field")


def test_a_telemetry_log_is_read_past_damage_and_fixes_without_a_position(tmp_path):
    vehicle, data = mav.MAVLink(None, 1, 1), b""
    for second, north_m in enumerate([None, 0, *range(50, 1500, 10)]):
        latitude = 0 if north_m is None else round((47 + north_m / 111_171) * 1e7)
        level = round(1.9 * (127 - 20 - 24 * math.log10(north_m or 1)))
        messages = [
            vehicle.global_position_int_encode(0, latitude, 80_000_000 * bool(latitude), 0, 0, 0, 0, 0, 0),
            vehicle.radio_status_encode(level, level, 100, 40, 40, 0, 0),
        ]
        for message in messages:
            data += (10**15 + second * 10**6).to_bytes(8) + message.pack(vehicle, force_mavlink1=second % 2 == 1)
        data += b"\x01\x02\x03" * (second == 30)
    (tmp_path / "flight.tlog").write_bytes(data[:-3])
    found = fit(flight_logs.read_tlog(tmp_path / "flight.tlog"), RANGE, "flight.tlog")
    assert (found.keys["exponent"], found.far_m / 1000) == pytest.approx((2.4, 1.48), abs=0.02)


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("distance_m,rssi_dbm", [(100, -60), (110, -61), (120, -62)], "at least 1.5 times the nearest"),
        ("distance_m,rssi_dbm", [(m, -60 - m % 7) for m in range(50, 500, 10)], "does not weaken steadily"),
        ("distance_m,rssi_dbm", [(100, 180)], "line 2: rssi_dbm is 180; accepted: dBm"),
        ("distance_m,rssi_dbm", [(100, "")], "3 distances or more"),
        ("distance_m,delivery", [(m, 1) for m in (10, 100, 300)], "100% of the frames arrived"),
        ("time,volts", [(1, 2)], "no header row with the columns distance_m"),
        ("distance_m,volts", [(1, 2)], "no column rssi_dbm, delivery"),
    ],
)
def test_a_log_that_cannot_carry_a_fit_is_refused_with_the_cause(header, rows, message, tmp_path):
    with pytest.raises(BadInput, match=message):
        fitted(tmp_path, header, rows)


def test_the_map_shows_the_shadow_of_a_ridge(tmp_path):
    heights = [[0] * 15 + [120] + [0] * 15] * 2
    (tmp_path / "ridge.toml").write_text(
        f"[world]\nterrain = {{ heights_m = {heights * 20}, spacing_m = 30, corner_m = [-100, -100] }}\n"
        '[ground]\nposition = [0, 0]\n[radio]\nprofile = "wifi"\n'
    )
    shown = json.loads(
        swarmrig_cli("radio", tmp_path / "ridge.toml", "--map", "--out", tmp_path / "map.svg", "--json").stdout
    )
    east_m, shares = np.array(shown["east_m"]), np.array(shown["delivery"])[15]
    assert shares[east_m < 300].min() > 0.8 > 0.1 > shares[east_m > 420].max()
    assert "<svg" in (tmp_path / "map.svg").read_text()
