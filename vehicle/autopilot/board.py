"""The field driver of a vehicle: in each tick of GPS time it steps the agent, and passes on its command."""

import asyncio
import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarmrig.api.agent import Decision, Observation
from swarmrig.api.detector import Detector
from swarmrig.api.guard import Guard
from swarmrig.errors import AgentFailure, RigFailure
from swarmrig.files.plain import pack, unpack
from swarmrig.navigation.grid import State
from swarmrig.navigation.lines import cell_of
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.field_node import FieldNode, until_signalled
from swarmrig.node.reports import Track, VehicleReport
from swarmrig.vehicle.autopilot.autopilot_thread import AutopilotThread
from swarmrig.vehicle.autopilot.commander import Phase
from swarmrig.vehicle.autopilot.preflight import READING

_REPEATED_REPORTS = 4  # to the mission's rules, which would otherwise lose one with every lost batch
_log = logging.getLogger("swarmrig")


class Board:
    """A vehicle's main loop in the field."""

    def __init__(
        self,
        config: FieldConfig,
        node: FieldNode,
        autopilot: AutopilotThread,
        folder: Path,
        detector: str | None = None,
    ) -> None:
        assert config.aircraft
        self._config, self._aircraft, self._node, self._autopilot = config, config.aircraft, node, autopilot
        mission = self._mission = config.briefing.mission
        self._vehicle = mission.fleet[mission.node_number[config.briefing.name]]
        self._commander, node.on_report = autopilot.commander, self._hear
        self._mark = folder / f"{self._vehicle.name}.taken-over"  # so that a restart leaves the aircraft to its pilot
        self._commander.is_released = self._is_marked = os.access(self._mark, os.F_OK)
        self._guard, self._detector = Guard(f"the detector of {self._vehicle.name}"), None
        if detector:
            self._detector = self._guard.call(0, self._guard.load(detector, Detector), config.briefing, may_refuse=True)
        self._area_numbers = {cell: number for number, cell in enumerate(mission.areas)}
        self._visited = self._stint = self._refused = self._sensed_in = 0
        self._tick: int | None = None
        self._has_failed, self._said = False, ""
        self._reports: deque[tuple[int, Any]] = deque(maxlen=_REPEATED_REPORTS)
        self._extras: list[tuple[int, Any]] = []

    def fly(self, clock: Callable[[], float | None] | None = None) -> None:
        """Until SIGINT or SIGTERM, and not just to the mission's end: PX4 needs targets until the pilot takes over."""
        aircraft = self._aircraft
        where = self._vehicle.name, aircraft.system_id, aircraft.autopilot, aircraft.limits.altitude_m
        _log.info("%s listens to system %d on %s, and will fly %g m above home", *where)
        with self._autopilot:
            asyncio.run(self._serve(clock or self._autopilot.gps_time))

    async def _serve(self, clock: Callable[[], float | None]) -> None:
        async with self._node:
            await until_signalled(self._keep_ticks(clock), self._keep_reporting())

    async def _keep_ticks(self, clock: Callable[[], float | None]) -> None:
        async for tick in self._node.ticks(clock):
            self._tick = tick
            if self._report().is_flying and tick:
                self._step(tick)
            await self._node.close_tick(tick, self._report())

    async def _keep_reporting(self) -> None:
        while not (failure := self._autopilot.failure):
            await asyncio.sleep(self._config.report_every_s)
            await self._node.publish(self._report())
        raise RigFailure(f"the link to the autopilot broke: {failure!r}") from failure

    def _hear(self, name: str, _tick: int | None, report: VehicleReport, age_s: float) -> None:
        if report.track:
            with self._autopilot.lock:
                self._commander.traffic.hear(name, report.track, (time.monotonic() - age_s) * self._config.speed)

    def _report(self) -> VehicleReport:
        """It also gives the commander its clearance, or takes it away."""
        commander, now = self._commander, time.monotonic()
        with self._autopilot.lock:
            if self._node.is_cleared:
                commander.traffic.listen(now * self._config.speed)
            fault = self._fault()
            commander.objection = fault or self._objection()
            doing, is_flying = self._doing(fault), commander.phase == Phase.FLYING and not commander.objection
            is_out = commander.is_out or bool(fault) or self._config.is_spent(self._vehicle.name, self._tick or 0)
            for cell in commander.passed:
                self._visited |= 1 << self._area_numbers[cell]
            visited = self._visited.to_bytes(len(self._area_numbers) // 8 + 1, "little")
            seen = commander.track, self._autopilot.reader.telemetry(now), (*self._reports, *self._extras)
            report = VehicleReport(doing, is_flying, self._has_failed, commander.state, visited, is_out, *seen)
        if commander.is_released != self._is_marked:
            self._is_marked = commander.is_released
            with suppress(OSError):  # a failing disk does not stop the flight
                self._mark.touch() if self._is_marked else self._mark.unlink(missing_ok=True)
        if doing != self._said:
            self._said = doing
            _log.info("%s: %s", self._vehicle.name, doing)
        return report

    def _fault(self) -> str | None:
        """What is wrong with this vehicle, which someone must put right."""
        if self._has_failed:
            return "its agent has failed"
        if self._aircraft.needs_detector and not self._detector:
            return "the mission senses something, so start its board with --detector"
        findings = self._autopilot.preflight.findings
        return None if findings in ([], [READING]) else "not safe to fly. " + ". ".join(findings)

    def _objection(self) -> str | None:
        """Why the mission is not to be flown just now."""
        if outcome := self._node.ground.outcome:
            return f"the mission has ended ({outcome})"
        if not self._node.is_cleared:
            return f"no word from the ground yet ({self._node.link})"
        return READING if self._autopilot.preflight.findings else self._config.why_not_in(self._tick)

    def _doing(self, fault: str | None) -> str:
        commander, preflight = self._commander, self._autopilot.preflight
        if commander.phase == Phase.NO_AUTOPILOT and (others := self._autopilot.reader.other_autopilots):
            own, heard = self._aircraft.system_id, ", ".join(map(str, sorted(others)))
            return f"{commander.doing}, but one from system {heard}; set SYSID_THISMAV or MAV_SYS_ID to {own}"
        if commander.phase == Phase.WAITING and (fault or preflight.findings):
            return fault or READING
        if commander.phase == Phase.STALLED and not commander.blocker:
            return ". ".join([commander.doing, *(preflight.suspects or ["Look for a fence, an obstacle or a gale"])])
        if commander.phase == Phase.FLYING and commander.objection:  # the commander has yet to act on it
            return f"{Phase.HOLDING}: {commander.objection}"
        return commander.doing

    def _step(self, tick: int) -> None:
        commander = self._commander
        with self._autopilot.lock:
            state, stint, track = commander.state, commander.stint, commander.track
            if not (state and track):
                return
            observation = self._observe(tick, state, track)
        try:
            decision = self._node.step(self._with_sensed(observation), is_reborn=stint != self._stint)
        except AgentFailure as failure:
            self._has_failed = True
            _log.error("%s", failure)
            return
        self._stint = stint
        self._tell_rules(tick, decision)
        with self._autopilot.lock:
            # A move is from the cell that the agent was told of, which the aircraft may have left while it thought.
            is_current = commander.stint == stint and (commander.state == state or not decision.move)
            is_refused = is_current and not commander.follow(decision)
        self._refused += is_refused
        if is_refused and self._refused.bit_count() == 1:  # ever more seldom, as an agent may insist
            _log.warning("%s holds: %s from %s is no legal move", self._vehicle.name, decision.move, state.cell)

    def _tell_rules(self, tick: int, decision: Decision) -> None:
        rest = replace(decision, move=None, send=(), path_m=None, velocity_mps=None)
        told = tick, rest.to_plain()
        self._extras = [told] if rest.has_extras() and decision.report is None else []
        if decision.report is not None:
            self._reports.append(told)

    def _observe(self, tick: int, state: State, track: Track) -> Observation:
        airspace, motion, commander = self._mission.airspace, self._vehicle.motion, self._commander
        moves = airspace.legal_moves(state, motion), airspace.safe_moves(state, motion)
        passed, commander.passed = tuple(commander.passed), []
        for cell in passed:
            self._visited |= 1 << self._area_numbers[cell]
        battery_wh, seconds = self._autopilot.preflight.charge(self._autopilot.reader.battery)
        endurance = None if self._mission.recharges else self._vehicle.endurance_ticks
        left = [endurance - tick + 1] if endurance else []
        left += [] if seconds is None else [max(int(seconds / self._config.briefing.tick_s), 1)]
        others_m = commander.traffic.positions_m(time.monotonic() * self._config.speed)
        reach, (x, y), cell_m = self._aircraft.sensing_cells, state.cell, self._mission.cell_m
        cells = sorted((cell_of(east, cell_m), cell_of(north, cell_m)) for east, north, _ in others_m if reach)
        sensing_m = self._aircraft.sensing_m
        return Observation(
            tick,
            *state,
            *moves,
            commander.on_area,
            min(left, default=None),
            tuple(cell for cell in cells if max(abs(cell[0] - x), abs(cell[1] - y)) <= reach),
            position_m=track.position_m,
            velocity_mps=track.velocity_mps,
            nearby_m=tuple(sorted(other for other in others_m if math.dist(other, track.position_m) < sensing_m)),
            battery_wh=battery_wh and round(battery_wh, 3),
            passed=passed or (state.cell,) * commander.on_area,
            wind_mps=(self._mission.wind.east_mps, self._mission.wind.north_mps),
        )

    def _with_sensed(self, observation: Observation) -> Observation:
        if detector := self._detector:  # by way of MessagePack, as the log and a replay will have it
            sensed = self._guard.call(observation.tick, lambda: unpack(pack(detector.sense(observation))))
            return observation._replace(sensed=sensed)
        tick, sensed = self._node.ground.sensed.get(self._vehicle.name, (0, None))
        is_news, self._sensed_in = tick > self._sensed_in, max(tick, self._sensed_in)
        return observation._replace(sensed=sensed) if is_news else observation
