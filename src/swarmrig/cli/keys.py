"""`swarmrig keys`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmrig.cli.options import ScenarioArgument, SetOption, scenario_from
from swarmrig.errors import BadInput
from swarmrig.scenario.preparing import prepare
from swarmrig.sim.modes import KEYS_FOLDER
from swarmrig.sim.processes.keyring import Keyring, Listen


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Where boards will reach this host. Loopback without it.")
    ] = None,
    keys: Annotated[Path, typer.Option(help="The folder for keys and join files.")] = KEYS_FOLDER,
) -> None:
    """Make a join file for each vehicle of fleet.external, and print their paths. Keys that exist are kept."""
    scenario = prepare(scenario_from(source, settings)).scenario
    if not scenario.fleet.all_external:
        raise BadInput(f'{scenario.source} leaves no seat for another host; set fleet.external, such as ["uav2"]')
    keyring = Keyring(keys, Listen.parse(listen), scenario.fleet.all_external)
    for node in keyring.join_files:
        print(keyring.path_of(node))
