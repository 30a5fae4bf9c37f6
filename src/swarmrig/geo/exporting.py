"""A plan as files for a ground control station: one mission for each vehicle, with the fences."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np
import shapely

from swarmrig.errors import BadInput, RigFailure
from swarmrig.geo.features import all_zones, earth_of, flight_geojson
from swarmrig.geo.fence_budget import fitted, points_in
from swarmrig.geo.flight_plans import (
    USUAL_MISSION_ITEMS,
    ByVehicle,
    FlightPlan,
    airframes_of,
    flights,
    survey_stops,
    track_stops,
)
from swarmrig.geo.legs import Sky, Stop
from swarmrig.geo.mission_items import ABOVE_SEA, ABOVE_TERRAIN, Item, MavCommand
from swarmrig.geo.qgc_plan import plan_text
from swarmrig.geo.wpl import fence_items, wpl_text
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.pads import Place
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.scenario import zone_cells
from swarmrig.scenario.geometry import Geometry
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import SiteTable, ZoneTable, caveat, usual_clearance_m
from swarmrig.wording import counted, some

ExportFormat = Literal["qgc", "wpl", "geojson"]

_FENCE_FILE = "fence.txt"
_USUAL_CEILING_M = 120  # the open category's limit in Europe, and about 400 feet
_BEYOND_M = 1500  # an approach may lie this far outside the grid
_FENCE_SLACK_M = 2.0  # of the clearance, which a simplified zone may take up
_LEAST_APART_M = 4.0
_OWN_FENCES = "No one fence for all the routes fits an autopilot, so each vehicle has its own. Do not swap them."
_FOR_WPL = "These files are for Mission Planner and MAVProxy. QGroundControl drops their take-off: use --export qgc."


def prepare_export(scenario: Scenario, out: Path | None) -> Setup:
    """The setup to plan with, in which every vehicle comes home. What cannot be exported is refused first."""
    if out is None:
        raise BadInput("--export needs --out DIR, a new folder for the missions")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder, and nothing overwrites earlier results; name a new folder")
    if scenario.world.rules != "strict":
        raise BadInput(f'{scenario.source}: world.rules = "thesis" cuts the corners of zones; export with "strict"')
    scenario = load_scenario(scenario, {"fleet.return_home": True})
    earth_of(setup := prepare(scenario))
    if not (scenario.site and scenario.site.zones) or scenario.site.clearance_m is not None:
        return setup
    try:
        return prepare(load_scenario(scenario, {"site.clearance_m": _clearance_m(setup)}))
    except BadInput as error:
        raise BadInput(
            f"{error}, since an export keeps {_clearance_m(setup):g} m from zones; see site.clearance_m"
        ) from None


def export_plan(setup: Setup, paths: ByVehicle, routes: ByVehicle, kind: ExportFormat, out: Path) -> list[str]:
    """Write a mission for each of a plan's `paths` and `routes`, and return the lines that say what was written."""
    for name, path in paths.items():
        if path[-1].cell != path[0].cell:
            raise BadInput(f"{setup.scenario.source}: {name} has no way home, so nothing was exported")
    export = _Export(setup)
    stops, visits, moved_m = survey_stops(setup, export.grid, export.sky, paths, routes)
    moved = (
        f"To keep clear of zones, {counted(len(moved_m), 'waypoint')} moved by up to {max(moved_m, default=0):.1f} m."
    )
    return export.write(stops, visits, kind, out, [moved] * bool(moved_m))


def export_tracks(setup: Setup, tracks_m: Mapping[str, Sequence[Place]], kind: ExportFormat, out: Path) -> list[str]:
    """As `export_plan`, for tracks of east and north in metres that lead from home and back, through free cells."""
    export, stops, visits = _Export(setup), {}, {}
    for name, track in tracks_m.items():
        stops[name] = track_stops(setup, export.sky, track)
        visits[name] = [stop.place for stop in stops[name] if stop.is_needed]
    return export.write(stops, visits, kind, out, [])


def _clearance_m(setup: Setup) -> float:
    if setup.scenario.site and setup.scenario.site.clearance_m is not None:
        return setup.scenario.site.clearance_m
    wind_mps = setup.mission.wind.strongest_mps
    return max(usual_clearance_m(frame, wind_mps) for frame in airframes_of(setup))


class _Export:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.grid, self.zones = setup, earth_of(setup), all_zones(setup)
        self.site, self.clearance_m = setup.scenario.site or SiteTable(), _clearance_m(setup)
        drawn = zone_cells.zones_in_force(setup.scenario)
        self.closed = self._in_metres(drawn)
        # Cells that the scenario lists were not widened, so a path between two of them has only half a cell.
        listed = self._in_metres(self.zones[len(drawn) :]).buffer(min(self.clearance_m, self.grid.cell_m / 2) - 0.01)
        self.sky = Sky(self.closed.buffer(max(self.clearance_m - 0.005, 0.01), quad_segs=32) | listed)

    def _in_metres(self, zones: Sequence[ZoneTable]) -> Geometry:
        rim = self.setup.mission.margin + math.ceil(_BEYOND_M / self.grid.cell_m)
        cells = zone_cells.forbidden(tuple(zones), self.grid, self.setup.mission.size, rim)
        return shapely.transform(cells, lambda points: points * self.grid.cell_m)

    def write(
        self,
        stops: Mapping[str, Sequence[Stop]],
        visits: Mapping[str, Sequence[Place]],
        kind: ExportFormat,
        out: Path,
        notes: list[str],
    ) -> list[str]:
        try:
            flown = list(flights(self.setup, self.grid, self.sky, stops, visits))
            self._check_heights(flown)
            footprint = shapely.GeometryCollection([flight.footprint_m for flight in flown])
            if not self._in_metres(self.zones).disjoint(footprint):
                raise BadInput("a route would touch a zone; try a larger site.clearance_m")
            fences = {flight.name: [] for flight in flown} if kind == "geojson" else self._fences(flown, footprint)
        except BadInput as error:
            raise BadInput(f"{self.setup.scenario.source}: {error}; nothing was exported") from None
        fence = max(fences.values(), key=points_in)
        is_shared = all(own == fence for own in fences.values())
        last = caveat(bool(self.setup.mission.terrain))
        notes = [
            *notes,
            *self._zone_notes(footprint, fence),
            *[_OWN_FENCES] * (not is_shared),
            *_flight_notes(flown),
            *[_FOR_WPL] * (kind == "wpl"),
            last,
        ]
        files = {}
        for flight in flown:
            if kind == "wpl":
                home = Item(MavCommand.WAYPOINT, ABOVE_SEA, flight.home, flight.home_elevation_m, (0, 0, 0, 0))
                name, text = f"{flight.name}.waypoints", wpl_text([home, *flight.items])
            elif kind == "qgc":
                name, text = f"{flight.name}.plan", plan_text(flight, fences[flight.name], last)
            else:
                name, text = f"{flight.name}.geojson", flight_geojson(flight, self.zones, last)
            files[name] = text, self._described(flight)
            if kind == "wpl" and not is_shared:
                own = wpl_text(list(fence_items(fences[flight.name])))
                files[f"{flight.name}-{_FENCE_FILE}"] = own, f"the fence and the zones for {flight.name} alone"
        if kind == "wpl" and fence and is_shared:
            files[_FENCE_FILE] = (
                wpl_text(list(fence_items(fence))),
                "the fence and the zones; load it into every vehicle",
            )
        folder = claim_folder(out)
        try:
            for name, (text, _) in files.items():
                (folder / name).write_text(text, encoding="utf-8")
            if kind == "wpl":  # QGroundControl takes a comment in a waypoint file for damage
                (folder / "README.md").write_text("\n\n".join(notes) + "\n", encoding="utf-8")
        except OSError as error:
            raise RigFailure(f"cannot write to {folder}: {error.strerror}") from None
        return [*(f"{folder / name}: {words}" for name, (_, words) in files.items()), *notes]

    def _fences(self, flown: Sequence[FlightPlan], footprint: Geometry) -> dict[str, list[ZoneTable]]:
        """One for the fleet if it fits. A vehicle's own needs fewer points, as it may close the others' routes."""
        with contextlib.suppress(BadInput):
            return dict.fromkeys((flight.name for flight in flown), self._fence(footprint))
        return {flight.name: self._fence(flight.footprint_m) for flight in flown}

    def _fence(self, footprint: Geometry) -> list[ZoneTable]:
        def leaving(room_m: float) -> list[ZoneTable]:
            kept_open = footprint.buffer(max(room_m, 0.01))
            return fitted(self.zones, EarthGrid(self.grid.origin), kept_open, self.site.fence_points)

        if self.clearance_m > 2 * _FENCE_SLACK_M:
            with contextlib.suppress(BadInput):
                return leaving(self.clearance_m - _FENCE_SLACK_M)
        return leaving(self.clearance_m / 2)

    def _check_heights(self, flown: Sequence[FlightPlan]) -> None:
        """Over steep ground an aeroplane climbs early, and so may reach a zone that its level passes under."""
        if not (terrain := self.setup.mission.terrain):
            return
        for zone in (zone for zone in self.site.zones if zone.floor_m and zone not in self.zones):
            outline = self._in_metres([zone]).buffer(self.clearance_m)
            for flight in flown:
                track = shapely.segmentize(shapely.linestrings(flight.track_m[[0, *range(len(flight.track_m))]]), 10)
                east, north, up = shapely.get_coordinates(track, include_z=True).T
                above_m = up + terrain.height_at(*flight.track_m[0, :2].tolist()) - terrain.height_at(east, north)
                if (shapely.contains_xy(outline, east, north) & (above_m >= zone.floor_m)).any():
                    raise BadInput(
                        f'to clear the ground, {flight.name} would climb into "{zone.name}"; remove its floor_m'
                    )

    def _zone_notes(self, footprint: Geometry, fence: Sequence[ZoneTable]) -> Iterator[str]:
        if not self.closed.is_empty:
            yield f"The routes keep {self.closed.distance(footprint):.1f} m or more from the zones and the fence."
        if fence and any(zone.polygon for zone in fence if zone not in self.zones):
            yield (
                f"The autopilot's fence has {points_in(fence)} of the {self.site.fence_points} points allowed "
                "(site.fence_points). To fit, zones only grew and fences only shrank."
            )
        if passed := [zone.name or "a zone" for zone in self.site.zones if zone not in self.zones]:
            yield f"Passed under or over, and so not in the autopilot's fence: {some(passed)}. Keep to the heights."
        if ceilings := [zone.ceiling_m for zone in self.zones if zone.kind == "fence" and zone.ceiling_m]:
            yield f"A mission file holds no ceiling: set the autopilot's own to {min(ceilings):g} m."

    def _described(self, flight: FlightPlan) -> str:
        if not flight.visits:
            return "nothing to visit, so this vehicle need not fly"
        kilometres = np.hypot(*np.diff(flight.track_m[:, :2], axis=0).T).sum() / 1000
        landing = f", landing on a heading of {flight.approach and flight.approach.heading_deg}°"
        above = "the terrain" if self.setup.mission.terrain or self.site.follow_terrain else "home"
        return (
            f"{len(flight.waypoints)} waypoints at {flight.altitude_m:g} m above {above} and {flight.speed_mps:g} m/s, "
            f"{kilometres:.2f} km, {flight.seconds / 60:.1f} min"
        ) + ("" if not flight.approach else ", then circling" if _holds(flight) else landing)


def _holds(flight: FlightPlan) -> bool:
    return flight.approach is not None and flight.approach.heading_deg is None


def _flight_notes(flown: Sequence[FlightPlan]) -> Iterator[str]:
    if holding := [flight.name for flight in flown if _holds(flight)]:
        yield f"No room to land for {some(holding)}: the mission ends in a circle, for a pilot to land. PX4 refuses it."
    if max(flight.altitude_m for flight in flown) > _USUAL_CEILING_M:
        yield f"Many countries allow {_USUAL_CEILING_M} m at most: see site.altitude_m and site.altitude_step_m."
    if long := [flight.name for flight in flown if len(flight.items) >= USUAL_MISSION_ITEMS]:
        yield f"Many autopilots hold about {USUAL_MISSION_ITEMS} items, too few for {some(long)}: use more vehicles."
    if any(item.frame == ABOVE_TERRAIN for item in flown[0].items):
        yield "Heights above the terrain need ArduPilot with its terrain data. For PX4, import with --terrain."
    flying = [flight for flight in flown if flight.visits]
    if len(flying) > 1:
        yield "Set each vehicle on its own pad, which is its mission's home, and launch the highest first."
        is_tight = any(
            low.kind != "multirotor" or low.footprint_m.distance(shapely.Point(high.track_m[0, :2])) < _LEAST_APART_M
            for low, high in combinations(flying, 2)
        )
        if is_tight:
            yield "Some routes cross the others' climbs and descents, so launch and land one vehicle at a time."
