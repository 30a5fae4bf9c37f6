"""What a vehicle and the ground station share in the field, where no sim keeps time: ticks, frames and the recording.

A node publishes batches, `[tick, [[name, payload], ...], note]`, and hears them as `[sender, tick, payloads, note,
overheard]`. The note is the driver's own report, which no agent sees, and `overheard` lists others' as `[name, age,
note]`. A batch between two ticks has nil for its tick, and only a note.
"""

import asyncio
import signal
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

from swarmrig.api.agent import Decision, Frame, Observation
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.mission import GROUND
from swarmrig.api.watchdog import Watchdog, interrupt
from swarmrig.caches import release_now_and_then
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.files.plain import pack, unpack
from swarmrig.node.agent_code import differing_files, own_reference
from swarmrig.node.field_config import FieldConfig, born_in
from swarmrig.node.mqtt_client import BrokerAccess, MqttClient, Undelivered
from swarmrig.node.onboard_log import LogEntry, LoggedStep, OnboardLog, Score
from swarmrig.node.reports import GroundReport, VehicleReport

if TYPE_CHECKING:
    from swarmrig.node.mesh import MeshClient

_MAX_WAITING_FRAMES = 16_384
_LONGEST_SLEEP_S = 1.0  # a clock can be set while we sleep
_LONGEST_WAIT_S = 0.25


async def until_signalled(*jobs: Coroutine[Any, Any, object]) -> None:
    """Runs them side by side, until one of them ends or raises, or SIGINT or SIGTERM comes."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    tasks.append(asyncio.ensure_future(signalled.wait()))
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    while running := [task for task in tasks if task.cancel()]:  # Python 3.11's wait_for can swallow a cancellation
        await asyncio.wait(running, timeout=_LONGEST_WAIT_S)
    for task in done:
        if not task.cancelled():
            task.result()


class FieldNode:
    """A node's clock, link and log. In each of its `ticks`, call `step` or not, and then `close_tick`."""

    def __init__(self, config: FieldConfig, access: BrokerAccess, folder: Path, own_copy: Path | None = None) -> None:
        self._config, self._access, self._folder, self._name = config, access, folder, config.briefing.name
        self._watchdog = Watchdog(self._on_hang)
        self._overrun: str | None = None
        with self._watchdog:  # a mistake in the agent is better found on the ground
            self._kind = agent_class(_checked_reference(config, own_copy), self._name, config.patience_s)
            self._harness = Harness(self._kind, config.briefing, 0, config.patience_s)
        self._waiting: deque[tuple[int, str, bytes]] = deque(maxlen=_MAX_WAITING_FRAMES)
        self._step: LoggedStep | None = None
        self._belief: Mapping[str, bytes] = {}
        self.is_cleared = False
        """Whether it has heard this flight's ground or, on a mesh, any of its nodes."""
        self.ground = GroundReport()
        """The ground's latest word."""
        self.is_linked = False
        self.on_report: Callable[[str, int | None, VehicleReport, float], None] = lambda *_: None
        """Is given another vehicle's name, the tick that it has just begun if so, its report, and that one's age."""

    async def __aenter__(self) -> Self:
        self._link: MqttClient | MeshClient
        if self._config.mesh:
            from swarmrig.node import mesh  # only a mesh needs the cryptography package

            self._link = mesh.MeshClient(self._config.mesh, self._name, self._hear)
        else:
            self._link = MqttClient(self._access, self._name, self._hear)
        self.log = OnboardLog(self._folder, self._config)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.log.write(self.ground.outcome or "interrupted")
        self.log.close()
        await self._link.close()

    @property
    def link(self) -> str:
        if mesh := self._config.mesh:
            return f"mesh on {mesh.interface}: {'nobody answers' if self.is_linked else self._link.problem}"
        return "the broker answers" if self.is_linked else f"broker at {self._access!r}: {self._link.problem}"

    async def ticks(self, clock: Callable[[], float | None]) -> AsyncIterator[int | None]:
        """Each tick as it begins, by a clock of Unix time. Missed ticks are lost, and the mission's never repeat.

        It gives None while there is no time, or the clock has gone back, so that the node still speaks and listens.
        """
        config, last = self._config, 0
        while True:
            if (now := clock()) is None:
                yield None
            elif not 1 <= (tick := config.tick_at(now)) <= config.max_ticks:
                yield tick
            elif tick > last:
                yield (last := tick)
            elif tick < last - 1:
                yield None
            wait_s = config.period_s - ((clock() or config.epoch_s) - config.epoch_s) % config.period_s
            await asyncio.sleep(min(wait_s, _LONGEST_SLEEP_S))

    def step(self, observation: Observation, is_reborn: bool) -> Decision:
        """With the frames sent before this tick. Raises `AgentFailure`."""
        tick = observation.tick
        release_now_and_then(tick)
        numbers = self._config.briefing.mission.node_number
        due = sorted(self._take_due(tick), key=lambda frame: (frame[0], numbers[frame[1]]))
        self._step = step = LoggedStep(is_reborn, observation, due)
        try:
            with self._watchdog:
                if is_reborn:
                    briefing, patience_s = born_in(self._config.briefing, tick), self._config.patience_s
                    self._harness = Harness(self._kind, briefing, tick, patience_s)
                decision = self._harness.step(observation, [Frame(sender, payload) for _, sender, payload in due])
                belief = {str(key): pack(part) for key, part in (self._harness.belief(tick) or {}).items()}
            if self._overrun:  # and the agent caught the exception
                raise AgentFailure(self._name, tick, self._overrun)
        except (AgentFailure, ValueError, TypeError, OverflowError) as error:
            problem = error.problem if isinstance(error, AgentFailure) else f"it cannot start or be recorded: {error}"
            self._step = step._replace(problem=problem.encode(errors="replace").decode())
            raise AgentFailure(self._name, tick, problem) from error
        self._step = step._replace(decision=decision.to_plain(), belief=None if belief == self._belief else belief)
        self._belief = belief
        return decision

    async def close_tick(
        self,
        tick: int | None,
        note: VehicleReport | GroundReport,
        fleet: Mapping[str, VehicleReport] = {},
        score: Score | None = None,
    ) -> None:
        """Record and publish. While the link is down, a tick's frames are lost, as on any radio."""
        step, self._step = self._step, None
        if tick and not step:
            self._take_due(tick)  # no agent is there to hear them
        if tick and 1 <= tick <= self._config.max_ticks and (step or score or not self.ground.outcome):
            reports = {self._name: note} if isinstance(note, VehicleReport) else fleet
            self.log.write(LogEntry(tick, step, reports, score))
        await self.publish(note, tick, step.decision[1] if step and step.decision else ())

    async def publish(self, note: VehicleReport | GroundReport, tick: int | None = None, packets: Any = ()) -> None:
        try:
            await self._link.publish(pack((tick, packets, note)), min(self._config.period_s / 4, _LONGEST_WAIT_S))
            self.is_linked = True
        except Undelivered:
            self.is_linked = False

    def _take_due(self, tick: int) -> list[tuple[int, str, bytes]]:
        frames = [self._waiting.popleft() for _ in range(len(self._waiting))]
        self._waiting.extend(frame for frame in frames if frame[0] >= tick)
        return [frame for frame in frames if frame[0] < tick]

    def _hear(self, _topic: str, batch: bytes) -> None:
        """The relay has checked all but the note."""
        sender, tick, payloads, note, overheard = unpack(batch)
        self._waiting.extend((tick, sender, payload) for payload in payloads)
        self.is_cleared |= bool(self._config.mesh)
        for name, age_s, body in (*overheard, *[(sender, 0.0, note)] * (note is not None)):
            with suppress(ValueError, TypeError, OverflowError):
                if name == GROUND:
                    self._hear_ground(GroundReport(*body))
                elif name != self._name:
                    self.on_report(name, tick if name == sender else None, VehicleReport.from_plain(body), age_s)

    def _hear_ground(self, report: GroundReport) -> None:
        if report.outcome and report.outcome != self.ground.outcome:
            self.log.write(report.outcome)
        self.is_cleared, self.ground = True, report

    def _on_hang(self, problem: str) -> NoReturn:
        self._overrun = problem
        interrupt(problem)


def _checked_reference(config: FieldConfig, own_copy: Path | None) -> str:
    name = config.briefing.name
    reference = own_reference(config.reference, name, own_copy)
    for file in differing_files(reference, config.code_marks):
        if file.is_file():  # one that is missing may be for the ground's agent alone
            raise BadInput(
                f"{name} lacks the copy of {file.name} that this flight began with; bundle it again, or --agent"
            )
    return reference
