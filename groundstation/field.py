"""The ground's driver in the field: it steps the station's agent, keeps the score, and clears the fleet to fly."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from swarmrig.api.agent import Observation
from swarmrig.errors import RigFailure
from swarmrig.navigation.grid import Cell
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.field_node import FieldNode, VehicleReport, until_signalled
from swarmrig.node.mqtt_client import BrokerAccess

_SILENT_TICKS, _SILENT_S = 5, 5.0  # a vehicle is out of touch after both
_FAREWELLS, _FAREWELL_S = 5, 0.2
_CONFIRM_TICKS, _CONFIRM_S = 2, 3.0  # the fleet has the longer of these to say that it holds
_TWIN_TICKS = 3  # close together, as a board that restarts can report one tick twice
_CLOCK_SAMPLES = 16
_WRONG_DATE_S = 60.0
_log = logging.getLogger("swarmrig")


class Ending(NamedTuple):
    """How a flight in the field ended."""

    outcome: str
    error: str | None = None


class FleetClock:
    """GPS time on a host without GPS. A vehicle speaks as its tick begins, so its promptest batch tells the time."""

    def __init__(self) -> None:
        self._offsets: dict[str, deque[float]] = {}

    def note(self, name: str, said_s: float, own_s: float) -> None:
        self._offsets.setdefault(name, deque(maxlen=_CLOCK_SAMPLES)).append(said_s - own_s)

    @property
    def offset_s(self) -> float | None:
        """What to add to this host's time. It takes the median, so one bad receiver of three or more cannot move it."""
        return median(map(max, self._offsets.values())) if self._offsets else None

    def now(self) -> float | None:
        """None until a vehicle has told it. It owes nothing to this host's date, which may be wrong or be set."""
        return None if (offset_s := self.offset_s) is None else time.monotonic() + offset_s


class FieldStation:
    """The ground station's process in the field."""

    def __init__(self, field_config: FieldConfig, access: BrokerAccess, folder: Path, homes: dict[str, Cell]) -> None:
        self._field_config, self._mission, self._homes = field_config, field_config.briefing.mission, homes
        self._node, self._clock = FieldNode(field_config, access, folder), FleetClock()
        self._node.on_report = self._note
        self._reports: dict[str, tuple[float, VehicleReport]] = {}
        self._said: dict[str, str] = {}
        self._last_tick: dict[str, int] = {}
        self._twice: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_TWIN_TICKS))
        """The latest ticks for which each name has reported more than once."""
        self._visited, self._reported = 0, set[Cell]()
        self._has_stepped = False
        self._ending = Ending("interrupted")

    def recall(self, kind: str, cell: Cell | None) -> None:
        """An event from before this command was started again, which a board that has rebooted cannot tell of."""
        if cell and kind == "visited":
            self._visited |= 1 << self._mission.areas.index(cell)
        elif cell and kind == "reported":
            self._reported.add(cell)

    def run(self, check: Callable[[], None]) -> Ending:
        """`check` is called every tick, and raises `RigFailure` if a process has died."""
        asyncio.run(self._serve(check))
        return self._ending

    async def _serve(self, check: Callable[[], None]) -> None:
        async with self._node as node:
            try:
                await until_signalled(self._fly(check))
            finally:
                node.outcome = self._ending.outcome
                await self._call_off()

    async def _call_off(self) -> None:
        """Tells the fleet to hold until each vehicle says that it does, and names those that do not."""
        patience_s = max(_CONFIRM_TICKS * self._field_config.period_s, _CONFIRM_S)
        for number in range(1, round(patience_s / _FAREWELL_S) + 1):
            await self._node.close_tick(None, self._node.outcome)
            await asyncio.sleep(_FAREWELL_S)
            flying = [name for name, (_, report) in self._reports.items() if report.is_flying]
            if number >= _FAREWELLS and not flying:
                return
        _log.warning("no word that these hold, so they may still be flying the mission: %s", ", ".join(flying))

    async def _fly(self, check: Callable[[], None]) -> None:
        async for tick in self._node.ticks(self._clock.now):
            fleet = self._in_touch()
            try:
                check()
                ending = self._turn(tick, fleet)
            except RigFailure as failure:
                ending = Ending("error", str(failure))
            await self._node.close_tick(tick, ending and ending.outcome, fleet)
            if ending:
                self._ending = ending
                return

    def _turn(self, tick: int | None, fleet: dict[str, VehicleReport]) -> Ending | None:
        for name, ticks in self._twice.items():
            if len(ticks) == _TWIN_TICKS and ticks[-1] - ticks[0] < 2 * _TWIN_TICKS:
                return Ending("error", f"two boards fly as {name}, at one altitude; give each its own join file")
        reckoned = self._field_config.tick_at(time.time()) if self._clock.offset_s is None else tick
        if reckoned and reckoned > self._field_config.max_ticks:
            return Ending("timeout" if self._mission.areas else "complete")
        if tick is None or tick < 1:
            return None
        if sum(report.has_failed for report in fleet.values()) == len(self._mission.fleet):
            return Ending("error", "every vehicle's agent has failed")
        here = Observation(
            tick, self._mission.ground, "N", (), (), False, position_m=self._mission.position_m(self._mission.ground)
        )
        is_first, self._has_stepped = not self._has_stepped, True
        self._reported.update(self._node.step(here, is_first).reported or ())
        return Ending("complete") if self._is_done(tick, fleet) else None

    def _is_done(self, tick: int, fleet: dict[str, VehicleReport]) -> bool:
        mission = self._mission
        if not mission.areas or self._visited.bit_count() < len(mission.areas):
            return False
        if mission.complete_when == "reported" and not self._reported.issuperset(mission.areas):
            return False
        # One that is out of touch may still be flying, so it is waited for.
        cells = {name: own.state.cell for name, (_, own) in self._reports.items() if own.state and not own.has_failed}
        able = (
            cells.keys()
            - {each.name for each in mission.fleet if each.stays_out}
            - {name for name, _, endurance, *_ in mission.fleet if endurance and tick > endurance}
        )
        return not mission.return_home or all(name in fleet and cells[name] == self._homes[name] for name in able)

    def _note(self, name: str, tick: int | None, report: VehicleReport) -> None:
        if type(tick) is int:
            self._note_tick(name, tick)
        self._reports[name] = time.monotonic(), report
        total, before = len(self._mission.areas), self._visited
        self._visited |= report.visits(total)
        if self._visited != before:
            _log.info("%d of %d areas visited", self._visited.bit_count(), total)

    def _note_tick(self, name: str, tick: int) -> None:
        said_s = self._field_config.start_of(tick)
        if name not in self._last_tick and abs(ahead_s := said_s - time.time()) > _WRONG_DATE_S:
            _log.warning("%s's GPS time is %+.0f s from this host's date, which chose the epoch", name, ahead_s)
        self._clock.note(name, said_s, time.monotonic())
        if (
            self._last_tick.get(name) == tick
            and 1 <= tick <= self._field_config.max_ticks
            and tick not in self._twice[name]
        ):
            self._twice[name].append(tick)
        self._last_tick[name] = tick

    def _in_touch(self) -> dict[str, VehicleReport]:
        since = time.monotonic() - max(_SILENT_TICKS * self._field_config.period_s, _SILENT_S)
        fleet = {name: report for name, (at, report) in self._reports.items() if at >= since}
        for name in self._reports:
            if (doing := fleet[name].doing if name in fleet else "out of touch") != self._said.get(name):
                self._said[name] = doing
                _log.info("%s: %s", name, doing)
        return fleet
