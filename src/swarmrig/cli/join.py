"""`swarmrig join`. A board runs the same code from its bundle, with no need for this command line's libraries."""

from pathlib import Path
from typing import Annotated

import typer

from swarmrig.link.join import AGENT_HELP, join


def command(
    file: Annotated[Path, typer.Argument(metavar="JOIN_FILE", help="This node's join file, from `swarmrig keys`.")],
    agent: Annotated[Path | None, typer.Option(help=AGENT_HELP)] = None,
) -> None:
    """Take a seat of fleet.external in a run on another host. Waits for the run to start, and exits 0 when it ends."""
    join(file, agent)
