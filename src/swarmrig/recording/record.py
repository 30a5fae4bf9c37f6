"""What one tick leaves behind, and what a whole run does. Watchers get these live, and a recording gives them back."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from swarmrig.api.agent import Belief, Decision, Observation, Packet
from swarmrig.api.drawing import Shape
from swarmrig.api.faults import Fault
from swarmrig.api.guard import Guard, Malformed
from swarmrig.api.world import Event
from swarmrig.broker.radio.traffic import EVERYONE, Arrivals, Ints, Offers, Positions
from swarmrig.navigation.grid import HEADINGS, Heading, State
from swarmrig.scenario.setup import Setup

NO_DROPS: Ints = np.empty((0, 3), np.int32)


_RESERVED_NAMES = "error", "folder", "loop_seconds", "broker", "seed", "case", "completion"


class Status(IntEnum):
    """Whether a node steps in a tick."""

    AWAKE = 0
    FROZEN = 1
    DEAD = 2


class Totals(NamedTuple):
    """The run's running counts."""

    distance: float
    no_fly_entries: int
    frames_sent: int
    frames_delivered: int

    def figures(self) -> dict[str, Any]:
        return {**self._asdict(), "distance": round(self.distance, 6)}


class TickRecord(NamedTuple):
    """All that happened in one tick. Nodes go by their number in `Mission.nodes`. Tick 0 has only the starts."""

    tick: int
    metres: bytes
    """Each node's east, north and up at the end of the tick, as little-endian doubles. See `positions_m`."""
    places: bytes
    """Each node's cell, as little-endian 32-bit integers. See `state`."""
    headings: bytes
    statuses: bytes
    totals: Totals
    in_contact: int
    """The live vehicles that had a radio path to the ground station."""
    events: Sequence[Event]
    added_faults: Sequence[Fault]
    """Faults that were scheduled in flight since the last record."""
    progress: Mapping[str, Any] = {}
    """The mission's running figures."""
    drawn: Sequence[Shape] = ()
    erased: Sequence[Shape] = ()
    """The changes to the mission's shapes."""
    arrivals: Arrivals | None = None
    awake: Sequence[int] = ()
    """The nodes that stepped. `observations` and `moves` follow this order."""
    observations: Sequence[Observation] = ()
    moves: Sequence[Heading | None] = ()
    extras: Mapping[int, Decision] = {}
    """By node, the rest of each decision that held more than a move and frames. `decision` gives one whole."""
    offers: Offers = Offers([], [], [])
    """The first has the serial number `totals.frames_sent - len(offers.payloads)`."""
    drops: Ints = NO_DROPS
    """Those decided on sending. The rest are in `arrivals.drops`."""
    beliefs: Mapping[int, Belief] | None = None

    def positions_m(self) -> Positions:
        return np.frombuffer(self.metres, "<f8").reshape(-1, 3)

    def cells(self) -> Ints:
        return np.frombuffer(self.places, "<i4").reshape(-1, 2)

    def state(self, node: int) -> State:
        x, y = self.cells()[node].tolist()
        return State((x, y), HEADINGS[self.headings[node]])

    def decision(self, node: int, names: Sequence[str]) -> Decision:
        """What an awake node decided. `names` is `Mission.nodes`."""
        send = [
            Packet(payload, None if addressee == EVERYONE else names[addressee])
            for sender, addressee, payload in zip(*self.offers, strict=True)
            if sender == node
        ]
        return replace(self.extras.get(node, Decision()), move=self.moves[self.awake.index(node)], send=send)

    def figures(self) -> dict[str, Any]:
        """What a summary can say of a run that ends here."""
        return {"ticks": self.tick, **self.progress, **self.totals.figures()}


class Summary(dict[str, Any]):
    """A run's figures, by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def add_figures(self, figures: Mapping[str, Any], giver: Guard, taken: Container[str] = ()) -> None:
        """A name that is in use is the giver's mistake, as either figure would hide the other."""
        for name in figures:
            if name in self or name in taken or name in _RESERVED_NAMES:
                problem = f"figures() gives {name}, a name that is in use already; choose another"
                raise giver.failure(self["ticks"], Malformed(problem))
        self.update(figures)


class Watcher:
    """Follows a run without touching it."""

    wants_beliefs = False

    def start(self, setup: Setup) -> None:
        pass

    def watch(self, record: TickRecord) -> None:
        pass

    def figures(self) -> Mapping[str, float | None]:
        """Numbers by name, which join the summary and a study's columns. It is called once, before `finish`."""
        return {}

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        """Called however the run ended. `unfinished` has the inputs of a tick that was begun and never decided."""
