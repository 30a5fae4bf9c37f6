import tomllib

import pytest
from geo.geo_samples import saved

from swarmrig.errors import BadInput
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare

CLEAN = """strategy = "greedy"
[fleet]
vehicles = [[1, 1, "NE"]]
motion = "rotor"
[[faults]]
kind = "kill"
node = "uav1"
at = 3
"""
PARAMS = '[params]\nMode = "Rotor"\n'


def test_letter_case_matters_only_in_params(tmp_path):
    typed = "\ufeff" + (CLEAN.swapcase() + PARAMS).replace("\n", "\r\n")
    clean, other = (load_scenario(saved(tmp_path, "a.toml", text)) for text in (CLEAN + PARAMS, typed))
    assert other == clean
    assert other.params == {"Mode": "Rotor"}


def test_a_key_given_in_two_cases_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"a\.toml: seed is given twice"):
        load_scenario(saved(tmp_path, "a.toml", "seed = 1\nSeed = 2\n"))


def test_a_saved_scenario_takes_one_more_fault_and_keeps_its_params():
    params = {"odd key": [{"a": 1}, "x\n"], "rows": [{"b": [1.5]}], "none": [], "far": float("inf")}
    text = prepare(load_scenario({"strategy": "own:Agent", "params": params})).scenario.to_toml()
    again = load_scenario(tomllib.loads(text + '[[faults]]\nkind = "broker"\nat = 3\n'))
    assert (again.params, len(again.faults)) == (params, 1)


def test_a_param_becomes_a_path_only_if_it_names_a_file_of_weights(tmp_path):
    saved(tmp_path, "w.json", "{}")
    text = '[params]\nweights = "gone.json"\nother = "w.json"\n[params.hybrid]\nweights = "w.json"\n'
    params = load_scenario(saved(tmp_path, "a.toml", text)).params
    assert params == {"weights": "gone.json", "other": "w.json", "hybrid": {"weights": str(tmp_path / "w.json")}}
