"""One agent, fed its recorded inputs in this process, and compared with what it decided then."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import NamedTuple

from swarmrig.api.agent import Decision, Frame, Observation
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.world import Event
from swarmrig.errors import BadInput, suggest
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import TickRecord

Stepper = Callable[[Harness, Observation, list[Frame]], Decision]


class Difference(NamedTuple):
    """The first decision that is not as it was recorded."""

    observation: Observation
    inbox: list[Frame]
    recorded: Decision
    now: Decision

    @property
    def parts(self) -> list[str]:
        return [part for part in _PARTS if _part(self.recorded, part) != _part(self.now, part)]


class ReplayResult(NamedTuple):
    """What a replay found."""

    steps: int
    """How many decisions were the same, before any that was not."""
    difference: Difference | None = None
    survived: int | None = None
    """The tick in which the recorded run broke, if this agent came through it now."""


_PARTS = [each.name for each in fields(Decision) if each.name != "metrics"]
"""What a decision does to the run. Metrics do nothing, and may well hold a timing."""


def replay(recording: Recording, name: str, reference: str | None = None, step: Stepper = Harness.step) -> ReplayResult:
    """`reference` stands in for the agent that the recording names. Raises `AgentFailure` if the agent fails."""
    setup, names = recording.setup, recording.setup.mission.nodes
    if name not in names:
        raise BadInput(f"--node {name} is no node of this run; {suggest(name, names)}")
    node, kind = names.index(name), agent_class(reference or setup.agent_reference(name), name)
    harness, steps = Harness(kind, setup.briefing(name)), 0
    for record, was_decided in _records(recording):
        if Event("restarted", name) in record.events:
            harness = Harness(kind, setup.briefing(name, born=record.tick), record.tick)
        if node not in record.awake or not record.arrivals:
            continue
        observation, inbox = record.observations[record.awake.index(node)], record.arrivals.inboxes()[node]
        decision = step(harness, observation, list(inbox))
        harness.belief(record.tick)
        if not was_decided:
            return ReplayResult(steps, survived=record.tick)
        if (difference := Difference(observation, inbox, record.decision(node, names), decision)).parts:
            return ReplayResult(steps, difference)
        steps += 1
    return ReplayResult(steps)


def _records(recording: Recording) -> Iterator[tuple[TickRecord, bool]]:
    yield from ((record, True) for record in recording.ticks())
    if unfinished := recording.unfinished():
        yield unfinished, False


def _part(decision: Decision, part: str) -> object:
    value = getattr(decision, part)
    return list(value or ()) if part in ("send", "reported") else value
