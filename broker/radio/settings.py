"""The scenario's `[radio]` table. A key that is None belongs to a part of the channel that is switched off."""

import math
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from swarmrig.broker.radio import lora, measured
from swarmrig.errors import BadInput
from swarmrig.files.table import Metres, Number, Share, Table, Whole
from swarmrig.navigation.propagation import ANTENNA_M, LinkBudget

Profile = Literal["wifi", "esp-now", "sik", "lora"]
Model = Literal["range", "friis", "log-distance", "two-ray", "air-ground", "table"]
PATH_LOSS_MODELS = ("friis", "log-distance", "two-ray", "air-ground")

_OwnModel = Annotated[str, Field(pattern=r"^(.+\.py|[\w.]+):\w+$")]
Decibels = Annotated[Number, Field(ge=-300, le=300)]

GAP_SLOTS = 2.5
"""How long a shared medium must be idle before a countdown goes on: 802.11's DIFS."""
LIGHT_M_PER_US = 299.792458
_RESERVE = 1.05  # frames are offered at random moments, so a queue that is served no faster than it is filled overflows
# The load that a medium carries with few collisions. Unslotted ALOHA's most is 1 / 2e.
_CAPACITY = {"shared": 0.75, "aloha": 0.18}
_PREAMBLE_DB = 4.0  # what a preamble needs beyond the capture ratio to be detected, as in ns-3's Wi-Fi


class GroupRadio(Table):
    """What a group's radios have of their own. A range or loss holds both ways; of two groups, the worse counts."""

    range_m: Metres | None = None
    loss: Share | None = None
    tx_dbm: Decibels | None = None
    sensitivity_dbm: Decibels | None = None


class Radio(Table):
    """The radio that every node has, and the model of its channel."""

    profile: Profile | None = None
    model: Model | _OwnModel = Field(
        default="range", description=f"{', '.join(get_args(Model))}, or file.py:Class; for bursts, set burst_ticks"
    )
    range_m: Metres = 240.0
    ground_range_m: Metres | None = None
    loss: Share = 0.2
    burst_ticks: Annotated[Number, Field(ge=1, le=1_000_000)] | None = None
    latency_ticks: Annotated[Whole, Field(ge=0, le=10_000)] = 0
    jitter_ticks: Annotated[Whole, Field(ge=0, le=250)] = 0
    mtu_bytes: Annotated[Whole, Field(ge=1, le=65_535)] = 250
    frames_per_tick: Annotated[Whole, Field(ge=1, le=256)] = 4
    topology: Literal["mesh", "star"] = "mesh"
    line_of_sight: Annotated[bool, Field(strict=True)] = False

    tx_dbm: Decibels | None = None
    sensitivity_dbm: Decibels | None = None
    frequency_mhz: Annotated[Number, Field(ge=1, le=300_000, description="megahertz, such as 868 or 2400")] | None = (
        None
    )
    system_loss_db: Decibels | None = None
    ground_gain_db: Decibels | None = None
    exponent: Annotated[Number, Field(ge=1, le=10)] | None = None
    air_exponent: Annotated[Number, Field(ge=1, le=10)] | None = None
    air_gain_db: Decibels | None = None
    height_m: Annotated[Number, Field(ge=0.01, le=100_000)] | None = None
    ground_height_m: Annotated[Number, Field(ge=0.01, le=100_000)] | None = None
    shadowing_db: Annotated[Number, Field(ge=0, le=50)] | None = None
    shadowing_m: Annotated[Number, Field(ge=0.01)] | None = None
    fading: Literal["none", "rayleigh"] | None = None
    wall_loss_db: Annotated[Number, Field(ge=0, le=300)] | None = None
    building_height_m: Annotated[Number, Field(ge=0, le=1000)] | None = None

    delivery_table: str | tuple[tuple[Annotated[Number, Field(ge=0)], Share], ...] | None = Field(
        default=None, description="the path of a CSV file, or a list of [metres, share delivered]"
    )
    loss_trace: str | tuple[tuple[Annotated[Whole, Field(ge=0)], Annotated[Whole, Field(ge=0)]], ...] | None = Field(
        default=None, description="the path of a CSV file, or a list of [received in a row, then lost in a row]"
    )

    bit_rate_bps: Annotated[Number, Field(ge=1, le=1e12)] | None = None
    overhead_bytes: Annotated[Whole, Field(ge=0, le=65_535)] | None = None
    spreading_factor: Annotated[Whole, Field(ge=7, le=12)] | None = None
    bandwidth_khz: Annotated[Number, Field(ge=7, le=2000)] | None = None
    duty_cycle: Annotated[Number, Field(ge=1e-6, le=1, description="a share above 0, such as 0.01 for 1%")] | None = (
        None
    )
    queue_frames: Annotated[Whole, Field(ge=1, le=10_000)] | None = None
    medium: Literal["shared", "aloha", "private"] | None = None
    slot_us: Annotated[Number, Field(ge=0.1, le=1e7)] | None = None
    contention_window: Annotated[Whole, Field(ge=1, le=65_535)] | None = None
    capture_db: Annotated[Number, Field(ge=-30, le=100)] | None = None
    retries: Annotated[Whole, Field(ge=0, le=15)] | None = None
    ack_us: Annotated[Number, Field(ge=0, le=1e12)] | None = None

    def resolved(self, folder: Path) -> Self:
        """The same radio with everything that it names read in, so that a recording of it stands alone."""
        own = self.model_dump(exclude_unset=True, exclude_none=True, exclude={"profile"})
        implied = {"model": "table"} if "delivery_table" in own else {}
        keys = {"model": "range"} | _profile(self.profile) | implied | own
        for needs, active, defaults in _parts(keys):
            if active:
                keys = defaults | keys
            elif idle := [key for key in defaults if key in own]:
                raise BadInput(f"radio.{idle[0]} would have no effect: it needs {needs}")
            else:
                keys = {key: value for key, value in keys.items() if key not in defaults}
        _refuse_clashes(keys)
        if keys["model"] != "range":
            keys = {"range_m": math.inf, "loss": 0.0} | keys
        if keys["model"] == "table":
            keys["delivery_table"] = measured.delivery_table(keys["delivery_table"], folder)
        if "loss_trace" in keys:
            keys = {"loss": 0.0} | keys | {"loss_trace": measured.loss_trace(keys["loss_trace"], folder)}
        radio = self.model_validate(dict(type(self)()) | keys)  # defaults are spelt out, in case one ever changes
        _check_bursts(radio.burst_ticks, radio.loss)
        return radio

    @property
    def own_model(self) -> str | None:
        """The reference to the user's `LinkModel`, if that is the model."""
        return self.model if ":" in self.model else None

    @property
    def hard_range_m(self) -> float:
        """The distance past which no frame is ever delivered. Infinity where there is none."""
        to_ground = self.range_m if self.ground_range_m is None else self.ground_range_m
        return 2 * to_ground if self.topology == "star" else max(self.range_m, to_ground)

    @property
    def has_power(self) -> bool:
        return self.model in PATH_LOSS_MODELS

    def check_has_power_for(self, groups: Sequence[GroupRadio | None], faults: Sequence[str]) -> None:
        """Refuse what means nothing to a resolved radio whose model has no power. `faults` are their kinds."""
        idle = [
            f"fleet.groups.{number}.radio.{key}"
            for number, own in enumerate(groups, 1)
            for key in ("tx_dbm", "sensitivity_dbm")
            if getattr(own, key, None) is not None
        ]
        idle += [f"faults[{number}]: jam" for number, kind in enumerate(faults, 1) if kind == "jam"]
        if idle and not self.has_power:
            raise BadInput(f"{idle[0]} would have no effect: it needs a radio with {_WITH_POWER}")

    def budget(self, own: GroupRadio | None = None) -> LinkBudget:
        """A resolved radio's figures, with a group's own in their place."""
        keys = self.model_dump(exclude_none=True) | (own.model_dump(exclude_none=True) if own else {})
        keys = {"ground_range_m": keys["range_m"], "air_exponent": keys.get("exponent", 2.0)} | keys
        if self.frequency_mhz:
            keys["wavelength_m"] = LIGHT_M_PER_US / self.frequency_mhz
            keys["loss_at_1m_db"] = 20 * math.log10(4 * math.pi / keys["wavelength_m"])
        keys["has_power"], keys["rayleigh"] = self.has_power, self.fading == "rayleigh"
        keys["reflects"], keys["by_height"] = self.model in ("two-ray", "air-ground"), self.model == "air-ground"
        return LinkBudget(**{name: keys[name] for name in LinkBudget._fields if name in keys})

    @property
    def snr_db(self) -> float:
        """How far the sensitivity lies above the receiver's own noise."""
        return lora.snr_db(self.spreading_factor) if self.spreading_factor else (self.capture_db or 0) + _PREAMBLE_DB

    def airtime_s(self, payload_bytes: int) -> float:
        """How long a frame is on the air."""
        if self.spreading_factor and self.bandwidth_khz:
            return lora.airtime_s(payload_bytes, self.spreading_factor, self.bandwidth_khz)
        return 8 * (payload_bytes + (self.overhead_bytes or 0)) / (self.bit_rate_bps or math.inf)

    def airtime_budget(self, tick_s: float) -> tuple[float | None, float]:
        """A briefing's `bytes_per_tick` and `frame_overhead_bytes`. A node that keeps to them has no lasting queue."""
        if self.duty_cycle is None:
            return None, 0.0
        # LoRa's airtime rises in steps, so take the line that lies just above all of them.
        byte_s = (self.airtime_s(10_100) - self.airtime_s(20)) / 10_080
        gap_s = (self.slot_us or 0) / 1e6 * (GAP_SLOTS + (self.contention_window or 0) / 2)
        overhead = max((self.airtime_s(size) + gap_s) / byte_s - size for size in range(64))
        slowed = (1 if self.medium == "private" else _RESERVE) * (2 if self.topology == "star" else 1)
        return tick_s * self.duty_cycle / byte_s / slowed, round(overhead, 6)

    def medium_budget(self, tick_s: float) -> float | None:
        """The bytes that all nodes within earshot can send together in a tick. None where they share nothing."""
        bytes_per_tick, _ = self.airtime_budget(tick_s)
        if bytes_per_tick is None or self.duty_cycle is None or self.medium not in _CAPACITY:
            return None
        together = bytes_per_tick / self.duty_cycle * _CAPACITY[self.medium]
        # The middle of a star repeats everything out of its own duty cycle.
        return min(together, 2 * bytes_per_tick) if self.topology == "star" else together


_WITH_POWER = f"a profile, or one of the models {', '.join(PATH_LOSS_MODELS)}"


def _profile(name: Profile | None) -> dict[str, Any]:
    if name is None:
        return {}
    return tomllib.loads((files("swarmrig.configs") / "radios" / f"{name}.toml").read_text(encoding="utf-8"))


def _parts(keys: dict[str, Any]) -> Iterator[tuple[str, bool, dict[str, Any]]]:
    """Each optional part of a channel: what switches it on, whether that is so, and its keys with their defaults."""
    model, is_lora, bandwidth_khz = keys["model"], "spreading_factor" in keys, keys.get("bandwidth_khz", 125.0)
    path_loss = {
        "tx_dbm": 20.0,
        "sensitivity_dbm": lora.sensitivity_dbm(keys["spreading_factor"], bandwidth_khz) if is_lora else -82.0,
        "frequency_mhz": 2400.0,
        "system_loss_db": 0.0,
        "ground_gain_db": 0.0,
        "shadowing_db": 0.0,
        "shadowing_m": 20.0,
        "fading": "none",
        "wall_loss_db": 0.0,
        "building_height_m": 0.0,
    }
    yield _WITH_POWER, model in PATH_LOSS_MODELS, path_loss
    yield 'model = "log-distance" or "air-ground"', model in ("log-distance", "air-ground"), {"exponent": 3.0}
    yield 'model = "air-ground"', model == "air-ground", {"air_exponent": 2.2, "air_gain_db": 0.0}
    yield 'model = "two-ray"', model == "two-ray", {"height_m": ANTENNA_M}
    yield 'model = "two-ray" or "air-ground"', model in ("two-ray", "air-ground"), {"ground_height_m": ANTENNA_M}
    yield 'model = "table"', model == "table", {"delivery_table": None}
    yield "bit_rate_bps", "bit_rate_bps" in keys, {"overhead_bytes": 0}
    yield "spreading_factor", is_lora, {"bandwidth_khz": bandwidth_khz}
    # A slot is long enough to notice a sender: two of LoRa's symbols, or else four bits, and at least Wi-Fi's.
    slot_us = 2e3 * 2 ** keys["spreading_factor"] / bandwidth_khz if is_lora else 4e6 / keys.get("bit_rate_bps", 1e6)
    slot_us, has_airtime = round(min(max(slot_us, 20.0), 1e7), 1), is_lora or "bit_rate_bps" in keys
    airtime = {"duty_cycle": 1.0, "queue_frames": 16, "medium": "shared", "retries": 0, "ack_us": 10 * slot_us}
    yield "a profile, bit_rate_bps or spreading_factor", has_airtime, airtime
    medium = keys.get("medium", "shared") if has_airtime else "private"
    yield 'airtime, and medium = "shared"', medium == "shared", {"slot_us": slot_us, "contention_window": 15}
    captures = medium != "private" and model in PATH_LOSS_MODELS
    yield f"airtime on a common medium, and {_WITH_POWER}", captures, {"capture_db": 6.0 if is_lora else 0.0}


def _check_bursts(burst_ticks: float | None, loss: float) -> None:
    """A gap between two bursts lasts at least a tick."""
    if burst_ticks and (most := burst_ticks / (burst_ticks + 1)) + 1e-9 < loss < 1:
        raise BadInput(
            f"radio.burst_ticks is {burst_ticks:g}, but bursts that short cannot add up to a loss of {loss:g}; "
            f"accepted: burst_ticks of {math.ceil(100 * loss / (1 - loss) - 1e-6) / 100:g} or more, "
            f"or a loss of {math.floor(1000 * most) / 1000:g} or less"
        )


def _refuse_clashes(keys: dict[str, Any]) -> None:
    if "bit_rate_bps" in keys and "spreading_factor" in keys:
        raise BadInput("radio.bit_rate_bps cannot go with spreading_factor, which sets a LoRa radio's bit rate")
    if keys.get("line_of_sight") and keys.get("wall_loss_db"):
        raise BadInput("radio.wall_loss_db would have no effect: with line_of_sight = true a wall blocks everything")
    if keys.get("line_of_sight") and keys.get("building_height_m"):
        raise BadInput("radio.building_height_m would have no effect: with line_of_sight = true every wall blocks")
    if keys["model"] == "table" and keys["delivery_table"] is None:
        raise BadInput('radio.model = "table" needs delivery_table, a CSV file with columns distance_m and delivery')
    if "burst_ticks" in keys and "loss" not in keys and (keys["model"] != "range" or "loss_trace" in keys):
        raise BadInput("radio.burst_ticks would have no effect: give loss too, the share of the time spent in bursts")
