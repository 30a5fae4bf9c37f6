"""The `swarmrig` command: finds the module for a subcommand, and turns each kind of failure into its exit status."""

import errno
import gc
import os
import re
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from swarmrig.caches import YOUNG_OBJECTS
from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.pipes import outlive_readers

COMMANDS = {
    "run": "Fly a scenario.",
    "plan": "Plan routes without flying them.",
    "view": "Replay a recorded run in the browser.",
    "export": "Write a recorded run in another format.",
    "replay": "Feed one agent its recorded inputs, and find where it decides differently.",
    "sweep": "Fly every combination of some settings over many seeds.",
    "limit": "Find the value of a setting at which a requirement stops holding.",
    "hunt": "Search for a fault schedule that breaks the swarm, and shrink it.",
    "radio": "Show a radio's reach, map it, or fit it to a flight.",
    "faults": "Fly the built-in fault scenarios as real processes.",
    "train": "Learn a strategy's weights.",
    "reproduce": "Rerun the experiments of the two papers.",
    "import": "Make a scenario from mission, zone and point files.",
    "compile": "Compile the Numba kernels now, so that no run has to.",
    "keys": "Make the join files for vehicles on other hosts.",
    "join": "Join a run on another host.",
    "rehearse": "Fly a field mission against stand-in autopilots.",
    "field": "Run the ground's side of a flight with real aircraft.",
    "bundle": "Pack what a board needs to fly an agent.",
}
"""Each is the function `command` of the module of that name, which is imported only if it is the one called."""
_STOP_WITH_THEIR_READER = ("export",)
_PASSWORD = re.compile(r"(?<=://)([^:/]*):.*@")


class _LazyCommands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = {name: TyperCommand(name, help=summary) for name, summary in COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            if name not in _STOP_WITH_THEIR_READER:
                outlive_readers()
            app = typer.Typer(add_completion=False, rich_markup_mode=None)
            module = import_module(f"swarmrig.cli.{name}_" if name == "import" else f"swarmrig.cli.{name}")
            gc.freeze()  # the libraries stay, and no user's code has been loaded yet
            app.command(name)(module.command)
            self.commands[name] = typer.main.get_command(app)
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_LazyCommands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback(invoke_without_command=True)
def _top(show_version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Emulate a UAV swarm over a limited, lossy radio, and test what it assumes about communication."""
    if show_version:
        from importlib.metadata import version  # slow to import

        print("swarmrig", version("swarmrig"))
        raise typer.Exit


def _hide_passwords() -> None:
    """Any user of the machine can read a process's arguments."""
    if any(map(_PASSWORD.search, sys.orig_argv)):
        from setproctitle import setproctitle

        setproctitle(" ".join(_PASSWORD.sub(r"\1:***@", argument) for argument in sys.orig_argv))


def main() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    _hide_passwords()
    # No part of the rig gains from threads in linear algebra, and starting them costs every process time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="swarmrig")
    except (BadInput, RigFailure) as error:
        print(f"swarmrig: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 3)
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.EMFILE:
            print("swarmrig: this process may open too few files; raise the limit with ulimit -n", file=sys.stderr)
        else:
            sys.excepthook(*sys.exc_info())  # a fault of ours, which must not read as a mission that merely failed
        sys.exit(3)
