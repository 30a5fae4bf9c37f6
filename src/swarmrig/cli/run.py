"""`swarmrig run`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from swarmrig.cli.options import (
    EXIT_STATUS,
    FaultOption,
    JsonOption,
    ScenarioArgument,
    SetOption,
    json_output,
    overrides_from,
    scenario_from,
)
from swarmrig.cli.terminal import print_summary, progress_watcher
from swarmrig.errors import BadInput
from swarmrig.scenario.loading import load_scenario, lowered_key
from swarmrig.scenario.preparing import prepare
from swarmrig.sim.launch import launch
from swarmrig.sim.loop import Interrupted
from swarmrig.sim.modes import KEYS_FOLDER, Mode, RunOptions


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    faults: FaultOption = None,
    vehicles: Annotated[
        int | None,
        typer.Option("--vehicles", "-n", help="The fleet's size. As many listed starts are kept."),
    ] = None,
    mode: Annotated[Mode, typer.Option(help="What runs where.")] = "lockstep",
    broker: Annotated[str, typer.Option(help="auto, embedded, mosquitto or a broker's URL.")] = "auto",
    speed: Annotated[float | None, typer.Option(help="Pace the run: 1 is real time. Unpaced without it.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the run. The default is under runs/.")] = None,
    record: Annotated[bool, typer.Option(help="Keep a recording of the run.")] = True,
    view: Annotated[bool, typer.Option("--view", help="Serve a live view of the run, and print its address.")] = False,
    paused: Annotated[bool, typer.Option("--paused", help="Serve the live view, and wait for Play.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The live view's port. The default is a free one.")] = 0,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Where boards reach this host. Loopback without it.")
    ] = None,
    keys: Annotated[Path, typer.Option(help="The folder for the boards' keys and join files.")] = KEYS_FOLDER,
    wait: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How long to wait for a board: 600, or 30 in realtime.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fly a scenario. Exits 0 if the mission is complete, 1 if it failed, 2 on bad input and 3 if the run broke."""
    if port and not (view or paused):
        raise BadInput("--port would have no effect: it is the live view's, so add --view")
    if vehicles is not None and "fleet.vehicles" in map(lowered_key, overrides_from(settings)):
        raise BadInput("-n and --set fleet.vehicles say the same thing; give one")
    scenario = scenario_from(source, settings, faults)
    if vehicles not in (None, scenario.fleet.count):
        scenario = load_scenario(scenario, {"fleet.vehicles": vehicles})
    options = RunOptions(mode, broker, speed, listen=listen, keys=keys, wait_s=wait)
    with json_output(as_json) as print_json, ExitStack() as stack:
        setup = prepare(scenario)
        watchers = [] if as_json else progress_watcher(paced=speed is not None or mode != "inproc")
        between_ticks = None
        if view or paused:
            from swarmrig.view.live import live_view  # the web stack is slow to import

            live = stack.enter_context(live_view(setup, options, paused=paused, port=port))
            watchers, between_ticks = [live, *watchers], live.between_ticks
        try:
            summary = launch(setup, options, out=out, record=record, watchers=watchers, between_ticks=between_ticks)
        except Interrupted as interrupted:
            summary = interrupted.summary
        print_json(summary)
        if not as_json:
            print_summary(summary, setup)
        if "error" in summary:
            print(f"swarmrig: {summary.error}", file=sys.stderr)
    raise typer.Exit(EXIT_STATUS[summary.outcome])
