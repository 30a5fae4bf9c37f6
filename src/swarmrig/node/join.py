"""Join a run on another host."""

import asyncio
import logging
import secrets
import signal
from pathlib import Path

from swarmrig.node.control_client import RemoteControlClient
from swarmrig.node.join_file import JoinFile
from swarmrig.node.main_loop import Node


def join_run(joining: JoinFile, agent: Path | None) -> None:
    """Wait for the run, however long, and return when it has ended. Raises `BadInput` if the sim refuses."""
    log = logging.getLogger("swarmrig")
    log.info("%s is waiting for the sim at %s", joining.node, joining.sim)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # there is nothing to save, and the agent may be stuck
    line = RemoteControlClient(joining.sim, secrets.token_hex(16).encode(), joining.keys)
    asyncio.run(Node(joining.node, line, joining.broker, agent).serve())
    log.info("the run has ended")
