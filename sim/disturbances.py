"""What faults do to the world, and which ones a run can still take once it is under way."""

from collections.abc import Set

from swarmrig.api.faults import Fault
from swarmrig.api.rules_guard import GuardedRules
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.reach import cuts_off
from swarmrig.scenario.airworthiness import check_airworthy
from swarmrig.scenario.layout import Layout, check_on_grid
from swarmrig.scenario.setup import Setup
from swarmrig.sim.schedule import NodeChanges, Schedule
from swarmrig.sim.world.state import WorldState


class Disturbances:
    """Applies the schedule to the world. New no-fly cells wait until they would trap nobody."""

    def __init__(self, setup: Setup, schedule: Schedule, world: WorldState, mission: GuardedRules) -> None:
        self._setup, self._schedule, self._world, self._mission = setup, schedule, world, mission
        self.no_fly_waiting: list[Fault] = []
        self._no_fly_in_force: list[Fault] = []

    def apply(self, tick: int) -> NodeChanges:
        world, schedule, rules = self._world, self._schedule, self._mission.rules
        world.events += schedule.advance(tick)
        may_return = world.is_cell_clear if rules.one_level else lambda node, returning: True
        changes, statuses = schedule.rearrange(tick, bytes(world.statuses), may_return)
        world.events += schedule.describe(changes)
        world.set_statuses(statuses)
        world.sensors.set_drifts(schedule.drifts())
        if world.real:
            world.real.weather.set_faults(schedule.in_force(tick))
        for node in changes.started:
            world.sensors.reintroduce(node)
        for fault in schedule.beginning(tick):
            if fault.cell:
                world.add_area(fault.cell)
            elif fault.cells:
                self.no_fly_waiting.append(fault)
        self._mission.guard.call(tick, rules.after_faults, tuple(world.events))
        if self.no_fly_waiting:
            needed = self._mission.guard.call(tick, lambda: set(rules.places_needed())) | self._areas_after(tick)
            needed |= {vehicle.home for vehicle in world.fleet if vehicle.must_return}
            self.no_fly_waiting = [fault for fault in self.no_fly_waiting if not self._closes_airspace(fault, needed)]
        return changes

    def for_the_radio(self, tick: int) -> list[Fault]:
        return self._schedule.in_force(tick) + self._no_fly_in_force

    def check(self, fault: Fault) -> None:
        """Raises `BadInput` for a fault that cannot be added in flight."""
        world, mission = self._world, self._setup.mission
        if fault.at <= world.tick:
            raise BadInput(f"{fault.kind}: tick {fault.at} has begun already; the earliest is {world.tick + 1}")
        for name in filter(None, (fault.node, *fault.nodes)):
            if name not in mission.node_number:
                raise BadInput(f"{fault.kind}: {name} is no node")
        if fault.node and fault.kind in ("kill", "restart"):
            self._check_has_effect(fault, mission.node_number[fault.node])
        if fault.kind == "wind":
            check_airworthy(self._setup.with_faults([fault]).scenario, mission.fleet)
        check_on_grid(fault.cells, mission.size, fault.kind, mission.margin)
        if fault.cell:
            if not self._setup.profile.takes_new_areas:
                raise BadInput(f"new_area: a {mission.name} takes no areas")
            if fault.cell in world.areas | self._areas_after(world.tick):
                raise BadInput(f"new_area: {list(fault.cell)} is an area already")
            # From the starts, as the saved scenario will be judged when it is flown again.
            starts = tuple(self._setup.starts.values())
            layout = Layout(world.airspace, (), starts, mission.ground, mission.fleet, mission.return_home)
            layout.check_area(fault.cell, "new_area")

    def _check_has_effect(self, fault: Fault, node: int) -> None:
        schedule = self._schedule
        if schedule.is_flat(node, fault.at):
            raise BadInput(f"{fault.kind}: {fault.node} is down for good, with a flat battery or after a crash")
        if fault.kind == "kill" and schedule.is_dead(node, fault.at) and not schedule.is_due_back(node, fault.at):
            raise BadInput(f"kill: {fault.node} is dead already")

    def _closes_airspace(self, fault: Fault, needed: Set[Cell]) -> bool:
        """Add the fault's no-fly cells, unless they would trap a vehicle or wall in a place that one may need."""
        world = self._world
        if not needed.isdisjoint(fault.cells) or (world.real and world.real.stands_in(set(fault.cells))):
            return False
        closed, mobile = world.airspace.avoiding(fault.cells), [each for each in world.fleet if not each.stationary]
        for motion in {vehicle.motion for vehicle in mobile}:
            states = [vehicle.state for vehicle in mobile if vehicle.motion == motion]
            untrapped = [state for state in states if world.airspace.route_moves(state, motion)]
            if cuts_off(world.airspace, closed, motion, untrapped, needed):
                return False
        world.add_no_fly(fault.cells)
        self._no_fly_in_force.append(fault)
        return True

    def _areas_after(self, tick: int) -> set[Cell]:
        return {fault.cell for fault in self._schedule.faults if fault.cell and fault.at > tick}
