"""`swarmrig join`. A board runs the same code from its bundle, with no need for this command line's libraries."""

from pathlib import Path
from typing import Annotated

import typer

from swarmrig.vehicle.join import HELP, join


def command(
    file: Annotated[
        Path, typer.Argument(metavar="JOIN_FILE", help="This node's, from `swarmrig keys` or `swarmrig field`.")
    ],
    agent: Annotated[Path | None, typer.Option(help=HELP["agent"])] = None,
    autopilot: Annotated[str | None, typer.Option(help=HELP["autopilot"])] = None,
    system_id: Annotated[int | None, typer.Option(help=HELP["system_id"])] = None,
    out: Annotated[Path | None, typer.Option(help=HELP["out"])] = None,
    interface: Annotated[str | None, typer.Option(help=HELP["interface"])] = None,
    detector: Annotated[str | None, typer.Option(help=HELP["detector"])] = None,
) -> None:
    """Take a seat of fleet.external in a run on another host, until it ends; or fly in the field, until Ctrl-C."""
    join(file, agent, autopilot, system_id, out, interface, detector)
