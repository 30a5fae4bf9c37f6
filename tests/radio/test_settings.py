import math
import tomllib
from pathlib import Path

import pytest
import tomli_w

from swarmrig.broker.radio.settings import Radio
from swarmrig.errors import BadInput

TABLE = ((0, 1), (250.5, 0.75), (1200, 0.125))


def read(tmp_path, key, text):
    (tmp_path / "measured.csv").write_text(text, encoding="utf-8", newline="")
    return getattr(Radio(**{key: "measured.csv"}).resolved(tmp_path), key)


@pytest.mark.parametrize(
    "keys",
    [
        *({"profile": profile} for profile in ("wifi", "esp-now", "sik", "lora")),
        {},
        {"profile": "esp-now", "model": "range", "burst_ticks": 3},
        {"profile": "lora", "delivery_table": "table.csv", "loss_trace": "trace.csv"},
    ],
    ids=str,
)
def test_a_resolved_radio_stands_alone_as_toml_and_resolves_to_itself(keys, tmp_path):
    (tmp_path / "table.csv").write_text("distance_m,delivery\n0,1\n90,0.5\n")
    (tmp_path / "trace.csv").write_text("received\n1\n0\n")
    resolved = Radio(**keys).resolved(tmp_path)
    text = tomli_w.dumps(resolved.model_dump(exclude_unset=True, exclude_none=True))
    assert "profile" not in text and ".csv" not in text and "range_m" in text
    assert Radio(**tomllib.loads(text)).resolved(Path("nowhere")) == resolved


def test_a_profile_replaces_the_default_range_and_loss_and_yields_to_explicit_keys():
    plain, own = Radio(profile="lora"), Radio(profile="lora", loss=0.2, range_m=240, spreading_factor=12)
    figures = [(r.loss, r.hard_range_m, r.sensitivity_dbm) for r in (plain.resolved(Path()), own.resolved(Path()))]
    assert figures == [(0, math.inf, -124), (0.2, 240, -137)]


@pytest.mark.parametrize(
    "keys",
    [
        {"fading": "rayleigh"},
        {"exponent": 3, "model": "friis"},
        {"height_m": 30, "profile": "wifi"},
        {"duty_cycle": 0.1},
        {"overhead_bytes": 9, "profile": "lora"},
        {"bit_rate_bps": 300, "profile": "lora"},
        {"burst_ticks": 4, "profile": "sik"},
        {"wall_loss_db": 3, "line_of_sight": True, "model": "friis"},
        {"delivery_table": [[0, 1]], "model": "friis"},
        {"model": "table"},
    ],
    ids=str,
)
def test_a_key_that_would_do_nothing_is_refused_by_name(keys):
    with pytest.raises(BadInput, match=f"^radio.{next(iter(keys))} "):
        Radio(**keys).resolved(Path())


@pytest.mark.parametrize(
    "text",
    [
        "distance_m,delivery\n0,1\n250.5,0.75\n1200,0.125",
        "\ufeffRunway test;\r\n\r\nDistance (m);PDR\r\n1200;0,125\r\n;\r\n0;1\r\n250,5;0,75\r\n",
        "note\tLoss\tdistance\na\t0%\t0\nb\t25%\t250.5\nc\t87.5%\t1200\n",
        "distance_m, sent, received\n0, 8, 8\n250.5, 8, 6\n1200, 8, 1\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, tmp_path):
    assert read(tmp_path, "delivery_table", text) == TABLE


@pytest.mark.parametrize(
    "text",
    ["packet,received\n1,0\n2,1\n3,1\n", "Lost\nTRUE\nFALSE\nno\n", "received_in_a_row,then_missing\n0,1\n2,0\n"],
)
def test_a_trace_reads_as_packets_or_as_runs(text, tmp_path):
    assert read(tmp_path, "loss_trace", text) == ((0, 1), (2, 0))


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("delivery_table", "distance_m,delivery\n0,1\n50,80\n", "line 3: delivery is 80; accepted: a share"),
        ("delivery_table", 'distance_m,delivery\n"1,200",0.5\n', "line 2: .*thousands or decimals"),
        ("delivery_table", "distance_m,delivery\n100,0,5\n", "line 2: more values than the header"),
        ("delivery_table", "distance_m,delivery\n5,nan\n", "line 2: delivery is 'nan'"),
        ("delivery_table", "distance_m,delivery\n5,1\n5,0\n", "two rows for 5 m"),
        ("delivery_table", "0,1\n50,0.5\n", "no header row with the columns distance_m"),
        ("loss_trace", "received\n", "no rows"),
        ("loss_trace", "received\n1\n17\n", "line 3: received is 17"),
        ("loss_trace", "received_in_a_row,then_missing\n1e12,1\n", "accepted: 1 to 10,000,000"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(key, text, message, tmp_path):
    with pytest.raises(BadInput, match=f"measured.csv.*{message}"):
        read(tmp_path, key, text)
