"""Take a seat in a run on another host. It needs only what a vehicle needs, so a board runs it as it stands."""

import argparse
import asyncio
import logging
import secrets
import signal
import sys
from pathlib import Path

from swarmrig.core.errors import BadInput
from swarmrig.link.join_file import JoinFile
from swarmrig.link.line import RemoteLine
from swarmrig.link.node import Node

AGENT_HELP = "This host's copy of the agent's file, where the scenario names one."


def join(path: Path, agent: Path | None = None) -> None:
    """Wait for the run, however long, and return when it has ended. Raises `BadInput` if the sim refuses."""
    joining = JoinFile.read(path)
    if agent and not agent.is_file():
        raise BadInput(f"--agent: there is no file {agent}")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    log = logging.getLogger("swarmrig")
    log.setLevel(logging.INFO)
    log.info("%s is waiting for the sim at %s", joining.node, joining.sim)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # there is nothing to save, and the agent may be stuck
    line = RemoteLine(joining.sim, secrets.token_hex(16).encode(), joining.keys)
    asyncio.run(Node(joining.node, line, joining.broker, agent and agent.absolute()).serve())
    log.info("the run has ended")


def main() -> None:
    parser = argparse.ArgumentParser(prog="join", description=__doc__)
    parser.add_argument("file", type=Path, help="This node's join file.")
    parser.add_argument("--agent", type=Path, help=AGENT_HELP)
    options = parser.parse_args()
    try:
        join(options.file, options.agent)
    except BadInput as error:
        print(f"swarmrig: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
