"""Each tick's record as a scene: what the page, the pictures and the tables all need to know about it."""

import math
from array import array
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from swarmrig.api.drawing import Figures, Shape
from swarmrig.api.faults import Fault
from swarmrig.api.links import reach_m
from swarmrig.api.world import Event
from swarmrig.broker.radio.traffic import EVERYONE, Ints, Positions
from swarmrig.navigation.earth import Floats
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import NO_DROPS, Status, TickRecord
from swarmrig.scenario.setup import Setup
from swarmrig.view.beliefs import cells_of
from swarmrig.view.instruments import Instruments
from swarmrig.view.wording import event_words


class Reach(NamedTuple):
    """The radio as the faults in force have left it. A range of None has no limit."""

    loss: float
    range_m: float | None
    own_range_m: dict[int, float | None]
    """For the nodes whose range is another."""


class Scene(NamedTuple):
    """One tick, with what follows from the ticks before it."""

    record: TickRecord
    points: Positions
    """Each node's east and north in cells, with fractions, as the maps draw them."""
    figures: dict[str, Any]
    """The mission's progress, and the view's own `Figures`."""
    drops: Ints
    """Rows of sender, receiver and reason. A frame lost on its way is in the tick in which it was due."""
    events: Sequence[tuple[Event, str]]
    faults: dict[int, Fault]
    """Those in force, by their number."""
    reach: Reach
    drawn: dict[int, Shape]
    erased: list[int]
    """The changes to the mission's shapes, which are numbered as they come."""
    charges: list[int] | None
    """Each node's battery in percent, or -1. None if no node has one."""
    places_m: Floats
    """East, north and up from the ground at the ground station, whatever the airframe."""
    bearings: Floats
    """Where each node points, in degrees from north. Off the grid, that is the way that it last moved."""
    wind: dict[str, float]
    """The keys of the scenario's `[wind]`, as the faults in force have left them."""


class SceneMaker:
    """Makes scenes from a run's records, taken in order with their beliefs packed."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._radio = setup, setup.scenario.radio
        self._faults = list(setup.faults)
        self._in_force: dict[int, Fault] = {}
        self._reach = self._reach_now()
        self._senders = array("i")
        self._drops_due: dict[int, Ints] = {}
        self._shapes: dict[Shape, int] = {}
        self._shape_numbers = count()
        self._wind = setup.scenario.wind.model_dump()
        self._instruments = Instruments(setup.mission)

    def scene(self, record: TickRecord) -> Scene:
        self._faults += record.added_faults
        events = [(event, event_words(event, self._fault_of(event), self._setup)) for event in record.events]
        if any(event.fault is not None for event in record.events):
            self._follow_faults(record.events)
        drops = self._drops(record)
        points = (record.positions_m()[:, :2] / self._setup.mission.cell_m).round(3)
        figures = {**record.progress, **self._figures(record, len(drops))._asdict()}
        erased = [self._shapes.pop(shape) for shape in record.erased if shape in self._shapes]
        drawn = {next(self._shape_numbers): shape for shape in record.drawn}
        self._shapes |= {shape: number for number, shape in drawn.items()}
        instruments = self._instruments
        readings = instruments.charges(record), instruments.places_m(record), instruments.bearings(record), self._wind
        return Scene(record, points, figures, drops, events, self._in_force, self._reach, drawn, erased, *readings)

    def _fault_of(self, event: Event) -> Fault | None:
        return None if event.fault is None else self._faults[event.fault]

    def _follow_faults(self, events: Sequence[Event]) -> None:
        self._in_force = dict(self._in_force)
        for kind, _, _, number, _ in events:
            if number is None:
                continue
            if kind == "fault_over":
                self._in_force.pop(number, None)
            elif self._faults[number].kind not in ("restart", "new_area", "new_no_fly"):
                self._in_force[number] = self._faults[number]
        self._reach = self._reach_now()
        own = self._setup.scenario.wind.model_dump()
        latest = next((vars(fault) for fault in reversed(self._in_force.values()) if fault.kind == "wind"), own)
        self._wind = {key: value if latest[key] is None else latest[key] for key, value in own.items()}

    def _reach_now(self) -> Reach:
        radio, mission = self._radio, self._setup.mission
        ground = len(mission.fleet)
        loss, common = radio.loss, radio.range_m
        own = {ground: common if radio.ground_range_m is None else radio.ground_range_m}
        groups = self._setup.scenario.fleet.groups
        for node, vehicle in enumerate(mission.fleet if groups else ()):
            if (table := groups[vehicle.group].radio) and table.range_m is not None:
                own[node] = table.range_m
        for fault in self._in_force.values():
            if fault.loss is not None and not fault.node:
                loss = fault.loss
            if fault.range_m is not None and fault.node:
                own[mission.node_number[fault.node]] = fault.range_m
            elif fault.range_m is not None:
                common, own = fault.range_m, {ground: fault.range_m}
        limited = {node: usable_m(self._setup, metres, node == ground) for node, metres in own.items()}
        return Reach(loss, usable_m(self._setup, common, False), limited)

    def _drops(self, record: TickRecord) -> Ints:
        self._senders.extend(record.offers.senders)
        never_left = record.drops[:, 1] == EVERYONE
        self._drops_due[record.tick + 1 + self._radio.latency_ticks] = record.drops[~never_left]
        on_arrival = record.arrivals.drops if record.arrivals else NO_DROPS
        rows = np.concatenate([record.drops[never_left], self._drops_due.pop(record.tick, NO_DROPS), on_arrival])
        rows[:, 0] = np.frombuffer(self._senders, np.int32)[rows[:, 0]]
        return rows

    def _figures(self, record: TickRecord, dropped: int) -> Figures:
        totals, arrivals, cells = record.totals, record.arrivals, record.cells().tolist()
        vehicles, delivered = len(cells) - 1, len(arrivals.picks) if arrivals else 0
        live = vehicles - record.statuses[:-1].count(Status.DEAD)
        return Figures(
            distance=round(totals.distance, 3),
            vehicles=vehicles,
            live=live,
            on_slot=sum(cells_of(belief, "slot") == cells[node] for node, belief in (record.beliefs or {}).items()),
            in_contact=record.in_contact,
            hearing=int(np.count_nonzero(np.diff(arrivals.starts[:-1]))) if arrivals else 0,
            sent=len(record.offers.senders),
            due=delivered + dropped,
            delivered=delivered,
        )


def usable_m(setup: Setup, limit_m: float, with_ground: bool) -> float | None:
    """The hard range, or the distance at which half of the frames are too weak if that comes first."""
    unlimited = setup.scenario.radio.budget()._replace(range_m=math.inf, ground_range_m=math.inf)
    height_m = setup.mission.altitude_m
    limit_m = min(limit_m, reach_m(unlimited, height_m, 0.0 if with_ground else height_m, with_ground, share=0.5))
    return None if math.isinf(limit_m) else round(limit_m, 1)


def scenes_of(recording: Recording) -> Iterator[Scene]:
    return map(SceneMaker(recording.setup).scene, recording.ticks(packed_beliefs=True))


def signals_dbm(record: TickRecord) -> list[float | None]:
    """The power of each row of `deliveries`. Empty where the radio's model has none."""
    arrivals = record.arrivals
    inboxes = arrivals.inboxes() if arrivals and arrivals.levels is not None else ()
    return [frame.rssi_dbm for inbox in inboxes for frame in inbox]


def deliveries(record: TickRecord) -> Ints:
    """Rows of sender, receiver and the frame's place in `record.arrivals.frames`."""
    if not (arrivals := record.arrivals):
        return NO_DROPS
    receivers = np.repeat(np.arange(len(arrivals.starts) - 1, dtype=np.int32), np.diff(arrivals.starts))
    return np.column_stack([arrivals.origins[arrivals.picks, 1], receivers, arrivals.picks])
