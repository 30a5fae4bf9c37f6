"""Reads the ticks of recording format 1 as those of today. That format held neither shapes nor contact."""

from pathlib import Path
from typing import Any

import numpy as np

from swarmrig.api.drawing import Shape
from swarmrig.api.faults import Fault
from swarmrig.broker.radio.traffic import Offers, Positions
from swarmrig.errors import BadInput
from swarmrig.recording.record import Status, TickRecord
from swarmrig.recording.tick_codec import TickDecoder
from swarmrig.recording.visits import visit_progress, with_area_shapes
from swarmrig.scenario.setup import Setup

_WORDS = {
    "elected": "{0} was elected leader",
    "formed": "the shape is formed",
    "shape_lost": "the shape is lost",
    "collision": "{0} collided at {1}",
    "reported": "ground learnt of the visit to {1}",
}


class Format1Decoder(TickDecoder):
    """Rearranges each message into today's, and works out what it lacks."""

    def __init__(self, setup: Setup, packed_beliefs: bool = False) -> None:
        super().__init__(setup, packed_beliefs)
        self._contact = _Contact(setup)
        self._heights = list(map(setup.mission.height_m, range(len(setup.mission.nodes))))

    def decode(self, message: Any) -> TickRecord:
        standing, faults, arrivals, awake, observations, moves, remarks, *rest = message
        tick, places, headings, statuses, (distance, *areas, entries, sent, delivered), old_events = standing
        mission, cells = self._mission, np.frombuffer(places, "<i4").reshape(-1, 2)
        metres = np.column_stack([cells * mission.cell_m, self._heights]).tobytes()
        events = [(*each, _WORDS[each[0]].format(*each[1:]) if each[0] in _WORDS else None) for each in old_events]
        standing = tick, metres, places, headings, statuses, (distance, entries, sent, delivered), 0, events
        picture = visit_progress(distance, areas[0], areas[1], areas[2], entries), (), ()
        if observations:
            named = zip(("battery_ticks", "nearby", "notices"), observations[-1], strict=True)
            observations = *observations[:-1], {name: column for name, column in named if column}
        extras = {node: own for node, *own in remarks}
        record = super().decode((standing, faults, picture, arrivals, awake, observations, moves, extras, *rest))
        waypoints = mission.formation["waypoints"] if mission.formation and not tick else ()
        flags = [
            Shape("flag", [mission.position_m(cell)], name="Waypoint", label=f"waypoint {number}")
            for number, cell in enumerate(waypoints, 1)
        ]
        return with_area_shapes(record._replace(in_contact=self._contact.count(record), drawn=flags), mission)


class _Contact:
    """Asks a silent copy of the run's own channel who can reach the ground station."""

    def __init__(self, setup: Setup) -> None:
        from swarmrig.broker.radio.channel import Channel  # it loads Numba

        scenario = setup.scenario
        if scenario.radio.own_model:
            raise BadInput(
                f"this recording names the link model {Path(scenario.radio.model).name}, which format 1 cannot"
            )
        self._channel = Channel(scenario.radio, setup.mission, scenario.seed, scenario.tick_s)
        self._names, self._faults = setup.mission.nodes, list(setup.faults)
        self._in_force: dict[int, Fault] = {}
        self._walls: list[Fault] = []
        self._positions: Positions | None = None

    def count(self, record: TickRecord) -> int:
        tick = record.tick
        self._faults += record.added_faults
        for kind, _, cell, number, _ in record.events:
            if kind == "new_no_fly" and cell:
                self._walls.append(Fault("new_no_fly", tick, cells=(cell,)))
            elif number is not None and kind == "fault_over":
                self._in_force.pop(number, None)
            elif number is not None and self._faults[number].kind != "new_no_fly":
                self._in_force[number] = self._faults[number]
        if any(event.kind not in ("visited", "reported") for event in record.events):
            statuses = zip(self._names, record.statuses, strict=True)
            dead = [Fault("kill", tick, node=name) for name, status in statuses if status == Status.DEAD]
            self._channel.set_faults([*self._in_force.values(), *dead, *self._walls])
        # Frames leave from where the nodes stood before they moved.
        before, self._positions = self._positions, record.positions_m().copy()
        self._channel.transmit(tick, Offers([], [], []), self._positions if before is None else before)
        return self._channel.in_contact
