"""`swarmrig replay`."""

import pdb
from typing import Annotated
from unittest.mock import patch

import typer

from swarmrig.api.agent import Decision, Frame, Observation
from swarmrig.api.harness import Harness
from swarmrig.api.user_code import class_name, file_of, is_reference
from swarmrig.cli.recorded import RecordingArgument, warn_if_cut_off
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.recording.loading import load_run
from swarmrig.view.replay import Difference, Stepper, replay
from swarmrig.wording import counted


def command(
    folder: RecordingArgument,
    node: Annotated[str, typer.Option(help="Whose inputs to replay, such as uav3 or ground.")],
    agent: Annotated[
        str | None, typer.Option(metavar="FILE.py:CLASS", help="Run this agent in place of the recorded one.")
    ] = None,
    break_at: Annotated[int | None, typer.Option(metavar="TICK", min=1, help="Enter pdb in this tick's step.")] = None,
    post_mortem: Annotated[bool, typer.Option("--pdb", help="Enter pdb where the agent raises.")] = False,
) -> None:
    """Feed one agent its recorded inputs, and find where it decides differently. This runs the agent's code.

    Exits 0 if every decision is the same, 1 if one differs, 2 on bad input and 3 if the agent fails.
    """
    recording = load_run(folder)
    warn_if_cut_off(recording)
    _check_reference(agent or recording.setup.agent_reference(node))
    try:
        steps, difference, survived = replay(recording, node, agent, _breaking_at(break_at))
    except AgentFailure as failure:
        if post_mortem and failure.__cause__:
            pdb.post_mortem(failure.__cause__.__traceback__)
        raise
    if difference:
        _print_difference(node, difference)
        if recording.summary.get("late_by_node", {}).get(node) or recording.summary.get("absent_moves"):
            print(
                "This run was in real time, where a late or absent node is recorded as holding. That may be the cause."
            )
        raise typer.Exit(1)
    print(f"{node} decides as recorded in all of its {counted(steps, 'step')}.")
    if survived:
        print(f"It also comes through tick {survived}, which the recorded run did not finish.")


def _check_reference(reference: str) -> None:
    path, name = file_of(reference), class_name(reference)
    if not is_reference(reference):
        raise BadInput(f"--agent {reference}: write file.py:Class or package.module:Class")
    if path and not path.is_file():
        raise BadInput(f"there is no file {path}; say where the agent is with --agent file.py:{name}")


def _breaking_at(tick: int | None) -> Stepper:
    def step(harness: Harness, observation: Observation, inbox: list[Frame]) -> Decision:
        if observation.tick != tick:
            return harness.step(observation, inbox)
        own_step, debugger = harness.agent.step, pdb.Pdb()

        def under_pdb(*_: object) -> Decision:
            if (decision := debugger.runcall(own_step, observation, inbox)) is None:
                raise KeyboardInterrupt  # the user quit
            return decision

        with patch.object(harness.agent, "step", under_pdb):
            return harness.step(observation, inbox)

    return step


def _print_difference(node: str, difference: Difference) -> None:
    observation, inbox, recorded, now = difference
    print(f"{node} first decides differently in tick {observation.tick}.")
    for part in difference.parts:
        print(f"  {part}\n    recorded: {getattr(recorded, part)!r}\n    now:      {getattr(now, part)!r}")
    print(
        f"  It was at {observation.cell}, heading {observation.heading}, with {counted(len(inbox), 'frame')} to read."
    )
    print(f"To step through that decision, add --break-at {observation.tick}.")
