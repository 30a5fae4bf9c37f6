"""The radio channel: a plain object that is handed a tick's frames and says who hears them, and when.

A frame passes the sender's limits, waits its turn where airtime counts (`airtime`), meets its fate on each link
(`link_kernel`), may be doubled, damaged or held up (`batches`), and on arrival needs a receiver that can hear.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from operator import eq
from pathlib import Path
from struct import pack
from typing import Any

import numpy as np

from swarmrig.api.faults import Fault
from swarmrig.api.frame import Frame, prepare_levels
from swarmrig.api.link_model import GuardedLinkModel
from swarmrig.api.mission import Mission, Vehicle, vehicle_name
from swarmrig.broker.radio import batches
from swarmrig.broker.radio.airtime import Airtime
from swarmrig.broker.radio.information_age import InformationAge
from swarmrig.broker.radio.kernel import spread
from swarmrig.broker.radio.links import Links, needs_site
from swarmrig.broker.radio.settings import GroupRadio, Radio
from swarmrig.broker.radio.traffic import DROP_REASONS, EVERYONE, REASON, Arrivals, Ints, Offers, Positions
from swarmrig.errors import RigFailure
from swarmrig.navigation.jit import announce_compiling
from swarmrig.tuples import made_from

_MAX_FRAMES = 2**31 - 1  # serial numbers are 32-bit
_USUAL_MARGINS_DB = 70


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
        self._silence = self._arrived = batches.empty(len(self._names))
        self._age, self._tick_s = InformationAge(len(self._names), self._delay + self._jitter_ticks), tick_s
        self._has_power = radio.has_power
        self._serial = 0

    def set_faults(self, faults: Sequence[Fault]) -> None:
        self._links.set_faults(faults)
        self._age.set_live(self._links.nodes["live"])

    def deliver(self, tick: int) -> Arrivals:
        if (due := self._due.pop(tick, None)) is None:
            return self._silence
        batch = due[0] if len(due) == 1 else batches.merged(due)
        if not self._links.all_hear:
            batch = batches.thinned(batch, self._links.nodes["cannot_hear"][batches.receivers(batch)])
            self._count(batch.drops)
        self._arrived = batch
        return batch

    def transmit(self, tick: int, offers: Offers, positions: Positions) -> Ints:
        senders, addressees, payloads = offers
        first, links, airtime = self._serial, self._links, self._airtime
        self._serial += len(senders)
        if self._serial > _MAX_FRAMES:
            raise RigFailure(f"the run has sent more than the limit of {_MAX_FRAMES:,} frames")
        if links.blackouts:
            links.black_out(positions)
        if self._model:
            links.ask(self._model, tick, positions)
        serials: Sequence[int] = range(first, self._serial)
        refusals = None
        too_long = senders and max(map(len, payloads)) > self._mtu_bytes
        if too_long or True in map(eq, senders, senders[self._frames_per_tick :]) or (airtime and links.broker_down):
            (senders, addressees, payloads), serials, refusals = self._admitted(offers, serials)
        frames = made_from(Frame, zip(map(self._names.__getitem__, senders), payloads))  # noqa: B905
        if airtime:
            sent = np.frombuffer(
                pack(f"{4 * len(senders)}i", *senders, *addressees, *serials, *map(len, payloads)), np.int32
            )
            first = airtime.oldest_serial(first)
            frames, origins, starts, picks, drops = airtime.run(tick, sent, zip(serials, frames), positions)  # noqa: B905
        else:
            sent = np.frombuffer(pack(f"{3 * len(senders)}i", *senders, *addressees, *serials), np.int32)
            origins, starts, picks, drops = spread(tick, sent, positions, links.settings, links.nodes, links.site)
        self._age.advance(tick, self._arrived, sent, len(senders), first, self._serial)
        self._arrived, levels = self._silence, None
        if self._has_power:
            picks, levels = picks[: len(picks) // 2], picks[len(picks) // 2 :]
        self._dispatch(tick, tuple.__new__(Arrivals, (frames, origins, starts, picks, batches.NO_ROWS, levels)))
        return drops if refusals is None else np.concatenate([refusals, drops])

    @property
    def in_contact(self) -> int:
        return self._in_contact.item()

    def figures(self) -> dict[str, Any]:
        ticks_in_contact, ticks_live = (self._links.settings[key].item() for key in ("ticks_in_contact", "ticks_live"))
        dropped = zip(DROP_REASONS, self._dropped.tolist(), strict=True)
        age = self._age.ticks()
        return {
            "frames_dropped": {reason: count for reason, count in dropped if count},
            "ground_contact": round(ticks_in_contact / max(1, ticks_live), 6),
            "information_age_s": None if age is None else round(age * self._tick_s, 6),
            **(self._airtime.figures() if self._airtime else {}),
        }

    def _admitted(self, offers: Offers, serials: Sequence[int]) -> tuple[Offers, list[int], Ints]:
        """The frames that the radios take, their serial numbers, and the drops of the rest."""
        admitted, numbers, refusals, limit = Offers([], [], []), list[int](), [], self._frames_per_tick
        for serial, sender, addressee, payload in zip(serials, *offers, strict=True):
            if len(payload) > self._mtu_bytes:
                refusals.append((serial, EVERYONE, REASON["mtu"]))
            elif len(numbers) >= limit and admitted.senders[-limit] == sender:
                refusals.append((serial, EVERYONE, REASON["frames_per_tick"]))
            elif self._airtime and self._links.broker_down:  # it never reaches the radio, so it cannot wait in a queue
                refusals.append((serial, EVERYONE, REASON["broker"]))
            else:
                admitted.senders.append(sender)
                admitted.addressees.append(addressee)
                admitted.payloads.append(payload)
                numbers.append(serial)
        self._count(drops := np.array(refusals, np.int32).reshape(-1, 3))
        return admitted, numbers, drops

    def _dispatch(self, tick: int, batch: Arrivals) -> None:
        links = self._links
        if self._jitter_ticks or links.duplicate is not None or links.corrupt is not None:
            for late, part in batches.disturbed(batch, links.nodes, links.duplicate, links.corrupt, self._jitter_ticks):
                self._due.setdefault(tick + self._delay + late, []).append(part)
        elif batch.frames:
            self._due[tick + self._delay] = [batch]

    def _count(self, drops: Ints) -> None:
        self._dropped += np.bincount(drops[:, 2], minlength=len(DROP_REASONS))


def warm_up(radio: Radio | None = None) -> None:
    """Compile the kernels that a resolved radio needs, or load them from the cache. Without one, those of all."""
    if radio is None:
        for keys in ({"jitter_ticks": 1}, {"model": "friis"}, {"bit_rate_bps": 1e6}):
            warm_up(Radio.model_validate(keys).resolved(Path()))
    else:
        if radio.sensitivity_dbm is not None:
            prepare_levels(radio.sensitivity_dbm, radio.sensitivity_dbm + _USUAL_MARGINS_DB)
        _warm_up(needs_site(radio), radio.duty_cycle is not None, radio.jitter_ticks > 0)


@cache
def _warm_up(has_site: bool, has_airtime: bool, has_jitter: bool) -> None:
    mission = Mission((1, 1), 0, "strict", (), frozenset(), (0, 0), (Vehicle(vehicle_name(0), "rotor"),))
    keys = {"line_of_sight": has_site, "bit_rate_bps": 1e6 if has_airtime else None, "jitter_ticks": int(has_jitter)}
    channel = Channel(Radio.model_validate(keys), mission, seed=1, tick_s=1.0)
    with announce_compiling("the radio"):
        channel.transmit(1, Offers([0], [EVERYONE], [b""]), np.zeros((2, 3)))
