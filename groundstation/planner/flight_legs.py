"""The table of legs for real airframes: a map's lengths turned into seconds and watt-hours in the wind.

A leg costs its straight line at that bearing's rate, and its detours and turns at the mean rate of all bearings. Hills
are not counted. A value still holds two sums, as `kernels.units` has it. For the makespan they are energy above time,
and otherwise length above energy.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.mission import Mission
from swarmrig.groundstation.planner.kernels.tours import BLOCK
from swarmrig.groundstation.planner.kernels.units import CELL, GUESS, MOVE_BITS, MOVES, NO_WAY, TOO_LONG
from swarmrig.groundstation.planner.leg_lengths import Floats, Ints
from swarmrig.groundstation.planner.legs import MapTable
from swarmrig.groundstation.planner.problem import LegTable, Problem
from swarmrig.groundstation.planner.task import Task
from swarmrig.navigation.airframe import Airframe, Wind
from swarmrig.navigation.flight_cost import cruise_cost, landing_cost, stop_cost, takeoff_cost
from swarmrig.navigation.grid import DIAGONAL

_NORTHINGS = np.linspace(-1.0, 1.0, 17)
"""Bearings as north / (|east| + |north|), which rounds alike on every processor."""
_ROWS_AT_ONCE = 128
_STEPS_PER_CELL = 200  # of the upper sum


@lru_cache(maxsize=32)
def cell_costs(airframe: Airframe, wind: Wind, cell_m: float) -> Floats:
    """The seconds and the watt-hours of one cell's length on each bearing: [westward, northing, 2]."""
    lines = [(side * (1 - abs(north)), north) for side in (1, -1) for north in _NORTHINGS.tolist()]
    costs = [np.divide(cruise_cost(airframe, x * cell_m, y * cell_m, wind), math.sqrt(x * x + y * y)) for x, y in lines]
    return np.reshape(costs, (2, -1, 2))


class FlightTable(LegTable):
    """The legs of a `MapTable`, for each pair of an airframe and a motion in the fleet."""

    def __init__(self, lengths: MapTable, task: Task, mission: Mission) -> None:
        vehicles, self._areas = task.vehicles, len(task.areas)
        self._types: list[tuple[Any, int]] = list(
            dict.fromkeys(zip((each.airframe for each in vehicles), lengths.kinds.tolist(), strict=True))
        )
        super().__init__(len(self._types), self._areas + len(vehicles))
        self._lengths, self._for_time = lengths, mission.objective == "makespan"
        self._kinds = np.array(
            [self._types.index((v.airframe, k)) for v, k in zip(vehicles, lengths.kinds, strict=True)]
        )
        self._is_rotor = dict(zip(self._kinds.tolist(), ~lengths.turns, strict=True))
        self._rates = [cell_costs(airframe, mission.wind, mission.cell_m) for airframe, _ in self._types]
        self._means = np.array([rates.mean(axis=(0, 1)) for rates in self._rates])
        self._origins = np.array([*task.areas, *(vehicle.start.cell for vehicle in vehicles)])
        self._goals = np.array([*task.areas, *(vehicle.home or vehicle.start.cell for vehicle in vehicles)])
        self._has_homes = vehicles[0].home is not None
        self._leaving, self._arriving = np.zeros((2, len(self._types), len(self._origins), 2))
        for kind, (airframe, _) in enumerate(self._types):
            self._arriving[kind] = self._leaving[kind, self._areas :] = stop_cost(airframe)
        for site, (vehicle, kind) in enumerate(zip(vehicles, self._kinds, strict=True), self._areas):
            self._leaving[kind, site] += 0 if vehicle.is_aloft else takeoff_cost(self._types[kind][0], vehicle.level_m)
            self._arriving[kind, site] += landing_cost(self._types[kind][0], vehicle.level_m, mission.wind)
        self._resting = [
            site for site, v in enumerate(vehicles, self._areas) if v.start.cell == v.home and not v.is_aloft
        ]

        # The lower sum has 20 bits, and must hold a route through every area.
        width, height = task.airspace.width, task.airspace.height
        longest = 4 * (math.sqrt(self._areas * width * height) + width + height)
        lower = 0 if self._for_time else 1
        fixed = (self._areas + 2) * (self._arriving[:, 0, lower].max()) + 2 * self._arriving[..., lower].max()
        self._lower_step = (longest * self._means[:, lower].max() + fixed) / MOVES
        self._upper_step = (self._means[:, 1].min() if self._for_time else 1.0) / _STEPS_PER_CELL
        self._energies = np.array([vehicle.energy_wh for vehicle in vehicles])
        self.blocks = self.blocks[:0]
        self._copy_blocks()
        for first in range(0, len(self._origins), _ROWS_AT_ONCE):
            self._convert(slice(first, first + _ROWS_AT_ONCE), slice(None))

    def problem(self) -> Problem:
        sites = self._areas + np.arange(len(self._kinds))
        if self._for_time:
            mask, most = -2 * GUESS, np.minimum(np.floor(self._energies / self._upper_step) * 2 * GUESS, TOO_LONG)
        else:
            mask, most = MOVES, np.minimum(self._energies / self._lower_step, MOVES)
        # One that cannot afford its way home is still sent home.
        limits = np.maximum(most.astype(np.int64), self.pairs["base"][self._kinds, sites, sites] & mask)
        cell = self._packed(np.ones(len(self._types)), self._means).sum()
        load_unit = float(cell & ~MOVES) / max(int(cell & MOVES), 1)
        return Problem(self, self._kinds, self._lengths.turns, limits, mask, MOVES, load_unit, GUESS, self._for_time)

    def sharpen(self, vehicle: int, origin: int, goal: int, guess: int) -> None:
        """The lengths change in the leg's row and column alone."""
        cells = (
            guess / (2 * GUESS) * self._upper_step / (self._means[self._kinds[vehicle], 1] if self._for_time else 1.0)
        )
        base = int(self._lengths.pairs["base"][self._lengths.kinds[vehicle], origin, goal])
        self._lengths.sharpen(vehicle, origin, goal, max(int(cells * CELL), base))
        self._copy_blocks()
        self._convert(slice(origin, origin + 1), slice(None))
        self._convert(slice(None), slice(goal, goal + 1))

    def _convert(self, rows: slice, columns: slice) -> None:
        east, north = np.moveaxis(self._goals[None, columns] - self._origins[rows, None], 2, 0)
        across, up = np.abs(east), np.abs(north)
        straight = np.sqrt(east * east + north * north)
        shortcut = straight / np.maximum(np.maximum(across, up) + (DIAGONAL - 1) * np.minimum(across, up), 1)
        bearing = np.rint((north / np.maximum(across + up, 1) + 1) * (len(_NORTHINGS) // 2)).astype(np.intp)
        for kind, (_, source) in enumerate(self._types):
            pairs = self._lengths.pairs[source, rows, columns]
            cells = (pairs["base"] >> MOVE_BITS) / (CELL >> MOVE_BITS) * (shortcut if self._is_rotor[kind] else 1.0)
            costs = self._rates[kind][(east < 0).astype(np.intp), bearing] * straight[..., None]
            costs += np.maximum(cells - straight, 0)[..., None] * self._means[kind]
            costs += self._leaving[kind, rows, None] + self._arriving[kind, None, columns]
            values = self._packed(cells, costs) | pairs["base"] & GUESS
            self.pairs["base"][kind, rows, columns] = np.where(pairs["base"] < TOO_LONG, values, NO_WAY)
            self.pairs["block"][kind, rows, columns] = pairs["block"] * len(self._types) + kind
        self.pairs["base"][:, self._resting, self._resting] = 0
        if not self._has_homes:
            self.pairs["base"][:, rows, self._areas :] = 0

    def _copy_blocks(self) -> None:
        """Each new block of the lengths once for every type, side by side."""
        extras = self._lengths.blocks["extra"][len(self.blocks) // len(self._types) :, None]
        steps = (extras + GUESS // 2) >> MOVE_BITS  # rounded, since the difference in moves may be negative
        cells = np.broadcast_to(steps / (CELL >> MOVE_BITS), (len(extras), len(self._types), 64))
        values = self._packed(cells, cells[..., None] * self._means[:, None]) + (steps & 1) * GUESS
        new = np.ascontiguousarray(np.where(extras < TOO_LONG, values, extras))
        self.blocks = np.concatenate([self.blocks, new.view(BLOCK).ravel()])

    def _packed(self, cells: Floats, costs: NDArray[np.float64]) -> Ints:
        upper, lower = (costs[..., 1], costs[..., 0]) if self._for_time else (cells, costs[..., 1])
        upper = np.minimum(np.ceil(upper / self._upper_step), TOO_LONG >> MOVE_BITS + 2).astype(np.int64)
        return upper * 2 * GUESS + np.minimum(np.ceil(lower / self._lower_step), MOVES).astype(np.int64)
