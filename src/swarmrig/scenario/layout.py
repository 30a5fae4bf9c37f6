"""The places in a world. What a scenario lists is checked, and what it only counts is drawn from the seed.

No-fly cells, areas and each start have a stream of their own, so a larger fleet flies in the same world.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from swarmrig.api.mission import Vehicle
from swarmrig.api.rules import MissionRules
from swarmrig.errors import BadInput
from swarmrig.navigation.airspace import Airspace, Masks
from swarmrig.navigation.grid import HEADINGS_IN, Cell, Motion, State
from swarmrig.navigation.reach import largest_region, leading_to, reached_from
from swarmrig.scenario.airworthiness import ground_out_of_reach
from swarmrig.scenario.movingai import read_map
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.terrain import resolved_terrain
from swarmrig.scenario.terrain_table import TerrainTable
from swarmrig.streams import stream

STANDARD_MARGIN = 3
_DRAWS_OF_NO_FLY = 50


@dataclass(frozen=True)
class Layout:
    """Where everything in a world is."""

    airspace: Airspace
    areas: tuple[Cell, ...]
    starts: tuple[State, ...]
    ground: Cell
    fleet: tuple[Vehicle, ...]
    return_home: bool = False
    terrain: TerrainTable | None = None

    @cached_property
    def reachable(self) -> Masks:
        """What some vehicle can reach from its start, and come back from if it must."""
        reached = np.zeros(self.airspace.free.size, np.uint8)
        mobile = [pair for pair in zip(self.starts, self.fleet, strict=True) if not pair[1].stationary]
        for motion in {vehicle.motion for _, vehicle in mobile}:
            starts = [start for start, vehicle in mobile if vehicle.motion == motion]
            onward = reached_from(self.airspace, motion, starts)
            if self.return_home and motion == "fixed-wing":  # a rotor can always go back the way it came
                homes = {state for start in starts for state in safe_states(self.airspace, motion, start.cell)}
                onward &= leading_to(self.airspace, motion, homes)
            reached |= onward
        return reached

    def check_area(self, cell: Cell, key: str) -> None:
        check_on_grid([cell], self.airspace.size, key)
        if cell in self.airspace.no_fly:
            raise BadInput(f"{key}: the area at {list(cell)} is a no-fly cell")
        if not self.reachable[self.airspace.index(cell)] and all(cell != start.cell for start in self.starts):
            onward = "come home" if self.return_home else "fly on"
            raise BadInput(f"{key}: the area at {list(cell)} is walled in: no vehicle can reach it and {onward}")

    def spare_cells(self) -> list[Cell]:
        """Where one more area could go."""
        taken = set(self.areas)
        cells = map(self.airspace.cell, _on_grid(self.airspace, self.reachable).tolist())
        return [cell for cell in cells if cell not in taken]


def lay_out(scenario: Scenario, fleet: tuple[Vehicle, ...], rules: type[MissionRules]) -> Layout:
    """Raises `BadInput`, with the key and the cell, for a world that cannot be flown."""
    world = scenario.world
    size, blocked = read_map(Path(world.map)) if world.map else (world.size, [])
    margin = world.margin if world.margin is not None else 0 if world.map else STANDARD_MARGIN
    blocked += cells_in_zones(scenario, size, margin)
    if isinstance(world.no_fly, tuple):
        check_on_grid(world.no_fly, size, "world.no_fly", margin)
        blocked += world.no_fly
    builder = _LayoutBuilder(scenario, fleet, rules, Airspace(size, margin, world.rules, frozenset(sorted(blocked))))
    terrain = resolved_terrain(world, builder.fixed, builder.ground)
    heights = terrain and terrain.seen_from(builder.ground[0] * world.cell_m, builder.ground[1] * world.cell_m)
    closed = ground_out_of_reach(heights, builder.fixed, world.cell_m, fleet) if heights else []
    if needed := set(closed) & {*builder.areas, *(start.cell for start in builder.starts)}:
        raise BadInput(
            f"world.terrain: the area or start at {list(min(needed))} is no-fly, as it is on a cliff or too high for "
            "the airframe's ceiling_m"
        )
    builder.fixed = builder.fixed.avoiding(closed) if closed else builder.fixed
    return replace(_made(builder, world.no_fly is not None), terrain=terrain)


def _made(builder: "_LayoutBuilder", is_count_given: bool) -> Layout:
    builder.check_listed()
    while builder.no_fly_count:
        try:
            return builder.with_drawn_no_fly()
        except BadInput:
            if is_count_given:
                raise
            builder.no_fly_count //= 2  # nobody asked for the standard count, and this grid is too small for it
    return builder.checked(builder.fixed)


def cells_in_zones(scenario: Scenario, size: tuple[int, int], margin: int) -> tuple[Cell, ...]:
    """The cells that the site's zones and fences make no-fly."""
    if not (scenario.site and scenario.site.zones and scenario.world.earth):
        return ()
    from swarmrig.scenario.zone_cells import no_fly_cells, zones_in_force  # shapely is slow to import

    return no_fly_cells(zones_in_force(scenario), scenario.world.earth, size, margin, scenario.site.clearance_m or 0.0)


def safe_states(airspace: Airspace, motion: Motion, cell: Cell) -> list[State]:
    """The ways of being in a cell from which flight can go on."""
    safe = airspace.routes.safe_headings(motion)[airspace.index(cell)]
    return [State(cell, heading) for heading in HEADINGS_IN[safe]]


def area_count(scenario: Scenario, rules: type[MissionRules]) -> int:
    if (areas := scenario.world.areas) is None:
        return rules.areas
    return areas if isinstance(areas, int) else len(set(areas))


def check_on_grid(cells: Iterable[Cell], size: tuple[int, int], key: str, margin: int = 0) -> None:
    for x, y in cells:
        if not (-margin <= x < size[0] + margin and -margin <= y < size[1] + margin):
            x_span, y_span = (f"{-margin} to {side + margin - 1}" for side in size)
            raise BadInput(f"{key}: {[x, y]} is outside the world; accepted: x from {x_span}, y from {y_span}")


class _LayoutBuilder:
    def __init__(
        self, scenario: Scenario, fleet: tuple[Vehicle, ...], rules: type[MissionRules], fixed: Airspace
    ) -> None:
        world, self.seed, self.fleet, self.fixed = scenario.world, scenario.seed, fleet, fixed
        motions = {vehicle.motion for vehicle in fleet if not vehicle.stationary}
        self.least_agile: Motion = "fixed-wing" if "fixed-wing" in motions else "rotor"
        self.one_level = rules.one_level
        self.ground = scenario.ground.position or (fixed.size[0] // 2, fixed.size[1] // 2)
        self.return_home = any(scenario.fleet.each("return_home"))
        self.listed = scenario.fleet.listed_starts()
        self.starts = [start for number, start in self.listed.items() if not fleet[number].stationary]
        """The listed starts of the vehicles that fly."""
        wanted = enumerate(scenario.fleet.each("start"))
        self.at_ground = {number for number, start in wanted if start == "ground" and number not in self.listed}
        self.from_ground = bool(self.at_ground)
        areas = world.areas if world.areas is not None else rules.areas
        self.areas, self.area_count = ((), areas) if isinstance(areas, int) else (tuple(dict.fromkeys(areas)), 0)
        if world.map or isinstance(world.no_fly, tuple):
            self.no_fly_count = 0
        elif world.no_fly is None:
            self.no_fly_count = 0 if scenario.site or isinstance(areas, tuple) else rules.no_fly
        else:
            self.no_fly_count = world.no_fly

    def check_listed(self) -> None:
        check_on_grid(self.areas, self.fixed.size, "world.areas")
        starts = [start.cell for start in self.listed.values()]
        check_on_grid(starts, self.fixed.size, "fleet.vehicles", self.fixed.margin)
        if self.from_ground:
            check_on_grid([self.ground], self.fixed.size, "ground.position", self.fixed.margin)
        elif max(map(abs, self.ground)) > 100_000:
            raise BadInput(f"ground.position: {list(self.ground)} is more than 100,000 cells from the world")

    def with_drawn_no_fly(self) -> Layout:
        for airspace in self._airspaces():
            try:
                return self.checked(airspace)
            except BadInput as error:
                last = error
        raise BadInput(f"world.no_fly: {self.no_fly_count} random cells leave no flyable world ({last}); ask for fewer")

    def _airspaces(self) -> Iterator[Airspace]:
        """Draws of the random no-fly cells, one after another until the caller finds one flyable."""
        width, height = self.fixed.size
        kept_clear = {*self.areas, *(start.cell for start in self.starts), *[self.ground] * self.from_ground}
        if self.no_fly_count + len(kept_clear) + self.area_count > width * height:
            raise BadInput(
                f"world.no_fly: {self.no_fly_count} no-fly cells and {self.area_count + len(self.areas)} areas "
                f"do not fit on a {width} x {height} grid; ask for fewer"
            )
        rng = stream(self.seed, "no_fly")
        for _ in range(_DRAWS_OF_NO_FLY if width * height < 100_000 else 2):
            places = rng.sample(range(width * height), self.no_fly_count + len(kept_clear))
            cells = [cell for place in places if (cell := (place % width, place // width)) not in kept_clear]
            yield self.fixed.avoiding(sorted(cells[: self.no_fly_count]))

    def checked(self, airspace: Airspace) -> Layout:
        for number, start in self.listed.items():
            if (vehicle := self.fleet[number]).stationary:
                continue
            where = f"fleet.vehicles: {vehicle.name} starts at {list(start.cell)}"
            if start.cell in airspace.no_fly:
                raise BadInput(f"{where}, inside a no-fly cell")
            if not airspace.route_moves(start, vehicle.motion):
                raise BadInput(f"{where} heading {start.heading}, where it is trapped: every move leads to a dead end")
        areas, starts = self.areas, self.listed
        if self.area_count or len(starts) < len(self.fleet):
            region = self._region(airspace)
            areas = areas or self._drawn_areas(airspace, region)
            starts = starts if len(starts) == len(self.fleet) else self._with_drawn_starts(airspace, region)
        ordered = tuple(starts[number] for number in range(len(self.fleet)))
        layout = Layout(airspace, areas, ordered, self.ground, self.fleet, self.return_home)
        for cell in areas if self.return_home else self.areas:
            layout.check_area(cell, "world.areas")
        return layout

    def _region(self, airspace: Airspace) -> Masks:
        """The part of the world that drawn places go in: the largest that the given starts, if any, lead to."""
        motion = self.least_agile
        if self.from_ground:
            if self.ground in airspace.no_fly:
                raise BadInput(f"ground.position: the fleet starts at {list(self.ground)}, inside a no-fly cell")
            at_home = safe_states(airspace, motion, self.ground)
            among = reached_from(airspace, motion, at_home)
            if self.return_home:
                among &= leading_to(airspace, motion, at_home)
                if motion == "fixed-wing" and np.count_nonzero(among) == 1:
                    raise BadInput(f"ground.position: a fixed-wing that leaves {list(self.ground)} cannot come home")
        elif self.starts:
            among = reached_from(airspace, motion, self.starts)
        else:
            among = airspace.routes.safe_headings(motion)
        return largest_region(airspace, motion, among, stream(self.seed, "region"))

    def _drawn_areas(self, airspace: Airspace, region: Masks) -> tuple[Cell, ...]:
        if not self.area_count:
            return ()
        # A cell that can also be left into a pocket with no way back is no place to send a vehicle to.
        arrivals = airspace.routes.safe_headings(self.least_agile) & airspace.routes.entries.ravel()
        sound = _on_grid(airspace, region * (arrivals & ~region == 0))
        cells = sound if len(sound) >= self.area_count else _on_grid(airspace, region)
        if len(cells) < self.area_count:
            raise BadInput(f"world.areas: only {len(cells)} cells can be flown to, too few for {self.area_count} areas")
        picks = stream(self.seed, "areas").sample(range(len(cells)), self.area_count)
        return tuple(airspace.cell(int(cells[pick])) for pick in picks)

    def _with_drawn_starts(self, airspace: Airspace, region: Masks) -> dict[int, State]:
        anywhere = _on_grid(airspace, region)
        if len(anywhere) < (len(self.fleet) if self.one_level else 1):
            key = "ground.position" if self.from_ground else "fleet.vehicles"
            raise BadInput(f"{key}: there is no room for this {self.least_agile} fleet to start and fly on")
        by_ground, home_headings = self._by_the_ground(airspace, region, anywhere) if self.from_ground else ([], region)
        starts, taken = dict(self.listed), {airspace.index(start.cell) for start in self.listed.values()}
        for number, vehicle in enumerate(self.fleet):
            if number in starts:
                continue
            rng = stream(self.seed, "start", vehicle.name)
            cells, headings = (by_ground, home_headings) if number in self.at_ground else (anywhere, region)
            if self.one_level and number in self.at_ground:
                index = next(index for index in cells if index not in taken)
            else:
                while (index := int(cells[rng.randrange(len(cells))])) in taken and self.one_level:
                    pass
            taken.add(index)
            starts[number] = State(airspace.cell(index), rng.choice(HEADINGS_IN[headings[index]]))
        return starts

    def _by_the_ground(self, airspace: Airspace, region: Masks, cells: np.ndarray) -> tuple[list[int], Masks]:
        """The cells for starts at the ground station, nearest first, and the headings that lead into the region."""
        if self.one_level:
            return sorted(cells.tolist(), key=lambda index: math.dist(airspace.cell(index), self.ground)), region
        anchor = State(airspace.cell(int(cells[0])), HEADINGS_IN[region[cells[0]]][0])
        return [airspace.index(self.ground)], leading_to(airspace, self.least_agile, [anchor])


def _on_grid(airspace: Airspace, masks: Masks) -> np.ndarray:
    """The indices of the free cells, off the margin, that have a heading in `masks`."""
    margin, (width, height) = airspace.margin, airspace.size
    inside = np.zeros_like(airspace.free)
    inside[margin : margin + height, margin : margin + width] = True
    return np.flatnonzero((inside & airspace.free).ravel() & (masks > 0))
