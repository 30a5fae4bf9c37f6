"""What nodes sense beyond their own state: a drifting fix, their neighbours, and changes to the world."""

from collections.abc import Iterable, Mapping, Sequence

from swarmrig.api.agent import Notice, Observation
from swarmrig.api.mission import Mission
from swarmrig.navigation.grid import Cell
from swarmrig.sim.world.vehicle import VehicleState

SIGHT_CELLS = 4
"""A vehicle sees a new no-fly cell from this far away, along each axis."""


class Sensors:
    """Remembers what each node has been shown, so that it gets each notice once."""

    def __init__(self, mission: Mission, sensing_cells: int) -> None:
        self._mission, self._sensing_cells = mission, sensing_cells
        self._drifts: Mapping[int, Cell] = {}
        self._news: list[Notice] = []
        self._news_told = 0
        self._new_no_fly: set[Cell] = set()
        self._seen: dict[int, set[Cell]] = {}
        self.have_work = bool(sensing_cells)
        """Whether `add_to` would change anything."""

    def set_drifts(self, drifts: Mapping[int, Cell]) -> None:
        self._drifts, self.have_work = drifts, bool(drifts or self._sensing_cells or self._new_no_fly)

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
        return [self._sensed(truth, own, nearby.get(own.number, ())) for truth, own in zip(truths, flying, strict=True)]

    def _nearby(self, live: Sequence[VehicleState]) -> Mapping[int, Sequence[Cell]]:
        """For each live vehicle, the true cells of the others in reach, sorted so that they name nobody."""
        ordered, reach = sorted(live, key=lambda vehicle: vehicle.cell), self._sensing_cells
        sensed: dict[int, list[Cell]] = {vehicle.number: [] for vehicle in ordered}
        for place, vehicle in enumerate(ordered, 1):
            x, y = vehicle.cell
            for other in map(ordered.__getitem__, range(place, len(ordered))):
                if other.cell[0] - x > reach:
                    break
                if abs(other.cell[1] - y) <= reach:
                    sensed[vehicle.number].append(other.cell)
                    sensed[other.number].append(vehicle.cell)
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
        return truth._replace(
            cell=(x + dx, y + dy),
            position_m=self._mission.position_m((x + dx, y + dy), vehicle.up_m) if dx or dy else truth.position_m,
            nearby=tuple((other_x + dx, other_y + dy) for other_x, other_y in nearby),
            notices=tuple(Notice("new_no_fly", cell) for cell in sighted),
        )
