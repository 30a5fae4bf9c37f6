"""Tabular Q-learning along one axis, after Prasad, Manjunath and Ramasangu.

`PaperAxis` is the paper's: zeros at the start, always greedy, ties to the first action, and a table that serves one
target. `Axis` departs from it in three ways, so that one small table serves any slot, near or far, still or moving. Its
state is the offset to the aim, clipped. It can stay. And a step earns extra for the ground that it gains, since far
from the aim every step looks the same to a clipped state.
"""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

ALPHA = GAMMA = 0.5  # the paper's learning rate and discount
PAPER_STATES = range(-2, 4)
CLIP = 3  # as far as the paper's states reach
STEPS = (-1, 0, 1)
_REWARD_PER_CELL = 2  # the least whole figure that outweighs the paper's -1 for a step
_REHEARSALS = 12  # each halves what is left to learn


class QTable:
    """The value of each action in each state."""

    def __init__(self, actions: Sequence[int]) -> None:
        self.values = defaultdict[int, dict[int, float]](lambda: dict.fromkeys(actions, 0.0))

    def best(self, state: int) -> int:
        row = self.values[state]
        return max(row, key=row.__getitem__)

    def update(self, state: int, action: int, reward: float, following: int) -> None:
        row = self.values[state]
        row[action] += ALPHA * (reward + GAMMA * max(self.values[following].values()) - row[action])


def paper_reward(before: int, after: int, target: int) -> int:
    if after == target:
        return 10
    return -10 if before == target else -1


class PaperAxis:
    """The way to one target. A state is a place, counted from the formation's centre, and there is no stay action."""

    def __init__(self, target: int) -> None:
        self.target, self.table = target, QTable(actions=(-1, 1))

    def step(self, place: int) -> int:
        """The best action. It comes to nothing at the states' edge, and on the target, where the episode ends."""
        action = self.table.best(place)
        is_inward = (self.target - place) * action > 0
        return action if place != self.target and (is_inward or place + action in PAPER_STATES) else 0

    def regrets(self, place: int) -> dict[int, float]:
        """As `Axis.regrets`."""
        wanted, size = self.step(place), abs(self.target - place) or 0.5
        return {step: size * ((step - wanted) / (1 + abs(wanted))) ** 2 for step in STEPS}

    def learn(self, place: int, step: int) -> None:
        """A vehicle that stayed off its target tried the best action, and met the edge or another vehicle."""
        if step or place != self.target:
            reward = paper_reward(place, place + step, self.target)
            self.table.update(place, step or self.table.best(place), reward, place + step)


class Axis:
    """What steers along x, or along y. An offset is the aim less the vehicle's own place."""

    def __init__(self) -> None:
        self.table = QTable(STEPS)

    def regrets(self, offset: int) -> dict[int, float]:
        """For each step, 0 if the table likes it best, and up to the offset's size if it likes it least.

        They decide between second-best moves. The square makes waiting much cheaper than turning back, and the least
        size lets a vehicle step round another that is in its way.
        """
        row = self.table.values[_state(offset)]
        best, worst = max(row.values()), min(row.values())
        size, spread = abs(offset) or 0.5, best - worst or 1.0
        return {step: size * ((best - value) / spread) ** 2 for step, value in row.items()}

    def learn(self, offset: int, step: int) -> None:
        left = offset - step
        reward = paper_reward(offset, left, 0) + _REWARD_PER_CELL * (abs(offset) - abs(left))
        self.table.update(_state(offset), step, reward, _state(left))

    def rehearse(self, rng: Random) -> None:
        """Learn before take-off, by trying every step from every offset on an imagined line."""
        trials = [(offset, step) for offset in range(-CLIP - 1, CLIP + 2) for step in STEPS] * _REHEARSALS
        rng.shuffle(trials)
        for offset, step in trials:
            self.learn(offset, step)


def _state(offset: int) -> int:
    return max(-CLIP, min(CLIP, offset))
