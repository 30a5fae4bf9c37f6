"""Which faults are in force in a tick, and what that asks of the nodes and the broker."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from swarmrig.api.faults import Fault
from swarmrig.api.mission import Mission
from swarmrig.api.world import Event
from swarmrig.recording.record import Status

_INSTANT = ("restart", "new_area", "new_no_fly")


class NodeChanges(NamedTuple):
    """What a driver does between two ticks, in this order. A node that reboots is both killed and started."""

    killed: Sequence[int] = ()
    broker_up: bool | None = None
    """None where the broker stays as it is."""
    thawed: Sequence[int] = ()
    started: Sequence[int] = ()
    frozen: Sequence[int] = ()


class Schedule:
    """The run's faults and the ends of its batteries, by tick."""

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self.faults: list[Fault] = []
        """As they were given. An event's `fault` is a place in this list."""
        self.last_tick = 0
        """Nothing that is scheduled begins or ends after this tick."""
        self.last_new_area_tick = 0
        self._beginning: dict[int, list[int]] = {}
        self._ending: dict[int, list[int]] = {}
        self._in_force: dict[int, Fault] = {}
        self._flat_at: dict[int, set[int]] = {}
        self._endings: dict[int, str] = {}
        self._flat_tick: dict[int, int] = {}
        for node, vehicle in enumerate(mission.fleet):
            if vehicle.endurance_ticks:
                self.set_battery(node, vehicle.endurance_ticks)
        self._flat: set[int] = set()
        self._broker_up = True
        self._held_back: set[int] = set()

    def add(self, faults: Iterable[Fault]) -> None:
        for number, fault in enumerate(faults, len(self.faults)):
            self.faults.append(fault)
            self._beginning.setdefault(fault.at, []).append(number)
            if fault.until:
                self._ending.setdefault(fault.until, []).append(number)
            self.last_tick = max(self.last_tick, fault.until or fault.at)
            if fault.kind == "new_area":
                self.last_new_area_tick = max(self.last_new_area_tick, fault.at)

    def set_battery(self, node: int, last_tick: int, ending: str | None = None) -> None:
        """`ending` is the event of a vehicle that has just come down for good."""
        if ending:
            self._endings[node] = ending
        if (before := self._flat_tick.get(node)) is not None:
            self._flat_at[before].remove(node)
            if not self._flat_at[before]:
                del self._flat_at[before]
        self._flat_tick[node] = last_tick + 1
        self._flat_at.setdefault(last_tick + 1, set()).add(node)

    def is_eventful(self, tick: int) -> bool:
        return tick in self._beginning or tick in self._ending or tick in self._flat_at or bool(self._held_back)

    def beginning(self, tick: int) -> list[Fault]:
        return [self.faults[number] for number in self._beginning.get(tick, ())]

    def advance(self, tick: int) -> list[Event]:
        """Begin and end this tick's faults, in the order in which they were given."""
        events = self._end([number for number, fault in self._in_force.items() if fault.until == tick])
        for number in self._beginning.get(tick, ()):
            fault = self.faults[number]
            if fault.kind not in _INSTANT:
                self._in_force[number] = fault
            events += [*self._end(self._ended_by(fault)), Event("fault", fault.node, fault=number)]
        self._flat.update(self._flat_at.get(tick, ()))
        return events

    def rearrange(
        self, tick: int, before: Sequence[int], may_return: Callable[[int, Sequence[int]], bool]
    ) -> tuple[NodeChanges, dict[int, Status]]:
        """The changes since the statuses `before`. `may_return` is given a node and those already let back."""
        number = self._mission.node_number
        wanted = {number[f.node]: Status.FROZEN for f in self._in_force.values() if f.kind == "freeze" and f.node}
        wanted |= {number[f.node]: Status.DEAD for f in self._in_force.values() if f.kind == "kill" and f.node}
        wanted |= dict.fromkeys(self._flat, Status.DEAD)
        rebooting = {number[fault.node] for fault in self.beginning(tick) if fault.kind == "restart" and fault.node}
        killed, thawed, started, frozen = list[int](), list[int](), list[int](), list[int]()
        statuses, self._held_back = {}, set()
        for node, was in enumerate(before):
            status = wanted.get(node, Status.AWAKE)
            if was == Status.DEAD != status and not may_return(node, started):
                self._held_back.add(node)
                continue
            if was != Status.DEAD and (status == Status.DEAD or node in rebooting):
                killed.append(node)
                was = Status.DEAD
            if was == Status.DEAD != status:
                started.append(node)
            elif was == Status.FROZEN and status == Status.AWAKE:
                thawed.append(node)
            if status == Status.FROZEN != was:
                frozen.append(node)
            statuses[node] = status
        broker_up = all(fault.kind != "broker" for fault in self._in_force.values())
        broker_change, self._broker_up = None if broker_up == self._broker_up else broker_up, broker_up
        return NodeChanges(killed, broker_change, thawed, started, frozen), statuses

    def describe(self, changes: NodeChanges) -> list[Event]:
        names = self._mission.nodes
        kinds = {"thawed": changes.thawed, "restarted": changes.started, "frozen": changes.frozen}
        causes = dict.fromkeys(self._flat, "battery_flat") | self._endings
        deaths = [Event(causes.get(node, "killed"), names[node]) for node in changes.killed]
        return deaths + [Event(kind, names[node]) for kind, nodes in kinds.items() for node in nodes]

    def in_force(self, tick: int) -> list[Fault]:
        """Oldest first, with a kill for each node that is dead for another reason."""
        also_dead = sorted(self._flat | self._held_back)
        return [*self._in_force.values(), *(Fault("kill", tick, node=self._mission.nodes[node]) for node in also_dead)]

    def drifts(self) -> Mapping[int, tuple[int, int]]:
        number = self._mission.node_number
        return {number[f.node]: f.offset for f in self._in_force.values() if f.node and f.offset}

    def has_pending(self, tick: int) -> bool:
        """Whether some fault is still to begin or end after this tick."""
        return tick < self.last_tick or bool(self._held_back)

    def is_due_back(self, node: int, tick: int) -> bool:
        """Whether a vehicle that is dead in this tick will live again."""
        return node in self._held_back or any(
            tick < back < math.inf and not self.is_dead(node, back) for _, back in self._killed_spans(node)
        )

    def is_down(self, node: int) -> bool:
        return node in self._endings

    def is_flat(self, node: int, tick: float) -> bool:
        return tick >= self._flat_tick.get(node, math.inf)

    def is_dead(self, node: int, tick: float) -> bool:
        return self.is_flat(node, tick) or any(first <= tick < back for first, back in self._killed_spans(node))

    def _killed_spans(self, node: int) -> list[tuple[int, float]]:
        own = sorted((fault for fault in self.faults if fault.node == self._mission.nodes[node]), key=lambda f: f.at)
        return [
            (fault.at, min([fault.until or math.inf, *(later.at for later in own[place:] if later.kind == "restart")]))
            for place, fault in enumerate(own)
            if fault.kind == "kill"
        ]

    def _end(self, numbers: Iterable[int]) -> list[Event]:
        return [Event("fault_over", self._in_force.pop(number).node, fault=number) for number in numbers]

    def _ended_by(self, new: Fault) -> list[int]:
        """A restart ends its node's kills, and a radio setting those that can never count again."""
        if new.kind == "restart":
            return [number for number, old in self._in_force.items() if (old.kind, old.node) == ("kill", new.node)]
        if new.kind != "degrade":
            return []
        numbers = [number for number, fault in self._in_force.items() if fault.kind == "degrade"]
        settings = [self._in_force[number] for number in numbers]
        return [number for place, number in enumerate(numbers) if _is_replaced(settings[place], settings[place + 1 :])]


def _is_replaced(old: Fault, later: Sequence[Fault]) -> bool:
    """Whether later faults set all that it sets, on all of its links, for as long as it lasts."""
    covering = [
        new for new in later if new.node in (None, old.node) and (new.until or math.inf) >= (old.until or math.inf)
    ]
    keys = [key for key in ("loss", "range_m") if getattr(old, key) is not None]
    return all(any(getattr(new, key) is not None for new in covering) for key in keys)
