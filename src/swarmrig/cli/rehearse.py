"""`swarmrig rehearse`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from swarmrig.cli.field import ArrivalOption, BrokerOption, LinkOption, OutOption, ViewOption, WaiveOption, fly
from swarmrig.cli.options import JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput
from swarmrig.scenario.loading import load_scenario
from swarmrig.sim.field import FieldFlight, FieldOptions, own_broker
from swarmrig.sim.rehearsal import Rehearsal, free_listen
from swarmrig.vehicle.autopilot.simulator import check_program
from swarmrig.vehicle.autopilot.stand_in import check_parameters

_NOWHERE = [45.0, -30.0]  # mid-Atlantic, for a world that has no place of its own
_SHORTEST_TICK_S = 0.1  # two of a stand-in's positions
_STAND_INS: dict[str, Any] = {"ardupilot": ["ardupilot"], "px4": ["px4"], "both": ["ardupilot", "px4"]}


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    firmware: Annotated[
        str, typer.Option(help="Stand-ins like ardupilot, px4 or both in turn; or the path of ArduPilot's simulator.")
    ] = "both",
    parameters: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter of every autopilot.")
    ] = None,
    link: LinkOption = "mqtt",
    waive: WaiveOption = None,
    view: ViewOption = False,
    speed: Annotated[float, typer.Option(help="1 is real time.")] = 1.0,
    arrival_m: ArrivalOption = None,
    broker: BrokerOption = "auto",
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fly a scenario in field mode on this host, against simulated autopilots that speak MAVLink."""
    scenario, server = scenario_from(source, settings), own_broker(broker)
    most = max(scenario.tick_s / _SHORTEST_TICK_S, 1)
    if not 0 < speed <= most:
        raise BadInput(f"--speed is {speed:g}; accepted: more than 0, and for this tick_s at most {most:g}")
    if not scenario.world.origin:
        scenario = load_scenario(scenario, {"world.origin": _NOWHERE})
    values = dict(map(_parameter, parameters or ()))
    if firmware in _STAND_INS:
        check_parameters(_STAND_INS[firmware], values)
    else:
        check_program(Path(firmware))
    with json_output(as_json) as print_json:
        choices: Any = {"mesh_interface": "lo" if link == "mesh" else None, "waived": tuple(waive or ())}
        options = FieldOptions(arrival_m=arrival_m, speed=speed, uploads_fence=True, simulates_sensing=True, **choices)
        flight = FieldFlight.begin(scenario, options, free_listen(), out)
        fly(flight, server, Rehearsal(flight, _STAND_INS.get(firmware, Path(firmware)), values), view, print_json)


def _parameter(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    with suppress(ValueError):
        if re.fullmatch(r"[A-Z0-9_]{1,16}", name) and abs(float(value)) < 2**31:
            return name, float(value)
    raise BadInput(f"--param is {text}; accepted: a name in capitals and a 32-bit number, such as FENCE_RADIUS=150")
