"""`swarmrig field`."""

import shlex
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import typer

from swarmrig.api.mission import GROUND
from swarmrig.broker.servers import BrokerProgram
from swarmrig.cli.options import EXIT_STATUS, JsonOption, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput
from swarmrig.node.field_config import AUTOPILOT_FORMS, CHECKS, DEFAULT_AUTOPILOT, MAX_SYSTEM_ID
from swarmrig.scenario.site import FLAT_GROUND
from swarmrig.sim.field import FieldFlight, FieldHooks, FieldOptions, own_broker
from swarmrig.sim.processes.keyring import Listen
from swarmrig.vehicle.join import log_to_terminal

_LEAST = {
    "least_separation_m": "{:g} m at least between two aircraft",
    "least_zone_distance_m": "{:g} m at least from a no-fly cell",
}
BrokerOption = Annotated[str, typer.Option(help="auto, embedded or mosquitto.")]
OutOption = Annotated[Path | None, typer.Option(help="A new folder for the flight. The default is under runs/.")]
ArrivalOption = Annotated[
    float | None, typer.Option(help="How near a cell's middle a move ends. The default is a quarter of a cell.")
]
LinkOption = Annotated[
    Literal["mqtt", "mesh"], typer.Option(help="By way of a broker at base, or by broadcasts between the vehicles.")
]
WaiveOption = Annotated[
    list[str] | None, typer.Option(metavar="CHECK", help=f"Fly though this check fails: {', '.join(CHECKS)}.")
]
ViewOption = Annotated[bool, typer.Option("--view", help="Serve a live page of the flight, and print its address.")]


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
    link: LinkOption = "mqtt",
    interface: Annotated[str | None, typer.Option(help="The mesh's network interface, such as wlan0.")] = None,
    upload_fence: Annotated[
        bool, typer.Option("--upload-fence", help="Have each board add the mission's zones to its autopilot's fence.")
    ] = False,
    waive: WaiveOption = None,
    simulate_sensing: Annotated[
        bool, typer.Option("--simulate-sensing", help="Let the mission's rules stand in for the boards' detectors.")
    ] = False,
    view: ViewOption = False,
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help="Go on with the flight in this folder.")] = None,
    broker: BrokerOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a flight's join files, and run its broker, relay and ground station. Ctrl-C tells the fleet to hold."""
    if (link == "mesh") != bool(interface):
        raise BadInput("--link mesh and --interface go together, as in: --link mesh --interface wlan0")
    choices: Any = {"uploads_fence": upload_fence, "waived": tuple(waive or ()), "simulates_sensing": simulate_sensing}
    options = FieldOptions(autopilot, system_id, arrival_m, hand_back, start_in, mesh_interface=interface, **choices)
    server = own_broker(broker)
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
        fly(flight, server, FieldHooks(), view, print_json)


def fly(
    flight: FieldFlight,
    server: BrokerProgram,
    hooks: FieldHooks,
    view: bool,
    print_json: Callable[[Mapping[str, Any]], None],
) -> NoReturn:
    log_to_terminal()
    with ExitStack() as stack:
        page = None
        if view:
            from swarmrig.view.live import live_view  # the web stack is slow to import

            page = stack.enter_context(live_view(flight.setup, None))
        summary = flight.fly(server, hooks, page)
    print_json(summary)
    areas = f": {summary.areas_visited} of {summary.areas_total} areas" if summary.get("areas_total") else ""
    print(f"{summary.outcome} after {summary.ticks} ticks{areas}")
    for key, words in {"seconds": "{:g} s from level to the end", **_LEAST}.items():
        if summary.get(key) is not None:
            print(f"  {words.format(summary[key])}")
    print(f"To see it: swarmrig view {shlex.quote(summary.folder)}")
    if "error" in summary:
        print(f"swarmrig: {summary.error}", file=sys.stderr)
    raise typer.Exit(EXIT_STATUS["error" if "error" in summary else summary.outcome])


def _announce(flight: FieldFlight) -> None:
    own = flight.field_config(GROUND)
    first, last = (time.strftime("%F %T", time.gmtime(own.start_of(tick))) for tick in (1, own.max_ticks + 1))
    print(f"The mission runs from {first} UTC, and until {last} at the latest. {FLAT_GROUND}")
    if own.mesh:
        print(f"The mesh is on {own.mesh.interface}, UDP port {own.mesh.port}. Copy each file to its board:")
    else:
        print(
            f"The broker listens on {flight.listen.host}, port {flight.listen.port + 1}. Copy each file to its board:"
        )
    for number, name in enumerate(flight.setup.starts):
        aircraft = flight.field_config(name).aircraft
        assert aircraft
        height = f"{aircraft.limits.altitude_m:g} m above home"
        pad = "pad at {:.7f}, {:.7f}".format(
            *own.earth.to_degrees([m / own.earth.cell_m for m in aircraft.pads_m[number]])
        )
        print(f"  {name}, system {aircraft.system_id}, {height}, {pad}: {flight.keyring.path_of(name)}")
    print(f"If this command stops: swarmrig field --resume {shlex.quote(str(flight.folder))}", flush=True)
