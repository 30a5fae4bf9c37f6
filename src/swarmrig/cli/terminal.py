"""A run in the terminal: a live map with progress, and the summary after it."""

import math
import time
from collections import deque

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from swarmrig.api.drawing import Measure, Shape
from swarmrig.api.mission import COST_MEANING
from swarmrig.api.world import Event
from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Status, Summary, TickRecord, Watcher
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import caveat

_ARROWS = "↑↗→↘↓↙←↖"
_COLOURS = ("cyan", "magenta", "blue", "bright_cyan", "bright_magenta", "bright_blue")
_GLYPHS = {"dot": "● ", "check": "○ ", "cross": "+ ", "flag": "⚑ "}
_TONES = {"open": "yellow", "done": "green", "alert": "red", "plain": "white"}
_EVENTS_SHOWN = 3
_ROWS_BELOW_MAP = 4 + _EVENTS_SHOWN


def progress_watcher(paced: bool) -> list[Watcher]:
    """A map on a terminal, and in a log a line now and then. A run that is over in a blink needs neither."""
    console = Console()
    return [LiveMap(console)] if console.is_terminal else [ProgressLines(console)] * paced


class _Throttled(Watcher):
    def __init__(self, console: Console, every_s: float) -> None:
        self._console, self._every_s, self._due = console, every_s, 0.0

    def start(self, setup: Setup) -> None:
        self._measure = setup.profile.measures[0]

    def _is_due(self) -> bool:
        if (now := time.monotonic()) < self._due:
            return False
        self._due = now + self._every_s
        return True


class ProgressLines(_Throttled):
    """A line now and then, for a log."""

    def __init__(self, console: Console) -> None:
        super().__init__(console, every_s=2.0)

    def watch(self, record: TickRecord) -> None:
        if self._is_due():
            self._console.print(_progress(record, self._measure), soft_wrap=True)


class LiveMap(_Throttled):
    """The map in characters, redrawn in place."""

    def __init__(self, console: Console) -> None:
        super().__init__(console, every_s=0.1)
        self._live = Live(console=console, auto_refresh=False)
        self._recent: deque[str] = deque(maxlen=_EVENTS_SHOWN)

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._mission, self._airspace = setup.mission, setup.mission.airspace
        columns, rows = self._console.width // 2, max(self._console.height - _ROWS_BELOW_MAP, 8)
        self._scale = math.ceil(max(self._airspace.width / columns, self._airspace.height / rows))
        self._shapes: dict[Shape, None] = {}
        self._blocked = dict[Cell, int]()
        for cell in setup.mission.no_fly:
            self._block(cell)
        self._live.start()

    def watch(self, record: TickRecord) -> None:
        self._last = record
        for shape in record.erased:
            del self._shapes[shape]
        self._shapes |= dict.fromkeys(record.drawn)
        for event in record.events:
            self._note(record.tick, event)
        if self._is_due():
            self._draw()

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None:
        self._draw()
        self._live.stop()

    def _note(self, tick: int, event: Event) -> None:
        if event.cell and event.kind == "new_no_fly":
            self._block(event.cell)
        if event.kind not in ("fault", "fault_over", "reported"):
            words = (event.node, event.kind.replace("_", " "), event.cell and str(list(event.cell)))
            self._recent.append(f"tick {tick}: " + " ".join(filter(None, words)))

    def _spot(self, cell: Cell) -> Cell:
        margin = self._airspace.margin
        return (cell[0] + margin) // self._scale, (cell[1] + margin) // self._scale

    def _block(self, cell: Cell) -> None:
        spot = self._spot(cell)
        self._blocked[spot] = self._blocked.get(spot, 0) + 1

    def _draw(self) -> None:
        record, keys = self._last, {}
        marks = {spot: ("██" if 2 * n >= self._scale**2 else "░░", "grey42") for spot, n in self._blocked.items()}
        for shape in self._shapes:
            if shape.kind in _GLYPHS:
                x, y = (round(metres / self._mission.cell_m) for metres in shape.points_m[0])
                marks[self._spot((x, y))] = _GLYPHS[shape.kind], _TONES[shape.tone]
                keys[shape.name.lower()] = marks[self._spot((x, y))]
        marks[self._spot(self._mission.ground)] = ("⌂ ", "bold")
        for node, (x, y) in enumerate(record.cells().tolist()[:-1]):
            glyph = "x" if record.statuses[node] == Status.DEAD else _ARROWS[record.headings[node]]
            marks[self._spot((x, y))] = (f"{glyph}{node + 1 if node < 9 else ' '}", f"bold {_COLOURS[node % 6]}")
        picture = Text(no_wrap=True)
        for y in reversed(range(math.ceil(self._airspace.height / self._scale))):
            for x in range(math.ceil(self._airspace.width / self._scale)):
                picture.append(*marks.get((x, y), ("· ", "grey30")))
            picture.append("\n")
        for name in filter(None, keys):
            picture.append(*keys[name]).append(f"{name}  ", "dim")
        picture.append("█ no-fly  ⌂ ground  ↑ vehicle  x dead", "dim")
        part, whole = _share(record, self._measure)
        bar = [ProgressBar(whole, part, width=60)] * (whole > 0)
        parts = Group(picture, *bar, Text(""), _progress(record, self._measure), Text("\n".join(self._recent), "dim"))
        self._live.update(parts, refresh=True)


def _share(record: TickRecord, measure: Measure) -> tuple[float, float]:
    return record.progress.get(measure.part) or 0, record.progress.get(measure.whole) or 0


def _progress(record: TickRecord, measure: Measure) -> Text:
    totals, (part, whole) = record.totals, _share(record, measure)
    live = sum(status != Status.DEAD for status in record.statuses[:-1])
    share = f"{part:g}/{whole:g} {measure.name.lower()}, " if whole else ""
    frames = f"frames {totals.frames_sent} sent, {totals.frames_delivered} heard"
    return Text(f"tick {record.tick}: {share}{live} flying, distance {totals.distance:.0f}, {frames}")


def print_summary(summary: Summary, setup: Setup) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim")
    table.add_column(overflow="fold")
    for label, value in _rows(summary, setup).items():
        table.add_row(Text(label), Text(value))
    style = "bold green" if summary.outcome == "complete" else "bold red"
    console = Console()
    console.print(Text.assemble((summary.outcome, style), f" after {summary.ticks} ticks"))
    console.print(table)
    if setup.scenario.world.origin:
        console.print(Text(caveat(setup.mission.terrain is not None), "dim"))


def _rows(summary: Summary, setup: Setup) -> dict[str, str]:
    scenario, rows = setup.scenario, dict[str, str]()
    if has_areas := summary.keys() >= _OF_AREAS:
        rows |= _area_rows(summary)
    kilometres = summary.distance * scenario.world.cell_m / 1000
    minutes = scenario.minutes(summary.ticks, summary.longest_flight)
    rows["flown"] = (
        f"{kilometres:.2f} km in {minutes:.1f} min "
        f"({summary.distance:.1f} cells, the longest flight {summary.longest_flight:.1f})"
    )
    if "ticks_aloft" in summary:
        rows["aloft"] = f"{summary.ticks_aloft} ticks, summed over the fleet"
        causes = ", ".join(f"{count} {cause}" for cause, count in summary.vehicles_lost_by.items())
        rows["vehicles lost"] = f"{summary.vehicles_lost} ({causes})" if causes else "none"
    for key in ("no_fly_entries", "refused_moves"):
        if summary[key]:
            rows[key.replace("_", " ")] = str(summary[key])
    rows["frames"] = f"{summary.frames_sent} sent ({summary.bytes_sent} bytes), {summary.frames_delivered} delivered"
    rows["dropped"] = ", ".join(f"{n} {reason}" for reason, n in summary.frames_dropped.items() if n) or "none"
    rows["ground contact"] = f"{summary.ground_contact:.0%} of the time"
    for key, value in summary.items():
        if key not in _TOLD_ABOVE and value != {} and not (has_areas and key in _OF_AREAS):
            name, _, ending = key.rpartition("_")
            has_unit = ending in _UNITS and value is not None and name and name.replace("_", " ") not in rows
            label, unit = (name, f" {_UNITS[ending]}") if has_unit else (key, "")
            rows[label.replace("_", " ")] = _in_short(value) + unit
    return rows | {f"metrics.{name}" if name in rows else name: f"{value:g}" for name, value in summary.metrics.items()}


def _area_rows(summary: Summary) -> dict[str, str]:
    visits = f"{summary.areas_visited} of {summary.areas_total} visited, {summary.duplicate_visits} repeat visits"
    rows = {
        "areas": f"{visits}, {summary.areas_reported} known to the ground station",
        "cost": f"{summary.cost:.1f} ({COST_MEANING})",
    }
    if (known := summary.get("report_delay_count")) is not None and summary.report_delay is not None:
        rows["report delay"] = (
            f"{summary.report_delay:.1f} ticks, the mean of {known} of {summary.areas_visited} visits"
        )
    return rows if summary.areas_total else {}


_OF_AREAS = {"cost", "areas_total", "areas_visited", "areas_reported", "duplicate_visits", "report_delay"}
_UNITS = {"m": "m", "s": "s", "ms": "ms", "mps": "m/s", "wh": "Wh", "dbm": "dBm"}
_TOLD_ABOVE = {
    *("outcome", "error", "ticks", "distance", "longest_flight", "no_fly_entries", "refused_moves", "metrics"),
    *("frames_sent", "frames_delivered", "frames_dropped", "bytes_sent", "bytes_per_node", "ground_contact"),
    *("loop_seconds", "ticks_aloft", "vehicles_lost", "vehicles_lost_by", "report_delay_count"),
}


def _in_short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "none" if value is None else str(value)
