"""The agent API. An agent is handed its inputs and returns its outputs: it opens no socket and reads no clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from swarmrig.api.briefing import Briefing
from swarmrig.navigation.grid import Cell, Heading


class Notice(NamedTuple):
    """A change to the world that this node has just been told of, or has just seen."""

    kind: Literal["new_area", "new_no_fly"]
    cell: Cell


class Observation(NamedTuple):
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
    """In formation, the cells of the other vehicles within two cells."""
    notices: tuple[Notice, ...] = ()


class Frame(NamedTuple):
    """What the radio delivered."""

    sender: str
    payload: bytes


@dataclass(slots=True)
class Packet:
    """What an agent sends: to everyone in range, or to the one node named."""

    payload: bytes
    to: str | None = None


@dataclass(slots=True)
class Decision:
    move: Heading | None = None
    """None holds."""
    send: Sequence[Packet] = ()
    metrics: Mapping[str, float] | None = None
    """The summary adds up each node's latest value of each name."""
    reported: Sequence[Cell] = ()
    """From the ground station: the areas that it has just learnt were visited."""
    leader: str | None = None
    """In formation: whom this vehicle takes for the leader."""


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
    note: str


class Agent:
    """The base of every vehicle and ground station. A restarted node gets a new instance."""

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
