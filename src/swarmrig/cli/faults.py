"""`swarmrig faults`."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer

from swarmrig.cli.options import EXIT_STATUS, JsonOption, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput, RigFailure, suggest
from swarmrig.recording.record import Summary
from swarmrig.scenario.loading import built_in_scenarios
from swarmrig.scenario.preparing import prepare
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions

_FOLDER, _BASELINE = "faults/", "none"
_COLUMNS: dict[str, Callable[[Summary], object]] = {
    " outcome": lambda run: run.outcome,
    "ticks": lambda run: run.ticks,
    "areas": lambda run: f"{run.areas_visited}/{run.areas_total}",
    "known": lambda run: run.areas_reported,
    "distance": lambda run: f"{run.distance:.1f}",
    "repeats": lambda run: run.duplicate_visits,
    "longest": lambda run: f"{run.longest_flight:.1f}",
    "B/node": lambda run: round(run.bytes_sent / len(run.bytes_per_node)),
    "contact": lambda run: f"{run.ground_contact:.0%}",
}
_LEGEND = """
known: areas that the ground station knew were visited. repeats: second visits.
longest: the longest flight, in cells. B/node: mean bytes sent. contact: share
of the time with a radio path to the ground station.
To fly and record one: swarmrig run faults/NAME"""


def command(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Fly only these.")] = None,
    settings: SetOption = None,
    mode: Annotated[Literal["inproc", "lockstep"], typer.Option(help="What runs where.")] = "lockstep",
    broker: Annotated[str, typer.Option(help="auto, embedded or mosquitto.")] = "auto",
    as_json: JsonOption = False,
) -> None:
    """Fly each built-in fault scenario, and show how the swarm fared. Exits 1 if a mission failed."""
    setups = {name: prepare(scenario_from(_FOLDER + name, settings)) for name in _chosen(names)}
    width, runs = max(map(len, ["fault", *setups])), {}
    with json_output(as_json) as print_json:
        if not as_json:
            print("fault".ljust(width), *_COLUMNS)
        for name, setup in setups.items():
            runs[name] = run = launch(setup, RunOptions(mode, broker))
            if run.outcome == "error":
                raise RigFailure(f"{_FOLDER}{name}: {run.error}")
            if not as_json:
                cells = (str(figure(run)).rjust(len(heading)) for heading, figure in _COLUMNS.items())
                print(name.ljust(width), *cells, flush=True)
        print_json(runs)
    if not as_json:
        print(_LEGEND)
    raise typer.Exit(max(EXIT_STATUS[run.outcome] for run in runs.values()))


def _chosen(names: list[str] | None) -> list[str]:
    built_in = [name.removeprefix(_FOLDER) for name in built_in_scenarios() if name.startswith(_FOLDER)]
    chosen = [name.removeprefix(_FOLDER) for name in names or sorted(built_in, key=lambda name: name != _BASELINE)]
    for name in chosen:
        if name not in built_in:
            raise BadInput(f"{name} is no built-in fault scenario; {suggest(name, built_in)}")
    return chosen
