"""How a formation flight is judged, from true positions: its shape, its journey, collisions and leaders."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from swarmrig.api.agent import Decision
from swarmrig.api.drawing import DELIVERED, HEARING, Measure, Shape
from swarmrig.api.mission import GROUND
from swarmrig.api.rules import Needs, Verdict
from swarmrig.api.world import TrueVehicle
from swarmrig.navigation.grid import Cell
from swarmrig.sim.missions.formation.figures import offsets
from swarmrig.sim.missions.formation.settings import FormationTable
from swarmrig.sim.missions.formation.slots import slots_at, track_through
from swarmrig.sim.missions.survey import SurveyRules

SETTLING_TICKS = 30
"""How long a formation has to agree on one leader, once its radio is whole."""
_ON_SLOT = Measure("On their slot", "Live vehicles on the cell that they take for their slot", "on_slot", "live")
_AT_WAYPOINT_CELLS = 2  # as far as a leader lets a follower lag
_STAY_TICKS = 20  # longer than a leader takes to set off, and shorter than it waits to look out for the missing
_ANCHORS = 4  # one is enough, unless a no-fly cell has moved its slot


class FormationRules(SurveyRules):
    """The fleet must stand in shape at its last waypoint. Any areas that the scenario lists are a survey on the way."""

    Settings = FormationTable
    areas = no_fly = 0
    takes_new_areas = False
    one_level = True
    sensing_cells = 2

    def prepare(self) -> None:
        mission, count = self.mission, len(self.mission.fleet)
        self.settings = table = self.settings.resolved(mission.airspace, mission.fleet, list(self.starts.values()))
        self._offsets = [(), *(offsets(table.figure(count), present) for present in range(1, count + 1))]
        self._track = track_through(mission.airspace, (table.centre, *table.waypoints))

    def brief_all(self) -> Mapping[str, Any]:
        """`offsets` has a list for each head count, from 0."""
        return self.settings.model_dump(exclude_none=True) | {"offsets": self._offsets, "track": self._track}

    def needs(self) -> Needs:
        return Needs(
            radio=True, ground=False, open_sky=True, extra_time=True, shared_work=False, settling_ticks=SETTLING_TICKS
        )

    def measures(self) -> Sequence[Measure]:
        return _ON_SLOT, DELIVERED, HEARING

    def facts(self) -> Mapping[str, Any]:
        return {}

    def start(self) -> None:
        super().start()
        track, waypoints = self._track, self.settings.waypoints
        self._on_track = set(track)
        # Standing at the last waypoint proves nothing where the track passes it earlier on.
        self._unpassed: list[Cell] = list(waypoints) if track.index(track[-1]) < len(track) - 1 else []
        self._unpassed_since_forming = self._unpassed.copy()
        self._before: dict[int, Cell] = {}
        self._ticks_at_end = self._ticks_in_shape = self._collisions = 0
        self._in_shape = False
        self._formed_at: int | None = None
        self._leaders = _Leaders()
        self._named: list[str] = []
        self._flags = tuple(
            Shape("flag", [self.mission.position_m(cell)], name="Waypoint", label=f"waypoint {number}")
            for number, cell in enumerate(waypoints, 1)
        )

    def hear(self, node: str, decision: Decision) -> None:
        super().hear(node, decision)
        if decision.leader and node != GROUND:
            self._named.append(decision.leader)

    def update(self) -> None:
        super().update()
        self._note_collisions()
        self._note_shape(self.world.tick)
        if elected := self._leaders.note(self._named, len(self.world.flying)):
            self.world.note("elected", elected, words=f"{elected} was elected leader")
        self._named = []

    def outcome(self) -> Verdict | None:
        """A fleet that first took shape at a round trip's end may have just gathered, so it must also stay there."""
        needed = _STAY_TICKS if self._unpassed_since_forming else 1
        has_arrived = not self._unpassed and self._ticks_at_end >= needed
        return "complete" if has_arrived and not self.world.faults_pending and self.is_surveyed() else None

    def shapes(self) -> Iterable[Shape]:
        return (*self._flags, *super().shapes()) if self.world.areas else self._flags

    def reward(self, vehicle: TrueVehicle) -> float:
        """A tick out of shape costs as much as a cell flown."""
        return super().reward(vehicle) + self._ticks_in_shape - self.world.tick

    def figures(self) -> Mapping[str, float | None]:
        return {
            **super().figures(),
            "ticks_to_form": self._formed_at,
            "ticks_in_shape": self._ticks_in_shape,
            "formation_error": self._error(),
            "collisions": self._collisions,
            **self._leaders.figures(),
        }

    def flaw(self) -> str | None:
        faults, leaders = self.world.faults, self._leaders.figures()
        if self._collisions and all(fault.kind != "drift" for fault in faults):
            return f"vehicles collided (collisions = {self._collisions})"
        calm_ticks = self.world.tick - max((f.until or f.at for f in faults if f.probability != 0), default=0)
        if min(leaders["split_ticks"], calm_ticks) > SETTLING_TICKS:
            return f"more than one leader ({leaders['leaders']} leaders still, {calm_ticks} ticks after the last fault)"
        return None

    def _cells(self) -> list[Cell]:
        return [vehicle.cell for vehicle in self.world.live]

    def _note_collisions(self) -> None:
        """One for each pair that has just met in a cell or swapped cells."""
        live, before = self.world.live, self._before
        self._before = {vehicle.number: vehicle.cell for vehicle in self.world.fleet}
        holders, flown = dict[Cell, list[int]](), Counter[tuple[Cell, Cell]]()
        for vehicle in live:
            cell, origin = vehicle.cell, before.get(vehicle.number, vehicle.cell)
            met = sum(origin != cell or before.get(other) != cell for other in holders.setdefault(cell, []))
            holders[cell].append(vehicle.number)
            if origin != cell:
                met += flown[cell, origin]
                flown[origin, cell] += 1
            self._collisions += met
            for _ in range(met):
                self.world.note("collision", vehicle.name, cell, f"{vehicle.name} collided at {cell}")

    def _note_shape(self, tick: int) -> None:
        cells, was_in_shape = self._cells(), self._in_shape
        self._in_shape = bool(cells) and any(map(self._holds, self._likely_centres(cells)))
        self._ticks_in_shape += self._in_shape
        if self._in_shape and self._formed_at is None:
            self._formed_at = tick
        self._ticks_at_end = self._ticks_at_end + 1 if self._in_shape and self._holds(self._track[-1]) else 0
        self._tick_off(self._unpassed, cells)
        if self._formed_at is not None:
            self._tick_off(self._unpassed_since_forming, cells)
        if self._in_shape != was_in_shape:
            kind, state = ("formed", "formed") if self._in_shape else ("shape_lost", "lost")
            self.world.note(kind, words=f"the shape is {state}")

    def _tick_off(self, waypoints: list[Cell], cells: Sequence[Cell]) -> None:
        """Drop those that the fleet's centre is at. Out of shape, as in a partition, less exactness is asked."""
        if not waypoints or not cells:
            return
        places, shape = np.array(cells), np.array(self._offsets[len(cells)])
        centre = places.mean(axis=0) - shape.mean(axis=0)
        gaps = np.abs(places[:, None] - centre - shape).max(axis=2)
        disorder = max(gaps.min(axis=0).max(), gaps.min(axis=1).max())
        while waypoints and np.abs(centre - waypoints[0]).max() <= _AT_WAYPOINT_CELLS + 2 * disorder:
            del waypoints[0]

    def _likely_centres(self, cells: Sequence[Cell]) -> set[Cell]:
        """Both ends of the track, and the places on it that would put a slot under one of the first few vehicles."""
        shape = self._offsets[len(cells)]
        centres = {(x - east, y - north) for x, y in cells[:_ANCHORS] for east, north in shape}
        return {self._track[0], self._track[-1], *(centres & self._on_track)}

    def _holds(self, centre: Cell) -> bool:
        cells = self._cells()
        return set(cells) == slots_at(self.world.airspace, self._offsets[len(cells)], centre)

    def _error(self) -> float | None:
        """The mean distance to the slots at the journey's end, under the best assignment."""
        if not (cells := self._cells()):
            return None
        if self._holds(self._track[-1]):
            return 0.0
        from scipy.optimize import linear_sum_assignment  # slow to import, and most runs end in shape

        slots = sorted(slots_at(self.world.airspace, self._offsets[len(cells)], self._track[-1]))
        distances = np.array([[math.dist(cell, slot) for slot in slots] for cell in cells])
        return round(float(distances[linear_sum_assignment(distances)].mean()), 6)


class _Leaders:
    """Whom the vehicles say that they follow."""

    def __init__(self) -> None:
        self._leader: str | None = None
        self._changes = self._named = self._split_ticks = 0

    def note(self, named: Sequence[str], voters: int) -> str | None:
        """Returns the fleet's leader if that is a new one: whoever more than half of the flying vehicles named."""
        votes = Counter(named)
        self._named = len(votes)
        self._split_ticks = self._split_ticks + 1 if len(votes) > 1 else 0
        for name, count in votes.items():
            if 2 * count > voters and name != self._leader:
                self._changes += self._leader is not None
                self._leader = name
                return name
        return None

    def figures(self) -> dict[str, int]:
        return {"leader_changes": self._changes, "leaders": self._named, "split_ticks": self._split_ticks}
