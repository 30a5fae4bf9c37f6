"""One flight in the field, as one node is told of it in its join file."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from swarmrig.api.briefing import Briefing
from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.grid import Heading
from swarmrig.streams import derive

FIELD_PROTOCOL = 3
"""Raise it with any change to a `FieldConfig`, or to a batch in the field."""

DEFAULT_AUTOPILOT = "udpin:127.0.0.1:14540"  # where PX4 sends to a companion computer
AUTOPILOT_FORMS = "udpin:HOST:PORT to listen, udpout:HOST:PORT to call, or a serial line as /dev/serial0,921600"
MAX_SYSTEM_ID = 250  # ground stations take the numbers above
CHECKS = "system-id", "guided", "fence", "return-height", "failsafes", "sticks"
"""The parts of the check before flight."""


class AutopilotAddress(NamedTuple):
    """Where a board reaches its autopilot: a UDP port or a serial line."""

    kind: str
    where: str
    number: int
    """A port, or a baud rate."""

    @classmethod
    def parse(cls, text: str) -> "AutopilotAddress":
        if (udp := re.fullmatch(r"(udpin|udpout):(.+):([1-9]\d{0,4})", text)) and int(udp[3]) < 2**16:
            return cls(udp[1], udp[2].strip("[]"), int(udp[3]))
        if serial := re.fullmatch(r"(/.+),([1-9]\d{2,6})", text):
            return cls("serial", serial[1], int(serial[2]))
        raise BadInput(f"--autopilot is {text}; accepted: {AUTOPILOT_FORMS}")


class FlightLimits(NamedTuple):
    """How one aircraft is to be flown."""

    altitude_m: float
    """Above home."""
    altitude_error_m: float
    """Further than this from its altitude, it begins no move."""
    arrival_m: float
    level_gap_m: float
    """Two aircraft that are this far apart in height may pass over each other."""
    hand_back: bool = False
    """Whether a pilot who has taken over can hand the aircraft back without landing it."""


class FenceItem(NamedTuple):
    """A circle, or one corner of a polygon, as MAVLink has it."""

    command: int
    size: float
    """A circle's radius in metres, or how many corners the polygon has."""
    latitude: int
    longitude: int


class MeshConfig(NamedTuple):
    """Where a node broadcasts, and the key that only this flight's nodes have."""

    interface: str
    port: int
    key: str


class AircraftConfig(NamedTuple):
    """One aircraft's autopilot, and the limits within which it is flown."""

    autopilot: str
    system_id: int
    heading: Heading
    limits: FlightLimits
    levels_m: Sequence[float]
    pads_m: Sequence[tuple[float, float]]
    """Those of the whole fleet."""
    fence: Sequence[FenceItem] = ()
    """The mission's zones."""
    uploads_fence: bool = False
    waived: Sequence[str] = ()
    """The checks that the operator answers for."""
    sensing_cells: int = 0
    sensing_m: float = 0.0
    needs_detector: bool = False
    """The mission senses something, and the ground does not simulate it."""

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "AircraftConfig":
        parts = {"limits": FlightLimits(**plain["limits"]), "fence": [FenceItem(*item) for item in plain["fence"]]}
        return cls(**{**plain, **parts})


class FieldConfig(NamedTuple):
    """All that one node needs to fly in the field."""

    epoch_s: float
    """The Unix time at which tick 1 begins."""
    period_s: float
    """A tick's length: the scenario's, but for a hurried rehearsal."""
    max_ticks: int
    earth: EarthGrid
    briefing: Briefing
    reference: str
    code_marks: Mapping[str, str]
    """The fingerprints of the agent's file, if it is one, and of the modules beside it."""
    patience_s: float
    scenario: Mapping[str, Any]
    profile: str
    """The resolved scenario and its packed `MissionProfile`, for the node's recording. The agent sees neither."""
    aircraft: AircraftConfig | None
    """None for the ground station."""
    mesh: MeshConfig | None = None
    """None goes by way of the broker."""

    @property
    def speed(self) -> float:
        """The seconds of flight in one of this host's: 1, but for a hurried rehearsal."""
        return self.briefing.tick_s / self.period_s

    @property
    def report_every_s(self) -> float:
        """How often a vehicle tells the others where it is."""
        return max(0.4 / self.speed, 0.1)

    def tick_at(self, unix_s: float) -> int:
        return math.floor((unix_s - self.epoch_s) / self.period_s) + 1

    def start_of(self, tick: int) -> float:
        return self.epoch_s + (tick - 1) * self.period_s

    def why_not_in(self, tick: int | None) -> str | None:
        """Why this vehicle is not to fly the mission in this tick, if there is a reason."""
        if tick is None:
            return "no GPS time yet"
        if tick < 1:
            return "the mission has not begun"
        if tick > self.max_ticks:
            return "the mission's max_ticks have passed"
        return "its endurance_ticks have passed, so land it" if self.is_spent(self.briefing.name, tick) else None

    def is_spent(self, name: str, tick: int) -> bool:
        mission = self.briefing.mission
        return mission.is_flat(mission.node_number[name], tick)

    def wired_to(
        self, autopilot: str | None, system_id: int | None = None, interface: str | None = None
    ) -> "FieldConfig":
        """With a board's own choices."""
        if interface and not self.mesh:
            raise BadInput("--interface is for a flight that began with --link mesh")
        if not (aircraft := self.aircraft):
            raise BadInput("this is the ground station's join file; a board needs its own vehicle's")
        if system_id is not None and not 1 <= system_id <= MAX_SYSTEM_ID:
            raise BadInput(f"--system-id is {system_id}; accepted: 1 to {MAX_SYSTEM_ID}")
        own = aircraft._replace(autopilot=autopilot or aircraft.autopilot, system_id=system_id or aircraft.system_id)
        mesh = self.mesh and self.mesh._replace(interface=interface or self.mesh.interface)
        return self._replace(aircraft=own, mesh=mesh)

    def to_plain(self) -> dict[str, Any]:
        aircraft = self.aircraft and {**self.aircraft._asdict(), "limits": self.aircraft.limits._asdict()}
        parts = {
            "earth": [*self.earth.origin, self.earth.cell_m],
            "briefing": self.briefing.to_plain(),
            "aircraft": aircraft,
        }
        return {"protocol": FIELD_PROTOCOL, **self._asdict(), **parts}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any], source: object) -> "FieldConfig":
        """`source` names the file, for messages."""
        try:
            own = dict(plain)
            if (protocol := own.pop("protocol")) != FIELD_PROTOCOL:
                raise BadInput(
                    f"{source} is for field protocol {protocol!r:.20}, and this Swarmrig speaks {FIELD_PROTOCOL}; "
                    "make the bundle with the same release as the ground's"
                )
            latitude, longitude, cell_m = map(float, own["earth"])
            aircraft = own["aircraft"] and AircraftConfig.from_plain(own["aircraft"])
            own["mesh"] = own["mesh"] and MeshConfig(*own["mesh"])
            if own["mesh"] and len(bytes.fromhex(own["mesh"].key)) != 32:
                raise ValueError("the mesh key is not 32 bytes")
            earth, briefing = EarthGrid((latitude, longitude), cell_m), Briefing.from_plain(own["briefing"])
            own |= {"earth": earth, "briefing": briefing, "aircraft": aircraft, "code_marks": dict(own["code_marks"])}
            config, limits = cls(**own), aircraft.limits[:4] if aircraft else ()
            sizes = config.epoch_s, config.period_s, config.max_ticks, cell_m, *limits
            if not all(0 < size < math.inf for size in sizes):
                raise ValueError("a time or a length is not above 0")
        except BadInput:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise BadInput(f"{source}: this join file is damaged ({error!r}); copy it again from the ground") from None
        return config


def in_the_field(briefing: Briefing, key: bytes) -> Briefing:
    return replace(briefing, key=key, fix_can_drift=False)


def born_in(briefing: Briefing, tick: int) -> Briefing:
    """Each new agent of a node has a random stream of its own."""
    return replace(briefing, rng_seed=int.from_bytes(derive(briefing.rng_seed, "born", tick)))
