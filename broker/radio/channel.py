"""The radio channel: a plain object that is handed a tick's frames and says who hears them, and when.

A frame passes the sender's limits, waits its turn where airtime counts (`airtime`), meets its fate on each link
(`kernel`), may be doubled, damaged or held up (`batches`), and on arrival needs a receiver that can hear.
"""

import math
from array import array
from collections.abc import Mapping, Sequence
from functools import cache
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np

from swarmrig.api.agent import Frame
from swarmrig.api.faults import Fault
from swarmrig.api.link_model import GuardedLinkModel
from swarmrig.api.mission import Mission, Vehicle, vehicle_name
from swarmrig.broker.radio import batches
from swarmrig.broker.radio.airtime import Airtime, Outgoing
from swarmrig.broker.radio.kernel import CLEAR, spread
from swarmrig.broker.radio.links import Links
from swarmrig.broker.radio.settings import GroupRadio, Radio
from swarmrig.broker.radio.traffic import DROP_REASONS, EVERYONE, REASON, Arrivals, Ints, Offers, Positions
from swarmrig.errors import RigFailure
from swarmrig.navigation.compiled import announce_compiling
from swarmrig.tuples import made_from

_MAX_FRAMES = 2**31 - 1  # serial numbers are 32-bit


class Channel:
    """Decides the fate of every frame of a run."""

    def __init__(
        self,
        radio: Radio,
        mission: Mission,
        seed: int,
        tick_s: float,
        groups: Sequence[GroupRadio | None] = (),
        params: Mapping[str, Any] = {},
        step_timeout_s: float = math.inf,
    ) -> None:
        """`groups` has each group's own radio. The last two are for a link model of the user's."""
        radio = radio.resolved(Path())
        self._mtu_bytes, self._frames_per_tick = radio.mtu_bytes, radio.frames_per_tick
        self._delay, self._jitter_ticks = 1 + radio.latency_ticks, radio.jitter_ticks
        self._names = mission.nodes
        self._links = Links(radio, mission, seed, groups)
        self._model = GuardedLinkModel(radio.own_model, params, step_timeout_s) if radio.own_model else None
        self._in_contact = self._links.settings["in_contact"]
        self._airtime = Airtime(radio, self._links, tick_s) if radio.duty_cycle else None
        self._dropped = self._links.settings["dropped"][0]
        self._due: dict[int, list[Arrivals]] = {}
        self._silence = batches.empty(len(self._names))
        self._serial = 0

    def set_faults(self, faults: Sequence[Fault]) -> None:
        self._links.set_faults(faults)

    def deliver(self, tick: int) -> Arrivals:
        if (due := self._due.pop(tick, None)) is None:
            return self._silence
        batch = due[0] if len(due) == 1 else batches.merged(due)
        if not self._links.all_hear:
            batch = batches.thinned(batch, self._links.nodes["cannot_hear"][batches.receivers(batch)])
            self._count(batch.drops)
        return batch

    def transmit(self, tick: int, offers: Offers, positions: Positions) -> Ints:
        senders, addressees, payloads = offers
        serials = range(self._serial, self._serial + len(senders))
        self._serial = serials.stop
        if serials.stop > _MAX_FRAMES:
            raise RigFailure(f"the run has sent more than the limit of {_MAX_FRAMES:,} frames")
        if self._links.blackouts:
            self._links.black_out(positions)
        if self._model:
            self._links.ask(self._model, tick, positions)
        too_long = senders and max(map(len, payloads)) > self._mtu_bytes
        if self._airtime or too_long or True in map(eq, senders, senders[self._frames_per_tick :]):
            return self._transmit_some(
                tick,
                made_from(Outgoing, zip(senders, addressees, serials, payloads, strict=True)),
                positions,
            )
        batch, drops = self._spread(tick, senders, addressees, serials, payloads, positions)
        self._dispatch(tick, batch)
        return drops

    @property
    def in_contact(self) -> int:
        return self._in_contact.item()

    def figures(self) -> dict[str, Any]:
        ticks_in_contact, ticks_live = (self._links.settings[key].item() for key in ("ticks_in_contact", "ticks_live"))
        dropped = zip(DROP_REASONS, self._dropped.tolist(), strict=True)
        return {
            "frames_dropped": {reason: count for reason, count in dropped if count},
            "ground_contact": round(ticks_in_contact / max(1, ticks_live), 6),
        }

    def _transmit_some(self, tick: int, frames: list[Outgoing], positions: Positions) -> Ints:
        """A tick in which the frames that go on the air are not just those offered."""
        frames, refusals = self._admitted(frames)
        collisions: batches.Numbers = batches.NO_ROWS
        if self._airtime:
            if self._links.broker_down:  # they never reach the radio, so they cannot wait in its queues
                frames, refusals = [], refusals + [(frame.serial, REASON["broker"]) for frame in frames]
            frames, collisions, unsent = self._airtime.run(tick, frames, positions)
            refusals += unsent
        senders, addressees, serials, payloads = zip(*frames, strict=True) if frames else ((), (), (), ())
        batch, drops = self._spread(tick, senders, addressees, serials, payloads, positions)
        others = np.array([(serial, EVERYONE, reason) for serial, reason in refusals], np.int32).reshape(-1, 3)
        if len(collisions):
            deliveries = batches.receivers(batch) + batch.picks.astype(np.int64) * len(self._names)
            collided = np.isin(deliveries, collisions)
            batch = batches.thinned(batch, np.where(collided, REASON["collision"], CLEAR))
            others, batch = np.concatenate([others, batch.drops]), batch._replace(drops=batches.NO_ROWS)
        self._count(others)
        self._dispatch(tick, batch)
        return np.concatenate([others, drops])

    def _admitted(self, frames: list[Outgoing]) -> tuple[list[Outgoing], list[tuple[int, int]]]:
        admitted: list[Outgoing] = []
        refusals = []
        for frame in frames:
            if len(frame.payload) > self._mtu_bytes:
                refusals.append((frame.serial, REASON["mtu"]))
            elif len(admitted) >= self._frames_per_tick and admitted[-self._frames_per_tick].sender == frame.sender:
                refusals.append((frame.serial, REASON["frames_per_tick"]))
            else:
                admitted.append(frame)
        return admitted, refusals

    def _spread(
        self,
        tick: int,
        senders: Sequence[int],
        addressees: Sequence[int],
        serials: Sequence[int],
        payloads: Sequence[bytes],
        positions: Positions,
    ) -> tuple[Arrivals, Ints]:
        links, names = self._links, self._names
        sent = np.frombuffer(array("i", [*senders, *addressees, *serials]), np.int32)
        origins, starts, picks, drops = spread(
            tick, sent, positions, links.settings, links.nodes, links.table, links.walls, links.trace
        )
        frames = made_from(Frame, zip(map(names.__getitem__, senders), payloads))  # noqa: B905
        return Arrivals(frames, origins, starts, picks, batches.NO_ROWS), drops

    def _dispatch(self, tick: int, batch: Arrivals) -> None:
        links = self._links
        if self._jitter_ticks or links.duplicate is not None or links.corrupt is not None:
            for late, part in batches.disturbed(batch, links.nodes, links.duplicate, links.corrupt, self._jitter_ticks):
                self._due.setdefault(tick + self._delay + late, []).append(part)
        elif batch.frames:
            self._due[tick + self._delay] = [batch]

    def _count(self, drops: Ints) -> None:
        self._dropped += np.bincount(drops[:, 2], minlength=len(DROP_REASONS))


@cache
def warm_up() -> None:
    """Compile every kernel of the channel, or load it from the cache."""
    mission = Mission((1, 1), 0, "strict", (), frozenset(), (0, 0), (Vehicle(vehicle_name(0), "rotor"),))
    channel = Channel(Radio(bit_rate_bps=1e6, jitter_ticks=1), mission, seed=1, tick_s=1.0)
    with announce_compiling("the radio"):
        channel.transmit(1, Offers([0], [EVERYONE], [b""]), np.zeros((2, 3)))
