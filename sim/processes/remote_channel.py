"""The channel of the process modes, which is in the radio's process, and frames reach it through the broker."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from swarmrig.api.faults import Fault
from swarmrig.api.frame import Frame
from swarmrig.api.mission import GROUND
from swarmrig.broker.radio.traffic import Arrivals, Ints, Offers, Positions
from swarmrig.node.wire import RADIO
from swarmrig.scenario.setup import Setup
from swarmrig.sim.processes.control_server import START_S, ClientSlot, ControlServer

CONNECT_S = 10.0
TRANSIT_S = 10.0
"""How long a batch may take through the broker before it counts as missing, in a small swarm."""
_CROWD = 100  # each this many nodes add as much again to those two


class RemoteChannel(ClientSlot):
    """The sim's stand-in for the channel in the radio's process."""

    def __init__(self, setup: Setup, server: ControlServer, strict: Sequence[str]) -> None:
        """A stray batch from one of the `strict` nodes ends the run."""
        super().__init__(RADIO)
        self._setup, self._server, self._strict = setup, server, strict
        crowding = 1 + len(setup.mission.nodes) // _CROWD
        self.transit_s, self.connect_s = TRANSIT_S * crowding, CONNECT_S * crowding
        self.broker_up, self.in_contact = False, 0
        own_model = setup.scenario.radio.own_model
        self._patience_s = setup.scenario.step_timeout_s + 2 * self.transit_s if own_model else START_S
        self.due: dict[str, bytes] = {}
        """The fingerprint of each batch that the radio published in this tick."""
        self.posted: list[tuple[str, bytes]] = []
        """Likewise for the nodes, in their order. `LockstepNodes` fills it."""
        self._faults: list[dict[str, Any]] | None = None
        self._figures: dict[str, Any] = {}

    def on_arrival(self) -> None:
        scenario = self._setup.scenario
        radio = scenario.radio.model_dump(exclude_unset=True)
        briefing = json.dumps(self._setup.briefing(GROUND).to_plain())
        groups = [group.radio and group.radio.model_dump() for group in scenario.fleet.groups]
        order = "brief", radio, groups, briefing, scenario.seed, scenario.step_timeout_s, self._strict, self.transit_s
        self._server.ask(self, order, self._figures.update, START_S)

    def connect(self) -> None:
        self._server.call(self, ("connect", self.connect_s), START_S)

    def repeat(self, name: str) -> None:
        if name in self.due and not self.order:
            self._server.ask(self, ("repeat", name), lambda _: None, START_S)

    def set_faults(self, faults: Sequence[Fault]) -> None:
        self._faults = [asdict(fault) for fault in faults]

    def deliver(self, tick: int) -> Arrivals:
        self._server.tick, faults, self._faults = tick, self._faults, None
        self.due, frames, origins, starts, picks, drops, levels = self._server.call(
            self, ("deliver", tick, faults), START_S
        )
        arrays = _rows(origins), _ints(starts), _ints(picks), _rows(drops), None if levels is None else _ints(levels)
        return Arrivals(list(map(Frame._make, frames)), *arrays)

    def transmit(self, tick: int, offers: Offers, positions: Positions) -> Ints:
        order = "transmit", tick, self.posted, None if self.broker_up else offers, positions.tobytes()
        drops, self.in_contact, self._figures = self._server.call(self, order, self._patience_s if tick else START_S)
        return _rows(drops)

    def figures(self) -> dict[str, Any]:
        return self._figures


def _ints(data: bytes) -> Ints:
    return np.frombuffer(data, np.int32)


def _rows(data: bytes) -> Ints:
    return _ints(data).reshape(-1, 3)
