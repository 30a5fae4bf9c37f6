"""The referee of a formation flight: what vehicles sense of each other, collisions, and whether the shape is right.

It judges from true positions, and asks the vehicles' own `Course` where the slots are.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Event, Remark
from swarmrig.sim.world import World
from swarmrig.vehicle.formation.assignment import cheapest
from swarmrig.vehicle.formation.avoidance import SENSING_CELLS
from swarmrig.vehicle.formation.course import Course
from swarmrig.vehicle.formation.shapes import offsets

_AT_WAYPOINT_CELLS = 2  # as far as a leader lets a follower lag
_STAY_TICKS = 20  # longer than a leader takes to set off, and shorter than it waits to look out for the missing
_ANCHORS = 4  # one is enough, unless a no-fly cell has moved its slot


class Referee:
    def __init__(self, world: World) -> None:
        self._world, mission = world, world.mission
        table = mission.formation or {}
        self._course = course = Course.of(table, len(mission.fleet), world.airspace)
        self._step_at = {centre: step for step, centre in enumerate(course.track)}
        # Standing at the last waypoint proves nothing where the track passes it earlier on.
        is_round_trip = course.track.index(course.track[-1]) < course.last_step
        self._unpassed: list[Cell] = list(table["waypoints"]) if is_round_trip else []
        self._unpassed_since_forming = self._unpassed.copy()
        self._ticks_at_end = 0
        self._before: dict[int, Cell] = {}
        self._collisions = 0
        self._in_shape = False
        self._formed_at: int | None = None
        self._ticks_in_shape = 0
        self._leaders = _Leaders()

    def nearby(self) -> Mapping[int, tuple[Cell, ...]]:
        """For each live vehicle, the true cells of the others within two cells, sorted so that they name nobody."""
        live = sorted(self._world.live, key=lambda vehicle: vehicle.cell)
        sensed: dict[int, list[Cell]] = {vehicle.number: [] for vehicle in live}
        for place, vehicle in enumerate(live, 1):
            x, y = vehicle.cell
            for other in live[place:]:
                if other.cell[0] - x > SENSING_CELLS:
                    break
                if abs(other.cell[1] - y) <= SENSING_CELLS:
                    sensed[vehicle.number].append(other.cell)
                    sensed[other.number].append(vehicle.cell)
        return {number: tuple(cells) for number, cells in sensed.items()}

    def may_return(self, node: int, returning: Sequence[int]) -> bool:
        """Whether a dead node can come back now, beside those that are already `returning` in this tick."""
        world = self._world
        if node == world.ground:
            return True
        others = [*world.live, *(world.fleet[number] for number in returning if number != world.ground)]
        return all(other.cell != world.fleet[node].cell for other in others)

    def judge(self, tick: int, remarks: Sequence[Remark]) -> list[Event]:
        """Called for tick 0, and after each tick's moves."""
        world = self._world
        if self._course.airspace is not world.airspace:
            self._course = replace(self._course, airspace=world.airspace)
        named = [remark.leader for remark in remarks if remark.leader and remark.node != world.ground]
        return [*self._note_collisions(), *self._note_shape(tick), *self._leaders.note(named, len(world.flying))]

    def is_done(self) -> bool:
        """A fleet that first took shape at a round trip's end may have just gathered, so it must also stay there."""
        needed = _STAY_TICKS if self._unpassed_since_forming else 1
        return not self._unpassed and self._ticks_at_end >= needed

    def figures(self) -> dict[str, Any]:
        return {
            "ticks_to_form": self._formed_at,
            "ticks_in_shape": self._ticks_in_shape,
            "formation_error": self._error(),
            "collisions": self._collisions,
            **self._leaders.figures(),
        }

    def _cells(self) -> list[Cell]:
        return [vehicle.cell for vehicle in self._world.live]

    def _note_collisions(self) -> list[Event]:
        """One for each pair that has just met in a cell or swapped cells."""
        live, before = self._world.live, self._before
        self._before = {vehicle.number: vehicle.cell for vehicle in self._world.fleet}
        events, holders, flown = [], dict[Cell, list[int]](), Counter[tuple[Cell, Cell]]()
        for vehicle in live:
            cell, origin = vehicle.cell, before.get(vehicle.number, vehicle.cell)
            met = sum(origin != cell or before.get(other) != cell for other in holders.setdefault(cell, []))
            holders[cell].append(vehicle.number)
            if origin != cell:
                met += flown[cell, origin]
                flown[origin, cell] += 1
            if met:
                events += [Event("collision", vehicle.name, cell)] * met
        self._collisions += len(events)
        return events

    def _note_shape(self, tick: int) -> list[Event]:
        cells, was_in_shape = self._cells(), self._in_shape
        self._in_shape = bool(cells) and any(map(self._holds, self._likely_steps(cells)))
        self._ticks_in_shape += self._in_shape
        if self._in_shape and self._formed_at is None:
            self._formed_at = tick
        self._ticks_at_end = self._ticks_at_end + 1 if self._in_shape and self._holds(self._course.last_step) else 0
        self._tick_off(self._unpassed, cells)
        if self._formed_at is not None:
            self._tick_off(self._unpassed_since_forming, cells)
        return [Event("formed" if self._in_shape else "shape_lost")] if self._in_shape != was_in_shape else []

    def _tick_off(self, waypoints: list[Cell], cells: Sequence[Cell]) -> None:
        """Drop those that the fleet's centre is at. Out of shape, as in a partition, less exactness is asked."""
        if not waypoints or not cells:
            return
        places, shape = np.array(cells), np.array(offsets(self._course.shape, len(cells)))
        centre = places.mean(axis=0) - shape.mean(axis=0)
        gaps = np.abs(places[:, None] - centre - shape).max(axis=2)
        disorder = max(gaps.min(axis=0).max(), gaps.min(axis=1).max())
        while waypoints and np.abs(centre - waypoints[0]).max() <= _AT_WAYPOINT_CELLS + 2 * disorder:
            del waypoints[0]

    def _likely_steps(self, cells: Sequence[Cell]) -> set[int]:
        """Both ends of the track, and the places on it that would put a slot under one of the first few vehicles."""
        shape = offsets(self._course.shape, len(cells))
        centres = {(x - east, y - north) for x, y in cells[:_ANCHORS] for east, north in shape}
        return {0, self._course.last_step, *(self._step_at[centre] for centre in centres & self._step_at.keys())}

    def _holds(self, step: int) -> bool:
        cells = self._cells()
        return set(cells) == set(self._course.slots(len(cells), step))

    def _error(self) -> float | None:
        """The mean distance to the slots at the journey's end, under the best assignment."""
        if not (cells := self._cells()):
            return None
        slots = self._course.slots(len(cells), self._course.last_step)
        distances = np.linalg.norm(np.array(cells)[:, None] - np.array(slots)[None], axis=2)
        return round(float(distances[range(len(cells)), cheapest(distances)].mean()), 6)


class _Leaders:
    """Whom the vehicles say that they follow."""

    def __init__(self) -> None:
        self._leader: str | None = None
        self._changes = self._named = self._split_ticks = 0

    def note(self, named: Sequence[str], voters: int) -> list[Event]:
        """The fleet's leader is the last one that more than half of the flying vehicles named."""
        votes = Counter(named)
        self._named = len(votes)
        self._split_ticks = self._split_ticks + 1 if len(votes) > 1 else 0
        for name, count in votes.items():
            if 2 * count > voters and name != self._leader:
                self._changes += self._leader is not None
                self._leader = name
                return [Event("elected", name)]
        return []

    def figures(self) -> dict[str, int]:
        return {"leader_changes": self._changes, "leaders": self._named, "split_ticks": self._split_ticks}
