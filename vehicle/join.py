"""Join a run on another host, or a flight in the field. It needs only what a vehicle needs, so a board runs it."""

import argparse
import logging
import sys
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from swarmrig.errors import BadInput, RigFailure
from swarmrig.node.field_config import AUTOPILOT_FORMS, FieldConfig
from swarmrig.node.join_file import JoinFile

HELP = {
    "agent": "This host's copy of the agent's file, where the scenario names one.",
    "autopilot": f"In the field, in place of the join file's: {AUTOPILOT_FORMS}.",
    "system_id": "In the field, the autopilot's MAVLink system id, in place of the join file's.",
    "interface": "On a mesh, this board's network interface, in place of the join file's.",
    "detector": "In the field, this board's own sensor, as file.py:Class: a subclass of swarmrig.Detector.",
    "out": "In the field, the folder to record in. The default is under runs/, named after the flight's epoch.",
}


def log_to_terminal() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("swarmrig").setLevel(logging.INFO)


def join(
    file: Path,
    agent: Path | None = None,
    autopilot: str | None = None,
    system_id: int | None = None,
    out: Path | None = None,
    interface: str | None = None,
    detector: str | None = None,
) -> None:
    joining = JoinFile.read(file)
    if agent and not agent.is_file():
        raise BadInput(f"--agent: there is no file {agent}")
    agent = agent and agent.absolute()
    log_to_terminal()
    if joining.field_config is None:
        if {autopilot, system_id, out, interface, detector} != {None}:
            raise BadInput(f"{file} is for an emulated run; every option but --agent needs one of `swarmrig field`'s")
        from swarmrig.node.join import join_run  # only an emulated run needs ZeroMQ

        join_run(joining, agent)
        return
    field_config = FieldConfig.from_plain(joining.field_config, file).wired_to(autopilot, system_id, interface)
    for package in ("pymavlink", *["cryptography"] * bool(field_config.mesh)):
        if not find_spec(package):
            raise BadInput(f"this flight needs {package}; make the bundle with `swarmrig bundle --field`")
    from swarmrig.node.field_node import FieldNode
    from swarmrig.vehicle.autopilot.autopilot_thread import AutopilotThread  # only the field has pymavlink
    from swarmrig.vehicle.autopilot.board import Board
    from swarmrig.vehicle.autopilot.ports import open_port

    assert field_config.aircraft
    folder = out or Path("runs", time.strftime("field-%Y%m%d-%H%M%SZ", time.gmtime(field_config.epoch_s)))
    node = FieldNode(field_config, joining.broker, folder, agent)
    with closing(open_port(field_config.aircraft.autopilot)) as port:
        Board(field_config, node, AutopilotThread(field_config, port), folder, detector).fly()


def main() -> None:
    parser = argparse.ArgumentParser(prog="join", description=__doc__)
    parser.add_argument("file", type=Path, help="This node's join file.")
    kinds = {"agent": Path, "system_id": int, "out": Path}
    for name, words in HELP.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kinds.get(name, str), help=words)
    try:
        join(**vars(parser.parse_args()))
    except (BadInput, RigFailure) as error:
        print(f"swarmrig: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 3)


if __name__ == "__main__":
    main()
