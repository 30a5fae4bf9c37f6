"""What nodes sense beyond their own state: a drifting fix, their neighbours, and changes to the world."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from swarmrig.api.agent import Notice, Observation
from swarmrig.navigation.grid import Cell
from swarmrig.scenario.setup import Setup
from swarmrig.sim.world.vehicle import VehicleState
from swarmrig.streams import derive

SIGHT_CELLS = 4
"""A vehicle sees a new no-fly cell from this far away, along each axis."""
_NOISE_S = 30.0  # a receiver's error wanders, and takes about this long to be forgotten


class Sensors:
    """Remembers what each node has been shown, so that it gets each notice once."""

    def __init__(self, setup: Setup, sensing_cells: int) -> None:
        scenario, self._mission, self._sensing_cells = setup.scenario, setup.mission, sensing_cells
        self._reach_m = np.array([each or 0.0 for each in scenario.fleet.each("sensing_m")])
        noises = zip(scenario.fleet.each("gps_noise_m"), setup.mission.fleet, strict=True)
        self._noise_m = np.array([noise if noise and vehicle.airframe else 0.0 for noise, vehicle in noises])
        self._seed, self._kept = scenario.seed, round(math.exp(-scenario.tick_s / _NOISE_S), 9)
        self._noise = np.zeros((len(self._noise_m), 3))
        self._always = bool(sensing_cells or self._reach_m.any() or self._noise_m.any())
        self.errors_m: Mapping[int, tuple[float, float]] = {}
        """By node, how far its fix has drifted."""
        self._drifts: Mapping[int, Cell] = {}
        self._news: list[Notice] = []
        self._news_told = 0
        self._new_no_fly: set[Cell] = set()
        self._seen: dict[int, set[Cell]] = {}
        self.have_work = self._always
        """Whether `add_to` would change anything."""

    def set_drifts(self, drifts: Mapping[int, Cell]) -> None:
        self._drifts, self.have_work = drifts, bool(drifts or self._always or self._new_no_fly)
        self.errors_m = {node: self._mission.position_m(offset)[:2] for node, offset in drifts.items()}

    def reintroduce(self, node: int) -> None:
        """A restarted node has forgotten its notices, so it is given them again."""
        self._seen.pop(node, None)
        if node == len(self._mission.fleet):
            self._news_told = 0

    def announce(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self._news.append(notice)
            if notice.kind == "new_no_fly":
                self._new_no_fly.add(notice.cell)
                self.have_work = True

    def ground_notices(self) -> tuple[Notice, ...]:
        if self._news_told == len(self._news):
            return ()
        news, self._news_told = tuple(self._news[self._news_told :]), len(self._news)
        return news

    def add_to(
        self, truths: Sequence[Observation], flying: Sequence[VehicleState], live: Sequence[VehicleState]
    ) -> list[Observation]:
        nearby = self._nearby(live) if self._sensing_cells else {}
        seen = [self._sensed(truth, own, nearby.get(own.number, ())) for truth, own in zip(truths, flying, strict=True)]
        if seen and (self._reach_m.any() or self._noise_m.any()):
            return self._in_metres(seen, flying, live)
        return seen

    def _in_metres(
        self, seen: Sequence[Observation], flying: Sequence[VehicleState], live: Sequence[VehicleState]
    ) -> list[Observation]:
        """With noise on each fix, and the neighbours in range, which are sensed from where it takes itself to be."""
        if self._noise_m.any():
            draws = np.random.default_rng(list(derive(self._seed, "gps", seen[0].tick))).normal(size=self._noise.shape)
            kept = self._kept if seen[0].tick > 1 else 0.0
            self._noise = kept * self._noise + math.sqrt(1 - kept * kept) * draws * self._noise_m[:, None]
        places, result = np.array([vehicle.position_m for vehicle in live]), []
        numbers = np.array([vehicle.number for vehicle in live])
        for own, vehicle in zip(seen, flying, strict=True):
            fix, nearby = own.position_m + self._noise[vehicle.number], []
            if reach := self._reach_m[vehicle.number]:
                offsets = places - vehicle.position_m
                is_near = (np.einsum("ij,ij->i", offsets, offsets) <= reach * reach) & (numbers != vehicle.number)
                nearby = sorted(map(tuple, (fix + offsets[is_near]).round(3).tolist()))
            result.append(own._replace(position_m=tuple(fix.round(3).tolist()), nearby_m=tuple(nearby)))
        return result

    def _nearby(self, live: Sequence[VehicleState]) -> Mapping[int, Sequence[Cell]]:
        """For each live vehicle, the cells that others in reach have taken, sorted so that they name nobody."""
        taken = ((cell, each.number, not rank) for each in live for rank, cell in enumerate(each.cells_taken))
        ordered, reach = sorted(taken), self._sensing_cells
        sensed: dict[int, list[Cell]] = {vehicle.number: [] for vehicle in live}
        for place, (cell, number, is_in_it) in enumerate(ordered, 1):
            for other, other_number, other_is_in_it in map(ordered.__getitem__, range(place, len(ordered))):
                if other[0] - cell[0] > reach:
                    break
                if abs(other[1] - cell[1]) <= reach and number != other_number:
                    sensed[number] += [other] * is_in_it
                    sensed[other_number] += [cell] * other_is_in_it
        return sensed

    def _sensed(self, truth: Observation, vehicle: VehicleState, nearby: Sequence[Cell]) -> Observation:
        """Neighbours shift with a drifting fix."""
        x, y = vehicle.cell
        dx, dy = self._drifts.get(vehicle.number, (0, 0))
        sighted: list[Cell] = []
        if self._new_no_fly:
            seen = self._seen.setdefault(vehicle.number, set())
            around = range(-SIGHT_CELLS, SIGHT_CELLS + 1)
            sighted = sorted(self._new_no_fly.intersection([(x + i, y + j) for i in around for j in around]) - seen)
            seen.update(sighted)
        east, north, up = truth.position_m
        if dx or dy:
            error_east, error_north = self.errors_m[vehicle.number]
            east, north = round(east + error_east, 3), round(north + error_north, 3)
        return truth._replace(
            cell=(x + dx, y + dy),
            position_m=(east, north, up),
            nearby=tuple((other_x + dx, other_y + dy) for other_x, other_y in nearby),
            notices=tuple(Notice("new_no_fly", cell) for cell in sighted),
        )
