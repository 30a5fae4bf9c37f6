"""The logs that nodes keep in the field, read as one recording: a single file, or all of a flight's in a folder.

A vehicle whose own log is missing is drawn where the ground last heard of it. Nobody in the field knows of a frame that
did not arrive, so there are no drops. The ground's log has what the mission's rules made of each tick. Where that is
missing, as after the base was switched off, the record shows the areas that the boards say that they have visited.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, islice
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import msgpack
import numpy as np

from swarmrig.api.agent import Belief, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.api.drawing import Shape
from swarmrig.api.mission import GROUND
from swarmrig.api.rules_guard import MissionProfile
from swarmrig.api.world import Event
from swarmrig.broker.radio.traffic import EVERYONE, Arrivals, Offers
from swarmrig.errors import BadInput
from swarmrig.files.plain import unpack
from swarmrig.files.toml_reading import validated
from swarmrig.navigation.grid import HEADING_NUMBER, Cell, State
from swarmrig.node.field_config import born_in, in_the_field
from swarmrig.node.onboard_log import LOG_FORMAT, LOG_SUFFIX, LogEntry, LoggedStep, Score
from swarmrig.node.reports import VehicleReport
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import NO_DROPS, Status, Summary, TickRecord, Totals
from swarmrig.recording.visits import visit_progress, with_area_shapes
from swarmrig.scenario.preparing import stored_setup
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup

_NO_SERIAL = -1


@dataclass(frozen=True)
class FieldSetup(Setup):
    """A flight's setup, whose briefings have the flight's own key."""

    key: bytes

    def briefing(self, node: str, born: int = 0) -> Briefing:
        return born_in(in_the_field(super().briefing(node), self.key), born)


class _Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.outcome: str | None = None
        self.figures: Mapping[str, Any] = {}
        self.head: dict[str, Any] = next(self._records(), {})
        """Empty if it was cut off before that."""

    def entries(self) -> Iterator[tuple[int, str, LogEntry]]:
        """With rising ticks. `outcome` and `figures` are known once they have all been read."""
        last = 0
        for record in islice(self._records(), 1, None):
            if isinstance(record, str):
                self.outcome = record
            elif isinstance(record, dict):
                self.figures = record
            elif record[0] > last:
                last, step, reports, score = LogEntry(*record)
                reports = {name: VehicleReport.from_plain(report) for name, report in reports.items()}
                entry = LogEntry(last, step and LoggedStep(*step), reports, score and Score(*score))
                yield last, self.head["node"], entry

    def _records(self) -> Iterator[Any]:
        """Up to the first that is cut off or damaged."""
        values = self._values()
        first = next(values, {"swarmlog": LOG_FORMAT})
        if not isinstance(first, dict) or "swarmlog" not in first:
            raise BadInput(f"{self.path} is no Swarmrig recording")
        if (found := first["swarmlog"]) not in range(1, LOG_FORMAT + 1):
            raise BadInput(
                f"{self.path} is in log format {found!r:.20}, and this Swarmrig reads up to {LOG_FORMAT}; upgrade it"
            )
        for value in values:
            match value:
                case (int(check), bytes(record)) if check == crc32(record):
                    yield unpack(record)
                case _:
                    return

    def _values(self) -> Iterator[Any]:
        try:
            with self.path.open("rb") as file, suppress(msgpack.UnpackException, ValueError):
                yield from msgpack.Unpacker(file)
        except OSError as error:
            raise BadInput(f"{self.path}: cannot read this recording: {error.strerror}") from None


class FieldRecording(Recording):
    """On-board logs, read as one recording."""

    def __init__(self, path: Path) -> None:
        self.path, files = path, sorted(path.glob(f"*{LOG_SUFFIX}"), key=_in_order) if path.is_dir() else [path]
        self._logs = [log for log in map(_Log, files) if log.head]
        if not self._logs:
            raise BadInput(f"{path} is no Swarmrig recording, or was cut off before its first tick")
        first, *others = self._logs
        head = first.head
        for log in others:
            if log.head["key"] != head["key"]:
                raise BadInput(f"{first.path} and {log.path} are of different flights; give each flight a folder")
        scenario = validated(Scenario, head["scenario"], lambda _: str(first.path))
        lossless = scenario.radio.model_copy(update={"loss": 0.0, "range_m": math.inf, "ground_range_m": None})
        stored = head.get("profile") and MissionProfile.from_plain(unpack(bytes.fromhex(head["profile"])))
        profile = stored or stored_setup(scenario).profile
        self.setup = FieldSetup(scenario.model_copy(update={"radio": lossless}), profile, head["key"])

    def ticks(self, packed_beliefs: bool = False) -> Iterator[TickRecord]:
        builder = RecordBuilder(self.setup, packed_beliefs)
        yield builder.standing(0, [])
        for tick, items in groupby(self._entries(), key=lambda item: item[0]):
            yield from builder.up_to(tick, {name: entry for _, name, entry in items})

    def ground_entries(self) -> Iterator[LogEntry]:
        return (entry for _, name, entry in self._entries() if name == GROUND)

    def unfinished(self) -> TickRecord | None:
        """The inputs of each agent that failed, and was not started again."""
        failed = self._failures()
        if not failed:
            return None
        steps = {self.setup.mission.node_number[name]: step for name, (_, step) in failed.items()}
        builder = RecordBuilder(self.setup, packed_beliefs=False)
        return builder.with_inputs(builder.standing(min(tick for tick, _ in failed.values()), []), steps)

    @property
    def is_cut_off(self) -> bool:
        return self.summary.outcome == "interrupted" and not any(log.outcome for log in self._logs)

    @cached_property
    def summary(self) -> Summary:
        """The outcome is the ground's last word, as far as these logs have it."""
        for record in self.ticks(packed_beliefs=True):
            figures = record.figures()
        told = sorted(self._logs, key=lambda log: (log.path.name.startswith(GROUND), log.outcome != "interrupted"))
        outcome = next((log.outcome for log in reversed(told) if log.outcome), "interrupted")
        final = next((log.figures for log in reversed(self._logs) if log.figures), {})
        summary = Summary({"outcome": outcome, **figures, **final, **figures})
        for name, (tick, step) in self._failures().items():
            summary.setdefault("error", f"{name} failed in tick {tick}: {step.problem}")
        return summary

    def _failures(self) -> dict[str, tuple[int, LoggedStep]]:
        latest = {name: (tick, entry.step) for tick, name, entry in self._entries() if entry.step}
        return {name: (tick, step) for name, (tick, step) in latest.items() if not step.decision}

    def _entries(self) -> Iterator[tuple[int, str, LogEntry]]:
        merged = heapq.merge(*(log.entries() for log in self._logs), key=lambda item: item[0])
        return (item for item in merged if item[0] <= self.setup.scenario.max_ticks)


def _in_order(path: Path) -> tuple[int, str]:
    """So that a node's tenth log comes after its ninth."""
    return len(path.name), path.name


class RecordBuilder:
    """Makes each tick's record. A vehicle is drawn where it was when the tick began, as it has yet to fly its move."""

    def __init__(self, setup: Setup, packed_beliefs: bool = False) -> None:
        self._mission, self._part = setup.mission, bytes if packed_beliefs else unpack
        self._states = [*setup.starts.values(), State(setup.mission.ground, "N")]
        self._statuses = [*[Status.DEAD] * len(setup.starts), Status.AWAKE]
        self._was_on_grid: set[int] = set()
        self._doing: dict[str, str] = {}
        self._beliefs: dict[int, Belief] = {}
        self._visited, self._reported = 0, set[Cell]()
        self._distance, self._sent, self._delivered, self._tick = 0.0, 0, 0, 0
        mission = self._mission
        self._metres = [mission.position_m(own.cell, mission.height_m(node)) for node, own in enumerate(self._states)]
        self._progress: Mapping[str, Any] | None = None
        """As the mission's rules last gave it."""
        self._shown: set[Shape] = set()
        self._area_bits: dict[Cell | None, int] = {cell: 1 << place for place, cell in enumerate(mission.areas)}

    def standing(self, tick: int, events: Sequence[Event], score: Score | None = None) -> TickRecord:
        areas = len(self._mission.areas), self._visited.bit_count(), len(self._reported)
        progress = visit_progress(self._distance, *areas)
        if self._progress is not None:
            progress = {key: progress[key] if key == "areas_visited" else own for key, own in self._progress.items()}
        record = TickRecord(
            tick,
            np.array(self._metres, "<f8").tobytes(),
            np.array([state.cell for state in self._states], "<i4").tobytes(),
            bytes(HEADING_NUMBER[state.heading] for state in self._states),
            bytes(self._statuses),
            Totals(self._distance, 0, self._sent, self._delivered),
            sum(status != Status.DEAD for status in self._statuses[:-1]),
            events,
            (),
            progress,
        )
        if score:
            drawn, erased = ([Shape(*shape) for shape in shapes] for shapes in (score.drawn, score.erased))
            erased += self._shown.difference(drawn) if self._progress is None else ()  # the areas of tick 0
            self._progress = score.progress
            record = record._replace(progress=score.progress, drawn=drawn, erased=erased)
        else:
            record = with_area_shapes(record, self._mission)
        drawn = [shape for shape in record.drawn if shape not in self._shown]
        erased = [shape for shape in record.erased if shape in self._shown]
        self._shown.difference_update(erased)
        self._shown.update(drawn)
        return record._replace(drawn=drawn, erased=erased)

    def up_to(self, tick: int, entries: Mapping[str, LogEntry]) -> Iterator[TickRecord]:
        """The records of any ticks that nobody logged, and then this one's."""
        yield from (self._record(quiet, {}) for quiet in range(self._tick + 1, tick))
        self._tick = tick
        yield self._record(tick, entries)

    def _record(self, tick: int, entries: Mapping[str, LogEntry]) -> TickRecord:
        number, events = self._mission.node_number, list[Event]()
        reports: dict[str, Any] = {}
        for name in sorted(entries, key=lambda name: name != GROUND):  # a vehicle's own word is the better
            reports |= entries[name].reports
        for name, report in reports.items():
            events += self._follow(name, report)
        if score := entries[GROUND].score if GROUND in entries else None:
            events += (Event(*event) for event in score.events)
            self._visited |= sum(self._area_bits.get(each.cell, 0) for each in events if each.kind == "visited")
        else:
            events += self._visits(reports)
        steps = {number[name]: entry.step for name, entry in entries.items() if entry.step and entry.step.decision}
        offers, moves, extras = Offers([], [], []), [], {}
        for node, step in sorted(steps.items()):
            decision = Decision.from_plain(step.decision or ())
            moves.append(decision.move)
            if decision.has_extras():
                extras[node] = decision
            for packet in decision.send:
                offers.senders.append(node)
                offers.addressees.append(EVERYONE if packet.to is None else number[packet.to])
                offers.payloads.append(packet.payload)
            if step.belief is not None or step.is_first:
                self._beliefs[node] = cast(Belief, {key: self._part(part) for key, part in (step.belief or {}).items()})
            news = [
                cell for cell in decision.reported or () if cell not in self._reported and cell in self._mission.areas
            ]
            events += [Event("reported", cell=cell) for cell in news if not score]
            self._reported.update(news)
            self._sent, self._delivered = self._sent + len(decision.send), self._delivered + len(step.inbox)
        beliefs = {node: self._beliefs[node] for node in steps if self._beliefs.get(node)}
        record = self.with_inputs(self.standing(tick, events, score), steps)
        return record._replace(moves=moves, extras=extras, offers=offers, beliefs=beliefs)

    def with_inputs(self, record: TickRecord, steps: Mapping[int, LoggedStep]) -> TickRecord:
        names, number, awake = self._mission.nodes, self._mission.node_number, sorted(steps)
        heard = [frame for node in awake for frame in steps[node].inbox]
        counts = (len(steps[node].inbox) if node in steps else 0 for node in range(len(names)))
        arrivals = Arrivals(
            [Frame(sender, payload) for _, sender, payload in heard],
            np.array([(_NO_SERIAL, number[sender], sent) for sent, sender, _ in heard], np.int32).reshape(-1, 3),
            np.array([0, *accumulate(counts)], np.int32),
            np.arange(len(heard), dtype=np.int32),
            NO_DROPS,
        )
        return record._replace(
            events=[*record.events, *(Event("restarted", names[node]) for node in awake if steps[node].is_first)],
            arrivals=arrivals,
            awake=awake,
            observations=[Observation.from_plain(steps[node].observation) for node in awake],
        )

    def _follow(self, name: str, report: VehicleReport) -> Iterator[Event]:
        node = self._mission.node_number[name]
        if report.doing != self._doing.get(name):
            self._doing[name] = report.doing
            yield Event(f"says: {report.doing}", name)
        if report.state:
            self._distance += math.dist(self._states[node].cell, report.state.cell) * (node in self._was_on_grid)
            self._states[node] = report.state
            self._metres[node] = self._mission.position_m(report.state.cell, self._mission.height_m(node))
        if report.track:
            self._metres[node] = report.track.position_m
        (self._was_on_grid.add if report.state else self._was_on_grid.discard)(node)
        is_there = report.state or report.track
        self._statuses[node] = Status.AWAKE if report.is_flying else Status.FROZEN if is_there else Status.DEAD

    def _visits(self, reports: Mapping[str, VehicleReport]) -> Iterator[Event]:
        for name, report in reports.items():
            if news := report.visits(len(self._area_bits)) & ~self._visited:
                self._visited |= news
                yield from (Event("visited", name, cell) for cell, bit in self._area_bits.items() if news & bit)
