"""Training Feature-Q as the thesis does: a learner for each vehicle, Q-learning, and visits known at once."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.errors import BadInput
from swarmrig.navigation.compiled import accelerate
from swarmrig.navigation.distance_fields import DistanceField
from swarmrig.navigation.grid import HEADING_NUMBER, TURNS
from swarmrig.scenario.loading import ScenarioSource, load_scenario
from swarmrig.scenario.setup import Setup
from swarmrig.study.training.q_kernel import learn_episode
from swarmrig.study.training.worlds import practice_world
from swarmrig.vehicle.survey.feature_q import FEATURES, no_fly_distance
from swarmrig.vehicle.survey.weights import WEIGHTS_FORMAT

_WORLDS = 24  # each is flown again and again, from new starts
_LARGEST_TABLE = 20_000_000
"""States times areas, over all the worlds: 160 MB."""
_CURVE_POINTS = 25


class Tables(NamedTuple):
    """One world, as the kernel takes it."""

    moves: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    free: NDArray[np.bool_]
    to_areas: NDArray[np.float64]
    to_no_fly: NDArray[np.float64]


def train_feature_q(
    scenario: ScenarioSource = "standard",
    overrides: Mapping[str, Any] | None = None,
    *,
    steps: int = 50_000,
    learning_rate: float = 0.1,
    exploration: float = 0.01,
    discount: float = 0.1,
    seed: int = 1,
) -> dict[str, Any]:
    """Weights after `steps` ticks of practice, with the learning curve. The defaults are the thesis's best."""
    for name, share in (("learning rate", learning_rate), ("exploration", exploration), ("discount", discount)):
        if not 0 <= share <= 1:
            raise BadInput(f"the {name} is {share}; accepted: 0 to 1")
    loaded = load_scenario(scenario, overrides)
    worlds, rng = _worlds(json.dumps(loaded.to_plain()), loaded.source), np.random.default_rng(seed)
    weights, done, episodes = np.zeros((loaded.fleet.count, len(FEATURES))), 0, []
    while done < steps:
        tables, starts = worlds[rng.integers(len(worlds))]
        chances = rng.random((min(steps - done, loaded.max_ticks, math.isqrt(len(tables.free)) * 16), len(weights)))
        settings = float(learning_rate), float(exploration), float(discount)
        ticks, cost = learn_episode(weights, rng.choice(starts, len(weights)), *tables, chances, *settings)
        done += ticks
        episodes.append((done, cost))
        if not np.abs(weights).max() < 1e100:
            raise BadInput(f"the weights grow without bound at a learning rate of {learning_rate}; try a lower one")
    spans = np.array_split(np.array(episodes[:-1] or episodes), min(_CURVE_POINTS, max(1, len(episodes) - 1)))
    return {
        "format": WEIGHTS_FORMAT,
        "strategy": "feature-q",
        "curve": [
            {"steps": int(span[-1, 0]), "cost": round(float(span[:, 1].mean()), 1)} for span in spans if len(span)
        ],
        "learners": [dict(zip(FEATURES, learner, strict=True)) for learner in weights.round(6).tolist()],
    }


def tables_of(setup: Setup) -> Tables:
    """The features of every state. Under the thesis's rules, distances to areas take no notice of no-fly cells."""
    mission, motion = setup.mission, setup.mission.fleet[0].motion
    airspace, diagonal = mission.airspace, math.hypot(*mission.size)
    measured = airspace if mission.rules == "strict" else replace(airspace, no_fly=frozenset())
    safe, cells = measured.routes.safe_headings(motion), airspace.width * airspace.height
    columns = []
    for area in mission.areas:
        arrivals = [heading for heading in range(8) if safe[airspace.index(area)] >> heading & 1]
        field = DistanceField(measured, motion, area, arrivals, airspace.width + airspace.height)
        columns.append(np.repeat(field.distances, 8 // field.layers))
    places = map(airspace.cell, range(cells))
    to_no_fly = [no_fly_distance(airspace.no_fly, motion, cell, heading) for cell in places for heading in range(8)]
    exits = np.frombuffer(airspace.legal.safe_exits(motion), np.uint8)
    return Tables(
        (exits[:, None] & np.array(TURNS[motion], np.uint8)).ravel(),
        np.array(airspace.legal.offsets),
        airspace.free.ravel(),
        np.minimum(np.column_stack(columns), cells) / diagonal,
        np.array(to_no_fly) / diagonal,
    )


@lru_cache(maxsize=1)  # a sweep of the learner's parameters trains on the same worlds many times
def _worlds(scenario_json: str, source: str) -> list[tuple[Tables, NDArray[np.int64]]]:
    """Each world's tables, and the states that a vehicle may start in."""
    accelerate()
    scenario, size = load_scenario(json.loads(scenario_json)), 0
    worlds: list[tuple[Tables, NDArray[np.int64]]] = []
    while len(worlds) < _WORLDS and size < _LARGEST_TABLE:
        setup = practice_world(scenario, (len(worlds),), {"strategy": "feature-q", "params": {}})
        airspace, areas = setup.mission.airspace, len(setup.mission.areas)
        if not 0 < (own_size := 8 * airspace.width * airspace.height * areas) <= _LARGEST_TABLE:
            raise BadInput(
                f"{source}: to train on, a world needs areas, and cells x areas up to {_LARGEST_TABLE // 8:,}"
            )
        tables, size = tables_of(setup), size + own_size
        reaches_all = tables.to_areas.max(axis=1) < tables.to_areas.max() * 0.999
        starts = np.flatnonzero(reaches_all & (tables.moves > 0) & np.repeat(tables.free, 8))
        own = [8 * airspace.index(cell) + HEADING_NUMBER[heading] for cell, heading in setup.starts.values()]
        worlds.append((tables, np.concatenate([starts, own])))
    return worlds
