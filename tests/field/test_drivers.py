"""The ground's and a board's drivers, with batches carried by hand in place of a broker."""

import asyncio
import time
from itertools import count

import pytest

from swarmrig import load_run, load_scenario
from swarmrig.api.agent import Decision, Observation
from swarmrig.errors import AgentFailure
from swarmrig.files.plain import pack, unpack
from swarmrig.groundstation import field as ground
from swarmrig.navigation.grid import State
from swarmrig.node import field_node
from swarmrig.node.field_node import FieldNode
from swarmrig.node.onboard_log import LogEntry, OnboardLog
from swarmrig.node.reports import VehicleReport
from swarmrig.sim.field import FieldFlight, FieldOptions
from swarmrig.sim.rehearsal import free_listen

HOMES = {"uav1": (0, 0), "uav2": (3, 3)}


def begin(folder, **overrides):
    world = {"origin": [47, 8], "size": [4, 4], "areas": [[1, 1], [2, 2]], "no_fly": []}
    fleet = {"vehicles": [[*home, "N"] for home in HOMES.values()], "motion": "rotor"}
    scenario = {"strategy": "greedy", "tick_s": 0.01, "max_ticks": 10**5, "world": world, "fleet": fleet}
    return FieldFlight.begin(load_scenario(scenario, overrides), FieldOptions(), free_listen(), folder)


def report(cell=(0, 0), visited=0, is_flying=False, is_out=False):
    return VehicleReport("flying", is_flying, False, State(cell, "N"), bytes([visited]), is_out)


@pytest.fixture
def fly(monkeypatch):
    """Runs the ground. Each of its batches is answered with `answers(number)`: names, ticks and reports."""
    monkeypatch.setattr(ground, "_FAREWELL_S", 0.001)
    monkeypatch.setattr(ground, "_CONFIRM_S", 0.01)
    monkeypatch.setattr(ground, "_WATCH_S", 0.01)

    def fly(flight, answers, batches=30):
        said, numbers = [], count(1)

        class Post:
            def __init__(self, _access, _name, hear):
                self.hear = hear

            async def publish(self, batch, _wait_s):
                said.append(unpack(batch))
                for name, tick, note in answers(next(numbers)):
                    self.hear("", pack((name, tick, (), note, ())))

            async def close(self):
                pass

        def check():
            if len(said) >= batches:
                raise asyncio.CancelledError

        monkeypatch.setattr(field_node, "MqttClient", Post)
        return flight.station(None).run(check), said

    return fly


def test_the_ground_steps_by_the_fleets_time_alone_however_far_ahead_its_own_date_is(tmp_path, fly, monkeypatch):
    flight, true_time = begin(tmp_path), time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + 500)
    _, said = fly(flight, lambda number: [("uav1", number, report())] * (number > 3), batches=16)
    ticks = [tick for tick, _, _ in said if tick]
    assert [tick for tick, _, _ in said[:4]] == [None] * 4 and len(ticks) > 3 and max(ticks) < 40_000


def test_two_boards_with_one_join_file_end_the_flight_but_a_restart_does_not(tmp_path, fly):
    twins, said = fly(begin(tmp_path / "a"), lambda number: [("uav1", number, report())] * 2)
    assert "two boards fly as uav1" in twins.error and said[-1][2][0] == "error"
    restarts, _ = fly(begin(tmp_path / "b"), lambda number: [("uav1", number, report())] * (1 + (number % 8 == 0)))
    assert restarts.outcome == "interrupted"


def test_the_ground_names_a_vehicle_that_never_says_that_it_holds(tmp_path, fly, caplog):
    def answers(number):
        return [("uav1", number, report(is_flying=number < 5)), *[("uav2", 1, report(is_flying=True))] * (number == 1)]

    fly(begin(tmp_path), answers, batches=3)
    assert caplog.messages[-1].endswith("may still be flying the mission: uav2")


def test_a_resumed_flight_remembers_visits_that_a_rebooted_board_has_forgotten(tmp_path, fly):
    flight = begin(tmp_path)
    onboard_log = OnboardLog(tmp_path, flight.field_config("ground"))
    onboard_log.write(LogEntry(1, None, {"uav1": report(visited=0b01)}))
    onboard_log.close()
    ending, _ = fly(FieldFlight.resume(tmp_path), lambda number: [("uav1", number + 1, report(visited=0b10))])
    assert ending.outcome == "complete"


@pytest.mark.parametrize(("endurance", "outcome"), [(5, "complete"), (90_000, "interrupted")])
def test_a_vehicle_past_its_endurance_is_not_awaited_at_home(tmp_path, fly, endurance, outcome):
    flight = begin(tmp_path, **{"fleet.return_home": True, "fleet.endurance_ticks": [90_000, endurance]})

    def answers(n):
        return [("uav1", n, report(visited=0b11 * (n > 1))), ("uav2", n, report((2, 2), is_out=n > endurance))]

    ending, _ = fly(flight, answers, batches=24)
    assert ending.outcome == outcome


def test_the_ground_ends_the_flight_when_every_endurance_has_run_out(tmp_path, fly, caplog):
    flight = begin(tmp_path, **{"fleet.endurance_ticks": [3, 5]})
    ending, _ = fly(flight, lambda n: [(name, n, report(home, is_flying=n < 3)) for name, home in HOMES.items()])
    assert ending.outcome == "lost" and "mission: the endurance_ticks of uav1, uav2 have passed" in caplog.text


def test_a_fleet_that_has_all_dropped_out_is_named_at_once_and_given_up_later(tmp_path, fly, caplog, monkeypatch):
    monkeypatch.setattr(ground, "_GIVE_UP_S", 0.04)
    ending, _ = fly(begin(tmp_path), lambda n: [(name, n, report(is_flying=n < 3, is_out=n > 2)) for name in HOMES], 99)
    assert ending.outcome == "lost" and caplog.messages[-2].startswith("no vehicle is flying the mission")


def test_a_visit_that_is_heard_just_before_a_signal_is_in_the_summary(tmp_path, fly):
    flight = begin(tmp_path)
    ending, _ = fly(flight, lambda n: [("uav1", n, report(visited=n >= 12))], batches=12)
    assert (ending.outcome, load_run(tmp_path).summary.areas_visited) == ("interrupted", 1)


def test_a_users_own_mission_is_judged_by_its_rules_and_drawn_without_them(tmp_path, fly):
    (rules := tmp_path / "errand.py").write_text(
        "from swarmrig import MissionRules, Shape\nclass Errand(MissionRules):\n    said = None\n"
        "    def hear(self, node, decision):\n        self.said = decision.report\n"
        "    def outcome(self):\n        return 'failed' if self.said else None\n"
        "    def figures(self):\n        return {'said': self.said}\n"
        "    def shapes(self):\n        return [Shape('flag', [v.position_m]) for v in self.world.live]\n"
    )
    flight, told = begin(tmp_path / "flight", mission=f"{rules}:Errand"), [(4, Decision(report=17).to_plain())]
    ending, _ = fly(flight, lambda n: [("uav1", n, report((1, 2))._replace(told=told * (n > 8)))])
    rules.unlink()
    recording = load_run(flight.folder)
    assert (ending.outcome, recording.summary.said) == ("failed", 17)
    assert [shape.points_m for record in recording.ticks() for shape in record.drawn][-1] == ((20, 40),)


def test_a_node_whose_clock_jumps_neither_falls_silent_nor_repeats_a_tick(tmp_path):
    field_config = begin(tmp_path).field_config("uav1")
    told, seen = [5, 10**6, 6, 90, 7, -3, 8, 91], []

    async def listen():
        async for tick in FieldNode(field_config, None, tmp_path).ticks(
            lambda: field_config.start_of(told[len(seen)] + 0.5)
        ):
            seen.append(tick)
            if len(seen) == len(told):
                return

    asyncio.run(asyncio.wait_for(listen(), 30))
    assert seen == [5, 10**6, 6, 90, None, -3, None, 91]


def test_an_agent_that_catches_its_own_overrun_has_still_failed(tmp_path):
    (agent := tmp_path / "slow.py").write_text(
        "import time\nfrom swarmrig import Agent, Decision\nclass Slow(Agent):\n    def step(self, seen, inbox):\n"
        "        try:\n            time.sleep(60)\n        except Exception:\n            return Decision('N')\n"
    )
    field_config = begin(tmp_path / "flight", strategy=f"{agent}:Slow", step_timeout_s=1).field_config("uav1")
    with pytest.raises(AgentFailure, match="did not return within 1 s"):
        FieldNode(field_config, None, tmp_path).step(Observation(1, (0, 0), "N", ("N",), ("N",), False), True)


def test_wide_steps_between_altitudes_do_not_let_an_aircraft_set_off_low(tmp_path):
    flight = begin(tmp_path, **{"site.altitude_m": 20, "site.altitude_step_m": 60})
    assert flight.field_config("uav1").aircraft.limits.altitude_error_m == 2
