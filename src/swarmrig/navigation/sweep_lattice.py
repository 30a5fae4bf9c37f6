"""A search's planning view of its site: hexagons whose rows lie one swath apart.

Tracks along the lattice leave no gap and do not overlap in any of three directions, and they turn by 60 degrees, which
wastes a quarter of what a square corner does. Cells are numbered along the rows, each of which is half a cell longer
than a whole number, so the six neighbours of every cell are at the same offsets.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.navigation.airframe import Airframe
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.prior import Place, Prior

if TYPE_CHECKING:
    from swarmrig.api.mission import Mission

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAX_CELLS = 2_000_000
_STEP_RADII = 4 / math.sqrt(3)
_SAMPLES_PER_STEP = 8
_COVERED = 0.9  # of a cell, by one pass: turns and a track off its middle leave the rest


class Lattice:
    """The cells, each with its middle and the probability that lies in its open airspace."""

    def __init__(
        self, prior: Prior, airspace: Airspace, cell_m: float, radius_m: float, through_m: Place, turn_m: float = 0.0
    ) -> None:
        """One cell has its middle at `through_m`. Cells that are not `inside` form a border all round."""
        self.radius_m, self.row_m, self.step_m = radius_m, 2 * radius_m, _STEP_RADII * radius_m
        self.turn_weight = max(turn_m * turn_m / (self.step_m * self.step_m), 1.0)
        """How much dearer a turn is than usual, where the steps are shorter than the `turn_m` that a turn needs."""
        low = -(airspace.margin + 0.5) * cell_m
        east, north = low + airspace.width * cell_m, low + airspace.height * cell_m
        self._west = through_m[0] - math.ceil((through_m[0] - low) / self.step_m + 3) * self.step_m
        self._south = through_m[1] - 2 * math.ceil((through_m[1] - low) / self.row_m / 2 + 1.5) * self.row_m
        self.width = width = math.ceil((east - self._west) / self.step_m) + 3
        numbers = np.arange((math.ceil((north - self._south) / self.row_m) + 3) * (width + 1))
        self.rows = 2 * numbers // (2 * width + 1)
        self.east_m = self._west + (numbers - self.rows * (width + 0.5)) * self.step_m
        self.north_m = self._south + self.rows * self.row_m
        self.offsets = np.array([1, width + 1, width, -1, -width - 1, -width])
        """By heading, anticlockwise from the east."""
        rim = 0.6 * self.step_m
        self.inside: Mask = (low - rim < self.east_m) & (self.east_m < east + rim)
        self.inside &= (low - rim < self.north_m) & (self.north_m < north + rim)
        self.mass = self._gathered(prior, airspace, cell_m)

    def place(self, cell: int) -> Place:
        return self.east_m.item(cell), self.north_m.item(cell)

    def nearest(self, east_m: Any, north_m: Any) -> Any:
        """The cell of a place, or of each place in two arrays."""
        across, up = (east_m - self._west) / self.step_m, (north_m - self._south) / self.row_m
        gaps, cells = [], []
        for row in (up // 1, up // 1 + 1):
            along = across + row * (self.width + 0.5)
            cells.append(cell := (along + 0.5) // 1)
            gaps.append((along - cell) * (along - cell) + 0.75 * (up - row) * (up - row))
        if isinstance(across, float):
            return min(max(int(cells[gaps[1] < gaps[0]]), 0), len(self.rows) - 1)
        return np.clip(np.where(gaps[1] < gaps[0], cells[1], cells[0]).astype(np.intp), 0, len(self.rows) - 1)

    def metres_from(self, place: Sequence[float]) -> Floats:
        east, north = self.east_m - place[0], self.north_m - place[1]
        return np.sqrt(east * east + north * north)

    def entry(self, place: Sequence[float]) -> int:
        """The nearest cell that is inside."""
        cell: int = self.nearest(float(place[0]), float(place[1]))
        return cell if self.inside[cell] else int(np.where(self.inside, self.metres_from(place), np.inf).argmin())

    def line(self, start: int, goal: int) -> list[int]:
        """The cells along the straight way, without the start."""
        cells, end = [start], self.place(goal)
        while cells[-1] != goal:
            onward = [cell for cell in (cells[-1] + self.offsets).tolist() if self.inside[cell]]
            cells.append(min(onward, key=lambda cell: math.dist(self.place(cell), end)))
        return cells[1:]

    def way(self, start: int, goals: Mask, within: Mask) -> list[int]:
        """The fewest cells from `start` to a goal, all of them `within`. Empty if there is no way."""
        before, waiting, offsets = {start: start}, deque([start]), self.offsets.tolist()
        while waiting:
            if goals[cell := waiting.popleft()]:
                cells = [cell]
                while before[cells[-1]] != start:
                    cells.append(before[cells[-1]])
                return cells[::-1]
            onward = [each for offset in offsets if (each := cell + offset) not in before and within[each]]
            before |= dict.fromkeys(onward, cell)
            waiting += onward
        return []

    def _gathered(self, prior: Prior, airspace: Airspace, cell_m: float) -> Floats:
        rows, columns = np.nonzero(prior.chances)
        side = math.ceil(_SAMPLES_PER_STEP * prior.cell_m / self.step_m)
        inner, mass = (np.arange(side) + 0.5) / side, np.zeros(len(self.rows))
        east = (prior.corner_m[0] + (columns[:, None] + inner) * prior.cell_m).ravel()
        chances, free = np.repeat(prior.chances[rows, columns] / side**2, side), np.pad(airspace.free, 1)
        for part in inner:
            north = np.repeat(prior.corner_m[1] + (rows + part) * prior.cell_m, side)
            y, x = (
                np.clip(metres / cell_m + airspace.margin + 1.5, 0, size - 1).astype(np.intp)
                for metres, size in zip((north, east), free.shape, strict=True)
            )
            mass += np.bincount(self.nearest(east, north), chances * free[y, x], len(mass))
        return mass


def lattice_of(mission: "Mission") -> Lattice:
    """The one that every node of a search works out from its briefing."""
    prior, through = Prior.from_plain(mission.task["prior"]), mission.position_m(mission.ground)[:2]
    frames = {vehicle.airframe for vehicle in mission.fleet if not vehicle.stationary}
    turn_m = max((_turn_m(frame) for frame in frames if frame), default=0.0)
    return _lattice(prior, mission.airspace, mission.cell_m, mission.task["sensor_radius_m"], through, turn_m)


def _turn_m(frame: Airframe) -> float:
    """The shortest step at whose end it turns by 60 degrees and loses little: an aeroplane its track, a rotor speed."""
    return 3 * frame.turn_radius_m if frame.has_wings else 1.7 * frame.speed_mps * frame.speed_mps / frame.accel_mps2


_lattice = lru_cache(maxsize=8)(Lattice)


def cell_count(mission: "Mission", radius_m: float) -> float:
    airspace = mission.airspace
    return airspace.width * airspace.height * mission.cell_m**2 / (2 * _STEP_RADII * radius_m**2)


def left_by_a_pass(miss: float) -> float:
    """The share of a cell's probability that is still there after a vehicle has crossed it and found nothing."""
    return 1 - _COVERED * (1 - miss)


def distance_to_leg(place: Sequence[float], start: Sequence[float], end: Sequence[float]) -> float:
    east, north, run, rise = place[0] - start[0], place[1] - start[1], end[0] - start[0], end[1] - start[1]
    along = min(max((east * run + north * rise) / (run * run + rise * rise or 1), 0), 1)
    return math.hypot(east - along * run, north - along * rise)
