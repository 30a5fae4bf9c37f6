"""Whether a mission can still be done under a schedule of faults, and how long to allow for it.

The test is a sufficient one. Some vehicle that can reach every area must be spared every lasting fault, and the
radio and the ground station must come back wherever the mission has need of them.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from swarmrig.api.faults import Fault
from swarmrig.api.mission import GROUND, Vehicle
from swarmrig.api.registry import SILENT
from swarmrig.navigation.airframe import Wind
from swarmrig.navigation.airspace import Masks
from swarmrig.navigation.flight_cost import RESERVE_SHARE, hold_cost
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.reach import cuts_off, reached_from
from swarmrig.scenario.fault_table import KINDS
from swarmrig.scenario.setup import Setup

_WIND_SLOWING = 1.5
_LEEWAY = 3  # times the fault-free length of the mission, for each share of the work that falls to a survivor


class Baseline(NamedTuple):
    """How the scenario goes without the hunt's faults."""

    ticks: int
    ground_in_touch: bool
    own_faults: Sequence[Fault] = ()
    """The scenario's, as this seed draws them. That the mission is possible with these is the user's word."""


class Fairness:
    """Tells whether a schedule of faults leaves the mission sure to be possible."""

    def __init__(self, setup: Setup, baseline: Baseline) -> None:
        self.setup, self.baseline, self.mission = setup, baseline, setup.mission
        self.needs = setup.profile.needs
        self._mobile = [vehicle for vehicle in self.mission.fleet if not vehicle.stationary] or self.mission.fleet
        self._reach: dict[str, Masks] = {}

    @cached_property
    def can_announce(self) -> bool:
        """Only the ground station is told of a new area, so it must be able to pass that on."""
        speaks = self.setup.agent_reference(GROUND) != SILENT and self.setup.scenario.radio.loss < 1
        return (
            speaks and self.baseline.ground_in_touch and bool(self.mission.areas) and self.setup.profile.takes_new_areas
        )

    def reach(self, vehicle: Vehicle) -> Masks:
        if vehicle.name not in self._reach:
            start = self.setup.starts[vehicle.name]
            self._reach[vehicle.name] = reached_from(self.mission.airspace, vehicle.motion, [start])
        return self._reach[vehicle.name]

    def endurance(self, vehicle: Vehicle) -> float:
        """The ticks that it can be sure to stay aloft for."""
        ticks = vehicle.endurance_ticks or math.inf
        if vehicle.airframe and vehicle.battery_wh:
            tick_wh = hold_cost(vehicle.airframe, self.setup.scenario.tick_s).energy_wh
            return min(ticks, (1 - 2 * RESERVE_SHARE) * vehicle.battery_wh / max(tick_wh, 1e-9))
        return ticks

    def can_fly_in(self, speed_mps: float) -> bool:
        """Whether the fleet is off the grid, and has the speed and the room for such a wind with the usual gusts."""
        mission = self.mission
        wind, frames = Wind(speed_mps, 0.0, mission.wind.gust_mps), {each.airframe for each in mission.fleet}
        able = (each.holds_against(wind) and each.least_cell_m(wind) <= mission.cell_m for each in frames if each)
        return any(frames) and all(able)

    def allows(self, faults: Sequence[Fault]) -> bool:
        lasting = _lasting(faults)
        new_areas = [fault.cell for fault in faults if fault.cell]
        own = self.baseline.own_faults
        adds_areas = any(fault.cell and fault not in own for fault in faults)
        needs_radio = bool(new_areas) or self.needs.radio
        for fault in lasting if adds_areas else set(lasting).difference(own):
            of_a_vehicle = fault.node not in (None, GROUND)
            if fault.kind == "drift" or (needs_radio and not (fault.kind == "kill" and of_a_vehicle)):
                return False
            if of_a_vehicle and (self.needs.whole_fleet or (fault.kind == "freeze" and self.mission.return_home)):
                return False
        # A vehicle that is held up away from its charger may never get back to it.
        delays = [f for f in faults if f.kind in ("kill", "freeze", "drift")] if self.mission.recharges else []
        if not (spared := self._spared([*lasting, *delays])) or not self._batteries_last(faults, spared):
            return False
        if self.needs.open_sky and not self._leaves_room([cell for fault in faults for cell in fault.cells]):
            return False
        if len(spared) == len(self._mobile):
            return True
        places = [self.mission.airspace.index(cell) for cell in (*self.mission.areas, *new_areas)]
        return any(self.reach(vehicle)[places].all() for vehicle in spared)

    def deadline(self, faults: Sequence[Fault]) -> int:
        """The scenario's `max_ticks`, or more where the faults would leave too little of it."""
        max_ticks = self.setup.scenario.max_ticks
        ends_when_done = self.needs.extra_time or self.baseline.ticks < max_ticks
        if not faults or not ends_when_done:
            return max_ticks
        return max(max_ticks, last_tick(faults) + _LEEWAY * self._work(self._spared(_lasting(faults))))

    def _spared(self, lasting: Iterable[Fault]) -> list[Vehicle]:
        struck = {fault.node for fault in lasting}
        return [vehicle for vehicle in self._mobile if vehicle.name not in struck]

    def _work(self, spared: Sequence[Vehicle]) -> int:
        """The ticks that these would need for the whole mission, going by the baseline."""
        return self.baseline.ticks * (math.ceil(len(self._mobile) / len(spared)) if self.needs.shared_work else 1)

    def _batteries_last(self, faults: Sequence[Fault], spared: Sequence[Vehicle]) -> bool:
        def suffice(endurance: float) -> bool:
            able = [vehicle for vehicle in spared if self.endurance(vehicle) >= endurance]
            slowed = _WIND_SLOWING if any(fault.kind == "wind" for fault in faults) else 1
            return last_tick(faults) + slowed * self._work(able) <= endurance

        return not faults or self.mission.recharges or any(map(suffice, set(map(self.endurance, spared))))

    def _leaves_room(self, cells: Sequence[Cell]) -> bool:
        """New no-fly cells must not part the airspace, or a vehicle could be walled off."""
        if not cells:
            return True
        before = self.mission.airspace
        after = before.avoiding(cells)
        around = {(x + dx, y + dy) for x, y in cells for dx in (-1, 0, 1) for dy in (-1, 0, 1)} - after.no_fly
        starts = [start for start in self.setup.starts.values() if start.cell not in after.no_fly][:1]
        return bool(starts) and not cuts_off(before, after, "rotor", starts, [c for c in around if c in before])


def last_tick(faults: Iterable[Fault]) -> int:
    return max((fault.until or fault.at for fault in faults), default=0)


def _lasting(faults: Sequence[Fault]) -> list[Fault]:
    def is_undone(kill: Fault) -> bool:
        return any(other.kind == "restart" and other.node == kill.node and other.at > kill.at for other in faults)

    endless = [fault for fault in faults if fault.until is None and "until" in KINDS[fault.kind].takes]
    return [fault for fault in endless if not (fault.kind == "kill" and is_undone(fault))]
