"""What the commands that read a recording share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from swarmrig.recording.mcap_file import Recording

RecordingArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A recorded run.")]
TrustOption = Annotated[
    bool, typer.Option("--trust-code", help="Run the user's agent that the recording names, to decode its frames.")
]


def warn_if_cut_off(recording: Recording) -> None:
    if recording.is_cut_off:
        ticks = recording.summary.ticks
        print(f"swarmrig: {recording.path} is incomplete: it was cut off after tick {ticks}", file=sys.stderr)
