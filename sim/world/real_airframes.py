"""The vehicles that fly a real airframe. Their state is in arrays, which one compiled call advances by a tick."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import fields
from itertools import repeat
from operator import attrgetter
from struct import Struct
from typing import Any

import numpy as np

from swarmrig.api.agent import Decision, Observation
from swarmrig.navigation.aircraft import LANDED, TAKING_OFF
from swarmrig.navigation.airframe import Airframe
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.flight_cost import hold_cost
from swarmrig.navigation.flight_map import flight_map, wing_slope
from swarmrig.navigation.grid import HEADING_NUMBER, HEADINGS, HEADINGS_IN, Cell, State, after
from swarmrig.navigation.guidance import HOLD, NEW_PATH, SAME_PATH, VELOCITY
from swarmrig.navigation.jit import announce_compiling
from swarmrig.navigation.onboard import is_unfinished, land_after_s, waypoints
from swarmrig.navigation.separation import reach_m
from swarmrig.recording.record import Status
from swarmrig.scenario.airworthiness import winds_of
from swarmrig.scenario.setup import Setup
from swarmrig.sim.world import flight_kernel as kernel
from swarmrig.sim.world.vehicle import VehicleState
from swarmrig.sim.world.wind import Weather
from swarmrig.tuples import made_from

_LONGEST_STEP_S = 0.25
_COMMAND: dict[str | None, int] = {None: HOLD, **HEADING_NUMBER}  # type: ignore[dict-item]
_MOVE = attrgetter("move")
_ROW = attrgetter(*(each.name for each in fields(kernel.FlownAircraft)))
_VECTORS, _CELLS = Struct("3d").iter_unpack, Struct("2i").iter_unpack

_NEWS = {
    kernel.NEAR_MISS: "near_miss",
    kernel.RAN_DRY: "battery_flat",
    kernel.CRASHED: "crashed",
    kernel.REFUSED: "refused",
    kernel.TRESPASSED: "trespassed",
}

News = list[tuple[str, VehicleState, VehicleState]]
"""What has happened to a vehicle, and with which other one."""


class RealVehicle(VehicleState):
    """A vehicle whose true state is a row of `RealAirframes.fleet`."""

    __slots__ = ("passed", "row")
    row: Any

    def _start(self, start: State) -> None:
        self.passed: list[Cell] = []

    cell = property(lambda self: (int(self.row["x"]), int(self.row["y"])))
    heading = property(lambda self: int(self.row["heading"]))
    distance = property(lambda self: float(self.row["distance_m"]) / self.cell_m)

    @property
    def cells_taken(self) -> Sequence[Cell]:
        move = int(self.row["move"])
        return (self.cell, after(self.cell, HEADINGS[move])) if move >= 0 else (self.cell,)

    @property
    def is_aloft(self) -> bool:
        return bool(self.row["is_live"] and self.row["phase"] != LANDED)

    @property
    def is_home(self) -> bool:
        return bool(self.row["phase"] == LANDED) and self.cell == self.home


class RealAirframes:
    """Turns commands into flight, and flight into observations, for all the vehicles that are off the grid."""

    def __init__(
        self, setup: Setup, vehicles: Sequence[RealVehicle], arrays: tuple[Any, Any, Any], takes_off: bool
    ) -> None:
        """`arrays` are the world's metres, cells and headings, which are kept up to date."""
        scenario = setup.scenario
        self._mission, self._tick_s, self.vehicles = setup.mission, float(scenario.tick_s), vehicles
        self._place = {vehicle.number: place for place, vehicle in enumerate(vehicles)}
        frames = self._frames = [own for each in vehicles if (own := setup.mission.fleet[each.number].airframe)]
        kinds = set(frames)
        winds = [wind for wind in winds_of(scenario) if all(frame.holds_against(wind) for frame in kinds)]
        self._worst = max(winds, key=lambda wind: wind.strongest_mps)
        self.weather = Weather(scenario.wind, scenario.seed, self._worst.strongest_mps)
        rows = [
            _ROW(self._aircraft(setup, each, frame, takes_off)) for each, frame in zip(vehicles, frames, strict=True)
        ]
        self.fleet = np.array(rows, kernel.AIRCRAFT)
        for vehicle, row in zip(vehicles, self.fleet, strict=True):
            vehicle.row = row
        fastest = max(frame.max_airspeed_mps for frame in kinds)
        self._steps = math.ceil(self._tick_s / min(_LONGEST_STEP_S, setup.mission.cell_m / fastest / 2))
        count = len(vehicles)
        self._figures, self._news = (
            np.array([math.inf, 0, 0, 0]),
            np.zeros((count * (4 * self._steps + 8), 4), np.int64),
        )
        self._seen = np.zeros((2, count, 3)), np.zeros((count, 2), np.int32), np.zeros((4, count), np.uint8)
        vectors, cells, senses = self._seen
        self._views = [each.data for each in (*vectors, cells, *senses)]
        self._points = np.zeros((count, 4, 3))
        self._table, self._order = np.array(frames, kernel.AIRFRAME), np.argsort(self.fleet["east"], kind="stable")
        self._arrays = arrays
        self._paths: dict[int, Any] = {}
        self._broken_off: dict[int, tuple[Any, int]] = {}
        """By node, a path that it left unfinished and how many of its waypoints remain."""
        self._loaded_errors_m: dict[int, tuple[float, float]] = {}
        self._passing: list[RealVehicle] = []
        self._full_wh = self.fleet["battery_wh"].copy()
        self._has_batteries = bool(np.isfinite(self._full_wh).any()) or any(each.endurance for each in vehicles)
        self.set_map(setup.mission.airspace, set(setup.mission.areas))

    @property
    def distance(self) -> float:
        return float(self._figures[kernel.DISTANCE]) / self._mission.cell_m

    @property
    def aloft(self) -> int:
        return int(self._figures.item(kernel.ALOFT))

    def figures(self) -> dict[str, float | None]:
        """There is no least separation unless two were in the air together."""
        least = float(self._figures[kernel.LEAST])
        return {
            "energy_wh": round(float(self.fleet["used_wh"].sum()), 4),
            "least_separation_m": round(least, 3) if least < math.inf else None,
            "near_misses": int(self._figures[kernel.NEAR_MISSES]),
        }

    def set_map(self, airspace: Airspace, areas: Set[Cell]) -> None:
        mission = self._mission
        slope = min((wing_slope(frame, self._worst) for frame in set(self._frames) if frame.has_wings), default=0.0)
        self._site = flight_map(airspace, mission.cell_m, areas, mission.terrain, slope)
        self._gather()
        self._refresh()

    def set_statuses(self, statuses: Mapping[int, Status]) -> None:
        """A dead vehicle stays where it was, uses no energy and is in nobody's way."""
        for node in statuses.keys() & self._place.keys():
            row = self.fleet[place := self._place[node]]
            row["is_live"] = statuses[node] != Status.DEAD
            if not (row["is_live"] or self._frames[place].has_wings):
                row["v_east"] = row["v_north"] = row["v_up"] = 0.0
        self._refresh()

    def _refresh(self) -> None:
        with announce_compiling("the airframes"):
            kernel.fly_tick(b"", 0, self._tick_s, 0.0, 0.0, 0.0, 0.0, 0.0, *self._arguments)
        self._fly_tick = kernel.fly_tick.compile(kernel.fly_tick.signatures[0])  # without the check of each type

    def recharge(self, node: int) -> None:
        if (place := self._place.get(node)) is not None and self.fleet[place]["is_live"]:
            self.fleet[place]["battery_wh"] = self._full_wh[place]

    def stands_in(self, cells: Set[Cell]) -> bool:
        """Whether some vehicle has its pad in one of these cells, or could not keep out of it."""
        middles, cell_m = np.array(sorted(cells)) * self._mission.cell_m, self._mission.cell_m
        for row, frame in zip(self.fleet, self._frames, strict=True):
            reach = (row["v_east"] ** 2 + row["v_north"] ** 2) / (2 * frame.accel_mps2) + cell_m / 2 + 1
            if frame.has_wings and row["phase"] != LANDED:
                reach = 2.5 * max(cell_m, frame.least_cell_m(self._worst))
            elif row["move"] >= 0:
                reach = max(reach, 2 * cell_m)
            for place, room in (
                ((row["east"], row["north"]), reach),
                ((row["pad_east"], row["pad_north"]), cell_m / 2),
            ):
                if np.abs(middles - place).max(axis=1).min() <= room:
                    return True
        return False

    def observe(self, tick: int, vehicles: Sequence[VehicleState]) -> list[Observation]:
        """What each knows of itself, with a true fix."""
        positions, velocities, cells, legal, safe, on_area, headings = self._views
        ticks, energies = self._batteries(tick) if self._has_batteries else (repeat(None), repeat(None))
        nothing, moves = repeat(()), HEADINGS_IN.__getitem__
        passed: Iterable[tuple[Cell, ...]] = nothing
        if self._passing or any(on_area):
            pairs = zip(self.vehicles, on_area, strict=True)
            passed = [tuple(each.passed) or ((each.cell,) if is_over else ()) for each, is_over in pairs]
        rows = zip(
            repeat(tick),
            _CELLS(cells),
            map(HEADINGS.__getitem__, headings),
            map(moves, legal),
            map(moves, safe),
            map(bool, on_area),
            ticks,
            nothing,
            nothing,
            _VECTORS(positions),
            _VECTORS(velocities),
            repeat(None),
            nothing,
            energies,
            passed,
            repeat(self.weather.wind[:2]),
        )
        seen = made_from(Observation, rows)
        return seen if len(vehicles) == len(seen) else [seen[self._place[each.number]] for each in vehicles]

    def fly(
        self,
        tick: int,
        vehicles: Sequence[VehicleState],
        decisions: Sequence[Decision],
        extras: Mapping[int, Decision],
        errors_m: Mapping[int, tuple[float, float]],
    ) -> News:
        """`vehicles` are those awake, and the rest hold. `errors_m` has what is wrong with each one's fix."""
        commands = bytes(map(_COMMAND.__getitem__, map(_MOVE, decisions[: len(vehicles)])))
        if len(vehicles) < len(self.vehicles):
            given = dict(zip(vehicles, commands, strict=True))
            commands = bytes(given.get(each, HOLD) for each in self.vehicles)
        if extras or self._paths:
            commands = self._with_paths(bytearray(commands), extras, errors_m)
        weather, tick_s = self.weather, self._tick_s
        winds = weather.over((tick - 1) * tick_s, tick * tick_s)
        told = self._fly_tick(commands, self._steps, tick_s, *winds, *self._arguments)
        while self._passing:
            self._passing.pop().passed = []
        news: News = []
        for kind, place, first, second in self._news[:told].tolist() if told else ():
            vehicle = self.vehicles[place]
            if kind != kernel.PASSED:
                news.append((_NEWS[kind], vehicle, self.vehicles[first]))
                continue
            if not vehicle.passed:
                self._passing.append(vehicle)
            vehicle.passed.append((first, second))
        return news

    @property
    def arrived(self) -> list[RealVehicle]:
        return self._passing.copy()

    def _with_paths(
        self, commands: bytearray, extras: Mapping[int, Decision], errors_m: Mapping[int, tuple[float, float]]
    ) -> bytes:
        before, self._paths = self._paths, {}
        for node, decision in extras.items():
            if (place := self._place.get(node)) is None:
                continue
            row = self.vehicles[place].row
            if path := decision.path_m:
                self._paths[node] = path
                commands[place] = SAME_PATH if path == before.pop(node, None) else NEW_PATH
                error_m = errors_m.get(node, (0.0, 0.0))
                if commands[place] == NEW_PATH:
                    broken_off, left = self._broken_off.pop(node, (None, 0))
                    self._load(place, path[-left:] if path == broken_off else path, error_m)
                elif error_m != self._loaded_errors_m[place]:  # a drift has begun or ended
                    commands[place] = NEW_PATH
                    self._load(place, path[-max(int(row["count"] - row["next"]), 1) :], error_m)
            elif decision.velocity_mps:
                commands[place] = VELOCITY
                row["asked_east"], row["asked_north"], row["asked_up"] = (*decision.velocity_mps, math.nan)[:3]
        for node, path in before.items():  # a hold, or a decision that came late, does not start a path over
            row = self.fleet[self._place[node]]
            if is_unfinished(path, left := int(row["count"] - row["next"]), (row["east"], row["north"])):
                self._broken_off[node] = path, left
        return bytes(commands)

    def _load(self, place: int, path: Sequence[Sequence[float]], error_m: tuple[float, float]) -> None:
        if len(path) > self._points.shape[1]:
            self._points = np.pad(self._points, ((0, 0), (0, len(path)), (0, 0)))
            self._gather()
        self._points[place, : len(path)], self.fleet[place]["count"] = waypoints(path) - (*error_m, 0.0), len(path)
        self._loaded_errors_m[place] = error_m

    def _gather(self) -> None:
        own = self.fleet, self._table, self._points, self._order, self._figures, self._news
        self._arguments = *own, *self._arrays, *self._seen, *self._site

    def _batteries(self, tick: int) -> tuple[Iterable[int | None], Iterable[float | None]]:
        ticks, energies = list[int | None](), list[float | None]()
        for vehicle, frame, left in zip(self.vehicles, self._frames, self.fleet["battery_wh"].tolist(), strict=True):
            limits = [vehicle.last_tick - tick + 1] if vehicle.last_tick else []
            if left < math.inf:
                limits.append(int(left / max(hold_cost(frame, self._tick_s).energy_wh, 1e-6)))
            ticks.append(min(limits, default=None))
            energies.append(round(left, 4) if left < math.inf else None)
        return ticks, energies

    def _aircraft(self, setup: Setup, vehicle: RealVehicle, frame: Airframe, takes_off: bool) -> kernel.FlownAircraft:
        mission, told = setup.mission, setup.mission.fleet[vehicle.number]
        pad, heading = setup.pads_m[vehicle.number], HEADING_NUMBER[setup.starts[vehicle.name].heading]
        up = mission.terrain.height_at(*pad) if mission.terrain else 0.0
        own = kernel.FlownAircraft(
            *pad, up, *vehicle.home, heading, *vehicle.home, *pad, told.level_m, told.motion == "rotor"
        )
        own.node, own.battery_wh = vehicle.number, told.battery_wh or math.inf
        own.was_east, own.was_north, own.was_up = *pad, up
        own.reach_m = reach_m(frame, self._worst.strongest_mps)
        if not takes_off:
            own.land_after_s = land_after_s(frame, told.level_m, vehicle.must_return)
        elif not frame.has_wings:
            own.phase = TAKING_OFF
        return own
