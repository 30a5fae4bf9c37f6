"""What the drivers in the field tell each other beside the agents' frames. No agent sees any of it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from swarmrig.navigation.grid import HEADINGS, State, Vector

Control = Literal["parked", "unsteered", "steered"]


class Track(NamedTuple):
    """Where an aircraft is and where it is going, so that the others can keep clear of it."""

    control: Control
    """`unsteered` while a pilot or a failsafe has it, or its board cannot move it. `parked` is disarmed."""
    position_m: Vector
    velocity_mps: Vector
    goal_m: Vector
    """Its target, at the height that it means to reach."""

    @classmethod
    def from_plain(cls, plain: Any) -> "Track":
        control, *vectors = plain
        track = cls(control, *((float(east), float(north), float(up)) for east, north, up in vectors))
        if control not in get_args(Control) or not math.isfinite(sum(map(sum, track[1:]))):
            raise ValueError("no track")
        return track


class Telemetry(NamedTuple):
    """An autopilot's health, for the operator."""

    mode: str = ""
    battery_percent: int | None = None
    battery_volts: float | None = None
    has_fix: bool = False
    satellites: int | None = None
    doubt: str | None = None
    """Why its position may be wrong."""
    messages: Sequence[tuple[int, str]] = ()
    """Its latest warnings, numbered."""


class VehicleReport(NamedTuple):
    """What a vehicle's driver tells the others, in every tick and a few times a second."""

    doing: str
    is_flying: bool
    """Whether its agent is in command."""
    has_failed: bool
    state: State | None
    visited: bytes
    """A bit for each of the mission's areas that this process has been on, the first area lowest."""
    is_out: bool = False
    """It has dropped out of the mission, for now or for good, and is not to be waited for."""
    track: Track | None = None
    telemetry: Telemetry = Telemetry()
    told: Sequence[tuple[int, Any]] = ()
    """For the mission's rules: the ticks of its latest decisions that held more than a move and frames, and those."""

    def visits(self, areas: int) -> int:
        return int.from_bytes(self.visited, "little") & (1 << areas) - 1

    @classmethod
    def from_plain(cls, plain: Any) -> "VehicleReport":
        """Raises `ValueError` or `TypeError` if it is none."""
        report = cls(*plain)
        state, telemetry = report.state, Telemetry(*report.telemetry)
        if state is not None:
            (x, y), heading = state
            state = State((int(x), int(y)), HEADINGS[HEADINGS.index(heading)])
        texts = report.doing, telemetry.mode, telemetry.doubt or "", *(text for _, text in telemetry.messages)
        if not (all(type(text) is str and text.isprintable() for text in texts) and type(report.visited) is bytes):
            raise ValueError("no report")
        track, told = report.track and Track.from_plain(report.track), [(int(tick), own) for tick, own in report.told]
        return report._replace(state=state, track=track, telemetry=telemetry, told=tuple(told))


class GroundReport(NamedTuple):
    """What the ground's driver tells the fleet. To hear it is a vehicle's clearance."""

    outcome: str | None = None
    """None while the mission goes on."""
    sensed: Mapping[str, Any] = {}
    """By vehicle, what the mission's rules say that it senses, where sensing is simulated."""
