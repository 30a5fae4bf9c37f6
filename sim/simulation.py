"""The order of a tick, written once: `observe`, then `apply`. Every driver, the trainer and live control step this."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

import msgpack

from swarmrig.api.agent import Belief, Decision, Frame, Observation
from swarmrig.api.faults import Fault
from swarmrig.broker.radio.traffic import EVERYONE, Arrivals, ChannelInterface, Offers
from swarmrig.recording.record import NO_DROPS, Summary, TickRecord, Totals
from swarmrig.scenario.missions import MissionClass
from swarmrig.scenario.setup import Setup
from swarmrig.sim.disturbances import Disturbances
from swarmrig.sim.metrics import Metrics
from swarmrig.sim.schedule import NodeChanges, Schedule
from swarmrig.sim.world.state import WorldState


class TickInputs(NamedTuple):
    """What the awake nodes are given in a tick. The three lists are in the same order."""

    tick: int
    nodes: Sequence[int]
    observations: Sequence[Observation]
    inboxes: Sequence[list[Frame]]


class Simulation:
    """One run's world, mission and channel, stepped together. Building it plays tick 0."""

    def __init__(self, setup: Setup, channel: ChannelInterface, with_records: bool = False) -> None:
        """Without `with_records`, records lack the mission's progress and shapes, and the run is quicker."""
        self.setup, self._channel, self._with_records = setup, channel, with_records
        self.mission = MissionClass(setup.scenario).build(setup.mission, setup.starts)
        self.schedule = Schedule(setup.mission)
        self.schedule.add(setup.faults)
        self.world = self.mission.rules.world = WorldState(setup, self.schedule, self.mission.rules)
        self._disturbances = Disturbances(setup, self.schedule, self.world, self.mission)
        self.tick = 0
        """The last tick that was applied."""
        self._max_ticks, self._node_number = setup.scenario.max_ticks, setup.mission.node_number
        self._frames_sent = self._frames_delivered = 0
        self._bytes_sent = [0] * len(self._node_number)
        self._metrics, self._ticks_aloft = Metrics(setup.profile.combining), 0
        self._added_faults: list[Fault] = []
        self._arrivals: Arrivals | None = None
        self._observations: Sequence[Observation] = ()
        self._digest, self._pack = sha256(), msgpack.Packer().pack
        self._picture: tuple[Any, ...] = {}, (), ()
        self._played: tuple[Any, ...] = None, (), (), (), {}, Offers([], [], []), NO_DROPS
        if with_records:
            channel.transmit(0, Offers([], [], []), self.world.positions_m)  # to learn who starts in contact
        self.mission.guard.call(0, self.mission.rules.start)
        self._close_tick(0)

    def add_faults(self, faults: Iterable[Fault]) -> None:
        """Schedule faults in flight. Raises `BadInput` for one that this run cannot take."""
        for fault in faults:
            self._disturbances.check(fault)
            self.schedule.add([fault])
            self._added_faults.append(fault)

    def observe(self, rearrange: Callable[[int, NodeChanges], None] | None = None) -> TickInputs:
        """Begin the next tick. `rearrange` is told of kills, restarts and signals before any frame is delivered."""
        world = self.world
        tick = world.tick = self.tick + 1
        world.events = []
        if self._disturbances.no_fly_waiting or self.schedule.is_eventful(tick):
            changes = self._disturbances.apply(tick)
            self._metrics.restart(changes.started)
            if rearrange:
                rearrange(tick, changes)
            self._channel.set_faults(self._disturbances.for_the_radio(tick))
        arrivals, observations = self._channel.deliver(tick), world.observe()
        if self.mission.senses and (sensed := self.mission.sense(tick)):
            own = map(sensed.get, map(self.setup.mission.nodes.__getitem__, world.awake))
            pairs = zip(observations, own, strict=True)
            observations = [seen if value is None else seen._replace(sensed=value) for seen, value in pairs]
        self._arrivals, self._observations, inboxes = arrivals, observations, arrivals.inboxes()
        if len(world.awake) < len(inboxes):
            inboxes = [inboxes[node] for node in world.awake]
        return TickInputs(tick, world.awake, observations, inboxes)

    def apply(self, decisions: Sequence[Decision]) -> None:
        """End the tick with a decision for each node of its turn: frames leave, then vehicles move."""
        tick, world, arrivals = self.tick + 1, self.world, self._arrivals
        if arrivals is None:
            raise RuntimeError("apply() must follow observe()")
        offers, extras = self._sort(decisions)
        drops = self._channel.transmit(tick, offers, world.positions_m)
        self._frames_sent += len(offers.payloads)
        self._frames_delivered += len(arrivals.picks)
        for node, decision in extras.items():
            if decision.metrics:
                self._metrics.add(node, decision.metrics)
            self.mission.hear(tick, self.setup.mission.nodes[node], decision)
        self._ticks_aloft += world.aloft
        world.move(decisions, extras)
        self._digest.update(self._pack((arrivals.frames, arrivals.starts.tobytes(), arrivals.picks.tobytes())))
        self._played = arrivals, world.awake, self._observations, decisions, extras, offers, drops
        self._close_tick(tick)
        self.tick, self._arrivals = tick, None

    def record(self, beliefs: Mapping[int, Belief] | None = None) -> TickRecord:
        """The tick that was just applied. Ask once: each added fault is handed over a single time."""
        arrivals, awake, observations, decisions, extras, offers, drops = self._played
        moves = [decision.move for decision in decisions]
        if extras:
            extras = {node: replace(decision, move=None, send=()) for node, decision in extras.items()}
        played = arrivals, awake, observations, moves, extras, offers, drops, beliefs
        return TickRecord._make(self._standing(self.tick) + self._picture + played)

    def unfinished(self) -> TickRecord | None:
        """The inputs of a tick that was observed and not applied."""
        if self._arrivals is None:
            return None
        inputs: tuple[Any, ...] = {}, (), (), self._arrivals, self.world.awake, self._observations
        return TickRecord(*self._standing(self.tick + 1), *inputs)

    def summary(self) -> Summary:
        """Raises `AgentFailure` if the mission's rules do, and leaves their figures out from then on."""
        world = self.world
        summary = Summary(outcome=self.outcome or "interrupted", ticks=self.tick)
        figures = {
            **self._totals().figures(),
            "refused_moves": world.refused_moves,
            "longest_flight": round(max(vehicle.distance for vehicle in world.fleet), 6),
            "seconds": round(self.tick * self.setup.scenario.tick_s, 6),
            **world.figures(),
            "ticks_aloft": self._ticks_aloft,
            "vehicles_lost": len(world.losses),
            "vehicles_lost_by": dict(sorted(Counter(world.losses.values()).items())),
            **self._channel.figures(),
            "bytes_sent": sum(self._bytes_sent),
            "bytes_per_node": dict(zip(self._node_number, self._bytes_sent, strict=True)),
            "metrics": self._metrics.combined(),
            "digest": self._digest.hexdigest()[:32],
        }
        summary.add_figures(self.mission.figures(self.tick), self.mission.guard, taken=figures)
        return Summary(summary | figures)

    def _totals(self) -> Totals:
        return Totals(self.world.distance, self.world.no_fly_entries, self._frames_sent, self._frames_delivered)

    def _standing(self, tick: int) -> tuple[Any, ...]:
        """A record's first fields."""
        world, added, self._added_faults = self.world, self._added_faults, []
        return (
            tick,
            world.metres.tobytes(),
            world.cells.tobytes(),
            bytes(world.headings),
            bytes(world.statuses),
            self._totals(),
            self._channel.in_contact,
            world.events,
            added,
        )

    def _sort(self, decisions: Sequence[Decision]) -> tuple[Offers, dict[int, Decision]]:
        """Split the decisions into what the radio is given, and those that hold more than a move and frames."""
        senders, addressees, payloads, extras, bytes_sent = [], [], [], {}, self._bytes_sent
        for node, decision in zip(self.world.awake, decisions, strict=True):
            for packet in decision.send:
                senders.append(node)
                addressees.append(EVERYONE if packet.to is None else self._node_number[packet.to])
                payloads.append(payload := packet.payload)
                bytes_sent[node] += len(payload)
            if decision.has_extras():
                extras[node] = decision
        return Offers(senders, addressees, payloads), extras

    def _close_tick(self, tick: int) -> None:
        world = self.world
        self._digest.update(world.headings + world.statuses + world.cells.tobytes())
        if world.real:
            self._digest.update(world.metres)
        outcome: str | None = self.mission.judge(tick)
        if outcome == "complete" and world.has_stranded:
            outcome = "failed"
        if outcome is None and (world.all_down or tick >= self._max_ticks):
            outcome = "lost" if world.is_lost else "timeout" if tick >= self._max_ticks else None
        if self._with_records:
            self._picture = self.mission.picture(tick)
        self.outcome = outcome
        """None while the run goes on."""
