"""The ground's driver in the field: it steps the station's agent, keeps the score, and clears the fleet to fly."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from swarmrig.core.agent import Observation
from swarmrig.core.errors import RigFailure
from swarmrig.core.grid import Cell
from swarmrig.link.field_node import FieldNode, Report, until_signalled
from swarmrig.link.post import Access
from swarmrig.link.sortie import Sortie

_SILENT_TICKS, _SILENT_S = 5, 5.0  # a vehicle is out of touch after both
_FAREWELLS, _FAREWELL_S = 5, 0.2
_CLOCK_SAMPLES = 16
_log = logging.getLogger("swarmrig")


class Ending(NamedTuple):
    outcome: str
    error: str | None = None


class FleetClock:
    """GPS time on a host without GPS. A vehicle speaks as its tick begins, so its promptest batch tells the time."""

    def __init__(self) -> None:
        self._offsets: dict[str, deque[float]] = {}

    def note(self, name: str, said_s: float, own_s: float) -> None:
        self._offsets.setdefault(name, deque(maxlen=_CLOCK_SAMPLES)).append(said_s - own_s)

    @property
    def offset_s(self) -> float:
        """What to add to this host's time. It takes the median, so one bad receiver of three or more cannot move it."""
        return median(map(max, self._offsets.values())) if self._offsets else 0.0


class FieldStation:
    def __init__(self, sortie: Sortie, access: Access, folder: Path, homes: dict[str, Cell]) -> None:
        self._sortie, self._mission, self._homes = sortie, sortie.briefing.mission, homes
        self._node, self._clock = FieldNode(sortie, access, folder), FleetClock()
        self._node.on_report = self._note
        self._reports: dict[str, tuple[float, Report]] = {}
        self._said: dict[str, str] = {}
        self._visited, self._reported = 0, set[Cell]()
        self._has_stepped = False
        self._ending = Ending("interrupted")

    def run(self, check: Callable[[], None]) -> Ending:
        """`check` is called every tick, and raises `RigFailure` if a process has died."""
        asyncio.run(self._serve(check))
        return self._ending

    async def _serve(self, check: Callable[[], None]) -> None:
        async with self._node as node:
            await until_signalled(self._fly(check))
            node.outcome = self._ending.outcome
            for _ in range(_FAREWELLS):  # however it ended, the fleet is told to hold
                await node.close_tick(None, node.outcome)
                await asyncio.sleep(_FAREWELL_S)

    async def _fly(self, check: Callable[[], None]) -> None:
        async for tick in self._node.ticks(lambda: time.time() + self._clock.offset_s):
            assert tick is not None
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

    def _turn(self, tick: int, fleet: dict[str, Report]) -> Ending | None:
        if tick > self._sortie.max_ticks:
            return Ending("timeout" if self._mission.areas else "complete")
        if tick < 1:
            self._has_stepped = False  # the fleet may have just set this host's clock back
            return None
        if sum(report.has_failed for report in fleet.values()) == len(self._mission.fleet):
            return Ending("error", "every vehicle's agent has failed")
        here = Observation(tick, self._mission.ground, "N", (), (), False)
        is_first, self._has_stepped = not self._has_stepped, True
        self._reported.update(self._node.step(here, is_first).reported or ())
        return Ending("complete") if self._is_done(fleet) else None

    def _is_done(self, fleet: dict[str, Report]) -> bool:
        mission = self._mission
        if not mission.areas or self._visited.bit_count() < len(mission.areas):
            return False
        if mission.complete_when == "reported" and not self._reported.issuperset(mission.areas):
            return False
        # One that is out of touch may still be flying, so it is waited for.
        cells = {name: own.state.cell for name, (_, own) in self._reports.items() if own.state and not own.has_failed}
        return not mission.return_home or all(name in fleet and cells[name] == self._homes[name] for name in cells)

    def _note(self, name: str, tick: int | None, report: Report) -> None:
        if type(tick) is int:
            self._clock.note(name, self._sortie.start_of(tick), time.time())
        self._reports[name] = time.monotonic(), report
        total, before = len(self._mission.areas), self._visited
        self._visited |= report.visits(total)
        if self._visited != before:
            _log.info("%d of %d areas visited", self._visited.bit_count(), total)

    def _in_touch(self) -> dict[str, Report]:
        since = time.monotonic() - max(_SILENT_TICKS * self._sortie.period_s, _SILENT_S)
        fleet = {name: report for name, (at, report) in self._reports.items() if at >= since}
        for name in self._reports:
            if (doing := fleet[name].doing if name in fleet else "out of touch") != self._said.get(name):
                self._said[name] = doing
                _log.info("%s: %s", name, doing)
        return fleet
