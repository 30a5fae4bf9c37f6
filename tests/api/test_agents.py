import signal

import msgpack
import numpy as np
import pytest

import swarmrig
from swarmrig import Agent, BadInput, Briefing, Decision, Packet

SMALL = {"max_ticks": 3, "world": {"areas": []}, "fleet": {"vehicles": 2}, "radio": {"loss": 0, "range_m": 1e6}}


class Own(Agent):
    pass


def returning(decision):
    class Fixed(Agent):
        def step(self, observation, inbox):
            return decision

    return Fixed


def briefing_of(name, born=0, **overrides):
    return swarmrig.prepare(swarmrig.load_scenario({"strategy": f"{__file__}:Own"}, overrides)).briefing(name, born)


def test_a_briefing_survives_the_wire_unchanged():
    briefing = briefing_of("uav2", params={"gain": 2, "order": [1, [2]], "more": {"a": "b"}})
    assert Briefing.from_plain(msgpack.unpackb(msgpack.packb(briefing.to_plain()))) == briefing


def test_agents_cannot_talk_through_their_params():
    params = briefing_of("uav1", params={"order": [1], "more": {"a": 1}}).params
    assert params["order"] == (1,)
    with pytest.raises(TypeError):
        params["more"]["a"] = 2


def test_a_strategy_gets_its_own_params_and_no_other_strategys():
    params = {"gain": 1, "cbba": {"bundle_size": 2}, "Own": {"wait": 3}}
    common = {"bundle_size": 1, "cbba": {"bundle_size": 2}}
    assert briefing_of("uav1", params=common, strategy="cbba").params == {"bundle_size": 2}
    assert briefing_of("uav1", params=params).params == {"gain": 1, "wait": 3}


def test_each_node_and_each_restart_has_a_random_stream_of_its_own():
    draws = [briefing_of(*who).rng.random() for who in (("uav1", 0), ("uav2", 0), ("uav1", 30), ("uav1", 0))]
    assert len(set(draws)) == 3
    assert draws[0] == draws[3]


@pytest.mark.parametrize(
    ("decision", "complaint"),
    [
        (None, "not a Decision"),
        (Decision(move="north"), "accepted: None, N, NE"),
        (Decision(move=(1, 0)), "accepted: None, N, NE"),
        (Decision(send=[b"bare"]), "not a Packet"),
        (Decision(send=Packet(b"x")), "takes a list"),
        (Decision(send=[Packet("text")]), "must be bytes"),
        (Decision(send=[Packet(b"x", to="uav9")]), "names no node"),
        (Decision(send=[Packet(b"x")] * 2000), "the limit is 1024"),
        (Decision(metrics={"score": float("nan")}), "finite numbers"),
    ],
)
def test_what_is_no_decision_ends_the_run_with_the_node_the_tick_and_the_cause(decision, complaint):
    summary = swarmrig.run(SMALL, agent=returning(decision))
    assert summary.outcome == "error"
    assert summary.error.startswith("uav1 failed in tick 1")
    assert complaint in summary.error


def test_numpy_values_and_bytearrays_are_taken_for_what_they_mean():
    decision = Decision(np.str_("N"), [Packet(bytearray(b"hi"), np.str_("ground"))], {"score": np.float32(1.5)})
    summary = swarmrig.run(SMALL, {"fleet.motion": "rotor"}, agent=returning(decision))
    assert (summary.distance, summary.frames_delivered, summary.metrics) == (6, 4, {"score": 3.0})


def test_an_agent_that_raises_shows_its_own_traceback():
    class Faulty(Agent):
        def step(self, observation, inbox):
            return Decision(move=None if observation.tick < 2 else 1 / 0)

    summary = swarmrig.run(SMALL, agent=Faulty)
    assert (summary.outcome, summary.ticks) == ("error", 1)
    assert "uav1 failed in tick 2" in summary.error
    assert "1 / 0" in summary.error
    assert "harness.py" not in summary.error


def test_an_agent_that_never_returns_is_named_with_where_it_was():
    class Stuck(Agent):
        def step(self, observation, inbox):
            while self.briefing.name == "uav2":
                signal.pause()
            return Decision()

    summary = swarmrig.run(SMALL, {"step_timeout_s": 0.5}, agent=Stuck)
    assert summary.outcome == "error"
    assert "uav2 failed in tick 1: it did not return within 0.5 s" in summary.error
    assert "signal.pause()" in summary.error


def test_an_agent_file_starts_afresh_in_each_run_and_can_import_its_neighbours(tmp_path):
    (tmp_path / "beside_the_agent.py").write_text("STEP = 2")
    (tmp_path / "counting.py").write_text(
        "from beside_the_agent import STEP\n"
        "from swarmrig import Agent, Decision\n"
        "calls = []\n"
        "class Counting(Agent):\n"
        "    def step(self, observation, inbox):\n"
        "        calls.append(STEP)\n"
        "        return Decision(metrics={'calls': sum(calls)})\n"
    )
    overrides = {"strategy": f"{tmp_path / 'counting.py'}:Counting", "fleet.vehicles": 1}
    assert [swarmrig.run(SMALL, overrides).metrics["calls"] for _ in range(2)] == [6, 6]
    with pytest.raises(BadInput, match="did you mean Counting"):
        swarmrig.run(SMALL, {"strategy": f"{tmp_path / 'counting.py'}:counting"})
