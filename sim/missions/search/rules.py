"""A search: targets hide where a prior says that they may, and the ground station must come to know of each."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import Any

from swarmrig.api.agent import Decision
from swarmrig.api.drawing import LINKED, Measure, Shape
from swarmrig.api.mission import GROUND
from swarmrig.api.rules import MissionRules, Needs, Verdict
from swarmrig.api.world import Event, TrueVehicle
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.lines import cell_of
from swarmrig.navigation.prior import SAME_PLACE_M, Place, Prior
from swarmrig.navigation.sweep_lattice import MAX_CELLS, cell_count
from swarmrig.sim.missions.search.coverage import Coverage
from swarmrig.sim.missions.search.hiding import hide
from swarmrig.sim.missions.search.lost_finds import LostFinds
from swarmrig.sim.missions.search.priors import even_prior
from swarmrig.sim.missions.search.sensor import Hidden, Sensor
from swarmrig.sim.missions.search.settings import PriorTable, SearchTable
from swarmrig.sim.missions.search.world import scenario_keys

_SWEPT = Measure("Probability swept", "Of the prior, under a sensor at least once", "probability_swept", "prior_total")
_FOUND = Measure("Targets found", "Dashed: known to the ground", "targets_found", "targets_total", "targets_reported")
_REDRAW_TICKS = 5


class SearchRules(MissionRules):
    """Hides the targets, works the sensors and counts the reports. With no target it flies until `max_ticks`."""

    Settings = SearchTable
    settings: SearchTable
    areas = no_fly = 0
    takes_new_areas = False
    rank_by = "seconds_to_report"

    scenario_keys = staticmethod(scenario_keys)

    @cached_property
    def prior(self) -> Prior:
        table = self.settings.prior
        return table.prior() if isinstance(table, PriorTable) else even_prior(self.mission)

    def prepare(self) -> None:
        mission, radius_m = self.mission, self.settings.sensor_radius_m
        if mission.areas:
            raise BadInput("world.areas: a search has no areas to visit; remove them, or give search.area")
        if all(vehicle.stationary for vehicle in mission.fleet):
            raise BadInput("a search needs a vehicle that flies")
        if (cells := cell_count(mission, radius_m)) > MAX_CELLS:
            least_m = math.ceil(radius_m * math.sqrt(cells / MAX_CELLS))
            raise BadInput(f"search.sensor_radius_m: a world this large needs {least_m} m or more; or make it smaller")
        on_grid = any(vehicle.airframe is None and not vehicle.stationary for vehicle in mission.fleet)
        if on_grid and radius_m < (least := mission.cell_m * math.sqrt(0.5)):
            raise BadInput(
                f"search.sensor_radius_m: on the grid it must be {least:.1f} m or more to see the corners of a cell; "
                'lower world.cell_m, or set fleet.airframe = "quadcopter"'
            )
        self._hidden = hide(self.settings, self.prior, mission, self.starts, self.rng)
        self._targets = [each for each in self._hidden if each.is_target]
        self._look_m = min(radius_m, max(radius_m / 2, 1.5 * mission.cell_m * on_grid))

    def brief_all(self) -> Mapping[str, Any]:
        told = self.settings.model_dump(include={"targets", "sensor_radius_m", "miss", "keep_contact"})
        starts_m = [self.mission.position_m(start.cell)[:2] for start in self.starts.values()]
        table = self.settings.prior
        prior = table.model_dump(exclude_none=True) if isinstance(table, PriorTable) else self.prior.to_plain()
        return {**told, "prior": prior, "starts_m": starts_m}

    def needs(self) -> Needs:
        """A fleet that keeps contact reaches less far with each vehicle that it loses."""
        ends = bool(self._targets)
        return Needs(radio=ends, open_sky=True, extra_time=ends, whole_fleet=ends and self.settings.keep_contact)

    def measures(self) -> Sequence[Measure]:
        return _SWEPT, _FOUND, LINKED

    def facts(self) -> Mapping[str, Any]:
        return {"prior_corner_m": self.prior.corner_m, "targets_m": [each.place for each in self._targets]}

    def plan(self, ticks: int) -> Mapping[str, Sequence[Place]]:
        from swarmrig.groundstation.search.round_trips import round_trips  # Numba is slow to import

        if self.settings.keep_contact:
            raise BadInput("search.keep_contact moves the relays in flight, so it has no fixed plan; set it to false")
        return round_trips(replace(self.mission, task=self.brief_all()), ticks, self.tick_s)

    def start(self) -> None:
        settings = self.settings
        if self.has_real_sensors:
            self._hidden, self._targets = [], []
        can_err = settings.false_alarms_per_km2 > 0
        self._sensor = Sensor(self._hidden, settings.sensor_radius_m, self._look_m, settings.miss, can_err)
        self._coverage = Coverage(self.prior, settings.sensor_radius_m)
        self._prior_total = round(float(self.prior.chances.sum()), 6)
        self._places: dict[str, Place] = {}
        self._sensed: dict[str, list[tuple[float, float, str]]] = {}
        self._found: dict[Hidden, tuple[str, int]] = {}
        self._knowers: dict[Hidden, dict[str, None]] = {each: {} for each in self._targets}
        self._reported_in: dict[Hidden, int] = {}
        self._false_reports: set[Place] = set()
        self._lost = LostFinds(self.mission, self.world, self.tick_s)
        self._shading: tuple[Shape, ...] = ()
        self._swept = 0.0

    def after_faults(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.kind in ("killed", "battery_flat", "crashed") and event.node:
                self._sensor.forget(event.node)
                self._places.pop(event.node, None)
                self._sensed.pop(event.node, None)
                for target, knowers in self._knowers.items():
                    knowers.pop(event.node, None)
                    if event.kind == "battery_flat" and not knowers:
                        self._lost.ran_flat(target, event.node)

    def sense(self) -> Mapping[str, Any]:
        """A frozen vehicle gets what it saw when it thaws."""
        awake = [vehicle.name for vehicle in self.world.flying if vehicle.name in self._sensed] if self._sensed else ()
        return {name: self._sensed.pop(name) for name in awake}

    def hear(self, node: str, decision: Decision) -> None:
        """Any node may say which finds it knows of. Only those that a sensor has confirmed count."""
        for east, north in decision.report or ():
            if self.has_real_sensors:
                self._believe(node, (east, north))
            near_m = self.settings.sensor_radius_m if self.has_real_sensors else SAME_PLACE_M
            meant = [each for each in self._found if math.dist(each.place, (east, north)) <= near_m]
            if node == GROUND and not meant:
                self._false_reports.add((east, north))
            for target in meant:
                if node == GROUND and GROUND not in self._knowers[target]:
                    self._reported_in.setdefault(target, self.world.tick)
                    self.world.note("reported", cell=self._cell(target), words="ground learnt of a find")
                self._knowers[target][node] = None

    def update(self) -> None:
        for vehicle in self.world.live:
            place = vehicle.position_m[:2]
            if (before := self._places.get(vehicle.name)) == place and not self.settings.false_alarms_per_km2:
                continue
            self._places[vehicle.name] = place
            self._coverage.add(before or place, place)
            for seen, verdict in self._sensor.sweep(vehicle.name, before or place, place):
                self._sensed.setdefault(vehicle.name, []).append((*seen.place, verdict))
                self._note(vehicle.name, seen, verdict)
        if self._found and not self.has_real_sensors:
            self._lost.update({each: self._knowers[each] for each in self._found if each not in self._reported_in})

    def outcome(self) -> Verdict | None:
        if not self.settings.targets:
            return super().outcome()
        if self._counts()["targets_reported"] < self.settings.targets:
            return None
        return "complete" if all(each.is_home for each in self.world.live if each.must_return) else None

    def progress(self) -> Mapping[str, float]:
        if self.world.tick % _REDRAW_TICKS == 0 or self.outcome():
            self._swept, self._shading = round(self._coverage.swept, 6), self._coverage.shapes()
        return {"probability_swept": self._swept, "prior_total": self._prior_total, **self._counts()}

    def shapes(self) -> Iterable[Shape]:
        return *self._shading, *self._markers()

    def places_needed(self) -> Set[Cell]:
        return {self._cell(each) for each in self._targets if each not in self._found}

    def reward(self, vehicle: TrueVehicle) -> float:
        """One for each find of its own, and one for each that the ground has learnt of, whoever made it."""
        return sum(finder == vehicle.name for finder, _ in self._found.values()) + len(self._reported_in)

    def figures(self) -> Mapping[str, float | None]:
        wanted = self.settings.targets

        def last_s(ticks: Sequence[int]) -> float | None:
            return round(sorted(ticks)[wanted - 1] * self.tick_s, 3) if 0 < wanted <= len(ticks) else None

        alarms = [each for each in self._hidden if each.is_spotted and not each.is_target]
        return {
            "probability_swept": round(self._coverage.swept, 6),
            "seconds_to_find": last_s([tick for _, tick in self._found.values()]),
            "seconds_to_report": last_s(list(self._reported_in.values())),
            **self._counts(),
            "false_alarms": len(alarms),
            "false_alarms_cleared": sum(each.is_settled for each in alarms),
            "false_reports": len(self._false_reports),
        }

    def flaw(self) -> str | None:
        if self._false_reports:
            return f"the ground reported a find that no sensor had confirmed ({len(self._false_reports)})"
        return self._lost.flaw

    def _counts(self) -> dict[str, int]:
        reported = sum(GROUND in knowers for knowers in self._knowers.values())
        return {"targets_total": self.settings.targets, "targets_found": len(self._found), "targets_reported": reported}

    def _believe(self, node: str, place: Place) -> None:
        """With real sensors, a target is wherever a node says. Two fixes of one may differ by a footprint's radius."""
        if all(math.dist(each.place, place) > self.settings.sensor_radius_m for each in self._found):
            self._knowers[target := Hidden(place, True, 0)] = {}
            self._note(node, target, "confirmed" if node != GROUND else "reported")

    def _note(self, name: str, seen: Hidden, verdict: str) -> None:
        if verdict == "confirmed":
            self._knowers[seen][name] = None
        if verdict == "possible" or seen.is_settled:
            return
        seen.is_settled = True
        if seen.is_target:
            self._found[seen] = name, self.world.tick
        words = f"{name} found a target" if seen.is_target else f"{name} cleared a false alarm"
        self.world.note("found" if seen.is_target else "cleared", name, self._cell(seen), words)

    def _cell(self, hidden: Hidden) -> Cell:
        return cell_of(hidden.place[0], self.mission.cell_m), cell_of(hidden.place[1], self.mission.cell_m)

    def _markers(self) -> Iterator[Shape]:
        for target, knowers in self._knowers.items():
            names = ", ".join(knowers)
            label = f"known to {names if len(knowers) <= 3 else f'{len(knowers)} nodes'}"
            if GROUND in knowers:
                yield Shape("check", [target.place], "done", "Target, reported", f"known to {names}", label)
            elif knowers:
                yield Shape("flag", [target.place], "alert", "Target, found", f"known to {names}", label)
            else:
                yield Shape("cross", [target.place], "alert", "Target, hidden", "known to nobody")
        for each in self._hidden:
            if each.is_spotted and not each.is_target:
                yield Shape("dot", [each.place], "plain", "False alarm", "cleared" if each.is_settled else "spotted")
