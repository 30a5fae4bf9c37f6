"""A planned path as an autopilot flies it: straight legs between waypoints, from take-off to landing.

Under the strict rules a move sweeps only free cells, so a straight run of moves can be one leg. An area that came from
a waypoint is flown to at that very place, off its cell's middle. The legs to it then lean, so beside a no-fly cell they
keep to the middles up to the last cell before it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from swarmrig.geo.mission_items import ABOVE_HOME, Item, MavCommand
from swarmrig.navigation.earth import EarthGrid, LatLon
from swarmrig.navigation.grid import Cell, Motion, State
from swarmrig.scenario.geometry import rounded
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import SiteTable

_INSET_M = 0.15  # from the edge of a cell beside a zone; a WPL file's six decimals can move a place by 8 cm
_CLIMB_PITCH_DEGREES = 15.0  # QGroundControl's default for a fixed-wing's take-off


@dataclass(frozen=True)
class FlightPlan:
    """One vehicle's waypoints on the Earth, ready to export."""

    name: str
    motion: Motion
    home: LatLon
    home_elevation_m: float
    altitude_m: float
    speed_mps: float
    waypoints: list[LatLon]
    """After take-off. The last is above home."""
    visits: list[LatLon]
    """The places that it flies for."""

    def items(self) -> list[Item]:
        """A fixed-wing ends circling above home, since a landing needs an approach that only its pilot can choose."""
        route = [Item(MavCommand.WAYPOINT, ABOVE_HOME, place, self.altitude_m) for place in self.waypoints]
        if self.motion == "rotor":
            takeoff = Item(MavCommand.TAKEOFF, ABOVE_HOME, self.home, self.altitude_m)
            return [takeoff, *route, Item(MavCommand.LAND, ABOVE_HOME, self.home)]
        takeoff = Item(MavCommand.TAKEOFF, ABOVE_HOME, self.home, self.altitude_m, (_CLIMB_PITCH_DEGREES, 0, 0, np.nan))
        return [takeoff, *route, Item(MavCommand.LOITER_FOR_EVER, ABOVE_HOME, self.home, self.altitude_m)]


def flights(setup: Setup, grid: EarthGrid, paths: Mapping[str, Sequence[State]]) -> Iterator[FlightPlan]:
    """Each path ends where it began."""
    scenario, mission = setup.scenario, setup.mission
    site, waiting = scenario.site or SiteTable(), set(mission.areas)
    exact = defaultdict(list)
    for place in site.waypoints:
        exact[grid.cell_at(place)].append(place)
    legs = _Legs(grid, mission.no_fly)
    for number, vehicle in enumerate(mission.fleet):
        cells = [state.cell for state in paths[vehicle.name]]
        visits = {}
        for index, cell in enumerate(cells):
            if cell in waiting:
                waiting.remove(cell)
                visits[index] = exact.get(cell, [])
        yield FlightPlan(
            vehicle.name,
            vehicle.motion,
            legs.middle(cells[0]),
            site.home_elevation_m,
            site.altitude_of(number),
            round(grid.cell_m / scenario.tick_s, 2),
            legs.waypoints(cells, visits),
            [place for index, places in visits.items() for place in places or [legs.middle(cells[index])]],
        )


@dataclass(frozen=True)
class _Legs:
    grid: EarthGrid
    no_fly: frozenset[Cell]

    def middle(self, cell: Cell) -> LatLon:
        return rounded(self.grid.middle_of(cell), 8)

    def waypoints(self, cells: Sequence[Cell], visits: Mapping[int, Sequence[LatLon]]) -> list[LatLon]:
        """`visits` has the place in `cells` of each area, with the waypoints that it was made from, if any."""
        steps = [(x - from_x, y - from_y) for (from_x, from_y), (x, y) in pairwise(cells)]
        turns = {index for index, (before, after) in enumerate(pairwise(steps), 1) if before != after}
        stops = {0, len(cells) - 1, *turns, *visits}
        for first, last in pairwise(sorted(stops)):
            if (visits.get(first) or visits.get(last)) and any(map(self._is_beside_no_fly, cells[first : last + 1])):
                stops |= {first + bool(visits.get(first)), last - bool(visits.get(last))}
        places = []
        for index in sorted(stops):
            exact = [self._inset(place, cells[index]) for place in visits.get(index, ())]
            places += exact or [self.middle(cells[index])] * (index > 0 or index in visits)
        home = self.middle(cells[-1])
        return places if places[-1:] == [home] else [*places, home]

    def _is_beside_no_fly(self, cell: Cell) -> bool:
        return any((cell[0] + dx, cell[1] + dy) in self.no_fly for dx in (-1, 0, 1) for dy in (-1, 0, 1))

    def _inset(self, place: LatLon, cell: Cell) -> LatLon:
        room = max(0.5 - _INSET_M / self.grid.cell_m, 0) if self._is_beside_no_fly(cell) else 0.5
        return rounded(self.grid.to_degrees(cell + np.clip(self.grid.to_cells(place) - cell, -room, room)), 8)
