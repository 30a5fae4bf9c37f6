import json

import pytest
from flying import swarmrig_cli


def test_radio_prints_and_plots_delivery_against_distance_and_overwrites_nothing(tmp_path):
    (tmp_path / "runway.csv").write_text("distance_m,delivery\n0,1\n200,0.5\n")
    (tmp_path / "field.toml").write_text('[radio]\ndelivery_table = "runway.csv"\nground_range_m = 100\n')
    plot = tmp_path / "curve.png"
    shown = json.loads(swarmrig_cli("radio", tmp_path / "field.toml", "--out", plot, "--json").stdout)
    shares = {link: dict(zip(shown["distance_m"], curve, strict=True)) for link, curve in shown["delivery"].items()}
    assert [shares["vehicles"][metres] for metres in (0, 100, 200, 210)] == pytest.approx([1, 0.75, 0.5, 0], abs=0.025)
    assert shares["ground"][100] > 0.7 > 0 == shares["ground"][110]
    picture = plot.read_bytes()
    assert picture.startswith(b"\x89PNG")
    again = swarmrig_cli("radio", "--out", plot)
    assert (again.returncode, plot.read_bytes()) == (2, picture)


def test_radio_shows_a_profiles_bars_and_airtime():
    shown = swarmrig_cli("radio", "--set", "radio.profile=lora").stdout
    assert "100% ████" in shown and "399.6 ms" in shown


def test_the_default_strategy_completes_every_built_in_fault_scenario():
    flown = swarmrig_cli("faults", "--mode", "inproc", "--json")
    runs = json.loads(flown.stdout)
    assert flown.returncode == 0 and {run["outcome"] for run in runs.values()} == {"complete"}
    del runs["drift"]  # it sees through the drift, and flies as if there were none
    assert len({run["digest"] for run in runs.values()}) == len(runs) > 10


def test_faults_flies_processes_and_fails_if_a_mission_does():
    flown = swarmrig_cli("faults", "crash", "--set", "max_ticks=16", "--set", "strategy=greedy")
    assert flown.returncode == 1
    assert flown.stdout.splitlines()[1].split()[:3] == ["crash", "timeout", "16"]
