"""The `grid` airframe: a vehicle steps one cell a tick, in exact integers."""

from collections.abc import Iterable, MutableSequence, Set

from swarmrig.api.agent import Decision, Observation
from swarmrig.api.mission import Mission
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import DX, DY, HEADING_NUMBER, HEADINGS, HEADINGS_IN, LENGTHS, Cell
from swarmrig.sim.world.vehicle import STILL, VehicleState
from swarmrig.tuples import made_from


class GridAirframe:
    """Turns moves into motion, and motion into observations, for all the vehicles that fly it at once."""

    def __init__(
        self,
        mission: Mission,
        tick_s: float,
        metres: MutableSequence[float],
        cells: MutableSequence[int],
        headings: bytearray,
    ) -> None:
        """The last three are the world's, with three numbers, two and one for each node. They are kept up to date."""
        self._cell_m, self._metres, self._cells, self._headings = mission.cell_m, metres, cells, headings
        self._velocities = mission.grid_velocities(tick_s)
        margin = mission.margin  # its negative coordinates are looked up from the end
        coordinates = *range(max(mission.size) + margin), *range(-margin, 0)
        self._fixes = [mission.position_m((each, 0))[0] for each in coordinates]
        self._steps = {
            name: (number, DX[number], DY[number], LENGTHS[number]) for name, number in HEADING_NUMBER.items()
        }
        self.refused_moves = self.no_fly_entries = 0
        self.distance = 0.0

    def set_airspace(self, airspace: Airspace, vehicles: Iterable[VehicleState]) -> None:
        self._exits, self._offsets = airspace.legal.exits, airspace.legal.offsets
        self._may_be_entered = airspace.no_fly if airspace.rules == "thesis" else frozenset()
        for vehicle in vehicles:
            vehicle.safe_exits = airspace.legal.safe_exits(vehicle.motion)

    def observe(self, tick: int, vehicles: Iterable[VehicleState], areas: Set[Cell]) -> list[Observation]:
        """What each knows of itself, with a true fix."""
        exits, fixes = self._exits, self._fixes
        rows = [
            (
                tick,
                cell := vehicle.cell,
                HEADINGS[vehicle.heading],
                HEADINGS_IN[exits[vehicle.index] & (turns := vehicle.turns[vehicle.heading])],
                HEADINGS_IN[vehicle.safe_exits[vehicle.index] & turns],
                cell in areas if areas else False,
                vehicle.last_tick and vehicle.last_tick - tick + 1,
                (),
                (),
                (fixes[cell[0]], fixes[cell[1]], vehicle.up_m),
                vehicle.velocity_mps,
                None,
                (),
                None,
                (),
                None,
            )
            for vehicle in vehicles
        ]
        return made_from(Observation, rows)

    def fly(
        self, vehicles: Iterable[VehicleState], decisions: Iterable[Decision], areas: Set[Cell]
    ) -> list[VehicleState]:
        """Carry out the moves, and return the vehicles that moved onto an area."""
        exits, offsets, trespass, velocities = self._exits, self._offsets, self._may_be_entered, self._velocities
        metres, cells, headings, cell_m = self._metres, self._cells, self._headings, self._cell_m
        steps, arrived, flown = self._steps, [], 0.0
        for vehicle, decision in zip(vehicles, decisions):  # noqa: B905 (the ground station, last, goes nowhere)
            if (move := decision.move) is None:
                vehicle.velocity_mps = STILL
                continue
            heading, dx, dy, length = steps[move]
            if not (exits[vehicle.index] & vehicle.turns[vehicle.heading]) >> heading & 1:
                self.refused_moves += 1
                vehicle.velocity_mps = STILL
                continue
            x, y = vehicle.cell
            number = vehicle.number
            cells[2 * number] = x = x + dx
            cells[2 * number + 1] = y = y + dy
            metres[3 * number], metres[3 * number + 1] = x * cell_m, y * cell_m
            vehicle.cell = cell = (x, y)
            vehicle.heading = headings[number] = heading
            vehicle.velocity_mps = velocities[heading]
            vehicle.index += offsets[heading]
            vehicle.distance += length
            flown += length
            if areas and cell in areas:
                arrived.append(vehicle)
            if trespass and cell in trespass:
                vehicle.no_fly_entries += 1
                self.no_fly_entries += 1
        self.distance += flown
        return arrived
