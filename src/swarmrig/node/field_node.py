"""What a vehicle and the ground station share in the field, where no sim keeps time: ticks, frames and the recording.

Every node publishes one batch a tick, `[tick, [[name, payload], ...], note]`, and the relay puts the sender's name in
front. The note is for the drivers, and no agent sees it: a vehicle's `VehicleReport`, or from the ground the mission's
outcome, which is nil while it goes on.
"""

import asyncio
import signal
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

from swarmrig.api.agent import Decision, Frame, Observation
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.mission import GROUND
from swarmrig.api.watchdog import Watchdog, interrupt
from swarmrig.caches import release_now_and_then
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.files.plain import pack, unpack
from swarmrig.navigation.grid import HEADINGS, State
from swarmrig.node.agent_code import differing_files, own_reference
from swarmrig.node.field_config import FieldConfig, born_in
from swarmrig.node.mqtt_client import BrokerAccess, MqttClient, Undelivered
from swarmrig.node.onboard_log import LogEntry, LoggedStep, OnboardLog

_MAX_WAITING_FRAMES = 16_384
_LONGEST_SLEEP_S = 1.0  # a clock can be set while we sleep


class VehicleReport(NamedTuple):
    """What a vehicle's driver tells the ground's in every tick."""

    doing: str
    is_flying: bool
    """Whether its agent is in command."""
    has_failed: bool
    state: State | None
    visited: bytes
    """A bit for each of the mission's areas that this process has been on, the first area lowest."""

    def visits(self, areas: int) -> int:
        return int.from_bytes(self.visited, "little") & (1 << areas) - 1

    @classmethod
    def from_plain(cls, plain: Any) -> "VehicleReport":
        """Raises `ValueError` or `TypeError` if it is none."""
        doing, is_flying, has_failed, state, visited = plain
        if state is not None:
            (x, y), heading = state
            state = State((int(x), int(y)), HEADINGS[HEADINGS.index(heading)])
        if not (type(doing) is str and doing.isprintable() and type(visited) is bytes):
            raise ValueError("no report")
        return cls(doing, bool(is_flying), bool(has_failed), state, visited)


async def until_signalled(work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.ensure_future(work)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await task


class FieldNode:
    """A node's clock, link and log. In each of its `ticks`, call `step` or not, and then `close_tick`."""

    def __init__(
        self, field_config: FieldConfig, access: BrokerAccess, folder: Path, own_copy: Path | None = None
    ) -> None:
        self._field_config, self._access, self._folder, self._name = (
            field_config,
            access,
            folder,
            field_config.briefing.name,
        )
        self._watchdog = Watchdog(self._on_hang)
        self._overrun: str | None = None
        with self._watchdog:  # a mistake in the agent is better found on the ground
            self._kind = agent_class(_checked_reference(field_config, own_copy), self._name, field_config.patience_s)
            self._harness = Harness(self._kind, field_config.briefing, 0, field_config.patience_s)
        self._waiting: deque[tuple[int, str, bytes]] = deque(maxlen=_MAX_WAITING_FRAMES)
        self._step: LoggedStep | None = None
        self._belief: Mapping[str, bytes] = {}
        self.has_heard_ground = False
        self.outcome: str | None = None
        """The ground's latest word."""
        self.on_report: Callable[[str, int | None, VehicleReport], None] = lambda *_: None

    async def __aenter__(self) -> Self:
        self._onboard_log = OnboardLog(self._folder, self._field_config)
        self._mqtt = MqttClient(self._access, self._name, self._hear)
        self._is_linked = False
        return self

    async def __aexit__(self, *_: object) -> None:
        self._onboard_log.write(self.outcome or "interrupted")
        self._onboard_log.close()
        await self._mqtt.close()

    @property
    def link(self) -> str:
        return "the broker answers" if self._is_linked else f"broker at {self._access!r}: {self._mqtt.problem}"

    async def ticks(self, clock: Callable[[], float | None]) -> AsyncIterator[int | None]:
        """Each tick as it begins, by a clock of Unix time. Missed ticks are lost, and the mission's never repeat.

        It gives None while there is no time, or the clock has gone back, so that the node still speaks and listens.
        """
        field_config, last = self._field_config, 0
        while True:
            if (now := clock()) is None:
                yield None
            elif not 1 <= (tick := field_config.tick_at(now)) <= field_config.max_ticks:
                yield tick
            elif tick > last:
                yield (last := tick)
            elif tick < last - 1:
                yield None
            wait_s = (
                field_config.period_s
                - ((clock() or field_config.epoch_s) - field_config.epoch_s) % field_config.period_s
            )
            await asyncio.sleep(min(wait_s, _LONGEST_SLEEP_S))

    def step(self, observation: Observation, is_reborn: bool) -> Decision:
        """With the frames sent before this tick. Raises `AgentFailure`."""
        tick = observation.tick
        release_now_and_then(tick)
        numbers = self._field_config.briefing.mission.node_number
        due = sorted(self._take_due(tick), key=lambda frame: (frame[0], numbers[frame[1]]))
        self._step = step = LoggedStep(is_reborn, observation, due)
        try:
            with self._watchdog:
                if is_reborn:
                    briefing, patience_s = born_in(self._field_config.briefing, tick), self._field_config.patience_s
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
        self, tick: int | None, note: VehicleReport | str | None, fleet: Mapping[str, VehicleReport] = {}
    ) -> None:
        """Publish and record. While the link is down, a tick's frames are lost, as on any radio."""
        step, self._step = self._step, None
        batch = pack((tick, step.decision[1] if step and step.decision else (), note))
        try:
            await self._mqtt.publish(batch, min(self._field_config.period_s / 4, _LONGEST_SLEEP_S))
            self._is_linked = True
        except Undelivered:
            self._is_linked = False
        if tick and not step:
            self._take_due(tick)  # no agent is there to hear them
        if tick and 1 <= tick <= self._field_config.max_ticks and (step or not self.outcome):
            self._onboard_log.write(
                LogEntry(tick, step, {self._name: note} if isinstance(note, VehicleReport) else fleet)
            )

    def _take_due(self, tick: int) -> list[tuple[int, str, bytes]]:
        frames = [self._waiting.popleft() for _ in range(len(self._waiting))]
        self._waiting.extend(frame for frame in frames if frame[0] >= tick)
        return [frame for frame in frames if frame[0] < tick]

    def _hear(self, _topic: str, batch: bytes) -> None:
        """The relay has checked all but the note."""
        sender, tick, payloads, note = unpack(batch)
        self._waiting.extend((tick, sender, payload) for payload in payloads)
        if sender == GROUND:
            if note and note != self.outcome:
                self._onboard_log.write(note)
            self.has_heard_ground, self.outcome = True, note
        elif note:
            with suppress(ValueError, TypeError, OverflowError):
                self.on_report(sender, tick, VehicleReport.from_plain(note))

    def _on_hang(self, problem: str) -> NoReturn:
        self._overrun = problem
        interrupt(problem)


def _checked_reference(field_config: FieldConfig, own_copy: Path | None) -> str:
    name = field_config.briefing.name
    reference = own_reference(field_config.reference, name, own_copy)
    for file in differing_files(reference, field_config.code_marks):
        if file.is_file():  # one that is missing may be for the ground's agent alone
            raise BadInput(
                f"{name} lacks the copy of {file.name} that this flight began with; bundle it again, or --agent"
            )
    return reference
