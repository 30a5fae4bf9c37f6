"""The order of a tick, written once: `observe`, then `apply`. Every driver, the trainer and live control step this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import msgpack

from swarmrig.api.agent import Belief, Decision, Frame, Observation
from swarmrig.api.faults import Fault
from swarmrig.broker.radio.traffic import EVERYONE, Arrivals, ChannelInterface, Offers
from swarmrig.errors import BadInput
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.reach import cuts_off
from swarmrig.recording.record import NO_DROPS, Event, Remark, Summary, TickRecord, Totals
from swarmrig.scenario.layout import Layout, check_on_grid
from swarmrig.scenario.setup import Setup
from swarmrig.sim.missions.formation import Referee
from swarmrig.sim.missions.survey import Survey
from swarmrig.sim.schedule import NodeChanges, Schedule
from swarmrig.sim.world import World


class TickInputs(NamedTuple):
    """What the awake nodes are given in a tick. The three lists are in the same order."""

    tick: int
    nodes: Sequence[int]
    observations: Sequence[Observation]
    inboxes: Sequence[list[Frame]]


class Simulation:
    def __init__(self, setup: Setup, channel: ChannelInterface) -> None:
        self.setup, self._channel = setup, channel
        self.world = World(setup.mission, setup.starts)
        self.survey = Survey(self.world)
        self.referee = Referee(self.world) if setup.mission.formation is not None else None
        self.schedule = Schedule(setup.mission)
        self.schedule.add(setup.faults)
        self.tick = 0
        """The last tick that was applied."""
        self._max_ticks, self._node_number = setup.scenario.max_ticks, setup.mission.node_number
        self._frames_sent = self._frames_delivered = 0
        self._bytes_sent = [0] * len(self._node_number)
        self._metrics: dict[int, dict[str, float]] = {}
        self._no_fly_waiting: list[Fault] = []
        self._no_fly_in_force: list[Fault] = []
        self._added_faults: list[Fault] = []
        self._arrivals: Arrivals | None = None
        self._observations: Sequence[Observation] = ()
        self._digest, self._pack = sha256(), msgpack.Packer().pack
        self._events = self.survey.note_presence(0, self.world.live)
        self._played: tuple[Any, ...] = (None, (), (), (), (), Offers([], [], []), NO_DROPS)
        self._close_tick(())

    def add_faults(self, faults: Iterable[Fault]) -> None:
        """Schedule faults in flight. Raises `BadInput` for one that this run cannot take."""
        for fault in faults:
            self._check(fault)
            self.schedule.add([fault])
            self._added_faults.append(fault)

    def observe(self, rearrange: Callable[[int, NodeChanges], None] | None = None) -> TickInputs:
        """Begin the next tick. `rearrange` is told of kills, restarts and signals before any frame is delivered."""
        tick, world = self.tick + 1, self.world
        self._events = []
        if self._no_fly_waiting or self.schedule.is_eventful(tick):
            changes = self._apply_faults(tick)
            if rearrange:
                rearrange(tick, changes)
            self._channel.set_faults(self.schedule.in_force(tick) + self._no_fly_in_force)
        self._arrivals = self._channel.deliver(tick)
        self._observations = world.observe(tick, self.referee.nearby() if self.referee else None)
        inboxes = self._arrivals.inboxes()
        if len(world.awake) < len(inboxes):
            inboxes = [inboxes[node] for node in world.awake]
        return TickInputs(tick, world.awake, self._observations, inboxes)

    def apply(self, decisions: Sequence[Decision]) -> None:
        """End the tick with a decision for each node of its turn: frames leave, then vehicles move."""
        tick, world, arrivals = self.tick + 1, self.world, self._arrivals
        if arrivals is None:
            raise RuntimeError("apply() must follow observe()")
        offers, remarks = self._sort(decisions)
        drops = self._channel.transmit(tick, offers, world.places)
        self.tick, self._arrivals = tick, None
        self._frames_sent += len(offers.payloads)
        self._frames_delivered += len(arrivals.picks)
        for remark in remarks:
            self._note(remark)
        moves = [decision.move for decision in decisions]
        if arrived := world.move(moves):
            self._events += self.survey.note_arrivals(tick, arrived)
        self._digest.update(self._pack((arrivals.frames, arrivals.starts.tobytes(), arrivals.picks.tobytes())))
        self._played = (arrivals, world.awake, self._observations, moves, remarks, offers, drops)
        self._close_tick(remarks)

    def record(self, beliefs: Mapping[int, Belief] | None = None) -> TickRecord:
        """The tick that was just applied. Ask once: each added fault is handed over a single time."""
        return tuple.__new__(TickRecord, (self.tick, *self._standing(), *self._played, beliefs))

    def unfinished(self) -> TickRecord | None:
        """The inputs of a tick that was observed and not applied."""
        if self._arrivals is None:
            return None
        return TickRecord(self.tick + 1, *self._standing(), self._arrivals, self.world.awake, self._observations)

    def totals(self) -> Totals:
        world, survey = self.world, self.survey
        areas = len(world.areas), len(survey.visited_at), len(survey.reported)
        frames = self._frames_sent, self._frames_delivered
        return tuple.__new__(Totals, (world.distance, *areas, world.no_fly_entries, *frames))

    def summary(self) -> Summary:
        world = self.world
        metrics: dict[str, float] = {}
        for _, own in sorted(self._metrics.items()):
            for name, value in own.items():
                metrics[name] = metrics.get(name, 0.0) + value
        return Summary(
            outcome=self.outcome or "interrupted",
            ticks=self.tick,
            **self.totals().figures(),
            refused_moves=world.refused_moves,
            longest_flight=round(max(vehicle.distance for vehicle in world.fleet), 6),
            **self.survey.figures(),
            **(self.referee.figures() if self.referee else {}),
            **self._channel.figures(),
            bytes_sent=sum(self._bytes_sent),
            bytes_per_node=dict(zip(self._node_number, self._bytes_sent, strict=True)),
            metrics=dict(sorted(metrics.items())),
            digest=self._digest.hexdigest()[:32],
        )

    def _standing(self) -> tuple[bytes, bytes, bytes, Totals, list[Event], list[Fault]]:
        world, added, self._added_faults = self.world, self._added_faults, []
        return world.places.tobytes(), bytes(world.headings), bytes(world.statuses), self.totals(), self._events, added

    def _sort(self, decisions: Sequence[Decision]) -> tuple[Offers, list[Remark]]:
        """Split the decisions into what the radio is given and what the score is."""
        offers, remarks = Offers([], [], []), []
        senders, addressees, payloads = offers
        bytes_sent = self._bytes_sent
        for node, decision in zip(self.world.awake, decisions, strict=True):
            for packet in decision.send:
                senders.append(node)
                addressees.append(EVERYONE if packet.to is None else self._node_number[packet.to])
                payloads.append(packet.payload)
                bytes_sent[node] += len(packet.payload)
            if decision.metrics or decision.reported or decision.leader:
                remarks.append(Remark(node, decision.metrics, decision.reported, decision.leader))
        return offers, remarks

    def _note(self, remark: Remark) -> None:
        if remark.metrics:
            self._metrics.setdefault(remark.node, {}).update(remark.metrics)
        if remark.node == self.world.ground:
            self._events += self.survey.note_reports(self.tick, remark.reported)

    def _close_tick(self, remarks: Sequence[Remark]) -> None:
        world = self.world
        self._digest.update(world.headings + world.statuses + world.places.tobytes())
        if self.referee:
            self._events += self.referee.judge(self.tick, remarks)
        self.outcome = self._judge()
        """None while the run goes on."""

    def _judge(self) -> str | None:
        tick, world, schedule = self.tick, self.world, self.schedule
        if self.referee and (schedule.has_pending(tick) or not self.referee.is_done()):
            done = False
        else:
            done = tick >= schedule.last_new_area_tick and bool(world.areas or self.referee) and self.survey.is_done()
        if done:
            return "complete"
        if not world.live and not any(schedule.is_due_back(node, tick) for node in range(world.ground)):
            return "lost"
        if tick < self._max_ticks:
            return None
        return "timeout" if world.areas or self.referee or schedule.last_new_area_tick else "complete"

    def _apply_faults(self, tick: int) -> NodeChanges:
        world, schedule = self.world, self.schedule
        self._events += schedule.advance(tick)
        may_return = self.referee.may_return if self.referee else lambda node, returning: True
        changes, statuses = schedule.rearrange(tick, bytes(world.statuses), may_return)
        self._events += schedule.describe(changes)
        world.set_statuses(statuses)
        world.drifts = schedule.drifts()
        for node in changes.started:
            world.reintroduce(node)
        if world.ground in changes.killed:
            self.survey.reported.clear()
        for fault in schedule.beginning(tick):
            if fault.cell:
                world.add_area(fault.cell)
                self._events.append(Event("new_area", cell=fault.cell))
            elif fault.cells:
                self._no_fly_waiting.append(fault)
        self._events += self.survey.note_presence(tick, world.live)
        self._no_fly_waiting = [fault for fault in self._no_fly_waiting if not self._closes_airspace(fault, tick)]
        return changes

    def _closes_airspace(self, fault: Fault, tick: int) -> bool:
        """Add the fault's no-fly cells, unless they would trap a vehicle or wall in a place that one may need."""
        world = self.world
        needed = self.survey.still_needed() | self._areas_after(tick)
        if needed.intersection(fault.cells):
            return False
        closed = world.airspace.avoiding(fault.cells)
        for motion in {vehicle.motion for vehicle in world.fleet}:
            states = [vehicle.state for vehicle in world.fleet if vehicle.motion == motion]
            untrapped = [state for state in states if world.airspace.route_moves(state, motion)]
            if cuts_off(world.airspace, closed, motion, untrapped, needed):
                return False
        world.add_no_fly(fault.cells)
        self._no_fly_in_force.append(fault)
        self._events += (Event("new_no_fly", cell=cell) for cell in fault.cells)
        return True

    def _areas_after(self, tick: int) -> set[Cell]:
        return {fault.cell for fault in self.schedule.faults if fault.cell and fault.at > tick}

    def _check(self, fault: Fault) -> None:
        world, mission = self.world, self.setup.mission
        next_tick = self.tick + 1 + (self._arrivals is not None)
        if fault.at < next_tick:
            raise BadInput(f"{fault.kind}: tick {fault.at} has begun already; the earliest is {next_tick}")
        for name in filter(None, (fault.node, *fault.nodes)):
            if name not in self._node_number:
                raise BadInput(f"{fault.kind}: {name} is no node")
        check_on_grid(fault.cells, mission.size, fault.kind, mission.margin)
        if fault.cell:
            if fault.cell in world.areas | self._areas_after(self.tick):
                raise BadInput(f"new_area: {list(fault.cell)} is an area already")
            # From the starts, as the saved scenario will be judged when it is flown again.
            starts, motions = tuple(self.setup.starts.values()), tuple(vehicle.motion for vehicle in world.fleet)
            layout = Layout(world.airspace, (), starts, mission.ground, motions, mission.return_home)
            layout.check_area(fault.cell, "new_area")
