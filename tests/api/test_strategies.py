"""A strategy's class names its ground station and its parameters."""

import pytest

import swarmrig
from swarmrig import BadInput

OWN = """
import swarmrig

class Copy(swarmrig.Cbba): ...
class Picky(swarmrig.Cbba):
    parameters = ("patience",)
class Plain(swarmrig.Surveyor):
    station = 7
class Base(swarmrig.Agent):
    def step(self, observation, inbox):
        return swarmrig.Decision(metrics={"base": 1})
class ByClass(swarmrig.Greedy):
    station = Base
class ByName(swarmrig.Greedy):
    station = "own.py:Base"
"""
SMALL = {"world": {"size": [12, 12], "areas": 6, "no_fly": 0}, "fleet": {"vehicles": 3}, "radio": {"loss": 0.5}}


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path / "own.py"


def setup_of(keys):
    return swarmrig.prepare(swarmrig.load_scenario(SMALL, keys))


def test_an_empty_subclass_flies_as_its_parent_does(own):
    class InNotebook(swarmrig.Cbba): ...

    runs = swarmrig.run(SMALL, {"strategy": f"{own}:Copy"}), swarmrig.run(SMALL, agent=InNotebook)
    assert {run.digest for run in runs} == {swarmrig.run(SMALL, {"strategy": "cbba"}).digest}


def test_a_surveyor_keeps_the_silent_station(own):
    assert setup_of({"strategy": f"{own}:Plain"}).agent_reference("ground").endswith(":Silent")


@pytest.mark.parametrize("name", ["ByClass", "ByName"])
def test_a_recording_knows_its_station_without_the_users_file(own, tmp_path, name):
    assert swarmrig.run(SMALL, {"strategy": f"{own}:{name}"}, out=tmp_path / "run").metrics == {"base": 1}
    own.write_text("raise SystemExit")
    assert swarmrig.load_run(tmp_path / "run").setup.agent_reference("ground") == f"{own}:Base"


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ({"params.weight": "mine.toml"}, "did you mean weights"),
        ({"params.cbba.bundle_sise": 3}, "did you mean bundle_size"),
        ({"params.cbab.bundle_size": 3}, "did you mean cbba"),
        ({"strategy": "greedy", "params.bundle_size": 3}, "no parameter of greedy"),
        ({"fleet": {"groups": [{"vehicles": 1, "strategy": "cbba", "params": {"settle_tick": 1}}]}}, "settle_ticks"),
    ],
)
def test_a_parameter_that_nothing_reads_is_refused(keys, hint):
    with pytest.raises(BadInput, match=hint):
        setup_of(keys)


def test_a_users_class_refuses_parameters_only_if_it_lists_its_own(own):
    setup_of({"strategy": f"{own}:Copy", "params.anything": 1})
    setup_of({"strategy": f"{own}:Picky", "params.patience": 1, "params.bundle_size": 2, "params.Other.gain": 1})
    with pytest.raises(BadInput, match="did you mean patience"):
        setup_of({"strategy": f"{own}:Picky", "params.Picky.patiense": 1})
