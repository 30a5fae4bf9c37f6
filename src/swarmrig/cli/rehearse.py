"""`swarmrig rehearse`."""

from functools import partial
from typing import Annotated, Literal, get_args

import typer

from swarmrig.cli.field import ArrivalOption, BrokerOption, OutOption, conclude
from swarmrig.cli.options import JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput
from swarmrig.scenario.loading import load_scenario
from swarmrig.sim.field import FieldFlight, FieldOptions, own_broker
from swarmrig.sim.rehearsal import free_listen, launch_stand_ins
from swarmrig.vehicle.autopilot.stand_in import Firmware
from swarmrig.vehicle.join import log_to_terminal

_NOWHERE = [45.0, -30.0]  # mid-Atlantic, for a world that has no place of its own
_SHORTEST_TICK_S = 0.1  # two of a stand-in's positions


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    firmware: Annotated[
        Literal["ardupilot", "px4", "both"], typer.Option(help="What the stand-ins behave like. Both take turns.")
    ] = "both",
    speed: Annotated[float, typer.Option(help="1 is real time.")] = 1.0,
    arrival_m: ArrivalOption = None,
    broker: BrokerOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fly a scenario in field mode on this host, against stand-in autopilots that speak MAVLink over loopback UDP."""
    scenario, server = scenario_from(source, settings), own_broker(broker)
    if not 0 < speed <= (most := max(scenario.tick_s / _SHORTEST_TICK_S, 1)):
        raise BadInput(f"--speed is {speed:g}; accepted: more than 0, and for this tick_s at most {most:g}")
    if not scenario.world.origin:
        scenario = load_scenario(scenario, {"world.origin": _NOWHERE})
    with json_output(as_json) as print_json:
        options = FieldOptions(arrival_m=arrival_m, speed=speed)
        flight = FieldFlight.begin(scenario, options, free_listen(), out)
        log_to_terminal()
        firmwares = get_args(Firmware) if firmware == "both" else [firmware]
        conclude(flight.fly(server, partial(launch_stand_ins, flight, firmwares)), print_json)
