"""Frames that take time: a send queue for each node, a duty cycle, and a medium that neighbours have in common.

Within a tick time runs on, from event to event. A node with new frames first tries at a random moment that still lets
them all finish in the tick. On a shared medium it waits while it can hear anyone; under ALOHA it does not listen.
A frame collides at each node that hears another during any part of it, or that is sending itself. A frame leaves
its queue in the tick in which its last bit is sent.
"""

import math
from collections import deque
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.broker.channel.links import Links
from swarmrig.broker.settings import BACKOFF_SHARE, Radio
from swarmrig.broker.traffic import REASON, Ints
from swarmrig.core.streams import derive

_END, _TRY = 0, 1
_SLACK = 1e-9
"""In ticks. Without it, rounding would push a frame that ends exactly with its tick into the next."""
_NOBODY = np.zeros(0, np.intp)


class Outgoing(NamedTuple):
    sender: int
    addressee: int
    serial: int
    payload: bytes


class Earshot(NamedTuple):
    reached: NDArray[np.intp]
    audible: NDArray[np.intp]


@dataclass(slots=True)
class _OnAir:
    start: float
    reached: NDArray[np.intp]
    jammed: NDArray[np.bool_]


class Airtime:
    """All times are in ticks."""

    def __init__(self, radio: Radio, links: Links, tick_s: float) -> None:
        self._radio, self._links, self._tick_s = radio, links, tick_s
        self._duty_cycle, self._queue_frames = radio.duty_cycle or 1, radio.queue_frames or 1
        self._keys: list[int] = links.nodes["key"].tolist()
        self._hub = len(self._keys) - 1
        self._queues: dict[int, deque[Outgoing]] = {}
        self._on_air: dict[int, _OnAir] = {}
        self._events: list[tuple[float, int, int]] = []
        self._rested = [0.0] * len(self._keys)
        self._noisy_until, self._last_start = np.zeros(len(self._keys)), np.zeros(len(self._keys))

    def enqueue(self, tick: int, frames: list[Outgoing]) -> list[tuple[int, int]]:
        """Take in a tick's frames. Returns the serial numbers and reasons of those dropped, a dead node's included."""
        drops, woken, live = [], [], self._links.nodes["live"]
        if dead := {node for node in self._queues if not live[node]}:
            drops = [(frame.serial, REASON["dead"]) for node in sorted(dead) for frame in self._queues.pop(node)]
            self._events = sorted(event for event in self._events if event[2] not in dead)
            self._on_air = {node: frame for node, frame in self._on_air.items() if node not in dead}
        for frame in frames:
            if frame.sender not in self._queues:
                self._queues[frame.sender] = deque()
                woken.append(frame.sender)
            if len(queue := self._queues[frame.sender]) < self._queue_frames:
                queue.append(frame)
            else:
                drops.append((frame.serial, REASON["queue"]))
        for node in woken:
            *earlier, last = map(self._length, self._queues[node])
            spare = max(0, 1 - last - sum(earlier) * (1 + BACKOFF_SHARE) / self._duty_cycle)
            self._try_at(node, tick + spare * self._chance(node, tick))
        return drops

    def run(self, tick: int, places: Ints) -> list[tuple[Outgoing, NDArray[np.intp]]]:
        """The frames that finish in this tick, by sender and serial number, each with the nodes where it collided."""
        finished, earshots, events = [], self._earshots(places), self._events
        while events and events[0][0] < tick + 1 + (_SLACK if events[0][1] == _END else -_SLACK):
            now, kind, node = heappop(events)
            if kind == _END:
                finished.append(self._finish(node, now))
            elif self._radio.medium == "shared" and (busy := self._noisy_until.item(node)) > now:
                self._try_at(node, busy + self._backoff(node, busy, self._length(self._queues[node][0])))
            else:
                self._start(node, now, earshots.get(node, Earshot(_NOBODY, _NOBODY)))
        return sorted(finished, key=lambda each: (each[0].sender, each[0].serial))

    def _start(self, node: int, now: float, earshot: Earshot) -> None:
        length = self._length(self._queues[node][0])
        self._on_air[node] = _OnAir(now, earshot.reached, self._noisy_until[earshot.reached] > now)
        self._noisy_until[earshot.audible] = np.maximum(self._noisy_until[earshot.audible], now + length)
        self._last_start[earshot.audible] = now
        spell = length / self._duty_cycle
        self._rested[node] = now + spell + self._backoff(node, now, spell)
        heappush(self._events, (now + length, _END, node))

    def _finish(self, node: int, now: float) -> tuple[Outgoing, NDArray[np.intp]]:
        on_air, frame = self._on_air.pop(node), self._queues[node].popleft()
        if self._queues[node]:
            self._try_at(node, now)
        else:
            del self._queues[node]
        return frame, on_air.reached[on_air.jammed | (self._last_start[on_air.reached] > on_air.start)]

    def _try_at(self, node: int, moment: float) -> None:
        heappush(self._events, (max(moment, self._rested[node]), _TRY, node))

    def _length(self, frame: Outgoing) -> float:
        repeated = self._radio.topology == "star" and self._hub not in (frame.sender, frame.addressee)
        return self._radio.airtime_s(len(frame.payload)) * (2 if repeated else 1) / self._tick_s

    def _backoff(self, node: int, moment: float, length: float) -> float:
        return BACKOFF_SHARE * length * self._chance(node, moment)

    def _chance(self, node: int, moment: float) -> float:
        if self._radio.medium == "private":
            return 0.0
        return int.from_bytes(derive(self._keys[node], "airtime", math.floor(moment * 2**30))) / 2**64

    def _earshots(self, places: Ints) -> dict[int, Earshot]:
        if self._radio.medium == "private" or not self._queues:
            return {}
        star = self._radio.topology == "star"
        senders = sorted({*self._queues, self._hub} if star else self._queues)
        rows = self._links.earshot(senders, places)
        ends = rows[:, 0].searchsorted(senders, "right").tolist()
        reached, audible = rows[:, 1].astype(np.intp), rows[:, 2] == 1
        earshots = {
            sender: Earshot(reached[start:end], reached[start:end][audible[start:end]])
            for sender, start, end in zip(senders, [0, *ends], ends, strict=False)
        }
        if star:  # an access point keeps order among all who hear it, so it has no hidden senders
            members = earshots[self._hub].audible.tolist()
            earshots |= {node: earshots[self._hub] for node in members if node in earshots and len(earshots[node][0])}
        return earshots
