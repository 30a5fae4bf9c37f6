"""The field driver of a vehicle: each tick of GPS time, it steps the agent and hands its move to the guidance."""

import asyncio
import logging
import os
from contextlib import closing, suppress
from pathlib import Path

from swarmrig.api.agent import Observation
from swarmrig.errors import AgentFailure, RigFailure
from swarmrig.navigation.grid import State
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.field_node import FieldNode, VehicleReport, until_signalled
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.vehicle.autopilot.autopilot_thread import AutopilotThread
from swarmrig.vehicle.autopilot.guidance import Guidance, Phase
from swarmrig.vehicle.autopilot.ports import open_port

_log = logging.getLogger("swarmrig")


def fly(field_config: FieldConfig, access: BrokerAccess, folder: Path, own_copy: Path | None = None) -> None:
    """Until SIGINT or SIGTERM. It does not end with the mission, as PX4 needs the stream until the pilot takes over."""
    node, briefing, aircraft = (
        FieldNode(field_config, access, folder, own_copy),
        field_config.briefing,
        field_config.aircraft,
    )
    assert aircraft
    guidance = Guidance(
        field_config.earth, briefing.mission.airspace, briefing.motion, aircraft.heading, aircraft.limits
    )
    mark = folder / f"{briefing.name}.taken-over"  # so that a restart does not take the aircraft from its pilot
    guidance.is_released = os.access(mark, os.F_OK)
    with (
        closing(open_port(aircraft.autopilot)) as port,
        AutopilotThread(briefing.name, port, aircraft.system_id, guidance) as autopilot_thread,
    ):
        where = briefing.name, aircraft.system_id, aircraft.autopilot, aircraft.limits.altitude_m
        _log.info("%s listens to system %d on %s, and will fly %g m above home", *where)
        asyncio.run(until_signalled(Board(field_config, node, autopilot_thread, mark).serve()))


class Board:
    """A vehicle's main loop in the field."""

    def __init__(
        self, field_config: FieldConfig, node: FieldNode, autopilot_thread: AutopilotThread, mark: Path
    ) -> None:
        self._field_config, self._node, self._autopilot_thread, self._mark = field_config, node, autopilot_thread, mark
        mission = self._mission = field_config.briefing.mission
        self._vehicle = mission.fleet[mission.node_number[field_config.briefing.name]]
        self._area_numbers = {cell: number for number, cell in enumerate(mission.areas)}
        self._visited = self._stint = self._refused = 0
        self._said = ""

    async def serve(self) -> None:
        async with self._node as node:
            async for tick in node.ticks(self._autopilot_thread.gps_time):
                if failure := self._autopilot_thread.failure:
                    raise RigFailure(f"the link to the autopilot broke: {failure!r}") from failure
                await node.close_tick(tick, self.turn(tick))

    def turn(self, tick: int | None) -> VehicleReport:
        autopilot_thread, guidance, objection = (
            self._autopilot_thread,
            self._autopilot_thread.guidance,
            self._objection(tick),
        )
        with autopilot_thread.lock:
            guidance.is_cleared = not objection
            phase, state, stint = guidance.phase, guidance.state, guidance.stint
        is_flying = phase == Phase.FLYING and not objection
        if tick and state and is_flying:
            self._step(tick, state, stint)
        doing = f"holding: {objection}" if objection and phase in (Phase.UNCLEARED, Phase.FLYING) else str(phase)
        if doing != self._said:
            self._said = doing
            self._mark_take_over()
            _log.info("%s: %s", self._vehicle.name, doing)
        visited = self._visited.to_bytes(len(self._area_numbers) // 8 + 1, "little")
        return VehicleReport(doing, is_flying, guidance.has_failed, state, visited)

    def _mark_take_over(self) -> None:
        with suppress(OSError):  # a failing disk does not stop the flight
            if self._autopilot_thread.guidance.is_released:
                self._mark.touch()
            else:
                self._mark.unlink(missing_ok=True)

    def _objection(self, tick: int | None) -> str | None:
        """Why the mission is not to be flown in this tick."""
        if self._node.outcome:
            return f"the mission has ended ({self._node.outcome})"
        if not self._node.has_heard_ground:
            return f"no word from the ground yet ({self._node.link})"
        return self._field_config.why_not_in(tick)

    def _step(self, tick: int, state: State, stint: int) -> None:
        autopilot_thread, guidance = self._autopilot_thread, self._autopilot_thread.guidance
        if state.cell in self._area_numbers:
            self._visited |= 1 << self._area_numbers[state.cell]
        try:
            move = self._node.step(self._observe(tick, state), is_reborn=stint != self._stint).move
        except AgentFailure as failure:
            guidance.has_failed = True
            _log.error("%s", failure)
            return
        self._stint = stint
        with autopilot_thread.lock:
            is_current = (guidance.state, guidance.stint) == (state, stint)  # else it arrived while the agent thought
            is_refused = is_current and not guidance.move(move)
        self._refused += is_refused
        if is_refused and self._refused.bit_count() == 1:  # ever more seldom, as an agent may insist
            _log.warning("%s holds: %s from %s is no legal move", self._vehicle.name, move, state.cell)

    def _observe(self, tick: int, state: State) -> Observation:
        airspace, (_, motion, endurance, *_) = self._mission.airspace, self._vehicle
        moves = airspace.legal_moves(state, motion), airspace.safe_moves(state, motion)
        on_area, battery = state.cell in self._area_numbers, endurance and endurance - tick + 1
        position_m = self._mission.position_m(state.cell, self._mission.altitude_m)
        return Observation(tick, *state, *moves, on_area, battery, position_m=position_m)
