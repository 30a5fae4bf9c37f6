"""`swarmrig field`."""

import shlex
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from swarmrig.api.mission import GROUND
from swarmrig.cli.options import EXIT_STATUS, JsonOption, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput
from swarmrig.node.field_config import AUTOPILOT_FORMS, DEFAULT_AUTOPILOT, MAX_SYSTEM_ID
from swarmrig.recording.record import Summary
from swarmrig.scenario.site import FLAT_GROUND
from swarmrig.sim.field import FieldFlight, FieldOptions, own_broker
from swarmrig.sim.processes.keyring import Listen
from swarmrig.vehicle.join import log_to_terminal

BrokerOption = Annotated[str, typer.Option(help="auto, embedded or mosquitto.")]
OutOption = Annotated[Path | None, typer.Option(help="A new folder for the flight. The default is under runs/.")]
ArrivalOption = Annotated[
    float | None, typer.Option(help="How near a cell's middle a move ends. The default is a quarter of a cell.")
]


def command(
    source: Annotated[str | None, typer.Argument(metavar="SCENARIO", help="One that has a world.origin.")] = None,
    settings: SetOption = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Where boards reach this host. Loopback without it.")
    ] = None,
    autopilot: Annotated[
        str, typer.Option(help=f"Where each board finds its autopilot: {AUTOPILOT_FORMS}.")
    ] = DEFAULT_AUTOPILOT,
    system_id: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_SYSTEM_ID, help="Every autopilot's MAVLink id. Without it, uav3's is 3."),
    ] = None,
    arrival_m: ArrivalOption = None,
    hand_back: Annotated[
        bool, typer.Option("--hand-back", help="Let a pilot who has taken over hand back without landing.")
    ] = False,
    start_in: Annotated[float, typer.Option(metavar="SECONDS", help="How long from now tick 1 begins.")] = 0.0,
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help="Go on with the flight in this folder.")] = None,
    broker: BrokerOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a flight's join files, and run its broker, relay and ground station. Ctrl-C tells the fleet to hold."""
    server, options = own_broker(broker), FieldOptions(autopilot, system_id, arrival_m, hand_back, start_in)
    with json_output(as_json) as print_json:
        if source and not resume:
            flight = FieldFlight.begin(scenario_from(source, settings), options, Listen.parse(listen), out)
        elif resume and not (source or settings or listen or out) and options == FieldOptions():
            flight = FieldFlight.resume(resume)
        else:
            raise BadInput(
                "give a SCENARIO to begin a flight, or --resume DIR, with no other settings, to go on with one"
            )
        _announce(flight)
        log_to_terminal()
        conclude(flight.fly(server), print_json)


def conclude(summary: Summary, print_json: Callable[[Mapping[str, Any]], None]) -> NoReturn:
    print_json(summary)
    print(f"{summary.outcome} after {summary.ticks} ticks: {summary.areas_visited} of {summary.areas_total} areas")
    print(f"To see it: swarmrig view {shlex.quote(summary.folder)}")
    if "error" in summary:
        print(f"swarmrig: {summary.error}", file=sys.stderr)
    raise typer.Exit(EXIT_STATUS["error" if "error" in summary else summary.outcome])


def _announce(flight: FieldFlight) -> None:
    own = flight.field_config(GROUND)
    first, last = (time.strftime("%F %T", time.gmtime(own.start_of(tick))) for tick in (1, own.max_ticks + 1))
    print(f"The mission runs from {first} UTC, and until {last} at the latest. {FLAT_GROUND}")
    print(f"The broker listens on {flight.listen.host}, port {flight.listen.port + 1}. Copy each file to its board:")
    for name in flight.setup.starts:
        seat = flight.field_config(name).aircraft
        assert seat
        height = f"{seat.limits.altitude_m:g} m above home"
        print(f"  {name}, system {seat.system_id}, {height}: {flight.keyring.path_of(name)}")
    print(f"If this command stops: swarmrig field --resume {shlex.quote(str(flight.folder))}", flush=True)
