"""`swarmrig export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from swarmrig.formats.jsonl import jsonl_lines
from swarmrig.formats.recording import load_run


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A recorded run.")],
    kind: Annotated[Literal["jsonl"], typer.Option("--format")] = "jsonl",
) -> None:
    """Write a recorded run in another format."""
    for line in jsonl_lines(load_run(folder)):
        print(line)
