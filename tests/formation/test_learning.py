from random import Random

import pytest

import swarmrig
from swarmrig import Observation
from swarmrig.navigation.grid import HEADINGS, after
from swarmrig.study.reproduction.formation_paper import TARGETS, reproduce_formation, walk
from swarmrig.vehicle.formation.agent import Formation
from swarmrig.vehicle.formation.learner import Axis, QTable


def test_the_learner_gives_the_papers_table_1():
    assert [len(walk(-2, x)) - 1 for x, _ in TARGETS.values()] == [2, 6, 9, 12, 9, 6]


def test_the_reproduction_sets_each_result_beside_the_papers(tmp_path):
    x, y, directions, patterns = sections = reproduce_formation(tmp_path / "new")
    assert all(published == here for *_, published, here in x.rows)
    assert [row[2:] for row in y.rows] == list(zip((4, 7, 7, 4, 3, 3), (6, 9, 9, 6, 2, 2), strict=True))
    assert directions.rows[-1] == (3, 5, 4, 3, 2, 1, 0)
    assert all(published == here for _, _, published, here, _ in patterns.rows)
    assert all(section.pictures[0].read_bytes().startswith(b"\x89PNG") for section in sections)


@pytest.mark.parametrize("offset", [-500, -4, -1, 0, 1, 2, 3, 70])
def test_rehearsed_tables_close_any_offset_and_hold_at_none(offset):
    for seed in range(20):
        (axis := Axis()).rehearse(Random(seed))
        regrets = axis.regrets(offset)
        assert [step for step in regrets if not regrets[step]] == [(offset > 0) - (offset < 0)]


def test_what_is_learnt_on_the_way_to_one_slot_carries_over_to_the_next():
    axis = Axis()

    def steps_to_close(offset):
        steps = 0
        while offset and steps < 200:
            steps += 1
            regrets = axis.regrets(offset)
            axis.learn(offset, step := min(regrets, key=regrets.get))
            offset -= step
        return steps

    assert 8 < steps_to_close(8) < 200
    assert steps_to_close(100) == 100


def test_the_tables_are_what_steers():
    class Mistaught(Formation):
        def step(self, observation, inbox):
            for row in self.pilot.x.table.values.values():
                row.update({-1: 0.0, 0: 0.0, 1: 99.0})
            return super().step(observation, inbox)

    keys = {"formation.tables": "trained", "max_ticks": 60}
    assert swarmrig.run("hexagon", keys).outcome == "complete"
    assert swarmrig.run("hexagon", keys, agent=Mistaught).formation_error > 5


@pytest.mark.parametrize("scenario", ["hexagon", "convoy"])
def test_no_shape_forms_with_scrambled_tables(scenario, monkeypatch):
    rng = Random(1)

    def scramble(table, state, *_):
        table.values[state].update({action: rng.random() for action in table.values[state]})

    monkeypatch.setattr(QTable, "update", scramble)
    assert swarmrig.run(scenario, {"max_ticks": 150}).ticks_to_form is None


def test_a_vehicle_in_the_papers_scenarios_takes_table_1s_steps():
    briefing = swarmrig.prepare(swarmrig.load_scenario("hexagon")).briefing("uav1")
    for target, published in zip((-1, 0, 1, 2), (2, 6, 9, 12), strict=True):
        pilot, cell, tick = Formation(briefing).pilot, (-2, 0), 0
        while cell != (target, 0) and tick < 50:
            tick += 1
            move = pilot.fly(
                Observation(tick, cell, "N", HEADINGS, HEADINGS, False), (target, 0), briefing.mission.airspace
            )
            cell = after(cell, move) if move else cell
        assert tick == published


def test_trained_tables_form_sooner_than_blank_ones():
    def total(tables):
        return sum(swarmrig.run("hexagon", {"seed": seed, "formation.tables": tables}).ticks for seed in range(8))

    assert total("trained") < total("blank")
