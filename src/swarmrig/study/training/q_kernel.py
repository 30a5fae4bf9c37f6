"""Q-learning with linear values, compiled. `td_update` is the one learner behind `feature-q` and `team-q`."""

from typing import Any

import numpy as np
from numba import njit

from swarmrig.api.mission import NO_FLY_COST
from swarmrig.navigation.grid import LENGTHS

Array = Any


@njit(cache=True)
def describe_state(state: int, to_areas: Array, to_no_fly: Array, is_open: Array, on_no_fly: bool, row: Array) -> int:
    """Fill in the features of the state that a move leads to. Returns the open area there, or -1."""
    nearest = -1
    for area in range(len(is_open)):
        if is_open[area] and (nearest < 0 or to_areas[state, area] < to_areas[state, nearest]):
            nearest = area
    row[0], row[1] = to_areas[state, nearest], to_no_fly[state]
    row[2], row[3], row[4] = row[0] == 0, on_no_fly, 1
    return nearest if row[0] == 0 else -1


@njit(cache=True)
def _value(weights: Array, row: Array) -> float:
    value = 0.0
    for feature in range(len(row)):
        value += weights[feature] * row[feature]
    return value


@njit(cache=True)
def td_update(weights: Array, row: Array, trace: Array, target: float, learning_rate: float) -> None:
    """Move the value of `row` towards the target. `trace` is the row itself, plus any fading of earlier ones."""
    error = target - _value(weights, row)
    for feature in range(len(weights)):
        weights[feature] += learning_rate * error * trace[feature]


@njit(cache=True)
def learn_choices(
    weights: Array,
    rows: Array,
    firsts: Array,
    taken: Array,
    rewards: Array,
    is_last: Array,
    fading: float,
    learning_rate: float,
) -> Array:
    """One pass of Q(lambda) over remembered choices, with no discount. Returns the mean of the weights on the way.

    Choice `n` was among the rows from `firsts[n]` up to `firsts[n + 1]`, and took the row `taken[n]`. The same
    vehicle's next choice follows it, unless `is_last[n]`.
    """
    trace, total = np.zeros(len(weights)), np.zeros(len(weights))
    for choice in range(len(taken)):
        onward, row = 0.0, rows[taken[choice]]
        if not is_last[choice]:
            onward = -np.inf
            for other in range(firsts[choice + 1], firsts[choice + 2]):
                onward = max(onward, _value(weights, rows[other]))
        kept = fading if choice and not is_last[choice - 1] else 0.0
        for feature in range(len(weights)):
            trace[feature] = kept * trace[feature] + row[feature]
            total[feature] += weights[feature]
        size = max(_value(row, row), _value(trace, trace), 1.0)  # a rare feature is large, and a full step overshoots
        td_update(weights, row, trace, rewards[choice] + onward, min(learning_rate, 0.5 / size))
    return total / len(taken)


@njit(cache=True)
def learn_episode(
    weights: Array,
    states: Array,
    moves: Array,
    offsets: Array,
    free: Array,
    to_areas: Array,
    to_no_fly: Array,
    chances: Array,
    learning_rate: float,
    exploration: float,
    discount: float,
) -> tuple[int, float]:
    """Fly one survey, for at most a tick for each row of `chances`, and return its ticks and its cost.

    A state is 8 x cell + heading, and `moves` has the safe moves from each. The vehicles learn one after another within
    a tick, each from its own reward, and know of every visit at once.
    """
    is_open, cost = np.ones(to_areas.shape[1], np.bool_), 0.0
    rows, reached, headings = np.zeros((8, 5)), np.zeros(8, np.int64), np.zeros(8, np.int64)
    last_rows, last_rewards = np.zeros((len(states), 5)), np.zeros(len(states))
    for tick in range(len(chances)):
        for vehicle in range(len(states)):
            own, state, count, best, best_value = weights[vehicle], states[vehicle], 0, 0, -np.inf
            for heading in range(8):
                if moves[state] >> heading & 1:
                    cell = (state >> 3) + offsets[heading]
                    row = rows[count]
                    reached[count] = describe_state(
                        8 * cell + heading, to_areas, to_no_fly, is_open, not free[cell], row
                    )
                    headings[count] = heading
                    value = _value(own, row)
                    if value > best_value:
                        best, best_value = count, value
                    count += 1
            if tick:
                last = last_rows[vehicle]
                td_update(own, last, last, last_rewards[vehicle] + discount * best_value, learning_rate)
            if chances[tick, vehicle] < exploration:
                best = int(chances[tick, vehicle] / exploration * count)
            heading = headings[best]
            states[vehicle] = 8 * ((state >> 3) + offsets[heading]) + heading
            for feature in range(len(own)):
                last_rows[vehicle, feature] = rows[best, feature]
            last_rewards[vehicle] = rows[best, 2] - NO_FLY_COST * rows[best, 3]
            cost += LENGTHS[heading] - last_rewards[vehicle]
            if reached[best] >= 0:
                is_open[reached[best]] = False
                if not is_open.any():
                    return tick + 1, cost
    return len(chances), cost
