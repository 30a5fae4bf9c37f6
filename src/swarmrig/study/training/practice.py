"""Practice missions for team-q: the real agents over the real channel, choosing at random by their values.

Each choice is remembered as rows for the learner. A row has the choice's features, less their mean over what the
vehicle might have done, and then some figures of the true state. Those are the same for all rows of a choice, so they
never decide one and no vehicle needs them. They explain most of the time that is left, which lets the small effect of
one choice show.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.grid import Cell, moves_between
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.sim.inproc import LocalNodes, local_channel
from swarmrig.sim.simulation import Simulation
from swarmrig.streams import stream
from swarmrig.study.training.worlds import practice_world
from swarmrig.study.trial import Trial
from swarmrig.vehicle.survey.team_q import TeamQ

Floats = NDArray[np.float64]
Key = tuple[int | str, ...]

STATE_FIGURES = 9
_RADIOS = (
    (math.inf, 0.0),
    (400.0, 0.2),
    (240.0, 0.2),
    (240.0, 0.3),
    (240.0, 0.4),
    (160.0, 0.3),
    (160.0, 0.5),
    (120.0, 0.6),
    (60.0, 0.6),
)
_FAULTS = ("", "", "", "", "", "kill:random@3..25", "kill:random@3..25", "freeze:random@3..20-25..40")
_LARGER_SHARE = 0.06  # of the missions have four times the ground and the fleet, which gives a quarter of the choices


class Choice(NamedTuple):
    """One vehicle's choice of an area, and what the mission cost from then until its next."""

    rows: Floats
    taken: int
    reward: float
    is_last: bool


class Flown(NamedTuple):
    """A practice mission."""

    ticks: int
    cost: float
    choices: list[Choice]


def practise(trial: Trial, key: Key, weights: Floats, temperature: float, tick_charge: float | None) -> Flown:
    """Fly the world, radio and fault that the key stands for. `temperature` is in ticks, like the values."""
    setup, rng = _mission(trial.scenario, key), stream(0, "exploration", *key)
    made: dict[TeamQ, list[tuple[Floats, int, float]]] = {}
    state: list[float] = []

    class Explorer(TeamQ):
        def pick(self, rows: Sequence[Sequence[float]]) -> int:
            values = (table := np.array(rows, np.float64)) @ weights
            chances = np.exp((values - values.max()) / temperature)
            taken = rng.choices(range(len(rows)), chances.tolist())[0]
            if not state:
                state.extend(_state_figures(simulation, nodes, visited))
            table -= chances @ table / chances.sum()
            made.setdefault(self, []).append((np.hstack([table, np.tile(state, (len(rows), 1))]), taken, spent()))
            return taken

    def spent() -> float:
        if tick_charge is None:
            return simulation.tick
        return (tick_charge * simulation.tick + simulation.world.distance) / (tick_charge + len(setup.mission.fleet))

    nodes, simulation = LocalNodes(setup, Explorer), Simulation(setup, local_channel(setup))
    visited: set[Cell | None] = set()
    while simulation.outcome is None:
        visited.update(event.cell for event in simulation.world.events if event.kind == "visited")
        state.clear()
        simulation.apply(nodes.decide(simulation.observe(nodes.rearrange)))
    choices = [
        Choice(rows, taken, then - (own[place + 1][2] if place + 1 < len(own) else spent()), place + 1 == len(own))
        for own in made.values()
        for place, (rows, taken, then) in enumerate(own)
    ]
    return Flown(simulation.tick, simulation.summary().cost, choices if simulation.outcome == "complete" else [])


def _mission(scenario: Scenario, key: Key) -> Setup:
    """What the scenario does not set varies: the radio, a fault, and now and then the size."""
    rng, world, fleet = stream(0, "conditions", *key), scenario.world, scenario.fleet
    range_m, loss = rng.choice(_RADIOS)
    keys: dict[str, Any] = {"strategy": "team-q", "objective": "makespan", "params": {}}
    keys |= {} if scenario.radio.model_fields_set else {"radio.range_m": range_m, "radio.loss": loss}
    faults = [] if scenario.faults or fleet.count < 2 else list(filter(None, [rng.choice(_FAULTS)]))
    if rng.random() < _LARGER_SHARE and not (world.model_fields_set or fleet.model_fields_set):
        usual = practice_world(scenario, key, keys).mission
        keys |= {"world.size": [2 * side for side in usual.size], "fleet.vehicles": 4 * fleet.count}
        keys |= {"world.areas": 4 * len(usual.areas), "world.no_fly": 4 * len(usual.no_fly)}
    return practice_world(scenario, key, keys, faults)


def _state_figures(simulation: Simulation, nodes: LocalNodes, visited: set[Cell | None]) -> list[float]:
    """How long the areas that are truly open will take, by what the vehicles mean to do."""
    world = simulation.world
    left, dues = world.areas - visited, dict[Cell, float]()
    for vehicle in world.flying:
        moves = 0.0
        for before, area in pairwise([vehicle.cell, *getattr(nodes.harnesses[vehicle.number].agent, "goals", ())]):
            moves += moves_between(before, area) + 1.5
            if area in left:
                dues[area] = min(moves, dues.get(area, moves))
    cells = [vehicle.cell for vehicle in world.live]
    gaps = [min((moves_between(cell, area) for cell in cells), default=0) for area in left if area not in dues]
    planned, forgotten = max(dues.values(), default=0.0), max(gaps, default=0)
    everything = [*dues.values(), *(1.5 * gap + 10 for gap in gaps)]
    longest, soft = max(everything, default=0.0), sum(each**4 for each in everything) ** 0.25
    per_vehicle = len(left) / max(len(cells), 1)
    is_short = len(world.flying) < len(world.fleet)
    return [1.0, planned, forgotten, longest, soft, math.log1p(len(gaps)), per_vehicle, is_short * longest, is_short]
