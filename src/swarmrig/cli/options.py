"""The arguments and output that several commands share."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any

import typer

from swarmrig.files.pipes import lasting
from swarmrig.files.toml_reading import parse_setting
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.schema import Scenario

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="[SCENARIO]", help="A scenario file, or the name of a built-in one.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as radio.loss=0.5.")
]
FaultOption = Annotated[
    list[str] | None, typer.Option("--fault", metavar="FAULT", help="Add a fault, such as kill:uav1@10.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

EXIT_STATUS = {"complete": 0, "timeout": 1, "lost": 1, "failed": 1, "error": 3, "interrupted": 130}


def overrides_from(settings: list[str] | None) -> dict[str, Any]:
    return dict(map(parse_setting, settings or ()))


def scenario_from(source: str, settings: list[str] | None, faults: list[str] | None = None) -> Scenario:
    return load_scenario(source, overrides_from(settings), faults or ())


@contextmanager
def json_output(wanted: bool) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yields what prints the one object. Whatever else is printed, here or by a child, goes to stderr."""
    if not wanted:
        yield lambda _: None
        return
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w") as real, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield lambda result: print(json.dumps(result), file=lasting(real), flush=True)
        finally:
            os.dup2(real.fileno(), 1)
