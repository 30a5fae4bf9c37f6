"""One run from start to summary, in any mode. However it ends, the rig is taken down and every watcher is told."""

import gc
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import Any

from swarmrig.api.registry import MISSIONS
from swarmrig.api.rules import MissionRules
from swarmrig.api.user_code import reference_to
from swarmrig.api.watchdog import Watchdog
from swarmrig.broker.radio.settings import Radio
from swarmrig.errors import BadInput, RigFailure
from swarmrig.recording.record import Summary, Watcher
from swarmrig.scenario.setup import Setup
from swarmrig.sim.backend import Backend, Nodes
from swarmrig.sim.simulation import Simulation
from swarmrig.sim.watchers import GuardedWatcher

BetweenTicks = Callable[[Simulation], None]
"""Called before each tick. It may wait, to pace or pause the run, and it may add faults to the flight."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended the run, after its recording was closed."""

    def __init__(self, summary: Summary) -> None:
        super().__init__()
        self.summary = summary


class Pace:
    """Holds a run to `speed` times real time. A slow tick is not made up for by a rush."""

    def __init__(self, speed: float) -> None:
        self.speed, self._due = speed, 0.0

    def __call__(self, simulation: Simulation) -> None:
        now = time.monotonic()
        time.sleep(max(self._due - now, 0))
        self._due = max(self._due, now) + simulation.setup.scenario.tick_s / self.speed


def fly(
    setup: Setup,
    backend: AbstractContextManager[Backend],
    watchers: Sequence[Watcher] = (),
    between_ticks: BetweenTicks | None = None,
) -> Summary:
    """A failure of the rig or an agent is the outcome `error`, with its message under `error`."""
    return _Loop(setup, watchers, between_ticks).run(backend)


class _Loop:
    def __init__(self, setup: Setup, watchers: Sequence[Watcher], between_ticks: BetweenTicks | None) -> None:
        self._setup, self._watchers, self._between_ticks = setup, list(watchers), between_ticks
        self._started: list[Watcher] = []
        self._simulation: Simulation | None = None
        self._figures: dict[str, Any] = {"loop_seconds": 0.0}
        self._mid_change = self._stop_asked = False

    def run(self, backend: AbstractContextManager[Backend]) -> Summary:
        problem: BaseException | None = None
        with _handling_interrupts(self._on_interrupt), Watchdog():
            try:
                scenario = self._setup.scenario
                self._watchers += (GuardedWatcher(each, scenario.step_timeout_s) for each in scenario.watchers)
                with backend as (channel, nodes, on_pause), _collecting_rarely(len(self._setup.mission.nodes)):
                    self._fly(self._begin(Simulation(self._setup, channel, bool(self._watchers))), nodes, on_pause)
            except (BadInput, RigFailure, KeyboardInterrupt) as error:
                if isinstance(error, BadInput) and not self._started:
                    raise
                problem = error
            self._mid_change = True
            summary = self._end(problem)
        if isinstance(problem, KeyboardInterrupt):
            raise Interrupted(summary)
        return summary

    def _begin(self, simulation: Simulation) -> Simulation:
        self._simulation, self._mid_change = simulation, True
        start = simulation.record()
        for watcher in self._watchers:
            watcher.start(self._setup)
            self._started.append(watcher)
            watcher.watch(start)
        return simulation

    def _fly(self, simulation: Simulation, nodes: Nodes, on_pause: Callable[[float], None] | None) -> None:
        watchers, between_ticks = self._watchers, self._between_ticks
        with_beliefs = any(watcher.wants_beliefs for watcher in watchers)
        began = time.perf_counter()
        try:
            while simulation.outcome is None:
                self._mid_change = False
                if self._stop_asked:
                    raise KeyboardInterrupt
                if between_ticks:
                    paused_at = time.monotonic()
                    between_ticks(simulation)
                    if on_pause:
                        on_pause(time.monotonic() - paused_at)
                turn = simulation.observe(nodes.rearrange)
                decisions = nodes.decide(turn)
                beliefs = nodes.beliefs(turn) if with_beliefs else None
                self._mid_change = True
                simulation.apply(decisions)
                if watchers:
                    record = simulation.record(beliefs)
                    for watcher in watchers:
                        watcher.watch(record)
        finally:
            self._mid_change = True
            self._figures = {**nodes.figures(), "loop_seconds": round(time.perf_counter() - began, 6)}

    def _end(self, problem: BaseException | None) -> Summary:
        problems = [problem] if problem else []
        if self._simulation is None:
            with _noting(problems):
                self._begin(self._grounded())
        assert self._simulation
        with _noting(problems):
            summary = self._simulation.summary()
        if self._simulation.mission.guard.has_failed:
            summary = self._simulation.summary()
        summary |= self._figures
        users = [watcher for watcher in self._started if isinstance(watcher, GuardedWatcher)]
        for own in users:
            with _noting(problems):
                own.add_figures_to(summary)
        unfinished = self._simulation.unfinished()
        # The users' go first, so that the summary on disk tells of one that fails now.
        for watcher in (*users, *(watcher for watcher in self._started if watcher not in users)):
            summary |= _ending(problems)
            with _noting(problems):
                watcher.finish(summary, unfinished)
        summary |= _ending(problems)
        return summary

    def _grounded(self) -> Simulation:
        """For a run that never began, which leaves a recording too. It calls none of the user's code."""
        from swarmrig.sim.inproc import local_channel  # loads Numba, which the launcher of processes does without

        setup, scenario = self._setup, self._setup.scenario
        if scenario.mission_key not in MISSIONS:
            setup = setup.changed(mission=reference_to(MissionRules))
        if scenario.radio.own_model:
            setup = setup.changed(radio=Radio())
        return Simulation(setup, local_channel(setup), with_records=True)

    def _on_interrupt(self, number: int, _frame: FrameType | None) -> None:
        """A tick that is being applied is finished first, so that the summary and the recording agree."""
        if self._stop_asked:  # an agent may have swallowed the first, so the next one ends the process outright
            signal.signal(number, signal.SIG_DFL)
        self._stop_asked = True
        if not self._mid_change:
            self._mid_change = True
            raise KeyboardInterrupt


def _ending(problems: Sequence[BaseException]) -> dict[str, str]:
    if errors := [problem for problem in problems if not isinstance(problem, KeyboardInterrupt)]:
        return {"outcome": "error", "error": str(errors[0])}
    return {"outcome": "interrupted"} if problems else {}


@contextmanager
def _noting(problems: list[BaseException]) -> Iterator[None]:
    try:
        yield
    except RigFailure as error:
        problems.append(error)


@contextmanager
def _collecting_rarely(nodes: int) -> Iterator[None]:
    """A tick makes a dozen objects per node and frees them in the next. Searching those for cycles halves its speed."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and thresholds[0] + 50 * nodes, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def _handling_interrupts(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
