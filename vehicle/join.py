"""Join a run on another host, or a flight in the field. It needs only what a vehicle needs, so a board runs it."""

import argparse
import logging
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from swarmrig.errors import BadInput, RigFailure
from swarmrig.node.field_config import AUTOPILOT_FORMS, FieldConfig
from swarmrig.node.join_file import JoinFile

HELP = {
    "agent": "This host's copy of the agent's file, where the scenario names one.",
    "autopilot": f"In the field, in place of the join file's: {AUTOPILOT_FORMS}.",
    "system_id": "In the field, the autopilot's MAVLink system id, in place of the join file's.",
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
) -> None:
    joining = JoinFile.read(file)
    if agent and not agent.is_file():
        raise BadInput(f"--agent: there is no file {agent}")
    agent = agent and agent.absolute()
    log_to_terminal()
    if joining.field_config is None:
        if (autopilot, system_id, out) != (None, None, None):
            raise BadInput(f"{file} is for an emulated run; --autopilot, --system-id and --out need `swarmrig field`'s")
        from swarmrig.node.join import join_run  # only an emulated run needs ZeroMQ

        join_run(joining, agent)
        return
    field_config = FieldConfig.from_plain(joining.field_config, file).wired_to(autopilot, system_id)
    if not find_spec("pymavlink"):
        raise BadInput("the field needs pymavlink; make the bundle with `swarmrig bundle --field`")
    from swarmrig.vehicle.autopilot.board import fly  # only the field has pymavlink

    folder = out or Path("runs", time.strftime("field-%Y%m%d-%H%M%SZ", time.gmtime(field_config.epoch_s)))
    fly(field_config, joining.broker, folder, agent)


def main() -> None:
    parser = argparse.ArgumentParser(prog="join", description=__doc__)
    parser.add_argument("file", type=Path, help="This node's join file.")
    for name, kind in {"agent": Path, "autopilot": str, "system_id": int, "out": Path}.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, help=HELP[name])
    try:
        join(**vars(parser.parse_args()))
    except (BadInput, RigFailure) as error:
        print(f"swarmrig: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 3)


if __name__ == "__main__":
    main()
