"""What one tick leaves behind, and what a whole run does. Watchers get these live, and a recording gives them back."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from swarmrig.api.agent import Belief, Decision, Observation, Packet
from swarmrig.api.faults import Fault
from swarmrig.api.mission import mission_cost
from swarmrig.broker.radio.traffic import EVERYONE, Arrivals, Ints, Offers
from swarmrig.navigation.grid import HEADINGS, Cell, Heading, State
from swarmrig.scenario.setup import Setup

NO_DROPS: Ints = np.empty((0, 3), np.int32)


class Status(IntEnum):
    AWAKE = 0
    FROZEN = 1
    DEAD = 2


class Event(NamedTuple):
    kind: str
    """`fault` and `fault_over`; `killed`, `battery_flat`, `restarted`, `frozen` and `thawed` with a node;
    `new_area`, `new_no_fly`, `visited` and `reported` with a cell; or whatever a formation's referee saw."""
    node: str | None = None
    cell: Cell | None = None
    fault: int | None = None
    """The fault's place in the run's list: the scenario's own, then those added in flight."""


class Totals(NamedTuple):
    distance: float
    areas_total: int
    areas_visited: int
    areas_reported: int
    no_fly_entries: int
    frames_sent: int
    frames_delivered: int

    def figures(self) -> dict[str, Any]:
        cost = mission_cost(self.distance, self.areas_visited, self.no_fly_entries)
        return {"cost": round(cost, 6), **self._asdict(), "distance": round(self.distance, 6)}


class Remark(NamedTuple):
    """The parts of a decision that most leave empty."""

    node: int
    metrics: Mapping[str, float] | None
    reported: Sequence[Cell]
    leader: str | None


class TickRecord(NamedTuple):
    """Nodes go by their number in `Mission.nodes`. Tick 0 has the starts and nothing else."""

    tick: int
    places: bytes
    """Each node's x and y at the end of the tick, as little-endian 32-bit integers. See `state`."""
    headings: bytes
    statuses: bytes
    totals: Totals
    events: Sequence[Event]
    added_faults: Sequence[Fault]
    """Faults that were scheduled in flight since the last record."""
    arrivals: Arrivals | None = None
    awake: Sequence[int] = ()
    """The nodes that stepped. `observations` and `moves` follow this order."""
    observations: Sequence[Observation] = ()
    moves: Sequence[Heading | None] = ()
    remarks: Sequence[Remark] = ()
    offers: Offers = Offers([], [], [])
    """The first has the serial number `totals.frames_sent - len(offers.payloads)`."""
    drops: Ints = NO_DROPS
    """Those decided on sending. The rest are in `arrivals.drops`."""
    beliefs: Mapping[int, Belief] | None = None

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
        _, metrics, reported, leader = next((r for r in self.remarks if r.node == node), (node, None, (), None))
        return Decision(self.moves[self.awake.index(node)], send, metrics, list(reported), leader)


class Summary(dict[str, Any]):
    """A run's figures, by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Watcher:
    """Follows a run without touching it."""

    wants_beliefs = False

    def start(self, setup: Setup) -> None:
        pass

    def watch(self, record: TickRecord) -> None:
        pass

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        """Called however the run ended. `unfinished` has the inputs of a tick that was begun and never decided."""
