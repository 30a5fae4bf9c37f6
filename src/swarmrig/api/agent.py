"""The agent API. An agent is handed its inputs and returns its outputs: it opens no socket and reads no clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, ClassVar, Literal, NamedTuple, TypedDict

from swarmrig.api.briefing import Briefing
from swarmrig.api.frame import Frame as Frame
from swarmrig.navigation.grid import Cell, Heading, Vector

Combining = Literal["sum", "latest", "mean", "min", "max"]


class Notice(NamedTuple):
    """A change to the world that this node has just been told of, or has just seen."""

    kind: Literal["new_area", "new_no_fly"]
    cell: Cell


class Observation(NamedTuple):
    """What one node knows of itself and its surroundings at the start of a tick."""

    tick: int
    cell: Cell
    heading: Heading
    legal_moves: tuple[Heading, ...]
    safe_moves: tuple[Heading, ...]
    """The legal moves that lead into no dead end."""
    on_area: bool
    battery_ticks: int | None = None
    """How many ticks of flight are left, this one included. None without a battery limit."""
    nearby: tuple[Cell, ...] = ()
    """The cells of the other vehicles within the mission's `sensing_cells`, and those of moves that they have begun."""
    notices: tuple[Notice, ...] = ()
    position_m: Vector = (0.0, 0.0, 0.0)
    velocity_mps: Vector = (0.0, 0.0, 0.0)
    sensed: Any = None
    """What the mission's rules let this node sense."""
    nearby_m: tuple[Vector, ...] = ()
    """The positions of the other vehicles within `fleet.sensing_m`."""
    battery_wh: float | None = None
    passed: tuple[Cell, ...] = ()
    """Off the grid, the areas that it flew over in the last tick. It may have left them by now."""
    wind_mps: tuple[float, float] | None = None
    """Off the grid, the steady wind towards the east and the north."""

    @classmethod
    def from_plain(cls, plain: Sequence[Any]) -> "Observation":
        """From its fields as MessagePack gives them back."""
        seen = cls(*plain)
        return seen._replace(notices=tuple(map(Notice._make, seen.notices))) if seen.notices else seen


@dataclass(slots=True)
class Packet:
    """What an agent sends: to everyone in range, or to the one node named."""

    payload: bytes
    to: str | None = None


@dataclass(slots=True)
class Decision:
    """What an agent returns from a step: how to move, what to send, and what to tell the mission."""

    move: Heading | None = None
    """None holds."""
    send: Sequence[Packet] = ()
    metrics: Mapping[str, float] | None = None
    """The summary combines them as `Agent.combine_metrics` says."""
    reported: Sequence[Cell] = ()
    """From the ground station: the areas that it has just learnt were visited."""
    leader: str | None = None
    """Whom this vehicle takes for the leader."""
    report: Any = None
    """For the mission's rules: any value that MessagePack can carry. It does not use the radio."""
    path_m: Sequence[Sequence[float]] | None = None
    """Off the grid, positions to fly through. The same list in the next tick goes on along it."""
    velocity_mps: Sequence[float] | None = None
    """Off the grid. Here and in a path, east and north alone keep to the vehicle's own height above the ground."""

    def to_plain(self) -> tuple[Any, ...]:
        """The fields in order, for another process or a file. New fields go at the end, so older files still read."""
        return self.move, [(packet.to, packet.payload) for packet in self.send], *_after_send(self)

    @classmethod
    def from_plain(cls, plain: Sequence[Any]) -> "Decision":
        move, packets, *rest = plain
        return cls(move, [Packet(payload, to) for to, payload in packets], *rest)

    def has_extras(self) -> bool:
        """Whether it holds more than a move and frames."""
        if self.metrics or self.reported or self.leader:
            return True
        return not (self.report is None and self.path_m is None and self.velocity_mps is None)


_after_send = attrgetter(*(each.name for each in fields(Decision)[2:]))


class Belief(TypedDict, total=False):
    """What an agent takes to be true, for the view to set beside the truth. Every key is optional."""

    open_areas: Sequence[Cell]
    peers: Mapping[str, tuple[int, int, int]]
    """Where it thinks each teammate is, and the tick of that news: (x, y, tick)."""
    route: Sequence[Cell]
    """The cells that it means to fly to, in order."""
    slot: Cell
    following: str
    """Whose plan it follows, in words."""
    doing: str
    """A word or two to show beside the vehicle."""
    note: str


class Agent:
    """The base of every vehicle and ground station. A restarted node gets a new instance."""

    station: ClassVar["type[Agent] | str | None"] = None
    """The ground station that flies with this strategy: a class, or `file.py:Class`. None is a silent one."""
    parameters: ClassVar[Sequence[str] | None] = None
    """The keys of `[params]` that it reads, beyond its parents'. If it lists them, any other is refused."""
    combine_metrics: ClassVar[Mapping[str, Combining]] = {}
    """By name, how the nodes' `metrics` make one figure. The default is `sum`, for a count."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        raise NotImplementedError(f"{type(self).__name__} needs a step(self, observation, inbox) method")

    def belief(self) -> Belief | None:
        """Called after each step of a recorded or watched run. It must change nothing."""
        return None

    def describe(self, payload: bytes) -> str | None:
        """A frame in words, for the view. It is called on a fresh instance, so it can rely on the briefing alone."""
        return None


class Silent(Agent):
    """Holds and says nothing: the ground station of a strategy that has none."""

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        return Decision()
