"""What a vehicle and the ground station share in the field, where no sim keeps time: ticks, frames and the recording.

Every node publishes one batch a tick, `[tick, [[name, payload], ...], note]`, and the relay puts the sender's name in
front. The note is for the drivers, and no agent sees it: a vehicle's `Report`, or from the ground the mission's
outcome, which is nil while it goes on.
"""

import asyncio
import signal
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

from swarmrig.core.agent import Decision, Frame, Observation
from swarmrig.core.errors import AgentFailure, BadInput
from swarmrig.core.grid import HEADINGS, State
from swarmrig.core.harness import Harness, agent_class
from swarmrig.core.memos import release_now_and_then
from swarmrig.core.mission import GROUND
from swarmrig.link.agent_code import differing_files, own_reference
from swarmrig.link.logbook import Entry, Logbook, Step
from swarmrig.link.post import Access, Post, Undelivered
from swarmrig.link.sortie import Sortie, born_in
from swarmrig.link.watchdog import Watchdog
from swarmrig.link.wire import pack, unpack

_MAX_WAITING_FRAMES = 16_384
_LONGEST_SLEEP_S = 1.0  # a clock can be set while we sleep


class Report(NamedTuple):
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
    def from_plain(cls, plain: Any) -> "Report":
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
    """An async context manager. In each of its `ticks`, call `step` or not, and then `close_tick`."""

    def __init__(self, sortie: Sortie, access: Access, folder: Path, own_copy: Path | None = None) -> None:
        self._sortie, self._access, self._folder, self._name = sortie, access, folder, sortie.briefing.name
        self._watchdog = Watchdog(sortie.patience_s, self._on_hang)
        self._overrun: str | None = None
        with self._watchdog:  # a mistake in the agent is better found on the ground
            self._kind = agent_class(_checked_reference(sortie, own_copy), self._name)
            self._harness = Harness(self._kind, sortie.briefing)
        self._waiting: deque[tuple[int, str, bytes]] = deque(maxlen=_MAX_WAITING_FRAMES)
        self._step: Step | None = None
        self._belief: Mapping[str, bytes] = {}
        self.has_heard_ground = False
        self.outcome: str | None = None
        """The ground's latest word."""
        self.on_report: Callable[[str, int | None, Report], None] = lambda *_: None

    async def __aenter__(self) -> Self:
        self._logbook = Logbook(self._folder, self._sortie)
        self._post = Post(self._access, self._name, self._hear)
        self._is_linked = False
        return self

    async def __aexit__(self, *_: object) -> None:
        self._logbook.write(self.outcome or "interrupted")
        self._logbook.close()
        await self._post.close()

    @property
    def link(self) -> str:
        return "the broker answers" if self._is_linked else f"broker at {self._access!r}: {self._post.problem}"

    async def ticks(self, clock: Callable[[], float | None]) -> AsyncIterator[int | None]:
        """Each tick as it begins, by a clock of Unix time. Missed ticks are lost, and the mission's never repeat.

        It gives None while there is no time, or the clock has gone back, so that the node still speaks and listens.
        """
        sortie, last = self._sortie, 0
        while True:
            if (now := clock()) is None:
                yield None
            elif not 1 <= (tick := sortie.tick_at(now)) <= sortie.max_ticks:
                yield tick
            elif tick > last:
                yield (last := tick)
            elif tick < last - 1:
                yield None
            wait_s = sortie.period_s - ((clock() or sortie.epoch_s) - sortie.epoch_s) % sortie.period_s
            await asyncio.sleep(min(wait_s, _LONGEST_SLEEP_S))

    def step(self, observation: Observation, is_reborn: bool) -> Decision:
        """With the frames sent before this tick. Raises `AgentFailure`."""
        tick = observation.tick
        release_now_and_then(tick)
        numbers = self._sortie.briefing.mission.node_number
        due = sorted(self._take_due(tick), key=lambda frame: (frame[0], numbers[frame[1]]))
        self._step = step = Step(is_reborn, observation, due)
        try:
            with self._watchdog:
                if is_reborn:
                    self._harness = Harness(self._kind, born_in(self._sortie.briefing, tick), tick)
                decision = self._harness.step(observation, [Frame(sender, payload) for _, sender, payload in due])
                belief = {str(key): pack(part) for key, part in (self._harness.belief(tick) or {}).items()}
            if self._overrun:  # and the agent caught the exception
                raise AgentFailure(self._name, tick, self._overrun)
        except (AgentFailure, ValueError, TypeError, OverflowError) as error:
            problem = error.problem if isinstance(error, AgentFailure) else f"it cannot start or be recorded: {error}"
            self._step = step._replace(problem=problem.encode(errors="replace").decode())
            raise AgentFailure(self._name, tick, problem) from error
        packets = [(packet.to, packet.payload) for packet in decision.send]
        plain = decision.move, packets, decision.metrics or None, decision.reported or (), decision.leader or None
        self._step = step._replace(decision=plain, belief=None if belief == self._belief else belief)
        self._belief = belief
        return decision

    async def close_tick(self, tick: int | None, note: Report | str | None, fleet: Mapping[str, Report] = {}) -> None:
        """Publish and record. While the link is down, a tick's frames are lost, as on any radio."""
        step, self._step = self._step, None
        batch = pack((tick, step.decision[1] if step and step.decision else (), note))
        try:
            await self._post.publish(batch, min(self._sortie.period_s / 4, _LONGEST_SLEEP_S))
            self._is_linked = True
        except Undelivered:
            self._is_linked = False
        if tick and not step:
            self._take_due(tick)  # no agent is there to hear them
        if tick and 1 <= tick <= self._sortie.max_ticks and (step or not self.outcome):
            self._logbook.write(Entry(tick, step, {self._name: note} if isinstance(note, Report) else fleet))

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
                self._logbook.write(note)
            self.has_heard_ground, self.outcome = True, note
        elif note:
            with suppress(ValueError, TypeError, OverflowError):
                self.on_report(sender, tick, Report.from_plain(note))

    def _on_hang(self, problem: str) -> NoReturn:
        self._overrun = problem
        raise TimeoutError(problem)  # inside the agent's call, so the harness reports it


def _checked_reference(sortie: Sortie, own_copy: Path | None) -> str:
    name = sortie.briefing.name
    reference = own_reference(sortie.reference, name, own_copy)
    for file in differing_files(reference, sortie.code_marks):
        if file.is_file():  # one that is missing may be for the ground's agent alone
            raise BadInput(
                f"{name} lacks the copy of {file.name} that this flight began with; bundle it again, or --agent"
            )
    return reference
