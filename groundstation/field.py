"""The ground's driver in the field: it steps the station's agent, has the score kept, and clears the fleet to fly."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, Protocol

from swarmrig.api.agent import Decision, Observation
from swarmrig.errors import RigFailure
from swarmrig.groundstation.fleet_monitor import FleetMonitor
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.field_node import FieldNode, until_signalled
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.node.onboard_log import LogEntry, Score
from swarmrig.node.reports import GroundReport, VehicleReport

_WATCH_S = 0.25
_GIVE_UP_S = 45.0  # of flight, with every vehicle out of the mission for a reason that may pass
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


class Scorer(Protocol):
    """The mission's rules, run on what the fleet reports."""

    tick: int
    """The last that was scored."""
    verdict: str | None

    def score(self, tick: int, reports: Mapping[str, VehicleReport], ground: Decision | None) -> Score: ...

    def sensed(self) -> Mapping[str, Any]: ...

    def figures(self) -> Mapping[str, Any]: ...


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

    def __init__(self, config: FieldConfig, access: BrokerAccess, folder: Path, scorer: Scorer) -> None:
        self._config, self._mission, self._scorer = config, config.briefing.mission, scorer
        self._node, self._clock = FieldNode(config, access, folder), FleetClock()
        self._node.on_report = self._note
        self.monitor = FleetMonitor(config)
        self.on_entry: Callable[[LogEntry], None] = lambda _: None
        """Is given each tick as it is logged, but for the agent's step."""
        self._news: dict[str, VehicleReport] = {}
        """The reports that have come since the last score."""
        self._last_tick: dict[str, int] = {}
        self._twice: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_TWIN_TICKS))
        """The latest ticks for which each name has reported more than once."""
        self._all_out_since: int | None = None
        self._has_stepped = self._has_flown = False
        self._ending = Ending("interrupted")

    def run(self, check: Callable[[], None]) -> Ending:
        """`check` is called four times a second, and raises `RigFailure` if the flight cannot go on."""
        asyncio.run(self._serve(check))
        return self._ending

    async def _serve(self, check: Callable[[], None]) -> None:
        async with self._node as node:
            try:
                await until_signalled(self._fly(), self._watch(check))
            except RigFailure as failure:
                self._ending = Ending("error", str(failure))
            finally:
                node.ground = GroundReport(self._ending.outcome)
                await self._call_off()
                self._close_score()

    async def _watch(self, check: Callable[[], None]) -> None:
        """Between ticks too, as they may be long, or may not have begun."""
        while True:
            check()
            self.monitor.in_touch(time.monotonic())
            await asyncio.sleep(_WATCH_S)
            await self._node.publish(self._node.ground)

    async def _call_off(self) -> None:
        """Tells the fleet to hold until each vehicle says that it does, and names those that do not."""
        patience_s = max(_CONFIRM_TICKS * self._config.period_s, _CONFIRM_S)
        for number in range(1, round(patience_s / _FAREWELL_S) + 1):
            await self._node.publish(self._node.ground)
            await asyncio.sleep(_FAREWELL_S)
            flying = [name for name, report in self.monitor.reports.items() if report.is_flying]
            if number >= _FAREWELLS and not flying:
                return
        _log.warning("no word that these hold, so they may still be flying the mission: %s", ", ".join(flying))

    def _close_score(self) -> None:
        """What was heard after the last tick counts too, if the flight was cut short."""
        scorer = self._scorer
        try:
            if self._ending.outcome == "interrupted" and self._news and 0 < scorer.tick < self._config.max_ticks:
                self._node.log.write(self._score(scorer.tick + 1, None))
            self._node.log.write(scorer.figures())
        except RigFailure as failure:
            self._ending = Ending("error", str(failure))

    async def _fly(self) -> None:
        node, config = self._node, self._config
        async for tick in node.ticks(self._clock.now):
            self._check_twins()
            reckoned = config.tick_at(time.time()) if self._clock.offset_s is None else tick
            if reckoned and reckoned > config.max_ticks:
                if self._scorer.tick < config.max_ticks:
                    node.log.write(self._score(config.max_ticks, None))
                self._ending = Ending(self._scorer.verdict or "timeout")
                return
            if tick is None or tick <= self._scorer.tick:
                continue
            ground = self._mission.ground
            here = Observation(tick, ground, "N", (), (), False, position_m=self._mission.position_m(ground))
            is_first, self._has_stepped = not self._has_stepped, True
            try:
                entry = self._score(tick, node.step(here, is_first))
            except RigFailure:
                await node.close_tick(tick, GroundReport("error"))  # so that the failed step can be replayed
                raise
            ending = Ending(self._scorer.verdict) if self._scorer.verdict else self._without_fleet(tick)
            self._ending = ending or self._ending
            node.ground = GroundReport(ending and ending.outcome, self._scorer.sensed())
            await node.close_tick(tick, node.ground, entry.reports, entry.score)
            if ending:
                return

    def _score(self, tick: int, decision: Decision | None) -> LogEntry:
        news, self._news = self._news, {}
        score = self._scorer.score(tick, news, decision)
        for kind, *_ in score.events:
            if kind == "visited" and "areas_visited" in score.progress:
                _log.info("%(areas_visited)d of %(areas_total)d areas visited", score.progress)
                break
        self.on_entry(entry := LogEntry(tick, None, news, score))
        return entry

    def _check_twins(self) -> None:
        for name, ticks in self._twice.items():
            if len(ticks) == _TWIN_TICKS and ticks[-1] - ticks[0] < 2 * _TWIN_TICKS:
                raise RigFailure(f"two boards fly as {name}, at one altitude; give each its own join file")

    def _without_fleet(self, tick: int) -> Ending | None:
        """The end, once no vehicle is left to fly the mission."""
        config, reports, names = self._config, self.monitor.reports, self._mission.nodes[:-1]
        failed = {name for name, report in reports.items() if report.has_failed}
        if failed.issuperset(names):
            return Ending("error", "every vehicle's agent has failed")
        left = [name for name in names if name not in failed and not config.is_spent(name, tick)]
        if not self._has_flown or not all(name in reports and reports[name].is_out for name in left):
            self._all_out_since = None
            if left:
                return None
        if left and self._all_out_since is None:
            self._all_out_since = tick
            self.monitor.warn(f"no vehicle is flying the mission; it ends in {_GIVE_UP_S:g} s unless one comes back")
        if left and (tick - (self._all_out_since or tick)) * config.briefing.tick_s < _GIVE_UP_S:
            return None
        spent = ", ".join(name for name in names if config.is_spent(name, tick))
        why = f": the endurance_ticks of {spent} have passed, so take over and land" if spent else ""
        self.monitor.warn(f"no vehicle is left to fly the mission{why}")
        return Ending("lost")

    def _note(self, name: str, tick: int | None, report: VehicleReport, age_s: float) -> None:
        if type(tick) is int:
            self._note_tick(name, tick)
        self._has_flown |= report.is_flying
        self._news[name] = report
        self.monitor.note(name, report, time.monotonic() - age_s)

    def _note_tick(self, name: str, tick: int) -> None:
        said_s = self._config.start_of(tick)
        if name not in self._last_tick and abs(ahead_s := said_s - time.time()) > _WRONG_DATE_S:
            _log.warning("%s's GPS time is %+.0f s from this host's date, which chose the epoch", name, ahead_s)
        self._clock.note(name, said_s, time.monotonic())
        if self._last_tick.get(name) == tick and 1 <= tick <= self._config.max_ticks and tick not in self._twice[name]:
            self._twice[name].append(tick)
        self._last_tick[name] = tick
